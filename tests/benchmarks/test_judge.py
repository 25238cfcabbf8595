import re
from functools import partial

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from judge import Law, expressible, read_laws, recovers

from fewterms.model import Column, Input, Model, Parameter, Symbol, call


def law(formula, **ranges):
    names = sorted(set(re.findall(r"[a-z]\w*", formula)) - {"sqrt", "exp", "pi", "ln", "sin"})
    return Law(formula, formula, {name: ranges.get(name, (1, 5)) for name in names})


def model(text, of):
    """A formula in which each number with a decimal point was fitted."""
    parameters = []

    def fitted(match):
        parameters.append(Parameter(f"p{len(parameters)}", float(match[0])))
        return f"Symbol({parameters[-1].name!r})"

    names = {name: Column(name) for name in of.ranges} | {op: partial(call, op) for op in ("exp", "log", "sqrt")}
    body = eval(re.sub(r"\d+\.\d*(e-?\d+)?", fitted, text), {"Symbol": Symbol, **names})
    return Model("y", tuple(map(Input, of.ranges)), body, tuple(parameters))


PRODUCT = law("a*b**2/(4*pi*c)")
SUM = law("a*b + 3*c**2")
LORENTZ = law("rho/sqrt(1 - v**2/c**2)", v=(1, 2), c=(3, 10))
GAUSSIAN = law("exp(-x**2/2)/sqrt(2*pi)", x=(1, 3))
NORMAL = law("exp(-(x/s)**2/2)/(sqrt(2*pi)*s)", x=(1, 3), s=(1, 3))
DISTANCE = law("sqrt((a - b)**2 + (c - d)**2)")
SHIFTED = law("a/(2*(1 + s))")
WORK = law("n*ln(a/b)")

RIGHT = [
    (PRODUCT, "0.0796*a**1.*b**2.*c**-1."),
    (PRODUCT, "a*b*b/c"),
    (PRODUCT, "-7.3*a*b**2/c"),
    (PRODUCT, "1.2e-9*a*b**2/c"),
    (PRODUCT, "12.5 + 0.0799*a*b**2/c"),
    (PRODUCT, "1/(12.6*c/a*b**-2.)"),
    (PRODUCT, "(0.28*a**0.5*b*c**-0.5)**2"),
    (PRODUCT, "exp(-2.5 + 1.001*log(a) + 1.999*log(b) - 1.002*log(c))"),
    (SUM, "1.009*a*b + 2.973*c**2"),
    (SUM, "0.02 + 1.009*a*b + 2.973*c**2"),
    (SUM, "10.*a*b + 30.1*c**2"),
    (LORENTZ, "1/sqrt(rho**-2 - rho**-2*v**2*c**-2)"),
    (LORENTZ, "1/sqrt(1.002*rho**-2. - 0.995*rho**-2.*v**2.*c**-2.)"),
    (LORENTZ, "1.001*rho*c/sqrt((c - 1.003*v)*(c + 0.998*v))"),
    (GAUSSIAN, "0.399*exp(-((x - 0)/1.414)**2)"),
    (GAUSSIAN, "0.399*exp(-((x - 0.)/1.414)**2)"),
    (GAUSSIAN, "exp(-0.919 - 0.5*x**2)"),
    (GAUSSIAN, "exp(3. - 0.503*x**2)"),
    (NORMAL, "exp(-0.92 - 0.501*x**2*s**-2 - 0.997*log(s))"),
    (DISTANCE, "sqrt(1.004*a**2 - 2.01*a*b + 0.997*b**2 + 0.995*c**2 - 2.008*c*d + 1.001*d**2)"),
    (SHIFTED, "1/(2.01/a + 1.99*s/a)"),
    (SHIFTED, "0.5*a*(s + 1)**-1."),
    (WORK, "0.999*n*log(a) - 1.002*n*log(b)"),
]

