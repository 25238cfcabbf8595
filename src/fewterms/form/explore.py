"""Look for the best constants of a form, with no guesses: draw, screen, then redraw parts of the best."""

import math
from dataclasses import replace

import numpy as np

from fewterms.arrays import Floats
from fewterms.form.screen import Screen
from fewterms.form.starts import draw_starts
from fewterms.model import Apply, Loss, Model, Number, Symbol
from fewterms.model.data import Data
from fewterms.model.expression import summands, walk
from fewterms.model.refit import residuals, root_weights, threshold_for

DRAWS = 768  # starts in a round
MOST_VALUES = 16_000_000  # numbers that a round may hold at once, so that a long form draws fewer starts
HEATS = ((48, 6), (16, 12), (6, 40))  # how many starts go on, and for how many steps
MOST_ROUNDS = 12
PATIENCE = 2  # rounds without a gain that end the search; twice that for a form with many nonlinear constants
MANY = 4  # with this many, few random starts have them all near a minimum
GAIN = 1e-4  # a smaller share of the loss is polish, which the exact fit will see to
SAME = 1e-7  # costs that differ by less than this share are taken to be equal
EXACT = 1e-26  # a mean square error, in units of the target's size, that is all rounding


def explore(model: Model, data: Data, loss: Loss, rng: np.random.Generator) -> Floats:
    """Points at the best minima that were found, best first. None, if the formula is undefined from every start."""
    screen, given = Screen(model, data, loss), np.array([parameter.value for parameter in model.parameters])
    held = np.array([np.nan if parameter.free else parameter.value for parameter in model.parameters])
    draws = int(np.clip(MOST_VALUES // (len(data) * (len(model.program.steps) + 3 * len(given))), HEATS[1][0], DRAWS))
    nonlinear = int((np.isnan(held) & ~screen.linear).sum())
    patience = PATIENCE * (1 + (nonlinear >= MANY))
    best, idle = _from_logarithms(model, data, loss, rng), 0
    with np.errstate(all="ignore"):
        for _ in range(MOST_ROUNDS):
            kept = np.tile(held, (draws if nonlinear else 1, 1))
            kept[1::8] = given
            if len(best):
                kept[::2] = np.where(_redrawn(model, len(kept[::2]), rng), held, best[0])
            points = screen.projected(draw_starts(model, data, kept, rng))[0]
            screen.loss = _with_threshold(screen, loss, np.vstack([best, points]))
            points, costs = race(screen, points)
            best, before = screen.descended(best, HEATS[-1][1])
            idle = 0 if costs.min(initial=np.inf) < (1 - GAIN) * before.min(initial=np.inf) else idle + 1
            best, costs = _distinct(np.vstack([best, points]), np.append(before, costs), HEATS[-1][0])
            if len(best) and (idle >= patience or costs[0] < EXACT * len(data)):
                break
    return best


def _from_logarithms(model: Model, data: Data, loss: Loss, rng: np.random.Generator) -> Floats:
    """For a form ``exp(s)`` or ``10**s``, the fits of s to the target's logarithm: more of its constants are linear."""
    match model.body:
        case Apply("exp", (inner,)) if data.y.min() > 0:
            base = math.e
        case Apply("pow", (Number(base), inner)) if data.y.min() > 0 and base > 1:
            pass
        case _:
            return np.empty((0, model.n_parameters))
    # An error e in the logarithm is one of about e*y in the target.
    weights = (root_weights(data) * (1 if loss.log else data.y / data.y.max())) ** 2
    logarithms = replace(data, y=np.log(data.y) / np.log(base), weights=weights)
    return explore(replace(model, body=inner), logarithms, Loss(penalty=loss.penalty), rng)


def race(screen: Screen, points: Floats, heats: tuple[tuple[int, int], ...] = HEATS) -> tuple[Floats, Floats]:
    """Give the better starts ever more steps. The last ones left and their costs, best first."""
    points, costs = screen.projected(points)
    for count, steps in heats:
        points, costs = screen.descended(_distinct(points, costs, count)[0], steps)
    order = np.argsort(costs)
    return points[order], costs[order]


def _distinct(points: Floats, costs: Floats, count: int) -> tuple[Floats, Floats]:
    """The best points. Those of one cost are one minimum, a plateau or a wave's aliases; the smallest of them stays."""
    order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
    rank = np.cumsum(np.diff(costs[order], prepend=-np.inf) > SAME * costs[order] + EXACT)
    order = order[np.lexsort((np.log(np.abs(points[order])).sum(axis=1), rank))]
    order = order[np.diff(rank, prepend=0) > 0][:count]
    return points[order], costs[order]


def _redrawn(model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    """Masks of the constants to draw anew: those of one term, such as a peak in the wrong place, or a random third."""
    parts = [set(walk(part)) for part in summands(model.body)]
    terms = np.array([[Symbol(name) in part for name in model.named] for part in parts])
    chance = rng.random((count, len(model.named))) < 1 / 3
    return np.where(rng.random((count, 1)) < 0.5, rng.choice(terms, count), chance)


def _with_threshold(screen: Screen, loss: Loss, points: Floats) -> Loss:
    """A robust loss that has no threshold takes that of the point with the smallest typical error."""
    if not loss.lacks_threshold:
        return loss
    errors = residuals(screen.linearised(points, False)[0], screen.data.y, screen.roots, loss)[0]
    errors = errors[np.isfinite(errors).all(axis=1)]
    if not len(errors):
        return loss
    return replace(loss, threshold=threshold_for(errors[np.median(np.abs(errors), axis=1).argmin()], screen.data, loss))
