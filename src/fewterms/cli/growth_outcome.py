"""The result of ``fewterms growth``, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fewterms.cli.output import say, say_table
from fewterms.growth import Curve, Study
from fewterms.model.columns import RowError

PREDICTED_TIMES = 13


@dataclass
class GrowthOutcome:
    study: Study
    wanted: list[dict[str, Any]]  # the conditions to predict a curve for
    y_start: float | None

    def to_dict(self) -> dict[str, Any]:
        study, units = self.study, _units(self.study)
        return {
            "units": units,
            "curves": study.table().to_dict("records"),
            "secondary": {name: secondary.to_dict() for name, secondary in study.secondary.items()},
            "no_secondary": study.reasons,
            "predictions": [
                {"conditions": values, **{name: getattr(curve, name) for name in units}, "reasons": curve.reasons}
                | dict(zip(("time", "log_count"), _points(study, curve), strict=True))
                for values, curve in self._predictions()
            ],
        }

    def say(self, each_curve: bool) -> None:
        _say_curves(self.study, each_curve)
        _say_secondary(self.study)
        for values, curve in self._predictions():
            _say_prediction(self.study, values, curve)

    def _predictions(self) -> Iterator[tuple[dict[str, Any], Curve]]:
        try:
            for values in self.wanted:
                yield values, self.study.predict(values, self.y_start)
        except RowError as error:  # there is no row to name
            raise ValueError(f"cannot predict for these conditions: {error.reason}") from None


def _points(study: Study, curve: Curve) -> tuple[list[float], list[float]]:
    """A predicted curve at even times, until a little past its plateau or else the study's last sample."""
    if curve.rate is None or curve.y_start is None:
        return [], []
    end = max(own.time.max(initial=0) for own in study.curves)
    if curve.y_end is not None:
        end = 1.5 * ((curve.lag or 0) + (curve.y_end - curve.y_start) / curve.rate)
    times = float(f"{end / (PREDICTED_TIMES - 1):.2g}") * np.arange(PREDICTED_TIMES)
    return times.tolist(), curve.predict(times).tolist()


def _label(cell: Any) -> str:
    return "" if pd.isna(cell) else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _units(study: Study) -> dict[str, str]:
    unit, time = study.curves[0].unit, study.time
    return {"lag": f"units of {time}", "rate": f"{unit} per unit of {time}", "y_start": unit, "y_end": unit}


def _say_curves(study: Study, each_curve: bool) -> None:
    def shown(curve: Curve, name: str) -> str:
        value = getattr(curve, name)
        return "" if value is None else f"{value:.4g} ({curve.standard_errors[name]:.2g})"

    units, rated = _units(study), sum(curve.rate is not None for curve in study.curves)
    say(f"Curves: {len(study.curves):,}, of which {rated:,} with a growth rate.")
    say(f"Levels are in {units['y_end']}, the rate in {units['rate']}, and the lag in {units['lag']}.")
    if each_curve:
        say("Standard errors are in brackets.\n")
        labels = study.labels.to_numpy(dtype=object)
        rows = (
            [*map(_label, own), *(shown(curve, name) for name in units), "; ".join(curve.reasons)]
            for own, curve in zip(labels, study.curves, strict=True)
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
