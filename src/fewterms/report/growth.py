"""The report of a growth study: each curve with its fit, then the secondary models."""

from typing import Any

import numpy as np
import pandas as pd

from fewterms.growth import Curve, Secondary, Study
from fewterms.growth.curve import NUMBERS
from fewterms.model.layout import Table
from fewterms.model.sample import scattered
from fewterms.report.fit import FitReport
from fewterms.report.plot import DATA, FORMULA, GUIDE, HELD_OUT, Plot, Scale, Series, dots

MOST_CURVES = 600  # on a page; each takes about 4 kB
MOST_POINTS = 100_000  # of all curves together
LINE_POINTS = 100
LEAST_HEIGHT = 1.0  # of a plot, in logarithms


class GrowthReport:
    template = "growth.html"

    def __init__(self, study: Study) -> None:
        self.study = study
        self.names = [_name(number, labels) for number, labels in enumerate(study.labels.to_dict("index").values(), 1)]
        self.unit = study.curves[0].unit
        self.fits = {name: FitReport(s.model, [], s.conditions, s.observed) for name, s in study.secondary.items()}

    def plots(self) -> dict[str, Plot]:
        plots = {plot.title: plot for plot in self._curves(len(self.names))}
        for name, secondary in self.study.secondary.items():
            own = [_held_out(name, secondary), *self.fits[name].view.effects.values()]
            plots |= {f"{name}: {plot.title}": plot for plot in own}
        return plots

    def content(self) -> dict[str, Any]:
        rows = [
            [name, *(_estimate(curve, number) for number in NUMBERS), curve.shape or "", "; ".join(curve.reasons)]
            for name, curve in zip(self.names, self.study.curves[:MOST_CURVES], strict=False)
        ]
        return {
            "study": self.study,
            "unit": self.unit,
            "fitted": sum(curve.model is not None for curve in self.study.curves),
            "curves": self._curves(MOST_CURVES),
            "numbers": Table(["curve", *NUMBERS, "shape", "reason"], rows),
            "secondary": {
                name: self.fits[name].view.content() | secondary.to_dict() | {"held_out": _held_out(name, secondary)}
                for name, secondary in self.study.secondary.items()
            },
        }

    def _curves(self, most: int) -> list[Plot]:
        curves = self.study.curves[:most]
        label = self.study.count if self.study.scale == self.unit else f"{self.unit} {self.study.count}"

        def plot(name: str, curve: Curve) -> Plot:
            shown = scattered(len(curve.time), MOST_POINTS // max(len(curves), 50))
            series = [dots(curve.time[shown], curve.log_count[shown])]
            if curve.model is not None:
                times = np.linspace(curve.time.min(), curve.time.max(), LINE_POINTS)
                series.append(Series(times, curve.predict(times), FORMULA))
            least = curve.log_count[:1] + LEAST_HEIGHT  # so that a curve that did not grow looks flat
            y = Scale.holding(label, [least, *(part.y for part in series)])
            facts = [f"{n}\xa0{_brief(getattr(curve, n), 3)}" for n in NUMBERS if getattr(curve, n) is not None]
            note = "; ".join(filter(None, [", ".join(facts), *curve.reasons]))
            return Plot(name, Scale.holding(self.study.time, [curve.time]), y, tuple(series), note)

        return [plot(name, curve) for name, curve in zip(self.names, curves, strict=False)]


def _name(number: int, labels: dict[Any, Any]) -> str:
    known = {name: value for name, value in labels.items() if pd.notna(value)}
    parts = (f"{name} {value:.12g}" if isinstance(value, float) else f"{name} {value}" for name, value in known.items())
    return f"{number}. {', '.join(parts)}" if known else "Growth curve"


def _estimate(curve: Curve, number: str) -> str:
    value = getattr(curve, number)
    return "" if value is None else f"{_brief(value, 4)} ± {_brief(curve.standard_errors[number], 2)}"


def _brief(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def _held_out(name: str, secondary: Secondary) -> Plot:
    fitted = secondary.model.predict(secondary.conditions)
    values = [secondary.observed, fitted, secondary.held_out]
    x, y = Scale.holding(f"observed {name}", values), Scale.holding(f"predicted {name}", values)
    series = (
        Series([x.low, x.high], [x.low, x.high], GUIDE),
        Series(secondary.observed, fitted, DATA, "fitted"),
        Series(secondary.observed, secondary.held_out, HELD_OUT, "conditions left out"),
    )
    return Plot("Predicted against observed", x, y, series)
