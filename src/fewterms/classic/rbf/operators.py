"""The genetic operators of section 4.3. They change chromosomes in place, and keep every gene in its region."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fewterms.classic.rbf.chromosomes import Population, Regions
from fewterms.kernels.jit import inner, kernel

BLEND = 0.5  # how far past its parents a child's gene may lie, over their distance; at a half, the spread holds up


class Rates(NamedTuple):
    """How often each operator acts, and how far creep moves."""

    crossover: float = 0.0  # for a pair of chromosomes
    mutation: float = 0.0  # for a number
    creep: float = 0.0  # for a number
    creep_sd: float = 0.0
    addition: float = 0.0  # for a chromosome
    removal: float = 0.0  # for a chromosome


@kernel
def vary(rng: Generator, population: Population, first: int, regions: Regions, rates: Rates) -> None:
    """Turn the chromosomes from `first` on into their children. Neighbours are mates."""
    count = len(population.widths)
    for n in range(first, count - 1, 2):
        if rng.random() < rates.crossover:
            _cross(rng, population, n, n + 1)
    for n in range(first, count):
        _perturb(rng, population, n, regions, rates)
        if rng.random() < rates.addition:
            _add(rng, population, n, regions)
        if rng.random() < rates.removal:
            _switch_one(rng, population.present[n], False)


@inner
def _cross(rng: Generator, population: Population, a: int, b: int) -> None:
    """Region by region: two centres blend, and a lone one goes to either child."""
    widths, centres, present = population
    widths[a], widths[b] = _blend(rng, widths[a], widths[b])
    for region in range(present.shape[1]):
        own, other = centres[a, region], centres[b, region]
        if present[a, region] and present[b, region]:
            for axis in range(len(own)):
                own[axis], other[axis] = _blend(rng, own[axis], other[axis])
        elif rng.random() < 0.5:
            present[a, region], present[b, region] = present[b, region], present[a, region]
            for axis in range(len(own)):
                own[axis], other[axis] = other[axis], own[axis]


@inner
def _blend(rng: Generator, a: float, b: float) -> tuple[float, float]:
    step = (b - a) * _between(rng, -BLEND, 1 + BLEND)
    return a + step, b - step


@inner
def _perturb(rng: Generator, population: Population, n: int, regions: Regions, rates: Rates) -> None:
    """Mutation and creep, after which every number is back in its range."""
    widths, centres, present = population
    if rng.random() < rates.mutation:
        widths[n] = regions.narrowest * (regions.widest / regions.narrowest) ** rng.random()
    widths[n] = _creep(rng, widths[n], regions.narrowest, regions.widest, rates)
    for region in range(present.shape[1]):
        for axis in range(centres.shape[2] if present[n, region] else 0):
            low, high = regions.low[region, axis], regions.high[region, axis]
            value = _between(rng, low, high) if rng.random() < rates.mutation else centres[n, region, axis]
            centres[n, region, axis] = _creep(rng, value, low, high, rates)


@inner
def _creep(rng: Generator, value: float, low: float, high: float, rates: Rates) -> float:
    if rng.random() < rates.creep:
        value += rates.creep_sd * rng.standard_normal()
    return low if value < low else high if value > high else value


@inner
def _add(rng: Generator, population: Population, n: int, regions: Regions) -> None:
    region = _switch_one(rng, population.present[n], True)
    if region >= 0:
        for axis in range(regions.low.shape[1]):
            population.centres[n, region, axis] = _between(rng, regions.low[region, axis], regions.high[region, axis])


@inner
def _between(rng: Generator, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


@inner
def _switch_one(rng: Generator, present: NDArray[np.bool_], state: bool) -> int:
    """Put one more region, at random, in this state and return it; -1 if all are already."""
    chosen, seen = -1, 0
    for region in range(len(present)):
        if present[region] != state:
            seen += 1
            if rng.random() * seen < 1:  # reservoir sampling
                chosen = region
    if chosen >= 0:
        present[chosen] = state
    return chosen
