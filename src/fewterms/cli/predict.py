"""``fewterms predict``"""

from typing import Annotated

from typer import Option

from fewterms.cli import options
from fewterms.cli.output import note
from fewterms.cli.overwriting import check_output
from fewterms.cli.reading import read

INTERVAL_HELP = "Add the ends of an interval that holds a new measurement with this chance, such as 0.9."


def predict(
    model: options.ModelPath,
    table: options.TablePath,
    out: options.Out = None,
    interval: Annotated[float | None, Option(metavar="LEVEL", help=INTERVAL_HELP)] = None,
    gradient: Annotated[bool, Option("--gradient", help="Add the slope along each input.")] = False,
    elasticity: Annotated[bool, Option("--elasticity", help="Add the % change for 1% of each input.")] = False,
    *,
    reading: options.Reading,
) -> None:
    """Write a table again with a model's predictions beside its rows."""
    from fewterms.model.file import load
    from fewterms.tables import write_table
    from fewterms.tables.predictions import predictions

    check_output("table of predictions", out, table, model)
    if interval is not None and not 0 < interval < 1:
        raise ValueError(f"--interval must be a share between 0 and 1, such as 0.9, not {interval:g}")
    loaded, source = load(model), read(table, reading)
    added, remarks = predictions(loaded, source, interval, gradient, elasticity)
    own = [source.verbatim(name).written() for name in source.names]
    write_table(out, [*source.headings, *added], [*own, *added.values()], like=source)
    for remark in remarks:
        note(remark)
