from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from fewterms.classic import ROLSRegressor
from fewterms.classic.rbf import rols
from fewterms.classic.rbf.rols import _Ridge, select, steps
from fewterms.datasets import hermite

X, Y, X_TEST, Y_TEST = hermite(40, 0.01, random_state=0)
UNITS = np.exp(-0.5 * ((X - X.T) / 0.7) ** 2)
WEIGHTS = np.linspace(0.5, 1.5, 40)
ROOTS = np.sqrt(WEIGHTS)
COLUMNS = np.vstack([np.ones(40), UNITS, Y]) * ROOTS


def orthogonal(picks):
    q, r = np.linalg.qr(np.column_stack([np.ones(40), *UNITS[picks]]) * ROOTS[:, None])
    return q * np.diag(r)


def test_each_pick_has_the_largest_regularised_gain():
    for before, after in pairwise(islice(steps(COLUMNS, 40), 7)):
        remainders = {j: orthogonal([*before.picks, j])[:, -1] for j in range(40) if j not in before.picks}
        gains = {j: (f @ (ROOTS * Y)) ** 2 / (before.penalty + f @ f) for j, f in remainders.items()}
        assert after.picks == [*before.picks, max(gains, key=gains.get)]


def test_each_step_is_ridge_regression_on_the_orthogonal_columns():
    for step in islice(steps(COLUMNS, 40), 7):
        H = orthogonal(step.picks)
        hat = H @ np.linalg.solve(H.T @ H + np.diag([0] + [step.penalty] * len(step.picks)), H.T)
        errors = ROOTS * Y - hat @ (ROOTS * Y)
        assert ROOTS * (Y - step.weights[0] - step.weights[1:] @ UNITS[step.picks]) == pytest.approx(errors)
        assert step.gcv == pytest.approx(40 * errors @ errors / (40 - np.trace(hat)) ** 2)


def test_re_estimating_the_penalty_converges_to_the_least_gcv():
    ridge, penalty = _Ridge(np.array([3, 1, 0.2]), np.array([2, -0.7, 0.1]), least_sse=1.5, rows=20), 0.0
    for _ in range(100):
        penalty = ridge.better(penalty)
    least = minimize_scalar(lambda p: ridge.sse(p) / (20 - ridge.parameters(p)) ** 2, bounds=(0, 10))
    assert penalty == pytest.approx(least.x, rel=1e-3)


def test_selection_returns_to_the_minimum_after_two_picks_without_a_gain():
    scores = [step.gcv for step in steps(COLUMNS, 40)]
    expected = next(n for n, score in enumerate(scores) if score == min(scores[: n + 3]))
    assert len(select(COLUMNS, 40).picks) == expected < len(scores) - 3


def test_condensing_block_by_block_changes_no_pick(monkeypatch):
    monkeypatch.setattr(rols, "BLOCK_ROWS", 7)
    fitted = ROLSRegressor(width=0.7, standardise=False).fit(X, Y, WEIGHTS)
    plain = select(COLUMNS, 40)
    assert fitted.predict(X) == pytest.approx(plain.weights[0] + plain.weights[1:] @ UNITS[plain.picks], abs=1e-4)


def test_an_exact_network_is_recovered_and_no_more():
    x = np.linspace(0, 10, 21)[:, None]
    y = 1 + 2 * np.exp(-0.5 * (x[:, 0] - 5) ** 2)
    model = ROLSRegressor(width=1.0, standardise=False).fit(x, y).model_
    assert [parameter.value for parameter in model.parameters] == pytest.approx([1, 2, 5, 1])


def test_without_an_intercept_the_formula_has_none():
    x = np.linspace(0, 10, 21)[:, None]
    y = 2 * np.exp(-0.5 * (x[:, 0] - 5) ** 2)
    model = ROLSRegressor(width=1.0, fit_intercept=False, standardise=False).fit(x, y).model_
    assert str(model) == "2*exp(-0.5*((x0 - 5)/1)**2)"


def test_in_many_dimensions_units_do_not_fit_single_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    y = X[:, 0] + rng.normal(0, 0.5, 400)
    assert ROLSRegressor().fit(X[:200], y[:200]).score(X[200:], X[200:, 0]) > 0.8


def test_the_chosen_width_finds_hermite_to_within_the_noise():
    assert np.mean((ROLSRegressor().fit(X, Y).predict(X_TEST) - Y_TEST) ** 2) < 0.01


def test_many_rows_allow_narrow_units():
    x = np.linspace(0, 1, 300)[:, None]
    assert ROLSRegressor().fit(x, np.sin(60 * x[:, 0])).score(x, np.sin(60 * x[:, 0])) > 0.99
