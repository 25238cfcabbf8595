import numpy as np
import pytest
from scipy.optimize import least_squares

from fewterms.classic import MultistartProductUnitRegressor
from fewterms.classic.product_units.multistart import descend
from fewterms.classic.product_units.networks import Networks
from fewterms.datasets import f2
from fewterms.kernels.layout import new_rows
from fewterms.model import Loss

RNG = np.random.default_rng(0)
A, B = RNG.uniform(0.5, 2, (2, 700))
WEIGHTS = RNG.uniform(0.5, 2, 700)
START = np.array([0.8, 2.2, 1.4, -0.8, -2.7, 2.2])


def law(p):
    return p[0] + p[1] * A ** p[2] * B ** p[3] + p[4] * B ** p[5]


Y = law([1, 2, 1.5, -1, -3, 2]) + RNG.normal(0, 0.05, 700)


def residuals(p):
    return np.sqrt(WEIGHTS) * (law(p) - Y)


def descended(iterations):
    """`START`, refined beside a network of another size."""
    networks = Networks.empty(2, 3, 2)
    networks.nodes[:], networks.bias[1] = (1, 2), START[0]
    networks.coefficients[:, :2] = [[1, 0], START[[1, 4]]]
    networks.exponents[:, :2] = [[[0, 1], [0, 0]], [START[2:4], [0, START[5]]]]
    descend(networks, new_rows(np.log([A, B]), 2, Y, WEIGHTS, Loss()), iterations)
    coefficients, exponents = networks.coefficients[1], networks.exponents[1]
    assert exponents[1, 0] == 0
    return np.r_[networks.bias[1], coefficients[0], exponents[0], coefficients[1], exponents[1, 1]]


def test_the_first_step_is_marquardts():
    jacobian = np.transpose([residuals(START + step).imag * 1e20 for step in np.eye(6) * 1e-20j])
    normal = jacobian.T @ jacobian
    step = np.linalg.solve(normal + 1e-3 * np.diag(np.diag(normal)), -jacobian.T @ residuals(START))
    np.testing.assert_array_equal(descended(0), START)
    np.testing.assert_allclose(descended(1), START + step, rtol=1e-9)


def test_a_start_ends_where_minpack_does():
    np.testing.assert_allclose(descended(200), least_squares(residuals, START, method="lm").x, rtol=1e-5)


def test_an_exact_law_is_found_in_raw_units():
    X = np.c_[A, B][:60]
    estimator = MultistartProductUnitRegressor(starts=100, max_terms=2, scale=False, random_state=0)
    model = estimator.fit(X, 3 + 2 * X[:, 0] ** 1.5 / X[:, 1]).model_
    np.testing.assert_allclose([parameter.value for parameter in model.parameters], [3, 2, 1.5, -1], rtol=1e-8)


def test_the_model_is_the_best_start_and_no_start_gets_worse():
    X, y, _, _ = f2(random_state=0)
    raw, refined = (MultistartProductUnitRegressor(iterations=n, random_state=0).fit(X, y) for n in (0, 10))
    assert np.all(refined.errors_ <= raw.errors_)
    assert np.mean(refined.errors_ < raw.errors_) > 0.95
    assert refined.errors_.min() == pytest.approx(np.mean((refined.predict(X) - y) ** 2), rel=1e-4)


def test_starts_with_too_many_weights_are_refused():
    with pytest.raises(ValueError, match="1,205 weights"):
        MultistartProductUnitRegressor().fit(np.arange(900.0).reshape(3, 300), [1, 2, 3])
