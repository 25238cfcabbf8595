"""The best candidates so far, a few for each link and size, and the choice of parents among them."""

import copy
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import HEAD, LINKS, NONE, SLOT, Record, Records

ELITES = 2  # of different structure, in each cell
SLACK = 2.0  # a child whose standing is within this of an elite's is worth scoring
SLACK_ROWS = 60.0  # the slack doubles on so few rows, where the risk and the held-out loss decide more
DEPTH = 7.0  # the mean rank of the cell that a leader comes from


class Candidate(NamedTuple):
    """A formula in the kernels' terms. The search wants the lowest `criterion`."""

    criterion: float
    head: Record
    slots: Records

    @property
    def size(self) -> int:
        return int(self.head["parameters"])

    @property
    def loss(self) -> float:
        return float(self.head["fitted_loss"])


def constant() -> Candidate:
    """Where every search starts."""
    heads, slots = np.zeros(1, HEAD), np.zeros(1, SLOT)
    heads["count"], slots["value"] = 1, 1.0
    slots[["feature", "row", "gate"]] = NONE
    return Candidate(np.inf, heads[0], slots)


class Archive:
    def __init__(self, max_parameters: int, rows: float) -> None:
        self.slack = SLACK * (1 + SLACK_ROWS / rows)
        self.cells: dict[tuple[int, int], list[Candidate]] = {}
        self.criteria = np.full((LINKS, max_parameters + 1), np.inf)  # of each cell's best
        self.bars = np.full((LINKS, max_parameters + 1), np.inf)  # the standing that a newcomer must beat

    def __iter__(self) -> Iterator[Candidate]:
        return (one for cell in list(self.cells.values()) for one in cell)

    def extend(self, candidates: Iterable[Candidate]) -> None:
        for new in candidates:
            key, signature = (int(new.head["link"]), new.size), new.head["signature"]
            cell = self.cells.get(key, [])
            if len(cell) == ELITES and new.criterion >= cell[-1].criterion:
                continue
            twins = [one for one in cell if one.head["signature"] == signature]
            if not twins or new.criterion < twins[0].criterion:
                cell = _ranked([new, *(one for one in cell if one.head["signature"] != signature)])[:ELITES]
                self.cells[key], self.criteria[key] = cell, cell[0].criterion
                self.bars[key] = max(one.head["standing"] for one in cell) + self.slack

    @property
    def best(self) -> Candidate:
        return self.cells[divmod(int(self.criteria.argmin()), self.criteria.shape[1])][0]

    def copy(self) -> "Archive":
        other = copy.copy(self)  # a cell is replaced and never changed, so copies can share it
        other.cells, other.criteria, other.bars = dict(self.cells), self.criteria.copy(), self.bars.copy()
        return other

    def ranked(self) -> list[Candidate]:
        """All of them, the best first."""
        return _ranked(self)

    def front(self) -> list[Candidate]:
        """The best of each size, over all links."""
        links = self.criteria.argmin(axis=0).tolist()
        return [self.cells[link, size][0] for size, link in enumerate(links) if (link, size) in self.cells]

    def closest(self, units: int) -> list[Candidate]:
        """Of the formulas with this many units, the closest fit, and the next whose exponents are all held."""
        found = sorted((one for one in self if one.head["units"] == units), key=lambda one: one.loss)
        return found[:1] + [one for one in found[1:] if one.head["columns"] == units][:1]

    def leaders(self, count: int, rng: np.random.Generator, rebate: float) -> list[Candidate]:
        """Parents from the best cells, if each parameter were this much cheaper."""
        rebated = self.criteria - rebate * np.arange(self.criteria.shape[1])
        ranked = np.argsort(rebated, axis=None, kind="stable")[: len(self.cells)]
        return self._from(ranked[(rng.geometric(1 / DEPTH, count) - 1) % len(ranked)], rng)

    def scouts(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Parents from small formulas of any link, most often those that do well for their size."""
        sizes = np.arange(self.criteria.shape[1])
        record = np.minimum.accumulate(self.criteria.min(axis=0))
        lag = sizes - np.searchsorted(-record, -self.criteria).clip(max=sizes)  # how much smaller its equal is
        odds = (np.isfinite(self.criteria) / ((sizes + 4) ** 2 * (1 + lag) ** 1.5)).cumsum()
        return self._from(np.searchsorted(odds, rng.random(count) * odds[-1], side="right"), rng)

    def _from(self, cells: Records, rng: np.random.Generator) -> list[Candidate]:
        found = [self.cells[divmod(cell, self.criteria.shape[1])] for cell in cells.tolist()]
        return [cell[int(len(cell) * u * u)] for cell, u in zip(found, rng.random(len(found)).tolist(), strict=True)]


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda one: one.criterion)
