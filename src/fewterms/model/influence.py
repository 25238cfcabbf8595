"""Which inputs matter to a formula, and which of them the data cannot tell apart."""

from collections.abc import Collection
from math import hypot

import numpy as np

from fewterms.arrays import Floats
from fewterms.model.data import Data
from fewterms.model.fit import Collinear
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.region import Axis, Region

COLLINEAR = 0.95  # of a column's variance; the rest then inflates the variance of its effect twentyfold
MOST_PARTNERS = 4
ROWS_PER_PARTNER = 10  # with fewer, enough partners explain any column by chance


class Effects:
    """How much a prediction typically moves, on the loss's scale, for one standard deviation of each input."""

    def __init__(self, data: Data, region: Region, loss: Loss) -> None:
        self._data, self._loss = data, loss
        self._steps = {axis.leaf: self._step(axis) for axis in region.axes}

    def _step(self, axis: Axis) -> Floats:
        values = self._data.columns[axis.column]
        places = axis.place(values)
        if axis.level is not None:  # only on the level's own rows: elsewhere, nothing holds its terms to a sane size
            return places.std() * places / (places.mean() or 1.0)
        return places.std() * axis.span * (values if axis.log else np.ones(len(values)))

    def __call__(self, model: Model) -> tuple[float, ...]:
        """The mean size of the derivative times that step, for each used column."""
        leaves, effects = model.program.inputs, dict.fromkeys((column.name for column in model.used), 0.0)
        predicted, slopes = model.linearised(self._data.columns, len(self._data), leaves)
        with np.errstate(all="ignore"):
            slopes *= np.reshape([self._steps[leaf] for leaf in leaves], slopes.shape)
            moves = np.abs(slopes / predicted if self._loss.log else slopes) / len(self._data)
        for leaf, effect in zip(leaves, moves.sum(axis=1, where=np.isfinite(moves)).tolist(), strict=True):
            effects[leaf.column] = hypot(effects[leaf.column], effect)
        return tuple(effects.values())


def collinear(data: Data, used: Collection[str]) -> list[Collinear]:
    """Those of the used columns that a few others, used or not, explain; the others are added greedily."""
    axes = [Axis.spanning(c, data.columns[c.name]) for c in data.inputs if c.levels is None and c.low != c.high]
    targets = np.flatnonzero([axis.column in used for axis in axes])
    if len(axes) < 2 or len(data) < 3:
        return []
    table = np.array([axis.place(data.columns[axis.column]) for axis in axes])
    table -= table.mean(axis=1, keepdims=True)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-150)
    targets = targets[table[targets].any(axis=1)]
    found, left, chosen = [], table[targets], targets[:, None]
    for _ in range(min(MOST_PARTNERS, len(axes) - 1, max(len(data) // ROWS_PER_PARTNER, 1))):
        scores = np.abs(left @ table.T)
        np.put_along_axis(scores, chosen, -1.0, axis=1)
        chosen = np.column_stack([chosen, scores.argmax(axis=1)])
        own, others = table[chosen[:, :1]], table[chosen[:, 1:]]
        weights = np.linalg.solve(others @ others.mT + 1e-12 * np.eye(others.shape[1]), others @ own.mT)
        left = (own - weights.mT @ others)[:, 0]
        explained = (shares := 1 - np.vecdot(left, left)) >= COLLINEAR
        for (column, *partners), share in zip(chosen[explained], shares[explained].tolist(), strict=True):
            found.append(Collinear(axes[column].column, tuple(axes[i].column for i in sorted(partners)), share))
        left, chosen = left[~explained], chosen[~explained]
    return found
