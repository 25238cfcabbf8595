"""Pictures of a result: one self-contained HTML page, or the same plots as Matplotlib figures.

A result is a `Model` or anything that has `model_` and `front_`, such as a fitted estimator, with the `X` and `y` that
it was fitted to; or what `compare` or `growth.fit_study` gives.
"""

from os import PathLike
from typing import Any, Protocol

from matplotlib.figure import Figure

from fewterms.atomic import replacing
from fewterms.model import Model
from fewterms.report.fit import FitReport
from fewterms.report.page import render
from fewterms.report.plot import Plot

__all__ = ["Plot", "figures", "html", "plots", "save"]


class _Report(Protocol):
    template: str

    def plots(self) -> dict[str, Plot]: ...

    def content(self) -> dict[str, Any]: ...


def _report(result: Any, X: Any, y: Any) -> _Report:
    if isinstance(result, Model):
        return FitReport(result, [], X, y)
    if hasattr(result, "model_"):
        return FitReport(result.model_, result.front_, X, y)
    from fewterms.report.growth import GrowthReport, Study

    if isinstance(result, Study):
        return GrowthReport(result)
    from fewterms.report.comparison import Comparison, ComparisonReport

    if isinstance(result, Comparison):
        return ComparisonReport(result)
    kinds = "a fitted estimator, a Model, a comparison or a growth study"
    raise ValueError(f"a report is of {kinds}, and this {type(result).__name__} is none of them")


def plots(result: Any, X: Any = None, y: Any = None) -> dict[str, Plot]:
    """The plots of a result by title. Each can `draw` itself on Matplotlib axes of your own."""
    return _report(result, X, y).plots()


def figures(result: Any, X: Any = None, y: Any = None) -> dict[str, Figure]:
    """The plots of a result by title, as Matplotlib figures that pyplot does not know of.

    Examples
    --------
    >>> import fewterms as ft
    >>> X, y = [[1.0], [2.0], [3.0], [4.0]], [3.1, 6.3, 9.4, 12.6]
    >>> list(figures(ft.FormulaRegressor(form="a*x0").fit(X, y), X, y))
    ['Predicted against observed', 'Residuals', 'Effect of x0']
    """
    return {title: plot.figure() for title, plot in plots(result, X, y).items()}


def html(result: Any, X: Any = None, y: Any = None) -> str:
    """The report as one page that needs no other file and no network."""
    report = _report(result, X, y)
    return render(report.template, report.content())


def save(path: str | PathLike[str], result: Any, X: Any = None, y: Any = None) -> None:
    """Write the page of `html`. If that fails, a file already at `path` is left as it was."""
    page = html(result, X, y)
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
