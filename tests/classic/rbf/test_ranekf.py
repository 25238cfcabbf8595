import numpy as np
import pytest

from fewterms.classic import RANEKFRegressor
from fewterms.datasets import hermite

PHI = {"gaussian": lambda s: np.exp(-s), "inverse-multiquadric": lambda s: (1 + 2 * s) ** -0.5}


def textbook(X, y, weights, phi):
    """The filter with dense matrices and derivatives by a complex step."""

    def value(theta, x):
        units = theta[1:].reshape(-1, 2 + len(x))
        return theta[0] + sum(w * phi(((x - c) ** 2).sum() / s**2) for w, s, *c in units)

    weights = weights / weights.mean()
    theta, P = y[weights >= 1][:1], np.eye(1)
    for n, (x, t) in enumerate(zip(X, y, strict=True)):
        error, threshold = t - value(theta, x), max(2 * 0.977**n, 0.2)
        distances = [np.linalg.norm(x - unit[2:]) for unit in theta[1:].reshape(-1, 2 + len(x))]
        trusted = error * min(weights[n], 1) ** 0.5
        if all(distance > threshold for distance in distances) and abs(trusted) > 0.02:
            theta, old = np.r_[theta, trusted, 0.87 * min(distances, default=threshold), x], P
            P = np.eye(len(theta))
            P[: len(old), : len(old)] = old
        else:
            identity = np.eye(len(theta))
            a = np.array([value(theta + 1e-30j * step, x).imag * 1e30 for step in identity])
            gain = P @ a / (1 / weights[n] + a @ P @ a)
            theta, P = theta + gain * error, (identity - np.outer(gain, a)) @ P + 0.02 * identity
    return [value(theta, x) for x in X], len(theta) // (2 + X.shape[1])


@pytest.mark.parametrize("basis", PHI)
def test_agrees_with_a_textbook_filter(basis):
    rng = np.random.default_rng(0)
    X, weights = rng.uniform(-2, 2, (40, 2)), rng.uniform(1, 3, 40)
    y = np.sin(X[:, 0]) * X[:, 1]
    estimator = RANEKFRegressor(basis=basis, shuffle=False, standardise=False).fit(X, y, sample_weight=weights)
    expected, units = textbook(X, y, weights, PHI[basis])
    assert len(estimator.model_.terms) == units > 3
    assert estimator.predict(X) == pytest.approx(expected, abs=5e-3)


def test_a_sorted_table_is_learnt_to_within_the_noise():
    X, y, X_test, y_test = hermite(400, 0.01, random_state=0)
    order = X[:, 0].argsort()
    assert np.mean((RANEKFRegressor(random_state=0).fit(X[order], y[order]).predict(X_test) - y_test) ** 2) < 0.01


def test_growth_stops_at_max_centres():
    assert len(RANEKFRegressor(max_centres=3, random_state=0).fit(*hermite(random_state=0)[:2]).model_.terms) == 3


def test_a_basis_that_grows_with_distance_is_refused():
    with pytest.raises(ValueError, match="'basis' parameter"):
        RANEKFRegressor(basis="cubic").fit(*hermite(random_state=0)[:2])
