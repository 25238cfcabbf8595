"""How far predictions are from observations."""

import numpy as np
from numpy.typing import ArrayLike


def rmse(observed: ArrayLike, predicted: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The root mean squared error.

    Examples
    --------
    >>> rmse([1, 2], [4, 5])
    3.0
    """
    errors = np.abs(np.asarray(observed, dtype=float) - np.asarray(predicted, dtype=float))
    largest = float(errors.max())  # the unit to square in, so that a wild prediction does not overflow
    if not 0 < largest < np.inf:
        return largest
    return largest * _mean((errors / largest) ** 2, weights) ** 0.5


def r2(observed: ArrayLike, predicted: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The share of the observations' variance that the predictions explain; NaN if they do not vary.

    Examples
    --------
    >>> r2([0, 4], [1, 3])
    0.75
    """
    if np.ptp(np.asarray(observed, dtype=float)) == 0:
        return np.nan
    ratio = rmse(observed, predicted, weights) / rmse(observed, _mean(observed, weights), weights)
    return 1 - ratio * ratio


def sep(observed: ArrayLike, predicted: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The standard error of prediction: the RMSE as a percentage of the observations' mean; NaN if that is zero.

    Examples
    --------
    >>> sep([-10, -30], [-11, -29])
    5.0
    """
    mean = _mean(observed, weights)
    return 100 * rmse(observed, predicted, weights) / abs(mean) if mean else np.nan


def _mean(values: ArrayLike, weights: ArrayLike | None) -> float:
    return float(np.average(np.asarray(values, dtype=float), weights=None if weights is None else np.asarray(weights)))
