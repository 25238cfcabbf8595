import linecache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewterms as ft
from fewterms.form import columns_named, fit_form
from fewterms.form.parse import MOST_CONSTANTS, MOST_DEPTH, parse
from fewterms.form.tokens import MOST_CHARACTERS
from fewterms.model import Column, Input, Level, Loss, Model, Number, Parameter, Symbol, call
from fewterms.model.data import gather

x = np.array([0.5, 1.5, 2.0, 3.5, 4.0, 7.0])
COLUMNS = {"x": x, "Temp": x**2, "flow-rate": x + 1, "kind": np.array(["(0, 5]", "a;b", "c"] * 2)}
DATA = gather(COLUMNS, 2 * x + np.sin(x))
SEEDED = settings(derandomize=True, deadline=None, max_examples=120)


def read(text):
    return parse(text, DATA.inputs, "y")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y = 2^x", 2**x),
        ("Nu ~ -x**2", -(x**2)),
        ("2**-x**2", 2 ** -(x**2)),
        ("x^2^3", x**8),
        ("1 - x - Temp/2/x*3", 1 - x - x**2 / 2 / x * 3),
        ("ln(x) + log(x) + log10(x) + log2(x)", 2 * np.log(x) + np.log10(x) + np.log2(x)),
        ("pi*e^(-x) + EXP[x] + np.arctan(x)", np.pi * np.exp(-x) + np.exp(x) + np.arctan(x)),
        ("1.5E-3*x + .5 - -x;", 1.5e-3 * x + 0.5 + x),
        ("2\N{MULTIPLICATION SIGN}x² \N{MINUS SIGN} π", 2 * x**2 - np.pi),
        ("`flow-rate`*`x`", (x + 1) * x),
        ("[kind = `(0, 5]`] + 2*[kind = a;b] + 3*[kind=='c']", [1, 2, 3] * 2),
    ],
)
def test_notation_means_what_it_does_on_paper(text, expected):
    assert read(text).predict(COLUMNS) == pytest.approx(expected, rel=1e-14)


