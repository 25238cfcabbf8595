"""The chromosomes of sections 4.1 and 4.2 and the operators of section 4.3, each on a whole population at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.classic.rbf.basis import Floats
from fewterms.classic.rbf.kmeans import kmeans
from fewterms.classic.rbf.network import width_range
from fewterms.classic.rbf.space import Space

PLACES_A_REGION = 20  # the rows that set the narrowest width: so few units gain nothing from finer detail
BLEND = 0.5  # how far past its parents a child's gene may lie, over their distance; at a half, the spread holds up


class Population(NamedTuple):
    """Equation 12 for each chromosome. The coordinates of an empty gene are in its region, but mean nothing."""

    widths: Floats  # (chromosomes,)
    centres: Floats  # (chromosomes, regions, axes)
    present: NDArray[np.bool_]  # (chromosomes, regions)

    def take(self, which: Any) -> "Population":
        return Population(self.widths[which], self.centres[which], self.present[which])

    def join(self, other: "Population") -> "Population":
        return Population(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


class Regions(NamedTuple):
    """Where genes may lie: a hypercube for each centre, and a range for the width."""

    low: Floats  # (regions, axes)
    high: Floats
    narrowest: float
    widest: float

    def draw_widths(self, rng: np.random.Generator, count: int) -> Floats:
        return self.narrowest * (self.widest / self.narrowest) ** rng.random(count)

    def draw_centres(self, rng: np.random.Generator, where: Any) -> Floats:
        """Uniform coordinates for an index of regions, or of regions and axes."""
        low, high = self.low[where], self.high[where]
        return low + (high - low) * rng.random(low.shape)

    def confine(self, widths: Floats, centres: Floats, present: NDArray[np.bool_]) -> Population:
        return Population(widths.clip(self.narrowest, self.widest), centres.clip(self.low, self.high), present)


def partition(rng: np.random.Generator, space: Space, count: int) -> Regions:
    """A hypercube round the mean of each K-means cluster, with the edge of equation 14."""
    means, clusters = kmeans(rng, space, count)
    half_edges = np.zeros((len(means), 1))
    np.maximum.at(half_edges[:, 0], clusters, np.linalg.norm(space.points - means[clusters], axis=1))
    widths = width_range(space.draw(rng, PLACES_A_REGION * count), space)
    return Regions(means - half_edges, means + half_edges, *widths)


def draw(rng: np.random.Generator, regions: Regions, count: int) -> Population:
    """Random chromosomes: every number of units is as likely, and so is every ratio of widths."""
    present = rng.random((count, len(regions.low))) < rng.random((count, 1))
    return Population(regions.draw_widths(rng, count), regions.draw_centres(rng, np.indices(present.shape)[1]), present)


def cross(rng: np.random.Generator, parents: Population, regions: Regions, rate: float) -> Population:
    """Cross neighbouring pairs region by region: two centres blend, and a lone one goes to either child."""
    count = len(parents.widths)
    pairs = np.arange(count) // 2
    mates = parents.take(np.minimum(np.arange(count) ^ 1, count - 1))
    crossed = (rng.random(count) < rate)[pairs]
    swapped = (rng.random(parents.present.shape) < 0.5)[pairs] & crossed[:, None]
    both = parents.present & mates.present & crossed[:, None]

    def blend(own: Floats, other: Floats) -> Floats:
        return own + (other - own) * rng.uniform(-BLEND, 1 + BLEND, own.shape)[pairs]

    inherited = np.where(swapped[..., None], mates.centres, parents.centres)
    return regions.confine(
        np.where(crossed, blend(parents.widths, mates.widths), parents.widths),
        np.where(both[..., None], blend(parents.centres, mates.centres), inherited),
        np.where(swapped, mates.present, parents.present),
    )


def mutate(rng: np.random.Generator, population: Population, regions: Regions, rate: float) -> Population:
    """Draw the width, and each coordinate of each centre, afresh with this probability."""
    widths, centres = population.widths.copy(), population.centres.copy()
    (owners,), places = _struck(rng, widths, rate), _struck(rng, centres, rate)
    widths[owners] = regions.draw_widths(rng, len(owners))
    centres[places] = regions.draw_centres(rng, places[1:])
    return Population(widths, centres, population.present)


def creep(rng: np.random.Generator, population: Population, regions: Regions, rate: float, sd: float) -> Population:
    """Add normal noise to the width, and to each coordinate of each centre, with this probability."""
    widths, centres = population.widths.copy(), population.centres.copy()
    for genes in (widths.ravel(), centres.ravel()):
        (places,) = _struck(rng, genes, rate)
        genes[places] += rng.normal(0, sd, len(places))
    return regions.confine(widths, centres, population.present)


def add(rng: np.random.Generator, population: Population, regions: Regions, rate: float) -> Population:
    """With this probability, give a chromosome a random centre in one of its empty regions."""
    centres, present = population.centres.copy(), population.present.copy()
    owners, empty = _one_of(rng, ~present, rate)
    centres[owners, empty], present[owners, empty] = regions.draw_centres(rng, empty), True
    return Population(population.widths, centres, present)


def remove(rng: np.random.Generator, population: Population, rate: float) -> Population:
    """With this probability, take one of a chromosome's centres away."""
    present = population.present.copy()
    present[_one_of(rng, present, rate)] = False
    return Population(population.widths, population.centres, present)


def _struck(rng: np.random.Generator, genes: Floats, rate: float) -> tuple[NDArray[np.intp], ...]:
    """The indices of some of the genes, each with this probability."""
    return np.unravel_index(np.flatnonzero(rng.random(genes.size) < rate), genes.shape)


def _one_of(rng: np.random.Generator, allowed: NDArray[np.bool_], rate: float) -> tuple[NDArray[np.intp], ...]:
    """The indices of, with this probability in each row, one of the allowed places."""
    rows = np.flatnonzero((rng.random(len(allowed)) < rate) & allowed.any(axis=1))
    return rows, (allowed[rows] + rng.random((len(rows), allowed.shape[1]))).argmax(axis=1)
