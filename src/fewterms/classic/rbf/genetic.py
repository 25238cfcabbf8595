"""The genetic algorithm of section 4."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval

from fewterms.classic.rbf import chromosomes
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.chromosomes import Population, Regions
from fewterms.classic.rbf.estimator import NetworkRegressor
from fewterms.classic.rbf.network import Network, formula, gcv, squared_error, trained
from fewterms.classic.rbf.objectives import Scores, evaluate, pareto_ranks
from fewterms.classic.rbf.operators import Rates, vary
from fewterms.classic.rbf.space import SEARCHED_ROWS, Space, require_room
from fewterms.model import Model
from fewterms.model.data import Data

TOURNAMENT = 2  # ranks rest on a few validation rows, so a harder contest mostly rewards luck
ROWS_A_GENE = 10  # at least, for each coordinate of a centre, in the sample that a long table is evolved on
CENTRE_COST = 3  # degrees of freedom charged for a unit: its weight, and the search for its place

_RATE, _COUNT = Interval(Real, 0, 1, closed="both"), Interval(Integral, 1, None, closed="left")


class Generation(NamedTuple):
    """A population after its evaluation."""

    population: Population
    scores: Scores
    ranks: NDArray[np.intp]


@dataclass(kw_only=True, repr=False, eq=False)
class GeneticRBFRegressor(NetworkRegressor):
    """An RBF network whose centres, their number and their shared width are evolved. The defaults are Table 1.

    A long table is evolved on about 5,000 of its rows, which `history_` and `pareto_errors_` then describe.

    Parameters
    ----------
    population_size : int
    generations : int
    n_regions : int
        K-means regions, each of which holds at most one centre.
    crossover_rate : float
        The probability for each pair of parents.
    mutation_rate : float
        The probability, for each number in a chromosome, of being drawn afresh.
    creep_rate : float
        The same of being nudged.
    creep_sd : float
        The standard deviation of a nudge.
    addition_rate, removal_rate : float
        The probability, for each chromosome, of gaining a unit and of losing one.
    validation_fraction : float
        The share of the rows, or of the groups, that each evaluation holds out.
    basis : {"gaussian", "linear", "cubic", "thin-plate", "multiquadric", "inverse-multiquadric"}
    standardise : bool
        Whether columns are scaled to count equally in distances. If not, `creep_sd` is in their own units.
    random_state : int, optional

    Attributes
    ----------
    model_ : Model
    front_ : list of Model
        The best network of each size that the run met. Their weights are fitted to all the rows.
    pareto_set_ : list of Model
        The undominated networks of the last generation, from the lowest GCV up, with weights fitted to all the rows.
        They predict, save and export, but carry no record of a fit and so give no intervals.
    pareto_errors_ : DataFrame
        The `centres`, `gcv` and `validation_sse` of each, as its last evaluation found them.
    history_ : DataFrame
        For each generation: `best_gcv`, `median_gcv`, `best_validation_sse`, `mean_centres` and `pareto_size`.

    Examples
    --------
    >>> from fewterms.datasets import hermite
    >>> X, y, X_test, y_test = hermite(40, 0.001, random_state=0)
    >>> estimator = GeneticRBFRegressor(random_state=0).fit(X, y)
    >>> estimator.score(X_test, y_test) > 0.99, len(estimator.history_)
    (True, 200)
    """

    population_size: int = 100
    generations: int = 200
    n_regions: int = 15
    crossover_rate: float = 0.6
    mutation_rate: float = 0.01
    creep_rate: float = 0.5
    creep_sd: float = 0.001
    addition_rate: float = 0.3
    removal_rate: float = 0.3
    validation_fraction: float = 0.1

    _method = "genetic-rbf"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkRegressor._parameter_constraints,
        **{f"{name}_rate": [_RATE] for name in ("crossover", "mutation", "creep", "addition", "removal")},
        "population_size": [Interval(Integral, 2, None, closed="left")],
        "generations": [_COUNT],
        "n_regions": [_COUNT],
        "creep_sd": [Interval(Real, 0, None, closed="left")],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
    }

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        space, basis = self._embed(data), Basis(self.basis)
        records, champions = [], dict[int, tuple[float, Population]]()
        rng = np.random.default_rng(self._seed())
        sample, rows = space.sample(rng, max(SEARCHED_ROWS, ROWS_A_GENE * self.n_regions * len(space.axes)))
        for generation in self._evolve(rng, basis, sample, _groups(data, rows)):
            records.append(_record(generation))
            _keep_champions(champions, generation)
        self.history_ = pd.DataFrame(records).rename_axis("generation")
        self.history_[["best_gcv", "median_gcv", "best_validation_sse"]] *= space.y_scale * space.y_scale
        self._store_pareto_set(generation, basis, space, data)

        networks = [trained(basis, space.points[:0], np.ones(1), space)]
        networks += [_decode(champions[size][1], basis, space) for size in sorted(champions) if size]
        front = self._models(networks, space, data)
        return front[_choose(networks, basis, space)], front

    def _evolve(
        self, rng: np.random.Generator, basis: Basis, space: Space, groups: NDArray[np.intp]
    ) -> Iterator[Generation]:
        """Each generation in turn. Survivors are evaluated again like the children, on new splits."""
        regions = chromosomes.partition(rng, space, self.n_regions)
        values = self.population_size * max(regions.low.size, self.population_size)
        require_room(values, "the population or its ranking", "lower population_size")
        population = chromosomes.draw(rng, regions, self.population_size)
        for _ in range(self.generations):
            scores = evaluate(rng, population, basis, space, groups, self.validation_fraction)
            ranks = pareto_ranks(scores.gcv, scores.validation)
            yield Generation(population, scores, ranks)
            population = self._next(rng, population, ranks, regions)

    def _next(
        self, rng: np.random.Generator, population: Population, ranks: NDArray[np.intp], regions: Regions
    ) -> Population:
        """The Pareto set, up to half of the population, and the children of tournament winners."""
        survivors = np.flatnonzero(ranks == 1)[: len(ranks) // 2]
        rivals = rng.integers(len(ranks), size=(len(ranks) - len(survivors), TOURNAMENT))
        parents = rivals[np.arange(len(rivals)), ranks[rivals].argmin(axis=1)]
        following = population.take(np.concatenate([survivors, parents]))
        vary(rng, following, len(survivors), regions, self._rates())
        return following

    def _rates(self) -> Rates:
        given = self.crossover_rate, self.mutation_rate, self.creep_rate, self.creep_sd
        return Rates(*map(float, (*given, self.addition_rate, self.removal_rate)))

    def _store_pareto_set(self, last: Generation, basis: Basis, space: Space, data: Data) -> None:
        members = np.flatnonzero(last.ranks == 1)
        members = members[np.argsort(last.scores.gcv[members], kind="stable")]
        networks = (_decode(last.population.take([n]), basis, space) for n in members)
        self.pareto_set_ = [formula(network, self.basis, space, data) for network in networks]
        errors = pd.DataFrame({"gcv": last.scores.gcv[members], "validation_sse": last.scores.validation[members]})
        self.pareto_errors_ = errors * (space.y_scale * space.y_scale)
        self.pareto_errors_.insert(0, "centres", last.population.present[members].sum(axis=1))


def _groups(data: Data, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """The set that each of these rows is held out with, numbered without gaps."""
    if data.groups is None:
        return np.arange(len(rows))
    if not np.ptp(data.groups):
        raise ValueError("every row is in the same group, so none can be held out; give two groups or more, or none")
    return np.unique(data.groups[rows], return_inverse=True)[1]


def _record(generation: Generation) -> dict[str, float]:
    population, scores, ranks = generation
    ordered = np.sort(scores.gcv)
    return {
        "best_gcv": ordered[0],
        "median_gcv": ordered[len(ordered) // 2],
        "best_validation_sse": scores.validation.min(),
        "mean_centres": np.count_nonzero(population.present) / len(ranks),
        "pareto_size": np.count_nonzero(ranks == 1),
    }


def _keep_champions(champions: dict[int, tuple[float, Population]], generation: Generation) -> None:
    """Keep the chromosome of each size with the least error on all the rows, which no lucky split can flatter."""
    sizes, errors = generation.population.present.sum(axis=1), generation.scores.overall
    for n, (size, error) in enumerate(zip(sizes.tolist(), errors.tolist(), strict=True)):
        if size not in champions or error < champions[size][0]:
            champions[size] = error, generation.population.take([n])


def _decode(chromosome: Population, basis: Basis, space: Space) -> Network:
    return trained(basis, chromosome.centres[chromosome.present], chromosome.widths, space)


def _choose(networks: list[Network], basis: Basis, space: Space) -> int:
    """The position of the network with the lowest GCV on all the rows, once its centres are paid for."""
    errors = np.array([squared_error(basis, network, space) for network in networks])
    costs = np.array([1 + CENTRE_COST * len(network.centres) for network in networks], dtype=float)
    return int(gcv(errors, len(space.y), costs).argmin())
