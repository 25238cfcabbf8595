import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fewterms.model import Parameter, sample

NIST = {
    "DanWood": "b1*x**b2",
    "Lanczos3": "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)",
    "Gauss1": "b1*exp(-b2*x) + b3*exp(-(x-b4)**2/b5**2) + b6*exp(-(x-b7)**2/b8**2)",
    "Eckerle4": "(b1/b2)*exp(-0.5*((x-b3)/b2)**2)",
    "MGH17": "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
    "Misra1a": "b1*(1-exp(-b2*x))",
    "Longley": "B0 + B1*x1 + B2*x2 + B3*x3 + B4*x4 + B5*x5 + B6*x6",
    "Pontius": "B0 + B1*x + B2*x**2",
}


def errors(model):
    return np.array([p.standard_error for p in model.summary().parameters])


@pytest.mark.parametrize("name", NIST)
def test_standard_errors_are_nists_certified_ones(shared_data, fitted, name):
    table = pd.read_csv(shared_data / "nist" / f"{name}.csv")
    certified = pd.read_csv(shared_data / "nist" / "certified.csv").query("dataset == @name")
    start = dict(zip(certified.parameter, certified.value, strict=True))
    model = fitted(NIST[name], table.drop(columns="y"), table.y, move=False, **start)
    assert errors(model) == pytest.approx(certified.std_dev.to_numpy(), rel=2e-5, abs=0)
    assert [p.value for p in model.parameters] == pytest.approx(list(certified.value), rel=1e-5, abs=0)


def test_a_log_loss_gives_the_intervals_of_a_line_through_the_logarithms(fitted, rng):
    x = rng.uniform(1, 9, 15)
    y = 2 * x**1.5 * rng.lognormal(0, 0.2, 15)
    line = stats.linregress(np.log(x), np.log(y))
    b = fitted("a*x**b", {"x": x}, y, loss="log", a=1, b=1).summary(level=0.8).parameters[1]
    assert (b.low, b.high) == pytest.approx(stats.t.interval(0.8, 13, line.slope, line.stderr), rel=1e-4)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_weights_count_by_their_ratios(fitted, rng, scale):
    x, sd = rng.uniform(1, 9, 40), rng.uniform(0.1, 3, 40)
    y = x + rng.normal(0, sd)
    expected = np.diag(np.polyfit(x, y, 1, w=1 / sd, cov=True)[1]) ** 0.5
    assert errors(fitted("a*x + b", {"x": x}, y, scale / sd**2, a=1, b=1)) == pytest.approx(expected, rel=1e-5)


def test_groups_give_the_jackknifes_standard_errors(fitted, rng):
    groups = rng.integers(0, 12, 200)
    x = groups + rng.uniform(0, 1, 200)
    y = x + rng.normal(size=12)[groups] + rng.normal(0, 0.2, 200)
    moves = [np.polyfit(x[groups != g], y[groups != g], 1) - np.polyfit(x, y, 1) for g in range(12)]
    model = fitted("a*x + b", {"x": x}, y, groups=groups, a=1, b=1)
    assert errors(model) == pytest.approx(np.sqrt(11 / 12 * np.sum(np.square(moves), axis=0)), rel=1e-4)
    assert model.summary().degrees_of_freedom == 11


@pytest.mark.parametrize("loss", ["huber", "huber:0.01"])
def test_hubers_standard_errors_match_the_scatter_of_repeated_fits(fitted, rng, loss):
    x = np.linspace(-1, 1, 150)
    models = [fitted("a*x", {"x": x}, x + rng.standard_t(1.5, 150), loss=loss, a=1) for _ in range(60)]
    scatter = np.std([model.parameters[0].value for model in models])
    assert np.mean([errors(model) for model in models]) == pytest.approx(scatter, rel=0.25)


