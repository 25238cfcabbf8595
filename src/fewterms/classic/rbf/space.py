"""A table as points between which distances make sense."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model import Column, Level
from fewterms.model.data import Data
from fewterms.model.repeats import distinct_rows

PAPER_RADIUS = 4 / 3**0.5  # of uniform points on [-4, 4]: at this size, published distances keep their meaning
SCALE_DIGITS = 3  # scales are printed in the formula, and need not be exact
SEARCHED_ROWS = 5_000  # enough to choose a width, or the places of a few units; their weights need every row
MOST_VALUES = 250_000_000  # in one array: 2 GB


class Axis(NamedTuple):
    """One coordinate of a point: a column of numbers, or the indicator of a level, over its scale."""

    node: Column | Level
    scale: float


@dataclass(frozen=True)
class Space:
    """Training rows, with ``target = y_shift + y_scale * y``."""

    axes: tuple[Axis, ...]
    points: Floats  # (rows, axes)
    y: Floats
    y_shift: float
    y_scale: float
    weights: Floats  # their mean is 1

    @cached_property
    def radius(self) -> float:
        """The root mean square distance of the points from their mean, or 1 if they all coincide."""
        return _spread(self.points) or 1.0

    @cached_property
    def distinct(self) -> NDArray[np.intp]:
        """The first row at each place."""
        return distinct_rows(dict(enumerate(self.points.T)), len(self.points)).first

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """This many distinct points at random, or all of them if there are no more."""
        rows = self.distinct if count >= len(self.distinct) else rng.choice(self.distinct, count, replace=False)
        return self.points[rows]

    def sample(self, rng: np.random.Generator, most: int) -> tuple["Space", NDArray[np.intp]]:
        """About this many rows, weighted to stand for them all, and which they are. Heavy rows are drawn more often."""
        if len(self.y) <= most:
            return self, np.arange(len(self.y))
        chances = np.minimum(1, most / len(self.y) * (1 + self.weights) / 2)
        rows = np.flatnonzero(rng.random(len(self.y)) < chances)
        weights = self.weights[rows] / chances[rows]
        return replace(self, points=self.points[rows], y=self.y[rows], weights=weights / weights.mean()), rows


def embed(data: Data, standardise: bool, bias: bool = True) -> Space:
    """Give each column that tells rows apart an equal share of the distance, or leave it in its own units."""
    blocks = _blocks(data)
    axes, coordinates = [], [np.empty((len(data), 0))]
    for nodes, values in blocks:
        scale = float(f"{_spread(values) * len(blocks) ** 0.5 / PAPER_RADIUS:.{SCALE_DIGITS}g}") if standardise else 1.0
        axes += [Axis(node, scale) for node in nodes]
        coordinates.append(values / scale)
    shift = float(np.median(data.y)) if bias else 0.0
    y_scale = (_spread(data.y[:, None]) or 1.0) if standardise else 1.0
    return Space(
        tuple(axes), np.hstack(coordinates), (data.y - shift) / y_scale, shift, y_scale, data.relative_weights()
    )


def require_room(values: int, what: str, advice: str) -> None:
    """Refuse, before any work, an array that would be too large."""
    if values > MOST_VALUES:
        raise ValueError(f"{what} would hold {values:,} numbers, and the limit is {MOST_VALUES:,}; {advice}")


def _blocks(data: Data) -> list[tuple[list[Column | Level], Floats]]:
    """The nodes and values, of shape (rows, nodes), of each column that is neither constant nor a copy."""
    count = sum(len(column.levels or [0]) for column in data.inputs)
    require_room(len(data) * count, "the rows, with one coordinate for each level,", "use fewer rows or levels")
    blocks: dict[bytes, tuple[list[Column | Level], Floats]] = {}
    for column in data.inputs:
        values = data.columns[column.name][:, None]
        if (values == values[0]).all():
            continue
        nodes: list[Column | Level] = [Column(column.name)]
        if column.levels is not None:
            levels = column.levels[1:] if len(column.levels) == 2 else column.levels
            nodes = [Level(column.name, level) for level in levels]
            values = (values == np.array(levels, dtype=object)).astype(float)
        blocks.setdefault(values.tobytes(), (nodes, values))
    return list(blocks.values())


def _spread(values: Floats) -> float:
    """The root of the columns' total variance, without squaring a number that could overflow."""
    offsets = values - values[0]
    size = float(np.abs(offsets).max(initial=0))
    return size and size * float(np.sqrt((offsets / size).var(axis=0).sum()))
