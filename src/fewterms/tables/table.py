"""A table with named columns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import pandas as pd

from fewterms.model.data import MOST_LEVELS
from fewterms.model.parts import Sheet
from fewterms.tables.column import Column
from fewterms.tables.conventions import Conventions
from fewterms.tables.grid import Cells, Grid
from fewterms.tables.layout import layout_of
from fewterms.tables.names import distinct, find, loosely, tidy
from fewterms.tables.placeholders import spelled
from fewterms.wording import listed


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
        self.dialect, self.rows, self._units = grid.dialect, layout.body + 1, dict(enumerate(layout.units))
        self._verbatim, self._body, self._remarks = grid.verbatim, layout.body, (*grid.remarks, *layout.remarks)
        unbroken = layout.body[-1] - layout.body[0] == len(layout.body) - 1  # then no cell need be copied
        body = slice(layout.body[0], layout.body[-1] + 1) if unbroken else layout.body
        cells = {index: column[body] for index, column in enumerate(grid.columns)}
        given = {
            index: tidy(name) for index, name in enumerate(layout.names) if tidy(name) or cells[index].filled.any()
        }
        self.headings = list(given.values())
        self._indices = dict(zip(distinct(given), given, strict=True))
        self.names = list(self._indices)
        self._cells = {name: cells[index] for name, index in self._indices.items()}
        declared = {*self.find_all(categories), *grid.categories}
        self.conventions = Conventions(
            decimal, missing, measured, grid.dialect.separator, self._cells.values(), lambda: self._shared_placeholders
        )
        self._columns = {
            name: Column(
                name,
                cells[index],
                self.rows,
                self.conventions,
                declared=name in declared,
                named=bool(given[index]),
                verbatim=partial(self.verbatim, name),
            )
            for name, index in self._indices.items()
        }
        self._index = pd.Index(self.rows, name="row")

    def find(self, name: str) -> str:
        """The column that a user means: letter case and spacing do not matter, if only one column fits."""
        return find(name, self._indices)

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

    def unit(self, name: str) -> str:
        """A column's unit, from beside its numbers or from under its name; empty if the file does not say."""
        return self._columns[name].affix or self._units.get(self._indices[name], "")

    def sheet(self, names: Collection[str]) -> Sheet:
        """Where these columns stand when the file is opened in a spreadsheet, and their units."""
        columns, units = tuple(self._indices[name] for name in names), tuple(map(self.unit, names))
        width = max(self._indices.values()) + 1
        return Sheet(int(self.rows[0]) + self._names_apart, columns, width, units=units if any(units) else ())

    def remarks(self, names: Iterable[str], labels: Iterable[str] = ()) -> list[str]:
        """What the user might not expect of how the file was read, these columns, and those used as `labels`."""
        worded = (name for name in labels if self._columns[name].kind != "numbers")
        columns = [self._columns[name] for name in dict.fromkeys([*names, *worded])]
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
