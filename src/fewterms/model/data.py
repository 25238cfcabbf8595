"""Training data, checked once and then shared by every method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.columns import (
    RowError,
    as_array,
    as_frame,
    by_name,
    is_number,
    labels,
    numbers,
    refuse,
    unusable,
    values_of,
)
from fewterms.model.labels import is_empty
from fewterms.model.parts import Input
from fewterms.model.program import blocks

MOST_COLUMNS = 20_000
MOST_LEVELS = 1_000
NEGLIGIBLE = 1e-5  # a row with less than this share of others' weight may have been weighted so as to be left out
LIGHTEST = 1e-200  # of the mean weight: it counts for nothing, but can still be divided by


@dataclass(frozen=True)
class Data:
    """Finite columns and a target. Weights are positive; groups are numbered from 0."""

    inputs: tuple[Input, ...]
    columns: dict[str, NDArray[Any]]  # floats, or strings for categories
    target: str
    y: Floats
    weights: Floats | None = None
    groups: NDArray[np.intp] | None = None
    positions: NDArray[np.intp] | None = None  # where each row stood in the user's table, if some were left out

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def mean_weight(self) -> float:
        if self.weights is None:
            return 1.0
        largest = float(self.weights.max())  # a plain sum may overflow
        return largest * (sum(float((self.weights[block] / largest).sum()) for block in blocks(len(self))) / len(self))

    def relative_weights(self, mean: float | None = None) -> Floats:
        """The weights over their mean, or over that of another table. They are positive and safe to add up."""
        if self.weights is None:
            return np.ones(len(self))
        with np.errstate(over="ignore"):
            return np.clip(self.weights / (mean or self.mean_weight), LIGHTEST, 1 / LIGHTEST)

    def take(self, rows: Any) -> "Data":
        """Some of the rows, by slice, mask or index. `inputs` still describes the whole table."""
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            positions=self.position(rows),
        )

    def position(self, rows: Any) -> NDArray[np.intp]:
        """Where these rows stood in the user's table."""
        if self.positions is not None:
            return self.positions[rows]
        if isinstance(rows, slice):
            return np.arange(*rows.indices(len(self)))
        rows = np.asarray(rows)
        return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp) % max(len(self), 1)

    def described(self) -> "Data":
        """The same rows, with the ranges and levels of `inputs` taken from them alone."""
        return replace(self, inputs=tuple(_describe(name, values) for name, values in self.columns.items()))

    def refuse(self, faults: Mapping[int, str]) -> None:
        """Raise the first of these rows' faults, if there is one, under the row's position in the user's table."""
        if faults:
            raise RowError(self.position([min(faults)])[0], faults[min(faults)])

    def require_positive_target(self) -> None:
        for row in np.flatnonzero(self.y <= 0)[:1]:
            self.refuse({row: f"{self.target!r} is {self.y[row]:g}, and a loss on logarithms needs a positive target"})


