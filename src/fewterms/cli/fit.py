"""``fewterms fit``"""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fewterms.atomic import check_writable
from fewterms.cli import options
from fewterms.cli.errors import naming_rows
from fewterms.cli.fit_outcome import FitOutcome
from fewterms.cli.output import say, say_json
from fewterms.cli.overwriting import check_output
from fewterms.cli.reading import read, selected
from fewterms.cli.settings import configured
from fewterms.methods import METHODS

if TYPE_CHECKING:
    from fewterms.model import Model
    from fewterms.model.parts import Sheet
    from fewterms.tables import Table

FORM_HELP = "Fit the constants of your own formula, such as '2 + a*Re**b*Pr**(1/3)'."
CONSTRAINT_HELP = "What the formula must obey, such as 'increasing in Re'. Repeatable."
SET_HELP = "A parameter of the method's estimator, such as n_centres=8. Repeatable."
SIZE_HELP = "Take the best formula on the front with at most this many parameters, in place of the chosen one."


def fit(
    table: options.TablePath,
    target: options.Target,
    inputs: options.Inputs = None,
    ignore: options.Ignore = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the model as JSON.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = "formula",
    max_terms: options.MaxTerms = None,
    max_parameters: options.MaxParameters = None,
    effort: options.Effort = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="Stop then, with the best so far.")] = None,
    loss: options.Loss = None,
    form: Annotated[str | None, Option(metavar="FORMULA", help=FORM_HELP)] = None,
    constraints: Annotated[list[str] | None, Option("--constraint", metavar="RULE", help=CONSTRAINT_HELP)] = None,
    radial: Annotated[bool, Option("--radial", help="Try radial units beside the product units.")] = False,
    weight: options.Weight = None,
    sd: options.Sd = None,
    group: options.Group = None,
    size: Annotated[int | None, Option(metavar="N", min=1, help=SIZE_HELP)] = None,
    digits: Annotated[int | None, Option(metavar="N", min=1, help="Round to this many digits, and refit.")] = None,
    stability: Annotated[bool, Option("--stability", help="Count how often refits choose each input.")] = False,
    own: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help=SET_HELP)] = None,
    seed: options.Seed = options.SEED,
    jobs: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all of them.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="cpu or cuda.")] = None,
    checkpoint: Annotated[Path | None, Option(metavar="FILE", help="Keep the search here, to resume it.")] = None,
    *,
    reading: options.Reading,
) -> None:
    """Find a short formula for one column of a table."""
    check_output("model", out, table, checkpoint)
    check_writable(checkpoint, table)
    check_output("report", report, table, out, checkpoint)
    if form is not None and stability:
        raise ValueError("--stability checks a search's choice of inputs, and with --form there is no search")
    asked = {
        "max_terms": max_terms,
        "max_parameters": max_parameters,
        "effort": effort,
        "time_limit": time_limit,
        "loss": loss,
        "form": form,
        "constraints": constraints or None,
        "radial": radial or None,
        "n_jobs": jobs,
        "device": device,
        "checkpoint": checkpoint and str(checkpoint),
    }
    estimator = configured(
        method, asked, own or (), random_state=seed, n_jobs=options.ALL_CORES, verbose=sys.stderr.isatty()
    )
    source = read(table, reading)
    if form is not None:
        inputs = _columns_of(form, source, inputs, ignore)
    data = selected(source, target, aside=as_json, inputs=inputs, ignore=ignore, weight=weight, sd=sd, group=group)
    sheet = source.sheet(data.X)
    del source  # a large file's text need not stay in memory through the search
    rows: dict[str, Any] = {"X": data.X, "y": data.y, "sample_weight": data.weights, "groups": data.groups}
    with naming_rows(data.rows):
        try:
            estimator.fit(**rows)
        except KeyboardInterrupt:
            if not hasattr(estimator, "model_"):  # nothing had been found yet
                raise
        chosen = estimator.model_ if size is None else _of_size(estimator.front_, size)
        model = chosen if digits is None else chosen.rounded(digits, **rows)
    model = _placed(model, sheet, data.rows)
    outcome = FitOutcome(data, method, seed, model, chosen, estimator.front_, estimator.stopped_)
    try:
        if out is not None:
            model.save(out)
        if report is not None:
            from fewterms.report import save

            others = [_placed(other, sheet, data.rows) for other in estimator.front_ if other is not chosen]
            save(report, SimpleNamespace(model_=model, front_=others), data.X, data.y)
        if stability and outcome.stopped != "interrupt":
            from fewterms.stability import stability as resample

            with suppress(KeyboardInterrupt):
                outcome.stability = resample(estimator, **rows, random_state=seed)
    finally:  # whatever goes wrong after the search, its result is shown
        if as_json:
            say_json(outcome.to_dict())
        else:
            outcome.say()
    if out is not None and not as_json:
        say(f"\nSaved the model as {out}.")
    if report is not None and not as_json:
        say(f"\nWrote the report to {report}.")


def _columns_of(form: str, source: Table, inputs: list[str] | None, ignore: list[str] | None) -> list[str]:
    """The columns that a form names, so that a gap in another costs no row."""
    from fewterms.form import columns_named

    named = columns_named(form, source.names)
    allowed = set(source.find_all(inputs) if inputs else source.names) - set(source.find_all(ignore or ()))
    if barred := [name for name in named if name not in allowed]:
        raise ValueError(f"--form uses the column {barred[0]!r}, which --inputs or --ignore leaves out")
    return named


def _placed(model: Model, sheet: Sheet, rows: Any) -> Model:
    """The model with its place in the file, whose `rows` it was fitted to."""
    outliers = rows[list(model.fit.outliers if model.fit else ())].tolist()
    return replace(model, sheet=replace(sheet, outliers=tuple(outliers)))


def _of_size(front: list[Model], size: int) -> Model:
    if front[0].n_parameters > size:
        raise ValueError(f"--size is {size}, and the smallest formula found has {front[0].n_parameters} parameters")
    return [model for model in front if model.n_parameters <= size][-1]
