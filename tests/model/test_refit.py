import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares, lsq_linear

from fewterms.model import Column, Loss, Model, Parameter, Symbol, call
from fewterms.model.data import gather
from fewterms.model.loss import spread
from fewterms.model.refit import refit, refit_with_threshold

a, b, c, x = Symbol("a"), Symbol("b"), Symbol("c"), Column("x")
X = np.linspace(1, 10, 60)
NOISE = np.random.default_rng(0).normal(size=60)


def fitted(body, parameters, y, loss="squared", weights=None, xs=X):
    data = gather({"x": xs}, y, weights)
    model = refit(Model("y", data.inputs, body, tuple(parameters)), data, Loss.parse(loss))
    return [parameter.value for parameter in model.parameters]


@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
def test_an_exact_law_comes_back_to_rounding_at_any_scale(size):
    start = [Parameter("a", size, low=0), Parameter("b", 1), Parameter("c", 0)]
    assert fitted(a * x**b + c, start, size * (3 * X**1.5 + 2)) == pytest.approx([3 * size, 1.5, 2 * size], 1e-11, 0)


def test_weights_and_logarithms_agree_with_a_weighted_straight_line():
    y, weights = 3 * X**1.5 * np.exp(0.1 * NOISE), 1 / X
    slope, intercept = np.polyfit(np.log(X), np.log(y), 1, w=np.sqrt(weights))
    found = fitted(a * x**b, [Parameter("a", 1), Parameter("b", 1)], y, "log", weights)
    assert found == pytest.approx([np.exp(intercept), slope], rel=1e-7)


def test_a_parameter_ends_exactly_on_its_bound_and_a_held_one_stays():
    y = 2 * X - 3 + 0.1 * NOISE + 0.5 * X**2
    start = [Parameter("a", 1), Parameter("b", 1, low=0), Parameter("c", 0.5, free=False)]
    expected = lsq_linear(np.c_[X, X**0], y - 0.5 * X**2, bounds=([-np.inf, 0], np.inf), method="bvls").x
    assert fitted(a * x + b + c * x**2, start, y) == [pytest.approx(expected[0]), 0, 0.5]


def test_huber_agrees_with_scipy():
    y = 2 * X + 1 + 0.1 * NOISE + 50 * (np.arange(60) % 20 == 3)
    expected = least_squares(lambda p: p[0] * X + p[1] - y, [2, 1], loss="huber", f_scale=0.05, ftol=1e-15).x
    assert fitted(a * x + b, [Parameter("a", 1), Parameter("b", 0)], y, "huber:0.05") == pytest.approx(expected, 1e-5)


def test_huber_takes_its_threshold_from_its_own_errors():
    data = gather({"x": X}, 2 * X + 0.1 * NOISE + 50 * (np.arange(60) % 20 == 3))
    model, loss = refit_with_threshold(Model("y", data.inputs, a * x, (Parameter("a", 9),)), data, Loss.parse("huber"))
    assert loss.threshold == pytest.approx(1.345 * spread(data.y - model.predict(data.columns)), rel=0.01)
    assert model.named["a"].value == pytest.approx(2, abs=0.01)


def test_many_blocks_of_rows_give_the_least_squares_line():
    xs = np.linspace(0, 1, 400_000)
    y = np.sin(3 * xs)
    found = fitted(a * x + b, [Parameter("a", 1), Parameter("b", 1)], y, xs=xs)
    assert found == pytest.approx(np.polyfit(xs, y, 1), rel=1e-7)


@pytest.mark.parametrize(("body", "loss", "message"), [(call("log", x - a), "squared", "'x'"), (x - a, "log", "row 0")])
def test_an_undefined_start_is_refused(body, loss, message):
    with pytest.raises(ValueError, match=message):
        fitted(body, [Parameter("a", 5)], X, loss)


def test_an_undefined_row_is_named_by_its_place_among_rows_of_no_weight():
    with pytest.raises(ValueError, match="row 3: "):
        fitted(call("log", x - a), [Parameter("a", 5)], X, weights=np.arange(60) > 2)


def test_nist_digits_from_the_far_start(shared_data):
    table = pd.read_csv(shared_data / "nist" / "Misra1a.csv")
    certified = pd.read_csv(shared_data / "nist" / "certified.csv").query("dataset == 'Misra1a'")
    start = map(Parameter, "ab", certified.start1)
    found = fitted(a * (1 - call("exp", -b * x)), start, table.y, xs=table.x)
    assert found == pytest.approx(list(certified.value), rel=1e-8)
