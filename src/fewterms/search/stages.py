"""The rows that each stage of a search sees: a growing sample, aimed at the rows that the formula gets wrong."""

from dataclasses import replace

import numpy as np

from fewterms.kernels.layout import Floats
from fewterms.model import Loss, Model
from fewterms.model.data import Data

FIRST_ROWS = 4096
GROWTH = 4
MOST_ROWS = 65_536  # at the default effort; only the chosen formula is then refined on all rows
MOST_CELLS = 1 << 22  # rows times columns in one sample, beyond the first
BY_ERROR, BY_TERM = 0.5, 0.125  # the shares of a sample that are aimed; the rest is drawn evenly


def sizes(data: Data, effort: float) -> list[int]:
    """How many rows each stage takes."""
    most = int(min(len(data), max(FIRST_ROWS, min(MOST_ROWS, MOST_CELLS / len(data.inputs)) * max(1.0, effort))))
    found = [most if most < 1.5 * FIRST_ROWS else FIRST_ROWS]
    while found[-1] < most:
        found.append(most if most < 1.5 * GROWTH * found[-1] else GROWTH * found[-1])
    return found


def uniform(data: Data, size: int) -> Data:
    if size >= len(data):
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data), size, replace=False)))


def aimed(data: Data, size: int, model: Model, loss: Loss) -> Data:
    """About `size` rows, weighted to stand for the whole table.

    Some are drawn evenly, some where the formula is wrong, and some where each of its terms acts: a rare region that
    has got its term has no errors left, and would otherwise lose the term with its rows.
    """
    if size >= len(data):
        return data
    chance = BY_ERROR * _shares(_losses(data, model, loss)) + (1 - BY_ERROR - BY_TERM) / len(data)
    for term in model.terms:
        chance += BY_TERM / len(model.terms) * _shares(np.abs(term.evaluate(data.columns)[0]))
    chance = np.minimum(1, size * chance)
    rows = np.flatnonzero(np.random.default_rng(size).random(len(data)) < chance)
    sample = data.take(rows)
    return replace(sample, weights=(1.0 if sample.weights is None else sample.weights) / chance[rows])


@np.errstate(all="ignore")
def _losses(data: Data, model: Model, loss: Loss) -> Floats:
    """About each row's loss, on a scale that does not overflow."""
    scale = 1.0 if loss.log else np.abs(data.y).max() or 1.0
    errors = np.abs(loss.scale(data.y) - loss.scale(model.evaluate(data.columns)[0])) / scale
    errors = loss.row.value(errors, (loss.threshold or np.inf) / scale)
    return errors if data.weights is None else errors * (data.weights / data.weights.max())


def _shares(values: Floats) -> Floats:
    """Each row's share of the sum. The rows without a finite value share as much again."""
    undefined = ~np.isfinite(values)
    values[undefined] = 0
    values /= values.max() or 1
    values /= values.sum() or 1
    values[undefined] = 1 / max(1, undefined.sum())
    return values
