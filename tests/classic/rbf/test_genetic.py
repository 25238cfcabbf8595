import numpy as np
import pytest

from fewterms.classic import GeneticRBFRegressor, ROLSRegressor
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.space import embed
from fewterms.datasets import hermite
from fewterms.model.data import gather

X, Y, X_TEST, Y_TEST = hermite(40, 0.001, random_state=0)


@pytest.fixture(scope="module")
def fitted():
    return GeneticRBFRegressor(random_state=0).fit(X, Y)


def test_finds_hermite_to_within_the_noise_with_fewer_centres_than_rols(fitted):
    assert np.mean((fitted.predict(X_TEST) - Y_TEST) ** 2) < 0.001
    assert len(fitted.model_.terms) < len(ROLSRegressor().fit(X, Y).model_.terms)


def test_the_front_has_one_network_of_each_size(fitted):
    sizes = [len(model.terms) for model in fitted.front_]
    assert sizes == sorted({0, *sizes})


def test_the_pareto_set_trades_one_error_for_the_other(fitted):
    errors = fitted.pareto_errors_
    assert errors.gcv.is_monotonic_increasing
    assert errors.validation_sse.is_monotonic_decreasing
    assert errors.centres.tolist() == [len(model.terms) for model in fitted.pareto_set_]
    last = fitted.history_.iloc[-1]
    assert (len(errors), errors.gcv.min()) == (last.pareto_size, last.best_gcv)


def test_the_history_falls_to_the_noise_in_the_targets_units():
    history = GeneticRBFRegressor(generations=60, random_state=0).fit(X, 1000 * Y).history_
    assert len(history) == 60
    assert 300 < history.median_gcv.iloc[-1] < 3000 < history.median_gcv.iloc[0]


def test_survivors_pass_unchanged_and_are_evaluated_again():
    space = embed(gather(X, Y), standardise=True)
    evolution = GeneticRBFRegressor(generations=2)._evolve
    first, second = evolution(np.random.default_rng(0), Basis("gaussian"), space, np.arange(40))
    best = np.flatnonzero(first.ranks == 1)
    assert np.array_equal(second.population.centres[: len(best)], first.population.centres[best])
    assert (second.scores.validation[: len(best)] != first.scores.validation[best]).all()
    assert len(second.ranks) == 100


def test_the_seed_decides_the_result():
    texts = [str(GeneticRBFRegressor(generations=3, random_state=seed).fit(X, Y).model_) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_a_single_group_cannot_be_split():
    with pytest.raises(ValueError, match="same group"):
        GeneticRBFRegressor().fit(X, Y, groups=["a"] * 40)
