"""Evolutionary programming of product-unit networks: section 3.3 of Martínez-Estudillo et al. (2006)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.utils._param_validation import Interval

from fewterms.arrays import Floats
from fewterms.base import ModelRegressor
from fewterms.classic.product_units.networks import Networks
from fewterms.classic.product_units.scaling import Scaled
from fewterms.classic.product_units.structure import Ranges, mutate_structure, random_networks
from fewterms.model import Model
from fewterms.model.data import Data

METHOD = "evolutionary-product-units"
OVERSUPPLY = 10  # the first population is the best tenth of the networks drawn
SMALLEST_ALPHA = 1e-4  # stop rule (ii)

Errors = Callable[[Networks], Floats]


class Generation(NamedTuple):
    """One row of `history_`. Errors and fitness are those of the scaled target."""

    error: float  # of the best network
    fitness: float  # of the best network
    mean_fitness: float  # of the best fifth of the population
    nodes: int  # of the best network
    mean_nodes: float  # of the whole population
    exponent_alpha: float
    coefficient_alpha: float


def fitness(errors: Floats) -> Floats:
    """Equation 16. The temperature of equation 17 is one minus this."""
    return 1 / (1 + errors)


def lineage(population: int) -> np.ndarray:
    """The rank of each place's parent: the best, then the best tenth, the middle, and the best tenth again."""
    tenth = population // 10
    return np.r_[0, 0:tenth, tenth : population - tenth - 1, 0:tenth]


def mutate_weights(
    rng: Generator, networks: Networks, errors: Floats, judge: Errors, alphas: tuple[float, float], annealing: bool
) -> None:
    """Equations 18 and 19, in place. The bias and then each node takes a step, which is kept or undone."""
    exponent_alpha, coefficient_alpha = alphas
    for term in range(networks.nodes.max() + 1):
        able = np.flatnonzero(networks.nodes >= term)
        trial, before = networks.take(able), fitness(errors[able])
        temperature = 1 - before
        coefficients = trial.coefficients[:, term - 1] if term else trial.bias
        coefficients += np.sqrt(coefficient_alpha * temperature) * rng.standard_normal(len(able))
        if term:
            exponents = trial.exponents[:, term - 1]
            steps = np.sqrt(exponent_alpha * temperature)[:, None] * rng.standard_normal(exponents.shape)
            exponents += steps * (exponents != 0)
        after = judge(trial)
        # A loss of fitness d passes an exponential threshold of mean T with the chance exp(-d/T).
        tolerated = temperature * rng.standard_exponential(len(able)) if annealing else 0.0
        kept = np.flatnonzero(before - fitness(after) <= tolerated)
        networks.put(able[kept], trial.take(kept))
        errors[able[kept]] = after[kept]


def adapted(history: list[Generation], rate: float, streak: int) -> tuple[float, float]:
    """Equation 20: the alphas of the next generation."""
    gains = _gains([generation.error for generation in history[-streak - 2 :]])
    factor = 1.0 if len(gains) <= streak else 1 + rate if all(gains) else 1.0 if any(gains) else 1 - rate
    return factor * history[-1].exponent_alpha, factor * history[-1].coefficient_alpha


def stop_rule(history: list[Generation], target_fitness: float, patience: int) -> str | None:
    """Which of the three rules of section 3.3.5 ends the run, if one does."""
    last, recent = history[-1], history[-patience - 1 :]
    if last.fitness >= target_fitness:
        return "fitness"
    if max(last.exponent_alpha, last.coefficient_alpha) < SMALLEST_ALPHA:
        return "alphas"
    stalled = len(recent) > patience and last.error >= recent[0].error
    return "stall" if stalled and not any(_gains([-generation.mean_fitness for generation in recent])) else None


def _gains(errors: list[float]) -> list[bool]:
    return [after < before for before, after in pairwise(errors)]


