"""The geometry of a plot on the page. Matplotlib would take a minute over the hundreds of plots of a front.

Dots are rounded to the drawing's grid and sorted, so the page holds neither exact values nor the order of the rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.report.plot import Plot, Series

WIDTH, HEIGHT = 720, 520  # about two units to a pixel
TOP, RIGHT, BOTTOM = 14, 700, 436
LABEL = 46  # the room for the vertical axis's label
LETTER = 12  # the width of a character of a tick's text
LAYERS = 6  # the dots of one path do not darken each other, so density needs several


class Drawing:
    """A plot in the coordinates of an SVG."""

    width, height, top, right, bottom = WIDTH, HEIGHT, TOP, RIGHT, BOTTOM

    def __init__(self, plot: Plot) -> None:
        self.plot = plot
        y_ticks, x_ticks = plot.y.ticks(), plot.x.ticks()
        self.left = LABEL * bool(plot.y.label) + LETTER * (1 + max([3, *map(len, y_ticks.values())]))
        self.y_ticks = [(round(self.y(value)), text) for value, text in y_ticks.items()]
        room = max(4, (RIGHT - self.left) // (LETTER * max(len(x_ticks), 1)))
        if plot.x.categories:
            x_ticks = {at: text if len(text) <= room else text[: room - 1] + "…" for at, text in x_ticks.items()}
        self.x_ticks = [(round(self.x(value)), text) for value, text in x_ticks.items()]

    def x(self, values: Any) -> Any:
        return self.left + (RIGHT - self.left) * self.plot.x.place(values)

    def y(self, values: Any) -> Any:
        return BOTTOM - (BOTTOM - TOP) * self.plot.y.place(values)

    def paths(self, series: Series) -> list[str]:
        """The outlines of a series. A dot is a line of no length with round ends."""
        points: NDArray[Any] = np.column_stack([self.x(series.x), self.y(series.y)])
        inside = np.all((points >= (self.left - 1, TOP - 1)) & (points <= (RIGHT + 1, BOTTOM + 1)), axis=1)
        if series.style.joined:
            pens = np.where(np.append(False, inside[:-1]), " ", "M")[inside].tolist()
            return ["".join(f"{pen}{x:.1f} {y:.1f}" for pen, (x, y) in zip(pens, points[inside].tolist(), strict=True))]
        x, y = points[inside].round().astype(int).T
        marks = [f"M{cell // HEIGHT} {cell % HEIGHT}h0" for cell in np.sort(x * HEIGHT + y).tolist()]
        return ["".join(marks[layer::LAYERS]) for layer in range(min(LAYERS, len(marks)))]
