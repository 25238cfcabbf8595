"""Hybrid learning (section 2.1): centres and widths from the inputs alone, then weights by least squares."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.utils._param_validation import Interval, StrOptions

from fewterms.arrays import Floats
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.estimator import NetworkRegressor
from fewterms.classic.rbf.kmeans import kmeans
from fewterms.classic.rbf.network import SMALLEST_SINGULAR_VALUE, Network, activations, trained
from fewterms.classic.rbf.space import Space, require_room

NEIGHBOURING_CLUSTERS = 2  # along a line, this many clusters' worth of rows reach to the next centre on each side
CROWDED = 0.5  # centres a distinct row; with more, least squares can swing wildly to pass through close, noisy rows
PROBES = 1000  # points between rows: enough to land in any gap that is a hundredth of the range


@dataclass(repr=False, eq=False)
class KMeansRBFRegressor(NetworkRegressor):
    """An RBF network whose centres and widths are set without looking at the target.

    Parameters
    ----------
    n_centres : int
        The number of units, or of distinct rows if that is less.
    centres : {"kmeans", "random"}
        The means of K-means clusters, or distinct rows drawn at random.
    width : {"global", "local"} or float
        One width, the mean distance from a centre to the nearest other; or a width for each unit, from the rows
        nearest to its centre; or one given width.
    neighbours : int, optional
        How many rows set a local width. By default, twice the rows of an average cluster.
    overlap : float
        A local width's square over the mean squared distance of those rows. With the defaults, the two rules
        agree on evenly spread points along a line.
    basis : {"gaussian", "linear", "cubic", "thin-plate", "multiquadric", "inverse-multiquadric"}
    standardise : bool
        Whether columns are scaled to count equally in distances. If not, `width` is in their own units.
    random_state : int, optional

    Examples
    --------
    >>> X = np.linspace(0, 6, 50)[:, None]
    >>> estimator = KMeansRBFRegressor(n_centres=8, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> len(estimator.model_.terms), estimator.score(X, np.sin(X[:, 0])) > 0.99
    (8, True)
    """

    n_centres: int = 20
    _: KW_ONLY
    centres: str = "kmeans"
    width: str | float = "global"
    neighbours: int | None = None
    overlap: float = 3.0

    _method = "kmeans-rbf"
    _supervised = False
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkRegressor._parameter_constraints,
        "n_centres": [Interval(Integral, 1, None, closed="left")],
        "centres": [StrOptions({"kmeans", "random"})],
        "width": [StrOptions({"global", "local"}), Interval(Real, 0, None, closed="neither")],
        "neighbours": [Interval(Integral, 1, None, closed="left"), None],
        "overlap": [Interval(Real, 0, None, closed="neither")],
    }

    def _train(self, rng: np.random.Generator, basis: Basis, space: Space) -> Network:
        count = min(self.n_centres, len(space.distinct))
        require_room(len(space.y) * count, "the activations", "lower n_centres")
        centres = kmeans(rng, space, count)[0] if self.centres == "kmeans" else space.draw(rng, count)
        if self.width == "local":
            neighbours = self.neighbours or NEIGHBOURING_CLUSTERS * len(space.y) // count
            widths = local_widths(centres, space, neighbours, self.overlap)
        else:
            widths = np.array([global_width(centres, space) if self.width == "global" else float(self.width)])
        if count > CROWDED * len(space.distinct):
            return Network(centres, widths, steady_weights(rng, basis, centres, widths, space))
        return trained(basis, centres, widths, space)


def steady_weights(rng: np.random.Generator, basis: Basis, centres: Floats, widths: Floats, space: Space) -> Floats:
    """The pseudo-inverse's weights, with as many singular values as keep the network near the targets between rows."""
    starts, ends = rng.choice(space.points, (2, PROBES))
    at_rows, between = (
        np.vstack([np.ones(len(points)), activations(basis, centres, widths, points)]).T
        for points in (space.points, starts + rng.random((PROBES, 1)) * (ends - starts))
    )
    roots = np.sqrt(space.weights)
    left, values, right = np.linalg.svd(at_rows * roots[:, None], full_matrices=False)
    kept = values > SMALLEST_SINGULAR_VALUE * values[0]
    by_rank = np.cumsum(right[kept].T * (left[:, kept].T @ (roots * space.y) / values[kept]), axis=1)
    swings = np.abs(between @ by_rank - (space.y.min() + space.y.max()) / 2).max(axis=0)
    return by_rank[:, np.flatnonzero(swings <= max(np.ptp(space.y), swings.min()))[-1]]


def global_width(centres: Floats, space: Space) -> float:
    """The mean distance from a centre to the nearest other. A lone centre gets the radius of the points."""
    return float(KDTree(centres).query(centres, k=[2])[0].mean()) if len(centres) > 1 else space.radius


def local_widths(centres: Floats, space: Space, neighbours: int, overlap: float) -> Floats:
    """Equation 5. A centre whose neighbours all sit on it gets the global width."""
    squares = np.sort(cdist(centres, space.points, "sqeuclidean"), axis=1)[:, :neighbours]
    widths, shared = np.sqrt(overlap * squares.mean(axis=1)), global_width(centres, space)
    return np.where(widths > shared * np.sqrt(np.finfo(float).eps), widths, shared)
