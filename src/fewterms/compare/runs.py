"""Fit one method on one split and score it. This is what a worker does."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from fewterms.base import ModelRegressor
from fewterms.compare.boosting import BoostingRegressor
from fewterms.compare.result import Run
from fewterms.compare.scores import r2, rmse, sep
from fewterms.compare.splits import Split
from fewterms.model.columns import RowError
from fewterms.model.data import Data

READ_CATEGORIES = (ModelRegressor, BoostingRegressor, ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


@dataclass(frozen=True)
class SplitData:
    """The rows and their splits: all that runs share."""

    data: Data
    splits: tuple[Split, ...]

    def __sizeof__(self) -> int:
        # joblib's Dask backend sends an argument once, and not with every task, only if it measures over a kilobyte.
        return 1024 + self.data.y.nbytes + sum(values.nbytes for values in self.data.columns.values())

    def parts(self, index: int) -> tuple[Data, Data]:
        """The training rows and the test rows of a split."""
        return self.data.take(self.splits[index].train), self.data.take(self.splits[index].test)


def run(table: SplitData, index: int, estimator: Any, seed: int) -> Run:
    """One fit, on one thread, so that neither its result nor its time depends on where it runs."""
    train, test = table.parts(index)
    estimator = _seeded(estimator, seed)
    start, seconds = time.thread_time(), None
    try:
        with threadpool_limits(1):
            start = time.thread_time()
            _fit(estimator, train)
            seconds = time.thread_time() - start
            predicted, faults = _predict(estimator, test)
    except Exception as error:  # anything may go wrong in someone else's estimator, and the others must still run
        # A row's number among the training rows would mislead.
        reason = error.reason if isinstance(error, RowError) else f"{type(error).__name__}: {error}"
        seconds = seconds or time.thread_time() - start
        return Run(np.nan, np.nan, np.nan, seconds, failed=True, reason=" ".join(reason.split()))
    undefined = sorted(faults)
    predicted[undefined] = training_mean(train)
    scored = test.y, predicted, test.weights
    return Run(
        *(rmse(*scored), r2(*scored), sep(*scored)),
        seconds=seconds,
        size=_size(estimator),
        model=estimator.model_ if isinstance(estimator, ModelRegressor) else None,
        undefined=tuple(test.position(undefined).tolist()),
        reason=faults[undefined[0]] if undefined else None,
    )


def training_mean(train: Data) -> float:
    """The prediction of someone who has no method."""
    return float(np.average(train.y, weights=train.weights))


def weight_keyword(estimator: Any) -> str | None:
    """The keyword by which `fit` takes weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (keyword := weight_keyword(last)) and f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _seeded(estimator: Any, seed: int) -> Any:
    settings: dict[str, Any] = {"random_state": seed, "n_jobs": 1}
    if isinstance(estimator, ModelRegressor):
        settings["checkpoint"] = None  # the file belongs to one fit of the whole table
    own = {path: path.rpartition("__")[2] for path in estimator.get_params()}
    return clone(estimator).set_params(**{path: settings[name] for path, name in own.items() if name in settings})


def _fit(estimator: Any, train: Data) -> None:
    extras: dict[str, Any] = {}
    if train.weights is not None and (keyword := weight_keyword(estimator)):
        extras[keyword] = train.relative_weights()  # only ratios matter, but a penalty would feel the sum
    if train.groups is not None and has_fit_parameter(estimator, "groups"):
        extras["groups"] = train.groups
    estimator.fit(_frame(estimator, train), pd.Series(train.y, name=train.target), **extras)


def _predict(estimator: Any, test: Data) -> tuple[NDArray[np.float64], dict[int, str]]:
    """Predictions, and the reason for each row that has none."""
    if isinstance(estimator, ModelRegressor):
        return estimator.model_.evaluate(test.columns)
    predicted = np.array(estimator.predict(_frame(estimator, test)), dtype=float).reshape(len(test))
    return predicted, {
        row: f"it predicted {predicted[row]}" for row in np.flatnonzero(~np.isfinite(predicted)).tolist()
    }


def _frame(estimator: Any, data: Data) -> pd.DataFrame:
    """The inputs, with a column of 0 and 1 for each level unless some part of the estimator reads categories."""
    categories = {c.name: pd.Categorical(data.columns[c.name], c.levels) for c in data.inputs if c.levels is not None}
    frame = pd.DataFrame(data.columns | categories)
    if not categories or any(
        isinstance(part, READ_CATEGORIES) for part in [estimator, *estimator.get_params().values()]
    ):
        return frame
    return pd.get_dummies(frame, prefix_sep=" = ", dtype=np.uint8)


def _size(estimator: Any) -> int | None:
    """The numbers that a formula or linear model fitted, or the leaves of trees."""
    if isinstance(estimator, ModelRegressor):
        return estimator.model_.n_parameters
    if isinstance(estimator, BoostingRegressor):
        return int(estimator.size_)
    if isinstance(estimator, Pipeline):
        return _size(estimator[-1])
    if hasattr(estimator, "get_n_leaves"):
        return int(estimator.get_n_leaves())
    if hasattr(estimator, "coef_"):
        return int(np.count_nonzero(estimator.coef_) + np.count_nonzero(getattr(estimator, "intercept_", 0)))
    members = getattr(estimator, "estimators_", [])
    sizes = [_size(member) for member in (members.ravel() if isinstance(members, np.ndarray) else members)]
    return sum(filter(None, sizes)) if sizes and None not in sizes else None
