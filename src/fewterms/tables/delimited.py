"""Text with separators. The `csv` module defines what it means; pandas speeds through the bulk of a long file."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.tables.grid import HEAD_ROWS, Cells, Dialect, Grid, blank_rows, head_is_full, piece_of, transposed
from fewterms.tables.spelling import MISSING, marks_shown

MARKS = "\t;|,"  # if several fit every line, the first is the separator; spaces are only if none fits
NO_SEPARATOR = "\x1f"  # for a file of one column
ONE_NUMBER = re.compile(r"x?(0+(,0+)?(x0*)?)?")  # in a line's outline
SAMPLE_CHARACTERS = 1_000_000
BLOCK_CHARACTERS = 16_000_000  # pandas needs several times a block's size to split it


def delimited(text: str, dialect: Dialect, decimal: str | None) -> Grid:
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if re.search(r"[\0-\x08].?[\0-\x08].?[\0-\x08]", re.sub(r"\0\0+", "", text[:HEAD_ROWS])):
        raise ValueError("the file is not text. Unpack it if it is compressed, or name its encoding with --encoding")
    return _grid(text.replace("\0", ""), replace(dialect, separator=dialect.separator or _separator(text)), decimal)


def _separator(text: str) -> str:
    # Titles and notes would mislead the sniffer. It is shown only the body: the like lines that hold most digits.
    lines = [_outline(line) for line in text[:SAMPLE_CHARACTERS].split("\n", HEAD_ROWS)[:HEAD_ROWS]]
    alike = defaultdict(list)
    for line in lines:
        alike[tuple(map(line.count, MARKS)) if set(line) & set(MARKS) else line.count(" ")].append(line)
    body = max(alike.values(), key=lambda group: ("".join(group).count("0"), len("".join(group))))
    if "," in body[0] and "," not in lines[0] and "x" in lines[0] and all(map(ONE_NUMBER.fullmatch, lines[1:])):
        return NO_SEPARATOR  # one name above numbers with decimal commas
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(MARKS, key=lambda mark: sum(line.count(mark) != body[0].count(mark) for line in lines))
    try:
        return sniffer.sniff("\n".join(body[-10:]), MARKS + " ").delimiter
    except csv.Error:
        return NO_SEPARATOR


def _outline(line: str) -> str:
    """A line with quoted cells, digits, words and padding reduced to one character each."""
    line = re.sub(r'"[^"]*"', lambda cell: "0" if re.search(r"\d", cell[0]) else "x", line)
    line = re.sub(r"\d", "0", re.sub(r"[^\d\t;|, ]+", "x", line))
    return re.sub(" +", " ", line).strip(" ")


def _grid(text: str, dialect: Dialect, decimal: str | None, verbatim: bool = False) -> Grid:
    separator = str(dialect.separator)
    lines = _Lines(text)
    records = _records(lines, separator)
    head, cells = list[list[str]](), 0
    for record in records:
        head.append(record)
        if head_is_full(len(head), cells := cells + len(record)):
            break
    mark = None if verbatim else decimal or _evident_mark(head, separator)
    pieces = transposed(head)
    try:
        blocks = [_block(block, separator, len(pieces), mark) for block in lines.blocks()]
    except pd.errors.ParserError:
        rows = [*head, *records]
        columns = [Cells.of([piece]) for piece in transposed(rows)]
        return Grid(columns, head, blank_rows(columns, len(rows)), dialect)
    blank = np.array([not "".join(record).strip() for record in head], dtype=bool)
    return Grid(
        [Cells.of([piece, *(rest.pop(0) for rest, _ in blocks)]) for piece in pieces],
        head,
        np.concatenate([blank, *(empty for _, empty in blocks)]),
        dialect,
        verbatim=partial(_grid, text, dialect, decimal, verbatim=True) if blocks and mark else None,
    )


class _Lines:
    """A text's lines one by one, or what is left of it in blocks, with no copy of the whole."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def __iter__(self) -> Iterator[str]:
        while self.position < len(self.text):
            start, self.position = self.position, self._end_of_line(self.position)
            yield self.text[start : self.position]

    def blocks(self) -> Iterator[str]:
        end = self.position
        while end < len(self.text):
            yield self.text[end : (end := self._end_of_line(end + BLOCK_CHARACTERS))]

    def _end_of_line(self, position: int) -> int:
        return self.text.find("\n", position) + 1 or len(self.text)


def _records(lines: _Lines, separator: str) -> Iterator[list[str]]:
    stripped = (line.strip(" \n") + "\n" for line in lines) if separator == " " else lines
    row = 0
    try:
        for row, record in enumerate(csv.reader(stripped, delimiter=separator, skipinitialspace=True), 1):
            if "\n" in "".join(record) and any(_holds_rows(cell, separator, len(record)) for cell in record):
                raise ValueError(f"row {row} opens a quotation mark that it does not close")
            yield record
    except csv.Error:
        raise ValueError(f"row {row + 1} has an overlong cell, or a quotation mark that is never closed") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines has swallowed cells of the table. Prose has a space after its commas."""
    beside_number = rf"{re.escape(separator)}[-+.]?\d|\d{re.escape(separator)}(?! )"
    if separator == " " or "\n" not in cell:
        return cell.count("\n") > 1
    runs_to_the_end = cell.count("\n") > 1 and cell.endswith("\n")
    return cell.count(separator) >= width - 1 and (runs_to_the_end or bool(re.search(beside_number, cell)))


def _evident_mark(head: list[list[str]], separator: str) -> str | None:
    """The decimal mark that pandas may assume, if the first rows leave no doubt of it."""
    marks = marks_shown({cell.strip() for record in islice(reversed(head), HEAD_ROWS // 2) for cell in record})
    if len(marks) == 1:
        return marks.pop()
    return "." if not marks and separator in ", " else None


def _block(block: str, separator: str, width: int, mark: str | None) -> tuple[list[NDArray[Any]], NDArray[np.bool_]]:
    """The columns and blank rows of a block; numbers are parsed if there is a `mark`. Anything odd is a ParserError."""
    lines = block.count("\n") + (not block.endswith("\n"))
    if not width or mark == separator or not separator.isascii():
        raise pd.errors.ParserError
    # pandas cuts an overlong first row short without complaint, so it is given a sound one to start with.
    frame = pd.read_csv(
        io.BytesIO(f"{separator.join('0' * width)}\n{block}".encode(errors="replace")),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        keep_default_na=False,
        **({"decimal": mark, "na_values": MISSING} if mark else {"dtype": object}),
    ).iloc[1:]
    if len(frame) != lines:  # a cell spans lines
        raise pd.errors.ParserError
    blank = np.zeros(lines, dtype=bool)
    first = frame[0]
    doubtful = np.flatnonzero(first.isna() | (first == "") | (first == "\t"))
    if len(doubtful):
        written = block.split("\n")
        blank[doubtful] = [not written[row].strip(f' \t"{separator}') for row in doubtful.tolist()]
    return [piece_of(series) for _, series in frame.items()], blank
