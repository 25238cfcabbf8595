"""Tables written as text that a spreadsheet opens safely."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import pandas as pd

from fewterms.atomic import replacing
from fewterms.model.text import printable
from fewterms.tables.table import Table

FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # a spreadsheet calculates a cell that starts so,
HARMLESS = re.compile(r"\s*(?:[-+][$€£¥]?[\d.,'\s]*(?:[eEdD][-+]?\d+)?[%$€£¥]?|-+)\s*")  # unless it is just a number


def write_table(path: Path | None, header: Sequence[str], columns: Iterable[Any], like: Table) -> None:
    """Write columns of texts or numbers to a file, or to standard output. It is saved as `like` was.

    NaN and None are left empty. Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    dialect, decimal = like.dialect, like.conventions.mark_to_write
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
    if getattr(values, "dtype", None) == "float64":
        return [repr(number).replace(".", decimal) if number == number else "" for number in values.tolist()]
    return [_text(cell) if isinstance(cell, str) else "" if pd.isna(cell) else _text(str(cell)) for cell in values]


def _text(cell: str) -> str:
    cell = cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell
    return "'" + cell if FORMULA.match(cell) and not HARMLESS.fullmatch(cell) else cell