def gather(X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Data:
    """Check a user's table, and leave out the rows of zero weight."""
    columns = _columns(X)
    return with_target(columns, len(next(iter(columns.values()))), y, sample_weight, groups)


def with_target(columns: dict[str, NDArray[Any]], rows: int, y: Any, sample_weight: Any, groups: Any) -> Data:
    """The same, for columns that are already floats or labels."""
    if rows == 0:
        raise ValueError("the table has no rows")
    target, values = _vector(y, "y", rows)
    data = Data((), columns, target, numbers(values, target)).described()
    for column in data.inputs:
        if column.low is None or column.high is None or not np.isfinite(column.high - column.low):  # NaN spreads
            refuse(unusable(columns[column.name], column))
    refuse(unusable(data.y, Input(target)))
    if groups is not None:
        data = replace(data, groups=_numbered(*_vector(groups, "groups", rows, as_labels=True)))
    return data if sample_weight is None else _weighted(data, sample_weight)


def _numbered(name: str, values: NDArray[Any]) -> NDArray[np.intp]:
    if values.dtype.kind in "biufmM" and not np.ma.isMA(values):
        empty = values != values
    else:
        values = labels(values)
        empty, values = np.equal(values, np.array(None)), values.astype(str)
    if empty.any():
        raise RowError(int(empty.argmax()), f"column {name!r} is empty")
    return np.unique(values, return_inverse=True)[1]


def weights_of(sample_weight: Any, rows: int) -> Floats:
    """One finite weight for each row, none of them negative."""
    name, values = _vector(
        np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight, "sample_weight", rows
    )
    weights = numbers(values, name)
    refuse(unusable(weights, Input(name)))
    if (weights < 0).any():
        raise RowError(int((weights < 0).argmax()), f"the weight in column {name!r} is negative")
    return weights


def _weighted(data: Data, sample_weight: Any) -> Data:
    weights = weights_of(sample_weight, len(data))
    if not weights.any():
        raise ValueError("every sample weight is zero; at least one must be positive")
    data = replace(data, weights=weights)
    return data if weights.all() else data.take(weights > 0).described()


def _columns(X: Any) -> dict[str, NDArray[Any]]:
    frame = as_frame(X)
    if isinstance(X, Mapping):
        cells = {name: (as_array(X[key]), False) for name, key in by_name(X).items()}
    elif frame is None:
        array = as_array(X)
        if array.ndim != 2:
            raise ValueError(f"X must be a table of rows and columns, not of the shape {array.shape}")
        cells = {f"x{index}": (values, False) for index, values in enumerate(array.T)}
    else:
        named = any(isinstance(name, str) for name in frame.columns) and by_name(frame.columns)
        cells = {
            str(series.name) if named else f"x{index}": (values_of(series), series.dtype in (nw.Categorical, nw.Enum))
            for index, series in enumerate(frame.iter_columns())
        }
    if not 0 < len(cells) <= MOST_COLUMNS:
        raise ValueError(f"a fit takes 1 to {MOST_COLUMNS:,} columns, and this table has {len(cells):,}")
    shape = next(iter(cells.values()))[0].shape
    for name, (values, _) in cells.items():
        if values.ndim != 1 or values.shape != shape:
            raise ValueError(f"each column needs one value for each row, and {name!r} has the shape {values.shape}")
    return {
        name: labels(values) if declared or _is_text(values) else numbers(values, name)
        for name, (values, declared) in cells.items()
    }


def _is_text(values: NDArray[Any]) -> bool:
    """Whether a column holds categories. Numbers with a few stray words among them do not."""
    if values.dtype.kind not in "OUST":
        return False
    cells = [value for value in values.tolist() if not is_empty(value)]
    words = {value for value in {value for value in cells if isinstance(value, str)} if not is_number(value)}
    return 2 * sum(isinstance(value, str) and value in words for value in cells) >= max(len(cells), 1)


def _describe(name: str, values: NDArray[Any]) -> Input:
    if values.dtype != object:
        return Input(name, float(values.min()), float(values.max()))
    levels = sorted(set(values.tolist()) - {None})
    if len(levels) > MOST_LEVELS:
        raise ValueError(f"column {name!r} has {len(levels):,} categories, and the limit is {MOST_LEVELS:,}")
    return Input(name, levels=tuple(levels))


def _vector(values: Any, default: str, rows: int, as_labels: bool = False) -> tuple[str, NDArray[Any]]:
    """The name and cells of a list, array, series or one-column frame."""
    series = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(series, nw.DataFrame) and series.shape[1] == 1:
        series = next(series.iter_columns())
    name = series.name if isinstance(series, nw.Series) else None
    if not isinstance(series, nw.Series):
        cells = as_array(values)
    elif as_labels and (series.dtype.is_temporal() or series.dtype.is_integer()):  # as floats, long numbers would merge
        cells = series.to_numpy()
    else:
        cells = values_of(series)
    if cells.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{default} needs one value for each of the {rows} rows, not the shape {cells.shape}")
    return name if isinstance(name, str) and name else default, cells.reshape(rows)
