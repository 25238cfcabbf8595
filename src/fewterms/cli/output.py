"""What the commands print. Users' text stays text: no markup is read in it, and no control code is passed on."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

UNWRAPPED = 1_000_000  # the width of output that goes to a file or a pipe, where a line must stay whole


def say(text: object = "") -> None:
    """Print a result on standard output."""
    print(_safe(text))


def note(text: object) -> None:
    """Print a remark on standard error, where it cannot end up among the results."""
    print(_safe(text), file=sys.stderr)


def _safe(text: object) -> str:
    from fewterms.model.text import printable

    return "\n".join(map(printable, str(text).split("\n")))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()) -> None:
    """Print aligned columns; those named in `right` are flush right."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(_safe(h)), justify="right" if h in right else "left", overflow="fold") for h in header]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_safe(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else UNWRAPPED)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def say_json(result: Mapping[str, Any]) -> None:
    """Print strict JSON, with null for a number that is not finite."""
    from fewterms.model.layout import plain

    print(json.dumps(plain(result), indent=2))
