"""A column of categories as small whole numbers, which compare a hundred times faster than text."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray


def is_empty(value: Any) -> bool:
    """None, NaN or one of pandas' marks, whose comparison with itself is not plainly true."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def _label(value: Any) -> str | None:
    """The name of a level, or None for an empty cell. The level 2.0 is the level 2."""
    if is_empty(value):
        return None
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


class Labels:
    """Stands in for an array of the levels' names, as far as a formula needs one."""

    dtype = np.dtype(object)

    def __init__(self, codes: NDArray[np.integer[Any]], names: NDArray[np.object_]) -> None:
        self.codes, self.names = codes, names

    @classmethod
    def coded(cls, codes: NDArray[np.integer[Any]], values: Sequence[Any]) -> "Labels":
        """From each cell's position among these values; -1 is an empty cell."""
        return cls(codes, np.array([*map(_label, values), None], dtype=object))

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Labels":
        cells = values.tolist()
        codes = {value: code for code, value in enumerate(set(cells))}
        return cls.coded(np.fromiter(map(codes.__getitem__, cells), dtype=np.int32, count=len(cells)), list(codes))

    @classmethod
    def of_series(cls, series: Any) -> "Labels":
        """By the frame's own library, which need not make a Python object of each cell."""
        if series.implementation.is_pandas():
            return cls.coded(*series.to_native().factorize())
        if series.null_count() or not len(series):
            return cls.of(np.fromiter(series.to_list(), dtype=object, count=len(series)))
        values = series.unique().to_list()
        return cls.coded(series.replace_strict(values, [*range(len(values))], return_dtype=nw.Int32).to_numpy(), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        codes = self.codes[rows]
        return Labels(codes, self.names) if codes.ndim else self.names[codes]

    def __eq__(self, level: object) -> Any:
        return (self.names == level).take(self.codes)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[np.object_]:
        return self.names[self.codes]
