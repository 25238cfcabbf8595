"""``fewterms predict``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewterms.cli import options
from fewterms.cli.files import check_output
from fewterms.cli.output import note
from fewterms.cli.reading import read

INTERVAL_HELP = "Add the ends of an interval that holds a new measurement with this chance, such as 0.9."


def predict(
    model: options.ModelPath,
    table: options.TablePath,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, and not to standard output.")] = None,
    interval: Annotated[float | None, Option(metavar="LEVEL", help=INTERVAL_HELP)] = None,
    gradient: Annotated[bool, Option("--gradient", help="Add the slope along each input.")] = False,
    elasticity: Annotated[bool, Option("--elasticity", help="Add the % change for 1% of each input.")] = False,
    *,
    reading: options.Reading,
) -> None:
    """Write a table again with a model's predictions beside its rows."""
    from fewterms.model.file import load
    from fewterms.tables.predictions import predictions
    from fewterms.tables.write import check_text_path, write_table

    check_output("table of predictions", out, table, model)
    check_text_path(out)
    if interval is not None and not 0 < interval < 1:
        raise ValueError(f"--interval must be a share between 0 and 1, such as 0.9, not {interval:g}")
    loaded, source = load(model), read(table, reading)
    added, remarks = predictions(loaded, source, interval, gradient, elasticity)
    own = [source.verbatim(name).written() for name in source.names]
    write_table(
        out, [*source.headings, *added], [*own, *added.values()], source.dialect, source.conventions.mark_to_write
    )
    for remark in remarks:
        note(remark)
