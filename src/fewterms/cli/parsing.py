"""Where the command line's grammar departs from Typer's."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from fewterms.cli.output import note

LISTS = ("--inputs", "--ignore", "--categories")
LANGUAGES_HERE = "{languages}"  # in an option's help. Listing them loads SymPy, so it waits until that help is shown
UsageError: Any = typer.BadParameter.__base__  # Typer gives it no public name


class Command(TyperCommand):
    """Takes ``--inputs a b c``, reports a wrong option in one line, and fills in `LANGUAGES_HERE`."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for option in self.params:
            if isinstance(option, TyperOption) and option.help and LANGUAGES_HERE in option.help:
                from fewterms.export import LANGUAGES

                option.help = option.help.replace(LANGUAGES_HERE, ", ".join(LANGUAGES))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, _repeated(args))
        except UsageError as error:
            note(f"error: {error.format_message()} (see {ctx.command_path} --help)")
            raise typer.Exit(2) from None


def _repeated(args: list[str]) -> list[str]:
    """``TABLE --inputs a b`` as ``TABLE --inputs a --inputs b``. Before the table, b could be the table."""
    if not args or args[0].startswith("--"):
        return args
    result, option = list[str](), ""
    for arg in args:
        if arg.startswith("-"):
            option = arg
        elif option in LISTS and result[-1] != option:
            result.append(option)
        result.append(arg)
    return result
