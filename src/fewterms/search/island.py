"""One island's loop: pick parents, vary, refine, keep.

Leaders climb on from the best formulas. Scouts try small formulas under every link, which is cheap and is how a
law is found when the leaders have settled on an approximation of it.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fewterms.kernels.layout import HEAD, IDENTITY
from fewterms.search.archive import Archive, Candidate
from fewterms.search.clock import Clock
from fewterms.search.consensus import consensus
from fewterms.search.guide import guided
from fewterms.search.moves import SIMPLIFYING
from fewterms.search.refine import Refiner
from fewterms.search.relink import refit, relinked
from fewterms.search.space import Space
from fewterms.search.workshop import BATCH, Workshop

LEADERS, SCOUTS = 16, 24  # parents in one generation
GENERATION_WORK = 200_000  # nanoseconds of Python for each
GAIN = 3.0  # a smaller fall of the criterion is no progress
PATIENCE, PATIENCE_IF_EXACT = 0.7, 0.1  # the share of the budget that may pass without progress
# Powers alone are on offer for this share of a first budget, and to this share of the scouts. Richer factors gain
# sooner, and would crowd out a plain formula that is better once it has all its terms.
OPENING, PLAIN_SCOUTS = 0.2, 0.5
LONGEST_OPENING = 20  # parameters; a best formula with more ends the opening
GUIDES = 40  # how often in a budget the proposals are aimed afresh
POLLS = 0.25, 0.45, 0.7  # the shares of a budget at which the consensus is taken
POLL_FOR_A_LAW = 0.75  # it waits for this if there may be a law: the way to one leads through wild formulas
POLL_ITERATIONS, SMALL = 3, 12  # of refinement after it; so few parameters are quick to refine, and scouts need them
FIRST_RELINK, RELINK_GROWTH = 0.004, 2.0  # a share of the budget, and how the work grows from one to the next
SCOUTING, SCOUTING_FOR_A_LAW = 0.12, 1.5  # the scouts' work, beside the leaders'
SHORT, NEARLY_EXACT = 16, 1e-5  # a best formula with so few parameters, or so small a share of the loss, hints at a law
ROWS_A_NUMBER = 20  # but not one that is short only for the cap on its size, or for want of this many rows to each
SCOUTS_LAWLIKE = 0.5  # the share of their trial units that are products of whole powers
# Early leaders are picked as if each parameter cost this much less. They grow past local optima, and are pruned later.
REBATE, REBATE_ENDS, REBATE_ROWS = 20.0, 0.9, 300  # it ends at this share of the budget, and is less on fewer rows


class Island:
    """An archive, and the random stream that feeds it."""

    def __init__(self, space: Space, links: Sequence[int], seed: Sequence[int]) -> None:
        self.space, self.links, self.rng = space, links, np.random.default_rng(seed)
        self.archive = Archive(space.max_parameters, space.rows)

    def admit(self, candidates: Sequence[Candidate], refiner: Refiner, workshop: Workshop) -> None:
        """Score candidates from elsewhere, refined and as they are: a closer fit may have a worse criterion."""
        for rules in (refiner.rules, refiner.rules._replace(iterations=1)):
            self.archive.extend(workshop.run(partial(refiner.finish, space=self.space, rules=rules), candidates))

    def evolve(self, refiner: Refiner, workshop: Workshop, budget: float, clock: Clock) -> None:
        """Spend up to `budget` nanoseconds of work, and less if the best formula stops improving."""
        start, record, improved, owed = workshop.work, math.inf, 0, 0.0
        next_guide, next_relink, polls = 0.0, FIRST_RELINK * budget, list(POLLS)
        opening = 0.0 if self.archive.best.head["terms"] else OPENING * budget
        while (spent := workshop.work - start) < budget and not self.space.is_empty() and not clock.is_up():
            best = self.archive.best
            if best.criterion < record - GAIN:
                record, improved = best.criterion, spent
            if spent - improved > (PATIENCE_IF_EXACT if best.loss < refiner.rules.floor else PATIENCE) * budget:
                break
            if spent >= next_guide:
                next_guide = spent + budget / GUIDES
                self.space = guided(self.space, self.archive, refiner.sample, self.rng)
                plain = self.space.plain()
                clock.tell(spent / budget, f"best so far: {best.size} parameters")
            short = best.size <= min(SHORT, self.space.max_parameters - 3, self.space.rows / ROWS_A_NUMBER)
            hint = short or best.loss < NEARLY_EXACT * math.exp(refiner.null)
            if polls and spent >= budget * max(polls[0], POLL_FOR_A_LAW * hint):
                self.poll(refiner, workshop)
                record += self.archive.best.criterion - best.criterion
                polls = [share for share in polls[1:] if share * budget > spent]
            elif spent >= next_relink:
                self._relink(refiner, workshop)
                next_relink = max(workshop.work - start, 0.01 * budget) * RELINK_GROWTH
            elif owed > 0:
                space = (plain if self.rng.random() < PLAIN_SCOUTS else self.space)._replace(lawlike=SCOUTS_LAWLIKE)
                owed -= self._breed(self.archive.scouts(SCOUTS, self.rng), space, refiner, workshop)
            else:
                rebate = REBATE * max(0.0, 1 - spent / budget / REBATE_ENDS) * min(1.0, self.space.rows / REBATE_ROWS)
                opening *= best.size <= LONGEST_OPENING
                space = plain if spent < opening else self.space
                work = self._breed(self.archive.leaders(LEADERS, self.rng, rebate), space, refiner, workshop)
                owed += work * (SCOUTING_FOR_A_LAW if hint else SCOUTING)
        if refiner.consensus is None:
            self.poll(refiner, workshop)

    def poll(self, refiner: Refiner, workshop: Workshop) -> None:
        """Aim the probes at the consensus, and score afresh the formulas that feel them and are worth keeping."""
        ranked, front = self.archive.ranked(), {id(one) for one in self.archive.front()}
        worthy = [one for k, one in enumerate(ranked) if k < BATCH or one.size <= SMALL or id(one) in front]
        aim, archive = consensus(self.archive, refiner.sample), Archive(self.space.max_parameters, self.space.rows)
        archive.extend(one for one in ranked if not one.head["caution"])
        refiner.follow(aim)
        job = partial(refiner.finish, space=self.space, rules=refiner.rules._replace(iterations=POLL_ITERATIONS))
        archive.extend(workshop.run(job, [one for one in worthy if one.head["caution"]]))
        self.archive = archive

    def simplify(self, refiner: Refiner, workshop: Workshop, clock: Clock) -> None:
        """Drop and snap what the best formula does not need, until two generations in a row do not help."""
        stale, space = 0, self.space._replace(moves=SIMPLIFYING)
        while stale < 2 and not space.is_empty():
            best = self.archive.best
            self._breed([best] * LEADERS, space, refiner, workshop)
            self._carry(self.archive.closest(1), IDENTITY, refiner, workshop)
            stale = 0 if self.archive.best.criterion < best.criterion - 0.01 else stale + 1
            stale += 2 * clock.is_up()

    def _breed(self, parents: Sequence[Candidate], space: Space, refiner: Refiner, workshop: Workshop) -> int:
        """One generation, and the work it took."""
        heads, before = np.zeros(len(parents), HEAD), workshop.work
        for k, parent in enumerate(parents):
            heads[k] = parent.head
        heads["seed"] = self.rng.integers(2**63, size=len(parents))
        seeded = [Candidate(parent.criterion, head, parent.slots) for parent, head in zip(parents, heads, strict=True)]
        self.archive.extend(workshop.run(partial(refiner.breed, space=space, bars=self.archive.bars), seeded))
        workshop.work += GENERATION_WORK
        return workshop.work - before

    def _relink(self, refiner: Refiner, workshop: Workshop) -> None:
        """Try the best formula and a few small ones under each of the other links."""
        archive = self.archive
        sources = [archive.best, *archive.closest(1), *archive.closest(2), *archive.scouts(2, self.rng)]
        for link in self.links:
            self._carry(sources, link, refiner, workshop)

    def _carry(self, sources: Sequence[Candidate], link: int, refiner: Refiner, workshop: Workshop) -> None:
        starts = [relinked(one, link, self.space) for one in sources if one.head["link"] != link and one.head["terms"]]
        job = partial(refit, link=link, refiner=refiner, space=self.space, bars=self.archive.bars)
        self.archive.extend(workshop.run(job, starts))
