"""``fewterms growth``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fewterms.cli import options
from fewterms.cli.errors import naming_rows
from fewterms.cli.files import check_output
from fewterms.cli.output import note, say, say_json, say_table
from fewterms.cli.reading import read

if TYPE_CHECKING:
    import pandas as pd

    from fewterms.growth import Curve, Study
    from fewterms.tables import Table

SCALE_HELP = "What the count column holds: count, log10, ln or od. Required, because it is never guessed."
PREDICT_HELP = "Predict the curve for new conditions, such as 'temperature=12,pH=6.5'. Repeatable."
PREDICTED_TIMES = 13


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
    start: Annotated[
        float | None, Option(metavar="LEVEL", help="The initial log count of predictions. Default: the median.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each curve, as CSV.")] = None,
    models: Annotated[
        str | None, Option(metavar="PREFIX", help="Save the formulas as PREFIX-ln_lag.json, -rate.json, -y_end.json.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML page with every curve.")] = None,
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

    from fewterms.growth.study import RESPONSES, fit_study
    from fewterms.tables.write import check_text_path, write_table

    files = {name: Path(f"{models}-{name}.json") for name in RESPONSES} if models else {}
    outputs = [out, report, *files.values()]
    for index, kind in enumerate(["table of curves", "report", *["model"] * len(files)]):
        check_output(kind, outputs[index], table, *outputs[:index])
    check_text_path(out)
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
    fitted = study.table()
    if out:
        write_table(
            out,
            list(fitted),
            (_cells(fitted[name]) for name in fitted),
            source.dialect,
            source.conventions.mark_to_write,
        )
    for name in files.keys() & study.secondary.keys():
        study.secondary[name].model.save(files[name])
    if report:
        from fewterms.report import save

        save(report, study)
    if as_json:
        say_json(_plain(study, [(values, _predicted(study, values, start)) for values in wanted]))
        return
    _say_curves(study, listing=out is None)
    _say_secondary(study)
    for values in wanted:
        _say_prediction(study, values, _predicted(study, values, start))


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


def _predicted(study: Study, values: dict[str, Any], start: float | None) -> Curve:
    from fewterms.model.columns import RowError

    try:
        return study.predict(values, start)
    except RowError as error:  # there is no row to name
        raise ValueError(f"cannot predict for these conditions: {error.reason}") from None


def _points(study: Study, curve: Curve) -> tuple[list[float], list[float]]:
    """A predicted curve at even times, until a little past its plateau or else the study's last sample."""
    import numpy as np

    if curve.rate is None or curve.y_start is None:
        return [], []
    end = max(own.time.max(initial=0) for own in study.curves)
    if curve.y_end is not None:
        end = 1.5 * ((curve.lag or 0) + (curve.y_end - curve.y_start) / curve.rate)
    times = float(f"{end / (PREDICTED_TIMES - 1):.2g}") * np.arange(PREDICTED_TIMES)
    return times.tolist(), curve.predict(times).tolist()


def _cells(column: pd.Series) -> list[Any]:
    return column.astype(object).where(column.notna(), None).tolist()


def _label(cell: Any) -> str:
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _units(study: Study) -> dict[str, str]:
    unit, time = study.curves[0].unit, study.time
    return {"lag": f"units of {time}", "rate": f"{unit} per unit of {time}", "y_start": unit, "y_end": unit}


def _plain(study: Study, predictions: list[tuple[dict[str, Any], Curve]]) -> dict[str, Any]:
    fitted, units = study.table(), _units(study)
    return {
        "units": units,
        "curves": [
            dict(zip(fitted, row, strict=True)) for row in zip(*(_cells(fitted[n]) for n in fitted), strict=True)
        ],
        "secondary": {name: secondary.to_dict() for name, secondary in study.secondary.items()},
        "no_secondary": study.reasons,
        "predictions": [
            {"conditions": values, **{name: getattr(curve, name) for name in units}, "reasons": curve.reasons}
            | dict(zip(("time", "log_count"), _points(study, curve), strict=True))
            for values, curve in predictions
        ],
    }


def _say_curves(study: Study, listing: bool) -> None:
    def shown(curve: Curve, name: str) -> str:
        value = getattr(curve, name)
        return "" if value is None else f"{value:.4g} ({curve.standard_errors[name]:.2g})"

    units, rated = _units(study), sum(curve.rate is not None for curve in study.curves)
    say(f"Curves: {len(study.curves):,}, of which {rated:,} with a growth rate.")
    say(f"Levels are in {units['y_end']}, the rate in {units['rate']}, and the lag in {units['lag']}.")
    if listing:
        say("Standard errors are in brackets.\n")
        labels = [_cells(study.labels[name]) for name in study.labels]
        rows = (
            [
                *(_label(cells[i]) for cells in labels),
                *(shown(c, n) for n in units),
                "; ".join(c.reasons),
            ]
            for i, c in enumerate(study.curves)
        )
        say_table([*study.labels, *units, "reason"], rows)


def _say_secondary(study: Study) -> None:
    for name, secondary in study.secondary.items():
        facts = secondary.to_dict()
        say(f"\n{name} = {facts['formula']}")
        say(
            f"  SEP {facts['sep']:.2f}% on conditions left out, and {facts['training_sep']:.2f}% "
            f"on the {facts['curves']:,} curves at {facts['conditions']:,} conditions that it was fitted to."
        )
        if facts["not_predicted"]:
            say(
                f"  The first leaves out {facts['not_predicted']:,} curves that the other conditions could not predict."
            )
    for name, reason in study.reasons.items():
        say(f"\nNo formula for {name}: {reason}.")


def _say_prediction(study: Study, values: dict[str, Any], curve: Curve) -> None:
    numbers = [f"{name} {value:.4g}" for name in _units(study) if (value := getattr(curve, name)) is not None]
    say(f"\nPredicted for {', '.join(f'{name} = {_label(value)}' for name, value in values.items())}:")
    say("; ".join([*numbers, *curve.reasons]))
    if curve.model:
        rows = ((f"{t:g}", f"{level:.3f}") for t, level in zip(*_points(study, curve), strict=True))
        say_table([study.time, curve.model.target], rows)
