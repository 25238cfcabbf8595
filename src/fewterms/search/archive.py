"""The best candidates so far, a few for each link and size."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import LINKS, Record, Records
from fewterms.search.knobs import K



class Candidate(NamedTuple):
    """A refined formula, in the kernels' terms. The search wants the lowest `criterion`."""

    criterion: float
    head: Record
    slots: Records


class Archive:
    def __init__(self, max_parameters: int) -> None:
        self.cells: dict[tuple[int, int], list[Candidate]] = {}
        self.criteria = np.full((LINKS, max_parameters + 1), np.inf)  # of each cell's best
        self.bars = np.full((LINKS, max_parameters + 1), np.inf)  # the objective plus cost that a newcomer must near

    def extend(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            self._add(candidate)

    def _add(self, candidate: Candidate) -> None:
        head = candidate.head
        key, signature = (int(head["link"]), int(head["parameters"])), head["signature"]
        cell = list(self.cells.get(key, ()))
        twin = next((i for i, other in enumerate(cell) if other.head["signature"] == signature), None)
        if twin is not None:
            if cell[twin].criterion <= candidate.criterion:
                return
            del cell[twin]
        cell.append(candidate)
        cell.sort(key=lambda other: other.criterion)
        del cell[int(K["elites"]) :]
        self.cells[key], self.criteria[key] = cell, cell[0].criterion
        self.bars[key] = max(one.head["standing"] for one in cell) + K.get("slack", 2)

    @property
    def best(self) -> Candidate:
        return self.cells[divmod(int(self.criteria.argmin()), self.criteria.shape[1])][0]

    def candidates(self) -> list[Candidate]:
        """All of them, the best first."""
        return sorted((one for cell in list(self.cells.values()) for one in cell), key=lambda one: one.criterion)

    def front(self) -> list[Candidate]:
        """The best of each size, over all links."""
        links = self.criteria.argmin(axis=0)
        return [self.cells[int(link), size][0] for size, link in enumerate(links) if (link, size) in self.cells]

    def leaders(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Parents from the best cells."""
        ranked = np.argsort(self.criteria, axis=None, kind="stable")[: len(self.cells)]
        return self._from(ranked[(rng.geometric(1 / K["depth"], count) - 1) % len(ranked)], rng)

    def scouts(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Parents from small formulas of any link, most often those that do well for their size."""
        sizes = np.arange(self.criteria.shape[1])
        record = np.minimum.accumulate(self.criteria.min(axis=0))
        lag = sizes - np.searchsorted(-record, -self.criteria).clip(max=sizes)  # how much smaller its equal is
        odds = np.where(np.isfinite(self.criteria), 1 / ((sizes + K.get("s0", 4)) ** K.get("sp", 2) * (1 + lag) ** K.get("lp", 1.5)), 0).ravel()
        return self._from(np.searchsorted(odds.cumsum(), rng.random(count) * odds.sum()), rng)

    def _from(self, cells: Records, rng: np.random.Generator) -> list[Candidate]:
        found = [self.cells[divmod(cell, self.criteria.shape[1])] for cell in cells.tolist()]
        return [cell[int(len(cell) * u * u)] for cell, u in zip(found, rng.random(len(found)).tolist(), strict=True)]
