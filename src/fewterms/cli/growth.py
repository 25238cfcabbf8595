"""``fewterms growth``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fewterms.cli import options
from fewterms.cli.errors import naming_rows
from fewterms.cli.output import note, say_json
from fewterms.cli.overwriting import check_output
from fewterms.cli.reading import read

if TYPE_CHECKING:
    import pandas as pd

    from fewterms.tables import Table

SCALE_HELP = "What the count column holds: count, log10, ln or od. Required, because it is never guessed."
PREDICT_HELP = "Predict the curve for new conditions, such as 'temperature=12,pH=6.5'. Repeatable."
START_HELP = "The initial log count of predictions. Default: the median."


def growth(
    table: options.TablePath,
    time: Annotated[str, Option("--time", metavar="COLUMN", help="The time since inoculation.")],
    count: Annotated[str, Option("--count", metavar="COLUMN", help="The population.")],
    scale: Annotated[str | None, Option("--scale", metavar="KIND", help=SCALE_HELP)] = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMNS", help="What tells one curve from another.")] = None,
    conditions: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Fit ln lag, rate and end level to these, as a,b,c.")
    ] = None,
    predict: Annotated[list[str] | None, Option(metavar="VALUES", help=PREDICT_HELP)] = None,
    y_start: Annotated[float | None, Option("--y-start", "--start", metavar="LEVEL", help=START_HELP)] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each curve, as CSV.")] = None,
    models: Annotated[
        str | None, Option(metavar="PREFIX", help="Save the formulas as PREFIX-ln_lag.json, -rate.json, -y_end.json.")
    ] = None,
    report: options.Report = None,
    effort: Annotated[float, Option(metavar="X", help="Multiplies each search's budget.")] = 1.0,
    seed: options.Seed = options.SEED,
    jobs: options.Jobs = options.ALL_CORES,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Fit Baranyi and Roberts' model to each growth curve, and its numbers to the conditions."""
    if scale is None:
        raise ValueError("say what the count column holds: --scale count, log10, ln or od")
    if (predict or models) and not conditions:
        raise ValueError("--predict and --models need --conditions")
    import pandas as pd

    from fewterms.cli.growth_outcome import GrowthOutcome
    from fewterms.growth.study import RESPONSES, fit_study
    from fewterms.tables import write_table

    files = {name: Path(f"{models}-{name}.json") for name in RESPONSES} if models else {}
    outputs = [out, report, *files.values()]
    for index, kind in enumerate(["table of curves", "report", *["model"] * len(files)]):
        check_output(kind, outputs[index], table, *outputs[:index])
    source = read(table, reading)
    time, count = source.find(time), source.find(count)
    by, conditions = source.find_all(by or ()), source.find_all(conditions or ())
    columns = {name: source.labels(name) for name in by} | {name: source.input(name) for name in conditions}
    frame = pd.DataFrame(columns | {name: source.numbers(name) for name in (time, count)})
    wanted = [_conditions(text, source, frame[conditions]) for text in predict or ()]
    for remark in source.remarks([time, count, *conditions], by):
        note(remark)
    if incomplete := int(frame[[time, count]].isna().any(axis=1).sum()):
        note(f"Left out {incomplete:,} of {len(frame):,} rows, which lack a time or a count.")

    roles: dict[str, Any] = {"time": time, "count": count, "scale": scale, "by": by, "conditions": conditions}
    with naming_rows(source.rows):
        study = fit_study(frame, **roles, random_state=seed, effort=effort, n_jobs=jobs)
    if out:
        fitted = study.table()
        write_table(out, list(fitted), (fitted[name] for name in fitted), like=source)
    for name, path in files.items():
        if name in study.secondary:
            study.secondary[name].model.save(path)
        elif path.is_file():  # it would pass for this study's, and be used together with the new ones
            path.unlink()
            note(f"Removed {path}, which is from an earlier run: this study has no formula for {name}.")
    if report:
        from fewterms.report import save

        save(report, study)
    outcome = GrowthOutcome(study, wanted, y_start)
    if as_json:
        say_json(outcome.to_dict())
    else:
        outcome.say(each_curve=out is None)


def _conditions(text: str, source: Table, known: pd.DataFrame) -> dict[str, Any]:
    """Read ``a=1,b=2``, before any time is spent on fitting."""
    values: dict[str, Any] = {}
    for part in text.split(","):
        name, equals, value = (piece.strip() for piece in part.rpartition("="))
        if not equals or (name := source.find(name)) not in known:
            raise ValueError(f"--predict takes a value for each condition, as NAME=VALUE, and not {part!r}")
        try:
            values[name] = value if known[name].dtype == "category" else float(value)
        except ValueError:
            raise ValueError(f"--predict needs a number for {name!r}, and not {value!r}") from None
    if missing := [name for name in known if name not in values]:
        raise ValueError(f"--predict {text!r} lacks a value for {missing[0]!r}")
    return values
