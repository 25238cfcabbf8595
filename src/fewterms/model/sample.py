"""The rows that a fit is judged on: all of a small table, and of a large one a sample that keeps its rare corners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model.data import NEGLIGIBLE, Data
from fewterms.model.expression import Level
from fewterms.model.model import Model
from fewterms.model.program import parts
from fewterms.model.region import Axis, Region, survey
from fewterms.model.repeats import distinct_rows

MOST_ROWS = 20_000  # enough for standard errors to about 1%
MOST_VALUES = 4_000_000  # in a Jacobian, which is 32 MB, unless that leaves a parameter too few rows
ROWS_PER_PARAMETER = 10
SURVEYED_ROWS = 4096  # about 60 for each box
FEWEST_GROUPS = 500  # a sample keeps groups whole where it can still hold this many


@dataclass(frozen=True)
class Sample:
    """Rows that each stand for `copies` rows of the table. The table's weights average 1."""

    data: Data
    rows: int  # in the table
    copies: Floats
    weights: Floats
    groups: int | None  # in the table
    mean_weight: float  # as the user gave them

    @property
    def whole(self) -> bool:
        return len(self.data) == self.rows

    @cached_property
    def typical(self) -> NDArray[np.bool_]:
        """The rows that new ones are taken to be like: neither rare, nor weighted so as to be left out."""
        return (self.copies == self.copies[0]) & (self.weights > NEGLIGIBLE * np.median(self.weights))

    @cached_property
    def members(self) -> list[NDArray[np.intp]]:
        """The rows of each group, in one array for each power of two in size, padded with -1."""
        assert self.data.groups is not None
        order = np.argsort(self.data.groups, kind="stable")
        _, starts, sizes = np.unique(self.data.groups[order], return_index=True, return_counts=True)
        classes, batches = np.ceil(np.log2(sizes)), []
        for chosen in (classes == size for size in np.unique(classes)):
            places = np.arange(sizes[chosen].max())
            rows = order.take(starts[chosen, None] + places, mode="clip")
            batches.append(np.where(places < sizes[chosen, None], rows, -1))
        return batches

    @cached_property
    def repeats(self) -> NDArray[np.intp] | None:
        """A number for each row that is shared by rows with the same inputs; None if all differ."""
        first, codes = distinct_rows(self.data.columns, len(self.data))
        return codes if len(first) < len(codes) else None


def scattered(rows: int, most: int) -> NDArray[np.intp]:
    """At most this many rows, in order. They are drawn at random, since a table may repeat with any period."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def explore(models: Sequence[Model], data: Data) -> tuple[Region, NDArray[np.intp]]:
    """The region of a table in the columns that these models use, and the rare rows that a sample would miss."""
    rows, inputs = scattered(len(data), SURVEYED_ROWS), {column.name: column for column in data.inputs}
    leaves = [leaf for model in models for leaf in model.program.inputs]
    columns = {name: data.columns[name][rows] for name in {leaf.column for leaf in leaves}}
    axes = {
        leaf: Axis(leaf.column, level=leaf.level)
        if isinstance(leaf, Level)
        else Axis.spanning(inputs[leaf.column], columns[leaf.column])
        for leaf in set(leaves)
    }
    region = survey(map(axes.__getitem__, leaves), columns, len(rows))
    if len(rows) == len(data):
        return region, rows[:0]
    table = {name: data.columns[name] for name in columns}
    rare = np.flatnonzero(np.concatenate([region.outside(part, size) for _, part, size in parts(table, len(data))]))
    if len(rare := rare[scattered(len(rare), SURVEYED_ROWS)]):
        rows = np.concatenate([rows, rare])
        region = survey(map(axes.__getitem__, leaves), {n: values[rows] for n, values in table.items()}, len(rows))
    return region, rare


def draw(data: Data, rare: NDArray[np.intp], parameters: int) -> Sample:
    """A sample that is large enough for this many parameters. Each rare row stands for itself alone."""
    rows = len(data)
    groups = 0 if data.groups is None else int(np.count_nonzero(np.bincount(data.groups)))
    if groups < 2:  # a lone group cannot be held out
        data = replace(data, groups=None)
    mean = data.mean_weight
    most = max(min(MOST_ROWS, MOST_VALUES // max(parameters, 1)), ROWS_PER_PARAMETER * parameters)
    copies = np.ones(min(rows, most))
    if rows > most:
        common = np.setdiff1d(_common(data, groups, most), rare)
        data = data.take(np.concatenate([common, rare]))
        copies = np.concatenate([np.full(len(common), (rows - len(rare)) / max(len(common), 1)), np.ones(len(rare))])
    return Sample(data, rows, copies, data.relative_weights(mean), groups if groups > 1 else None, mean)


def _common(data: Data, groups: int, most: int) -> NDArray[np.intp]:
    if data.groups is None:
        return scattered(len(data), most)
    present = np.flatnonzero(np.bincount(data.groups))
    chosen = present[scattered(groups, max(FEWEST_GROUPS, groups * most // len(data)))]
    rows = np.flatnonzero(np.isin(data.groups, chosen, kind="table"))
    return rows[scattered(len(rows), most)]
