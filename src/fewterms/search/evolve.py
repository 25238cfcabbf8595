"""One island's loop: pick parents, vary, refine, keep."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fewterms.kernels.layout import HEAD, NONE, SLOT
from fewterms.search.archive import Archive, Candidate
from fewterms.search.clock import Clock
from fewterms.search.guide import guided
from fewterms.search.knobs import K
from fewterms.search.space import Space
from fewterms.search.moves import SIMPLIFYING
from fewterms.search.refine import Refiner
from fewterms.search.relink import refit, relinked
from fewterms.search.workshop import Workshop

GENERATION_WORK = 200_000  # nanoseconds of Python for each batch


def constant() -> Candidate:
    """Where every search starts."""
    heads, slots = np.zeros(1, HEAD), np.zeros(1, SLOT)
    heads["count"], slots["value"] = 1, 1.0
    slots[["feature", "row", "gate"]] = NONE
    return Candidate(np.inf, heads[0], slots)


class Island:
    """An archive, and the random stream that feeds it."""

    def __init__(self, space: Space, links: Sequence[int], seed: Sequence[int]) -> None:
        self.space, self.links, self.rng = space, links, np.random.default_rng(seed)
        self.archive = Archive(space.max_parameters)
        self.children = 0

    def admit(self, candidates: Sequence[Candidate], refiner: Refiner, workshop: Workshop) -> None:
        """Refine and score candidates from elsewhere."""
        self.archive.extend(workshop.run(partial(refiner.finish, space=self.space), candidates))

    def evolve(self, refiner: Refiner, workshop: Workshop, budget: float, clock: Clock) -> None:
        """Spend up to `budget` nanoseconds of work, and less if the best formula stops improving."""
        start, scouting, record, improved = workshop.work, 0, np.inf, 0
        kept = []
        next_guide, next_relink = 0.0, 0.004 * budget
        while (spent := workshop.work - start) < budget and self.space.odds[-1:].sum() + self.space.radial > 0 and not clock.is_up():
            best = self.archive.best
            if best.criterion < record - K.get("gain", 3):
                record, improved = best.criterion, spent
            exact = best.head["fitted_loss"] < refiner.rules.floor
            if K["kick"] and not exact and spent - improved > K["kick"] * budget and spent < 0.7 * budget and best.head["parameters"] > K.get("kmin", 10):
                kept += self.archive.candidates()
                small = [one for one in self.archive.front() if one.head["parameters"] <= K.get("kshare", .3) * best.head["parameters"]]
                self.archive = Archive(self.space.max_parameters)
                self.archive.extend(small or kept[-1:])
                record, improved = np.inf, spent
            if spent - improved > (0.1 if exact else K["patience"]) * budget:
                break
            if spent >= next_guide:
                next_guide = spent + budget / 40
                self.space = guided(self.space, best, refiner.sample, self.rng)
                donors = self.archive.candidates() + kept
                self.space = self.space._replace(donors=np.concatenate([donors[k].slots for k in self.rng.integers(len(donors), size=8)], dtype=SLOT))
                clock.tell(spent / budget, f"best so far: {best.head['terms']} terms")
            if spent >= next_relink:
                next_relink = spent + max(spent, 0.02 * budget) * K.get("conv", 0.7)
                self._relink(refiner, workshop)
            elif scouting < K["explore"] * spent:
                self._breed(self.archive.scouts(int(K["batch"]) * 2, self.rng), self.space, refiner, workshop)
                scouting += workshop.work - start - spent
            else:
                self._breed(self.archive.leaders(int(K["batch"]), self.rng), self.space, refiner, workshop)
        self.archive.extend(kept)

    def simplify(self, refiner: Refiner, workshop: Workshop) -> None:
        """Drop and snap what the best formula does not need, until nothing more helps."""
        self._relink(refiner, workshop)
        stale = 0
        while stale < 2 and len(self.space.features):
            best = self.archive.best
            self._breed([best] * int(K["batch"]), self.space._replace(moves=SIMPLIFYING), refiner, workshop)
            stale = stale + 1 if self.archive.best.criterion > best.criterion - 0.01 else 0

    def _breed(self, parents: Sequence[Candidate], space: Space, refiner: Refiner, workshop: Workshop) -> None:
        heads = np.zeros(len(parents), HEAD)
        for k, parent in enumerate(parents):
            heads[k] = parent.head
        heads["seed"] = self.rng.integers(2**63, size=len(parents))
        seeded = [Candidate(parent.criterion, head, parent.slots) for parent, head in zip(parents, heads, strict=True)]
        self.archive.extend(workshop.run(partial(refiner.breed, space=space, bars=self.archive.bars), seeded))
        workshop.work += GENERATION_WORK
        self.children += len(parents)

    def _relink(self, refiner: Refiner, workshop: Workshop) -> None:
        """Try the best formula, those of one term and a few small ones under each of the other links."""
        single = [candidate for candidate in self.archive.front() if candidate.head["terms"] == 1]
        sources = [self.archive.best, *single[-3:], *self.archive.scouts(2, self.rng)]
        for link in self.links:
            starts = [relinked(one, link) for one in sources if one.head["link"] != link and one.head["terms"]]
            job = partial(refit, link=link, refiner=refiner, space=self.space, bars=self.archive.bars)
            self.archive.extend(workshop.run(job, starts))
