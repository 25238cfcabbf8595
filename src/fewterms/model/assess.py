"""The last step of every fit: shorten the numbers and record how well the formula does."""

from collections.abc import Sequence

import numpy as np

from fewterms.model.data import Data
from fewterms.model.fit import Fit
from fewterms.model.loss import Loss
from fewterms.model.model import Model


def assess(
    models: Sequence[Model], data: Data, loss: Loss, method: str, outliers: tuple[int, ...] = (), tried: int = 0
) -> list[Model]:
    """Finish models that were fitted to the same rows.

    `tried` is the number of columns that a search chose its structure from, and 0 if the structure was given.
    """

    def finish(model: Model) -> Model:
        errors = loss.scale(data.y) - loss.scale(model.predict(data.columns))
        error = float(np.sqrt(np.average(errors**2, weights=data.weights)))
        return model.changed(fit=Fit(method, loss, len(data), error, None, outliers))

    return [finish(model) for model in models]
