"""Rows where a quick formula has little to go on. An input may be mistyped, or the law may bend there."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.diagnosis.screen import body
from fewterms.model import Loss, Model
from fewterms.model.data import Data

BEND = 1.5  # beyond the rows it saw, a formula may be off by this many times the change that it predicts
CHORD = 3  # values seen on either side of a row, over which the formula's turn is measured
APART = 0.1  # of the width of a column's body; a cell that is nearer to it is just its tail
REPAIRS = (10.0, 0.1, 100.0, 0.01, 1e3, 1e-3, -1.0)  # factors that undo a slipped decimal point or sign
REPAIRED_SPREADS = 4.0  # a repaired row is this close to the formula
GUESSES = np.linspace(0.05, 0.95, 9)  # quantiles of a column, tried in the cell's place
MOST_LUCKY = 3  # if more of those fit as well, a repair that fits proves nothing
COINCIDENCE = 0.03  # a bend seldom comes this close to looking like a slipped point in the target
CODES = (-99.0, -999.0, -9999.0, 9999.0)  # that stand for a missing value

Mask = NDArray[np.bool_]


def mistyped(data: Data, seen: Data, model: Model, loss: Loss, noise: Floats, off: Mask) -> Mask:
    """Which rows that are `off` the formula have a wrong input: a code, a stray zero, a slipped point or sign."""
    found = np.zeros(len(data), bool)
    for name, values, low, high in _ranges(data, seen):
        if all(column.name != name for column in model.used):
            continue
        bottom, top = body(seen.columns[name])
        apart = APART * (top - bottom)
        for side in (values < min(low, bottom - apart), values > max(high, top + apart)):
            if (side & off).any():
                rows = np.flatnonzero(side)
                found[rows] |= _explained(data.take(rows), name, seen, model, loss, noise[rows], off[rows])
    return found & off


def _explained(rows: Data, name: str, seen: Data, model: Model, loss: Loss, noise: Floats, off: Mask) -> Mask:
    """Of rows that lie apart on one side of a column, those that a wrong cell explains."""
    values, known = rows.columns[name], seen.columns[name]
    low, high, margin = known.min(), known.max(), np.ptp(known) / len(seen) ** 0.5
    repairs = np.outer(REPAIRS, values)
    cells = [*repairs, *np.outer(np.quantile(known, GUESSES), np.ones(len(rows)))]
    predicted = np.array([model.unchecked(rows.columns | {name: cell}, len(rows)) for cell in cells])
    fits, lucky = np.split(_gap(rows.y, predicted, loss) < REPAIRED_SPREADS * noise, [len(REPAIRS)])
    repaired = (fits & (repairs > low - margin) & (repairs < high + margin)).any(axis=0)
    # A lawful zero continues the trend. One typed for an ordinary value has a target from within the range.
    within = (rows.y > predicted[len(REPAIRS)]) == (rows.y < predicted[-1])
    repaired |= (values == 0) & (low > margin) & within & ~lucky[0]
    coded = np.isin(values, CODES) & (np.abs(values - values.clip(low, high)) > high - low)
    # Among many lawful rows out there, some would be repaired by chance.
    proven = coded | (off & repaired & (lucky.sum(axis=0) <= MOST_LUCKY))
    return np.asarray(coded | (repaired & (proven.mean() >= 0.5)))


def beyond(rows: Data, seen: Data, model: Model, loss: Loss, predicted: Floats) -> Mask:
    """Which rows the formula cannot speak for: it has no value there, turns sharply, or saw nothing like them."""
    found, nearest = np.isnan(predicted), dict(rows.columns)
    for name, values, low, high in _ranges(rows, seen):
        nearest[name] = values.clip(low, high)
        found |= np.abs(values - nearest[name]) > high - low
        if low > 0:
            found |= values < low * (low / high)
    for name in (column.name for column in rows.inputs if column.levels is not None):
        levels = set(seen.columns[name].tolist())
        found |= np.array([level not in levels for level in rows.columns[name].tolist()], bool)
    found |= _gap(rows.y, predicted, loss) < BEND * _gap(model.unchecked(nearest, len(rows)), predicted, loss)
    found |= _gap(rows.y, predicted, loss) < BEND * _sharpness(rows, seen, model, loss, predicted)
    slipped = np.isclose(np.outer(REPAIRS, rows.y), predicted, rtol=COINCIDENCE, atol=0).any(axis=0)
    return np.asarray(found & ~slipped & ~np.isin(rows.y, CODES))


def _sharpness(rows: Data, seen: Data, model: Model, loss: Loss, predicted: Floats) -> Floats:
    """How far the formula is from its chord across the nearest values seen, along the column where that is most."""
    found = np.zeros(len(rows))
    for name in (column.name for column in model.used if column.levels is None):
        values, known = rows.columns[name], np.unique(seen.columns[name])
        place = np.searchsorted(known, values)
        left, right = known.take(place - CHORD, mode="clip"), known.take(place + CHORD - 1, mode="clip")
        a, b = (loss.scale(model.unchecked(rows.columns | {name: end}, len(rows))) for end in (left, right))
        sag = np.abs(a + (b - a) * (values - left) / (right - left) - loss.scale(predicted))
        between = (left < values) & (values < right) & (known.take(place, mode="clip") != values)
        found = np.fmax(found, np.where(between, sag, 0))
    return found


def _ranges(rows: Data, seen: Data) -> Iterator[tuple[str, Floats, float, float]]:
    """Each column of numbers, with the ends of what the formula saw."""
    for name in (column.name for column in rows.inputs if column.levels is None):
        yield name, rows.columns[name], seen.columns[name].min(), seen.columns[name].max()


def _gap(a: Floats, b: Floats, loss: Loss) -> Floats:
    return np.abs(loss.scale(a) - loss.scale(b))
