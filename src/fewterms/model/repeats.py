"""Which rows of a table have the same inputs. Such rows are one condition, measured several times."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.model.labels import Labels


class Distinct(NamedTuple):
    """The distinct rows, numbered from 0 in order of appearance."""

    first: NDArray[np.intp]  # where each one first appears
    codes: NDArray[np.intp]  # which one each row of the table is


def distinct_rows(columns: Any, rows: int) -> Distinct:
    """Find the repeated rows of a mapping of columns, or of a pandas frame.

    Examples
    --------
    >>> distinct_rows({"pH": [7, 5, 7, 7], "salt": [1, 1, 1, 2]}, 4)
    Distinct(first=array([0, 1, 3]), codes=array([0, 1, 0, 2]))
    """
    first, codes = np.arange(min(rows, 1)), np.zeros(rows, dtype=np.intp)
    for _, column in columns.items():
        values = np.asarray(column)
        levels, own = np.unique(Labels.of(values).codes if values.dtype == object else values, return_inverse=True)
        if len(levels) < rows:
            _, first, codes = np.unique(codes * len(levels) + own, return_index=True, return_inverse=True)
        if rows in (len(levels), len(first)):
            return Distinct(np.arange(rows), np.arange(rows))
    return Distinct(np.sort(first), first.argsort().argsort()[codes])
