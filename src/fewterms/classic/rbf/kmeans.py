"""K-means as section 2.1 gives it: from a random partition, until no point changes its cluster."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from fewterms.arrays import Floats
from fewterms.classic.rbf.space import Space, require_room

STARTS = 3  # one start often ends with two natural clusters merged and another split
MOST_ROUNDS = 300  # on large tables a few border points keep moving long after the means have settled


def kmeans(rng: np.random.Generator, space: Space, count: int) -> tuple[Floats, NDArray[np.intp]]:
    """The weighted mean of each cluster and the cluster of each row. No more clusters than distinct points."""
    count = min(count, len(space.distinct))
    require_room(len(space.y) * count, "the distances from rows to centres", "ask for fewer centres")

    def scatter(clusters: NDArray[np.intp]) -> float:
        return space.weights @ ((space.points - _means(space, clusters)[clusters]) ** 2).sum(axis=1)

    best = min((_settle(space, rng.permutation(len(space.y)) % count) for _ in range(STARTS)), key=scatter)
    return _means(space, best), best


def _settle(space: Space, clusters: NDArray[np.intp]) -> NDArray[np.intp]:
    rows, count = np.arange(len(clusters)), int(clusters.max()) + 1
    for _ in range(MOST_ROUNDS):
        squares = cdist(space.points, _means(space, clusters), "sqeuclidean")
        nearest = squares.argmin(axis=1)
        _fill_empty(space.points, nearest, squares[rows, nearest], count)
        if np.array_equal(nearest, clusters):
            break
        clusters = nearest
    return clusters


def _means(space: Space, clusters: NDArray[np.intp]) -> Floats:
    """Equation 4."""
    shares = space.weights / np.bincount(clusters, space.weights)[clusters]
    return csr_array((shares, (clusters, np.arange(len(clusters))))) @ space.points


def _fill_empty(points: Floats, clusters: NDArray[np.intp], squares: Floats, count: int) -> None:
    """Give each empty cluster the point that is farthest from every mean so far, unless its own would be emptied."""
    for empty in np.setdiff1d(np.arange(count), clusters):
        row = np.where(np.bincount(clusters)[clusters] > 1, squares, -1).argmax()
        clusters[row] = empty
        squares = np.minimum(squares, ((points - points[row]) ** 2).sum(axis=1))
