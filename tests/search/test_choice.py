"""The choice among the formulas that a search has found."""

import numpy as np

from fewterms.model import Loss
from fewterms.model.data import gather
from fewterms.search import choose
from fewterms.search.clock import Clock
from fewterms.search.constraints import Constraints
from fewterms.search.factors import POWERS
from fewterms.search.polish import polish
from fewterms.search.run import Search
from fewterms.search.settings import Settings


def test_many_small_effects_are_predicted_better_by_the_formula_nearest_the_average(make, monkeypatch):
    def error(seed):
        (X, rng), (new, _) = make.table(seed, 500, "abcdefghij"), make.table(99, 1000, "abcdefghij")
        slopes = np.r_[np.full(5, 0.3), np.full(5, 0.09)]
        model = make.search(effort=0.5, random_state=seed).fit(X, X @ slopes + rng.normal(0, 1, len(X))).model_
        return np.mean((model.predict(new) - new @ slopes) ** 2)

    averaged = np.mean([error(seed) for seed in range(8)])
    monkeypatch.setattr(choose, "nearest_the_average", lambda *_: None)
    assert averaged < np.mean([error(seed) for seed in range(8)])


def test_a_noisy_law_of_few_columns_gains_no_others_from_the_average(make, monkeypatch):
    def used(seed):
        X, rng = make.table(seed, 100, "abcdefgh")
        return make.used(make.search(random_state=seed).fit(X, X.a - X.b + rng.normal(0, 1.5, len(X))).model_)

    averaged = [used(seed) for seed in range(10)]
    monkeypatch.setattr(choose, "nearest_the_average", lambda *_: None)
    assert averaged == [used(seed) for seed in range(10)]


def test_formulas_that_differ_only_in_a_held_exponent_are_each_polished_as_themselves(make):
    X, rng = make.table(0, 40, "a")
    y = 3 * X.a**2 + rng.normal(0, 0.1, len(X))
    search = Search(gather(X, y), Loss(), Settings(POWERS, False, 1, 2, Constraints(no_intercept=True), 0.2, 0))
    search.run(Clock())
    pair = [one for one in search.island.archive.front() if one.head["terms"]]
    assert pair[0].head["signature"] == pair[1].head["signature"]
    with search.workshop() as workshop:
        polished = polish(pair, search.refiner, search.island.space, workshop)
    for candidate, power in zip(polished, (X, X**2), strict=True):
        np.testing.assert_allclose(search.model(candidate).predict(X), power @ np.linalg.lstsq(power, y)[0], rtol=1e-6)
