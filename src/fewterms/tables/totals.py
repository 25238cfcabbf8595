"""Rows that sum up other rows, and are no measurements."""

import re
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fewterms.tables.grid import Cells, Grid
from fewterms.tables.spelling import values

FEWEST_SUMMED = 4  # fewer numbers add up to the next one by chance
MOST_FAILURES = 100  # past this, a word such as "total" is plainly a level, and the arithmetic stops
EXACT = 1e-6  # a row with no label, or with one number, must agree this closely with the rows above it,
ROUNDED = 5e-3  # and another as a number of three digits does
_WORD = (
    r"(?:grand |sub-?)?(?:totals?|totale|sum|summe|gesamt|somme|suma)|mean|average|avg|mittelwert|moyenne|promedio"
    r"|median|min(?:imum)?|max(?:imum)?|range|count|var(?:iance)?|sd|sem?|cv|rsd|standardabweichung|[ée]cart.type"
    r"|(?:standard|std?)\.? ?(?:dev(?:iation)?|err(?:or)?)|std"
)
_LABEL = re.compile(rf"(?i)(?:(?:overall|column) )?(?:{_WORD})\.?(?: ?\(.*\)| (?:of|for|all)\b.*| ?%)?:?")
_MENTION = re.compile(rf"(?im)^ *(?:{_WORD})\b| (?:{_WORD})[ :]*$")  # as in "Steel Total" and "Mean, site 2"
_FIGURES = "0123456789+-.,:/ TZ"  # a number or a time has only these, which is far quicker to see


def is_label(text: str) -> bool:
    """Whether a text names a statistic and nothing else. Se, CV and the like could be a row's own name."""
    return bool(_LABEL.fullmatch(text)) and text not in ("Se", "SE")


def is_namesake(text: str, grid: Grid, rows: NDArray[np.intp], numeric: NDArray[np.bool_]) -> bool:
    """Whether the last row is a Max or Min by name only: most of its numbers are not the extremes of the others."""
    if (extreme := {"max": np.fmax, "min": np.fmin}.get(text.lower())) is None:
        return False
    columns = [_readings(cells[rows]) for cells in compress(grid.columns, numeric)]
    agree = [
        bool(np.isclose(extreme.reduce(column[:, :-1], axis=1), column[:, -1], rtol=ROUNDED, atol=0).any())
        for column in columns
        if not np.isnan(column[:, -1]).all()
    ]
    return 2 * agree.count(True) < len(agree)


def sums_the_rest(grid: Grid, rows: NDArray[np.intp], numeric: NDArray[np.bool_]) -> bool:
    """Whether each number of the last row, two at least, is the sum of the column above it; or each is its mean."""
    last, filled = rows[-1], [cells[rows[-1:]].filled[0] for cells in grid.columns]
    columns = list(compress(grid.columns, numeric & filled))

    def holds(cells: Cells, mean: bool) -> bool:
        readings = _readings(cells[rows])
        return _agrees(readings, mean, EXACT) and int(np.count_nonzero(readings[0, :-1])) >= FEWEST_SUMMED

    if len(columns) < 2:
        return False
    if all(holds(cells, mean=False) for cells in columns):
        return True
    # The centre point of a designed experiment is the mean of the other rows too, but it lacks no cell.
    lacking = (cells[rows[:-1]].filled.all() for own, cells in zip(filled, grid.columns, strict=True) if not own)
    return all(holds(cells, mean=True) for cells in columns) and (bool(grid.blank[last - 1]) or any(lacking))


def subtotals(grid: Grid, rows: NDArray[np.intp], numeric: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which rows close a block with its statistics. A level may be called "total", so the arithmetic must hold."""
    named = np.zeros(len(rows), dtype=bool)
    for cells in grid.columns:
        mentions = [text.lstrip(_FIGURES) != "" and bool(_MENTION.search(text)) for text in cells.texts]
        if any(mentions):
            named |= cells.each(mentions, False)[rows]
    runs = np.flatnonzero(np.diff(named, prepend=False, append=False)).reshape(-1, 2)
    found = np.zeros(len(rows), dtype=bool)
    if not len(runs):
        return found
    columns = [_readings(cells[rows]) for cells in compress(grid.columns, numeric)]

    def closes(top: int, row: int, start: int) -> bool:
        held = [np.c_[column[:, top:start], column[:, row]] for column in columns if not np.isnan(column[:, row]).all()]
        tolerance = ROUNDED if len(held) > 1 else EXACT
        return bool(held) and all(_agrees(part, False, tolerance) or _agrees(part, True, tolerance) for part in held)

    failures, shown = 0, False
    for top, (start, end) in zip([0, *runs[:-1, 1]], runs, strict=True):
        found[start:end] = start > top and any(closes(top, row, start) for row in range(start, min(end, start + 3)))
        failures += not found[start]
        shown |= found[start] and start - top > 1  # a row that repeats the one above it shows nothing
        if 2 * failures > len(runs) or failures > MOST_FAILURES:  # then the few that agree do so by chance
            return np.zeros(len(rows), dtype=bool)
    return found & shown


def _readings(cells: Cells) -> NDArray[np.float64]:
    """The numbers with each of the two decimal marks, shape (2, rows)."""
    texts = [text.strip() for text in cells.texts]
    return np.array([np.fmax(cells.numbers, cells.each(values(texts, mark), np.nan)) for mark in ".,"])


def _agrees(readings: NDArray[np.float64], mean: bool, tolerance: float) -> bool:
    """Whether, in some reading, the last number is the sum or the mean of the others."""
    above, last = readings[:, :-1], readings[:, -1]
    with np.errstate(all="ignore"):
        expected = np.nansum(above, axis=1) / (np.sum(~np.isnan(above), axis=1) if mean else 1)
        return bool(np.any(np.abs(expected - last) <= tolerance * np.abs(last)))
