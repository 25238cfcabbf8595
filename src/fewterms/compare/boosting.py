"""Gradient boosting, set up to be a fair rival on a table of any size."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils import check_random_state

from fewterms.compare.splits import blocks
from fewterms.model.columns import select
from fewterms.model.data import gather

SMALL = 200  # rows; below this, deep trees overfit and the validation rows are too few to be trusted
SMALL_DEPTH, SMALL_TREES = 3, 100  # the defaults of scikit-learn's classic boosting, which suit such tables
FEWEST_TREES = 30  # at a learning rate of 0.1, these fit 96% of a signal
MOST_TREES = 1000
PATIENCE = 30  # trees without a gain on the validation rows
VALIDATION = 0.2
MOST_LEVELS = 255  # scikit-learn's limit; rarer levels are pooled
MOST_INDICATORS = 16  # its own splits on levels ignore those of under ten rows, so a few levels get a column each
ROWS_PER_LEAF_ROW = 50  # scikit-learn's 20 rows a leaf could not split a table of 30 rows at all
LARGEST_LEAF = 10


class BoostingRegressor(RegressorMixin, BaseEstimator):
    """scikit-learn's histogram gradient boosting, with leaves that suit the table and a validated number of trees.

    The validation rows are whole groups and whole sets of repeated inputs. The final trees see every row.

    Examples
    --------
    >>> x = np.arange(30.0)[:, None]
    >>> BoostingRegressor(random_state=0).fit(x, x[:, 0] ** 2).score(x, x[:, 0] ** 2) > 0.99
    True
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the trees. `size_` is then the number of their leaves."""
        data, rng = gather(X, y, sample_weight, groups), check_random_state(self.random_state)
        self.inputs_ = data.inputs
        self.levels_ = {
            name: pd.Series(values).value_counts().index[:MOST_LEVELS]
            for name, values in data.columns.items()
            if values.dtype == object
        }
        # The trees keep their gradients in float32, so they get a target of size one.
        self.centre_, self.scale_ = data.y.mean(), np.ptp(data.y) or 1.0
        (X, categorical), y = self._coded(data.columns), (data.y - self.centre_) / self.scale_
        weights = data.relative_weights()
        self.trees_ = HistGradientBoostingRegressor(
            max_iter=MOST_TREES,
            max_depth=SMALL_DEPTH if len(data) < SMALL else None,
            min_samples_leaf=int(np.clip(len(data) // ROWS_PER_LEAF_ROW, 1, LARGEST_LEAF)),
            categorical_features=categorical,
            early_stopping=True,
            n_iter_no_change=PATIENCE,
            tol=0,
            random_state=rng.randint(2**31 - 1),
        )
        labels, count = blocks(data)[0], SMALL_TREES if len(data) < SMALL else FEWEST_TREES
        held = (rng.permutation(labels.max() + 1) < VALIDATION * (labels.max() + 1))[labels]
        if not held.all():
            validation = {"X_val": X[held], "y_val": y[held]}
            if data.weights is not None:
                validation["sample_weight_val"] = weights[held]
            self.trees_.fit(X[~held], y[~held], None if data.weights is None else weights[~held], **validation)
            count = max(count, int(np.argmax(self.trees_.validation_score_)))
        self.trees_.set_params(max_iter=count, early_stopping=False)
        self.trees_.fit(X, y, None if data.weights is None else weights)
        self.size_ = sum(tree.get_n_leaf_nodes() for [tree] in self.trees_._predictors)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The trees' value for each row."""
        columns, _ = select(X, self.inputs_, self.inputs_)
        return self.centre_ + self.scale_ * self.trees_.predict(self._coded(columns)[0])

    def _coded(self, columns: dict[str, NDArray[Any]]) -> tuple[NDArray[np.float64], list[bool]]:
        """The inputs as numbers, and which of them are codes of levels. A rare or new level has the code NaN."""
        plain, coded = [values for name, values in columns.items() if name not in self.levels_], []
        for name, levels in self.levels_.items():
            codes = levels.get_indexer(columns[name])
            if len(levels) <= MOST_INDICATORS:
                plain += [codes == code for code in range(len(levels))]
            else:
                coded.append(np.where(codes < 0, np.nan, codes))
        return np.column_stack(plain + coded).astype(float), [False] * len(plain) + [True] * len(coded)
