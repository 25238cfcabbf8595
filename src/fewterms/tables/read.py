"""The way in: a file as a `Table`, or as a pandas frame."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from fewterms.tables.column import Column
from fewterms.tables.source import Source, grid_of
from fewterms.tables.table import Table

MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": ".", "dot": "."}


def open_table(
    path: Source,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Iterable[str | float] | str | float = (),
    measured: Iterable[float] | float = (),
    categories: Iterable[str] | str = (),
    encoding: str | None = None,
) -> Table:
    """A file as a `Table`, whose columns are read as they are asked for. The parameters are those of `read_table`."""
    separator, decimal = (mark and MARKS.get(mark, mark) for mark in (separator, decimal))
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be . or , and not {decimal!r}")
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"--separator must be one character, 'tab' or 'space', and not {separator!r}")
    marks = [str(mark).strip() for mark in ([missing] if isinstance(missing, str | int | float) else missing)]
    grid = grid_of(path, sheet, separator, decimal, encoding)
    real = [float(number) for number in (measured if isinstance(measured, Iterable) else [measured])]
    return Table(grid, header, decimal, marks, real, [categories] if isinstance(categories, str) else list(categories))


def read_table(
    path: Source,
    *,
    columns: Iterable[str] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Iterable[str | float] | str | float = (),
    measured: Iterable[float] | float = (),
    categories: Iterable[str] | str = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table as it was saved: delimited text, xlsx, xls, ods or Parquet.

    Parameters
    ----------
    path : path or open file
        ``"-"`` is standard input.
    columns : list of str, optional
        Read only these.
    sheet : str or int, optional
        A workbook's sheet, by name or from 1. By default, the first visible one that holds a number.
    header : int, optional
        The row of column names, from 1, or 0 if there is none. By default it is found.
    separator, decimal, encoding : str, optional
        Needed only where the file does not show them.
    missing : list of str or float
        Further marks of a missing value, such as -200.
    measured : list of float
        Numbers that look like such marks, and are not.
    categories : list of str
        Columns to read as categories, whatever they hold.

    Returns
    -------
    DataFrame
        Numbers are float64 and categories have the category type; a missing value is NaN. Identifiers, dates and
        free text stay as text. ``attrs["set_aside"]`` gives the reason why a column is no input for a formula, and
        ``attrs["remarks"]`` says what was skipped or interpreted.

    Raises
    ------
    ValueError
        Where a column reads two ways, or a column of numbers holds a word. The message names the cell.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("Trial 7\\nload;sag\\nkN;mm\\n1,5;0,21\\n3;n/a\\n"))
       load   sag
    0   1.5  0.21
    1   3.0   NaN
    """
    table = open_table(
        path,
        sheet=sheet,
        header=header,
        separator=separator,
        decimal=decimal,
        missing=missing,
        measured=measured,
        categories=categories,
        encoding=encoding,
    )
    names = table.names if columns is None else table.find_all([columns] if isinstance(columns, str) else columns)
    frame = pd.DataFrame({name: _values(table.column(name)) for name in names}, copy=False)
    frame.attrs["set_aside"] = {name: reason for name in names if (reason := table.column(name).unusable)}
    frame.attrs["remarks"] = table.remarks(names)
    return frame


def _values(column: Column) -> Any:
    if column.kind == "numbers":
        return column.numbers
    return column.texts if column.unusable else column.labels