NEAR_MISSES = [
    (PRODUCT, "0.0796*a*b**2.001/c"),
    (PRODUCT, "0.0796*a*b**2.0000000000000004/c"),
    (PRODUCT, "0.0796*a*b**1.75/c"),
    (PRODUCT, "0.0796*a*b**2"),
    (PRODUCT, "1.8"),
    (PRODUCT, "0.*a"),
    (PRODUCT, "0.0796*a*b**2/c + 1.e-4*a"),
    (PRODUCT, "0.0796*a*b**2/c + 1.e-14*a"),
    (PRODUCT, "0.0796*a*b**2/c*exp(1.e-13*a)"),
    (PRODUCT, "0.0796*a*b**2/c + 5.*a - 4.99*a"),
    (PRODUCT, "0.0796*a*b**2/c*exp(0.3*a)*exp(-0.301*a)"),
    (PRODUCT, "1. + 0.16*a*b**2/c"),
    (PRODUCT, "1/(1.e-5 + 12.57*c/a*b**-2)"),
    (PRODUCT, "sqrt(-0.0063*a**2*b**4/c**2)"),
    (PRODUCT, "exp(900.*a)"),
    (SUM, "1.011*a*b + 2.967*c**2"),
    (SUM, "0.02 + 1.011*a*b + 3.*c**2"),
    (SUM, "1.*a*b - 3.*c**2"),
    (SUM, "1.*a*c + 3.*b**2"),
    (LORENTZ, "1/sqrt(1.*rho**-2 - 1.03*rho**-2*v**2*c**-2)"),
    (LORENTZ, "1.*rho + 0.5*rho*v**2/c**2 + 0.375*rho*v**4/c**4"),
    (LORENTZ, " + ".join(f"{float(sympy.binomial(2 * k, k) / 4**k)}*rho*(v/c)**{2 * k}" for k in range(30))),
    (GAUSSIAN, "0.399*exp(-((x - 0.002)/1.414)**2)"),
    (GAUSSIAN, "0.399*exp(-(x/1.44)**2)"),
    (GAUSSIAN, "exp(-0.919 - 0.51*x**2)"),
    (NORMAL, "exp(-0.919 - 0.5*x**2*s**-2 - 0.97*log(s))"),
    (DISTANCE, "sqrt(1.e-3 + 1.*a**2 - 2.*a*b + 1.*b**2 + 1.*c**2 - 2.*c*d + 1.*d**2)"),
    (SHIFTED, "0.5*a*(s + 1.1)**-1."),
    (WORK, "1000.*n*a**0.001*b**-0.001 - 1000.*n"),
]


@pytest.mark.parametrize(("truth", "found"), RIGHT)
def test_a_law_in_another_form_is_recovered(truth, found):
    assert recovers(model(found, truth), truth)


@pytest.mark.parametrize(("truth", "found"), NEAR_MISSES)
def test_a_near_miss_is_a_miss(truth, found):
    assert not recovers(model(found, truth), truth)


def test_columns_are_matched_by_position():
    renamed = law("x0*x1 + 3*x2**2")
    assert recovers(model("1.*x0*x1 + 3.*x2**2", renamed), SUM)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-0.08, 0.08), min_size=3, max_size=3), st.sampled_from([0.01, 0.05]))
def test_the_tolerance_is_the_one_worked_out_by_hand(errors, tolerance):
    truth, ratios = law("sqrt(a**2 + 2*b**2 + 3/c)"), 1 + np.array(errors)
    found = model("sqrt({:.17f}*a**2 + {:.17f}*b**2 + {:.17f}/c)".format(*ratios * [1, 2, 3]), truth)
    # One multiplier brings every ratio within the tolerance exactly when the extreme two allow it.
    slack = (1 + tolerance) / (1 - tolerance) - ratios.max() / ratios.min()
    assert abs(slack) < 1e-6 or recovers(found, truth, tolerance) == (slack > 0)


def test_the_family_holds_sums_of_power_products_under_an_outer_function():
    assert all(map(expressible, [PRODUCT, SUM, LORENTZ, GAUSSIAN, NORMAL, DISTANCE, SHIFTED, WORK]))
    assert not any(expressible(law(text)) for text in ["a*sin(b)", "(a + b)/(1 + a*b)", "a*(exp(b*c) - 1)"])


def test_each_feynman_equation_within_reach_recovers_itself_and_not_its_neighbour(shared_data):
    laws = read_laws(shared_data / "feynman.csv")
    assert len(laws) == 116
    for truth in filter(expressible, laws):
        text = truth.formula.replace("sqrt(2*pi)", "2.507").replace("pi", "3.142").replace("ln", "log")
        assert recovers(model(text, truth), truth), truth.name
        assert not recovers(model(f"({text})*(1 + 0.001*{next(iter(truth.ranges))})", truth), truth), truth.name
