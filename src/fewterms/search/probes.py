"""Made-up rows such as the next table might hold, to see how a formula behaves between and beyond the real ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fewterms.search.factors import is_curved, is_geometric, long_tail, moments

COUNT = 512
BETWEEN, BEYOND = 0.3, 1.1  # how far a probe goes from one row, towards another or away, as shares of their distance
PUSHED, PUSH = 0.35, 1.0  # the share of probes that take one column past its range, and how far, in ranges
FROM_EXTREMES = 0.5  # the share that start from a row with the least or greatest value of a column
SWAPPED = 0.2  # the chance that a level is the other row's
DECADES = 2.0  # a column of even spread comes this many times more decades towards zero than a ratio would take it
ROWS_A_DECADE = 50  # but fewer on a short table, where a true 1/x would not outweigh its variance there
TAIL_REACH = 3.0  # along a long tail, a probe goes this many times its way again
FARTHEST_RATIO = 6.0  # by which a column that is spread over decades leaves its range
NEIGHBOURS, PARTS = 4096, 16  # the most rows among which a probe's nearest is sought, for a part of them at a time


def probes_of(columns: Mapping[str, Any], rows: int, rng: np.random.Generator) -> tuple[dict[str, Any], Any]:
    """The probes' columns, and the row that is nearest to each. Most lie on a line through two rows."""
    near, far = rng.integers(rows, size=(2, COUNT))
    if ends := [end(x) for x in columns.values() if x.dtype != object for end in (np.argmin, np.argmax)]:
        near[: int(FROM_EXTREMES * COUNT)] = np.resize(rng.permutation(ends), int(FROM_EXTREMES * COUNT))
    pushed = np.where(rng.random(COUNT) < PUSHED, rng.integers(max(1, len(columns)), size=COUNT), -1)
    reach = np.where(pushed < 0, rng.uniform(-BETWEEN, BEYOND, COUNT), 0.0)
    probes = {}
    for index, (name, x) in enumerate(columns.items()):
        if x.dtype == object or not is_curved(x):
            probes[name] = np.where(rng.random(COUNT) < SWAPPED, x[far], x[near])
            continue
        own, up = pushed == index, rng.random(COUNT) < 0.5
        start = np.where(own, np.where(up, x.max(), x.min()), x[near])
        other = np.where(own, np.where(up, x.min(), x.max()), x[far])
        probes[name] = _away(x, start, other, np.where(own, rng.uniform(0, PUSH, COUNT), reach))
    return probes, _nearest(columns, probes, rng.permutation(rows)[:NEIGHBOURS]) if columns else near


@np.errstate(all="ignore")
def _away(x: Any, start: Any, other: Any, reach: Any) -> Any:
    """Values that far from `start`, away from `other`. A column that is never negative stays so."""
    linear, low = start + reach * (start - other), x.min()
    if low <= 0:
        linear += TAIL_REACH * (long_tail(x) * (linear - start) > 0) * (linear - start)
        return np.maximum(linear, 0) if low == 0 else linear
    geometric = start * (start / other) ** reach
    if is_geometric(x):
        return geometric.clip(low / FARTHEST_RATIO, x.max() * FARTHEST_RATIO)
    least = np.minimum(geometric, low * (geometric / low) ** min(max(len(x) / ROWS_A_DECADE, 1.0), DECADES))
    return np.where(linear < start, np.maximum(linear, least), linear)


@np.errstate(all="ignore")  # a probe that overflowed has no nearest row, and any will do
def _nearest(columns: Mapping[str, Any], probes: Mapping[str, Any], rows: Any) -> Any:
    """Which of these rows is nearest to each probe, in standard deviations."""
    places = np.array([_standardised(np.concatenate([x[rows], probes[name]])) for name, x in columns.items()])
    real, made = places[:, :-COUNT], places[:, -COUNT:]
    lengths = (real**2).sum(axis=0)
    return rows[np.concatenate([(lengths - 2 * some @ real).argmin(axis=1) for some in np.array_split(made.T, PARTS)])]


def _standardised(values: Any) -> Any:
    """Real values and then the probes', on the scale of the real ones. Any two levels are well apart."""
    if values.dtype == object:
        return 3.0 * np.unique(values, return_inverse=True)[1]
    if values.min() > 0 and is_geometric(values[:-COUNT]):
        values = np.log(values)
    mean, deviation = moments(values[:-COUNT])
    return (values - mean) / (deviation or np.inf)
