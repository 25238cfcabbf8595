"""The report of a comparison: the methods' errors side by side."""

from typing import Any

import numpy as np

from fewterms.compare import Comparison
from fewterms.compare.result import SCORES
from fewterms.export import to_sympy
from fewterms.export.typeset import mathml
from fewterms.report.plot import DATA, MARK, Plot, Scale, Series

LARGEST_SHOWN = 30  # parameters of a formula that is still worth reading
SPREAD = 0.18  # of a method's runs around its line, so that equal ones stay apart


class ComparisonReport:
    template = "comparison.html"

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    def plots(self) -> dict[str, Plot]:
        plots = (self._plot("rmse", "Smaller is better."), self._plot("r2", "Larger is better; 1 is exact."))
        return {plot.title: plot for plot in plots}

    def content(self) -> dict[str, Any]:
        firsts = {method.name: method.runs[0].model for method in self.comparison.methods}
        return {
            "comparison": self.comparison,
            "plots": self.plots().values(),
            "scores": self.comparison.score_table(),
            "differences": self.comparison.difference_table(),
            "formulas": {
                name: mathml(model, to_sympy(model))
                for name, model in firsts.items()
                if model is not None and model.n_parameters <= LARGEST_SHOWN
            },
        }

    def _plot(self, score: str, note: str) -> Plot:
        """A line for each method, with the most accurate on top."""
        methods = sorted(self.comparison.methods, key=lambda m: -np.nan_to_num(m.summary().mean, nan=np.inf))
        values = [getattr(run, score) for method in methods for run in method.runs]
        lines = [line + np.linspace(-SPREAD, SPREAD, len(method.runs)) for line, method in enumerate(methods)]
        return Plot(
            f"{SCORES[score]} on the test rows",
            Scale.holding(f"{SCORES[score]} of {self.comparison.target}", [values], may_be_log=score == "rmse"),
            Scale.listing("", [method.name for method in methods]),
            (
                Series(values, np.concatenate(lines), DATA, "one run"),
                Series([method.summary(score).mean for method in methods], np.arange(len(methods)), MARK, "mean"),
            ),
            note,
        )
