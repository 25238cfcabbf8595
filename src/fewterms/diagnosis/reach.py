"""Rows outside the range that a quick formula was fitted on. An input may be mistyped, or the law may bend there."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.tangent import Floats

BEND = 1.5  # beyond the rows it saw, a formula may be off by this many times the change that it predicts
REPAIRS = (10.0, 0.1, 100.0, 0.01, 1e3, 1e-3, -1.0)  # factors that undo a slipped decimal point or sign
REPAIRED_SPREADS = 4.0  # a repaired row is this close to the formula
GUESSES = np.linspace(0.05, 0.95, 9)  # quantiles of a column, tried in the cell's place
MOST_LUCKY = 3  # if more of those fit as well, a repair that fits proves nothing
CODES = (-99.0, -999.0, -9999.0, 9999.0)  # that stand for a missing value


def mistyped(rows: Data, seen: Data, model: Model, loss: Loss, noise: Floats) -> NDArray[np.bool_]:
    """Which rows have a code for an input, or fit the formula once an input's decimal point or sign is put right."""
    found = np.zeros(len(rows), bool)
    for name, values, low, high in _ranges(rows, seen):
        found |= np.isin(values, CODES) & (np.abs(values - values.clip(low, high)) > high - low)
        outside = np.flatnonzero((values < low) | (values > high))
        if not len(outside) or all(column.name != name for column in model.used):
            continue
        part, margin = rows.take(outside), (high - low) / len(seen) ** 0.5
        repairs = np.outer(REPAIRS, values[outside])
        cells = [*repairs, *np.outer(np.quantile(seen.columns[name], GUESSES), np.ones(len(part)))]
        predicted = np.array([model.unchecked(part.columns | {name: cell}, len(part)) for cell in cells])
        repaired, lucky = np.split(_gap(part.y, predicted, loss) < REPAIRED_SPREADS * noise[outside], [len(REPAIRS)])
        repaired &= (repairs > low - margin) & (repairs < high + margin)
        found[outside] |= repaired.any(axis=0) & (lucky.sum(axis=0) <= MOST_LUCKY)
    return found


def beyond(rows: Data, seen: Data, model: Model, loss: Loss, predicted: Floats) -> NDArray[np.bool_]:
    """Which rows the formula cannot speak for: it has no value there, or was fitted to nothing like them."""
    found, nearest = np.isnan(predicted), dict(rows.columns)
    used = {column.name for column in model.used}
    for name, values, low, high in _ranges(rows, seen):
        nearest[name] = values.clip(low, high)
        if name not in used:
            found |= np.abs(values - nearest[name]) > high - low
    for name in (column.name for column in rows.inputs if column.levels is not None):
        levels = set(seen.columns[name].tolist())
        found |= np.array([level not in levels for level in rows.columns[name].tolist()], bool)
    change = _gap(model.unchecked(nearest, len(rows)), predicted, loss)
    return found | (_gap(rows.y, predicted, loss) < BEND * change)


def _ranges(rows: Data, seen: Data) -> Iterator[tuple[str, Floats, float, float]]:
    """Each column of numbers, with the ends of what the formula saw."""
    for name in (column.name for column in rows.inputs if column.levels is None):
        yield name, rows.columns[name], seen.columns[name].min(), seen.columns[name].max()


def _gap(a: Floats, b: Floats, loss: Loss) -> Floats:
    return np.abs(loss.scale(a) - loss.scale(b))
