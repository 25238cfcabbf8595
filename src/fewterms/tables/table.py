"""A table with named columns, and the one way in to it."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from fewterms.model.data import MOST_LEVELS
from fewterms.model.parts import Sheet
from fewterms.tables.column import SAMPLE_TEXTS, Column, Conventions
from fewterms.tables.grid import Cells, Grid
from fewterms.tables.layout import layout_of
from fewterms.tables.levels import loosely, tidy
from fewterms.tables.numerals import Numerals
from fewterms.tables.placeholders import spelled
from fewterms.tables.source import Source, grid_of
from fewterms.wording import listed

MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": ".", "dot": "."}


class Table:
    """The body of a file under its header.

    Attributes
    ----------
    names : list of str
        The columns that have a name or hold something, in order.
    rows : array of int
        Each row's number in the file, as a spreadsheet shows it. Every series is indexed by it.
    """

    def __init__(
        self,
        grid: Grid,
        header: int | None,
        decimal: str | None,
        missing: Sequence[str],
        measured: Sequence[float],
        categories: Sequence[str],
    ) -> None:
        if grid.blank.all():
            raise ValueError("the table is empty")
        layout = layout_of(grid, header, missing)
        self._names_apart = grid.names is not None  # then they take no row of the file, but one of a sheet
        self.dialect, self.rows = grid.dialect, layout.body + 1
        self._verbatim, self._body, self._remarks = grid.verbatim, layout.body, (*grid.remarks, *layout.remarks)
        unbroken = layout.body[-1] - layout.body[0] == len(layout.body) - 1  # then no cell need be copied
        body = slice(layout.body[0], layout.body[-1] + 1) if unbroken else layout.body
        cells = {index: column[body] for index, column in enumerate(grid.columns)}
        given = {
            index: tidy(name) for index, name in enumerate(layout.names) if tidy(name) or cells[index].filled.any()
        }
        self.headings = list(given.values())
        self._indices = dict(zip(_distinct(given), given, strict=True))
        self.names = list(self._indices)
        self._cells = {name: cells[index] for name, index in self._indices.items()}
        declared = {*self.find_all(categories), *grid.categories}
        conventions = Conventions(
            decimal,
            tuple(missing),
            grid.dialect.separator,
            lambda: self._marks_shown,
            tuple(measured),
            lambda: self._shared_placeholders,
        )
        self._columns = {
            name: Column(
                name,
                cells[index],
                self.rows,
                conventions,
                name in declared,
                bool(given[index]),
                partial(self.verbatim, name),
            )
            for name, index in self._indices.items()
        }
        self._decimal, self._index = decimal, pd.Index(self.rows, name="row")

    def find(self, name: str) -> str:
        """The column that a user means: letter case and spacing do not matter, if only one column fits."""
        if name in self._indices:
            return name
        fitting = [own for own in self.names if own == tidy(name)] or [
            own
            for own in self.names
            if loosely(own.removeprefix("# ")) == loosely(name) or loosely(own) == loosely(name)
        ]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise ValueError(f"{name!r} could be the column {' or '.join(map(repr, fitting))}")
        keys = {loosely(own): own for own in self.names}
        near = [key for key in keys if key.startswith((f"{loosely(name)} ", f"{loosely(name)}_", f"{loosely(name)}("))]
        if near := near[:3] or difflib.get_close_matches(loosely(name), keys):
            raise ValueError(
                f"there is no column {name!r}; did you mean {' or '.join(repr(keys[key]) for key in near)}?"
            )
        raise ValueError(
            f"there is no column {name!r}; the columns are {listed(repr(own[:60]) for own in self.names)} "
            "(if these are not their names, give --header or --separator)"
        )

    def find_all(self, names: Iterable[str]) -> list[str]:
        """The columns meant by names, each of which may be a list such as ``a,b,c``."""
        whole = {loosely(own) for own in self.names}
        parts = [
            part for name in names for part in ([name] if loosely(name) in whole else name.split(",")) if part.strip()
        ]
        return list(dict.fromkeys(map(self.find, parts)))

    def column(self, name: str) -> Column:
        return self._columns[name]

    def numbers(self, name: str) -> pd.Series:
        """A column as floats, NaN where missing. A cell that is no number is named in a ValueError."""
        return self._series(name, self._columns[name].numbers)

    def labels(self, name: str) -> pd.Series:
        """A column as categories, whatever it holds."""
        return self._series(name, self._columns[name].labels)

    def input(self, name: str) -> pd.Series:
        """A column as a formula can use it: numbers or categories."""
        column = self._columns[name]
        if column.kind in ("numbers", "dates"):
            return self.numbers(name)
        if (levels := len(column.labels.categories)) > MOST_LEVELS:
            raise ValueError(f"column {name!r} has {levels:,} categories, and the limit is {MOST_LEVELS:,}")
        return self.labels(name)

    def verbatim(self, name: str) -> Cells:
        """A column as it was written."""
        return self._cells[name] if self._verbatim is None else self._written.columns[self._indices[name]][self._body]

    def sheet(self, names: Iterable[str]) -> Sheet:
        """Where these columns stand when the file is opened in a spreadsheet."""
        columns = tuple(self._indices[name] for name in names)
        return Sheet(int(self.rows[0]) + self._names_apart, columns, max(self._indices.values()) + 1)

    def remarks(self, names: Iterable[str]) -> list[str]:
        """What was made of the file, and of these columns, that the user might not expect."""
        columns = [self._columns[name] for name in names]
        suspects = defaultdict(list)
        for column in columns:
            for number in column.placeholders:
                suspects[spelled(number)].append(column.name)
        return [
            *self._remarks,
            *(remark for column in columns for remark in column.remarks()),
            *(
                f"In {listed(holders)}, read {mark} as missing; --measured {mark} keeps it as a number."
                for mark, holders in suspects.items()
            ),
        ]

    @property
    def decimal(self) -> str:
        """The decimal mark for numbers that are to stand beside this table's."""
        if self.dialect.separator is None:
            return "."
        shown = self._marks_shown - ({"."} if self.dialect.separator == ";" else set())
        return self._decimal or ("," if shown == {","} else ".")

    def _series(self, name: str, values: Any) -> pd.Series:
        return pd.Series(values, index=self._index, name=name, copy=False)

    @cached_property
    def _written(self) -> Grid:
        assert self._verbatim is not None
        return self._verbatim()

    @cached_property
    def _shared_placeholders(self) -> set[float]:
        counts = Counter(number for column in self._columns.values() for number in column.outlying)
        return {number for number, count in counts.items() if count > 1}

    @cached_property
    def _marks_shown(self) -> set[str]:
        samples = (
            Numerals([text.strip() for text in cells.texts[:SAMPLE_TEXTS]], ()) for cells in self._cells.values()
        )
        return {mark for sample in samples if 2 * np.sum(sample.words) < len(sample.texts) for mark in sample.marks}


def _distinct(given: dict[int, str]) -> list[str]:
    """A name for each column; one that is blank or repeated gets its column's number."""
    counts, names = Counter(given.values()), []
    for index, name in given.items():
        while not name or counts[name] > (name == given[index]):
            name = f"{name} (column {index + 1})" if name else f"column{index + 1}"
        names.append(name)
    return names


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
