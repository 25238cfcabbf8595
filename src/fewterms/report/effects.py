"""Each input's effect over the data, as accumulated local effects (Apley and Zhu, 2020).

The curve adds up how the formula changes over each small step of the input, averaged over the rows near that step.
It never asks about combinations far from the data, as holding the other inputs still would where they are correlated.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model import Input, Loss, Model
from fewterms.report.plot import FORMULA, MARK, Plot, Scale, Series, dots
from fewterms.report.rows import Rows, fit_of, predicted

MOST_INPUTS = 12
MOST_LEVELS = 10
STEPS = 48
NEIGHBOURS = 100  # the rows that one step is averaged over; with fewer, replicates make the curve wobble
AVERAGED_ROWS = 200  # the rows that a category's effect is averaged over
JITTER = 0.25


def effects(model: Model, rows: Rows) -> dict[str, Plot]:
    """A plot for each of the strongest inputs, strongest first. Each spans the target's range, to compare by eye."""
    fit = fit_of(model)
    ranked = sorted(zip(model.used, fit.effects, strict=True), key=lambda pair: -pair[1])[:MOST_INPUTS]
    with np.errstate(all="ignore"):
        fitted = fit.loss.scale(rows.predicted(model))
        residuals = fit.loss.scale(rows.y) - fitted
        sound = np.isfinite(residuals)
        rows, fitted, residuals = rows.take(sound), fitted[sound], residuals[sound]
        plots = [
            (_curve if column.levels is None else _levels)(_Probe(model, rows, column), fitted, residuals)
            for column, _ in (ranked if sound.any() else ())
        ]
    return {plot.title: plot for plot in plots}


class _Probe:
    """Asks a formula about rows in which one column has other values."""

    def __init__(self, model: Model, rows: Rows, column: Input) -> None:
        self.model, self.rows, self.name = model, rows, column.name
        self.loss: Loss = fit_of(model).loss
        self.values = rows.columns[column.name]

    def __call__(self, chosen: NDArray[np.intp], values: NDArray[Any]) -> Floats:
        """On the loss's scale, for each line of `chosen` rows with its own one of `values`."""
        columns = {column.name: self.rows.columns[column.name][chosen.ravel()] for column in self.model.used}
        columns[self.name] = np.repeat(values, chosen.shape[1])
        return self.loss.scale(predicted(self.model, columns, chosen.size)).reshape(chosen.shape)

    def unscaled(self, values: Floats) -> Floats:
        return np.exp(values) if self.loss.log else values

    def plot(self, x: Scale, *series: Series) -> Plot:
        y = Scale.holding(self.model.target, [self.rows.y, *(part.y for part in series)], may_be_log=self.loss.log)
        return Plot(f"Effect of {self.name}", x, y, series)


def _curve(probe: _Probe, fitted: Floats, residuals: Floats) -> Plot:
    x = probe.values
    scale = Scale.holding(probe.name, [x], may_be_log=True)
    even = (np.geomspace if scale.log else np.linspace)(x.min(), x.max(), STEPS)
    grid = np.union1d(even, np.quantile(x, np.linspace(0, 1, STEPS // 2), method="nearest"))
    distances = np.abs(scale.place(x) - scale.place((grid[1:] + grid[:-1]) / 2)[:, None])
    count = min(NEIGHBOURS, (len(x) + 1) // 2)
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    curve = np.append(0.0, np.cumsum(np.nan_to_num(_mean(probe(near, grid[1:]) - probe(near, grid[:-1])))))
    curve += np.mean(fitted - np.interp(x, grid, curve))
    partial = probe.unscaled(np.interp(x, grid, curve) + residuals)
    return probe.plot(scale, dots(x, partial), Series(grid, probe.unscaled(curve), FORMULA))


def _levels(probe: _Probe, fitted: Floats, residuals: Floats) -> Plot:
    """Categories have no order to accumulate in, so each level is tried on the same rows."""
    counts = Counter(probe.values.tolist())
    levels = sorted(level for level, _ in counts.most_common(MOST_LEVELS))
    chosen = np.tile(np.arange(min(len(fitted), AVERAGED_ROWS)), (len(levels), 1))
    means = _mean(probe(chosen, np.array(levels, dtype=object)))
    shown, places = np.nonzero(probe.values[:, None] == np.array(levels, dtype=object))
    means += np.nanmean(fitted[shown] - means[places])
    spread = places + np.random.default_rng(0).uniform(-JITTER, JITTER, len(places))
    label = probe.name + f" ({len(levels)} of {len(counts)} levels)" * (len(levels) < len(counts))
    return probe.plot(
        Scale.listing(label, levels),
        dots(spread, probe.unscaled(means[places] + residuals[shown])),
        Series(np.arange(len(levels)), probe.unscaled(means), MARK),
    )


def _mean(values: Floats) -> Floats:
    """Of each line's finite values."""
    finite = np.isfinite(values)
    return values.sum(axis=1, where=finite) / finite.sum(axis=1)
