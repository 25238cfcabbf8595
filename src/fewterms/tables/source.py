"""A file of any format as a `Grid`. The format is told by the first bytes, since names often lie about it."""

import io
import math
import sys
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from fewterms.tables.delimited import delimited
from fewterms.tables.grid import (
    HEAD_ROWS,
    Cells,
    Dialect,
    Grid,
    blank_rows,
    check_width,
    head_is_full,
    piece_of,
    transposed,
)
from fewterms.tables.spelling import is_number
from fewterms.tables.wording import listed

Source = str | PathLike[str] | IO[bytes] | IO[str]

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, xlsb and ods are zip archives; xls is a compound file
PARQUET = b"PAR1"
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def grid_of(
    source: Source, sheet: str | int | None, separator: str | None, decimal: str | None, encoding: str | None
) -> Grid:
    content = _content(source)
    if isinstance(content, bytes) and content.startswith(WORKBOOKS):
        return _workbook(content, sheet)
    if sheet is not None:
        raise ValueError("--sheet is for workbooks, and this file is not one")
    if isinstance(content, bytes) and content.startswith(PARQUET) and content.endswith(PARQUET):
        return _parquet(content)
    content, plain_utf8 = (content, True) if isinstance(content, str) else _decoded(content, encoding)
    return delimited(content, Dialect(separator, plain_utf8), decimal)


def _content(source: Source) -> bytes | str:
    if source == "-":
        return sys.stdin.buffer.read()
    return Path(source).expanduser().read_bytes() if isinstance(source, str | PathLike) else source.read()


def _decoded(content: bytes, encoding: str | None) -> tuple[str, bool]:
    from charset_normalizer import from_bytes

    # Tables are not prose. Scoring them as language takes UTF-8's "Δp" for cp1252, so the sample that is scored is
    # cut to nothing, and what decides is whether the bytes are valid.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=[encoding] if encoding else ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or cp1252"
        raise ValueError(f"the file is neither a workbook nor text in {tried}; name its encoding with --encoding")
    return str(match), match.encoding in ("utf_8", "ascii") and not match.bom


def _workbook(content: bytes, sheet: str | int | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        shown = [
            entry.name
            for entry in book.sheets_metadata
            if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet
        ]
        # A sheet of notes often comes first, and new workbooks end with empty ones.
        sheets = {
            name: book.get_sheet_by_name(name) for name in (shown if sheet is None else [_sheet_name(sheet, names)])
        }
        filled = [name for name, cells in sheets.items() if cells.height]
        with_numbers = (
            name
            for name in filled
            if any(is_number(str(cell)) for row in sheets[name].to_python(nrows=HEAD_ROWS) for cell in row)
        )
        chosen = next(with_numbers, filled[0] if filled else "")
        rows = sheets[chosen].to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise ValueError(f"the file is not a workbook that can be read: {error}") from None
    columns = [Cells.of([piece]) for piece in transposed(rows)]
    count = next((count for count in range(len(rows)) if head_is_full(count, count * len(columns))), len(rows))
    head = [list(row) for row in zip(*(cells[:count].written() for cells in columns), strict=True)]
    remark = f"Read the sheet {chosen!r} of {listed(filled)}; --sheet chooses another."
    return Grid(columns, head, blank_rows(columns, len(rows)), remarks=(remark,) * (len(filled) > 1))


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if isinstance(sheet, str) and name.strip().casefold() == sheet.strip().casefold():
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise ValueError(f"there is no sheet {sheet!r}; the sheets, from 1, are {listed(map(repr, names))}")


def _parquet(content: bytes) -> Grid:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ImportError("reading Parquet needs PyArrow: pip install pyarrow") from None
    try:
        frame = pyarrow.parquet.read_table(pyarrow.BufferReader(content), use_threads=False).to_pandas(
            use_threads=False
        )
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"the file is not Parquet that can be read: {error}") from None
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    check_width(frame.shape[1])

    def verbatim() -> Grid:
        texts = [Cells.of([piece_of(series.astype(object))]) for _, series in frame.items()]
        return Grid(texts, [], np.zeros(len(frame), dtype=bool))

    return Grid(
        [Cells.of([piece_of(series)]) for _, series in frame.items()],
        head=[],
        blank=np.zeros(len(frame), dtype=bool),
        verbatim=verbatim,
        names=[str(name) for name in frame.columns],
        categories=tuple(str(name) for name, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)),
    )
