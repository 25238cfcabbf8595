"""A user's mistake gets one line and a non-zero exit, not a traceback."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import typer

from fewterms.cli.output import note


def in_one_line(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command print each warning, and the error that stops it, as one line on standard error."""

    @wraps(command)
    def guarded(**values: Any) -> None:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"warning: {_line(message)}")
                command(**values)
            sys.stdout.flush()
        except BrokenPipeError:
            raise  # Typer ends quietly, as a program whose reader has gone should
        except (ValueError, OSError, ImportError, MemoryError) as error:
            note(f"error: {_line(error)}")
            raise typer.Exit(1) from None

    return guarded


def _line(problem: object) -> str:
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    if isinstance(problem, MemoryError):
        return "there is not enough memory for this table"
    return " ".join(line.strip() for line in str(problem).splitlines())


@contextmanager
def naming_rows(rows: Any) -> Iterator[None]:
    """Within this block, an error names a row by its number in the file, ``rows[position]``."""
    from fewterms.model.columns import RowError

    try:
        yield
    except RowError as error:
        raise ValueError(f"row {rows[error.row]}: {error.reason}") from None
