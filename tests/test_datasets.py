import numpy as np
import pytest
import sympy
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3

from fewterms import datasets

ALL = [*datasets.PAPER_FUNCTIONS.values(), datasets.hermite]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (datasets.f1, lambda: make_friedman1(50_000, n_features=5, random_state=0)),
        (datasets.f2, lambda: make_friedman2(50_000, random_state=0)),
        (datasets.f3, lambda: make_friedman3(50_000, random_state=0)),
    ],
)
def test_friedman_functions_are_distributed_as_scikit_learns(ours, theirs):
    mine, other = np.c_[ours(50_000, 0.0, 0)[:2]], np.c_[theirs()]
    quantiles = [0.1, 0.3, 0.5, 0.7, 0.9]
    difference = np.quantile(mine, quantiles, axis=0) - np.quantile(other, quantiles, axis=0)
    assert np.all(np.abs(difference) < 0.06 * other.std(axis=0))
    np.testing.assert_allclose(np.corrcoef(mine.T), np.corrcoef(other.T), atol=0.02)


@pytest.mark.parametrize(
    ("function", "formula", "reach"),
    [
        (datasets.ch10, "exp(2*x1*sin(pi*x4)) + sin(x2*x3)", 0.25),
        (datasets.ch11, "4*(x1 - 1/2)*(x4 - 1/2)*sin(2*pi*sqrt(x2**2 + x3**2))", 1),
    ],
)
def test_cherkassky_functions_follow_the_papers_table(function, formula, reach):
    _, _, X, y = function(random_state=0)
    np.testing.assert_allclose(y, sympy.lambdify(sympy.symbols("x1:5"), sympy.sympify(formula))(*X.T), atol=1e-12)
    np.testing.assert_allclose([-X.min(axis=0), X.max(axis=0)], reach, rtol=0.02)


@pytest.mark.parametrize("function", [datasets.f2, datasets.f3, datasets.ch10, datasets.ch11])
def test_default_noise_has_a_third_of_the_signals_variance(function):
    signal = function(20_000, 0.0, 1).y
    assert np.var(function(20_000, random_state=1).y - signal) == pytest.approx(signal.var() / 3, rel=0.2)


@pytest.mark.parametrize("function", ALL)
def test_noise_has_the_given_variance_and_spares_the_test_rows(function):
    clean, noisy = function(20_000, 0.0, 2), function(20_000, 0.25, 2)
    assert np.var(noisy.y - clean.y) == pytest.approx(0.25, rel=0.05)
    np.testing.assert_array_equal(noisy.y_test, clean.y_test)


def test_hermite_is_tested_on_an_even_grid():
    _, _, X_test, y_test = datasets.hermite(random_state=0)
    np.testing.assert_allclose(np.diff(X_test[:, 0]), 8 / 199)
    np.testing.assert_allclose(y_test[[0, -1]], 1.1 * np.array([37, 29]) * np.exp(-8))


@pytest.mark.parametrize(("arguments", "cause"), [((0, 1.0), "rows"), ((10, -1.0), "noise"), ((10, np.nan), "noise")])
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        datasets.f1(*arguments)
