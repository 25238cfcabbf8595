"""What the two published product-unit methods share."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewterms.classic import EvolutionaryProductUnitRegressor, MultistartProductUnitRegressor
from fewterms.classic.product_units.networks import Networks
from fewterms.classic.product_units.scaling import Scaled
from fewterms.datasets import ch10, f2
from fewterms.model.data import gather
from fewterms.model.file import load

METHODS = [
    partial(EvolutionaryProductUnitRegressor, population_size=100, generations=30, random_state=0),
    partial(MultistartProductUnitRegressor, starts=20, iterations=30, random_state=0),
]
each_method = pytest.mark.parametrize("method", METHODS, ids=["evolutionary", "multistart"])
OUTSIDE = "it predicts rows far below the training range, where the scaled inputs are negative"


@parametrize_with_checks(
    [method() for method in METHODS],
    expected_failed_checks=lambda _: {"check_sample_weight_equivalence_on_dense_data": OUTSIDE},
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_formula_writes_out_the_scaling_and_folds_nodes_without_inputs_into_the_intercept():
    problem = Scaled(gather({"same": [7, 7, 7], "T": [-5, 0, 35], "pH": [4, 5, 6]}, [10, 30, 20]), scale=True)
    network = Networks(np.array([2]), np.array([1.0]), np.array([[0.5, 2, 0]]), np.array([[[0, 0], [1.5, -2], [0, 0]]]))
    model = problem.model(network, 0)
    assert str(model) == "20 + 40*(0.1 + 0.8*(T + 5)/(35 + 5))**1.5*(0.1 + 0.8*(pH - 4)/(6 - 4))**(-2)"
    assert (len(model.terms), model.n_parameters, network.sizes()[0]) == (1, 4, 4)
    np.testing.assert_allclose(np.exp(problem.logs), [[0.1, 0.2, 0.9], [0.1, 0.5, 0.9]])
    np.testing.assert_allclose(problem.y, [1, 2, 1.5])


def test_a_network_whose_formula_overflows_is_passed_over():
    problem = Scaled(gather({"a": [10.0, 20.0], "b": [10.0, 20.0]}, [1.0, 1.1]), scale=False)
    networks = Networks(np.array([1, 1]), np.zeros(2), np.ones((2, 1)), np.array([[[400.0, -400]], [[1.0, 0]]]))
    model, _ = problem.finish(networks, problem.squared_errors(networks), "test")
    np.testing.assert_allclose(model.predict({"a": [3.0]}), 3)


@each_method
def test_the_printed_and_the_saved_formula_are_the_model(method, tmp_path):
    X, y, X_test, _ = ch10(random_state=0)
    estimator = method().fit(X, y)
    printed = eval(str(estimator.model_), {f"x{i}": column for i, column in enumerate(X_test.T)})
    np.testing.assert_allclose(printed, estimator.predict(X_test), rtol=1e-9)
    estimator.model_.save(tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict(X_test), estimator.predict(X_test))


@each_method
def test_the_front_trades_size_for_error_and_ends_in_the_model(method):
    X, y, _, _ = f2(random_state=0)
    estimator = method().fit(X, y)
    assert len(estimator.front_) > 1
    assert estimator.front_[-1] is estimator.model_
    assert np.all(np.diff([model.n_parameters for model in estimator.front_]) > 0)
    assert np.all(np.diff([np.mean((model.predict(X) - y) ** 2) for model in estimator.front_]) < 0)


@each_method
def test_units_do_not_change_the_fit(method):
    X, y, _, _ = f2(random_state=0)
    other = method().fit(X * 2.0**40, y * 2.0**-60).predict(X * 2.0**40)
    np.testing.assert_allclose(other * 2.0**60, method().fit(X, y).predict(X), atol=1e-3 * y.std())


@each_method
def test_weights_decide_between_two_laws(method):
    x = np.tile(np.linspace(1, 2, 20), 2)
    y, first = np.r_[x[:20], 3 - x[20:]], np.r_[np.ones(20), np.full(20, 1e-6)]
    for weights, rows in ((first, slice(20)), (first[::-1], slice(20, None))):
        estimator = method().fit(x[:, None], y, sample_weight=weights, groups=np.arange(40) % 5)
        assert estimator.score(x[rows, None], y[rows]) > 0.9


@each_method
@pytest.mark.parametrize("scale", [True, False])
def test_a_constant_target_or_constant_columns_give_a_constant(method, scale):
    assert str(method(scale=scale).fit([[1], [2], [3]], [0.3, 0.3, 0.3]).model_) == "0.3"
    assert str(method(scale=scale).fit([[0], [0], [0]], [1, 2, 5], sample_weight=[1, 2, 1]).model_) == "2.5"


@each_method
def test_unusable_tables_are_refused_with_the_cause(method):
    with pytest.raises(ValueError, match="column 'alloy' holds categories"):
        method().fit(pd.DataFrame({"x": [1, 2, 3], "alloy": ["a", "b", "a"]}), [1, 2, 3])
    with pytest.raises(ValueError, match=r"row 2: column 'x0' is 0, .* must be positive"):
        method(scale=False).fit([[-1], [2], [0]], [1, 2, 3], sample_weight=[0, 1, 1])
    with pytest.raises(ValueError, match=r"finite error.*scale=True"):
        method(scale=False).fit([[1], [2], [3]], [1e200, 2e200, -4e200])
    with pytest.raises(ValueError, match="the limit is"):
        method(max_terms=10**9).fit([[1], [2], [3]], [1, 2, 3])


@each_method
def test_a_row_far_below_the_training_range_is_named(method):
    x = np.linspace(1, 9, 20)[:, None]
    estimator = method().fit(x, np.sqrt(x[:, 0]))
    assert np.isfinite(estimator.predict([[0.1], [20]])).all()
    with pytest.raises(ValueError, match=r"row 1: .*column 'x0'"):
        estimator.predict([[5], [-0.1]])