def test_clauses_give_starts_and_bounds():
    a, b, c, e = read("a*x**b + c*x + e; a = -2e3; 0 < b <= 1/2; 3 >= c; c > -1; 4 <= e <= 4").parameters
    assert (a.value, a.low, a.high, b.low, b.high, c.low, c.high) == (-2000, None, None, 0, 0.5, -1, 3)
    assert (e.value, e.free, b.free) == (4, False, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("a*x +", "ends at character 5"),
        ("2x", "'x' at character 2.*operator"),
        ("a*(x + 1", r"'\)'"),
        ("a(x + 1)", r"not a function.*a\*\("),
        ("__import__('os').system(x)", "not a function"),
        ("x.real", r"'\.' at character 2"),
        ("exp*x", "needs brackets"),
        ("LOG(x)", "ln or log10"),
        ("1e999*x", "too large"),
        ("a*b", "uses no column.*Temp"),
        ("a*X", "'X'.*'x' is"),
        ("a*x + Tmep", "'Tmep'.*'Temp' is"),
        ("a*Temp + temp", "'temp'.*'Temp' is"),
        ("a*x + flow_rate", "Write `flow-rate`"),
        ("a*x + flow-rate", "needs backticks"),
        ("a*`flow`", "'flow', which the table lacks"),
        ("a*kind", "holds categories"),
        ("a*[x = 1]", "holds numbers"),
        ("a*[kind = d]", "no level 'd'"),
        ("a*x + y", "what the form predicts"),
        ("log(y) = a*x", "left of '='"),
        ("Temp = a*x", "is an input"),
        ("a*x; b = 1", "'b'.*not a constant"),
        ("a*x; a = x", "finite number"),
        ("a*x; a = 1/0", "finite number"),
        ("a*x; 2 < a < 1", "contradict"),
        ("a*x; a = 3; a < 1", "outside its bounds"),
        ("a*x; a > 0; a > 1", "two lower bounds"),
        pytest.param("x+" * MOST_CHARACTERS, "limit", id="long"),
        pytest.param("(" * 5000 + "x" + ")" * 5000, "nested", id="brackets"),
        pytest.param("x" + "^x" * 5000, "nested", id="powers"),
        pytest.param("x" + "/x" * 5000, "nested", id="quotients"),
        pytest.param("+".join(f"a{i}*x" for i in range(MOST_CONSTANTS + 1)), "limit", id="constants"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("text", ["X*x", "a*(Temp - Temp0)", "a*x + temp; temp", "a*x + Tmin"])
def test_a_constant_may_resemble_a_column_where_that_is_plainly_meant(text):
    assert read(text).n_parameters == 1 + text.count("a*")


def test_the_deepest_form_can_be_saved(tmp_path):
    model = fit_form("a*" + "abs(" * (MOST_DEPTH - 1) + "x" + ")" * (MOST_DEPTH - 1), DATA, Loss())
    model.save(tmp_path / "m.json")
    assert ft.load(tmp_path / "m.json").predict(COLUMNS) == pytest.approx(x * (x @ DATA.y) / (x @ x), rel=1e-4)


def test_columns_are_named_in_table_order_and_functions_and_levels_are_not_columns():
    names = ["y", "exp", "kind", "c", "x"]
    assert columns_named("y = a*exp(x) + b*[kind = c]", names) == ["kind", "x"]
    with pytest.raises(ValueError, match="'kind' is"):
        columns_named("a*x + Kind", names)


@SEEDED
@given(st.data(), st.text(max_size=6), st.text(max_size=6))
def test_a_printed_model_reads_back(data, name, level):
    numeric, category = name + "1", "c" + name[::-1] + "c"
    inputs = (Input(numeric), Input(category, levels=(level, "other")))
    leaves = st.sampled_from([Column(numeric), Level(category, level), Symbol("p"), Number(2), Number(-1e-7)])
    trees = st.recursive(
        leaves,
        lambda inner: (
            st.builds(call, st.sampled_from(["add", "sub", "mul", "div", "pow"]), inner, inner)
            | st.builds(call, st.sampled_from(["neg", "exp", "abs", "tanh"]), inner)
        ),
        max_leaves=8,
    )
    model = Model("y", inputs, Column(numeric) + data.draw(trees), (Parameter("p", -1.25),))
    rows = {numeric: [0.5, 2.0], category: np.array([level, "other"], dtype=object)}
    np.testing.assert_allclose(parse(str(model), inputs, "y").evaluate(rows)[0], model.evaluate(rows)[0], rtol=1e-9)


PIECES = [*"abx0129.e+-*/^()[]=;<>`, ²", "**", "exp(", "log(", "sqrt(", "Temp", "[kind = c]", "1e308", "pi", "y"]
FORMS = st.recursive(
    st.sampled_from(["a", "b", "x", "x", "Temp", "0", "2", "1e300", "[kind = c]"]),
    lambda inner: (
        st.builds("({}{}{})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(["exp", "log", "sqrt", "tan", "asin", "abs", "-"]), inner)
    ),
    max_leaves=6,
)
BOUNDED = st.builds("{}*a + x; {}".format, FORMS, st.sampled_from(["a > 0", "a = 0", "-1e300 < a < 1e-300", "a < -5"]))


@pytest.mark.filterwarnings("error")
@SEEDED
@given(
    st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | FORMS | BOUNDED,
    st.sampled_from(["squared", "log", "huber", "log-huber:0.01"]),
)
def test_any_text_gives_a_model_or_our_own_error(text, loss):
    try:
        outcome = fit_form(text, DATA, Loss.parse(loss))
    except ValueError as error:
        outcome = error.__traceback__
    if isinstance(outcome, Model):
        assert np.isfinite(outcome.predict(COLUMNS)).all()
        return
    while outcome.tb_next:
        outcome = outcome.tb_next
    assert outcome.tb_frame.f_globals["__name__"].startswith("fewterms.")
    assert "raise " in linecache.getline(outcome.tb_frame.f_code.co_filename, outcome.tb_lineno)