def test_parameters_that_the_data_do_not_fix_are_named_and_the_rest_keep_their_errors(fitted, rng):
    x = rng.uniform(1, 5, 30)
    y = 1 + 2 * x + rng.normal(size=30)
    summary = fitted("c + a*b*x", {"x": x}, y, a=1, b=3, c=1).summary()
    assert [p.standard_error for p in summary.parameters] == pytest.approx(
        [np.inf, np.inf, stats.linregress(x, y).intercept_stderr], rel=1e-5
    )
    assert "do not determine a, b" in str(summary)


def test_as_many_parameters_as_rows_leave_the_errors_unknown(fitted):
    model = fitted("a + b*x", {"x": [1, 2]}, [1, 3.5], a=1, b=1)
    assert model.fit.held_out_error is None
    assert np.isinf(errors(model)).all()
    assert np.isinf(model.predict_interval({"x": [1.5]})).all()
    assert "nothing is known" in str(model.summary())
    assert json.loads(json.dumps(model.summary().to_dict(), allow_nan=False))["parameters"][0]["low"] is None


def test_held_and_bounded_parameters_say_so(fitted, rng):
    x = rng.uniform(1, 5, 30)
    start = {"a": 1, "b": Parameter("b", 1.5, free=False), "c": Parameter("c", 1.0, low=0.0)}
    _, b, c = fitted("a*x**b + c", {"x": x}, x**1.5 - 2 + rng.normal(0, 0.1, 30), **start).summary().parameters
    assert (b.note, b.standard_error, c.note, c.low) == ("held", None, "at its bound", 0)


def test_a_parameter_is_still_at_its_bound_once_its_digits_are_shortened(fitted, rng):
    x = rng.uniform(0, 1, 30)
    y, start = np.exp(3 * x) + rng.normal(0, 0.1, 30), Parameter("a", 1.0, high=20 / 7)
    a, _ = fitted("b*exp(a*x)", {"x": x}, y, a=start, b=1).summary().parameters
    assert a.value < a.high == 20 / 7
    assert a.note == "at its bound"


def test_a_well_known_parameter_near_its_bound_is_not_at_it(fitted, rng):
    x = rng.uniform(0, 1, 30)
    y, start = 1000.001 * x + rng.normal(0, 1e-5, 30), Parameter("a", 1001.0, low=1000.0)
    assert fitted("a*x", {"x": x}, y, a=start).summary().parameters[0].note == ""


def test_snapped_exponents_get_the_intervals_of_a_fit_that_frees_them(fitted, rng):
    X = {"u": rng.uniform(1, 9, 13), "v": rng.uniform(1e3, 9e3, 13)}
    y = 2 * X["u"] ** -0.35 * X["v"] * rng.lognormal(0, 0.05, 13)
    third = Parameter("w", -1 / 3, "exponent of u", free=False)
    summary = fitted("a*u**w*v", X, y, loss="log", tried=2, a=2, w=third).summary(level=0.8)
    logs = np.log([X["u"], X["v"], np.full(13, np.e)]).T
    values, (squares,), *_ = np.linalg.lstsq(logs, np.log(y))
    scales = np.sqrt(np.diag(np.linalg.inv(logs.T @ logs)) * squares / 10)
    expected = np.array([values, scales, *stats.t.interval(0.8, 10, values, scales)]).T[:2]
    assert np.array([(e.value, e.standard_error, e.low, e.high) for e in summary.exponents]) == pytest.approx(expected)
    assert [(e.role, e.held) for e in summary.exponents] == [("exponent of u", -1 / 3), ("exponent of v in term 1", 1)]
    assert re.search(rf"exponent of u +-1/3 +{values[0]:.4g} +{scales[0]:.3g} ", str(summary))


@pytest.mark.parametrize("grouped", [False, True])
def test_one_step_finds_a_snapped_exponent_of_a_sum_with_weights_and_groups(fitted, rng, grouped):
    x, weights, groups = rng.uniform(1, 9, 60), rng.uniform(1, 4, 60), np.arange(60) // 5 if grouped else None
    y = 3 + 2 * x**1.52 + rng.normal(0, weights**-0.5)
    held, free = (
        fitted(
            "c + a*x**w", {"x": x}, y, weights, groups, tried=1, a=2, c=3, w=Parameter("w", 1.5, free=loose)
        ).summary()
        for loose in (False, True)
    )
    (found,), right = held.exponents, free.parameters[2]
    assert (found.low, found.high) == pytest.approx((right.low, right.high), abs=0.1 * right.standard_error)


