from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error

from fewterms.classic import EvolutionaryProductUnitRegressor
from fewterms.classic.product_units.evolutionary import Generation, adapted, lineage, mutate_weights, stop_rule
from fewterms.classic.product_units.networks import Networks
from fewterms.datasets import f2

small = partial(EvolutionaryProductUnitRegressor, population_size=50, generations=20, random_state=0)


def history(errors, means=None, alphas=(1.0, 5.0)):
    means = [0.5] * len(errors) if means is None else means
    return [Generation(e, 1 / (1 + e), mean, 1, 1.0, *alphas) for e, mean in zip(errors, means, strict=True)]


def stepped(error_after, annealing=True):
    """Networks of one node with one of two connections, at temperature 1/4, after parametric mutation."""
    networks, errors = Networks.empty(20_000, 2, 2), np.full(20_000, 1 / 3)
    networks.nodes[:], networks.exponents[:, 0, 0] = 1, 1.0

    def judge(trial):
        return np.full(len(trial.nodes), error_after)

    mutate_weights(np.random.default_rng(0), networks, errors, judge, (1.0, 5.0), annealing)
    return networks, errors


def test_the_best_is_kept_and_the_best_tenth_replaces_the_worst():
    assert lineage(20).tolist() == [0, 0, 1, *range(2, 17), 0, 1]


def test_parametric_steps_have_the_variance_alpha_times_temperature_and_keep_the_structure():
    networks, _ = stepped(1 / 3)
    steps = [networks.exponents[:, 0, 0], networks.coefficients[:, 0], networks.bias]
    np.testing.assert_allclose(np.var(steps, axis=1), [1 / 4, 5 / 4, 5 / 4], rtol=0.04)
    assert not networks.exponents[:, 0, 1].any()
    assert not networks.exponents[:, 1].any()
    assert not networks.coefficients[:, 1].any()


@pytest.mark.parametrize(
    ("error", "annealing", "chance"),
    [(0.2, True, 1), (1.0, True, np.exp(-1)), (np.inf, True, np.exp(-3)), (0.2, False, 1), (0.34, False, 0)],
)
def test_a_step_is_kept_with_the_annealing_chance(error, annealing, chance):
    networks, errors = stepped(error, annealing)
    assert np.mean(networks.bias != 0) == pytest.approx(chance, abs=0.01)
    np.testing.assert_array_equal(errors == error, (networks.bias != 0) | (networks.coefficients[:, 0] != 0))


@pytest.mark.parametrize(
    ("errors", "factor"),
    [([9, 4, 3, 2, 1], 1.1), ([4, 3, 2, 1], 1.1), ([3, 2, 1], 1), ([9, 1, 1, 1, 1], 0.9), ([2, 1, 1, 1], 1)],
)
def test_alphas_adapt_after_a_streak(errors, factor):
    assert adapted(history(errors), 0.1, 2) == pytest.approx((factor, 5 * factor))


@pytest.mark.parametrize(
    ("generations", "rule"),
    [
        (history([0.1]), "fitness"),
        (history([1], alphas=(1e-5, 9e-5)), "alphas"),
        (history([1], alphas=(9e-5, 2e-4)), None),
        (history([2, 1, 1, 1], [0.1, 0.4, 0.4, 0.3]), "stall"),
        (history([2, 1, 1]), None),
        (history([1, 1]), None),
        (history([1, 1, 1], [0.4, 0.3, 0.35]), None),
    ],
)
def test_stop_rules(generations, rule):
    assert stop_rule(generations, 0.9, 2) == rule


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"generations": 5}, "generations"),
        ({"target_fitness": 0.98}, "fitness"),
        ({"adaptation_rate": 0.9, "adaptation_streak": 1}, "alphas"),
        ({"patience": 1}, "stall"),
    ],
)
def test_a_run_says_what_stopped_it(settings, rule):
    estimator = small(**{"generations": 500} | settings).fit(*f2(random_state=0)[:2])
    assert estimator.stop_rule_ == rule
    assert len(estimator.history_) == 6 if rule == "generations" else len(estimator.history_) < 500


def test_the_history_never_worsens_and_ends_in_the_models_error():
    X, y, _, _ = f2(random_state=0)
    estimator = small(generations=100).fit(X, y)
    table = pd.DataFrame(estimator.history_)
    assert table.error.is_monotonic_decreasing
    assert table.error.iloc[-1] * np.ptp(y) ** 2 == pytest.approx(mean_squared_error(y, estimator.predict(X)), rel=1e-4)


def test_the_defaults_reach_the_papers_error_on_f2():
    X, y, X_test, y_test = f2(random_state=0)
    estimator = EvolutionaryProductUnitRegressor(generations=300, random_state=0).fit(X, y)
    assert mean_squared_error(y_test, estimator.predict(X_test)) < 2 * 5538


def test_squared_error_as_a_python_function_retraces_the_default_run():
    X, y, _, _ = f2(random_state=0)
    weights = np.linspace(1, 3, len(y))

    def error(y, predicted, sample_weight):
        return np.sum(sample_weight * (y - predicted) ** 2)

    runs = [small(error=chosen).fit(X, y, sample_weight=weights).history_ for chosen in (None, error)]
    np.testing.assert_allclose(*runs, rtol=1e-6)


def test_an_error_without_a_gradient_ignores_wild_rows():
    x = np.linspace(1, 2, 30)[:, None]
    law = 2 * x[:, 0] ** 2
    y = law + 10 * (np.arange(30) % 5 == 0)

    def miss(error):
        return np.median(np.abs(small(generations=100, error=error).fit(x, y).predict(x) - law))

    assert miss(lambda y, predicted: np.sort(np.abs(y - predicted))[20]) < 0.3 < 1 < miss(None)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"error": lambda y, predicted: -1.0}, "error returned -1"),
        ({"error": lambda y, predicted: np.nan}, "no network has a finite error"),
        ({"added_nodes": (0, 2)}, "added_nodes"),
        ({"deleted_nodes": (3, 1)}, "deleted_nodes"),
        ({"changed_connections": ()}, "changed_connections"),
        ({"population_size": 5}, "population_size"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        small(**settings).fit([[1], [2], [3]], [1, 2, 4])
