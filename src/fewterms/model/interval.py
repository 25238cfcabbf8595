"""Prediction intervals: calibrated on the held-out errors, and wider wherever the data say less."""

from math import log
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.columns import unusable
from fewterms.model.data import weights_of
from fewterms.model.fit import Covariance, Noise, record
from fewterms.model.model import Model
from fewterms.model.program import parts
from fewterms.model.sample import Sample
from fewterms.model.tangent import jacobian, norm

LEVELS = np.array([0.2, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.998])
FEWEST_BEYOND = 4  # held-out errors beyond a quantile, for it to be measured and not taken from the normal curve
FEWEST_ROWS = 40  # below this, the errors' shape cannot be told from a normal one
SELECTION = 1.0  # degrees of freedom that a search spends on a parameter, times 1 + log(columns); set by simulation
DRIFT = 40.0  # noise widths by which formulas for real tables are off, for each range that they go past their data


def deviate(level: float) -> float:
    """The size that a standard normal number stays within, this share of the time."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def student(level: float, freedom: float) -> float:
    """The same for Student's t."""
    from scipy.special import stdtrit

    if not isinstance(level, Real) or not 0 < level < 1:
        raise ValueError(f"level must be a share between 0 and 1, such as 0.9, not {level!r}")
    return -float(stdtrit(freedom, (1 - level) / 2)) if freedom > 0 else np.inf


_DEVIATES = np.array([deviate(level) for level in LEVELS])


def calibrate(sample: Sample, scores: Floats, covariance: Covariance, chosen: float) -> Noise | None:
    """The sizes of new errors, from held-out ones that have been scaled to a row of no leverage.

    A search spent `chosen` degrees of freedom beside those of the fit.
    """
    if covariance.freedom <= 0:
        return None
    kept = np.isfinite(scores) & sample.typical
    scores, freedom = np.abs(scores[kept]), float(sample.rows - covariance.rank)
    size = float(norm(scores)) / len(scores) ** 0.5 if len(scores) else covariance.sigma
    if sample.data.groups is not None and size > 0 and len(scores):
        # Satterthwaite: the more the groups differ in the size of their errors, the fewer of them there are in effect.
        excess = np.bincount(sample.data.groups[kept], (scores / size) ** 2 - 1)
        freedom = min(freedom, max(covariance.freedom, 2 * len(scores) ** 2 / max(float(excess @ excess), 1.0)))
    # A search fits the noise of rows and that of groups, so it is set against a count between the two.
    optimism = (1 + chosen / (freedom * (sample.rows - covariance.rank)) ** 0.5) ** 0.5
    if len(scores) < FEWEST_ROWS:
        return Noise((1.0,), (size * optimism,), freedom)
    measured = len(scores) * (1 - LEVELS) > FEWEST_BEYOND - 0.5
    # A new error falls below the k-th smallest of n with the chance k / (n + 1).
    sizes = np.interp(LEVELS[measured] * (len(scores) + 1) - 1, np.arange(len(scores)), np.sort(scores))
    return Noise(tuple(_DEVIATES[measured].tolist()), tuple((sizes * optimism).tolist()), freedom)


def spent(model: Model, tried: int) -> float:
    """The degrees of freedom that went into choosing a structure from this many columns."""
    return SELECTION * model.n_parameters * (1 + log(tried)) if tried and model.used else 0.0


def predict_interval(model: Model, X: Any, level: float, sample_weight: Any) -> tuple[Floats, Floats]:
    """See `Model.predict_interval`."""
    fit, covariance, region = record(model.fit)
    noise = fit.noise if sample_weight is None else fit.weighted_noise or fit.noise
    width = student(level, noise.freedom if noise else 0)
    columns, rows = model.view(X)
    predicted = model.checked(columns, rows)
    weights = np.broadcast_to(fit.mean_weight, rows) if sample_weight is None else weights_of(sample_weight, rows)
    low, high = np.full(rows, -np.inf), np.full(rows, np.inf)
    if noise is None:
        return low, high
    within = max(min(deviate(level), noise.deviates[-1]), 1e-300)
    width *= np.interp(within, (0, *noise.deviates), (0, *noise.sizes)) / within
    root, leaves = np.array(covariance.root, ndmin=2), set(model.program.inputs)
    for block, part, size in parts(columns, rows, model.program.block_rows):
        slopes = jacobian(model, part, size, fit.loss)[1]
        with np.errstate(all="ignore"):
            doubt = root.T @ slopes if len(slopes) else slopes
            drift = DRIFT * region.distance(part, size, leaves)
            half = width * np.sqrt(fit.mean_weight / weights[block] + np.einsum("ij,ij->j", doubt, doubt) + drift**2)
            centre = predicted[block]
            ends = (centre / np.exp(half), centre * np.exp(half)) if fit.loss.log else (centre - half, centre + half)
        known = ~np.isnan(half) & ((centre > 0) | (not fit.loss.log))
        low[block], high[block] = np.where(known, ends[0], -np.inf), np.where(known, ends[1], np.inf)
    return low, high


def far(model: Model, X: Any) -> NDArray[np.bool_]:
    """See `Model.far`."""
    *_, region = record(model.fit)
    columns, rows = model.view(X)
    marks, leaves = np.empty(rows, dtype=bool), set(model.program.inputs)
    for block, part, size in parts(columns, rows):
        marks[block] = region.outside(part, size, leaves)
    for column in model.used:
        if column.levels is not None:
            marks[list(unusable(columns[column.name], column))] = True
    return marks
