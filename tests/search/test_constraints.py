"""Every formula on the front obeys the constraints, judged from its values far off the data and from SymPy."""

import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fewterms as ft

NUMERIC = ("a", "b", "zero", "signed", "flag")


def columns(rng, rows, reach=1.0):
    """With a larger reach the columns go far past their ranges, but keep their signs, shifted too."""
    return pd.DataFrame(
        {
            "a": np.exp(reach * rng.uniform(-1, 1, rows)),
            "b": 30 * np.exp(reach * rng.uniform(-0.5, 0.5, rows)),
            "zero": np.maximum(0, reach * rng.uniform(-1, 4, rows)),
            "signed": np.maximum(-4, reach * rng.uniform(-2, 2, rows)),
            "flag": rng.integers(2, size=rows).astype(float),
            "level": rng.choice(["p", "q"], rows),
        }
    )


def contrary(X, rng):
    """A target that rises, falls, changes sign and interacts, so that a free search would break every constraint."""
    parts = [np.sin(3 * X.a), (X.b / 30 - 1) ** 2 * 9, X.zero**0.6, X.signed**2, X.a * X.signed * X.zero / 4]
    parts += [X.flag * X.signed, (X.level == "p") * X.a**-2.7 / 4, np.log(X.a) * X.b / 30, X.signed**3 * X.a / 4]
    y = rng.normal(size=len(parts)) @ np.array(parts, float) + rng.normal(0, 0.05, len(X))
    return y - np.quantile(y, 0.1)


def monomials(model):
    """Each term's coefficient and its exponents by column. A column may appear only as a plain power."""
    assert model.outer == "identity"
    for term in model.terms:
        coefficient, rest = term.to_sympy().as_coeff_Mul()
        yield coefficient, [factor.as_base_exp() for factor in sympy.Mul.make_args(rest)]


def exponents(model, names=NUMERIC):
    for _, factors in monomials(model):
        for base, exponent in factors:
            if {symbol.name for symbol in base.free_symbols | exponent.free_symbols} & set(names):
                assert sympy.cancel(base).as_coeff_Mul()[1].is_Symbol
                yield float(exponent)


def goes(name, direction):
    def check(model, X):
        there, step = model.evaluate(X)[0], 1 if name == "flag" else np.linspace(0.01, 2, len(X))
        further = model.evaluate(X.assign(**{name: X[name] + step}))[0]
        size = np.abs(there) + sum(np.abs(term.evaluate(X)[0]) for term in model.terms)
        return not (direction * (further - there) < -1e-12 * size).any()

    return check


def is_posynomial(model, X):
    constants = [p.value for p in model.parameters if p.role == "intercept"]
    positive = not any((term.evaluate(X)[0] < 0).any() for term in model.terms)
    return positive and min(constants, default=0) >= 0 and np.isfinite(list(exponents(model))).all()


CHECKS = {
    **{f"increasing in {name}": goes(name, 1) for name in NUMERIC},
    **{f"decreasing in {name}": goes(name, -1) for name in NUMERIC},
    "exponent of a = 1/3": lambda model, X: set(exponents(model, ["a"])) <= {1 / 3},
    "0.5 <= exponent of zero <= 1.5": lambda model, X: all(0.5 <= w <= 1.5 for w in exponents(model, ["zero"])),
    "exponent of b <= -0.3": lambda model, X: all(w <= -0.3 for w in exponents(model, ["b"])),
    "-1.5 <= exponents <= 2": lambda model, X: all(-1.5 <= w <= 2 for w in exponents(model)),
    "whole exponents": lambda model, X: all(w.is_integer() for w in exponents(model)),
    "positive coefficients": is_posynomial,
    "positive prediction": lambda model, X: not (model.evaluate(X)[0] < 0).any(),
    "no intercept": lambda model, X: np.allclose(
        sum(t.evaluate(X)[0] for t in model.terms), model.evaluate(X)[0], equal_nan=True
    ),
    "at most 1 input per term": lambda model, X: (
        model.outer == "identity" and all(len(t.used) == 1 for t in model.terms)
    ),
}


