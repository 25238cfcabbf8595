"""The last step of every fit: shorten the numbers and record how well the formula does."""

from collections.abc import Sequence
from math import hypot

import numpy as np

from fewterms.model.data import Data
from fewterms.model.fit import Fit
from fewterms.model.influence import Effects, collinear
from fewterms.model.interval import calibrate, spent
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.program import parts
from fewterms.model.sample import draw, explore, scattered
from fewterms.model.shorten import shorten
from fewterms.model.snapped import snapped
from fewterms.model.tangent import Tangent, errors_of, norm

GLANCED_ROWS = 400  # enough for the effects of the inputs, and their correlations, to about 5%


def assess(
    models: Sequence[Model], data: Data, loss: Loss, method: str, outliers: tuple[int, ...] = (), tried: int = 0
) -> list[Model]:
    """Finish models that were fitted to the same rows.

    `data` holds those rows alone, without the `outliers`. `tried` is the number of columns that a search chose its
    structure from, and 0 if the structure was given.
    """
    region, rare = explore(models, data)
    sample = draw(data, rare, max((model.n_parameters for model in models), default=0))
    glance = data.take(scattered(len(data), GLANCED_ROWS)) if len(data) > GLANCED_ROWS else data
    effects, twins = Effects(glance, region, loss), collinear(glance, {axis.column for axis in region.axes})
    copies, left_out = np.sqrt(sample.copies), tuple(map(int, outliers))

    def finish(model: Model) -> Model:
        tangent = Tangent.at(model, sample, loss)
        model, errors = shorten(model, tangent, tangent.pulls(tangent.errors, loss), loss, data)
        held_out, leverage, covariance = tangent.hold_out(errors, tangent.pulls(errors, loss))
        sampled = float(norm(copies * errors)) / len(data) ** 0.5
        training = sampled if sample.whole else _training_error(model, data, loss)
        held_out_error = None
        if (spared := np.isfinite(held_out)).any():
            held_out_error = float(norm((copies * held_out)[spared]) / norm(copies[spared]))
            held_out_error *= training / sampled if sampled else 1.0
        used, chosen = {column.name for column in model.used}, spent(model, tried)
        weighted = None
        if data.weights is not None:
            weighted = calibrate(sample, held_out / np.sqrt(1 + leverage), covariance, chosen)
        fit = Fit(
            method,
            loss,
            len(data),
            training,
            held_out_error,
            left_out,
            groups=sample.groups,
            tried=int(tried),
            covariance=covariance,
            noise=calibrate(sample, held_out / np.sqrt(sample.weights + leverage), covariance, chosen),
            weighted_noise=weighted,
            mean_weight=sample.mean_weight,
            region=region,
            effects=effects(model),
            collinear=tuple(twin for twin in twins if twin.column in used),
            snapped=snapped(model, sample, loss) if tried else (),
        )
        return model.changed(fit=fit)

    return [finish(model) for model in models]


def _training_error(model: Model, data: Data, loss: Loss) -> float:
    """Over every row, a block at a time."""
    length = 0.0
    for block, columns, _ in parts({column.name: data.columns[column.name] for column in model.used}, len(data)):
        part = Data(data.inputs, columns, data.target, data.y[block], positions=data.position(block))
        errors = errors_of(model, part, loss, model.unchecked(columns, len(part)))
        if data.weights is not None:
            errors *= np.sqrt(data.weights[block] / data.mean_weight)
        length = hypot(length, float(norm(errors)))
    return length / len(data) ** 0.5
