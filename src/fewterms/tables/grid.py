"""A file's cells before any meaning is given to them. Every format is brought to this one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.model.data import MOST_COLUMNS

HEAD_ROWS = 1_000  # the header is looked for among this many rows,
HEAD_CELLS = 50_000  # or fewer in a wide table,
FEWEST_HEAD_ROWS = 20  # but at least these
MOST_PADDING = 20_000_000  # empty cells added to make the rows equally long


def head_is_full(rows: int, cells: int) -> bool:
    """Whether this many rows, with this many cells that hold something, are enough to see a table's layout."""
    return rows >= HEAD_ROWS or (rows >= FEWEST_HEAD_ROWS and cells >= HEAD_CELLS)


@dataclass(frozen=True)
class Cells:
    """One column. A cell is ``texts[code]``; where its code is -1 it is a stored number, or empty if that is NaN."""

    numbers: NDArray[np.float64]
    codes: NDArray[np.int32]
    texts: NDArray[np.object_]  # each is read once, however many rows hold it

    @classmethod
    def of(cls, pieces: Sequence[NDArray[Any]]) -> "Cells":
        """From runs of rows, each an array of numbers or of objects: text, numbers, dates or truth values."""
        numbers, written, texts = [], [], []
        for piece in pieces:
            if piece.dtype.kind == "f":
                numbers.append(piece)
                written.append(np.zeros(len(piece), dtype=bool))
                continue
            if pd.api.types.infer_dtype(piece, skipna=False) == "string":
                numbers.append(np.full(len(piece), np.nan))
            else:
                stored = [type(cell) in (int, float) for cell in piece]
                numbers.append(np.where(stored, piece, np.nan).astype(np.float64))
                piece = np.where(stored, "", np.array(list(map(str, piece)), dtype=object))
            written.append(piece != "")
            texts.append(piece[written[-1]])
        codes = np.full(sum(map(len, pieces)), -1, dtype=np.int32)
        codes[np.concatenate(written)], distinct = pd.factorize(np.concatenate([*texts, np.empty(0, dtype=object)]))
        return cls(np.concatenate(numbers), codes, distinct)

    def __getitem__(self, rows: Any) -> "Cells":
        """Some rows, with only the texts that they hold."""
        codes = self.codes[rows]
        held = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=1))
        renumbered = np.full(len(self.texts) + 1, -1, dtype=np.int32)
        renumbered[held] = np.arange(len(held))
        return Cells(self.numbers[rows], renumbered[codes], self.texts[held])

    def each(self, meanings: Sequence[Any] | NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """For each row the meaning of its text, given one for each of `texts`."""
        return np.append(np.asarray(meanings, dtype=np.asarray(otherwise).dtype), otherwise)[self.codes]

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.each([bool(text.strip()) for text in self.texts], False) | ~np.isnan(self.numbers)

    def written(self) -> list[str]:
        """Every cell as text."""
        texts = np.append(self.texts, "")[self.codes]
        stored = ~np.isnan(self.numbers)
        texts[stored] = [repr(value).removesuffix(".0") for value in self.numbers[stored].tolist()]
        return texts.tolist()

    def as_text(self) -> "Cells":
        return self if np.isnan(self.numbers).all() else Cells.of([np.array(self.written(), dtype=object)])


@dataclass(frozen=True)
class Dialect:
    """How a table was saved, so that one made from it can be saved alike."""

    separator: str | None = None  # None in a format that is not text
    plain_utf8: bool = False


@dataclass(frozen=True)
class Grid:
    """Columns of equal length; position 0 is the file's row 1."""

    columns: list[Cells]
    head: list[list[str]]  # the first rows as text, each as long as it was written
    blank: NDArray[np.bool_]  # rows that hold nothing
    dialect: Dialect = Dialect()
    verbatim: Callable[[], "Grid"] | None = None  # reads again, if numbers were parsed and their spelling dropped
    names: list[str] | None = None  # in a format that stores them apart from the rows
    categories: tuple[str, ...] = ()  # columns that the format declares to be
    remarks: tuple[str, ...] = ()


def transposed(rows: Sequence[Sequence[Any]]) -> list[NDArray[np.object_]]:
    """Rows of any lengths as columns, padded with empty cells."""
    width = max(map(len, rows), default=0)
    check_width(width)
    if width * len(rows) - sum(map(len, rows)) > MOST_PADDING:
        row = next(row for row, cells in enumerate(rows, 1) if len(cells) == width)
        raise ValueError(f"row {row} has {width:,} cells, far more than the other rows")
    return [np.fromiter(column, dtype=object, count=len(rows)) for column in zip_longest(*rows, fillvalue="")]


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(f"the table has {width:,} columns, and the limit is {MOST_COLUMNS:,}")


def blank_rows(columns: Sequence[Cells], rows: int) -> NDArray[np.bool_]:
    filled = np.zeros(rows, dtype=bool)
    for cells in columns:
        filled |= cells.filled
    return ~filled


def piece_of(series: pd.Series) -> NDArray[Any]:
    """A pandas column as a run of rows for `Cells.of`."""
    if series.dtype.kind in "fiu":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return series.astype(str).mask(series.isna(), "").to_numpy(dtype=object)
