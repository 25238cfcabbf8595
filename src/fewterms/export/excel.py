"""A cell formula for the first row of the training table."""

from itertools import groupby

import sympy

from fewterms.export.infix import LONGEST, MAY_BREAK, NEXT_TERM, Arithmetic, Printer
from fewterms.export.names import literals, shortened
from fewterms.model import Column, Level, Model
from fewterms.model.operations import OPERATIONS
from fewterms.model.parts import Sheet
from fewterms.model.text import number
from fewterms.wording import listed

MOST_COLUMNS = 16_384
MOST_ARGUMENTS = 255
LONGEST_LEGEND = 1000  # what a cell has room for beside the longest formula, even if all of it is quotes
LONGEST_LITERAL = 120  # a text constant holds 255 UTF-16 units

ARITHMETIC = Arithmetic(
    lambda value: number(value).upper(),
    power="{0}^{1}",
    functions={name: f"{name.upper()}({{0}})" for name in OPERATIONS}
    | {"log": "LN({0})", "xlogx": "IF({0}=0,0,{0}*LN({0}))"},
    plus="+",
    minus="-",
    minus_binds_tightly=True,
)


def directions(model: Model) -> str:
    """Where the formula goes. A model that knows no file cannot promise to fit the user's own sheet."""
    if model.sheet is not None:
        return f"Paste it into {_home(model.sheet)}, beside the first row of the table that was fitted, and fill down."
    places = [f"{name!r} in {cell}" for name, cell in _cells(model).items()]
    return f"Put {listed(places)}. " * bool(places) + f"Paste it into {_home(_sheet(model))} and fill down."


def write(model: Model, expression: sympy.Expr) -> str:
    """One formula; or, if no cell could hold it, several between tabs, to paste side by side after the table."""
    sheet, cells = _sheet(model), _cells(model)
    parts: list[str] = []

    def store(text: str) -> str:
        parts.append(text)
        return _cell(sheet.width + len(parts), sheet.row)

    tests = {
        Level(column.name, level): f"EXACT({cells[column.name]},{_string(level)})"
        for column in model.used
        for level in column.levels or ()
    }
    names: dict[Column | Level, str] = {Column(column): cell for column, cell in cells.items()}
    names.update((level, f"IF({test},1,0)") for level, test in tests.items())
    printer = Printer(ARITHMETIC, names, store)
    formula = printer.write(expression)
    if model.used:
        # A spreadsheet reads an empty cell as 0 and an unseen level as none of the others, so both are counted.
        numeric = [cells[column.name] for column in model.used if column.levels is None]
        counts = [f"COUNT({','.join(numeric[i : i + MOST_ARGUMENTS])})" for i in range(0, len(numeric), MOST_ARGUMENTS)]
        sound = printer.total([*counts, *tests.values()])
        formula = store(formula) if len(sound) + len(formula) > 2 * LONGEST else formula
        formula = f"IF({sound}={len(cells)},{formula},NA())"
        legend = "; ".join(f"{cell}: {shortened(column)}" for column, cell in cells.items())
        formula += f"+N({_string(legend[:LONGEST_LEGEND])})"  # N of text is 0: the one way to comment a formula
    if parts:  # pasted anywhere else, the references to the parts would point at other cells
        formula = f'IF(COLUMN()={sheet.width + 1},{formula},"Paste these {1 + len(parts)} cells at {_home(sheet)}")'
    return "\t".join(f"={text}" for text in (formula, *parts)).replace(MAY_BREAK, "").replace(NEXT_TERM, "")


def _sheet(model: Model) -> Sheet:
    """That of the model's file; or else one with the inputs in A, B, C and on, then the target, under a header."""
    return model.sheet or Sheet(2, tuple(range(len(model.inputs))), len(model.inputs) + 1)


def _cells(model: Model) -> dict[str, str]:
    """The cell of each column that the formula uses."""
    sheet = _sheet(model)
    positions = {column.name: position for position, column in zip(sheet.columns, model.inputs, strict=True)}
    return {column.name: _cell(positions[column.name], sheet.row) for column in model.used}


def _home(sheet: Sheet) -> str:
    """The first free cell beside the table's first row."""
    return _cell(sheet.width, sheet.row)


def _cell(position: int, row: int) -> str:
    if position >= MOST_COLUMNS:
        raise ValueError(f"this formula needs more than the {MOST_COLUMNS:,} columns of a spreadsheet")
    letters = ""
    while position >= 0:
        position, letters = position // 26 - 1, chr(ord("A") + position % 26) + letters
    return f"{letters}{row}"


def _string(text: str) -> str:
    parts = []
    for control, run in groupby(text, lambda c: c < " "):
        if control:
            parts += [f"CHAR({ord(c)})" for c in run]
        else:
            parts += literals("".join(run), LONGEST_LITERAL)
    return "&".join(parts) or '""'