def test_an_exponent_that_was_pinned_or_must_be_whole_is_not_called_snapped(fitted, rng):
    X = {"x": rng.uniform(1, 5, 30), "z": rng.normal(size=30), "on": np.arange(30) % 2, "two": 1 + np.arange(30) // 15}
    held = {"p": Parameter("p", 0.5, free=False, low=0.5, high=0.5), "q": Parameter("q", 2.0, free=False)}
    formula, y = "d + a*x**p*z**q + b*z*on + c*two", rng.normal(size=30)
    summary = fitted(formula, X, y, tried=4, a=1, b=1, c=1, d=1, **held).summary()
    assert [(e.role, e.standard_error) for e in summary.exponents] == [("exponent of two in term 3", np.inf)]
    assert "not determined" in str(summary)


def test_the_interval_of_a_snapped_exponent_holds_the_truth_on_a_sampled_table(fitted, rng, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 100)
    x = rng.uniform(1, 9, 3000)
    models = [fitted("a*x", {"x": x}, x + rng.normal(0, 0.1, 3000), tried=1, a=1) for _ in range(40)]
    scores = [(e.value - 1) / e.standard_error for model in models for e in model.summary().exponents]
    assert np.std(scores) == pytest.approx(1, abs=0.3)


def test_inputs_are_ranked_by_effect_and_collinear_ones_are_named(fitted, rng):
    X = {name: rng.normal(size=300) for name in ("weak", "strong", "p", "q", "idle")}
    X |= {"sum": X["p"] + X["q"], "twin": 5 * X["weak"] + rng.normal(0, 0.1, 300)}
    y = X["weak"] + 6 * X["strong"] + 2 * X["sum"] + rng.normal(0, 0.1, 300)
    summary = fitted("a*weak + b*strong + c*Column('sum')", X, y, a=1, b=1, c=1).summary()
    expected = {name: slope * X[name].std() for name, slope in (("strong", 6), ("sum", 2), ("weak", 1))}
    assert [c.name for c in summary.inputs] == list(expected)
    assert [c.effect for c in summary.inputs] == pytest.approx(list(expected.values()), rel=0.02)
    assert (summary.inputs[0].low, summary.inputs[0].high) == (X["strong"].min(), X["strong"].max())
    assert {twin.column: twin.others for twin in summary.collinear} == {"weak": ("twin",), "sum": ("p", "q")}
    assert summary.unused == ("p", "q", "idle", "twin")
    assert "conditional on this structure" in str(summary)


def test_a_category_is_judged_only_where_its_terms_apply(fitted):
    X = {"x": np.r_[np.zeros(10), np.full(30, 50.0)], "c": ["p"] * 10 + ["q"] * 30}
    model = fitted("a*Level('c', 'p')*exp(x)", X, np.r_[np.full(10, 2.0), np.zeros(30)], a=1)
    assert {c.name: c.effect for c in model.summary().inputs}["c"] == pytest.approx(2 * (0.25 * 0.75) ** 0.5)


def test_names_stay_text_in_a_terminal_and_a_notebook(fitted, rng):
    X = {"<b>\x1b[2J": rng.normal(size=20), "c": ["<i>\x07", "x]"] * 10}
    summary = fitted(r"a*Column('<b>\x1b[2J') + Level('c', 'x]')", X, rng.normal(size=20), a=1).summary()
    assert str(summary).replace("\n", "").isprintable()
    assert "&lt;b&gt;" in summary._repr_html_()
    assert not any(tag in summary._repr_html_() for tag in ("<b>", "<i>"))


def test_a_model_that_was_never_fitted_says_so(written):
    with pytest.raises(ValueError, match="no record of a fit"):
        written("a*x", {"x": [1]}, a=1).summary()
