"""What every estimator shares: scikit-learn's checks on the way in, and a `Model` on the way out."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fewterms.model import Model
from fewterms.model.columns import as_frame, refuse, unusable, values_of
from fewterms.model.data import Data, gather


class ModelRegressor(RegressorMixin, BaseEstimator):
    """An estimator whose result is a `Model`. A subclass implements `_fit`."""

    model_: Model
    front_: list[Model]

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        """The chosen model, and the best model of each size, smallest first and the chosen one among them."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit a formula.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
            Raw values of any size. Columns of text, or of a categorical type, are categories.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            How much each row counts, such as ``1 / sd**2``. Only the ratios matter.
        groups : array of shape (rows,), optional
            Labels of rows that share an error, such as a batch. A group is held out whole.
        """
        self._validate_params()
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if as_frame(y) is None and np.asarray(y).ndim == 2:
            y = column_or_1d(y, warn=True)
        X = self._table(X, reset=True)
        self.model_, self.front_ = self._fit(gather(X, y, sample_weight, groups))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The value of `model_` for each row. The columns are those of `fit`, in the same order."""
        check_is_fitted(self, "model_")
        X = self._table(X, reset=False)
        frame = as_frame(X)
        cells = list(X.T) if frame is None else [values_of(series) for series in frame.iter_columns()]
        for column, values in zip(self.model_.inputs, cells, strict=True):
            if column.levels is None and values.dtype.kind == "f":
                refuse(unusable(values, column))
        return self.model_.predict({c.name: values for c, values in zip(self.model_.inputs, cells, strict=True)})

    def _table(self, X: Any, reset: bool) -> Any:
        if as_frame(X) is None:
            X = np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else X
            X = check_array(np.array(X, dtype=object) if _mixed(X) else X, dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _seed(self) -> int:
        """A whole number from `random_state`, to start all of a fit's random streams from."""
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def _mixed(X: Any) -> bool:
    """Whether rows given as lists hold text, which NumPy would spread to their numbers."""
    return isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
