"""What the commands print. Users' text stays text: no markup is read in it, and no control code is passed on."""

import json
import math
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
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
    print(json.dumps(_plain(result), indent=2))


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def check_writable(out: Path | None, *others: str | Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the command's other files."""
    if out is None:
        return
    if out.is_dir():
        raise ValueError(f"cannot write {out}: it is a folder")
    if out.exists() and not out.is_file():
        return  # a pipe or a device
    if any(_same(out, other) for other in others if other is not None):
        raise ValueError(f"cannot write {out}: this command also uses that file, and would overwrite it")
    if out.exists() and not os.access(out, os.W_OK):
        raise ValueError(f"cannot write {out}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=out.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {out}: {error.strerror}") from None


def _same(out: Path, other: str | Path) -> bool:
    try:
        return os.path.samestat(out.stat(), os.stat(0 if other == "-" else other))
    except OSError:
        return out.resolve() == Path(other).resolve()
