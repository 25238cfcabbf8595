import tracemalloc

import numpy as np
import pytest

from fewterms.model import Symbol
from fewterms.model.operations import OPERATIONS


@pytest.mark.parametrize("op", OPERATIONS)
def test_derivatives_match_finite_differences(written, rng, op):
    X = rng.uniform(0.2, 0.7, (9, 3))
    arguments = ", ".join(["a*x0*x2", "x2 + x0**a"][: len(OPERATIONS[op].partials)])
    model = written(f"2 + x0*call({op!r}, {arguments})", X, a=1.3)
    expected = np.transpose([(model.predict(X + step) - model.predict(X - step)) / 2e-6 for step in 1e-6 * np.eye(3)])
    assert model.gradient(X) == pytest.approx(expected, rel=1e-6, abs=1e-8)
    assert model.elasticity(X) == pytest.approx(expected * X / model.predict(X)[:, None], rel=1e-6, abs=1e-8)


def test_the_elasticities_of_a_power_law_are_its_exponents(written):
    X = {"u": [1.0, 7], "kind": ["p", "q"], "v": [3.0, 0.1]}
    found = written("3*u**1.5/v*(1 + Level('kind', 'q'))", X).elasticity(X)
    assert found == pytest.approx(np.array([[1.5, 0, -1]] * 2))


@pytest.mark.parametrize(
    ("formula", "slope"), [("sqrt(x**2)**3", 0), ("sqrt(x)**2", 1), ("sqrt(-x)**2", -1), ("sqrt(x)", np.inf)]
)
def test_an_indeterminate_chain_rule_gives_its_limit(written, formula, slope):
    assert written(formula, {"x": [0]}).gradient({"x": 0})[0, 0] == pytest.approx(slope, abs=1e-9)


def test_a_step_is_flat_where_its_divisor_overflows(written):
    X = {"x": [-5000.0, 0], "p": [2.0, 2]}
    model = written("3*x + 4*p/(1 + exp(-x))", X)
    assert model.gradient(X) == pytest.approx(np.array([[3, 0], [5, 2]]))
    assert model.elasticity(X)[0] == pytest.approx([1, 0])


def test_a_row_outside_the_domain_is_named(written):
    with pytest.raises(ValueError, match=r"row 1: .*'x'"):
        written("x**0.3", {"x": [1]}).gradient({"x": [1, -1]})


def test_the_memory_of_derivatives_does_not_grow_with_the_steps_of_the_formula(written):
    X = {"x": np.linspace(0, 1, 20_000)}
    model = written(" + ".join(f"a*exp(-(x - {k})**2)" for k in range(100)), X, a=1)
    tracemalloc.start()
    slopes = model.linearised(X, 20_000, [Symbol("a")])[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert slopes[0] == pytest.approx(np.exp(-((X["x"] - np.arange(100)[:, None]) ** 2)).sum(axis=0))
    assert peak < 30e6  # every step for every row would take 96 MB
