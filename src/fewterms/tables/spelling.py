"""How numbers, missing values and dates are written in a cell."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

MISSING = (
    *("", "NA", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "<NA>", "NULL", "null", "***", "?"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)
# Among numbers, these mean the same. Among categories "None", "Na" and "-" are levels.
MISSING_NUMBER = re.compile(
    r"n[./]?\s?a\.?|[-+]?nan|none|null|missing|[-\u2013\u2014]+|[.*?]+|#[A-Z/0]+[!?]|Err:\d+", re.I
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?|\d\d?\.\d\d\.\d\d"
_DAY = rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d{{4}}[-/]\d\d|(?:\d\d?[-. ]+)?{_MONTH}[-, ]+\d{{1,4}}(?:,? \d{{4}})?"
DATE = re.compile(rf"(?:{_DAY})(?:[ t,]+(?:{_TIME}))?|{_TIME}", re.I)


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    # Thousands are set off by the other mark, spaces or apostrophes; in India, higher groups have two digits.
    grouped = rf"[1-9]\d{{0,2}}([{thousands} '\u2019])(?:\d{{3}}\1)*\d{{3}}|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
    return re.compile(
        rf"[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?", re.A
    )


_PLAIN = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", re.A)
_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_DIGITS = {".": str.maketrans("dD", "ee", ", '\u2019"), ",": str.maketrans("dD,", "ee.", ". '\u2019")}
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u200b": "", "\u200e": "", "\u200f": "", "\ufeff": ""})


def value(text: str, decimal: str) -> float:
    """The number that a text spells with this decimal mark, or NaN if it spells none."""
    if decimal == "." and _PLAIN.fullmatch(text):  # most cells, and quickly
        return float(text)
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):  # 10³ is not 103
            return math.nan
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if match := _NUMBER[decimal].fullmatch(text):
        if decimal == "," and text.count(",") > 1:
            return math.nan
        return float(match[0].translate(_DIGITS[decimal]))
    return float(text) if text.lower() in ("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity") else math.nan


def values(texts: Sequence[str], decimal: str) -> NDArray[np.float64]:
    return np.array([value(text, decimal) for text in texts], dtype=np.float64)


def is_number(text: str) -> bool:
    """Whether a text is a number with one decimal mark or the other, perhaps with a percent or currency sign."""
    text = text.strip("%$€£¥ \xa0")
    return not (math.isnan(value(text, ".")) and math.isnan(value(text, ",")))


def is_missing(text: str) -> bool:
    """Whether a text stands for a missing number."""
    return text in MISSING or bool(MISSING_NUMBER.fullmatch(text))


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some text needs to be a number: ``1.5`` shows the point, and ``1.234`` shows nothing."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or ("." in text and ("." not in marks or text.count(".") > 1)):
            fitting = {mark for mark in ".," if not math.isnan(value(text, mark))}
            marks |= fitting if len(fitting) == 1 else set()
    return marks
