"""Arrays and frames as named columns, and the errors that name a cell."""

from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.labels import Labels, is_empty
from fewterms.model.parts import Input


class RowError(ValueError):
    """A fault in one row. `row` is its position, from 0; `reason` names the column."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(int(row), reason)
        self.row, self.reason = int(row), reason

    def __str__(self) -> str:
        return f"row {self.row}: {self.reason}"


class CellTypeError(RowError, TypeError):
    """A cell that holds some other object than a number or text. scikit-learn expects a TypeError for that."""


def as_frame(X: Any) -> Any:
    """A pandas, Polars or Arrow table behind one interface, or None for anything else."""
    if isinstance(X, np.ndarray | list | Mapping):
        return None
    try:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"columns need distinct names. {' '.join(str(error).split())}") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def values_of(series: Any) -> NDArray[Any]:
    """A frame's column as an array, with None or NaN where it is empty."""
    if series.dtype.is_numeric():
        return (series if series.dtype == nw.Float64 else series.cast(nw.Float64)).to_numpy()
    if series.dtype.is_temporal():
        raise ValueError(f"column {series.name!r} holds dates or times; convert it to a number, such as days")
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[series.is_null().to_numpy().astype(bool)] = None
    return values


def as_array(X: Any) -> NDArray[Any]:
    """An array that keeps its mask; of objects if a list holds text, which NumPy would spread to its numbers."""
    array = X if np.ma.isMA(X) else np.asarray(X)
    return np.array(X, dtype=object) if array.dtype.kind == "U" and not isinstance(X, np.ndarray) else array


def by_name(keys: Iterable[Any]) -> dict[str, Any]:
    """A table's keys under their names."""
    names: dict[str, Any] = {}
    for key in keys:
        if str(key) in names:
            raise ValueError(f"columns need distinct names, and two are called {str(key)!r}")
        names[str(key)] = key
    return names


def numbers(values: Any, column: str) -> Floats:
    """A column as floats, with NaN where it is empty or masked; the first cell that is no number is named."""
    if values.dtype.kind in "cmMV":
        raise ValueError(f"column {column!r} holds {values.dtype} values, not real numbers")
    if not np.ma.is_masked(values):
        with suppress(ValueError, TypeError, OverflowError):
            return np.asarray(values, dtype=np.float64)
    result = np.empty(len(values))
    for row, value in enumerate(values.tolist()):
        try:
            result[row] = np.nan if is_empty(value) else float(value)
        except (ValueError, OverflowError):
            raise RowError(row, f"column {column!r} holds {str(value)[:80]!r}, which is not a number") from None
        except TypeError as error:
            raise CellTypeError(row, f"column {column!r} holds {str(value)[:80]!r}: {error}") from None
    return result


def is_number(value: Any) -> bool:
    try:
        float(value)
    except ValueError:
        return False
    return True


def labels(values: Any) -> NDArray[np.object_]:
    """A column as the names of its levels, with None where it is empty. The level 2.0 is the level 2."""
    return np.asarray(Labels.of(values))


def select(X: Any, inputs: Sequence[Input], used: Sequence[Input]) -> tuple[dict[str, NDArray[Any]], int]:
    """Some columns, as doubles or names, and the number of rows: by name from a frame or mapping, else by position."""
    columns, rows = view(X, inputs, used, places_of(used, inputs))
    return {c.name: np.asarray(columns[c.name], object if c.levels else np.float64) for c in used}, rows


def view(X: Any, inputs: Sequence[Input], used: Sequence[Input], places: Sequence[int]) -> tuple[dict[str, Any], int]:
    """The same without copies: numbers keep their type, and categories come as `Labels`."""
    if isinstance(X, Mapping):
        cells, rows = _from_mapping(X, inputs, used)
    elif not isinstance(X, np.ndarray) and is_pandas_dataframe(X) and len(X) == 1:
        keys, row = X.columns.tolist(), X.to_numpy()  # pandas takes longer over one column than over the whole row
        cells, rows = [row[:, keys.index(key)] for key in _keys(keys, inputs, used)], 1
    elif (frame := as_frame(X)) is not None:
        series = (frame.get_column(key) for key in _keys(frame.columns, inputs, used))
        cells = [Labels.of_series(s) if c.levels else values_of(s) for c, s in zip(used, series, strict=True)]
        rows = len(frame)
    else:
        array = as_array(X)
        _require_shape(array.shape, inputs)
        cells, rows = [array[:, place] for place in places], len(array)
    return {column.name: _read(values, column) for column, values in zip(used, cells, strict=True)}, rows


