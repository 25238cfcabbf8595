"""Rows to keep out of the first quick fit, found by a regression that is too stiff to bend towards them.

A search can fit a slip with a needle of a term, after which it no longer looks wrong. Suspicion costs a good row
nothing: the quick fit predicts it, and it is cleared.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.data import Data
from fewterms.model.loss import spread

WRONG_SHARE = 0.05  # of the rows may be wrong
SUSPECT_SHARE = 0.08  # at most, for their targets, and as many again for their inputs
SUSPECT_SPREADS = 3.5
REACH = 0.5  # of the width of a column's body; a cell further beyond it is suspect
ROWS_PER_FEATURE = 4
MOST_FEATURES = 30
REWEIGHTINGS = 8


def suspects(data: Data) -> NDArray[np.bool_]:
    """The rows whose target is far from a stiff fit, or that have a cell far from the rest of its column."""
    lines, strays = [], np.zeros(len(data))
    for values in data.columns.values():
        if values.dtype == object:
            levels, counts = np.unique(values, return_counts=True)
            lines += [1.0 * (values == level) for level in levels[np.argsort(-counts)[:MOST_FEATURES]]]
        else:
            line = _placed(values)
            lines.append(line.clip(-REACH, 1 + REACH))
            strays = np.maximum(strays, np.maximum(-line, line - 1))
    knee = np.quantile(np.abs(data.y), 2 * WRONG_SHARE) / 4 or np.abs(data.y).max() or 1.0
    targets = data.y / knee, np.arcsinh(data.y / knee)  # the second is a logarithm that takes zeros and signs
    features = _features(np.array(lines), targets[1])
    errors = np.max([_stiff_errors(features, target) for target in targets], axis=0)
    return _worst(errors, SUSPECT_SPREADS) | _worst(strays, REACH)


def body(values: Floats) -> tuple[float, float]:
    """The least and greatest value, without as many at either end as may be wrong."""
    outer = math.ceil(WRONG_SHARE * len(values))
    low, high = np.sort(values)[[outer, -1 - outer]]
    return low, high


def _worst(scores: Floats, least: float) -> NDArray[np.bool_]:
    return np.asarray(scores > max(least, np.sort(scores)[-1 - math.ceil(SUSPECT_SHARE * len(scores))]))


def _placed(values: Floats) -> Floats:
    """A column, or its logarithm, scaled so that its body runs from 0 to 1. Without a body it is all 0."""
    low, high = body(values)
    if low > 0:
        values, low, high = np.log(np.maximum(values, low * 1e-9)), np.log(low), np.log(high)
    return np.asarray((values - low) / (high - low)) if high > low else np.zeros(len(values))


def _features(lines: Floats, target: Floats) -> Floats:
    """A constant, the lines most like the target and, as the rows allow, their squares and products: (rows, k)."""
    room = min(MOST_FEATURES, max(3, len(target) // ROWS_PER_FEATURE))
    lines = lines - lines.mean(axis=1, keepdims=True)
    likeness = np.abs(lines @ np.argsort(np.argsort(target))) / (np.linalg.norm(lines, axis=1) + 1e-12)
    lines = lines[np.argsort(-likeness, kind="stable")[:room]]
    products = [a * b for index, a in enumerate(lines) for b in lines[:index]]
    return np.column_stack([np.ones(len(target)), *[*lines, *lines**2, *products][:room]])


def _stiff_errors(features: Floats, target: Floats) -> Floats:
    """The size of each row's error in spreads, had the row been left out of a fit with Cauchy's weights."""
    errors = target - np.median(target)
    floor = 1e-6 * (spread(errors) or 1.0)
    for _ in range(REWEIGHTINGS):
        weights = 1 / np.hypot(1, errors / (2 * spread(errors) + floor)) ** 2
        solve = np.linalg.pinv((features.T * weights) @ features, hermitian=True, rcond=1e-10) @ (features.T * weights)
        leverage = np.einsum("ij,ji->i", features, solve)
        errors = (target - features @ (solve @ target)) / np.sqrt(np.maximum(1 - leverage, 0.01))
    return np.abs(errors) / (spread(errors) + floor)
