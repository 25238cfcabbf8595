"""A column's texts as numbers, with no guess where they read two ways."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewterms.tables.spelling import is_missing, value, values

# What a spreadsheet's number format, or a person, puts beside every number of a column.
AFFIX = re.compile(
    r"[-+]?([$€£¥])[-+.,\d ]+|"
    r"[-+]?[.,\d ]{0,40}\d(?:[eE][-+]?\d+)?(\s?[%$€£¥]|\s?°\w?|\s[^\W\d][\w/°]{0,7}|[mckµn]?[mgsLlVWK])"
)
MARK_NAMES = {".": "point", ",": "comma"}


class Numerals:
    """The distinct texts of a column, each read with either decimal mark."""

    def __init__(self, texts: list[str], missing: Collection[str]) -> None:
        self.missing = np.array([text in missing or is_missing(text) for text in texts], dtype=bool)
        present = [text for text, absent in zip(texts, self.missing.tolist(), strict=True) if not absent]
        self.affix = shared_affix(present)
        self.texts = [self._bare(text) for text in texts] if self.affix else texts

    def _bare(self, text: str) -> str:
        """A text without the column's affix. One with another affix stays as it is, and so is no number."""
        return text.replace(self.affix, "", 1).strip() if _affix(text) == self.affix else text

    @cached_property
    def readings(self) -> dict[str, NDArray[np.float64]]:
        """The value of each text under each decimal mark, NaN where it has none."""
        point = values(self.texts, ".")
        comma = point.copy()
        marked = [index for index, text in enumerate(self.texts) if not text.isdecimal()]
        comma[marked] = [value(self.texts[index], ",") for index in marked]
        for reading in (point, comma):
            reading[self.missing] = np.nan
            if self.affix == "%":  # as the spreadsheet held it, and rounded once
                reading[:] = [
                    float(f"{number:.15g}e-2") if 1e-4 < abs(number) < 1e15 else number / 100
                    for number in reading.tolist()
                ]
        return {".": point, ",": comma}

    @cached_property
    def words(self) -> NDArray[np.bool_]:
        """The texts that are neither a number nor a mark of a missing one."""
        return np.isnan(self.readings["."]) & np.isnan(self.readings[","]) & ~self.missing

    def needing(self, mark: str) -> NDArray[np.bool_]:
        """The texts that are numbers with this decimal mark only."""
        return ~np.isnan(self.readings[mark]) & np.isnan(self.readings[other(mark)])

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the column shows."""
        return {mark for mark in MARK_NAMES if self.needing(mark).any()}

    @cached_property
    def two_ways(self) -> NDArray[np.bool_]:
        """The texts, such as ``1,234``, that are a different number with each mark."""
        point, comma = self.readings.values()
        return (point != comma) & ~np.isnan(point) & ~np.isnan(comma)


def other(mark: str) -> str:
    return "," if mark == "." else "."


def shared_affix(texts: list[str]) -> str:
    """The sign or unit of the first text, as in ``12%`` or ``5 kg``, if every text has one."""
    return _affix(texts[0]) if texts and all(map(_affix, texts)) else ""


def _affix(text: str) -> str:
    match = AFFIX.fullmatch(text)
    return (match[1] or match[2]).strip() if match else ""
