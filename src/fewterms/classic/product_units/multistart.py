"""The baseline of Martínez-Estudillo et al. (2006), section 4.1: Levenberg-Marquardt from many random networks."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval

from fewterms.arrays import Floats
from fewterms.base import ModelRegressor
from fewterms.classic.product_units.networks import Networks
from fewterms.classic.product_units.scaling import Scaled
from fewterms.classic.product_units.structure import Ranges, random_networks
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import ACTIVE, DONE, IDENTITY, NONE, Batch, Records, Rows, new_batch, new_rows
from fewterms.kernels.rowpass import normal_equations
from fewterms.kernels.sweep import sweep
from fewterms.model import Loss, Model
from fewterms.model.data import Data

METHOD = "multistart-product-units"
FIRST_DAMPING, DAMPING_FACTOR = 1e-3, 10.0  # the customary schedule
LEAST_DAMPING = 1e-12  # keeps the equations of two equal nodes solvable
MOST_DAMPING = 1e12  # past this, a step no longer changes the error
TOLERANCE = 1e-8  # a start has converged once a step gains less than this share of its error
MOST_WEIGHTS = 1000  # a step takes time as the cube of this
BATCH_VALUES = 1 << 18  # the normal equations of a batch of starts take 2 MB


class Descent(NamedTuple):
    """Each start's best point so far."""

    values: Floats  # (starts, weights)
    error: Floats  # (starts,)
    gram: Floats  # (starts, width, width), as the row pass left it
    damping: Floats  # (starts,)


@kernel
def _advance(batch: Batch, best: Descent) -> int:
    """Keep or undo each active start's last step, and take another. Return how many are still active."""
    active, lengths, matrix = 0, batch.solver.step, batch.solver.matrix
    for n in range(len(batch.heads)):
        head, slots = batch.heads[n], batch.slots[n]
        if head.state != ACTIVE:
            continue
        gained = head.loss < best.error[n]
        converged = gained and head.loss >= (1 - TOLERANCE) * best.error[n]
        if gained:
            best.error[n] = head.loss
            for a in range(head.count):
                best.values[n, a] = slots[a].value
                for b in range(a, head.count + 1):
                    best.gram[n, b, a] = batch.gram[n, b, a]
        best.damping[n] = max(best.damping[n] * (1 / DAMPING_FACTOR if gained else DAMPING_FACTOR), LEAST_DAMPING)
        if converged or best.damping[n] > MOST_DAMPING:
            head.state = DONE
        else:
            _solve(best.gram[n], head.count, best.damping[n], lengths, matrix)
            _step(slots, head.count, best.values[n], lengths, matrix)
            active += 1
    return active


@inner
def _solve(gram: Floats, size: int, damping: float, lengths: Floats, matrix: Floats) -> None:
    """Solve ``(J'J + damping*diag(J'J)) step = J'r`` for columns of length 1, into column `size` of `matrix`."""
    for a in range(size):
        lengths[a] = math.sqrt(gram[a, a]) if gram[a, a] > 0 else np.inf
        for b in range(a):
            matrix[a, b] = matrix[b, a] = gram[a, b] / (lengths[a] * lengths[b])
        matrix[a, a], matrix[a, size] = 1 + damping, gram[size, a] / lengths[a]
    for a in range(size):
        sweep(matrix, size, a)


@inner
def _step(slots: Records, size: int, values: Floats, lengths: Floats, matrix: Floats) -> None:
    """The row pass leaves a node's coefficient out of its exponents' columns, so it divides their steps."""
    coefficient = 1.0
    for a in range(size):
        step = matrix[a, size] / lengths[a]
        if slots[a].feature == NONE:
            coefficient = values[a]
        else:
            step = step / coefficient if coefficient != 0 else 0.0
        slots[a].value = values[a] + step


def _places(networks: Networks) -> NDArray[np.bool_]:
    """Which of each node's coefficient and exponents exist, shape (networks, most nodes, 1 + inputs)."""
    present = np.arange(networks.coefficients.shape[1]) < networks.nodes[:, None]
    return np.dstack([present, networks.exponents != 0])