def assert_obeyed(rules, seed, estimator=ft.FormulaRegressor, loss="squared"):
    rng = np.random.default_rng(seed)
    X, far = columns(rng, 80), columns(rng, 400, reach=3.0)
    y = contrary(X, rng) if loss == "squared" else np.exp(contrary(X, rng) / 4)
    fitted = estimator(constraints=rules, effort=0.08, loss=loss, random_state=seed).fit(X, y)
    for model in [*fitted.front_, fitted.model_.rounded(2, X, y)]:
        for rule in rules:
            assert CHECKS[rule](model, far), f"{model} breaks {rule!r}"
    return fitted


@pytest.mark.parametrize("rule", CHECKS)
def test_each_constraint_holds_on_the_whole_front(rule):
    assert assert_obeyed([rule], list(CHECKS).index(rule)).front_[-1].terms


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    st.lists(st.sampled_from(list(CHECKS)), min_size=2, max_size=5, unique_by=lambda rule: rule.split("creasing")[-1]),
    st.integers(0, 2**31),
    st.sampled_from([ft.FormulaRegressor, ft.ProductUnitRegressor]),
    st.sampled_from(["squared", "log"]),
)
def test_constraints_hold_together(rules, seed, estimator, loss):
    assume(not {"whole exponents", "exponent of a = 1/3"} <= set(rules))
    against_the_exponent = {
        "decreasing in a": "exponent of a",
        "decreasing in zero": "0.5",
        "increasing in b": "exponent of b",
    }
    clash = any(
        way in rules and rule.startswith(start) for way, start in against_the_exponent.items() for rule in rules
    )
    assume(not (clash and "positive coefficients" in rules))
    assert_obeyed(rules, seed, estimator, loss)


@pytest.mark.parametrize("rule", ["no intercept", "positive prediction"])
def test_radial_units_obey_the_constraints_that_they_take(rule):
    assert assert_obeyed([rule], 0, ft.RBFRegressor).front_[-1].terms


def test_a_law_that_obeys_the_constraints_is_found(make):
    X, _ = make.table(0)
    rules = ["exponent of a = 1/3", "increasing in a", "decreasing in b", "posynomial", "no intercept"]
    model = make.search(constraints=rules).fit(X, 2 * X.a ** (1 / 3) / X.b + 0.5 * X.c**2).model_
    assert sorted(Fraction(w).limit_denominator(9) for w in exponents(model, "abc")) == [-1, Fraction(1, 3), 2]
    assert model.fit.training_error < 1e-9


@pytest.mark.parametrize(
    "rules",
    [
        ["increasing in a", "decreasing in a"],
        ["exponent of a >= 2", "exponents <= 1"],
        ["exponent of a = 1/2", "whole exponents"],
        ["0.2 <= exponents <= 0.8", "whole exponents"],
        ["exponent of signed = 1/2"],
        ["exponent of zero = -1"],
        ["positive coefficients", "increasing in a", "exponent of a <= -1"],
    ],
    ids=" + ".join,
)
def test_a_contradiction_is_refused_with_the_constraints_that_make_it_and_no_others(make, rules):
    X = columns(np.random.default_rng(0), 30)
    with pytest.raises(ValueError, match="no formula can meet") as refusal:
        make.search(constraints=["increasing in b", *rules, "no intercept"]).fit(X, X.a)
    assert re.findall("'(.*?)'", str(refusal.value).partition(":")[0]) == rules


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("increasing in speed", "'speed', which is not one of the inputs"),
        ("increasing in level", "holds categories"),
        ("exponent of a = 1/0", "not a number"),
        ("convex in a", "cannot read"),
        ("at most 0 inputs per term", "cannot read"),
        (3, "cannot read"),
    ],
)
def test_a_constraint_that_makes_no_sense_is_named(make, rule, cause):
    X = columns(np.random.default_rng(0), 30)
    with pytest.raises(ValueError, match=cause) as refusal:
        make.search(constraints=[rule]).fit(X, X.a)
    assert repr(rule) in str(refusal.value)


def test_a_search_that_is_stopped_before_it_can_obey_says_so(make, rugged):
    with pytest.raises(ValueError, match=r"cut short \(time limit\)"):
        make.search(constraints=["no intercept"], time_limit=1e-9).fit(*rugged)
