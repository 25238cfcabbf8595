"""Move a formula's free parameters to the nearest minimum of a loss, within their bounds."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from fewterms.arrays import Floats
from fewterms.model.data import NEGLIGIBLE, Data
from fewterms.model.expression import Symbol
from fewterms.model.loss import Loss, spread
from fewterms.model.model import Model

TOLERANCE = 1e-14  # close to rounding: standard errors and exact laws need every digit
MOST_EVALUATIONS = 500  # a narrow Huber loss takes a few hundred; more means a valley with no bottom
MOST_THRESHOLDS = 30
THRESHOLD_SETTLED = 1e-3  # a relative change that moves no parameter by a noticeable part of its standard error
PRESSED = 1e-8  # this close to a bound, as a share of its starting size, a parameter is tried on the bound
FEWEST_HEAVY = 5  # fewer rows of great weight pin the curve down, and do not show the noise
ROUNDING = 1e-13  # errors below this share of the target's size say nothing about its noise


def refit(model: Model, data: Data, loss: Loss) -> Model:
    """The same formula, with its free parameters refitted from where they are.

    The result is never worse than the start, and has no `fit` record. A start at which the formula or the loss is
    undefined for some row is a ValueError.
    """
    return refit_with_threshold(model, data, loss)[0]


def refit_with_threshold(model: Model, data: Data, loss: Loss) -> tuple[Model, Loss]:
    """Like `refit`, but also gives the loss that was minimised, which if robust carries a threshold."""
    if loss.log:
        data.require_positive_target()
    if not np.isfinite(errors := _errors(model, data, loss)).all():
        data.refuse(model.evaluate(data.columns)[1])  # the formula itself may be at fault
        row = data.position(np.flatnonzero(~np.isfinite(errors)))[0]
        raise ValueError(f"a loss on logarithms needs positive predictions, and that of row {row} is not")
    if not loss.lacks_threshold:
        return _descend(model, data, loss), loss
    threshold = threshold_for(errors, data, loss)
    for _ in range(MOST_THRESHOLDS):
        loss, before = replace(loss, threshold=threshold), threshold
        model = _descend(model, data, loss)
        threshold = threshold_for(_errors(model, data, loss), data, loss)
        if abs(threshold - before) <= THRESHOLD_SETTLED * before:
            break
    return model, loss


def threshold_for(errors: Floats, data: Data, loss: Loss) -> float:
    """The threshold that suits these weighted errors. It is positive even where most of them are zero."""
    size = 1.0 if loss.log else float(np.median(np.abs(data.y))) or float(np.abs(data.y).max()) or 1.0
    return max(loss.row.spreads * weighted_spread(errors, data), ROUNDING * size)


def weighted_spread(errors: Floats, data: Data) -> float:
    """The spread of weighted errors. Rows of next to no weight must not shrink it, however many they are."""
    if data.weights is None:
        return spread(errors)
    heavy = data.weights >= NEGLIGIBLE * np.sort(data.weights)[-FEWEST_HEAVY:][0]
    return max(spread(errors), spread(errors[heavy]))


def root_weights(data: Data) -> Floats:
    """What each row's error is multiplied by. The squares average 1, so a threshold keeps the target's units."""
    return np.sqrt(data.relative_weights())


def residuals(predicted: Floats, y: Floats, roots: Floats, loss: Loss) -> tuple[Floats, Floats]:
    """Numbers whose squares add up to the loss, and their derivatives by the predictions."""
    errors = roots * (loss.scale(predicted) - loss.scale(y))
    slopes = roots / predicted if loss.log else roots
    if loss.threshold is None:
        return errors, slopes
    # The residual is the root of the penalty. That is taken in thresholds, where no square overflows or vanishes.
    sizes = np.maximum(np.abs(errors) / loss.threshold, 1e-100)
    shrink = np.sqrt(loss.row.value(sizes, 1.0)) / sizes
    return errors * shrink, slopes * loss.weights(errors) / shrink


def total_loss(model: Model, data: Data, loss: Loss) -> float:
    """The sum of the loss over the rows; infinite where it is undefined."""
    with np.errstate(all="ignore"):
        found, _ = residuals(_values(model, data), data.y, root_weights(data), loss)
        return float(np.nan_to_num(found @ found, nan=np.inf, posinf=np.inf))


def _values(model: Model, data: Data) -> Floats:
    return model.linearised(data.columns, len(data), [])[0]


def _errors(model: Model, data: Data, loss: Loss) -> Floats:
    with np.errstate(all="ignore"):
        return residuals(_values(model, data), data.y, root_weights(data), Loss(log=loss.log))[0]


def triangle(model: Model, data: Data, loss: Loss, names: list[str]) -> Floats:
    """The square factor R of ``[residuals, Jacobian] = QR``, built block by block, with ``R[0, 0] >= 0``.

    It is the linearised problem, rotated so that the residuals lie along the first axis. So its size does not
    grow with the rows, and unlike the normal equations it keeps every digit.
    """
    roots, factor = root_weights(data), np.zeros((len(names) + 1,) * 2)
    for block in model.program.blocks(len(data)):
        columns = {column.name: data.columns[column.name][block] for column in model.used}
        predicted, slopes = model.linearised(columns, len(data.y[block]), [Symbol(name) for name in names])
        with np.errstate(all="ignore"):
            found, chain = residuals(predicted, data.y[block], roots[block], loss)
            rows = np.vstack([found, slopes * chain])
        rows[~np.isfinite(rows)] = 0  # such as the slope of sqrt(a*x) by a where x is 0
        factor = np.asarray(np.linalg.qr(np.vstack([factor, rows.T]), mode="r"))
    return -factor if factor[0, 0] < 0 else factor


def _descend(model: Model, data: Data, loss: Loss) -> Model:
    free = [p for p in model.parameters if p.free and not p.pinned]
    names, before = [p.name for p in free], total_loss(model, data, loss)
    if not free or not 0 < before < np.inf:
        return model.changed()
    low, high = np.transpose([p.bounds for p in free])
    start, norm = np.clip([p.value for p in free], low, high), np.sqrt(before)

    def at(values: Floats) -> Model:
        return model.changed(dict(zip(names, values.tolist(), strict=True)))

    # SciPy's tolerances and its margin inside the bounds are absolute, so it sees numbers of about 1.
    with np.errstate(all="ignore"):
        reach = norm / np.hypot.reduce(triangle(model, data, loss, names)[:, 1:])
        unit = np.where(start != 0, np.abs(start), np.where((reach > 0) & (reach < np.inf), reach, 1.0))
        try:
            found = least_squares(
                lambda z: np.append(np.sqrt(total_loss(at(z * unit), data, loss)) / norm, np.zeros(len(free))),
                start / unit,
                lambda z: triangle(at(z * unit), data, loss, names)[:, 1:] * (unit / norm),
                bounds=(low / unit, high / unit),
                x_scale="jac",
                ftol=TOLERANCE,
                xtol=TOLERANCE,
                gtol=np.finfo(float).eps,
                max_nfev=MOST_EVALUATIONS,
            )
        except ValueError:  # the derivatives overflowed, or the formula is undefined just inside a bound
            return at(start)
    inside = np.clip(found.x * unit, low, high)
    pressed = np.where(inside - low < PRESSED * unit, low, np.where(high - inside < PRESSED * unit, high, inside))
    # SciPy stays strictly inside the bounds; a parameter pressed against one belongs on it.
    choices = [(at(pressed), 1 - 100 * TOLERANCE), (at(inside), 1.0), (at(start), 1.0)]
    return min(choices, key=lambda choice: total_loss(choice[0], data, loss) * choice[1])[0]