@dataclass(kw_only=True, repr=False, eq=False)
class EvolutionaryProductUnitRegressor(ModelRegressor):
    """A sum of product units whose structure and weights evolve, as published. The defaults are the paper's Table 1.

    Columns must hold numbers. `fewterms.ProductUnitRegressor` fits the same family faster and better.

    Parameters
    ----------
    population_size : int
    generations : int
        The most to run, if no stop rule ends the run earlier.
    max_terms : int
    exponent_limit, coefficient_limit : float
        New weights are uniform between minus and plus this.
    exponent_alpha : float
        The first variance of an exponent's step, per unit of temperature.
    coefficient_alpha : float
        The same for a coefficient.
    adaptation_rate : float
        The share by which both alphas grow after a streak of gains, and shrink after a streak without one.
    adaptation_streak : int
        A streak is more than this many generations.
    added_nodes : (int, int)
        The fewest and most nodes that one mutation adds.
    deleted_nodes : (int, int)
        The fewest and most that one deletes.
    changed_connections : (int, int), optional
        The fewest and most connections that one adds or deletes: by default 1 and twice the columns.
    target_fitness : float
        Stop once ``1 / (1 + error)`` reaches this.
    patience : int
        Stop after this many generations in which neither the best network nor the mean of the best fifth gained.
    error : callable, optional
        ``error(y, predicted)`` in the target's own units, never negative, to minimise in place of the mean squared
        error. If `fit` has weights it also gets ``sample_weight=``, like scikit-learn's metrics.
    scale : bool
        Scale the inputs to [0.1, 0.9] and the target to [1, 2]. Without it, the inputs must be positive.
    annealing : bool
        False departs from the paper: a parametric step that loses fitness is never kept.
    random_state : int, optional

    Attributes
    ----------
    model_ : Model
    front_ : list of Model
        The best networks of the last generation by size, smallest first.
    history_ : list of Generation
        The first population, then each generation. ``pandas.DataFrame(history_)`` makes a table of it.
    stop_rule_ : {"fitness", "alphas", "stall", "generations"}

    Examples
    --------
    >>> from fewterms.datasets import f2
    >>> X, y, X_test, y_test = f2(random_state=0)
    >>> network = EvolutionaryProductUnitRegressor(generations=100, random_state=0).fit(X, y)
    >>> network.score(X_test, y_test) > 0.9, network.stop_rule_
    (True, 'generations')
    """

    population_size: int = 1000
    generations: int = 2000
    max_terms: int = 8
    exponent_limit: float = 5.0
    coefficient_limit: float = 5.0
    exponent_alpha: float = 1.0
    coefficient_alpha: float = 5.0
    adaptation_rate: float = 0.1
    adaptation_streak: int = 10
    added_nodes: tuple[int, int] = (1, 2)
    deleted_nodes: tuple[int, int] = (1, 3)
    changed_connections: tuple[int, int] | None = None
    target_fitness: float = 1.0
    patience: int = 20
    error: Callable[..., float] | None = None
    scale: bool = True
    annealing: bool = True
    random_state: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "population_size": [Interval(Integral, 10, None, closed="left")],
        "generations": [Interval(Integral, 0, None, closed="left")],
        **{
            name: [Interval(Integral, 1, None, closed="left")]
            for name in ("max_terms", "adaptation_streak", "patience")
        },
        **{
            name: [Interval(Real, 0, None, closed="neither")]
            for name in ("exponent_limit", "coefficient_limit", "exponent_alpha", "coefficient_alpha")
        },
        "adaptation_rate": [Interval(Real, 0, 1, closed="left")],
        "added_nodes": [tuple, list],
        "deleted_nodes": [tuple, list],
        "changed_connections": [tuple, list, None],
        "target_fitness": [Interval(Real, 0, 1, closed="right")],
        "error": [callable, None],
        "scale": ["boolean"],
        "annealing": ["boolean"],
        "random_state": ["random_state"],
    }

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        problem = Scaled(data, self.scale)
        problem.require_room(OVERSUPPLY * self.population_size, self.max_terms)
        if problem.trivial:
            self.history_, self.stop_rule_ = list[Generation](), "fitness"
            return problem.constant(METHOD)
        judge = problem.squared_errors if self.error is None else problem.judged_by(self.error)
        networks, errors, self.history_, self.stop_rule_ = self._evolve(judge, len(problem.inputs))
        return problem.finish(networks, errors, METHOD)

    def _evolve(self, judge: Errors, inputs: int) -> tuple[Networks, Floats, list[Generation], str]:
        """The last population and its errors, the history, and the rule that ended it."""
        rng, ranges = np.random.default_rng(self._seed()), self._ranges(inputs)
        networks = random_networks(rng, OVERSUPPLY * self.population_size, self.max_terms, inputs, ranges)
        errors = judge(networks)
        parents, alphas = lineage(self.population_size), (self.exponent_alpha, self.coefficient_alpha)
        weighted = slice(1, 1 + self.population_size // 10)
        restructured = slice(weighted.stop, None)
        history: list[Generation] = []
        while True:
            ranking = np.argsort(errors, kind="stable")[: self.population_size]
            history.append(_record(networks.nodes[ranking], errors[ranking], alphas))
            rule = stop_rule(history, self.target_fitness, self.patience)
            if rule or len(history) > self.generations:
                return networks, errors, history, rule or "generations"
            alphas = adapted(history, self.adaptation_rate, self.adaptation_streak)
            networks, errors = networks.take(ranking[parents]), errors[ranking[parents]]
            mutate_weights(rng, networks.view(weighted), errors[weighted], judge, alphas, self.annealing)
            rest = networks.view(restructured)
            mutate_structure(rng, rest, 1 - fitness(errors[restructured]), ranges)
            errors[restructured] = judge(rest)

    def _ranges(self, inputs: int) -> Ranges:
        connections = (1, 2 * inputs) if self.changed_connections is None else self.changed_connections
        return Ranges(
            float(self.exponent_limit),
            float(self.coefficient_limit),
            _interval("added_nodes", self.added_nodes),
            _interval("deleted_nodes", self.deleted_nodes),
            _interval("changed_connections", connections),
        )


def _interval(name: str, ends: tuple[int, int]) -> tuple[int, int]:
    if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends) or not 1 <= ends[0] <= ends[1]:
        raise ValueError(f"{name} must be two whole numbers, the fewest and the most, from 1 up, not {ends!r}")
    return int(ends[0]), int(ends[1])


def _record(nodes: np.ndarray, errors: Floats, alphas: tuple[float, float]) -> Generation:
    """The summary of a ranked population."""
    best = fitness(errors[: len(errors) // 5])
    return Generation(errors.item(0), best.item(0), float(best.mean()), nodes.item(0), float(nodes.mean()), *alphas)
