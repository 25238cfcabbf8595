"""Reading a command's table, and saying what was read."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fewterms.cli.output import note, say

if TYPE_CHECKING:
    from fewterms.cli.options import Reading
    from fewterms.tables import Selection, Table


def read(path: str, reading: Reading) -> Table:
    """The table at `path`, read as the options say."""
    from fewterms.tables import open_table

    return open_table(path, **{name: value for name, value in asdict(reading).items() if value is not None})


def selected(table: Table, target: str, *, aside: bool = False, **roles: Any) -> Selection:
    """The rows and columns to fit, by `fewterms.tables.select`, after a line or two on what they are.

    With `aside` those lines go to standard error, because standard output is for JSON or a table.
    """
    from fewterms.tables import select

    selection = select(table, target, **roles)
    (note if aside else say)(selection)
    return selection
