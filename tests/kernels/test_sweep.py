import numba
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.kernels.sweep import cost_to_pin, pin, sweep

cases = given(st.integers(0, 2**32), st.integers(1, 20))
seeded = settings(derandomize=True, deadline=None, max_examples=40)


@numba.njit
def swept(matrix, size, order, pinned, step):
    """Python cannot call the routines themselves. Returns the stated cost of the pin, if one is asked for."""
    for k in order:
        sweep(matrix, size, k)
    if pinned < 0:
        return 0.0
    cost = cost_to_pin(matrix, size, pinned, step)
    pin(matrix, size, pinned, step)
    return cost


def regression(seed, size):
    rng = np.random.default_rng(seed)
    J, r, matrix = rng.normal(size=(60, size)), rng.normal(size=60), np.zeros((24, 24))
    matrix[:size, : size + 1] = J.T @ np.column_stack([J, r])
    return rng, J, r, matrix


def least_squares(J, r):
    step = np.linalg.lstsq(J, r)[0]
    return step, ((r - J @ step) ** 2).sum()


@seeded
@cases
def test_swept_columns_hold_their_inverse_and_step_and_the_others_what_is_left(seed, size):
    rng, J, r, matrix = regression(seed, size)
    inside, outside = np.split(rng.permutation(size), [rng.integers(1, size + 1)])
    swept(matrix, size, inside, -1, 0.0)
    own, others = J[:, inside], np.column_stack([J[:, outside], r])
    left = others - own @ np.linalg.lstsq(own, others)[0]
    np.testing.assert_allclose(matrix[np.ix_(inside, inside)], -np.linalg.inv(own.T @ own), atol=1e-12)
    np.testing.assert_allclose(matrix[inside, size], least_squares(own, r)[0], atol=1e-12)
    np.testing.assert_allclose(matrix[np.ix_(outside, [*outside, size])], (left.T @ left)[:-1], atol=1e-10)


@seeded
@cases
def test_sweeping_twice_in_any_order_restores_the_matrix(seed, size):
    rng, _, _, matrix = regression(seed, size)
    before = matrix.copy()
    swept(matrix, size, rng.permutation(2 * size) % size, -1, 0.0)
    np.testing.assert_allclose(matrix, before, atol=1e-10)


@seeded
@cases
def test_a_pin_gives_the_fit_and_the_cost_of_a_regression_with_that_step_fixed(seed, size):
    rng, J, r, matrix = regression(seed, size)
    inside, pinned, step = np.flatnonzero(rng.random(size) < 0.7), int(rng.integers(size)), rng.normal()
    cost = swept(matrix, size, inside, pinned, step)
    rest = inside[inside != pinned]
    steps, loss = least_squares(J[:, rest], r - step * J[:, pinned])
    np.testing.assert_allclose(matrix[rest, size], steps, atol=1e-11)
    np.testing.assert_allclose(cost, loss - least_squares(J[:, inside], r)[1], atol=1e-9)
