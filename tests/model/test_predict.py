import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.model import Column, Input, Model, Number, Parameter, Symbol, call

TABLE = {"u": [1, 2, 4], "idle": [7, 8, 9], "v": [0.5, 1.5, 3.0]}
EXPECTED = [2 * u**-2 + v for u, v in zip(TABLE["u"], TABLE["v"], strict=True)]
ROWS = np.transpose(list(TABLE.values()))


@pytest.fixture
def model(written):
    return written("a*u**-2 + v", TABLE, a=2)


@pytest.mark.parametrize(
    "X",
    [
        TABLE,
        ROWS,
        ROWS.tolist(),
        ROWS.astype(np.float32),
        ROWS.astype(object),
        np.ma.array(ROWS, mask=[[0, 1, 0]] * 3),
        pd.DataFrame(ROWS),
        pd.DataFrame(TABLE).convert_dtypes(),
        pd.DataFrame(TABLE)[["v", "u"]].assign(when=pd.Timestamp(0), note=None),
        pl.DataFrame(TABLE),
        pa.table(TABLE),
    ],
)
def test_every_kind_of_table_gives_the_same_predictions(model, X):
    assert model.predict(X).tolist() == EXPECTED


def test_small_integers_are_computed_as_floats(written):
    X = np.array([[100], [120]], dtype=np.int8)
    assert written("x0*x0", X).predict(X).tolist() == [10_000, 14_400]
    assert written("x0*x0", X).predict(X[:1]).tolist() == [10_000]


def test_one_row_no_rows_and_single_values(model):
    assert model.predict(ROWS[1:2]).tolist() == model.predict({"u": 2, "v": 1.5}).tolist() == EXPECTED[1:2]
    assert model.predict(ROWS[:0]).shape == model.predict({"u": [], "v": 1}).shape == (0,)
    assert model.predict({"u": 1, "v": [1, 2]}).tolist() == [3, 4]


def test_a_model_without_names_reads_a_frame_by_position(written):
    assert written("x2", ROWS).predict(pd.DataFrame(TABLE)).tolist() == TABLE["v"]


