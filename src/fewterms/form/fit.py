"""From the text of a form to a finished `Model`."""

from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.form.explore import explore, race
from fewterms.form.parse import parse
from fewterms.form.screen import Screen
from fewterms.form.starts import WAVES, draw_starts
from fewterms.model import Loss, Model
from fewterms.model.assess import assess
from fewterms.model.columns import RowError
from fewterms.model.data import Data
from fewterms.model.refit import ROUNDING, refit_with_threshold, total_loss

SCREEN_ROWS = 256  # enough to show a curve's shape
FINAL_ROWS = 8192  # enough to choose among the best few minima
FINALISTS = 3
GUIDED_DRAWS = 64  # of the constants that have no starting value, beside those that have one
TIE = 1e-7  # losses that differ by less than this share are one minimum, written in two ways
MOST_FLIPPED = 8  # negative constants whose signs are tried, up to three at a time
DEPENDENT = 1e-14  # a singular value of the scaled Jacobian that is all rounding


def fit_form(text: str, data: Data, loss: Loss, seed: int = 0) -> Model:
    """Fit the free constants of a formula, from many starts.

    Parameters
    ----------
    text : str
        The formula. Names that are not columns are its constants. Starting values and bounds are optional, and
        follow semicolons: ``"a*x**b; a = 2; 0 < b < 1"``.
    data : Data
    loss : Loss
    seed : int
        The same seed gives the same model.

    Examples
    --------
    >>> from fewterms.model.data import gather
    >>> data = gather({"S": [1, 2, 6, 8, 18]}, [10 / 3, 5, 7.5, 8, 9])
    >>> print(fit_form("Vmax*S/(Km + S)", data, Loss()))
    10*S/(2 + S)
    """
    model, rng = parse(text, data.inputs, data.target), np.random.default_rng(seed)
    free = sum(parameter.free for parameter in model.parameters)
    if loss.log:
        data.require_positive_target()
    if len(data) <= free:
        raise ValueError(f"the form has {free} constants and needs more rows than that, but n_samples = {len(data)}")
    if free:
        with np.errstate(all="ignore"):
            model = _searched(model, data, loss, rng)
    model, loss = refit_with_threshold(model, data, loss)
    data.refuse(model.evaluate(data.columns)[1])  # the fit may have ended where the formula is undefined
    return assess([model], data, loss, "form")[0]


def _defined(model: Model, data: Data, loss: Loss) -> bool:
    """Whether the loss is finite and `predict` accepts every row. It refuses ``1/(1 + k/x)`` where x is 0."""
    return total_loss(model, data, loss) < np.inf and not model.evaluate(data.columns)[1]


def _searched(form: Model, data: Data, loss: Loss, rng: np.random.Generator) -> Model:
    """The form at its best minimum on a sample of the rows. Of equal ones, that nearest to the user's start."""
    small, medium = (_sample(form, data, rows, rng) for rows in (SCREEN_ROWS, FINAL_ROWS))
    screen, given = Screen(form, small, loss), _point(form)
    guided = draw_starts(form, small, np.tile(given, (GUIDED_DRAWS, 1)), rng)
    points = explore(form, small, loss, rng)
    _refuse_dependent(Screen(form, medium, loss), np.vstack([points, guided]))
    own = race(screen, guided)[0][:1] if any(p.free and not np.isnan(p.value) for p in form.parameters) else points[:0]
    usable = (start for start in map(screen.at, np.vstack([own, points])) if _defined(start, data, loss))
    starts = list(islice(usable, len(own) + FINALISTS))
    if not starts:
        raise _undefined(screen.at(points[0] if len(points) else guided[0]), data, loss)
    fits = [refit_with_threshold(start, medium, loss) for start in starts]
    loss = min((used for _, used in fits), key=lambda used: used.threshold or 0)
    screen = Screen(form, medium, loss)
    best = _first_best(screen, np.array([_point(model) for model, _ in fits]))
    chosen = screen.at(_plainest(screen, best, np.isnan(given)))
    # A fit to some of the rows may have left the formula's domain on others.
    return chosen if _defined(chosen, data, loss) else starts[0]


