"""A sheet of an Excel or OpenDocument workbook as a `Grid`."""

import io
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fewterms.tables.grid import HEAD_ROWS, Cells, Grid, blank_rows, check_width, head_is_full, transposed
from fewterms.tables.spelling import is_number
from fewterms.wording import listed

MOST_CELLS = 100_000_000  # between A1 and the last cell that holds something


def workbook(content: bytes, sheet: str | int | None) -> Grid:
    merges = b"opendocument" not in content[:200]  # the library cannot tell those of an ods file
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _visible(book) if sheet is None else [_sheet_name(sheet, book.sheet_names)]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names}
    except CalamineError as error:
        raise ValueError(f"the file is not a workbook that can be read: {error}") from None
    # A sheet of notes often comes first, and new workbooks end with empty ones.
    filled = [name for name in names if sheets[name].height]
    if not filled:
        raise ValueError("the table is empty")
    chosen = next((name for name in filled if _has_numbers(sheets[name])), filled[0])
    rows = _rows(sheets[chosen], merges)
    columns = [Cells.of([piece]) for piece in transposed(rows)]
    count = next((count for count in range(len(rows)) if head_is_full(count, count * len(columns))), len(rows))
    head = [list(row) for row in zip(*(cells[:count].written() for cells in columns), strict=True)]
    remark = f"Read the sheet {chosen!r} of {listed(filled)}; --sheet chooses another."
    return Grid(columns, head, blank_rows(columns, len(rows)), remarks=(remark,) * (len(filled) > 1))


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
    return [entry.name for entry in book.sheets_metadata if (entry.visible, entry.typ) == shown]


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if isinstance(sheet, str) and name.strip().casefold() == sheet.strip().casefold():
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise ValueError(f"there is no sheet {sheet!r}; the sheets, from 1, are {listed(map(repr, names))}")


def _has_numbers(sheet: CalamineSheet) -> bool:
    return any(is_number(str(cell)) for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row)


def _rows(sheet: CalamineSheet, merges: bool) -> list[list[Any]]:
    """The rows from the sheet's first. A cell merged over several rows holds for each of them."""
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_width(width)
    if height * width > MOST_CELLS:
        raise ValueError(f"the sheet spans {height:,} rows of {width:,} cells, and the limit is {MOST_CELLS:,} cells")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if column < width else ():
            row[column] = rows[top][column]
    return rows
