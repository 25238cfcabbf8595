"""The default loss, through the estimators: which rows it names, which it keeps, and when it takes logarithms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewterms as ft

ORBITS = Path(__file__).parents[2] / "examples" / "orbits.csv"
POWER = "k*x0**p*x1**q"


def table(rows=60, noise=0.01, seed=0, power=0.8):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, 2))
    return X, 2 * X[:, 0] ** power / X[:, 1] ** 0.5 * np.exp(noise * rng.normal(size=rows))


def fitted(X, y, sample_weight=None, groups=None, **parameters):
    estimator = ft.FormulaRegressor(**{"effort": 0.1, "random_state": 0} | parameters)
    return estimator.fit(X, y, sample_weight, groups).model_


@pytest.mark.parametrize("form", [None, POWER])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_three_slips_are_named_and_the_law_is_found(form, noise):
    X, y = table(noise=noise)
    y[[3, 17, 40]] *= [10, 0.1, 100]
    model = fitted(X, y, form=form)
    assert (model.fit.outliers, str(model.fit.loss), model.fit.rows) == ((3, 17, 40), "squared", 57)
    new, truth = table(noise=0, seed=1)
    assert model.predict(new) == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize("form", [None, POWER])
@pytest.mark.parametrize(("power", "loss"), [(0.8, "squared"), (5, "log")])
@pytest.mark.parametrize("slip", [np.negative, np.zeros_like, lambda y: -999, lambda y: y / 1000, lambda y: y * 1.4])
def test_a_slip_does_not_change_the_loss(slip, power, loss, form):
    X, y = table(power=power)
    y[7] = slip(y[7])
    fit = fitted(X, y, form=form).fit
    assert (fit.outliers, str(fit.loss)) == ((7,), loss)


@pytest.mark.parametrize("form", [None, POWER])
@pytest.mark.parametrize("slip", [lambda x: 10 * x, lambda x: x / 100, np.negative, np.zeros_like, lambda x: -999])
def test_a_mistyped_input_is_named_and_leaves_the_range(slip, form):
    X, y = table()
    X[9, 0] = slip(X[9, 0])
    model = fitted(X, y, form=form)
    others = np.delete(X[:, 0], 9)
    assert (model.fit.outliers, model.inputs[0].low, model.inputs[0].high) == ((9,), others.min(), others.max())


@pytest.mark.parametrize("end", [np.argmin, np.argmax])
def test_a_slip_at_the_end_of_ten_rows_is_named(end):
    x = np.arange(1.0, 11)
    y = (3 + 2 * x) * (1 + 0.01 * np.random.default_rng(0).normal(size=10))
    y[end(x)] *= 10
    assert fitted(x[:, None], y).fit.outliers == (end(x),)


def test_a_slip_among_replicates_is_named_alone():
    X, y = table(12, noise=0)
    X, y = X.repeat(3, axis=0), y.repeat(3) * (1 + 0.01 * np.random.default_rng(0).normal(size=36))
    y[13] /= 10
    assert fitted(X, y).fit.outliers == (13,)


@pytest.mark.parametrize("form", [None, POWER])
def test_weights_excuse_a_noisy_row_and_positions_count_rows_of_no_weight(form):
    X, y = table()
    weights = np.ones(60)
    y[[5, 30]] *= 2
    weights[[0, 1, 5]] = 0, 0, 1e-4
    assert fitted(X, y, weights, form=form).fit.outliers == (30,)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [None, POWER])
@pytest.mark.parametrize(("heavy", "light"), [(1e308, 1e-300), (1, 1e-12)])
def test_extreme_weights_leave_the_threshold_and_the_law_to_the_rows_that_count(form, heavy, light):
    X, law = table(150, noise=0)
    counts = np.arange(150) % 3 == 0
    y = law + np.random.default_rng(1).normal(0, np.where(counts, 0.02, 1))
    model = fitted(X, y, np.where(counts, heavy, light), form=form, loss="huber")
    assert model.fit.loss.threshold == pytest.approx(1.345 * 0.02 * 3**0.5, rel=0.4)  # they weigh 3 times the mean
    assert model.predict(X) == pytest.approx(law, abs=0.03)


def test_every_slip_of_a_long_table_is_named():
    X, y = table(50_000)
    rows = np.sort(np.random.default_rng(1).choice(len(y), 2500, replace=False))
    y[rows] *= np.resize([10, 0.1, -1, 0, 100], len(rows))
    assert fitted(X, y).fit.outliers == tuple(rows)


@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_the_verdict_does_not_depend_on_units(factor):
    X, y = table()
    y[4] *= 10
    assert fitted(X, y * factor).fit.outliers == (4,)


@pytest.mark.parametrize("limits", [{"max_terms": 1}, {"constraints": ["decreasing in x0"]}])
def test_limits_on_the_formula_do_not_change_the_verdict(limits):
    X, y = table()
    y += 20 / X[:, 0] ** 2
    y[11] *= 1.5
    assert fitted(X, y, **limits).fit.outliers == (11,)


LAWFUL = {
    "pure noise": lambda x, y, rng: rng.normal(size=len(y)),
    "heavy tails": lambda x, y, rng: y + 0.1 * rng.standard_t(2, len(y)),
    "skewed noise": lambda x, y, rng: y * rng.lognormal(0, 0.7, len(y)),
    "growing noise": lambda x, y, rng: y + 0.002 * x**4 * rng.normal(size=len(y)),
    "a step": lambda x, y, rng: y + 5 * (x > 3),
    "a rare region": lambda x, y, rng: y * (1 + 2 * (x > 4.88)),
    "a narrow peak": lambda x, y, rng: y + 10 * np.exp(-(((x - 3) / 0.05) ** 2)),
    "rare events": lambda x, y, rng: 1.0 * (rng.random(len(y)) < 0.03),
}


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize("kind", LAWFUL)
def test_lawful_tables_lose_no_row(kind, rows):
    X, y = table(rows)
    assert fitted(X, LAWFUL[kind](X[:, 0], y, np.random.default_rng(1))).fit.outliers == ()


def test_a_far_row_of_a_saturating_law_is_kept():
    x = np.append(np.linspace(0.1, 2, 25), 60)
    y = np.tanh(x / 3) * (1 + 0.01 * np.random.default_rng(0).normal(size=26))
    assert fitted(x[:, None], y).fit.outliers == ()


@pytest.mark.parametrize("values", [("usual", "rare"), (0.0, 1.0)])
def test_the_only_row_of_its_kind_is_kept(values):
    X, y = table()
    y[8] *= 5
    kind = np.where(np.arange(60) == 8, values[1], values[0])
    assert fitted(pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": kind}), y).fit.outliers == ()


def test_a_group_that_errs_together_is_kept():
    X, y = table(100)
    y[:4] *= 2
    assert fitted(X, y, groups=np.arange(100) // 4).fit.outliers == ()


def test_a_form_that_misses_a_peak_drops_none_of_it():
    x = np.linspace(0, 10, 100)
    y = 1 + x + 20 * np.exp(-(((x - 4) / 0.15) ** 2)) + 0.02 * np.random.default_rng(0).normal(size=100)
    assert fitted(x[:, None], y, form="a + b*x0").fit.outliers == ()


def test_absolute_noise_keeps_squared_loss_over_many_decades():
    X, y = table(noise=0, power=5)
    y = np.abs(y + 5 * np.random.default_rng(0).normal(size=60))
    fit = fitted(X, y).fit
    assert (y.max() / y.min() > 1000, str(fit.loss), fit.outliers) == (True, "squared", ())


def test_a_lawful_zero_is_kept():
    x = np.arange(40.0)
    assert fitted(x[:, None], x**3 * (1 + 0.01 * np.random.default_rng(0).normal(size=40))).fit.outliers == ()


@pytest.mark.parametrize("seed", range(4))
def test_orbits_give_keplers_law_on_logarithms(seed):
    orbits = pd.read_csv(ORBITS)
    X = orbits[["semi_major_axis_m", "central_mass_kg"]]
    model = fitted(X, orbits["period_s"], random_state=seed, effort=1)
    assert (str(model.fit.loss), model.fit.outliers, len(model.terms)) == ("log", (), 1)
    assert model.elasticity(X) == pytest.approx(np.tile([1.5, -0.5], (len(X), 1)), abs=0.002)


def test_brains_scale_with_three_quarters_of_the_body(shared_data):
    mammals = pd.read_csv(shared_data / "small" / "mammal_brain.csv")
    model = fitted(mammals[["body"]], mammals["brain"], effort=1)
    assert (str(model.fit.loss), model.fit.outliers) == ("log", ())
    assert model.elasticity(mammals[["body"]]) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("name", ["Eckerle4", "Gauss1"])
def test_nists_peaks_lose_no_row(shared_data, name):
    peaks = pd.read_csv(shared_data / "nist" / f"{name}.csv")
    assert fitted(peaks[["x"]], peaks["y"]).fit.outliers == ()


@pytest.mark.parametrize("form", [None, POWER])
@pytest.mark.parametrize("loss", ["huber", "log-huber"])
def test_hubers_threshold_follows_the_noise_and_no_row_is_dropped(loss, form):
    X, y = table(400, noise=0)
    noise = 0.02 * np.random.default_rng(1).normal(size=400)
    y = y * np.exp(noise) if loss == "log-huber" else y + noise
    y[:10] *= 10
    fit = fitted(X, y, loss=loss, form=form).fit
    assert (fit.loss.threshold, fit.outliers) == (pytest.approx(1.345 * 0.02, rel=0.2), ())


def test_slips_beside_a_feature_are_named_and_the_feature_is_kept():
    X, y = table(1000)
    y *= 1 + (X[:, 0] > 4.9)
    rows = np.flatnonzero(X[:, 0] < 4.5)[:40]
    y[rows] *= 10
    assert fitted(X, y).fit.outliers == tuple(rows)


def test_slips_do_not_make_ratings_span_decades():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 5, (1000, 3)).astype(float)
    y = np.clip(np.round(1 + X.sum(axis=1) / 2 + rng.normal(0, 1.5, 1000)), 1, 9)
    y[:20] *= 100
    fit = fitted(X, y).fit
    assert (str(fit.loss), fit.outliers) == ("squared", tuple(range(20)))


@pytest.mark.parametrize("form", [None, POWER])
def test_a_few_rows_take_logarithms_and_lose_none(form):
    X = np.array([[1, 2], [10, 1], [100, 3], [1e3, 2], [1e4, 5], [1e5, 1], [1e6, 4]])
    y = X[:, 0] ** 0.75 / X[:, 1] * [1.1, 0.9, 1.05, 1.1, 0.85, 1.1, 0.95]
    fit = fitted(X, y, form=form).fit
    assert (str(fit.loss), fit.outliers) == ("log", ())


def test_a_control_at_zero_is_kept():
    x = np.append(0, np.linspace(1, 5, 30))
    y = (1 + 2 * np.sqrt(x)) * (1 + 0.02 * np.random.default_rng(0).normal(size=31))
    assert fitted(x[:, None], y).fit.outliers == ()
