import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from fewterms.compare import BoostingRegressor, LineRegressor, QuadraticSurfaceRegressor, rmse


@pytest.mark.parametrize(("ours", "degree"), [(LineRegressor, 1), (QuadraticSurfaceRegressor, 2)])
def test_the_fit_is_weighted_least_squares(ours, degree):
    rng = np.random.default_rng(0)
    X, new = rng.integers(0, 30, (9000, 3)) / 10, rng.uniform(size=(5, 3))
    y, weights = np.sin(X).sum(axis=1) + rng.normal(size=9000), rng.uniform(size=9000)
    expand = PolynomialFeatures(degree).fit_transform
    expected = LinearRegression().fit(expand(X), y, weights).predict(expand(new))
    assert ours().fit(X, y, weights).predict(new) == pytest.approx(expected, rel=1e-9)


def test_awkward_columns_cost_no_accuracy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"year": rng.uniform(2000, 2001, 80), "tiny": rng.uniform(0, 1e-12, 80), "constant": 3.0})
    X = X.assign(twin=X.year, flag=rng.integers(0, 2, 80), alloy=rng.choice(list("abc"), 80))
    y = 1e20 * ((X.year - 2000.3) ** 2 + 1e12 * X.tiny * X.flag + 2 * (X.alloy == "b"))
    assert QuadraticSurfaceRegressor().fit(X[:60], y[:60]).score(X[60:], y[60:]) == pytest.approx(1, abs=1e-12)


def test_a_wide_table_gets_a_bounded_surface_that_finds_the_curvature():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 300))
    y = 3 * X[:, 250] ** 2 + 3 * X[:, 7] + rng.normal(size=600)
    surface = QuadraticSurfaceRegressor().fit(X[:500], y[:500])
    assert surface.model_.n_parameters == 1 + 300 + 465
    assert surface.score(X[500:], y[500:]) > 0.3


@pytest.mark.parametrize("replicates", [1, 5])
def test_as_many_terms_as_conditions_do_not_blow_up(replicates):
    rng, errors = np.random.default_rng(0), []
    for _ in range(10):
        X, y = np.tile(rng.normal(size=(21, 5)), (replicates, 1)), np.tile(rng.normal(size=21), replicates)
        errors.append(rmse(0, QuadraticSurfaceRegressor().fit(X, y).predict(rng.normal(size=(100, 5)))))
    assert np.median(errors) < 1


@pytest.mark.parametrize("rows", [30, 400])
def test_boosting_is_no_straw_man(rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows + 500, 2))
    y = np.sin(5 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=len(X))
    ours, peer = (
        rmse(y[rows:], trees(random_state=0).fit(X[:rows], y[:rows]).predict(X[rows:]))
        for trees in (BoostingRegressor, GradientBoostingRegressor)
    )
    assert ours < 1.15 * peer


def test_boosting_takes_many_levels_new_levels_and_any_scale():
    level = np.r_[np.arange(300), np.tile([0, 1], 50)]
    X = pd.DataFrame({"part": [f"p{k}" for k in level], "x": np.random.default_rng(0).uniform(size=400)})
    trees = BoostingRegressor(random_state=0).fit(X, 1e-60 * (level == 1))
    predicted = trees.predict(pd.DataFrame({"part": ["p0", "p1", "new"], "x": 0.5}))
    assert 1e60 * predicted == pytest.approx([0, 1, 0], abs=0.06)
    assert trees.size_ >= 60


def test_boosting_learns_levels_of_a_few_rows():
    X, y = pd.DataFrame({"alloy": list("abc") * 4}), np.arange(12) % 3
    assert BoostingRegressor(random_state=0).fit(X, y).score(X, y) > 0.99


def test_two_rows_get_no_curvature():
    assert QuadraticSurfaceRegressor().fit([[1.13, 1.9], [1.52, 1.21]], [1, 2]).model_.n_parameters == 3
