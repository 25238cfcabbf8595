"""``fewterms compare``"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fewterms.cli import options
from fewterms.cli.errors import naming_rows
from fewterms.cli.output import say, say_json
from fewterms.cli.overwriting import check_output
from fewterms.cli.reading import read, selected

if TYPE_CHECKING:
    from fewterms.compare import Comparison
    from fewterms.tables import Selection

METHODS_HELP = "As a,b,c: line, quadratic, boosting, or any method of `fit`. Default: formula,line,quadratic,boosting."
SPLIT_HELP = "random: a new split each run. largest:COLUMN: test on its largest values. fixed: one random split."


def compare(
    table: options.TablePath,
    target: options.Target,
    inputs: options.Inputs = None,
    ignore: options.Ignore = None,
    weight: options.Weight = None,
    sd: options.Sd = None,
    group: options.Group = None,
    methods: Annotated[list[str] | None, Option("--methods", "--method", metavar="NAMES", help=METHODS_HELP)] = None,
    forms: Annotated[
        list[str] | None, Option("--form", metavar="FORMULA", help="Your own formula, such as 'a*x**b'. Repeatable.")
    ] = None,
    split: Annotated[str, Option(metavar="HOW", help=SPLIT_HELP)] = "random",
    repeats: Annotated[int, Option(metavar="N", help="Runs of each method.")] = 10,
    test_size: Annotated[float, Option(metavar="SHARE", help="The share to test on.")] = 0.2,
    margin: Annotated[
        float, Option(metavar="SHARE", help="How much larger a formula's RMSE may be and still be good enough.")
    ] = 0.1,
    loss: options.Loss = None,
    effort: options.Effort = None,
    max_terms: options.MaxTerms = None,
    max_parameters: options.MaxParameters = None,
    seed: options.Seed = options.SEED,
    jobs: options.Jobs = options.ALL_CORES,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the runs to the workers of this Dask scheduler.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Is a formula good enough for this table? Run several methods on the same splits."""
    from fewterms import compare as comparing
    from fewterms.compare.contenders import DEFAULT_METHODS

    check_output("report", report, table)
    source = read(table, reading)
    data = selected(source, target, aside=as_json, inputs=inputs, ignore=ignore, weight=weight, sd=sd, group=group)
    kind, colon, column = split.partition(":")
    settings = {"loss": loss, "effort": effort, "max_terms": max_terms, "max_parameters": max_parameters}
    with naming_rows(data.rows), _workers(scheduler):
        result = comparing.compare(
            data.X,
            data.y,
            [name.strip() for names in methods for name in names.split(",")] if methods else DEFAULT_METHODS,
            forms=forms or (),
            split=kind + colon + source.find(column) if column else split,
            repeats=repeats,
            test_size=test_size,
            sample_weight=data.weights,
            groups=data.groups,
            margin=margin,
            settings={name: value for name, value in settings.items() if value is not None},
            n_jobs=jobs,
            random_state=seed,
            verbose=sys.stderr.isatty(),
        )
    if as_json:
        say_json(_plain(result, data))
    else:
        say(result)
    if report is not None:
        from fewterms.report import save

        save(report, result)


def _plain(result: "Comparison", data: "Selection") -> dict[str, Any]:
    """The result as plain data, with rows named by their numbers in the file."""
    plain = result.to_dict()
    for method in plain["methods"]:
        for run in method["runs"]:
            run["undefined"] = data.rows[list(run["undefined"])]
    return {**plain, "table": data.to_dict()}


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    with Client(scheduler), parallel_config(backend="dask"):
        yield
