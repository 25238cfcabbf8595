"""What a column holds: numbers, categories or neither."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.model.data import MOST_LEVELS
from fewterms.tables.grid import Cells
from fewterms.tables.levels import levels_of
from fewterms.tables.numerals import MARK_NAMES, Numerals, other, shared_affix
from fewterms.tables.placeholders import outlying, spelled, suspect_ends
from fewterms.tables.spelling import DATE, MISSING, is_missing, is_number, value
from fewterms.wording import listed, rows_named

SAMPLE_TEXTS = 2_000  # enough to tell dates and names from numbers
FEWEST_NUMBERS = 0.2  # of the filled cells; with as many, the words among them are faults and not levels
MOST_STRAY_WORDS = 20  # with more, and all different, the column is one of codes such as "113803" and "PC 17599"
MOST_SPELLINGS = 4 * MOST_LEVELS  # more distinct texts are no categories, however they are merged
PROSE_WORDS = 7  # labels are shorter than this on average
FAR = 20  # a number this many times the largest of its column is no likelier than a slip of the decimal mark
NEARLY_NUMBER = re.compile(r"[<>≤≥~(]\s?-?[\d.,]+\)?|[\d.,]+-")
IDENTIFIER = re.compile(
    r"(?i:#|no\.?|nr\.?|idx|index|obs|rows?|rownames|unnamed: ?0|(.*[ _.-])?id|"
    r"run|sample|experiment|specimen|subject|patient|rep|replicate|"
    r"(sample|row|record|serial|run|case|patient|subject|item|specimen|test)[ _.-]?(number|no\.?|nr\.?|#|id))|"
    r".*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Conventions:
    """What the user said, or the file as a whole shows, about the spelling of its cells."""

    decimal: str | None
    missing: tuple[str, ...]
    separator: str | None
    marks_shown: Callable[[], set[str]]
    measured: tuple[float, ...]  # never taken for marks of missing values
    shared_placeholders: Callable[[], set[float]]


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
    def numerals(self) -> Numerals:
        return Numerals([text.strip() for text in self.cells.texts], self.conventions.missing)

    @cached_property
    def kind(self) -> Literal["numbers", "text", "dates", "codes"]:
        if self.declared:
            return "text"
        stored = int((~np.isnan(self.cells.numbers)).sum())
        sample = [text.strip() for text in self.cells.texts[:: 1 + len(self.cells.texts) // SAMPLE_TEXTS]]
        sample = [text for text in sample if text not in MISSING and text not in self.conventions.missing]
        if not stored and 2 * sum(bool(DATE.fullmatch(text)) for text in sample) > len(sample):
            return "dates"
        if not stored and sample and not any(map(is_number, sample)):
            return "numbers" if shared_affix([text for text in sample if not is_missing(text)]) else "text"
        words = self.numerals.words
        if not words.any():
            return "numbers"
        nearly = [
            word and bool(NEARLY_NUMBER.fullmatch(text))
            for word, text in zip(words.tolist(), self.numerals.texts, strict=True)
        ]
        in_words = int(self.cells.each(words & ~np.array(nearly, dtype=bool), False).sum())
        if words.sum() - sum(nearly) > max(MOST_STRAY_WORDS, in_words / 2) and 10 * in_words > self.filled_cells:
            return "codes"
        numbers = stored + (~words & ~self.numerals.missing).sum()
        return "numbers" if in_words <= (1 - FEWEST_NUMBERS) * self.filled_cells or numbers > words.sum() else "text"

    @property
    def filled_cells(self) -> int:
        return int((self.cells.each(~self.numerals.missing, False) | ~np.isnan(self.cells.numbers)).sum())

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """The rows that hold something other than a mark of a missing value."""
        if self.kind != "numbers":
            return np.asarray(pd.notna(self.texts))
        return ~np.isnan(self._cleared(self._read(self._likeliest_mark))) | self.cells.each(self.numerals.words, False)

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
            return self._numbers_that_measure_nothing()
        levels = self.cells.texts if len(self.cells.texts) > MOST_SPELLINGS else self.labels.categories
        if np.mean([len(level.split()) for level in levels[:SAMPLE_TEXTS]] or 0) >= PROSE_WORDS:
            return "free text"
        if len(levels) == self.filled.sum() or len(levels) > max(3, self.filled.sum() / 2):
            return "identifiers"
        return f"more than {MOST_LEVELS:,} categories" if len(levels) > MOST_LEVELS else None

    def _numbers_that_measure_nothing(self) -> str | None:
        identifier, date = IDENTIFIER.fullmatch(self.name), re.search(r"(?i)(\b|_)(date|datum)(\b|_)", self.name)
        if not (identifier or date):
            return None
        held = self._read(self._likeliest_mark)
        held = held[np.isfinite(held)]
        distinct = np.unique(held)
        if date:  # days since 1900 as a spreadsheet counts them, or 20240131; a day of the year is a measurement
            return "dates or times" if len(held) and held.min() > 10_000 else None
        # An inner diameter is an "ID" too, but it does not count upwards or differ in every row.
        if len(distinct) < 2 or (distinct % 1).any():
            return None
        return "identifiers" if len(distinct) == len(held) or 2 * len(distinct) > np.ptp(distinct) else None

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
                mark, rows = spelled(number), self.rows[self._read(self._likeliest_mark) == number]
                raise ValueError(
                    f"column {self.name!r} holds {mark} in {rows_named(rows)}, far from its other numbers; "
                    f"give --missing {mark} if that marks a missing value, or --measured {mark} if it does not"
                )
        return self._cleared(self._read(self.mark))

    @cached_property
    def outlying(self) -> dict[float, bool]:
        """The numbers that look like marks of missing values, each with whether this column alone makes that plain."""
        found = outlying(self._read(self._likeliest_mark)) if self.kind == "numbers" else {}
        return {number: plain for number, plain in found.items() if number not in self.conventions.measured}

    @cached_property
    def _suspects(self) -> dict[float, bool]:
        """The same in the light of the whole file: a mark that two columns show holds at the end of any column."""
        ends = suspect_ends(self._read(self._likeliest_mark)) if self.kind == "numbers" else []
        return self.outlying | {end: True for end in ends if end in self.conventions.shared_placeholders()}

    @property
    def placeholders(self) -> list[float]:
        """The numbers that were read as missing though the user did not name them."""
        return [number for number, plain in self._suspects.items() if plain]

    def _cleared(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.isin(numbers, self.placeholders), np.nan, numbers) if self.placeholders else numbers

    def strays(self) -> dict[int, str]:
        """The rows whose cell is no number, by position, each with the reason."""
        numerals, mark = self.numerals, self.mark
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

    def _read(self, mark: str) -> NDArray[np.float64]:
        numbers, written = self.cells.numbers.copy(), np.flatnonzero(self.cells.codes >= 0)
        numbers[written] = self.numerals.readings[mark][self.cells.codes[written]]
        for text in self.conventions.missing:  # -200 also stands for -200.0 and -200,00
            for sentinel in [number for number in (value(text, mark), value(text, other(mark))) if number == number][
                :1
            ]:
                numbers[numbers == sentinel] = np.nan
        return numbers

    @cached_property
    def _likeliest_mark(self) -> str:
        codes = self.cells.codes[self.cells.codes >= 0]
        counts = {mark: self.numerals.needing(mark)[codes].sum() for mark in MARK_NAMES}
        return self.conventions.decimal or max(counts, key=counts.__getitem__)

    @cached_property
    def mark(self) -> str:
        """The column's decimal mark: the user's, or else the one that the column or else the file shows."""
        numerals = self.numerals
        if self.conventions.decimal or not numerals.two_ways.any():
            return self._likeliest_mark
        doubtful = [numerals.texts[code] for code in np.flatnonzero(numerals.two_ways)]
        shown = numerals.marks or self.conventions.marks_shown()
        if len(shown) == 1 or numerals.marks:
            mark = self._likeliest_mark if numerals.marks else next(iter(shown))
            if not self._is_a_slip(mark):
                return mark
        elif not shown and not any("," in text for text in doubtful) and self._points_go_without_saying():
            return "."
        position = (
            int(self.cells.each(numerals.two_ways, False).argmax())
            if not numerals.marks
            else int(self._grouped(self._likeliest_mark).argmax())
        )
        code = self.cells.codes[position]
        point, comma = (f"{reading[code]:g}" for reading in numerals.readings.values())
        raise ValueError(
            f"column {self.name!r} reads two ways: {numerals.texts[code]!r} in row {self.rows[position]} is "
            f"{point} with --decimal . and {comma} with --decimal ,"
        )

    def _grouped(self, mark: str) -> NDArray[np.bool_]:
        """The rows that, with this decimal mark, have the other one between thousands."""
        return self.cells.each(
            self.numerals.two_ways & np.array([other(mark) in text for text in self.numerals.texts], dtype=bool), False
        )

    def _is_a_slip(self, mark: str) -> bool:
        """Whether ``1,234`` among ``1.21`` and ``1.3`` is more likely a mistyped mark than a thousand."""
        grouped, sizes = self._grouped(mark), np.abs(self._read(mark))
        rest = sizes[~grouped & ~np.isnan(sizes)]
        return bool(
            self.numerals.marks
            and 0 < grouped.sum() < len(rest) / 2
            and np.fmin.reduce(sizes[grouped]) > FAR * rest.max()
        )

    def _points_go_without_saying(self) -> bool:
        """Whether ``1.234`` is safe to take as written. Points between thousands come with semicolons or tabs."""
        if self.conventions.separator != "\t":
            return self.conventions.separator != ";"
        return not any(text.lstrip("-").isdecimal() and abs(float(text)) >= 100 for text in self.numerals.texts)

    def remarks(self) -> list[str]:
        """What was made of the cells that the user might not expect."""
        if self.kind != "numbers":
            merged = self._levels[1] if len(self.cells.texts) <= MOST_SPELLINGS else {}
            if not merged:
                return []
            pairs = listed(f"{rare!r} as {usual!r}" for rare, usual in merged.items())
            return [f"In {self.name}, read {pairs}; --categories keeps them apart."]
        if affix := self.numerals.affix:
            return [
                f"In {self.name}, read " + ("12% as 0.12." if affix == "%" else f"the numbers without their {affix!r}.")
            ]
        return []
