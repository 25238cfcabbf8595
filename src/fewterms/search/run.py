"""A whole search under one loss: stages of rows, rounds of islands, then the front and the choice."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.search import stages
from fewterms.search.archive import Candidate
from fewterms.search.clock import Clock
from fewterms.search.evolve import Island, constant
from fewterms.search.features import Features
from fewterms.search.formula import to_model
from fewterms.search.knobs import K
from fewterms.search.polish import on_all_rows, polish
from fewterms.search.refine import Refiner
from fewterms.search.sample import Sample, target_scale
from fewterms.search.settings import Settings
from fewterms.search.space import links_of, space_of
from fewterms.search.workshop import Workshop

EFFORT_OF_AN_ISLAND = 2.0
MOST_ISLANDS = 32
JOINT_SHARE = 0.3  # of the effort, spent on the islands' merged archive
EXACT = 1e-18  # past a choice with less loss than this, a larger formula fits only rounding
CARRIED = 12  # of the best candidates go on to a larger sample, beside the front


class State(NamedTuple):
    """How far a search has come: enough to take it up again."""

    stage: int
    effort: float  # spent in this stage
    candidates: list[Candidate]


class Search:
    """`state` is kept current, so that a search that is cut short still has its best."""

    def __init__(self, data: Data, loss: Loss, settings: Settings, state: State | None = None) -> None:
        self.data, self.loss, self.settings = data, loss, settings
        self.features, self.scale = Features(data, settings.kinds), target_scale(data, loss)
        self.sizes = stages.sizes(data, settings.effort)
        self.state = state or State(0, 0.0, [constant()])
        self._enter(min(self.state.stage, len(self.sizes) - 1), self.state.candidates)

    def run(self, clock: Clock, save: Callable[[State], None] = lambda state: None, share: float = 1.0) -> None:
        """Spend the effort, within this share of the clock's time, and `save` after each round."""
        while True:
            stage, last = self.stage, self.stage == len(self.sizes) - 1
            clock.share = share * (stage + 2) / (len(self.sizes) + 1)
            with Parallel(self.settings.threads, prefer="threads") as parallel:
                while (left := self.settings.effort - self.state.effort) > 1e-9 and not clock.is_up():
                    spent = self._round(left, clock, parallel)
                    self.state = State(stage, self.state.effort + spent * (clock.stopped is None), self.island.archive.candidates())
                    save(self.state)
            clock.share = share
            if last or clock.is_up():
                return
            archive = self.island.archive
            self._enter(stage + 1, [*archive.candidates()[:CARRIED], *archive.front()])
            self.state = State(stage + 1, 0.0, self.island.archive.candidates())

    def best(self) -> Model:
        return self._model(self.island.archive.best)

    def finish(self) -> tuple[Model, list[Model]]:
        """The choice, and the best formula of each size that beats all smaller ones on the rows they were fitted to."""
        island = self.island
        with Workshop(island.space, self.settings.threads) as workshop:
            island.simplify(self.refiner, workshop)
            chosen, model = self._choose(workshop)
            front = [one for one in island.archive.front() if _size(one) != _size(chosen)]
            front = [one for one in front if one.head["terms"] or island.space.intercept]
            front = polish(_improving(front, chosen), self.refiner, island.space, workshop)
        others = map(self._model, _improving(front, chosen))
        return model, [other for other in others if _is_sound(other, self.rows)]

    def _choose(self, workshop: Workshop) -> tuple[Candidate, Model]:
        """The best candidate that can be written down and is defined on every row, and its finished formula."""
        space = self.island.space
        job = partial(on_all_rows, refiner=self.refiner, features=self.features, data=self.data, loss=self.loss, scale=self.scale)
        for candidate in self.island.archive.candidates():
            (candidate,) = polish([candidate], self.refiner, space, workshop)
            for final in [candidate] if self.rows is self.data else workshop.run(job, [candidate]):
                if (final.head["terms"] or space.intercept) and _is_sound(model := self._model(final), self.rows):
                    return candidate, model
        raise ValueError("no formula of these columns meets the constraints")

    def _model(self, candidate: Candidate) -> Model:
        return to_model(candidate, self.features, self.data, self.scale)

    def _enter(self, stage: int, candidates: Sequence[Candidate]) -> None:
        """Take the rows of a stage, and score on them what has been found so far."""
        data, size, self.stage = self.data, self.sizes[stage], stage
        self.rows = stages.aimed(data, size, self._model(candidates[0]), self.loss) if stage else stages.uniform(data, size)
        sample = Sample(self.rows, self.features, self.loss, self.scale)
        self.refiner = Refiner(sample, self.settings.device)
        self.island = Island(space_of(self.features, sample, self.settings), links_of(sample, self.settings), (self.settings.seed, stage))
        with Workshop(self.island.space, self.settings.threads) as workshop:
            self.island.admit([constant(), *candidates], self.refiner, workshop)

    def _round(self, left: float, clock: Clock, parallel: Parallel) -> float:
        """Evolve for a while, on several islands if the effort left allows, and return the effort spent."""
        rows = min(self.refiner.sample.whole.target.size, stages.FIRST_ROWS * 1.5)
        unit = 1e9 * (K["base"] + K["per"] * rows) * (K.get("later", 0.5) if self.stage else 1.0)
        island, settings = self.island, self.settings
        count = min(MOST_ISLANDS, int(left * (1 - JOINT_SHARE) / K.get("island", EFFORT_OF_AN_ISLAND)))
        if count < 2:
            effort = min(left, K.get("island", EFFORT_OF_AN_ISLAND))
            _evolved(island, self.refiner, settings.threads, effort * unit, clock)
            return effort
        effort = K.get("island", EFFORT_OF_AN_ISLAND)
        first = math.ceil(self.state.effort * 1000)
        islands = [Island(island.space, island.links, (settings.seed, self.stage, first, k + 1)) for k in range(count)]
        for other in islands:
            other.archive.extend(island.archive.candidates())
        try:
            threads = max(1, settings.threads // count)
            islands = parallel(delayed(_evolved)(other, self.refiner, threads, effort * unit, clock) for other in islands)
        except KeyboardInterrupt:
            clock.stopped = "interrupt"
            raise
        finally:
            for other in islands:
                island.archive.extend(other.archive.candidates())
        return count * effort


def _evolved(island: Island, refiner: Refiner, threads: int, budget: float, clock: Clock) -> Island:
    with Workshop(island.space, threads) as workshop:
        island.evolve(refiner, workshop, budget, clock)
    island.work = workshop.work
    return island


def _size(candidate: Candidate) -> int:
    return int(candidate.head["parameters"])


def _is_sound(model: Model, data: Data) -> bool:
    """Whether a formula survived the way into the user's units; a needle of a unit can overflow there."""
    sizes = [abs(parameter.value) for parameter in model.parameters if parameter.role.startswith("coef")]
    return all(1e-300 < size < 1e300 for size in sizes) and not model.evaluate(data.columns)[1]


def _improving(front: Sequence[Candidate], chosen: Candidate) -> list[Candidate]:
    """Those of the front with less loss than all smaller ones, the choice among those, and more than it if smaller."""
    kept, least = [], np.inf
    for candidate in sorted([*front, chosen], key=_size):
        loss = candidate.head["fitted_loss"]
        if candidate is chosen:
            least = loss if loss > EXACT else 0.0
        elif loss < least * (1 - 1e-6) and (_size(candidate) > _size(chosen) or loss > chosen.head["fitted_loss"]):
            kept.append(candidate)
            least = loss
    return kept
