"""A file of any format as a `Grid`. The format is told by the first bytes, since names often lie about it."""

import math
import sys
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from fewterms.tables.delimited import delimited
from fewterms.tables.grid import Cells, Dialect, Grid, check_width, piece_of
from fewterms.tables.workbook import workbook

Source = str | PathLike[str] | IO[bytes] | IO[str]

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, xlsb and ods are zip archives; xls is a compound file
PARQUET = b"PAR1"
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def grid_of(
    source: Source, sheet: str | int | None, separator: str | None, decimal: str | None, encoding: str | None
) -> Grid:
    content = _content(source)
    if isinstance(content, bytes) and content.startswith(WORKBOOKS):
        return workbook(content, sheet)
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
