"""The chromosomes of section 4.1, and the regions of section 4.2 that hold their genes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.classic.rbf.kmeans import kmeans
from fewterms.classic.rbf.network import width_range
from fewterms.classic.rbf.space import Space

PLACES_A_REGION = 20  # the rows that set the narrowest width: so few units gain nothing from finer detail


class Population(NamedTuple):
    """Equation 12 for each chromosome. The coordinates of an empty gene mean nothing."""

    widths: Floats  # (chromosomes,)
    centres: Floats  # (chromosomes, regions, axes)
    present: NDArray[np.bool_]  # (chromosomes, regions)

    def take(self, which: Any) -> "Population":
        return Population(self.widths[which], self.centres[which], self.present[which])


class Regions(NamedTuple):
    """Where genes may lie: a hypercube for each centre, and a range for the width."""

    low: Floats  # (regions, axes)
    high: Floats
    narrowest: float
    widest: float


def partition(rng: np.random.Generator, space: Space, count: int) -> Regions:
    """A hypercube round the mean of each K-means cluster, with the edge of equation 14."""
    means, clusters = kmeans(rng, space, count)
    half_edges = np.zeros((len(means), 1))
    np.maximum.at(half_edges[:, 0], clusters, np.linalg.norm(space.points - means[clusters], axis=1))
    widths = width_range(space.draw(rng, PLACES_A_REGION * count), space)
    return Regions(means - half_edges, means + half_edges, *widths)


def draw(rng: np.random.Generator, regions: Regions, count: int) -> Population:
    """Random chromosomes: every number of units is as likely, and so is every ratio of widths."""
    widths = regions.narrowest * (regions.widest / regions.narrowest) ** rng.random(count)
    centres = rng.uniform(regions.low, regions.high, (count, *regions.low.shape))
    return Population(widths, centres, rng.random((count, len(regions.low))) < rng.random((count, 1)))
