"""Tables written as text that a spreadsheet opens safely."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from fewterms.atomic import replacing
from fewterms.model.text import printable
from fewterms.tables.grid import Dialect

PLAIN = Dialect(",", plain_utf8=True)
NOT_TEXT = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # a spreadsheet calculates a cell that starts so,
HARMLESS = re.compile(r"\s*(?:[-+][$€£¥]?[\d.,'\s]*(?:[eEdD][-+]?\d+)?[%$€£¥]?|-+)\s*")  # unless it is just a number


def check_text_path(path: Path | None) -> None:
    """Refuse a name that promises a format other than text."""
    if path is not None and path.suffix.lower() in NOT_TEXT:
        raise ValueError(f"cannot write {path}: tables are written as text, so name the file .csv or .tsv")


def write_table(
    path: Path | None,
    header: Sequence[str],
    columns: Iterable[Any],
    dialect: Dialect = PLAIN,
    decimal: str = ".",
) -> None:
    """Write columns of texts or numbers to a file, or to standard output. NaN and None are left empty.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    check_text_path(path)
    suffix = "" if path is None else path.suffix.lower()
    separator = dialect.separator if dialect.separator in (",", ";", "\t") else "," if decimal == "." else ";"
    cells = [[_text(name), *_column(column, decimal)] for name, column in zip(header, columns, strict=True)]

    def write(file: IO[str]) -> None:
        writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else str(separator), lineterminator="\n")
        writer.writerows(zip(*cells, strict=True))

    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")
        elif sys.stdout.isatty():
            cells = [[printable(cell) for cell in column] for column in cells]
        return write(sys.stdout)
    # Excel takes text for UTF-8 only if it starts with a byte-order mark, which other programs can trip over.
    marked = not dialect.plain_utf8 and not all("".join(column).isascii() for column in cells)
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig" if marked else "utf-8", newline="") as file,
    ):
        write(file)


def _column(values: Any, decimal: str) -> list[str]:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return [repr(number).replace(".", decimal) if number == number else "" for number in values.tolist()]
    return [_text(cell) if isinstance(cell, str) else _other(cell, decimal) for cell in values]


def _other(cell: Any, decimal: str) -> str:
    if isinstance(cell, float | np.floating):
        return _column(np.array([cell], dtype=float), decimal)[0]
    return "" if cell is None else _text(str(cell))


def _text(cell: str) -> str:
    cell = cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell
    return "'" + cell if FORMULA.match(cell) and not HARMLESS.fullmatch(cell) else cell