def places_of(used: Sequence[Input], inputs: Sequence[Input]) -> list[int]:
    places = {column.name: index for index, column in enumerate(inputs)}
    return [places[column.name] for column in used]


def _read(values: Any, column: Input) -> Any:
    if column.levels is not None:
        return values if isinstance(values, Labels) else Labels.of(values)
    return values if type(values) is np.ndarray and values.dtype.kind in "biuf" else numbers(values, column.name)


def _from_mapping(X: Mapping[Any, Any], inputs: Sequence[Input], used: Sequence[Input]) -> tuple[list[Any], int]:
    """A single value stands for a whole column of it."""
    _require(used, X)
    cells = [as_array(X[column.name]) for column in used]
    sizes = {values.size for values in cells if values.size != 1}
    rows = max(sizes or {_length(X[column.name]) for column in inputs if column.name in X} - {1}, default=1)
    for column, values in zip(used, cells, strict=True):
        if values.shape not in ((), (1,), (rows,)):
            raise ValueError(f"column {column.name!r} must hold one value or {rows}, not the shape {values.shape}")
    return [values if values.shape == (rows,) else values.repeat(rows) for values in cells], rows


def _length(values: Any) -> int:
    return 1 if isinstance(values, float | int | str) else int(np.size(values))


def _keys(keys: Sequence[Any], inputs: Sequence[Input], used: Sequence[Input]) -> list[Any]:
    """A frame is read by position if it has no names, or if the model has none."""
    names = by_name(keys)
    nameless = not any(isinstance(key, str) for key in keys) or (
        len(keys) == len(inputs) and all(c.name == f"x{i}" and c.name not in names for i, c in enumerate(inputs))
    )
    if nameless:
        _require_shape((1, len(keys)), inputs)
        return [keys[place] for place in places_of(used, inputs)]
    _require(used, names)
    return [names[column.name] for column in used]


def _require_shape(shape: tuple[int, ...], inputs: Sequence[Input]) -> None:
    if shape[1:] != (len(inputs),):
        found = f"{shape[1]} columns" if len(shape) == 2 else f"the shape {shape}"
        raise ValueError(
            f"the model was fitted on {len(inputs)} columns, so a table without names needs the shape "
            f"(rows, {len(inputs)}), and this one has {found}"
        )


def _require(used: Sequence[Input], names: Container[str]) -> None:
    if missing := [repr(column.name) for column in used if column.name not in names]:
        raise ValueError(f"the formula needs the column {' and '.join(missing)}, which the table lacks")


def unusable(values: NDArray[Any], column: Input) -> dict[int, str]:
    """The rows of a column that are empty, infinite or of a level that the fit never saw, each with its reason."""
    if column.levels is None:
        finite = np.isfinite(values)
        rows = [] if finite.all() else np.flatnonzero(~finite).tolist()
        return {r: f"column {column.name!r} is {'empty (NaN)' if np.isnan(values[r]) else 'infinite'}" for r in rows}
    cells, known = values if isinstance(values, Labels) else Labels.of(values), set(column.levels)
    rows = np.flatnonzero(np.array([name not in known for name in cells.names]).take(cells.codes)).tolist()
    return {
        row: f"column {column.name!r} " + ("is empty" if level is None else f"has a level the fit never saw, {level!r}")
        for row, level in zip(rows, cells.names[cells.codes[rows]], strict=True)
    }


def refuse(faults: Mapping[int, str]) -> None:
    """Raise the first of these faults, if there is one."""
    if faults:
        raise RowError(min(faults), faults[min(faults)])
