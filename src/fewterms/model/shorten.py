"""Drop the digits of a fitted formula that say nothing, so that its text is short and is still exactly the model."""

from math import floor, isfinite, log10

import numpy as np

from fewterms.arrays import Floats
from fewterms.model.data import Data
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.parts import Parameter
from fewterms.model.program import parts
from fewterms.model.tangent import Tangent, norm

SQUARES = 1e-8  # the share by which the sum of squares may change
OF_ITSELF = 1e-5
OF_ITS_ERROR = 1e-3
ROUNDING = 1e-13  # predictions may always move by this share of their size
EXACT = 1e-9  # errors below this share of the target are the solver's, and an exact law may lie this far off
SURPRISE = 1e-4  # a larger rise in the error means that the linear estimate failed, near a pole or a domain's edge


def shorten(model: Model, tangent: Tangent, pulls: Floats, loss: Loss, table: Data) -> tuple[Model, Floats]:
    """The model with the fewest digits that lose nothing, and its errors on the sample, weighted as the tangent's.

    It is defined on the whole `table`. The errors alone do not show that: ``x/(1 + 1/k)`` comes out as 0 at k = 0.
    """
    sample, free = tangent.sample, [p for p in model.parameters if p.free]
    copies, roots, target = np.sqrt(sample.copies), np.sqrt(sample.weights), loss.scale(sample.data.y)
    error, size = float(norm(copies * tangent.errors)), float(norm(copies * roots * (1.0 if loss.log else target)))
    values, pull = np.abs([p.value for p in free]), float(norm(copies * pulls))
    with np.errstate(all="ignore"):
        # A move d changes the sum of squares by -2 d J'e + |J d|^2, and roundings add up like random steps. At a
        # minimum J'e is 0, and what a sample shows of it is noise.
        reach = min(pull, error) / tangent.lengths
        cosines = np.abs(tangent.slopes @ (pulls / pull)) / tangent.lengths if sample.whole else np.zeros(1)
        harmless = reach * np.fmin(SQUARES**0.5, SQUARES / (2 * cosines)) / len(free) ** 0.5
        standard = norm(tangent.root) * pull / max(sample.rows - tangent.rank, 1) ** 0.5
        allowed = np.fmin(harmless, np.fmin(OF_ITSELF * values, OF_ITS_ERROR * standard))
        unit = np.where(tangent.lengths > 0, size / tangent.lengths, 0.0)
        attempts = [np.fmax(allowed, share * unit) for share in (EXACT, ROUNDING)][int(error > EXACT * size) :]
        for moves in attempts if free else ():
            short = model.changed({p.name: _shortest(p, move) for p, move in zip(free, moves.tolist(), strict=True)})
            errors = roots * (target - loss.scale(short.unchecked(sample.data.columns, len(target))))
            as_good = norm(copies * errors) <= (1 + SURPRISE) * error + len(free) * ROUNDING * size
            if as_good and _is_defined(short, table):
                return short, errors
    return model, tangent.errors


def _is_defined(model: Model, table: Data) -> bool:
    columns = {column.name: table.columns[column.name] for column in model.used}
    return not any(model.evaluate(part)[1] for _, part, _ in parts(columns, len(table)))


def _shortest(parameter: Parameter, move: float) -> float:
    """The number of fewest digits within this distance of the parameter, and within its bounds."""
    value = parameter.value
    if move > 0 and isfinite(move):
        coarse = -floor(log10(move)) - 2  # numbers of this many decimals are too far apart for two to be in reach
        for near in (0.0, *(round(value, decimals) + 0.0 for decimals in range(coarse, coarse + 3))):
            if abs(near - value) <= move and parameter.allows(near):
                return near
    return value
