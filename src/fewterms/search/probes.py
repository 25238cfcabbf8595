"""Made-up rows such as the next table might hold, to see how a formula behaves between and beyond the real ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fewterms.kernels.layout import LANES
from fewterms.search.factors import is_curved, is_geometric

FEWEST, MOST = 256, 512  # a quarter of the rows, within these
BETWEEN, BEYOND = 0.5, 1.0  # how far a probe goes from one row, towards another or away, as shares of their distance
PUSHED, PUSH = 0.3, 1.0  # the share of probes that take one column past its range, and how far, in ranges
FROM_EXTREMES = 0.25  # the share that start from a row with the least or greatest value of a column
SWAPPED = 0.2  # the chance that a level is the other row's


def probes_of(columns: Mapping[str, Any], rows: int, rng: np.random.Generator) -> tuple[dict[str, Any], Any]:
    """The probes' columns, and the row that each starts from. On a line through two rows, correlations are kept."""
    count = min(max(rows // 4, FEWEST), MOST) // LANES * LANES
    near, far = rng.integers(rows, size=(2, count))
    if ends := [end(x) for x in columns.values() if x.dtype != object for end in (np.argmin, np.argmax)]:
        near[: int(FROM_EXTREMES * count)] = np.resize(rng.permutation(ends), int(FROM_EXTREMES * count))
    pushed = np.where(rng.random(count) < PUSHED, rng.integers(max(1, len(columns)), size=count), -1)
    reach = np.where(pushed < 0, rng.uniform(-BETWEEN, BEYOND, count), 0.0)
    probes = {}
    for index, (name, x) in enumerate(columns.items()):
        if x.dtype == object or not is_curved(x):
            probes[name] = np.where(rng.random(count) < SWAPPED, x[far], x[near])
            continue
        own, up = pushed == index, rng.random(count) < 0.5
        start = np.where(own, np.where(up, x.max(), x.min()), x[near])
        other = np.where(own, np.where(up, x.min(), x.max()), x[far])
        probes[name] = _away(x, start, other, np.where(own, rng.uniform(0, PUSH, count), reach))
    return probes, near


def _away(x: Any, start: Any, other: Any, reach: Any) -> Any:
    """Values that far from `start`, away from `other`. A column that is never negative stays so."""
    with np.errstate(all="ignore"):
        linear = start + reach * (start - other)
        if x.min() <= 0:
            return np.maximum(linear, 0) if x.min() == 0 else linear
        geometric = start * (start / other) ** reach
    return geometric if is_geometric(x) else np.where(linear < start, np.maximum(linear, geometric), linear)
