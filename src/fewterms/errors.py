"""Learn from quick fits what a table's errors are like: absolute or relative, how large, and which rows are wild."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.loss import HUBER_SPREADS, spread

SEVERAL_DECADES = 300.0  # largest target over smallest, from which relative error is considered
SUSPECT_SPREADS = 4.0  # rows further off are left out of the next quick fit, to see whether the rest agree better
GROSS_SPREADS = 6.0
GROSS_SHARE = 0.2  # a gross error is at least this share of the prediction, or of the target's standard deviation
MOST_SUSPECT = 0.12  # share of the rows; twice the one in twenty that may be wrong
FEWEST_ROWS = 10  # fewer cannot outvote one of their number
ROUNDS = 4
NEIGHBOURLY = 0.5  # if this share of wild rows have a like error at their nearest neighbour, they are a feature

Rough = Callable[[Data, Loss], Model]


class Verdict(NamedTuple):
    loss: Loss
    wild: NDArray[np.bool_]
    errors: NDArray[np.float64]
    parameters: int


def diagnose(data: Data, asked: str, rough: Rough) -> tuple[Loss, tuple[int, ...]]:
    """The loss to fit with, threshold and all, and the indices of the rows to leave out. `rough` makes a quick fit."""
    if asked.strip().lower() != "auto":
        loss = Loss.parse(asked)
        if loss.log:
            data.require_positive_target()
        if loss.huber and loss.threshold is None:
            errors = _screen(data, Loss(log=loss.log), rough).errors
            least = 1e-10 * (1.0 if loss.log else float(np.abs(data.y).max()) or 1.0)
            loss = replace(loss, threshold=float(f"{max(HUBER_SPREADS * spread(errors), least):.3g}"))
        return loss, ()
    verdict = _screen(data, Loss(), rough)
    if _spans_decades(data.y):
        relative = _screen(data, Loss(log=True), rough)
        if _spans_decades(data.y[~relative.wild]) and _length(relative, data) < _length(verdict, data):
            verdict = relative
    return verdict.loss, tuple(np.flatnonzero(verdict.wild).tolist())


def _spans_decades(y: NDArray[np.float64]) -> bool:
    return bool(y.min() > 0 and y.max() / SEVERAL_DECADES >= y.min())


def _screen(data: Data, loss: Loss, rough: Rough) -> Verdict:
    """Fit, set the suspects aside and fit again, until they stay the same; then name those that are grossly wrong."""
    suspects = np.zeros(len(data), bool)
    plain = verdict = _judge(data, loss, rough(data, loss))
    for _ in range(ROUNDS if len(data) >= FEWEST_ROWS else 0):
        sizes = np.abs(verdict.errors - np.median(verdict.errors))
        most = np.sort(sizes)[-1 - int(MOST_SUSPECT * len(data))]
        found = sizes > max(SUSPECT_SPREADS * spread(sizes), most, 1e-9 * np.abs(loss.scale(data.y)).max())
        if not (found & ~suspects & (sizes > (GROSS_SPREADS if len(data) > 100 else 0) * spread(sizes))).any():
            break
        suspects = found
        verdict = _judge(data, loss, rough(data.take(~suspects), loss))
    if verdict.wild.any() and _length(verdict, data) < _length(plain._replace(wild=np.zeros(len(data), bool)), data):
        return verdict
    return (verdict if verdict.wild.any() and verdict is plain else plain)._replace(wild=np.zeros(len(data), bool))


def _judge(data: Data, loss: Loss, model: Model) -> Verdict:
    """A model's errors, and the rows that stand clear of all the others'. The tail of a wide spread does not."""
    with np.errstate(all="ignore"):
        predicted = loss.scale(model.evaluate(data.columns)[0])
        raw = np.nan_to_num(loss.scale(data.y) - predicted, nan=0.0, posinf=0.0, neginf=0.0)
    errors = raw if data.weights is None else raw * np.sqrt(data.weights / data.weights.mean())
    sizes, wild = np.abs(errors), np.zeros(len(data), bool)
    gross = np.abs(raw) > GROSS_SHARE * (1.0 if loss.log else np.minimum(np.abs(predicted), spread(data.y - np.median(data.y))))
    spare = max(1, len(data) - 2 * model.n_parameters)
    limit = max(GROSS_SPREADS * spread(sizes) * len(data) / spare, 1e-9 * sizes.max())
    while len(data) >= FEWEST_ROWS and (beyond := (sizes > limit) & gross).any():
        near = np.count_nonzero((sizes > limit / 2) & (sizes <= limit))
        if 3 * near <= beyond.sum() + 0.01 * len(data) * (limit < 1.5 * GROSS_SPREADS * spread(sizes)) and beyond.mean() <= MOST_SUSPECT:
            wild = beyond & ~_in_company(data, errors, beyond, model)
            break
        limit *= 1.5
    return Verdict(loss, wild, errors, model.n_parameters)


def _in_company(data: Data, errors: NDArray[np.float64], beyond: NDArray[np.bool_], model: Model) -> NDArray[np.bool_]:
    """Which of the rows `beyond` are a feature of the data, not slips: those whose neighbours share their error."""
    from scipy.spatial import KDTree
    from scipy.stats import binom

    rows = np.flatnonzero(beyond)
    company = np.zeros(len(data), bool)
    axes = [np.unique(values, return_inverse=True)[1] / 1.0 for values in data.columns.values()]
    axes = [axis / axis.std() for axis in axes if axis.any()]
    views = [[axis] for axis in axes] + ([axes] if 1 < len(axes) <= 12 else [])
    for view in views:
        points = np.column_stack(view) + 1e-9 * np.random.default_rng(0).random((len(data), 1))
        neighbours = KDTree(points).query(points[rows], k=[2])[1][:, 0]
        alike = errors[neighbours] / errors[rows] > 1 / 3
        chance = np.mean(np.abs(errors) > np.median(np.abs(errors[rows])) / 3)
        if binom.sf(alike.sum() // 2 - 1, max(1, len(rows) // 2), chance) * len(views) < 0.05 and alike.mean() > 0.25:
            company[rows] = True
    return company


def _length(verdict: Verdict, data: Data) -> float:
    """Minus twice the log-likelihood of the targets themselves, with charges for parameters and for wild rows."""
    n, y, wild = len(data), data.y, verdict.wild
    size = 1.0 if verdict.loss.log else float(np.abs(y).max()) or 1.0
    variance = np.mean((verdict.errors[~wild] / size) ** 2) * n / max(1, n - verdict.parameters) + 1e-22
    length = (~wild).sum() * (math.log(2 * math.pi * math.e * variance) + 2 * math.log(size))
    if verdict.loss.log:
        length += 2 * np.log(y[~wild]).sum()
    each = 2 * (math.log(n) + math.log(float(np.ptp(y)) or 1.0))
    return float(length + wild.sum() * each + verdict.parameters * math.log(n))