def descend(networks: Networks, rows: Rows, iterations: int) -> None:
    """Refine every weight of every network, in place."""
    places, weights = _places(networks), np.dstack([networks.coefficients, networks.exponents])
    counts = 1 + places.sum(axis=(1, 2))
    starts, size = len(counts), int(counts.max())
    after_bias = (np.arange(size) > 0) & (np.arange(size) < counts[:, None])
    batch = new_batch(starts, size, size)
    heads, slots = batch.heads, batch.slots
    heads["count"], heads["link"], heads["state"] = counts, IDENTITY, ACTIVE
    slots["feature"], slots["fitted"] = NONE, True
    slots["value"][:, 0], slots["value"][after_bias] = networks.bias, weights[places]
    columns = np.nonzero(places)[2] - 1
    slots["feature"][after_bias], slots["row"][after_bias] = np.where(columns < 0, NONE, columns), columns
    damping = np.full(starts, FIRST_DAMPING * DAMPING_FACTOR)  # the first pass counts as a gain
    best = Descent(slots["value"].copy(), np.full(starts, np.inf), np.zeros_like(batch.gram), damping)
    for _ in range(iterations + 1):
        normal_equations(rows, batch, True)
        if not _advance(batch, best):
            break
    weights[places] = best.values[after_bias]
    networks.put(slice(None), Networks(networks.nodes, best.values[:, 0], weights[:, :, 0], weights[:, :, 1:]))


@dataclass(kw_only=True, repr=False, eq=False)
class MultistartProductUnitRegressor(ModelRegressor):
    """The best of many random product-unit networks, each refined by plain Levenberg-Marquardt on all its weights.

    This is the published baseline of `EvolutionaryProductUnitRegressor`, and its starts are drawn like that
    method's first population. Columns must hold numbers.

    Parameters
    ----------
    starts : int
    max_terms : int
        A start has from 1 to half this many terms, and keeps its structure.
    exponent_limit, coefficient_limit : float
        Starting weights are uniform between minus and plus this.
    iterations : int
        The most steps that a start tries.
    scale : bool
        Scale the inputs to [0.1, 0.9] and the target to [1, 2]. Without it, the inputs must be positive.
    random_state : int, optional

    Attributes
    ----------
    model_ : Model
    front_ : list of Model
        The best starts by size, smallest first.
    errors_ : array of shape (starts,)
        The training mean squared error that each start reached, in the target's units.

    Examples
    --------
    >>> from fewterms.datasets import f1
    >>> X, y, _, _ = f1(random_state=0)
    >>> network = MultistartProductUnitRegressor(starts=50, random_state=0).fit(X, y)
    >>> network.score(X, y) > 0.8, network.errors_.shape
    (True, (50,))
    """

    starts: int = 1000
    max_terms: int = 8
    exponent_limit: float = 5.0
    coefficient_limit: float = 5.0
    iterations: int = 200
    scale: bool = True
    random_state: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "starts": [Interval(Integral, 1, None, closed="left")],
        "max_terms": [Interval(Integral, 1, None, closed="left")],
        "exponent_limit": [Interval(Real, 0, None, closed="neither")],
        "coefficient_limit": [Interval(Real, 0, None, closed="neither")],
        "iterations": [Interval(Integral, 0, None, closed="left")],
        "scale": ["boolean"],
        "random_state": ["random_state"],
    }

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        problem = Scaled(data, self.scale)
        inputs = len(problem.inputs)
        problem.require_room(self.starts, self.max_terms)
        if (weights := 1 + max(1, self.max_terms // 2) * (1 + inputs)) > MOST_WEIGHTS:
            raise ValueError(
                f"with {inputs:,} columns and max_terms={self.max_terms} a start has up to {weights:,} weights, and "
                f"the limit is {MOST_WEIGHTS:,}; use fewer, or use ProductUnitRegressor"
            )
        self.errors_ = np.empty(0)
        if problem.trivial:
            return problem.constant(METHOD)
        ranges = Ranges(float(self.exponent_limit), float(self.coefficient_limit))
        networks = random_networks(np.random.default_rng(self._seed()), self.starts, self.max_terms, inputs, ranges)
        rows = new_rows(problem.logs, inputs, problem.y, problem.shares, Loss())
        step = max(1, BATCH_VALUES // weights**2)
        for first in range(0, self.starts, step):
            descend(networks.view(slice(first, first + step)), rows, self.iterations)
        errors = problem.squared_errors(networks)
        with np.errstate(over="ignore"):
            self.errors_ = errors * problem.span * problem.span
        return problem.finish(networks, errors, METHOD)
