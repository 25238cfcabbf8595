"""The report of a fit: the chosen formula, and beside it the others of the front."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fewterms.export import LANGUAGES, to_sympy
from fewterms.export.typeset import mathml
from fewterms.model import Model
from fewterms.model.layout import Table
from fewterms.report import calculator
from fewterms.report.effects import effects
from fewterms.report.plot import DATA, FLAGGED, GUIDE, MARK, TREND, Plot, Scale, Series, dots
from fewterms.report.rows import Rows, fit_of, sample

# These keep a page within a few megabytes. A parameter takes about a kilobyte in its table and its exports.
MOST_FORMULAS = 40
MOST_PARAMETERS = 1500
OTHER_ROWS = 400  # in each plot of a formula that was not chosen


@dataclass(frozen=True)
class View:
    """One formula with the rows that its plots show."""

    model: Model
    rows: Rows
    left_out: Rows

    @cached_property
    def errors(self) -> dict[str, Plot]:
        """Predicted against observed, and the residuals."""
        target, loss, rows, wrong = self.model.target, fit_of(self.model).loss, self.rows, self.left_out
        predicted, for_wrong = rows.predicted(self.model), wrong.predicted(self.model)
        with np.errstate(all="ignore"):
            residuals = loss.scale(rows.y) - loss.scale(predicted)
            wrong_residuals = loss.scale(wrong.y) - loss.scale(for_wrong)
        observed = Scale.holding(f"observed {target}", [rows.y, predicted], may_be_log=True)
        fitted = Scale(f"predicted {target}", observed.low, observed.high, observed.log)
        ends = [observed.low, observed.high]
        difference = "ln(observed / predicted)" if loss.log else "observed \N{MINUS SIGN} predicted"
        residual = Scale.holding(difference, [residuals, -residuals])

        def plot(title: str, x: Scale, y: Scale, guide: Any, kept: Any, flagged: Any) -> Plot:
            series = [Series(ends, guide, GUIDE), dots(*kept)]
            if len(wrong):  # a gross error would flatten the plot, so it is drawn on the edge
                at_edge = (np.clip(values, s.low, s.high) for values, s in zip(flagged, (x, y), strict=True))
                series.append(Series(next(at_edge), next(at_edge), FLAGGED, "left out (on the edge if beyond it)"))
            note = f"{len(rows):,} of {rows.total:,} rows, drawn at random."
            return Plot(title, x, y, tuple(series), note * (len(rows) + len(wrong) < rows.total))

        plots = (
            plot("Predicted against observed", observed, fitted, ends, (rows.y, predicted), (wrong.y, for_wrong)),
            plot("Residuals", fitted, residual, [0, 0], (predicted, residuals), (for_wrong, wrong_residuals)),
        )
        return {plot.title: plot for plot in plots}

    @cached_property
    def effects(self) -> dict[str, Plot]:
        return effects(self.model, self.rows)

    def content(self) -> dict[str, Any]:
        """What the templates show of this formula."""
        model, expression = self.model, to_sympy(self.model)
        # The page's reader has no table to look rows up in, so the templates only count those that were left out.
        summary = model.changed(fit=replace(fit_of(model), outliers=())).summary()
        return {
            "model": model,
            "summary": summary,
            "tables": [part for part in summary.parts() if isinstance(part, Table)],
            "equations": mathml(model, expression),
            "exports": {"text": str(model)} | {name: write(model, expression) for name, write in LANGUAGES.items()},
            "errors": self.errors.values(),
            "effects": self.effects.values(),
        }


class FitReport:
    template = "fit.html"

    def __init__(self, chosen: Model, front: Sequence[Model], X: Any, y: Any) -> None:
        self.chosen = chosen
        self.front = sorted([chosen, *(model for model in front if model != chosen)], key=lambda m: m.n_parameters)
        self.shown = _affordable(chosen, self.front)
        self.view = View(chosen, *sample(chosen, self.shown, X, y))

    def plots(self) -> dict[str, Plot]:
        front = {"Error against size": self._front()} if len(self.front) > 1 else {}
        return front | self.view.errors | self.view.effects

    def content(self) -> dict[str, Any]:
        fewer = self.view.rows.take(slice(OTHER_ROWS))
        views = [self.view if m is self.chosen else View(m, fewer, self.view.left_out) for m in self.shown]
        return {
            "model": self.chosen,
            "chosen": next(index for index, view in enumerate(views) if view is self.view),
            "views": [view.content() for view in views],
            "front": self._front() if len(self.front) > 1 else None,
            "omitted": len(self.front) - len(self.shown),
            "calculator": calculator.describe(self.shown, self.view.rows),
        }

    def _front(self) -> Plot:
        sizes, errors = [model.n_parameters for model in self.front], [_error(model) for model in self.front]
        training = [fit_of(model).training_error for model in self.front]
        label = "RMS error of " + ("ln " if fit_of(self.chosen).loss.log else "") + self.chosen.target
        return Plot(
            "Error against size",
            Scale.holding("parameters", [sizes], whole=True),
            Scale.holding(label, [errors, training], may_be_log=True),
            (
                Series(sizes, training, GUIDE, "training"),
                Series(sizes, errors, TREND, "held out"),
                Series(sizes, errors, DATA),
                Series([self.chosen.n_parameters], [_error(self.chosen)], MARK, "chosen"),
            ),
        )


def _error(model: Model) -> float:
    error = fit_of(model).held_out_error
    return np.nan if error is None else error


def _affordable(chosen: Model, front: list[Model]) -> list[Model]:
    """The chosen formula, and as many of the others, smallest first, as a page has room for."""
    others = [model for model in front if model is not chosen][: MOST_FORMULAS - 1]
    costs = chosen.n_parameters + np.cumsum([model.n_parameters for model in others])
    kept = {id(model) for model, cost in zip(others, costs, strict=True) if cost <= MOST_PARAMETERS}
    return [model for model in front if model is chosen or id(model) in kept]