def test_a_constant_gives_a_value_for_each_row(written):
    assert (
        written("a", TABLE, a=5).predict(TABLE).tolist() == written("a", TABLE, a=5).predict(ROWS).tolist() == [5] * 3
    )


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"u": [1, 2]}, "column 'v'"),
        ({"u": [1, 2], "v": [1, 2, 3]}, "'u' must hold one value or 3"),
        (ROWS[0], r"shape \(rows, 3\)"),
        (ROWS[:, :2], "has 2 columns"),
        (pd.DataFrame(ROWS, columns=["u", "v", "u"]), "distinct names"),
        (pd.DataFrame(TABLE).assign(u=pd.Timestamp(0)), "'u' holds dates"),
        (ROWS * 1j, "not real numbers"),
        ({"u": 1, "v": [1, np.nan]}, "row 1: column 'v' is empty"),
        ({"u": 1, "v": [1, pd.NA]}, "row 1: column 'v' is empty"),
        ({"u": 1, "v": np.ma.array([1, 2], mask=[0, 1])}, "row 1: column 'v' is empty"),
        (pl.DataFrame({"u": [1, None], "v": [1, 2]}), "row 1: column 'u' is empty"),
        ({"u": np.inf, "v": 1}, "row 0: column 'u' is infinite"),
        ({"u": 1, "v": [1, "ten"]}, "row 1: column 'v' holds 'ten'"),
        ({"u": 1, "v": [1, {}]}, "row 1: column 'v' holds '{}'"),
        ({"u": 1, "v": [1, 10**400]}, "row 1: column 'v'"),
    ],
)
def test_a_bad_table_gets_an_error_that_names_the_cause(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.predict(X)


@pytest.mark.parametrize(
    ("formula", "bad", "reason"),
    [
        ("x**0.3", -1, "real power of a negative"),
        ("x**-1", 0, "negative power of zero"),
        ("exp(-1/x)", 0, "divides by zero"),
        ("log(x)", 0, "logarithm"),
        ("sqrt(x)", -1, "square root"),
        ("exp(x) - exp(x)", 1000, "overflows"),
    ],
)
@pytest.mark.parametrize("rows", [1, 40_000])
def test_an_undefined_row_is_named_and_the_others_can_be_had(written, formula, bad, reason, rows):
    X = {"x": np.r_[np.ones(rows - 1), bad], "z": np.ones(rows)}
    model = written(f"z + ({formula})", X)
    with pytest.raises(ValueError, match=f"row {rows - 1}: .*{reason}.* where column 'x' is {bad:.1f}$"):
        model.predict(X)
    values, faults = model.evaluate(X)
    assert np.flatnonzero(np.isnan(values)).tolist() == list(faults) == [rows - 1]


@pytest.mark.parametrize("zero", [False, True])
def test_many_rows_agree_with_numpy_to_rounding(written, rng, zero):
    u, v, w = rng.lognormal(0, 3, 40_000), rng.uniform(0, 5, 40_000), rng.normal(size=40_000)
    v[20_000] *= not zero
    formula = "a*u**b*v**0.7*exp(-w) + exp(w)/u**0.5 + (w*w)**3*u**-2 + (v + 1)**w + w**8 + v**0"
    X = {"u": u, "v": v, "w": w}
    expected = eval(formula, X | {"a": 2, "b": -1.3, "exp": np.exp})
    np.testing.assert_allclose(written(formula, X, a=2, b=-1.3).predict(X), expected, rtol=2e-14)


@pytest.mark.parametrize(
    "kind",
    [
        dict,
        pd.DataFrame,
        lambda X: pd.DataFrame(X, dtype="category"),
        pl.DataFrame,
        lambda X: pl.DataFrame(X).cast(pl.Categorical),
        pa.table,
        lambda X: pa.table({"c": pa.array(X["c"]).dictionary_encode()}),
    ],
)
def test_categories_are_read_from_every_kind_of_table(written, kind):
    model = written("3*Level('c', 'q')", {"c": ["p", "q"]})
    assert model.predict(kind({"c": ["q", "p", "q"]})).tolist() == [3, 0, 3]
    assert model.predict(kind({"c": ["q"]})).tolist() == [3]
    assert list(model.evaluate(kind({"c": ["q", None, "r"]}))[1].values()) == [
        "column 'c' is empty",
        "column 'c' has a level the fit never saw, 'r'",
    ]


def test_an_overflow_that_the_formula_absorbs_is_no_fault(written):
    assert written("1/(1 + exp(x))", {"x": [0]}).predict({"x": [0, 1000]}).tolist() == [0.5, 0]


def test_levels_are_matched_by_name_and_a_new_one_is_refused(written):
    model = written("3*Level('c', '2')", pd.DataFrame({"c": pd.Categorical([1, 2])}))
    for cells in ([1, 2], [1.0, 2.0], ["1", "2"], np.float32([1, 2])):
        assert model.predict({"c": cells}).tolist() == [0, 3]
    with pytest.raises(ValueError, match=r"row 1: column 'c' has a level the fit never saw, '3'"):
        model.predict({"c": [1, 3]})


def test_memory_beside_the_result_does_not_grow_with_the_rows(written):
    X = np.ones((2_000_000, 2), dtype=np.float32)
    model = written(" + ".join(f"x0**{i}.5*x1" for i in range(10)), X[:1])
    tracemalloc.start()
    result = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * result.nbytes


def test_terms_add_up_and_a_used_model_pickles(written):
    model = written("c + a*u - v**b", TABLE, a=2, b=3, c=4)
    assert [str(term) for term in model.terms] == ["2*u", "-v**3"]
    assert 4 + sum(term.predict(TABLE) for term in model.terms) == pytest.approx(model.predict(TABLE))
    assert pickle.loads(pickle.dumps(model)) == model


def test_awkward_names_stay_distinct_in_the_text(written):
    X = {name: [1] for name in ("N", "lambda", "flow rate", "flow_rate", "exp")}
    model = written(" + ".join(f"Column({name!r})" for name in X) + " + Level('c', 'a] + [b')", X | {"c": ["a] + [b"]})
    assert str(model) == "N + `lambda` + `flow rate` + flow_rate + `exp` + [c = `a] + [b`]"


@pytest.mark.parametrize(
    ("formula", "k", "text"),
    [
        ("k*u**2", 1, "u**2"),
        ("k*u**2", -1, "-u**2"),
        ("v + k*(u + 2)*v", -1, "v - (u + 2)*v"),
        ("k*u**w", 1, "1/u"),
        ("k*u**w*v", 1, "v/u"),
        ("k*u**w*v", 11, "11*v/u"),
    ],
)
def test_a_product_is_printed_as_a_person_would_write_it(written, formula, k, text):
    assert str(written(formula, TABLE, k=k, w=Parameter("w", -1.0, free=False))) == text


def test_a_notebook_shows_mathematics(model):
    assert model._repr_latex_() == f"$\\displaystyle {model.export('latex').strip()}$"


LEAVES = st.sampled_from([Column("x"), *map(Symbol, "abc"), *map(Number, (2.0, -0.5, 1e-7, -3e20))])
TREES = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(call, st.sampled_from(["add", "sub", "mul", "div", "pow"]), inner, inner)
        | st.builds(call, st.sampled_from(["neg", "exp"]), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TREES)
def test_the_printed_text_is_the_model(body):
    parameters = (Parameter("a", -1.7), Parameter("b", -1.0, free=False), Parameter("c", -2 / 3, free=False))
    model = Model("y", (Input("x"),), body, parameters)
    [value], faults = model.evaluate({"x": 1.3})
    try:
        with np.errstate(all="ignore"):
            retyped = eval(str(model), {"x": np.float64(1.3), "exp": lambda z: np.exp(float(z))})
    except (ArithmeticError, TypeError):
        retyped = None
    assert faults or retyped is None or retyped == pytest.approx(value, rel=1e-9)
