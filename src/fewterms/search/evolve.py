"""One island's loop: pick parents, vary, refine, keep."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fewterms.kernels.layout import HEAD, IDENTITY, NONE, SLOT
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
        next_guide, next_relink = 0.0, 0.004 * budget
        while (spent := workshop.work - start) < budget and self.space.odds[-1:].sum() + self.space.radial > 0 and not clock.is_up():
            best = self.archive.best
            if best.criterion < record - K.get("gain", 3):
                record, improved = best.criterion, spent
            exact = best.head["fitted_loss"] < refiner.rules.floor
            if spent - improved > (0.1 if exact else K["patience"]) * budget:
                break
            if spent >= next_guide:
                next_guide = spent + budget / 40
                self.space = guided(self.space, best, refiner.sample, self.rng)
                donors = self.archive.candidates()
                self.space = self.space._replace(donors=np.concatenate([donors[k].slots for k in self.rng.integers(len(donors), size=8)], dtype=SLOT))
                clock.tell(spent / budget, f"best so far: {best.head['terms']} terms")
            if spent >= next_relink:
                next_relink = spent + max(spent, 0.02 * budget) * K.get("conv", 0.7)
                self._relink(refiner, workshop)
            elif scouting < 0:
                self._breed(self.archive.scouts(int(K["batch"]) * 2, self.rng), self.space._replace(lawlike=K["law1"]), refiner, workshop)
                scouting += workshop.work - start - spent
            else:
                self._breed(self.archive.leaders(int(K["batch"]), self.rng), self.space, refiner, workshop)
                # A short formula, or one that is nearly exact, hints at a law that a better start would reach.
                hint = best.head["parameters"] <= K.get("short", 14) or best.head["fitted_loss"] < 1e-5 * np.exp(refiner.null)
                scouting -= (workshop.work - start - spent) * (K["explore1"] / (1 - K["explore1"]) if hint else K["explore"] / (1 - K["explore"]))

    def simplify(self, refiner: Refiner, workshop: Workshop) -> None:
        """Drop and snap what the best formula does not need, until nothing more helps."""
        stale = 0
        while stale < 2 and len(self.space.features):
            best = self.archive.best
            self._breed([best] * int(K["batch"]), self.space._replace(moves=SIMPLIFYING), refiner, workshop)
            self._carry([one for one in self._closest(1) if one.head["link"] != IDENTITY], IDENTITY, refiner, workshop)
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
        sources = [self.archive.best, *self._closest(1), *self._closest(2), *self.archive.scouts(2, self.rng)]
        for link in self.links:
            self._carry([one for one in sources if one.head["link"] != link and one.head["terms"]], link, refiner, workshop)

    def _closest(self, units: int) -> list[Candidate]:
        """Of the formulas with this many units, the closest fit, and the closest whose exponents are all held."""
        found = [one for cell in self.archive.cells.values() for one in cell if one.head["units"] == units]
        found.sort(key=lambda one: one.head["fitted_loss"])
        return found[:1] + [one for one in found[1:] if one.head["columns"] == units][:1]

    def _carry(self, sources: Sequence[Candidate], link: int, refiner: Refiner, workshop: Workshop) -> None:
        job = partial(refit, link=link, refiner=refiner, space=self.space, bars=self.archive.bars)
        self.archive.extend(workshop.run(job, [relinked(one, link, self.space) for one in sources]))
