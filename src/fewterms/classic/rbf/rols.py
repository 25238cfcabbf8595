"""Regularised orthogonal least squares (Orr, 1995): pick centres among the rows, one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import dger
from sklearn.utils._param_validation import Interval, StrOptions

from fewterms.arrays import Floats
from fewterms.classic.rbf.basis import WIDTHLESS_BASES, Basis
from fewterms.classic.rbf.estimator import NetworkRegressor
from fewterms.classic.rbf.network import Network, activations, gcv, width_range
from fewterms.classic.rbf.space import SEARCHED_ROWS, Space, embed, require_room
from fewterms.model.data import Data
from fewterms.model.program import blocks

PATIENCE = 2  # picks without a gain in GCV that end the selection
WIDTHS_TRIED = 13
ROWS_A_CANDIDATE = 10  # at least, in the sample that widths are tried on
BLOCK_ROWS = 4096  # whose activations are held at once
SMALLEST_REMAINDER = 1e-14  # of a candidate's squared norm; with less, it only repeats the earlier picks
EXACT = 1e-24  # of the target's sum of squares: an error this small is rounding


class Selection(NamedTuple):
    """The candidates picked so far, and their fit."""

    gcv: float
    picks: list[int]
    weights: Floats  # the bias first
    penalty: float  # lambda
    parameters: float  # the effective number


@dataclass(kw_only=True, repr=False, eq=False)
class ROLSRegressor(NetworkRegressor):
    """An RBF network grown by forward selection with a ridge penalty, until GCV stops falling.

    Parameters
    ----------
    width : "gcv" or float
        The width of every unit. With "gcv", the selection runs at 13 widths and the lowest GCV wins; on a long table
        those trials see about 5,000 rows, and the winner then runs on all.
    max_candidates : int
        A table with more distinct rows offers a random sample of them as centres.
    fit_intercept : bool
        Whether the network has the bias of equation 1. Without it, the target is taken to fade to zero.
    basis : {"gaussian", "linear", "cubic", "thin-plate", "multiquadric", "inverse-multiquadric"}
    standardise : bool
        Whether columns are scaled to count equally in distances. If not, `width` is in their own units.
    random_state : int, optional
        Matters only where candidates or rows are sampled.

    Examples
    --------
    >>> X = np.linspace(0, 6, 50)[:, None]
    >>> ROLSRegressor().fit(X, np.sin(X[:, 0])).predict([[np.pi / 2]]).round(3)
    array([1.])
    """

    width: str | float = "gcv"
    max_candidates: int = 300
    fit_intercept: bool = True

    _method = "rols"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkRegressor._parameter_constraints,
        "width": [StrOptions({"gcv"}), Interval(Real, 0, None, closed="neither")],
        "max_candidates": [Interval(Integral, 1, None, closed="left")],
        "fit_intercept": ["boolean"],
    }

    def _embed(self, data: Data) -> Space:
        return embed(data, self.standardise, self.fit_intercept)

    def _train(self, rng: np.random.Generator, basis: Basis, space: Space) -> Network:
        candidates = space.draw(rng, self.max_candidates)
        held_rows = min(len(space.y), len(candidates) + BLOCK_ROWS)
        require_room(held_rows * len(candidates), "the candidates' activations", "lower max_candidates")

        def at(width: Floats, part: Space) -> tuple[float, Network]:
            columns = condensed(basis, candidates, width, part)
            best = select(columns, len(part.y), self.fit_intercept)
            # Scored anew, since undoing the orthogonalisation loses digits where the units are nearly alike.
            errors = columns[-1] - best.weights[0] * columns[0] - best.weights[1:] @ columns[1:][best.picks]
            score = float(gcv(errors @ errors, len(part.y), best.parameters))
            return score, Network(candidates[best.picks], width, best.weights)

        if self.width != "gcv":
            return at(np.array([self.width], dtype=float), space)[1]
        widths = np.geomspace(*width_range(candidates, space), 1 if self.basis in WIDTHLESS_BASES else WIDTHS_TRIED)
        sample, _ = space.sample(rng, max(SEARCHED_ROWS, ROWS_A_CANDIDATE * len(candidates)))
        _, network = min((at(width, sample) for width in widths[:, None]), key=lambda scored: scored[0])
        return network if sample is space else at(network.widths, space)[1]


def condensed(basis: Basis, centres: Floats, width: Floats, space: Space) -> Floats:
    """The weighted bias, each unit and the target, as R' of their QR decomposition.

    The selection needs only their inner products, which this keeps in a size that does not grow with the rows.
    """
    factor = np.empty((0, len(centres) + 2))
    for block in blocks(len(space.y), BLOCK_ROWS):
        y, units = space.y[block], activations(basis, centres, width, space.points[block])
        columns = np.vstack([np.ones(len(y)), units, y]) * np.sqrt(space.weights[block])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, columns.T]), mode="r"))
    return np.ascontiguousarray(factor.T)


def select(columns: Floats, rows: int, bias: bool = True) -> Selection:
    """The step of the forward selection at which GCV is lowest, for the `condensed` columns of this many rows."""
    path = steps(columns, rows, bias)
    best = next(path)
    for step in path:
        if step.gcv < best.gcv:
            best = step
        elif len(step.picks) - len(best.picks) >= PATIENCE:
            break
    return best


def steps(columns: Floats, rows: int, bias: bool = True) -> Iterator[Selection]:
    """The fit of the bias alone, which is not penalised, and then the fit after each pick."""
    one, units, y = columns[0], columns[1:-1], columns[-1]
    averaging = bias * one / (one @ one)
    means, mean = units @ averaging, y @ averaging
    floors = SMALLEST_REMAINDER * np.einsum("ij,ij->i", units, units)
    remainders, unexplained = units - means[:, None] * one, y - mean * one
    exact = EXACT * (unexplained @ unexplained)
    picks: list[int] = []
    shares = np.empty((0, len(units)))  # how much of each orthogonal pick h each candidate held
    norms, products, penalty = np.empty(0), np.empty(0), 0.0  # h'h and h'y
    while True:
        ridge = _Ridge(norms, products, float(unexplained @ unexplained), rows, bias)
        if picks:
            penalty = ridge.better(penalty)
        weights = solve_triangular(shares[:, picks], products / (norms + penalty), unit_diagonal=True)
        parameters = ridge.parameters(penalty)
        score = float(gcv(max(ridge.sse(penalty), exact), rows, parameters))
        yield Selection(score, picks.copy(), np.r_[mean - means[picks] @ weights, weights], penalty, parameters)

        sizes, overlaps = np.einsum("ij,ij->i", remainders, remainders), remainders @ unexplained
        gains = np.divide(overlaps**2, penalty + sizes, out=np.zeros(len(sizes)), where=sizes > floors)
        pick = int(gains.argmax())
        if gains[pick] <= exact or len(picks) + 1 + bias >= rows:
            return
        h = remainders[pick].copy()
        picks.append(pick)
        shares = np.vstack([shares, remainders @ h / sizes[pick]])
        norms, products = np.append(norms, sizes[pick]), np.append(products, overlaps[pick])
        unexplained = unexplained - h * (overlaps[pick] / sizes[pick])
        remainders = dger(-1.0, h, shares[-1], a=remainders.T, overwrite_a=True).T


class _Ridge(NamedTuple):
    """Ridge regression on orthogonal columns h and perhaps a free bias, as a function of the penalty."""

    norms: Floats  # h'h
    products: Floats  # h'y
    least_sse: float  # without a penalty
    rows: int
    bias: bool = True

    def sse(self, penalty: float) -> float:
        return self.least_sse + float(np.sum(self.products**2 / self.norms * (penalty / (self.norms + penalty)) ** 2))

    def parameters(self, penalty: float) -> float:
        return self.bias + float(np.sum(self.norms / (self.norms + penalty)))

    def better(self, penalty: float) -> float:
        """One step of the iteration whose fixed point is where GCV's derivative by the penalty is zero."""
        diagonal = self.norms + penalty
        noise = self.sse(penalty) / (self.rows - self.parameters(penalty))
        return noise * float(np.sum(self.norms / diagonal**2) / np.sum(self.products**2 / diagonal**3))
