"""What all four RBF estimators owe their users."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import fewterms as ft
from fewterms.classic import GeneticRBFRegressor, KMeansRBFRegressor, RANEKFRegressor, ROLSRegressor
from fewterms.classic.rbf import genetic, rols, space
from fewterms.model import Column, Symbol
from fewterms.model.data import gather

METHODS = {
    "genetic": partial(GeneticRBFRegressor, population_size=20, generations=15, n_regions=8, random_state=0),
    "kmeans": partial(KMeansRBFRegressor, n_centres=12, random_state=0),
    "rols": partial(ROLSRegressor, max_candidates=20, random_state=0),
    "ranekf": partial(RANEKFRegressor, max_centres=12, random_state=0),
}
PHI = {
    "gaussian": lambda v: np.exp(-(v**2) / 2),
    "linear": lambda v: v,
    "cubic": lambda v: v**3,
    "thin-plate": lambda v: v**2 * np.log(np.where(v > 0, v, 1)),
    "multiquadric": lambda v: np.sqrt(v**2 + 1),
    "inverse-multiquadric": lambda v: 1 / np.sqrt(v**2 + 1),
}
X = np.random.default_rng(0).uniform(-2, 2, (120, 2))
Y = np.exp(-(X**2).sum(axis=1) / 2) + np.random.default_rng(1).normal(0, 0.01, len(X))


@pytest.fixture(params=METHODS)
def make(request):
    return METHODS[request.param]


@pytest.mark.parametrize(
    "estimator",
    [
        GeneticRBFRegressor(population_size=6, generations=8, n_regions=4),
        KMeansRBFRegressor(n_centres=12),
        ROLSRegressor(max_candidates=12),
        RANEKFRegressor(max_centres=4),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_passes_the_checks_of_scikit_learn(estimator):
    excused = {"check_sample_weight_equivalence_on_dense_data": "a weight is a precision, not a count of rows"}
    results = check_estimator(estimator, expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("basis", PHI)
def test_the_formula_is_equations_1_and_2(basis):
    model = KMeansRBFRegressor(5, centres="random", width=1.5, basis=basis, standardise=False).fit(X, Y).model_
    value = {parameter.name: parameter.value for parameter in model.parameters}
    centres = np.array([[value[f"c{unit}_{axis}"] for axis in (1, 2)] for unit in range(1, 6)])
    Z = PHI[basis](np.linalg.norm(X[:, None] - centres, axis=2) / 1.5)
    assert model.predict(X) == pytest.approx(value["b0"] + Z @ [value[f"b{unit}"] for unit in range(1, 6)])
    assert model.n_parameters == 1 + 5 * 3 + 1
    assert [p.name for p in model.parameters if p.free] == [f"b{unit}" for unit in range(6)]


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("basis", PHI)
def test_slopes_are_finite_at_a_centre(basis, columns):
    model = KMeansRBFRegressor(3, basis=basis, random_state=0).fit(X[:, :columns], Y).model_
    centre = {f"x{axis}": np.array([model.named[f"c1_{axis + 1}"].value]) for axis in range(columns)}
    _, slopes = model.linearised(centre, 1, [*map(Symbol, model.named), *map(Column, centre)])
    assert np.isfinite(slopes).all()


@pytest.mark.parametrize("basis", PHI)
@pytest.mark.parametrize("method", ["genetic", "kmeans", "rols"])
def test_every_basis_learns_a_curve(method, basis):
    x = np.linspace(0, 6, 50)[:, None]
    assert METHODS[method](basis=basis).fit(x, np.sin(x[:, 0])).score(x, np.sin(x[:, 0])) > 0.95


def test_a_saved_network_predicts_the_same(make, tmp_path):
    estimator = make().fit(X, Y)
    estimator.model_.save(tmp_path / "network.json")
    assert np.array_equal(ft.load(tmp_path / "network.json").predict(X), estimator.predict(X))
    assert estimator.model_ in estimator.front_


def test_the_units_of_columns_and_target_do_not_matter(make):
    rescaled = X * [1e-30, 1e30] + [0, 1e33]
    expected = make().fit(X, Y).predict(X)
    assert make().fit(rescaled, 1e20 * (Y + 50)).predict(rescaled) / 1e20 - 50 == pytest.approx(expected, abs=5e-3)


def test_constant_and_duplicated_columns_are_set_aside(make):
    padded = np.column_stack([X, np.full(len(X), 7.0), X[:, 0]])
    assert str(make().fit(padded, Y).model_) == str(make().fit(X, Y).model_)


def test_with_nothing_to_learn_the_network_is_a_constant(make):
    assert str(make().fit(X, np.full(len(X), 0.3)).model_) == "0.3"
    assert make().fit(np.ones((4, 2)), [1, 2, 3, 10]).predict([[5, 5]]) == pytest.approx(4, rel=1e-3)


def test_repeated_points_give_no_more_centres_than_places(make):
    x = np.repeat([0.0, 1, 2, 3], 25)[:, None]
    estimator = make().fit(x, x[:, 0] ** 2)
    assert estimator.predict([[0], [1], [2], [3]]) == pytest.approx([0, 1, 4, 9], abs=0.5)
    assert len(estimator.model_.terms) <= 4


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
def test_more_centres_than_rows_give_a_sound_fit(make, rows):
    predicted = make().fit(X[:rows], Y[:rows]).predict(X)
    assert np.abs(predicted).max() < 2


def test_rows_of_little_weight_count_for_little(make):
    wrong = np.arange(len(X)) % 6 == 0
    estimator = make().fit(X, Y + 5 * wrong, sample_weight=np.where(wrong, 1e-8, 1))
    assert estimator.score(X, Y) > 0.7


def test_only_the_ratios_of_weights_matter(make):
    weights = np.linspace(1, 2, len(X))
    first, second = (make().fit(X, Y, sample_weight=weights * factor).predict(X) for factor in (1, 2.0**80))
    assert first == pytest.approx(second)


@pytest.mark.parametrize("levels", [2, 3])
def test_categories_are_coordinates(make, levels):
    kind = np.arange(len(X)) % levels
    table = pd.DataFrame({"x": X[:, 0], "alloy": np.array(["brass", "steel", "tin"])[kind]})
    y = np.sin(X[:, 0]) + 3 * (kind == 1)
    estimator = make().fit(table, y, groups=np.arange(len(X)) // 4)
    assert estimator.score(table, y) > 0.9
    with pytest.raises(ValueError, match=r"alloy.*never saw"):
        estimator.predict(table.assign(alloy="gold"))


@pytest.mark.parametrize(("method", "module"), [("genetic", genetic), ("rols", rols)])
def test_a_long_table_is_searched_on_a_sample_and_fitted_on_every_row(method, module, monkeypatch):
    monkeypatch.setattr(module, "SEARCHED_ROWS", 200)
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, (15_000, 1))
    y, weights = np.sin(x[:, 0]) + rng.normal(0, 0.3, len(x)), rng.uniform(1, 9, len(x))
    estimator = METHODS[method]().fit(x, y, weights, groups=np.arange(len(x)) // 3)
    assert np.average(y - estimator.predict(x), weights=weights) == pytest.approx(0, abs=1e-4)
    assert np.std(estimator.predict(x) - np.sin(x[:, 0])) < 0.015  # 200 rows would leave 0.05


def test_a_sample_keeps_the_few_rows_that_carry_the_weight():
    x = np.linspace(0, 1, 10_000)[:, None]
    weights = np.where(np.arange(len(x)) < 20, 500.0, 1.0)
    sample, rows = space.embed(gather(x, x[:, 0], weights), True).sample(np.random.default_rng(0), 500)
    assert (rows[:20].tolist(), len(rows) < 500) == (list(range(20)), True)
    assert np.average(x[rows, 0], weights=sample.weights) == pytest.approx(weights @ x[:, 0] / weights.sum(), abs=0.03)


def test_an_array_past_the_limit_is_refused(make, monkeypatch):
    monkeypatch.setattr(space, "MOST_VALUES", 500)
    with pytest.raises(ValueError, match="the limit is 500"):
        make().fit(X, Y)
