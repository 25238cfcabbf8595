"""Secondary models: a formula for one of the curves' numbers in terms of the conditions."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fewterms.arrays import Floats
from fewterms.model import Model
from fewterms.model.repeats import distinct_rows

FOLDS = 5
FEWEST_CONDITIONS = 4  # with one left out, the rest must still show a trend


@dataclass(frozen=True, eq=False)
class Secondary:
    """A formula for ln lag, the rate or the end level, and how well it predicts conditions that it never saw.

    Attributes
    ----------
    model : Model
    conditions : frame
        One row for each curve that shows this number.
    observed, held_out : array
        Each such curve's own number, and that predicted by a whole new search without any curve of its conditions.
        The latter is NaN where that search's formula is undefined, as for a category that it never saw.
    """

    model: Model
    conditions: pd.DataFrame = field(repr=False)
    observed: Floats = field(repr=False)
    held_out: Floats = field(repr=False)

    @property
    def training_sep(self) -> float:
        """The standard error of prediction on the curves that the formula was fitted to, in percent of their mean."""
        return _sep(self.observed, self.model.predict(self.conditions))

    @property
    def sep(self) -> float:
        """The same on conditions left out."""
        return _sep(self.observed, self.held_out)

    def to_dict(self) -> dict[str, Any]:
        """The formula and its errors, as plain data."""
        return {
            "formula": str(self.model),
            "curves": len(self.observed),
            "conditions": len(self.conditions.drop_duplicates()),
            "training_sep": self.training_sep,
            "sep": self.sep,
            "not_predicted": int(np.isnan(self.held_out).sum()),
        }


def _sep(observed: Floats, predicted: Floats) -> float:
    from fewterms.compare import sep  # it brings scikit-learn, which single curves do without

    known = np.isfinite(predicted)
    return sep(observed[known], predicted[known]) if known.any() else np.nan


def fit_secondary(conditions: pd.DataFrame, observed: pd.Series, seed: int, search: dict[str, Any]) -> Secondary:
    """Search for a formula, and again for each fold of the conditions to learn its error on new ones."""
    from fewterms.estimators import FormulaRegressor

    groups = distinct_rows(conditions, len(conditions)).codes
    folds = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % FOLDS

    def found(rows: np.ndarray) -> Model:
        estimator = FormulaRegressor(random_state=seed, **search)
        return estimator.fit(conditions[rows], observed[rows], groups=groups[rows]).model_

    held_out = np.empty(len(groups))
    for fold in np.unique(folds):
        held_out[folds == fold] = found(folds != fold).evaluate(conditions[folds == fold])[0]
    return Secondary(found(np.ones(len(groups), dtype=bool)), conditions, observed.to_numpy(), held_out)
