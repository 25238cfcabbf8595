"""What every estimator shares: scikit-learn's checks on the way in, and a `Model` on the way out."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fewterms.model import Model
from fewterms.model.columns import as_array, as_frame, places_of, refuse, unusable, view
from fewterms.model.data import Data, gather


class ModelRegressor(RegressorMixin, BaseEstimator):
    """An estimator whose result is a `Model`. A subclass implements `_fit`."""

    model_: Model
    front_: list[Model]
    stopped_: str | None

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

        Raises
        ------
        KeyboardInterrupt
            On Ctrl-C. A search first stores its best so far, with ``stopped_ = "interrupt"``.
        """
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)  # if this fit fails, an earlier one's result must not pass for its own
        self._validate_params()
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if as_frame(y) is None and np.asarray(y).ndim == 2:
            y = column_or_1d(y, warn=True)
        X = self._table(X, reset=True)
        return self._fit_and_store(gather(X, y, sample_weight, groups))

    def _fit_and_store(self, data: Data) -> Self:
        self.stopped_ = None
        self.model_, self.front_ = self._fit(data)
        if self.stopped_ == "interrupt":
            raise KeyboardInterrupt  # or a grid search would go on, and score a half-finished model
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The value of `model_` for each row. The columns are those of `fit`, in the same order."""
        check_is_fitted(self)
        X, inputs = self._table(X, reset=False), self.model_.inputs
        names, frame = [column.name for column in inputs], as_frame(X)
        if frame is not None and frame.columns != names:  # scikit-learn matches such a frame by position
            X = frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()
        # scikit-learn also expects a gap to be refused in a column that the formula does not read.
        used = {column.name for column in self.model_.used}
        idle = [column for column in inputs if column.levels is None and column.name not in used]
        cells, _ = view(X, inputs, idle, places_of(idle, inputs))
        for column in idle:
            refuse(unusable(cells[column.name], column))
        return self.model_.predict(X)

    def _table(self, X: Any, reset: bool) -> Any:
        if as_frame(X) is None:
            X = np.ma.filled(X.astype(float), np.nan) if np.ma.isMA(X) else X
            X = check_array(as_array(X) if isinstance(X, list | tuple) else X, dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _seed(self) -> int:
        """A whole number from `random_state`, to start all of a fit's random streams from."""
        return int(check_random_state(self.random_state).randint(2**31 - 1))
