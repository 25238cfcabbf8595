"""One column of a table as numbers, categories or text, with its faults named by row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.model.data import MOST_LEVELS
from fewterms.tables.conventions import Conventions
from fewterms.tables.decimal_mark import Readings, TwoWays
from fewterms.tables.grid import Cells
from fewterms.tables.kinds import Kind, kind_of, why_no_categories, why_no_measurements
from fewterms.tables.levels import levels_of
from fewterms.tables.numerals import MARK_NAMES
from fewterms.tables.placeholders import outlying, spelled, suspect_ends
from fewterms.tables.spelling import MISSING
from fewterms.wording import listed, rows_named

MOST_SPELLINGS = 4 * MOST_LEVELS  # more distinct texts are no categories, however they are merged


@dataclass
class Column:
    """A column of a table's body. It is read when asked for, so that a fault in one that is not used stops nothing."""

    name: str
    cells: Cells
    rows: NDArray[np.intp]
    conventions: Conventions
    declared: bool  # to hold categories
    named: bool
    verbatim: Callable[[], Cells]

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self.cells, self.conventions)

    @cached_property
    def kind(self) -> Kind:
        return "text" if self.declared else kind_of(self._readings)

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """The rows that hold something other than a mark of a missing value."""
        if self.kind != "numbers":
            return np.asarray(pd.notna(self.texts))
        words = self.cells.each(self._readings.numerals.words, False)
        return words | ~np.isnan(self._cleared(self._readings.likeliest))

    @cached_property
    def unusable(self) -> str | None:
        """Why the column is no input unless the user asks for it."""
        if self.declared:
            return None
        if self.kind in ("dates", "codes"):
            return "dates or times" if self.kind == "dates" else "identifiers"
        if not self.named:
            return "no name"
        if self.kind == "numbers":
            return why_no_measurements(self.name, self._readings.likeliest)
        levels: Any = self.cells.texts if len(self.cells.texts) > MOST_SPELLINGS else self.labels.categories
        return why_no_categories(levels, int(self.filled.sum()))

    @cached_property
    def _written(self) -> Cells:
        return self.cells if np.isnan(self.cells.numbers).all() else self.verbatim().as_text()

    @cached_property
    def texts(self) -> NDArray[np.object_]:
        """The cells as text, None where missing."""
        absent = {*MISSING, *self.conventions.missing}
        texts = [None if text in absent else text for text in map(str.strip, self._written.texts.tolist())]
        return self._written.each(texts, None)

    @cached_property
    def _levels(self) -> tuple[pd.Categorical, dict[str, str]]:
        merge = not self.declared and len(self._written.texts) <= MOST_SPELLINGS
        return levels_of(self._written, self.conventions.missing, merge)

    @property
    def labels(self) -> pd.Categorical:
        """The cells as categories, whatever they hold."""
        return self._levels[0]

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """The cells as numbers, NaN where missing. Raises if one is no number, or if they read two ways."""
        for row, text in list(self.strays().items())[:1]:
            raise ValueError(f"row {self.rows[row]}: {text}; {self._remedy()}")
        return self.lenient

    @cached_property
    def lenient(self) -> NDArray[np.float64]:
        """Like `numbers`, with NaN in the rows of `strays`."""
        for number, plain in self._suspects.items():
            if not plain:
                mark, rows = spelled(number), self.rows[self._readings.likeliest == number]
                raise ValueError(
                    f"column {self.name!r} holds {mark} in {rows_named(rows)}, far from its other numbers; "
                    f"give --missing {mark} if that marks a missing value, or --measured {mark} if it does not"
                )
        return self._cleared(self._readings.under(self._mark))

    @cached_property
    def outlying(self) -> dict[float, bool]:
        """The numbers that look like marks of missing values, each with whether this column alone makes that plain."""
        found = outlying(self._readings.likeliest) if self.kind == "numbers" else {}
        return {number: plain for number, plain in found.items() if number not in self.conventions.measured}

    @cached_property
    def _suspects(self) -> dict[float, bool]:
        """The same in the light of the whole file: a mark that two columns show holds at the end of any column."""
        ends = suspect_ends(self._readings.likeliest) if self.kind == "numbers" else []
        return self.outlying | {end: True for end in ends if end in self.conventions.shared_placeholders()}

    @property
    def placeholders(self) -> list[float]:
        """The numbers that were read as missing though the user did not name them."""
        return [number for number, plain in self._suspects.items() if plain]

    def _cleared(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.isin(numbers, self.placeholders), np.nan, numbers) if self.placeholders else numbers

    def strays(self) -> dict[int, str]:
        """The rows whose cell is no number, by position, each with the reason."""
        numerals, mark = self._readings.numerals, self._mark
        reasons = {
            code: f"column {self.name!r} holds {self.cells.texts[code].strip()[:60]!r}, which is not a number"
            + (f" with a decimal {MARK_NAMES[mark]}" if not numerals.words[code] else "")
            for code in np.flatnonzero(np.isnan(numerals.readings[mark]) & ~numerals.missing).tolist()
        }
        rows = np.flatnonzero(np.isin(self.cells.codes, list(reasons))) if reasons else np.empty(0, dtype=int)
        return {row: reasons[code] for row, code in zip(rows.tolist(), self.cells.codes[rows].tolist(), strict=True)}

    def _remedy(self) -> str:
        if self.kind == "dates":
            return "turn dates and times into numbers, such as days from the start"
        if self.kind != "numbers":
            return "the column holds text, and numbers are needed here"
        return "correct the cell, or use --missing to leave such rows out, or --categories if the column holds labels"

    @cached_property
    def _mark(self) -> str:
        try:
            return self._readings.settled_mark()
        except TwoWays as doubt:
            numerals, code = self._readings.numerals, self.cells.codes[doubt.position]
            point, comma = (f"{reading[code]:g}" for reading in numerals.readings.values())
            raise ValueError(
                f"column {self.name!r} reads two ways: {numerals.texts[code]!r} in row {self.rows[doubt.position]} is "
                f"{point} with --decimal . and {comma} with --decimal ,"
            ) from None

    def remarks(self) -> list[str]:
        """What was made of the cells that the user might not expect."""
        if self.kind != "numbers":
            merged = self._levels[1] if len(self.cells.texts) <= MOST_SPELLINGS else {}
            if not merged:
                return []
            pairs = listed(f"{rare!r} as {usual!r}" for rare, usual in merged.items())
            return [f"In {self.name}, read {pairs}; --categories keeps them apart."]
        if self.affix == "%":
            return [f"In {self.name}, read 12% as 0.12."]
        return [f"In {self.name}, read the numbers without their {self.affix!r}."] if self.affix else []

    @property
    def affix(self) -> str:
        """The sign or unit that stands beside every number, if there is one."""
        return self._readings.numerals.affix if self.kind == "numbers" else ""
