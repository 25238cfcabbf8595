"""The files that commands write. One may replace an earlier output of its kind, and never anything else."""

import re
from pathlib import Path

from fewterms.atomic import check_writable

NOT_TEXT = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
OPENING = 1_000_000  # bytes in which a file must show what it is; the header of the widest table fits
SIGNS = {
    "model": rb'\s*\{\s*"format":\s*"fewterms model"',
    "report": rb'<!DOCTYPE html>(?s:.{0,200})<meta name="generator" content="fewterms">',
    "table of predictions": rb"(?s:.*?)[,;\t]why_empty(_\d+)?\r?\n",  # a column after ours is the user's work
    "table of curves": rb"(?s:.*?)rmse.unit.reason\r?\n",
    "export": rb'\S+ A formula from fewterms\.|=IF\((COUNT|EXACT|COLUMN)[^\n]*\+N\("[^\n]*\n\Z',
}


def check_output(kind: str, out: Path | None, *others: str | Path | None, opening: bytes | None = None) -> None:
    """Like `check_writable`, and refuse to replace a file that has neither this kind's sign nor this `opening`."""
    check_writable(out, *others)
    if out is not None and kind.startswith("table") and out.suffix.lower() in NOT_TEXT:
        raise ValueError(f"cannot write {out}: tables are written as text, so name the file .csv or .tsv")
    if out is None or not out.is_file():
        return
    with out.open("rb") as file:
        start = file.read(OPENING)
    if start.strip() and not re.match(SIGNS[kind], start) and not (opening and start.startswith(opening)):
        raise ValueError(
            f"cannot write {out}: it exists, and is no {kind} from fewterms; remove it or use another name"
        )
