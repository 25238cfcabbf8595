"""The resource-allocating network with an extended Kalman filter (Kadirkamanathan and Niranjan, 1993)."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.blas import dger
from sklearn.utils._param_validation import Interval, StrOptions

from fewterms.arrays import Floats
from fewterms.classic.rbf.basis import LOCAL_BASES, Basis
from fewterms.classic.rbf.estimator import NetworkRegressor
from fewterms.classic.rbf.network import Network
from fewterms.classic.rbf.space import Space, require_room

# The filter's Gaussian is exp(-r**2 / reach**2), and equation 2 has exp(-r**2 / (2 * width**2)).
SQUARED_REACH_IN_WIDTHS = 2.0
WEIGHT, REACH, CENTRE = 0, 1, slice(2, None)  # the layout of one unit's parameters

_POSITIVE, _NOT_NEGATIVE = Interval(Real, 0, None, closed="neither"), Interval(Real, 0, None, closed="left")


@dataclass(kw_only=True, repr=False, eq=False)
class RANEKFRegressor(NetworkRegressor):
    """An RBF network learnt in one pass: a novel row gets a unit, and any other row adjusts all the parameters.

    Parameters
    ----------
    max_distance : float
        A novel row is farther from every centre than a threshold, which starts at this.
    min_distance : float
        The threshold's floor.
    decay : float
        What the threshold is multiplied by after each row.
    min_error : float
        A novel row is also missed by more than this.
    overlap : float
        A new unit's reach over its distance from the nearest centre.
    prior_variance : float
        The filter's P0, the variance of a new parameter.
    noise_variance : float
        Its R, the variance of a target.
    drift_variance : float
        Its Q0, the variance of a parameter's step at each row.
    max_centres : int
        With this many units, no row is novel. Memory, and the time for a row, grow as the square of the parameters.
    shuffle : bool
        Whether rows are taken in a random order. The filter forgets early rows, so a sorted table needs it.
    basis : {"gaussian", "inverse-multiquadric"}
        A new unit must correct the error at its row and fade away from it, which the other four do not.
    standardise : bool
        Whether columns are scaled to count equally in distances, and the target to unit variance. If not, the
        settings above are in the table's own units.
    random_state : int, optional

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> RANEKFRegressor(random_state=0).fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.99
    True
    """

    max_distance: float = 2.0
    min_distance: float = 0.2
    decay: float = 0.977
    min_error: float = 0.02
    overlap: float = 0.87
    prior_variance: float = 1.0
    noise_variance: float = 1.0
    drift_variance: float = 0.02
    max_centres: int = 40
    shuffle: bool = True

    _method = "ranekf"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkRegressor._parameter_constraints,
        **{name: [_POSITIVE] for name in ("max_distance", "min_distance", "overlap")},
        **{name: [_POSITIVE] for name in ("prior_variance", "noise_variance")},
        **{name: [_NOT_NEGATIVE] for name in ("min_error", "drift_variance")},
        "decay": [Interval(Real, 0, 1, closed="right")],
        "max_centres": [Interval(Integral, 1, None, closed="left")],
        "shuffle": ["boolean"],
        "basis": [StrOptions(set(LOCAL_BASES))],
    }

    def _train(self, rng: np.random.Generator, basis: Basis, space: Space) -> Network:
        most = 1 + min(self.max_centres, len(space.distinct)) * (2 + len(space.axes))
        require_room(most**2, "the filter's covariance", "lower max_centres or use fewer columns")
        order = rng.permutation(len(space.y)) if self.shuffle else np.arange(len(space.y))
        # A row's error would enter the bias or a new unit whole, so rows of below-average weight are held back.
        trust = np.sqrt(np.minimum(space.weights, 1))
        state = Filter(basis, len(space.axes), space.y[order[trust[order].argmax()]], self.prior_variance)
        for seen, row in enumerate(order):
            point = space.points[row]
            value, slopes = state.linearised(point)
            error, distance = space.y[row] - value, state.distance(point)
            threshold = max(self.max_distance * self.decay**seen, self.min_distance)
            novel = distance > threshold and trust[row] * abs(error) > self.min_error
            if novel and len(state.units) < self.max_centres:
                state.allocate(trust[row] * error, self.overlap * (distance if len(state.units) else threshold), point)
            else:
                state.update(error, slopes, self.noise_variance / space.weights[row], self.drift_variance)
        return state.network()


class Filter:
    """A network's parameters, the bias and then each unit's, with their covariance."""

    def __init__(self, basis: Basis, axes: int, bias: float, prior_variance: float) -> None:
        self.basis, self.prior = basis, prior_variance * np.eye(2 + axes)
        self.parameters, self.covariance = np.array([bias]), np.array([[prior_variance]], dtype=float)

    @property
    def units(self) -> Floats:
        return self.parameters[1:].reshape(-1, len(self.prior))

    def distance(self, point: Floats) -> float:
        """How far the nearest centre is."""
        return float(np.linalg.norm(point - self.units[:, CENTRE], axis=1).min(initial=np.inf))

    def linearised(self, point: Floats) -> tuple[float, Floats]:
        """The network's value at a point, and its derivative by each parameter."""
        weights, reaches, offsets = self.units[:, WEIGHT], self.units[:, REACH], point - self.units[:, CENTRE]
        curvatures = SQUARED_REACH_IN_WIDTHS / reaches**2
        squares = curvatures * (offsets**2).sum(axis=1)
        values, pulls = self.basis(squares), -2 * weights * self.basis.slope(squares)
        slopes = np.column_stack([values, pulls * squares / reaches, (pulls * curvatures)[:, None] * offsets])
        return self.parameters[0] + weights @ values, np.append(1.0, slopes)

    def allocate(self, weight: float, reach: float, centre: Floats) -> None:
        self.parameters = np.r_[self.parameters, weight, reach, centre]
        self.covariance = block_diag(self.covariance, self.prior)

    def update(self, error: float, slopes: Floats, noise_variance: float, drift_variance: float) -> None:
        direction = self.covariance @ slopes
        precision = 1 / (noise_variance + slopes @ direction)
        self.parameters += direction * (precision * error)
        self.covariance = dger(-precision, direction, direction, a=self.covariance.T, overwrite_a=True).T
        self.covariance.flat[:: len(direction) + 1] += drift_variance

    def network(self) -> Network:
        widths = np.abs(self.units[:, REACH]) / np.sqrt(SQUARED_REACH_IN_WIDTHS)
        return Network(self.units[:, CENTRE], widths, np.append(self.parameters[0], self.units[:, WEIGHT]))
