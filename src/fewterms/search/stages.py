"""The rows that each stage of a search sees: a growing sample, aimed at the rows that the formula gets wrong."""

from dataclasses import replace

import numpy as np

from fewterms.model import Loss, Model
from fewterms.model.data import Data

FIRST_ROWS = 4096
GROWTH = 4
MOST_ROWS = 65_536  # at the default effort; only the chosen formula is then refined on all rows
MOST_CELLS = 1 << 22  # rows times columns in one sample, beyond the first


def sizes(data: Data, effort: float) -> list[int]:
    """How many rows each stage takes."""
    most = min(len(data), max(FIRST_ROWS, int(min(MOST_ROWS, MOST_CELLS / len(data.inputs)) * max(1.0, effort))))
    found = [most if most < 1.5 * FIRST_ROWS else FIRST_ROWS]
    while found[-1] < most:
        found.append(most if most < 1.5 * GROWTH * found[-1] else GROWTH * found[-1])
    return found


def uniform(data: Data, size: int) -> Data:
    if size >= len(data):
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data), size, replace=False)))


def aimed(data: Data, size: int, model: Model, loss: Loss) -> Data:
    """About `size` rows, half drawn evenly and half by squared error, weighted to stand for the whole table."""
    if size >= len(data):
        return data
    with np.errstate(all="ignore"):
        errors = (loss.scale(data.y) - loss.scale(model.evaluate(data.columns)[0])) / (1 if loss.log else np.abs(data.y).max())
    np.abs(errors, out=errors)
    errors *= np.minimum(errors, np.inf if loss.threshold is None else loss.threshold / (1 if loss.log else np.abs(data.y).max()))
    errors *= 1.0 if data.weights is None else data.weights / data.weights.max()
    undefined = ~np.isfinite(errors)
    errors[undefined] = 0
    chance = np.minimum(1, size / 2 * (1 / len(data) + errors / (errors.sum() or 1) + undefined / max(1, undefined.sum())))
    rows = np.flatnonzero(np.random.default_rng(size).random(len(data)) < chance)
    sample = data.take(rows)
    return replace(sample, weights=(1.0 if sample.weights is None else sample.weights) / chance[rows])
