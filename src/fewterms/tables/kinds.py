"""What a column holds, and whether that is something a formula can use."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from fewterms.arrays import Floats
from fewterms.model.data import MOST_LEVELS
from fewterms.tables.conventions import SAMPLE_TEXTS
from fewterms.tables.decimal_mark import Readings
from fewterms.tables.numerals import shared_affix
from fewterms.tables.spelling import DATE, MISSING, is_missing, is_number

Kind = Literal["numbers", "text", "dates", "codes"]

FEWEST_NUMBERS = 0.2  # of the filled cells; with as many, the words among them are faults and not levels
MOST_STRAY_WORDS = 20  # with more, and all different, the column is one of codes such as "113803" and "PC 17599"
PROSE_WORDS = 7  # labels are shorter than this on average
NEARLY_NUMBER = re.compile(r"[<>≤≥~(]\s?-?[\d.,]+\)?|[\d.,]+-")
IDENTIFIER = re.compile(
    r"(?i:#|no\.?|nr\.?|idx|index|obs|rows?|rownames|unnamed: ?0|(.*[ _.-])?id|"
    r"run|sample|experiment|specimen|subject|patient|rep|replicate|"
    r"(sample|row|record|serial|run|case|patient|subject|item|specimen|test)[ _.-]?(number|no\.?|nr\.?|#|id))|"
    r".*[a-z]I[dD]"
)


def kind_of(readings: Readings) -> Kind:
    """A column of numbers may hold some words, which are then faults."""
    cells, absent = readings.cells, {*MISSING, *readings.conventions.missing}
    stored = int((~np.isnan(cells.numbers)).sum())
    if not stored:  # a sample spares reading every name or date as a number
        sample = [text.strip() for text in cells.texts[:: 1 + len(cells.texts) // SAMPLE_TEXTS]]
        sample = [text for text in sample if text not in absent]
        if 2 * sum(bool(DATE.fullmatch(text)) for text in sample) > len(sample):
            return "dates"
        if sample and not any(map(is_number, sample)):
            return "numbers" if shared_affix([text for text in sample if not is_missing(text)]) else "text"
    numerals, words = readings.numerals, readings.numerals.words
    if not words.any():
        return "numbers"
    plain_words = words.copy()
    plain_words[words] = [not NEARLY_NUMBER.fullmatch(numerals.texts[code]) for code in np.flatnonzero(words)]
    in_words = int(cells.each(plain_words, False).sum())
    filled = stored + int(cells.each(~numerals.missing, False).sum())
    if plain_words.sum() > max(MOST_STRAY_WORDS, in_words / 2) and 10 * in_words > filled:
        return "codes"
    numbers = stored + (~words & ~numerals.missing).sum()
    return "numbers" if in_words <= (1 - FEWEST_NUMBERS) * filled or numbers > words.sum() else "text"


def why_no_measurements(name: str, numbers: Floats) -> str | None:
    """Why a column of numbers is no input, if it is none."""
    if re.search(r"(?i)(\b|_)(date|datum)(\b|_)", name):
        # Days since 1900 as a spreadsheet counts them, or 20240131. A day of the year is a measurement.
        return "dates or times" if np.fmin.reduce(numbers) > 10_000 else None
    if not IDENTIFIER.fullmatch(name):
        return None
    # An inner diameter is an "ID" too, but it does not count upwards or differ in every row.
    held = numbers[np.isfinite(numbers)]
    distinct = np.unique(held)
    if len(distinct) < 2 or (distinct % 1).any():
        return None
    return "identifiers" if len(distinct) == len(held) or 2 * len(distinct) > np.ptp(distinct) else None


def why_no_categories(levels: Sequence[str], filled: int) -> str | None:
    """Why a column with these distinct texts in this many cells is no input, if it is none."""
    if np.mean([len(level.split()) for level in levels[:SAMPLE_TEXTS]] or 0) >= PROSE_WORDS:
        return "free text"
    if len(levels) == filled or len(levels) > max(3, filled / 2):
        return "identifiers"
    return f"more than {MOST_LEVELS:,} categories" if len(levels) > MOST_LEVELS else None
