import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fewterms.model import Parameter


def most_digits(model):
    return max(len(n.replace(".", "").strip("0")) for n in re.findall(r"(?<![\w(/])[\d.]+", str(model)))


@pytest.fixture
def table(rng):
    x = rng.uniform(100, 900, 80)
    return {"x": x}, 3.14159 + 0.271828 * x**0.73456 + rng.normal(0, 0.02, 80)


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_the_other_numbers_make_up_for_each_rounding(fitted, table, digits):
    X, y = table
    model = fitted("c + a*x**b", X, y, a=1, b=0.7, c=1)
    short = model.rounded(digits, X, y)
    naive = model.changed({p.name: float(f"{p.value:.{digits}g}") for p in model.parameters})
    assert most_digits(short) <= digits
    assert short.fit.training_error == pytest.approx(np.mean((y - short.predict(X)) ** 2) ** 0.5)
    squares = [np.sum((y - each.predict(X)) ** 2) for each in (model, short, naive)]
    assert squares[0] <= squares[1] <= squares[2] / (2 if digits < 3 else 1)
    assert all(p.standard_error > 0 for p in short.summary().parameters)


def test_fixed_numbers_are_rounded_too_but_fractions_stay(fitted, table):
    X, y = table
    held = {"b": Parameter("b", 2 / 3, free=False), "s": Parameter("s", 1234.5, free=False)}
    short = fitted("a*(x + 273.15)**b + c*(x/s)**1.25", X, y, a=1, c=1, **held).rounded(2, X, y)
    assert re.fullmatch(r"\S+\*\(x \+ 270\)\*\*\(2/3\) [-+] \S+\*\(x/1200\)\*\*1\.25", str(short))


def test_bounds_and_the_domain_are_kept(fitted, table):
    X, y = table
    assert fitted("a*x**b", X, y, a=1, b=Parameter("b", 0.3, high=0.389)).rounded(1, X, y).named["b"].value == 0.3
    with pytest.raises(ValueError, match="bounds of b"):
        fitted("a*x**b", X, y, a=1, b=Parameter("b", 0.32, low=0.31, high=0.39)).rounded(1, X, y)
    x = np.linspace(1.98, 5, 30)
    y = np.sqrt(x - 1.97)
    assert fitted("a*sqrt(x - c)", {"x": x}, y, a=1, c=1.9).rounded(2, {"x": x}, y).named["c"].value == 1.9


def test_outliers_stay_out(fitted):
    x, weights = np.arange(1.0, 21), np.r_[0, np.ones(19)]
    y = np.where(x == 5, 1e6, 2.04 * x)
    model = fitted("a*x", {"x": x}, y, weights * (x != 5), a=1)
    short = model.changed(fit=replace(model.fit, outliers=(4,))).rounded(2, {"x": x}, y, weights)
    assert (str(short), short.fit.outliers, short.fit.rows) == ("2*x", (4,), 18)


@pytest.mark.parametrize("judged_on", [18, 10])
def test_outliers_stay_out_where_the_formula_is_undefined_or_was_judged_on_a_sample(fitted, judged_on):
    x = np.arange(1.0, 21)
    y = 2.04 * x**0.5 + 0.01 * (-1) ** x
    model = fitted("a*x**0.5", {"x": x[2:]}, y[2:], a=1)
    model = model.changed(fit=replace(model.fit, rows=judged_on, outliers=(0, 1)))
    x[0], y[1] = -999, 1e6
    short = model.rounded(2, {"x": x}, y)
    assert (str(short), short.fit.outliers, short.fit.rows) == ("2*x**0.5", (0, 1), 18)
    assert model.rounded(2, {"x": x[2:]}, y[2:]).fit.outliers == ()
    with pytest.raises(ValueError, match=r"row 19: .* 'x' is -999"):
        model.rounded(2, {"x": x[::-1]}, y[::-1])


def test_the_weights_and_groups_of_the_fit_cannot_be_forgotten(fitted, table):
    weights, groups = np.linspace(1, 9, 80), np.arange(80) // 4
    model = fitted("a*x", *table, weights, groups, a=1)
    for forgotten, given in (("sample_weight", {"groups": groups}), ("groups", {"sample_weight": weights})):
        with pytest.raises(ValueError, match=f"fitted with {forgotten}"):
            model.rounded(2, *table, **given)
    expected = np.average(table[1] / table[0]["x"], weights=weights * table[0]["x"] ** 2)
    assert model.rounded(2, *table, weights, groups).parameters[0].value == float(f"{expected:.2g}")


def test_columns_are_matched_as_in_predict(fitted, rng):
    frame = pd.DataFrame({"u": rng.uniform(1, 2, 30), "v": rng.uniform(1, 2, 30)})
    y = 1.234 * frame.v
    model = fitted("a*v", frame, y, loss="log", a=1)
    tables = [frame, frame.to_numpy(), frame[["v"]].assign(note=None), frame[["v", "u"]]]
    assert {(str(short := model.rounded(2, X, y)), str(short.fit.loss)) for X in tables} == {("1.2*v", "log")}
    assert fitted("a", frame, y * 0 + 1.26, a=1).rounded(2, frame, y * 0 + 1.26).parameters[0].value == 1.3


@pytest.mark.parametrize("digits", [0, -1, 2.5, "3"])
def test_digits_must_be_a_positive_whole_number(fitted, table, digits):
    with pytest.raises(ValueError, match="digits"):
        fitted("a*x", *table, a=1).rounded(digits, *table)
