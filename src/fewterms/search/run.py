"""A whole search under one loss: stages of rows and, in each, rounds of islands."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.search import stages
from fewterms.search.archive import Candidate, constant
from fewterms.search.clock import Clock
from fewterms.search.consensus import Consensus
from fewterms.search.features import Features
from fewterms.search.formula import to_model
from fewterms.search.island import Island
from fewterms.search.refine import Refiner
from fewterms.search.sample import Sample, target_scale
from fewterms.search.settings import Settings
from fewterms.search.space import links_of, space_of
from fewterms.search.workshop import Workshop

# Nanoseconds of work for one unit of effort: about a second on 2,000 rows.
BASE_WORK, WORK_PER_ROW = 1.2e8, 3.35e5
LATER_STAGES, RADIAL_UNITS = 0.5, 3.0  # factors on that: the first start from a formula, the others are many numbers
ROUND = 2.0  # the effort that an island spends before it reports
MOST_ISLANDS = 32
JOINT_SHARE = 0.3  # of the effort, spent on the islands' merged archive
CARRIED = 12  # of the best candidates go on to a larger sample, beside the front
FINISHING, FINISHING_PER_ROW = 0.05, 6e-7  # seconds of a time limit that are kept for the choice and its record
FINISHING_PASSES, FRONT_LENGTH = 15, 40
GPU_ROWS = 16_000  # an early stage with fewer is quicker on the processor


class State(NamedTuple):
    """How far a search has come: enough to take it up again."""

    stage: int
    effort: float  # spent in this stage
    candidates: list[Candidate]  # the best first
    consensus: Consensus | None  # by which they were scored


class Search:
    """`island` always holds the best so far, so a search that is cut short still has a result."""

    def __init__(self, data: Data, loss: Loss, settings: Settings, state: State | None = None) -> None:
        self.data, self.loss, self.settings = data, loss, settings
        self.features, self.scale = Features(data, settings.kinds), target_scale(data, loss)
        self.sizes = stages.sizes(data, settings.effort)
        stage, self.effort, candidates, consensus = state or (0, 0.0, [], None)
        self._enter(min(stage, len(self.sizes) - 1), candidates, consensus)

    @property
    def state(self) -> State:
        return State(self.stage, self.effort, self.island.archive.ranked(), self.refiner.consensus)

    def run(self, clock: Clock, save: Callable[[State], None] = lambda state: None, share: float = 1.0) -> None:
        """Spend the effort, within this share of the clock's time, and `save` after each round."""
        with Parallel(self.settings.threads, prefer="threads") as parallel:
            while True:
                last = self.stage == len(self.sizes) - 1 or not self._has_time_for(self.stage + 1, clock)
                clock.share = share if last else share * (self.stage + 2) / (len(self.sizes) + 1)
                clock.reserve = min(self._finishing(self.stage), clock.seconds / 2)
                while self.effort < self.settings.effort * (1 - 1e-9) and not clock.is_up():
                    spent = self._round(clock, parallel)
                    self.effort += 0.0 if clock.is_up() else spent
                    save(self.state)
                clock.share = share
                if last or clock.is_up():
                    return
                self._enter(self.stage + 1, [*self.island.archive.ranked()[:CARRIED], *self.island.archive.front()])
                self.effort = 0.0

    def model(self, candidate: Candidate) -> Model:
        return to_model(candidate, self.features, self.data, self.scale)

    def workshop(self) -> Workshop:
        return _workshop(self.island, self.refiner, self.settings.threads)

    def _finishing(self, stage: int) -> float:
        """About the seconds that it takes to go over a whole front on the rows of a stage, and the choice on all."""
        front = np.linspace(1, self.island.space.max_parameters, FRONT_LENGTH)
        passes = 1e-9 * self.refiner.pass_work(front).sum() * self.sizes[stage] / self.sizes[self.stage]
        return FINISHING + FINISHING_PASSES * passes + FINISHING_PER_ROW * len(self.data)

    def _has_time_for(self, stage: int, clock: Clock) -> bool:
        """Whether the time after the present stage's share would pay for entering this one, using it and finishing."""
        return clock.seconds * (1 - (self.stage + 2) / (len(self.sizes) + 1)) > 1.5 * self._finishing(stage)

    def _enter(self, stage: int, candidates: Sequence[Candidate], consensus: Consensus | None = None) -> None:
        """Take the rows of a stage, and score on them what has been found so far."""
        data, size, settings = self.data, self.sizes[stage], self.settings
        rows = stages.aimed(data, size, self.model(candidates[0]), self.loss) if stage else stages.uniform(data, size)
        sample = Sample(rows, self.features, self.loss, self.scale)
        refiner = Refiner(sample, settings.device if size >= min(GPU_ROWS, self.sizes[-1]) else "cpu")
        if consensus is not None and np.array_equal(consensus.nearest, sample.probes.target):
            refiner.follow(consensus)
        island = Island(space_of(self.features, sample, settings), links_of(sample, settings), (settings.seed, stage))
        with _workshop(island, refiner, settings.threads) as workshop:
            island.admit([constant(), *candidates], refiner, workshop)
            if consensus is not None and refiner.consensus is None:  # a long table resumes on another sample
                island.poll(refiner, workshop)
        self.stage, self.rows, self.refiner, self.island = stage, rows, refiner, island

    def _round(self, clock: Clock, parallel: Parallel) -> float:
        """Evolve for a while, on several islands if the effort left allows, and return the effort spent."""
        home, settings, left = self.island, self.settings, self.settings.effort - self.effort
        unit = BASE_WORK + WORK_PER_ROW * min(self.refiner.sample.whole.target.size, stages.FIRST_ROWS)
        unit *= (LATER_STAGES if self.stage else 1.0) * (RADIAL_UNITS if home.space.radial == 1 else 1.0)
        count = max(1, min(MOST_ISLANDS, int((left - JOINT_SHARE * settings.effort) / ROUND)))
        effort, whole = min(left, ROUND), settings.effort * len(self.sizes)
        clock.stretch = (self.stage * settings.effort + self.effort) / whole, count * effort / whole
        if count == 1:
            _evolved(home, self.refiner, settings.threads, effort * unit, clock)
            return effort
        seeds = [(settings.seed, self.stage, math.ceil(self.effort), k + 1) for k in range(count)]
        islands = [Island(home.space, home.links, seed) for seed in seeds]
        for island in islands:
            island.archive = home.archive.copy()
        task, threads = delayed(_evolved_apart), max(1, settings.threads // count)
        with clock.interruptible():  # islands on threads have then evolved in place
            islands = parallel(task(island, self.refiner, threads, effort * unit, clock) for island in islands)
        for island in islands:
            home.archive.extend(island.archive)
        with self.workshop() as workshop:
            home.poll(self.refiner, workshop)
        return count * effort


def _workshop(island: Island, refiner: Refiner, threads: int) -> Workshop:
    return Workshop(island.space, threads if refiner.device == "cpu" else 1)  # a GPU takes the batch whole


def _evolved_apart(island: Island, refiner: Refiner, threads: int, budget: float, clock: Clock) -> Island:
    """Each of several islands follows a consensus of its own."""
    return _evolved(island, copy.copy(refiner), threads, budget, clock)


def _evolved(island: Island, refiner: Refiner, threads: int, budget: float, clock: Clock) -> Island:
    if clock.is_up():
        return island
    with _workshop(island, refiner, threads) as workshop:
        island.evolve(refiner, workshop, budget, clock)
    return island
