"""Which decimal mark a column is written with, and so what its numbers are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.tables.conventions import Conventions
from fewterms.tables.grid import Cells
from fewterms.tables.numerals import MARK_NAMES, Numerals, other
from fewterms.tables.spelling import value

FAR = 20  # a number this many times the largest of its column is no likelier than a slip of the decimal mark


class TwoWays(Exception):
    """The cell at this position is another number with each mark, and nothing says which is meant."""

    def __init__(self, position: int) -> None:
        self.position = position


@dataclass
class Readings:
    """A column's cells as numbers, NaN where they are none."""

    cells: Cells
    conventions: Conventions

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals([text.strip() for text in self.cells.texts], self.conventions.missing)

    @cached_property
    def likeliest_mark(self) -> str:
        """The user's mark, or else the one that more cells need."""
        codes = self.cells.codes[self.cells.codes >= 0]
        return self.conventions.decimal or max(MARK_NAMES, key=lambda mark: self.numerals.needing(mark)[codes].sum())

    @cached_property
    def likeliest(self) -> Floats:
        """Good enough to judge the column by, even if it reads two ways."""
        return self._read(self.likeliest_mark)

    def under(self, mark: str) -> Floats:
        return self.likeliest if mark == self.likeliest_mark else self._read(mark)

    def settled_mark(self) -> str:
        """The user's mark, or else the one that the column or else the file shows. Raises `TwoWays` if in doubt."""
        numerals, likeliest = self.numerals, self.likeliest_mark
        if self.conventions.decimal or not numerals.two_ways.any():
            return likeliest
        if numerals.marks:
            if self._has_a_slip():
                raise TwoWays(int(self._grouped().argmax()))
            return likeliest
        shown = self.conventions.marks_shown
        if len(shown) == 1:
            return next(iter(shown))
        if not shown and self._points_go_without_saying():
            return "."
        raise TwoWays(int(self.cells.each(numerals.two_ways, False).argmax()))

    def _read(self, mark: str) -> Floats:
        numbers, written = self.cells.numbers.copy(), np.flatnonzero(self.cells.codes >= 0)
        numbers[written] = self.numerals.readings[mark][self.cells.codes[written]]
        for text in self.conventions.missing:  # -200 also stands for -200.0 and -200,00
            own = value(text, mark)
            numbers[numbers == (value(text, other(mark)) if np.isnan(own) else own)] = np.nan
        return numbers

    def _grouped(self) -> NDArray[np.bool_]:
        """The rows that, with the likeliest mark, have the other one between thousands."""
        holding = np.array([other(self.likeliest_mark) in text for text in self.numerals.texts], dtype=bool)
        return self.cells.each(self.numerals.two_ways & holding, False)

    def _has_a_slip(self) -> bool:
        """Whether ``1,234`` among ``1.21`` and ``1.3`` is more likely a mistyped mark than a thousand."""
        grouped, sizes = self._grouped(), np.abs(self.likeliest)
        rest = sizes[~grouped & ~np.isnan(sizes)]
        return bool(0 < grouped.sum() < len(rest) / 2 and np.fmin.reduce(sizes[grouped]) > FAR * rest.max())

    def _points_go_without_saying(self) -> bool:
        """Whether ``1.234`` is safe to take as written. Points between thousands come with semicolons or tabs."""
        texts, separator = self.numerals.texts, self.conventions.separator
        if separator == ";" or any("," in texts[code] for code in np.flatnonzero(self.numerals.two_ways)):
            return False
        return separator != "\t" or not any(text.lstrip("-").isdecimal() and abs(float(text)) >= 100 for text in texts)
