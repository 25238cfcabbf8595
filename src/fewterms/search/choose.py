"""From a finished search to the chosen formula and the front."""

import math
from collections.abc import Sequence
from functools import partial

from fewterms.kernels.layout import IDENTITY
from fewterms.model import Model
from fewterms.model.data import Data
from fewterms.search.archive import Candidate
from fewterms.search.average import nearest_the_average
from fewterms.search.clock import Clock
from fewterms.search.polish import on_all_rows, polish
from fewterms.search.run import Search
from fewterms.search.workshop import Workshop

NEAR_TIE = 8.0  # of the criterion
TINY, SMALL = 12, 100  # rows; so few are often fitted very closely by luck
# A formula that leaves less of the variance unexplained may be a law, and stays short. On few rows it may leave more.
NOISY, NOISY_ROWS = 0.07, 16.0


def choose(search: Search, clock: Clock) -> tuple[Model, list[Model]]:
    """The formula of the lowest criterion, and the best of each other size that fits closer than all smaller ones."""
    island, refiner = search.island, search.refiner
    with search.workshop() as workshop:
        island.simplify(refiner, workshop, clock)
        chosen, model = _best(search, workshop, clock)
        front = [one for size, one in _by_size(search).items() if size != chosen.size]
        front = polish(_improving(front, chosen, refiner.rules.floor), refiner, island.space, workshop)
    others = map(search.model, _improving(front, chosen, refiner.rules.floor))
    return model, [other for other in others if _is_sound(other, search.rows)]


def _best(search: Search, workshop: Workshop, clock: Clock) -> tuple[Candidate, Model]:
    """The best candidate that can be written down and is defined on every row, and its finished formula."""
    ranked = [one for one in search.island.archive.ranked() if _is_allowed(one, search)]
    for candidate in [*_preferred(ranked, search), *ranked] if ranked else []:
        (candidate,) = finals = polish([candidate], search.refiner, search.island.space, workshop)
        if search.rows is not search.data:
            finals = workshop.run(partial(on_all_rows, search=search, clock=clock), finals)
        for model in map(search.model, finals):
            if _is_sound(model, search.data):
                return candidate, model
    if clock.stopped:
        raise ValueError(f"the search was cut short ({clock.stopped}) before any formula met the constraints")
    raise ValueError("no formula of these columns meets the constraints and the limits on size")


def _preferred(ranked: Sequence[Candidate], search: Search) -> list[Candidate]:
    """The candidates that go before the one of the lowest criterion.

    A near tie goes to one that is both shorter and closer. On a tiny table shorter is enough, and so is a term less in
    a close fit to a small one.
    """
    best, sample, rows = ranked[0], search.refiner.sample, len(search.data)
    unexplained = best.head["held_out"] / (sample.rows * sample.variance or math.inf)
    noisy = unexplained > max(NOISY, NOISY_ROWS / rows)
    if noisy and (average := nearest_the_average(ranked, sample, search.island.space)):
        return [average]
    rivals = [one for one in ranked if one.criterion < best.criterion + NEAR_TIE and one.head["terms"]]
    fewer = best.head["terms"] if rows < SMALL and unexplained < NOISY else 0
    return [
        one
        for one in rivals
        if one.size < best.size and (one.loss < best.loss or rows < TINY or one.head["terms"] < fewer)
    ]


def _by_size(search: Search) -> dict[int, Candidate]:
    """The candidate of each size that fits closest for its risk. The charges for its parts count for little here."""
    rules = search.refiner.rules

    def merit(one: Candidate) -> float:
        return rules.rows * math.log(one.loss + rules.floor) + one.head["risk"] + one.head["cost"] / 4

    allowed = (one for one in search.island.archive if _is_allowed(one, search))
    return {one.size: one for one in sorted(allowed, key=merit, reverse=True)}


def _is_allowed(candidate: Candidate, search: Search) -> bool:
    """The archive also holds steps on the way: the constant without an intercept, and one unit under a link."""
    head = candidate.head
    return (head["terms"] > 0 or search.island.space.intercept) and (head["units"] > 1 or head["link"] == IDENTITY)


def _is_sound(model: Model, data: Data) -> bool:
    """Whether a formula survived the way into the user's units; a needle of a unit can overflow there."""
    return all(math.isfinite(parameter.value) for parameter in model.parameters) and not model.evaluate(data.columns)[1]


def _improving(front: Sequence[Candidate], chosen: Candidate, floor: float) -> list[Candidate]:
    """Those of the front that would stand beside the choice in order of size and of falling loss."""
    kept, least = [], math.inf
    for candidate in sorted([*front, chosen], key=lambda one: one.size):
        if candidate is chosen:
            least = chosen.loss if chosen.loss > floor else 0.0  # past an exact formula there is only rounding to fit
        elif candidate.loss < least * (1 - 1e-6) and (candidate.size > chosen.size or candidate.loss > chosen.loss):
            kept.append(candidate)
            least = candidate.loss
    return kept