def _point(model: Model) -> Floats:
    return np.array([parameter.value for parameter in model.parameters])


def _sample(form: Model, data: Data, rows: int, rng: np.random.Generator) -> Data:
    """Random rows, with each column's ends, where a formula is first undefined, and a row of each level."""
    if len(data) <= rows:
        return data
    chosen = [rng.choice(len(data), rows, replace=False)]
    for column in form.used:
        values = data.columns[column.name]
        ends = [values.argmin(), values.argmax()] if column.levels is None else np.unique(values, return_index=True)[1]
        chosen.append(np.asarray(ends))
    return data.take(np.unique(np.concatenate(chosen)))


def _first_best(screen: Screen, points: Floats) -> Floats:
    costs = np.concatenate([screen.costs(screen.linearised(point[None], False)[0]) for point in points])
    return points[np.argmax(costs <= costs.min() * (1 + TIE) + len(screen.data) * ROUNDING**2)]


def _plainest(screen: Screen, point: Floats, unguided: NDArray[np.bool_]) -> Floats:
    """The point with its phases within half a turn and its constants positive, wherever that fits as well.

    The sign of a constant that is squared, such as a width, is arbitrary, and people expect the positive one.
    """
    if any(op in WAVES for _, op, _ in screen.model.program.steps):
        for index in np.flatnonzero(unguided & (np.abs(point) > np.pi)):
            other = np.where(np.arange(len(point)) == index, (point + np.pi) % (2 * np.pi) - np.pi, point)
            point = _first_best(screen, np.array([np.clip(other, screen.low, screen.high), point]))
    negative = np.flatnonzero((point < 0) & unguided & (-point <= screen.high))[:MOST_FLIPPED]
    for flips in (c for size in (3, 2, 1) for c in combinations(negative, size)):
        other = np.where(np.isin(np.arange(len(point)), flips), np.abs(point), point)
        point = _first_best(screen, np.array([other, point]))
    return point


def _refuse_dependent(screen: Screen, points: Floats) -> None:
    """Refuse constants that have no effect of their own at any of these points, such as a and b in ``a*b*x``."""
    free = np.array([parameter.free for parameter in screen.model.parameters])
    loose = None
    for point in points:
        values, slopes = screen.linearised(point[None], free)
        if not np.isfinite(values).all():
            continue
        columns = np.where(np.isfinite(slopes[0]), slopes[0], 0).T
        lengths = np.hypot.reduce(columns)
        _, sizes, axes = np.linalg.svd(columns / np.where(lengths > 0, lengths, 1), full_matrices=False)
        here = np.linalg.norm(axes[sizes < DEPENDENT], axis=0) > DEPENDENT**0.5
        loose = here if loose is None else loose & here  # at one point, a peak may just have missed the data
        if not loose.any():
            return
    if loose is not None:
        names = [repr(name) for name in np.array(screen.names)[free][loose].tolist()]
        fault = f"tell the constants {', '.join(names[:-1])} and {names[-1]} apart" if names[1:] else f"fix {names[0]}"
        raise ValueError(
            f"the data cannot {fault}: other values give the same predictions. "
            "Check that no column is mistyped, or put a number in place of a constant"
        )


def _undefined(model: Model, data: Data, loss: Loss) -> ValueError:
    """Why no start could be used, shown on one of them."""
    for row, reason in sorted(model.evaluate(data.columns)[1].items())[:1]:
        return RowError(data.position([row])[0], f"{reason}, and no start was found that avoids this")
    why = "its predictions are positive, as a loss on logarithms needs" if loss.log else "its errors are finite"
    return ValueError(f"no values of the form's constants were found for which {why}")
