"""The arguments and options that several commands share, as types for their parameters."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

SEED = 0  # the same command gives the same result
ALL_CORES = -1
LOSS_HELP = "auto (the default), squared, log, huber or log-huber; a threshold may follow, as in log-huber:0.001."

TablePath = Annotated[
    str, Argument(metavar="TABLE", help="A CSV, text, Excel, ODS or Parquet file, or - for standard input.")
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `fewterms fit --out` wrote.")]
Target = Annotated[str, Option("--target", metavar="COLUMN", help="The column to predict.")]
Inputs = Annotated[
    list[str] | None,
    Option("--inputs", metavar="COLUMNS", help="The columns to predict from, as a,b,c. Default: every usable one."),
]
Ignore = Annotated[list[str] | None, Option("--ignore", metavar="COLUMNS", help="Columns not to predict from.")]
Weight = Annotated[str | None, Option("--weight", metavar="COLUMN", help="How much each row counts.")]
Sd = Annotated[str | None, Option("--sd", metavar="COLUMN", help="The standard deviation of each row's target.")]
Group = Annotated[
    str | None, Option("--group", metavar="COLUMN", help="Labels of rows that share an error; held out together.")
]
MaxTerms = Annotated[int | None, Option("--max-terms", metavar="N", help="The most terms of a searched formula.")]
MaxParameters = Annotated[int | None, Option("--max-parameters", metavar="N", help="The most fitted numbers in it.")]
Effort = Annotated[float | None, Option("--effort", metavar="X", help="Multiplies each search's budget.")]
Loss = Annotated[str | None, Option("--loss", metavar="LOSS", help=LOSS_HELP)]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Jobs = Annotated[int, Option("--jobs", metavar="N", help="Cores to use; -1 is all of them.")]
Out = Annotated[Path | None, Option("--out", metavar="FILE", help="Write here, and not to standard output.")]
Report = Annotated[Path | None, Option("--report", metavar="FILE", help="Write one HTML page with plots.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


@dataclass(frozen=True)
class Reading:
    """How to read a table: the keywords of `fewterms.read_table`."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook, by name or from 1.")] = None
    header: Annotated[
        int | None, Option(metavar="ROW", min=0, help="The row that holds the column names; 0 if none does.")
    ] = None
    separator: Annotated[str | None, Option(metavar="MARK", help="Between cells: , ; | tab or space.")] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None
    missing: Annotated[
        list[str] | None, Option(metavar="MARK", help="Another mark of a missing value, such as -200. Repeatable.")
    ] = None
    measured: Annotated[
        list[float] | None, Option(metavar="NUMBER", help="A real value that looks like such a mark. Repeatable.")
    ] = None
    categories: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Columns to read as categories, whatever they hold.")
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or cp1252.")] = None


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's parameter `reading` to Typer as one option for each field of `Reading`."""
    own, added = dict(inspect.signature(command, eval_str=True).parameters), inspect.signature(Reading).parameters
    if own.pop("reading", None) is None:
        return command

    @wraps(command)
    def expanded(**values: Any) -> None:
        reading = Reading(**{name: values.pop(name) for name in added})
        command(**values, reading=reading)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (own | added).values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
