"""Which row is the header, and which rows are the body: titles, units, totals and notes are not."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from fewterms.tables.grid import Grid
from fewterms.tables.spelling import is_missing, is_number
from fewterms.tables.totals import is_label, is_namesake, subtotals, sums_the_rest
from fewterms.wording import rows_named

FOOT_ROWS = 30  # totals and notes are looked for among this many last rows
UNIT = re.compile(
    r"[(\[].*[)\]]|in .*|\S*[/%°^·²³]\S*|-+|1|deg ?\w*|(second|minute|hour|day|year)s|sec|min|ppm|ppb|rpm|psi|atm"
    r"|ft|lbs?|USD|EUR|[pnµμumcdhkMG]?(m[23]?|g|s|[lL]|Pa|bar|N|J|Wh?|V|A|Hz|K|mol|M|Ω|[Oo]hm)|[hdCF]"
)
NOTE = re.compile(r":|```|\s\S+\s")  # "Source: ...", the end of a code block, or a phrase


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one for each column of the grid, empty where there is none
    body: NDArray[np.intp]  # positions in the grid
    remarks: tuple[str, ...]
    units: Sequence[str] = ()  # of each column, if a row under the header gives them


def layout_of(grid: Grid, header: int | None, missing: Sequence[str]) -> Layout:
    """`header` is the row of names, from 1; 0 if there is none, or None to find it."""
    if grid.names is not None:
        return Layout(grid.names, np.flatnonzero(~grid.blank), ())
    head = _Head(grid, missing)
    if header is None:
        top, start = head.header_and_start()
    elif 0 <= header <= len(grid.head):
        top, start = header - 1, head.past_units(header) if header else 0
    else:
        raise ValueError(f"--header must be one of the rows 1 to {len(grid.head):,}, or 0 for none")
    rows = start + np.flatnonzero(~grid.blank[start:])
    kept = rows[~subtotals(grid, rows, head.numeric)]
    body = kept[: len(kept) - _foot(grid, kept, head.numeric)]
    if not len(body):
        raise ValueError("the table has no rows" + " below its header" * (top >= 0))
    skipped = [row for row in np.flatnonzero(~grid.blank[:start]).tolist() if row != top]
    skipped += np.setdiff1d(rows, body, assume_unique=True).tolist()
    remarks = [f"Skipped {rows_named(np.add(skipped, 1))} as title, units, totals or notes."] if skipped else []
    if top < 0:
        names = [f"column{index}" for index in range(1, len(grid.columns) + 1)]
        remarks += ["No row holds the columns' names, so they are numbered; --header names such a row."] * (
            header is None
        )
    else:
        names = _names(grid, head, top, body)
    return Layout(names, body, tuple(remarks), head.units(range(top + 1, start)))


class _Head:
    """The first rows, as masks of the cells that are filled, numbers or words."""

    def __init__(self, grid: Grid, missing: Sequence[str]) -> None:
        self.lengths = [len(row) for row in grid.head]
        self.cells = [[cell.strip() for cell in row] + [""] * (len(grid.columns) - len(row)) for row in grid.head]
        kinds = {
            cell: 0 if not cell else 1 if cell in missing or is_missing(cell) else 2 if is_number(cell) else 3
            for cell in {cell for row in self.cells for cell in row}
        }
        kind = np.array([[kinds[cell] for cell in row] for row in self.cells]).reshape(
            len(self.cells), len(grid.columns)
        )
        self.filled, self.numbers, self.words = kind > 0, kind == 2, kind == 3
        counts = self.numbers.sum(axis=1)
        self.usual = int(np.bincount(counts, weights=counts, minlength=1).argmax())  # numbers in a row of the body
        self.rich = 2 * counts > self.usual
        self.numeric = self.numbers[self.rich].sum(axis=0) > self.words[self.rich].sum(axis=0) / 2
        self.used = self.filled[self.rich].any(axis=0) if self.usual else self.filled.any(axis=0)

    def header_and_start(self) -> tuple[int, int]:
        """The positions of the header, or -1, and of the first row of the body."""
        if not self.usual:  # with no numbers to go by, the header is the first of the fullest rows
            top = int(self.filled.sum(axis=1).argmax()) if self.cells else -1
            return top, top + 1
        # The anchor is the first row that is plainly data. Rows just above it may be data too, with gaps or typos.
        sound = self.rich & ~self.words[:, self.numeric].any(axis=1)
        sound &= [not self._is_setting(row) for row in range(len(sound))]
        anchor = int(sound.argmax() if sound.any() else np.flatnonzero(self.rich)[-1])
        top = self._header_above(anchor)
        if top < 0:
            return -1, next(row for row in range(anchor + 1) if self.numbers[row].any())
        return top, self.past_units(top + 1)

    def _header_above(self, anchor: int) -> int:
        fullness = self.filled[:anchor, self.used].sum(axis=1)
        full = np.flatnonzero(self.words[:anchor, self.numeric].any(axis=1) & (2 * fullness >= self.used.sum()))
        # Names have no numbers among them, unless no other row will do: wavelengths and years are names too.
        wordy = [row for row in full.tolist() if not self.numbers[row, self.numeric].any()]
        ranks = {row: (fullness[row], self.lengths[row] <= self.lengths[anchor]) for row in wordy}
        if not any(fullness[row] > 1 for row in wordy) and len(full):
            return max(full.tolist(), key=lambda row: (fullness[row], row in wordy, row if row in wordy else -row))
        if not wordy:
            return -1
        top, *rivals = [row for row in wordy if ranks[row] == max(ranks.values())]
        for row in takewhile(lambda row: not self._is_units(row), rivals):
            if self._is_preamble(top) or not self.filled[top + 1].any() or (self.filled[row] > self.filled[top]).any():
                top = row
        has_units_below = top - 1 in wordy and self._is_units(top) and not self._is_units(top - 1)
        return top - 1 if has_units_below and not self._is_preamble(top - 1) else top

    def past_units(self, row: int) -> int:
        """The first row from here on that is neither blank nor a further line of the header."""
        first = row
        while row < len(self.cells) and self.usual and (not self.filled[row].any() or self._is_subheading(row)):
            row += 1
        return row if row < len(self.cells) else first

    def units(self, rows: range) -> list[str]:
        """What the first row of units among these says of each column, without brackets. A pure number has none."""
        cells = next((self.cells[row] for row in rows if self._is_units(row)), [])
        return [re.sub(r"^in |^[(\[] *| *[)\]]$", "", cell) if cell.strip("([ -1])") else "" for cell in cells]

    def _is_units(self, row: int) -> bool:
        cells = [cell for cell in self.cells[row] if cell]
        return 2 * sum(bool(UNIT.fullmatch(cell)) for cell in cells) > len(cells)

    def _is_subheading(self, row: int) -> bool:
        cells = [self.cells[row][column] for column in np.flatnonzero(self.numeric)]
        ones = self._is_units(row) and not set(cells) <= {"1", "-"}  # 1 is the unit of a ratio
        if any(re.match(r"[<>~≤≥]|[-+]?[.,]?\d+(?![/\d^])", cell) and not (ones and cell == "1") for cell in cells):
            return False
        recurring = any(
            self.cells[row][column] in [later[column] for later in self.cells[row + 1 :]]
            for column in np.flatnonzero(self.words[row] & ~self.numeric)
        )
        words = self.words[row, self.numeric].sum()
        if words == 1 and self.words[row, ~self.numeric].any() and not self._is_units(row):
            return False  # a name and one word for a number: a row of data with a typo
        return not recurring and bool(words or set(self.cells[row]) <= {"", "-"})

    def _is_setting(self, row: int) -> bool:
        """Whether a row is like ``Temperature:, 25``, which instruments write above a table."""
        return self.cells[row][0].endswith((":", "=")) or self.cells[row][0].startswith("# ")

    def _is_preamble(self, row: int) -> bool:
        """Whether a row as full as a header may yet be a title, a setting or a row of group names."""
        cells = [cell for cell in self.cells[row] if cell]
        return self.used.sum() == self.numeric.sum() <= 2 or self._is_setting(row) or len(set(cells)) < len(cells)


def _names(grid: Grid, head: _Head, top: int, body: NDArray[np.intp]) -> list[str]:
    names, separator = head.cells[top][: head.lengths[top]], grid.dialect.separator
    names = names[1:] if separator == " " and names[:1] == ["#"] else names
    filled = {column: grid.columns[column].filled[body] for column in range(len(names), len(grid.columns))}
    overlong = [column for column, cells in filled.items() if cells.any()]
    if overlong == [len(names)] and _holds_row_names(grid, body):  # R writes no name above them
        names = ["", *names]
    elif overlong:
        row = min(body[filled[column].argmax()] for column in overlong) + 1
        raise ValueError(
            f"row {row} has more cells than the header in row {top + 1}. "
            "Correct it, or give --separator or --header if the file was split wrongly"
        )
    elif separator == " " and names and not (last := grid.columns[len(names) - 1].filled[body]).all():
        raise ValueError(
            f"row {body[last.argmin()] + 1} has fewer cells than the header in row {top + 1}, "
            "and with spaces between cells there is no telling which is missing"
        )
    names += [""] * (len(grid.columns) - len(names))
    if top and head.filled[top - 1].sum() > 1:  # a name merged over two rows stands in the upper one
        names = [name or upper for name, upper in zip(names, head.cells[top - 1], strict=True)]
    return names


def _holds_row_names(grid: Grid, body: NDArray[np.intp]) -> bool:
    first = grid.columns[0][body].written()
    counting = first == [str(row) for row in range(1, len(body) + 1)] and grid.dialect.separator != ","
    distinct = len(set(first)) == len(body) and not any(map(is_number, first[:FOOT_ROWS]))
    lengths = Counter(len(grid.head[row]) for row in body.tolist() if row < len(grid.head))
    return (counting or distinct) and len(lengths) == 1


def _foot(grid: Grid, rows: NDArray[np.intp], numeric: NDArray[np.bool_]) -> int:
    """How many of the last rows are totals or notes."""
    last = rows[-FOOT_ROWS:]
    records = [
        [cell.strip() for cell in cells] for cells in zip(*(c[last].written() for c in grid.columns), strict=True)
    ]
    for count, index in enumerate(range(len(last) - 1, 0, -1)):
        cells = records[index]
        label = next((column for column, cell in enumerate(cells) if cell), 0)
        if any(is_number(cells[column]) for column in np.flatnonzero(numeric)):
            above = [other[label] for other in records[:index]]
            # With nothing to sum up, rows called min, typical and max are cases in their own right.
            summed = len(rows) - count - 1 - sum(map(is_label, above))
            named = is_label(cells[label]) and cells[label] not in above and summed >= 2
            if named:
                measured = np.delete(
                    rows[: len(rows) - count], [k - 1 - index for k in range(index) if is_label(above[k])]
                )
                named = not is_namesake(cells[label], grid, measured, numeric)
            skip = named or sums_the_rest(grid, rows[: len(rows) - count], numeric)
        else:
            alone = sum(map(bool, cells)) == 1 or grid.dialect.separator == " "
            apart = grid.blank[last[index] - 1] or (numeric[label] and not is_missing(cells[label]))
            skip = bool(numeric.any() and (apart or (alone and NOTE.search(cells[label]))))
        if not skip:
            return count
    return max(len(last) - 1, 0)
