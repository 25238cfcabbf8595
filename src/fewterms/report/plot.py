"""A plot as plain data. Matplotlib draws it for Python, and `svg` draws the same for the page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from fewterms.arrays import Floats
from fewterms.export.names import shortened

PADDING = 0.05  # of the range, at each end of an axis
DECADES = 30  # positive values that span this factor and crowd at the low end get a logarithmic axis
MOST_TICKS = 6
CROWD = 150  # more dots than this are drawn smaller and fainter


class Style(NamedTuple):
    colour: str
    size: float  # a dot's diameter or a line's width, in points
    joined: bool = False
    dashed: bool = False
    opacity: float = 1.0


BLUE, ORANGE, GREY, RED = "#2563a8", "#d9620f", "#8a94a0", "#c0263c"
DATA = Style(BLUE, 4.5, opacity=0.75)
CROWDED = Style(BLUE, 2.8, opacity=0.35)
FORMULA = Style(ORANGE, 1.8, joined=True)
MARK = Style(ORANGE, 7.0)
HELD_OUT = Style(ORANGE, 3.5, opacity=0.75)
TREND = Style(BLUE, 1.4, joined=True)
GUIDE = Style(GREY, 1.0, joined=True, dashed=True)
FLAGGED = Style(RED, 5.0)


def dots(x: Any, y: Any) -> Series:
    """Rows of data."""
    return Series(x, y, CROWDED if len(x) > CROWD else DATA)


@dataclass(frozen=True)
class Series:
    x: Any
    y: Any
    style: Style
    label: str = ""


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`. One of categories has them at 0, 1, 2 and on."""

    label: str
    low: float
    high: float
    log: bool = False
    categories: tuple[str, ...] = ()
    whole: bool = False

    @classmethod
    def holding(cls, label: str, values: Iterable[Any], *, may_be_log: bool = False, whole: bool = False) -> Scale:
        """An axis with room for all the finite ones among these arrays of values."""
        shown = np.concatenate([np.ravel(part) for part in values])
        shown = shown[np.isfinite(shown)]
        low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0.0, 1.0)
        if may_be_log and 0 < low * DECADES < high and np.median(shown) < high / 4:
            room = np.exp(PADDING * (np.log(high) - np.log(low)))
            return cls(label, low / room, high * room, log=True)
        room = max(PADDING * (high - low), 1e-12 * abs(high)) if low < high else (1.0 if whole else abs(high) / 10 or 1)
        return cls(label, low - room, high + room, whole=whole)

    @classmethod
    def listing(cls, label: str, categories: Sequence[str]) -> Scale:
        return cls(label, -0.5, len(categories) - 0.5, categories=tuple(categories))

    def place(self, values: Any) -> Floats:
        """0 at the low end and 1 at the high end."""
        with np.errstate(all="ignore"):
            at, low, high = map(np.log if self.log else np.asarray, (values, self.low, self.high))
            return (at - low) / (high - low)

    def ticks(self) -> dict[float, str]:
        """Round values on the axis, each with its text."""
        if self.categories:
            return {float(index): shortened(name, 24) for index, name in enumerate(self.categories)}
        if self.log:
            locator: Any = LogLocator(subs=(1, 3) if self.high < 300 * self.low else (1,), numticks=MOST_TICKS)
        else:
            locator = MaxNLocator(MOST_TICKS, steps=(1, 2, 2.5, 5, 10), integer=self.whole)
        values = [float(v) for v in locator.tick_values(self.low, self.high) if self.low <= v <= self.high]
        return {value: _tick(value) for value in values}


def _tick(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        text = f"{value + 0.0:.13g}"
    else:
        text = np.format_float_scientific(value, 12, trim="-", exp_digits=1).replace("+", "")
    return text.replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Plot:
    """One plot of a report. `figure` gives it as a Matplotlib figure, and `draw` puts it on axes of your own."""

    title: str
    x: Scale
    y: Scale
    series: tuple[Series, ...]
    note: str = ""

    def figure(self) -> Figure:
        """A new figure, unknown to pyplot, so that it needs no display and no closing."""
        figure = Figure(figsize=(4.8, 3.8), layout="constrained")
        self.draw(figure.add_subplot())
        return figure

    def draw(self, axes: Axes) -> None:
        for series in self.series:
            colour, size, joined, dashed, opacity = series.style
            shape: dict[str, Any] = {"marker": "o", "markersize": size, "markeredgewidth": 0, "linestyle": ""}
            if joined:
                shape = {"linewidth": size, "linestyle": "--" if dashed else "-"}
            axes.plot(series.x, series.y, color=colour, alpha=opacity, label=series.label or None, **shape)
        axes.set(xscale="log" if self.x.log else "linear", yscale="log" if self.y.log else "linear")
        axes.set(xlim=(self.x.low, self.x.high), ylim=(self.y.low, self.y.high))
        verbatim: dict[str, Any] = {"parse_math": False, "usetex": False}  # a name may hold dollar signs
        for axis, scale in ((axes.xaxis, self.x), (axes.yaxis, self.y)):
            ticks = scale.ticks()
            axis.set_ticks(list(ticks), list(ticks.values()), **verbatim)
            axis.set_ticks([], minor=True)
            axis.set_label_text(shortened(scale.label), **verbatim)
        axes.set_title(shortened(self.title), loc="left", **verbatim)
        axes.grid(color="#e6e9ed")
        axes.spines[["top", "right"]].set_visible(False)
        if any(series.label for series in self.series):
            axes.legend(frameon=False)
