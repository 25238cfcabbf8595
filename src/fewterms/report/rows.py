"""The rows that the plots of a fit show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model import Model
from fewterms.model.columns import numbers, select
from fewterms.model.fit import Fit, record

MOST_ROWS = 2000  # more dots than this only fill in a plot


@dataclass(frozen=True)
class Rows:
    """Some rows of a table of `total`, in random order, so that the first few are a fair sample too."""

    columns: dict[str, NDArray[Any]]
    y: Floats
    total: int

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> "Rows":
        columns = {
            name: np.asarray(v[rows], object if v.dtype == object else float) for name, v in self.columns.items()
        }
        return Rows(columns, self.y[rows], self.total)

    def predicted(self, model: Model) -> Floats:
        """NaN where the formula is undefined."""
        return predicted(model, self.columns, len(self))


def fit_of(model: Model) -> Fit:
    return record(model.fit)[0]


def predicted(model: Model, columns: dict[str, NDArray[Any]], rows: int) -> Floats:
    values = model.unchecked(columns, rows)
    return np.where(np.isfinite(values), values, np.nan)


def sample(chosen: Model, models: Sequence[Model], X: Any, y: Any) -> tuple[Rows, Rows]:
    """Rows of the training table that the fit kept, and those that it left out as grossly wrong."""
    if X is None or y is None:
        raise ValueError("the report of a fit needs X and y, the table that the formula was fitted to")
    names = {column.name for model in models for column in model.used}
    columns, total = select(X, chosen.inputs, [column for column in chosen.inputs if column.name in names])
    target, fit = numbers(np.ravel(np.asarray(y)), chosen.target), fit_of(chosen)
    if len(target) != total or total < fit.rows + len(fit.outliers):
        raise ValueError(
            f"the report needs the table that the formula was fitted to, of {fit.rows + len(fit.outliers):,} rows, "
            f"but X has {total:,} and y has {len(target):,}"
        )
    table, rng = Rows(columns, target, total), np.random.default_rng(0)
    wrong = np.isin(np.arange(total), fit.outliers)
    kept, left_out = (
        table.take(rng.choice(np.flatnonzero(mask), min(MOST_ROWS, mask.sum()), replace=False))
        for mask in (~wrong, wrong)
    )
    return kept, left_out
