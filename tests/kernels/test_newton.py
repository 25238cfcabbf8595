"""The bounded Levenberg-Marquardt, with its priors off, against SciPy's."""

import numba
import numpy as np
import pytest
from scipy.optimize import least_squares

from fewterms.kernels import rowpass
from fewterms.kernels.layout import ACTIVE, DONE, FAILED, IDENTITY, LINKS, SQRT, new_batch, new_rows
from fewterms.kernels.newton import Rules, advance, bounded_step, invert

ROWS = 120
TRUTH, START = np.array([0.5, 0.6, 0.9, -0.5, 0.3, -1.2]), np.array([0.7, 0.4, 0.5, -0.2, 0.2, -0.8])
FEATURE_OF_SLOT = (None, None, 0, 1, None, 2)  # b0 + b1*exp(w0*f0 + w1*f1) + b2*exp(w2*f2)
FREE = np.full(6, -np.inf), np.full(6, np.inf)
BOUNDS = {  # a coefficient changes with the scale of its unit, so zero is the only bound that it can have
    "exponent": (FREE[0], np.array([np.inf, np.inf, 0.7, np.inf, np.inf, np.inf])),
    "intercept": (np.array([0, 0, 0, -9, 0, -9.0]), np.array([np.inf, np.inf, 0.55, 9, np.inf, 9])),
    "several": (np.array([0, 0, 0, -0.3, 0, -1.0]), np.array([np.inf, np.inf, 0.8, 9, np.inf, 0])),
}


def candidate(make, values, link, bounds=FREE):
    batch = new_batch(1, 8, 8)
    batch.heads[["link", "damping", "bar"]] = link, 0.01, np.inf
    for value, row, low, high in zip(values, FEATURE_OF_SLOT, *bounds, strict=True):
        make.append(batch, 0, value, **({} if row is None else {"feature": row, "row": row}), low=low, high=high)
    return batch


def refine(batch, rows):
    linear = not rows.log and rows.threshold == np.inf
    rules = Rules(float(ROWS), 1e-22 * ROWS, np.inf, np.inf, linear, 300, 1e-9)
    while (batch.heads["state"] == ACTIVE).any():
        rowpass.normal_equations(rows, batch, True)
        advance(batch, rules)
    return rules


class Problem:
    def __init__(self, make, link, log=False, threshold=np.inf, noise=0.02):
        rng = np.random.default_rng(link)
        self.make, self.link, self.log, self.features = make, link, log, rng.uniform(-1.5, 1.5, (3, ROWS))
        self.weight = rng.uniform(0.5, 1.5, ROWS)
        self.target = self.fitted(candidate(make, TRUTH, link)) + noise * rng.standard_t(3, ROWS)
        self.rows = new_rows(self.features, 3, self.target, self.weight, make.loss(log, threshold))

    def fitted(self, batch):
        values = self.make.prediction(batch.heads[0], batch.slots[0], self.features)
        return np.log(values) if self.log else values

    def errors(self, values):
        return np.sqrt(self.weight) * (self.target - self.fitted(candidate(self.make, values, self.link)))


@pytest.mark.parametrize(("log", "threshold"), [(False, np.inf), (True, np.inf), (False, 0.02)])
@pytest.mark.parametrize("link", range(LINKS))
def test_the_minimum_is_scipys(make, link, log, threshold):
    problem, batch = Problem(make, link, log, threshold), candidate(make, START, link)
    refine(batch, problem.rows)
    robust = {} if threshold == np.inf else {"loss": "huber", "f_scale": threshold}
    best = least_squares(problem.errors, TRUTH, ftol=1e-12, xtol=1e-12, **robust)
    assert batch.heads["state"][0] == DONE
    assert batch.heads["best_loss"][0] == pytest.approx(2 * best.cost, rel=1e-7)
    np.testing.assert_allclose(problem.fitted(batch), problem.fitted(candidate(make, best.x, link)), atol=1e-4)


@pytest.mark.parametrize("link", [IDENTITY, SQRT])
@pytest.mark.parametrize("name", BOUNDS)
def test_the_minimum_within_bounds_is_scipys(make, name, link):
    (low, high), problem = BOUNDS[name], Problem(make, link)
    batch = candidate(make, START, link, (low, high))
    refine(batch, problem.rows)
    best = least_squares(problem.errors, START, bounds=(low, high), ftol=1e-13, xtol=1e-13, gtol=1e-13)
    values = batch.slots["value"][0, :6]
    assert best.active_mask.any()
    assert ((low <= values) & (values <= high)).all()
    assert batch.heads["best_loss"][0] == pytest.approx(2 * best.cost, rel=1e-5)


@pytest.mark.parametrize("link", range(LINKS))
def test_exact_data_give_the_exact_exponents(make, link):
    batch = candidate(make, START, link)
    refine(batch, Problem(make, link, noise=0).rows)
    np.testing.assert_allclose(batch.slots["value"][0, [2, 3, 5]], TRUTH[[2, 3, 5]], rtol=1e-8)


@pytest.mark.parametrize("link", range(LINKS))
def test_the_inverse_gives_the_leverages_of_the_jacobian(make, link):
    problem, batch = Problem(make, link), candidate(make, START, link)
    rules = refine(batch, problem.rows)
    batch.heads["state"] = ACTIVE
    invert(batch, rules)
    rowpass.scores(problem.rows, batch)
    best = least_squares(problem.errors, TRUTH, jac="3-point", ftol=1e-12, xtol=1e-12)
    leverages = (np.linalg.qr(best.jac).Q ** 2).sum(axis=1)
    assert batch.heads["held_out"][0] == pytest.approx(((best.fun / (1 - leverages)) ** 2).sum(), rel=1e-4)


def test_twin_units_fit_as_well_as_one(make):
    problem, twins = Problem(make, IDENTITY), new_batch(1, 8, 8)
    twins.heads["bar"] = np.inf
    for _ in range(2):
        make.append(twins, 0, 1.0)
        make.append(twins, 0, 0.9, 0, row=0, fitted=False)
    refine(twins, problem.rows)
    root = np.sqrt(problem.weight)
    loss = np.linalg.lstsq((root * np.exp(0.9 * problem.features[0]))[:, None], root * problem.target)[1]
    assert twins.heads["best_loss"] == pytest.approx(loss)


def test_a_start_where_the_formula_is_undefined_fails(make):
    batch = candidate(make, -START, SQRT)
    refine(batch, Problem(make, SQRT).rows)
    assert batch.heads["state"][0] == FAILED


def test_a_bounded_step_ends_within_its_bounds_on_a_matrix_of_rounding_error():
    batch, rng, size = new_batch(1, 8, 8), np.random.default_rng(0), 6
    slots, solver, step = batch.slots[0], batch.solver, numba.njit(lambda *given: bounded_step(*given))
    slots["low"], slots["high"], solver.slot[:size] = -0.1, 0.1, range(size)
    for _ in range(300):
        solver.matrix[:size, : size + 1], solver.step[:] = rng.normal(size=(size, size + 1)), 0
        step(size, slots, solver)
        assert (np.abs(solver.step) <= 0.1).all()
