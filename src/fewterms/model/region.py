"""Where the training rows lay, as a few boxes on a coarse grid: enough to tell near from far, and no row itself."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from math import ceil, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.expression import Column, Expression, Level
from fewterms.model.parts import Input
from fewterms.model.repeats import distinct_rows

STEPS = 32  # of the grid, over a column's range
MARGIN = 3  # a row within a tenth of each column's range from a box is near it
MOST_BOXES = 64  # one bit each in a 64-bit word
FEWEST_ROWS = 8  # in a box, so that none gives a row away
ROWS_PER_AXIS = 3  # with fewer, a box in many dimensions misses most new rows from the same source
SLACK = 3.0  # n rows fall short of each end of their source by width/n, on average; a box allows a few times that

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Axis:
    """A column's range, in logarithms if it is spread over decades; or one level of a column of categories."""

    column: str
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    level: str | None = None

    @classmethod
    def spanning(cls, column: Input, values: Floats) -> "Axis":
        """In logarithms if the middle value lies well towards the geometric middle of the range."""
        low = float(values.min() if column.low is None else column.low)
        high = float(values.max() if column.high is None else column.high)
        if not 0 < 2 * low < high:
            return cls(column.name, low, high)
        middle = np.partition(values, len(values) // 2)[len(values) // 2]
        return cls(column.name, low, high, bool(middle < (low**0.5 * high**0.5 + low / 2 + high / 2) / 2))

    @property
    def leaf(self) -> Column | Level:
        return Column(self.column) if self.level is None else Level(self.column, self.level)

    @property
    def span(self) -> float:
        width = log(self.high) - log(self.low) if self.log else self.high - self.low
        return width or abs(self.high) or 1.0

    def place(self, values: NDArray[Any]) -> Floats:
        """0 at the low end of the range and 1 at the high end."""
        if self.level is not None:
            return (values == self.level).astype(float)
        with np.errstate(all="ignore"):
            return (np.log(values) - log(self.low) if self.log else values - self.low) / self.span

    def cells(self, values: NDArray[Any]) -> NDArray[np.intp]:
        """The nearest step of the grid, moved up by `STEPS`. Past a whole range on either side, all is one cell."""
        return (np.fmin(np.fmax(self.place(values), -1.0), 2.0) * STEPS + (STEPS + 0.5)).astype(np.intp)


@dataclass(frozen=True)
class Region:
    """Boxes that hold the training rows. Each has its first and last cell on each axis."""

    axes: tuple[Axis, ...]
    lows: tuple[tuple[int, ...], ...]
    highs: tuple[tuple[int, ...], ...]

    @cached_property
    def _boxes_at(self) -> NDArray[np.uint64]:
        """For each axis and cell, the boxes that reach it, as bits."""
        cells = np.arange(3 * STEPS + 1)
        inside = (np.array(self.lows)[..., None] <= cells) & (cells <= np.array(self.highs)[..., None])
        bits = np.uint64(1) << np.arange(len(self.lows), dtype=np.uint64)
        return np.bitwise_or.reduce(inside * bits[:, None, None])

    def _axes(self, leaves: Collection[Expression] | None) -> list[tuple[int, Axis]]:
        return [(index, axis) for index, axis in enumerate(self.axes) if leaves is None or axis.leaf in leaves]

    def outside(self, columns: Mapping[str, Any], rows: int, leaves: Collection[Expression] | None = None) -> Mask:
        """Which rows lie in no box, on the axes of these leaves."""
        boxes = ~np.zeros(rows, dtype=np.uint64)
        for index, axis in self._axes(leaves):
            boxes &= self._boxes_at[index][axis.cells(columns[axis.column])]
        return boxes == 0

    def distance(self, columns: Mapping[str, Any], rows: int, leaves: Collection[Expression]) -> Floats:
        """How far each row lies outside the nearest box, as the largest share of a column's range."""
        distance, far = np.zeros(rows), np.flatnonzero(self.outside(columns, rows, leaves))
        gaps = np.zeros((len(self.lows), len(far)))
        lows, highs = (np.array(self.lows) - 0.5) / STEPS - 1, (np.array(self.highs) + 0.5) / STEPS - 1
        for index, axis in self._axes(leaves) if len(far) else ():
            place = axis.place(columns[axis.column][far])
            gaps = np.fmax(gaps, np.fmax(lows[:, index, None] - place, place - highs[:, index, None]))
        distance[far] = gaps.min(axis=0)
        return np.minimum(distance, np.finfo(float).max)


def survey(axes: Iterable[Axis], columns: Mapping[str, Any], rows: int) -> Region:
    """Cut the rows into boxes, the largest first. An axis that is listed more often is cut more finely.

    Replicates count once: they say nothing more of where the next condition will lie.
    """
    counts = Counter(axes)
    if not counts:
        return Region((), ((),), ((),))
    weights = np.array(list(counts.values())) / max(counts.values())
    fewest = max(FEWEST_ROWS, ceil(ROWS_PER_AXIS * weights.sum()))
    levels = [axis.level is not None for axis in counts]
    waiting: list[tuple[float, int, Any, Any, Any, Any]] = []
    done, order = list[Any](), count()

    def add(cells: NDArray[np.int8], distinct: Mask) -> None:
        low, high = cells.min(axis=1), cells.max(axis=1)
        heappush(waiting, (-float(weights @ (high - low)), next(order), cells, distinct, low, high))

    add(
        np.array([axis.cells(columns[axis.column]) for axis in counts], dtype=np.int8).reshape(-1, rows),
        np.bincount(distinct_rows(columns, rows).first, minlength=rows) > 0,
    )
    while waiting:
        *_, cells, distinct, low, high = heappop(waiting)
        room = len(waiting) + len(done) + 1 < MOST_BOXES
        left = _cut(cells, distinct, levels, weights * (high - low), fewest) if room else None
        if left is None:
            reach = MARGIN + np.round(SLACK / distinct.sum() * np.where(levels, 0, high - low))
            done.append(np.clip([low - reach, high + reach], 1, 3 * STEPS - 1).astype(int).tolist())
        else:
            for side in (left, ~left):
                add(cells.compress(side, axis=1), distinct[side])
    return Region(tuple(counts), tuple(tuple(low) for low, _ in done), tuple(tuple(high) for _, high in done))


def _cut(cells: NDArray[np.int8], distinct: Mask, levels: list[bool], widths: Floats, fewest: int) -> Mask | None:
    """The rows on one side of the middle of the widest axis, or as near to that as leaves enough on both sides.

    Nothing lies between two levels, so a cut there shuts no new row out, and every row counts towards it.
    """
    if cells.shape[1] < 2 * fewest:
        return None
    for index in np.argsort(-widths, kind="stable"):
        if widths[index] <= 1:
            break
        line = np.sort(cells[index] if levels[index] else cells[index, distinct], kind="stable")
        if len(line) >= 2 * fewest and (first := int(line[fewest - 1])) < (last := int(line[-fewest])):
            return cells[index] <= min(max((int(line[0]) + int(line[-1])) // 2, first), last - 1)
    return None
