"""Arrays and frames as named columns, and the errors that name a cell."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fewterms.model.parts import Input


class RowError(ValueError):
    """A fault in one row. `row` is its position, from 0; `reason` names the column."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(int(row), reason)
        self.row, self.reason = int(row), reason

    def __str__(self) -> str:
        return f"row {self.row}: {self.reason}"


def as_frame(X: Any) -> Any:
    """A pandas, Polars or Arrow table behind one interface, or None for anything else."""
    if isinstance(X, np.ndarray | Mapping):
        return None
    try:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"columns need distinct names. {' '.join(str(error).split())}") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def values_of(series: Any) -> NDArray[Any]:
    """A frame's column as an array, with None or NaN where it is empty."""
    if series.dtype.is_numeric():
        return series.cast(nw.Float64).to_numpy()
    if series.dtype.is_temporal():
        raise ValueError(f"column {series.name!r} holds dates or times; convert it to a number, such as days")
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[series.is_null().to_numpy().astype(bool)] = None
    return values


def numbers(values: Any, column: str) -> NDArray[np.float64]:
    """A column as floats; the first cell that is no number is named."""
    if values.dtype.kind in "cmM":
        raise ValueError(f"column {column!r} holds {values.dtype} values, not real numbers")
    try:
        return np.asarray(values, dtype=np.float64)
    except ValueError:
        row = next(row for row, value in enumerate(values) if not is_number(value))
        raise RowError(row, f"column {column!r} holds {str(values[row])!r}, which is not a number") from None


def is_number(value: Any) -> bool:
    try:
        np.array([value], dtype=object).astype(np.float64)
    except ValueError:
        return False
    return True


def labels(values: Any) -> NDArray[np.object_]:
    """A column as the names of its levels, with None where it is empty. The level 2.0 is the level 2."""

    def label(value: Any) -> str | None:
        if value is None or value != value:
            return None
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    cells = values.tolist()
    names = {value: label(value) for value in set(cells)}
    return np.array([names[value] for value in cells], dtype=object)


def select(X: Any, inputs: Sequence[Input], used: Sequence[Input]) -> tuple[dict[str, NDArray[Any]], int]:
    """The columns that a formula uses and the number of rows: by name from a frame or mapping, else by position."""
    frame = as_frame(X)
    if isinstance(X, Mapping):
        _require(used, list(X))
        cells = [np.atleast_1d(X[column.name]) for column in used]
        rows = max((np.size(X[column.name]) for column in inputs if column.name in X), default=1)
        if any(values.shape not in ((1,), (rows,)) for values in cells):
            raise ValueError(f"each column must hold one value or {rows}")
        cells = [values if len(values) == rows else np.repeat(values, rows) for values in cells]
    elif frame is not None and any(isinstance(name, str) for name in frame.columns):
        names = {str(name): name for name in frame.columns}
        _require(used, list(names))
        cells, rows = [values_of(frame.get_column(names[column.name])) for column in used], len(frame)
    else:
        array = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
        if array.ndim != 2 or array.shape[1] != len(inputs):
            raise ValueError(
                f"the model was fitted on {len(inputs)} columns, so an array needs the shape (rows, {len(inputs)}), "
                f"not {array.shape}"
            )
        array = np.ma.filled(array.astype(float), np.nan) if np.ma.isMA(array) else np.asarray(array)
        position = {column.name: index for index, column in enumerate(inputs)}
        cells, rows = [array[:, position[column.name]] for column in used], len(array)
    return {
        column.name: numbers(values, column.name) if column.levels is None else labels(values)
        for column, values in zip(used, cells, strict=True)
    }, rows


def _require(used: Sequence[Input], names: Sequence[str]) -> None:
    if missing := [repr(column.name) for column in used if column.name not in names]:
        raise ValueError(f"the formula needs the column {' and '.join(missing)}, which the table lacks")


def unusable(values: NDArray[Any], column: Input) -> dict[int, str]:
    """The rows of a column that are empty, infinite or of a level that the fit never saw, each with its reason."""
    if column.levels is None:
        rows = np.flatnonzero(~np.isfinite(values)).tolist()
        return {r: f"column {column.name!r} is {'empty (NaN)' if np.isnan(values[r]) else 'infinite'}" for r in rows}
    known = set(column.levels)
    return {
        row: f"column {column.name!r} " + ("is empty" if level is None else f"has a level the fit never saw, {level!r}")
        for row, level in enumerate(values.tolist())
        if level not in known
    }


def refuse(faults: Mapping[int, str]) -> None:
    """Raise the first of these faults, if there is one."""
    if faults:
        raise RowError(min(faults), faults[min(faults)])
