"""The command line. Each command is the function of the same name in its own file.

A command imports what it needs inside its function, so that ``--help`` waits for nothing heavy. It raises
`ValueError` or `OSError` for a user's mistake, and takes a parameter `reading` if it reads a table.
"""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from fewterms.cli.errors import in_one_line
from fewterms.cli.options import with_reading_options
from fewterms.cli.parsing import Command

COMMANDS = ("fit", "predict", "show", "export", "compare", "growth")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("fewterms", version("fewterms"))
        raise typer.Exit


@app.callback()
def fewterms(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn a table into a short formula, in its own columns and units."""


for _name in COMMANDS:
    _command = getattr(import_module(f"{__name__}.{_name}"), _name)
    app.command(_name, cls=Command)(in_one_line(with_reading_options(_command)))


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not cost a fit
    app(prog_name="fewterms")
