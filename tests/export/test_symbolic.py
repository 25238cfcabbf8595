import pickle

import numpy as np
import pytest
import sympy

from fewterms.export import export


def function_of(expression, model):
    return sympy.lambdify([sympy.Symbol(column.name) for column in model.used], expression, "numpy")


def evaluated(expression, case):
    with np.errstate(all="ignore"):
        return function_of(expression, case.model)(*(np.array(case.columns[c.name]) for c in case.model.used))


def test_lambdified_expression_equals_predict(cases):
    for case in cases.values():
        if case.name not in ("names", "network", "nested", "many terms"):  # too slow or too odd for lambdify itself
            case.check(evaluated(case.model.to_sympy(), case))


def test_symbols_carry_the_column_names(cases):
    case = cases["names"]
    expression = case.model.to_sympy()
    assert {symbol.name for symbol in expression.free_symbols} == set(case.columns)
    rows = [{sympy.Symbol(name): sympy.Float(values[row]) for name, values in case.columns.items()} for row in range(4)]
    case.check([expression.xreplace(row) for row in rows])


@pytest.mark.parametrize(
    "name", ["power of years", "growth over years", "steep Arrhenius", "signs", "fractions", "levels from 0"]
)
def test_derivative_equals_finite_differences_and_simplifying_keeps_the_value(cases, name):
    case = cases[name]
    column = next(column.name for column in case.model.used if column.levels is None)
    x, step = np.array(case.columns[column]), 1e-6
    above, below = (case.model.predict(case.columns | {column: x + shift}) for shift in (step, -step))
    expression = case.model.to_sympy()
    assert evaluated(expression.diff(sympy.Symbol(column)), case) == pytest.approx((above - below) / 2 / step, rel=1e-5)
    assert evaluated(sympy.simplify(expression), case) == pytest.approx(case.model.predict(case.columns), rel=1e-12)


def test_references_stay_as_written(cases):
    assert str(cases["power of years"].model.to_sympy()) == "3.0*(calendar year/2000)**148.3"
    assert str(cases["growth over years"].model.to_sympy()) == "3.0*exp(0.5*(calendar year - 2000))"


def test_held_exponents_are_rational(cases):
    exponents = {power.exp for power in cases["fractions"].model.to_sympy().atoms(sympy.Pow)}
    assert exponents == {sympy.Rational(3, 2), sympy.Rational(-1, 3), sympy.Rational(1, 3)}


def test_unseen_level_is_refused(unseen):
    with pytest.raises(ValueError, match="'kind' has a level the fit never saw"):
        evaluated(unseen[0].model.to_sympy(), unseen[0])


def test_expression_with_categories_survives_pickling(cases):
    case = cases["levels from 0"]
    case.check(evaluated(pickle.loads(pickle.dumps(case.model.to_sympy())), case))


def test_unknown_language_lists_the_known_ones(cases):
    with pytest.raises(ValueError, match=r"'cobol'.*python, c, fortran"):
        export(cases["constant"].model, "cobol")
