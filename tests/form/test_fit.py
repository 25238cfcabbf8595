import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from fewterms.form import fit_form
from fewterms.model import Loss
from fewterms.model.data import gather

NIST = ["DanWood", "Eckerle4", "Gauss1", "Lanczos3", "Longley", "MGH17", "Misra1a", "Pontius"]
NOISE = np.random.default_rng(0).normal(size=60)
X = np.linspace(1, 10, 60)


def fit(text, columns, y, loss="squared", weights=None, seed=0):
    return fit_form(text, gather(columns, y, weights), Loss.parse(loss), seed)


def values(model, names):
    return [model.named[name].value for name in names.split()]


@pytest.mark.parametrize("name", NIST)
def test_nist_parameters_and_standard_errors_to_four_digits(shared_data, name):
    table = pd.read_csv(shared_data / "nist" / f"{name}.csv")
    certified = pd.read_csv(shared_data / "nist" / "certified.csv").query("dataset == @name")
    model = fit(certified.model.iloc[0].removesuffix("+ e"), table.drop(columns="y"), table.y)
    # Terms of one kind may come in any order.
    found = sorted((p.value, p.standard_error) for p in model.summary().parameters)
    np.testing.assert_allclose(found, sorted(zip(certified.value, certified.std_dev, strict=True)), rtol=5e-5)
    assert np.sum((model.predict(table) - table.y) ** 2) == pytest.approx(certified.rss.iloc[0], rel=1e-6)


@pytest.mark.parametrize(
    ("text", "law", "ends", "truth"),
    [
        ("10^(A - B/(C + x))", lambda x, A, B, C: 10 ** (A - B / (C + x)), (1, 100), [8.07, 1730, 233]),
        ("(b*(x - Tmin))^2", lambda x, b, Tmin: (b * (x - Tmin)) ** 2, (281, 310), [0.03, 277]),
        (
            "(b*(x - Tmin)*(1 - exp(c*(x - Tmax))))^2",
            lambda x, b, Tmin, c, Tmax: (b * (x - Tmin) * (1 - np.exp(c * (x - Tmax)))) ** 2,
            (281, 319),
            [0.03, 277, 0.3, 321],
        ),
        ("V*x/(K + x)", lambda x, V, K: V * x / (K + x), (1e-7, 2e-5), [3e-9, 2e-6]),
        ("A*exp(-E/(8.314*x))", lambda x, A, E: A * np.exp(-E / 8.314 / x), (300, 360), [4e13, 9e4]),
        ("a*sin(w*x)", lambda x, a, w: a * np.sin(w * x), (0, 0.02), [3, 2200]),
        ("a*sqrt(x - c)", lambda x, a, c: a * np.sqrt(x - c), (1990, 2020), [2, 1989.9]),
    ],
    ids=["Antoine", "Ratkowsky", "Ratkowsky in full", "Michaelis-Menten", "Arrhenius", "wave", "threshold"],
)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_textbook_laws_match_scipy_started_at_the_truth(text, law, ends, truth, noise):
    x = np.linspace(*ends, 60)
    y = law(x, *truth) * (1 + noise * NOISE)
    expected = curve_fit(law, x, y, truth, ftol=1e-14, xtol=1e-14)[0]
    assert [p.value for p in fit(text, {"x": x}, y).parameters] == pytest.approx(expected, rel=1e-4, abs=0)


def test_the_stormer_viscometer(shared_data):
    table = pd.read_csv(shared_data / "small" / "stormer_viscometer.csv")
    model = fit("Time = a*Viscosity/(Wt - b)", table[["Viscosity", "Wt"]], table.Time)
    expected, covariance = curve_fit(lambda t, a, b: a * t[0] / (t[1] - b), table.to_numpy().T, table.Time, [29, 2])
    assert values(model, "a b") == pytest.approx(expected, rel=1e-4)
    assert [p.standard_error for p in model.summary().parameters] == pytest.approx(np.diag(covariance) ** 0.5, 1e-3)


def test_chinchilla_with_huber_on_logarithms(shared_data):
    table = pd.read_csv(shared_data / "engineering" / "chinchilla.csv")
    size, tokens, loss = table.sort_values(table.columns[-1]).to_numpy(float)[:-5].T
    model = fit("E + A/N^alpha + B/D^beta", {"N": size, "D": tokens}, loss, "log-huber:0.001")
    assert values(model, "alpha beta") == pytest.approx([0.347, 0.367], abs=1e-3)


@pytest.mark.parametrize(("wide", "tall"), [(1e-12, 1e20), (1e9, 1e-30), (-1e3, -1)])
@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_units_do_not_matter(wide, tall, loss):
    y = tall * (1 + 3 * np.exp(-((X - 6) ** 2) / 0.25))
    model = fit("c + a*exp(-((x - m)/s)^2)", {"x": wide * X}, y, loss)
    assert values(model, "c a m s") == pytest.approx([tall, 3 * tall, 6 * wide, 0.5 * abs(wide)], rel=1e-6, abs=0)


@pytest.mark.parametrize("loss", ["huber", "log-huber"])
def test_huber_sees_past_mistyped_values_and_records_its_threshold(loss):
    y = (2 + 3 * X**1.5) * (1 + 0.001 * NOISE) * np.where(np.arange(60) % 20 == 7, 1000, 1)
    model = fit("c + a*x^b", {"x": X}, y, loss)
    assert values(model, "c a b") == pytest.approx([2, 3, 1.5], rel=0.02)
    assert 0 < model.fit.loss.threshold < 0.1
    assert model.fit.method == "form"


def test_a_vapour_pressure_equation_with_nearly_collinear_constants():
    kelvin = np.linspace(275, 640, 40)
    y = np.exp(73.6 - 7258 / kelvin - 7.3 * np.log(kelvin) + 4.17e-6 * kelvin**2)
    model = fit("exp(A + B/T + C*ln(T) + D*T^E)", {"T": kelvin}, y, "log")
    assert values(model, "A B C D E") == pytest.approx([73.6, -7258, -7.3, 4.17e-6, 2], rel=1e-5)


def test_a_wave_on_even_rows_is_the_slowest_that_fits_and_its_phase_is_small():
    years = np.arange(1900.0, 2021)
    model = fit("a*sin(w*year + phase)", {"year": years}, 3 * np.sin(0.57 * years + 1))
    assert model.named["w"].value == pytest.approx(0.57)
    assert abs(model.named["phase"].value) <= np.pi


def test_weights_are_inverse_variances():
    y = 5 * X / (2 + X) + 0.02 * X * NOISE
    expected = curve_fit(lambda x, a, b: a * x / (b + x), X, y, [5, 2], sigma=X)[0]
    assert values(fit("a*x/(b + x)", {"x": X}, y, weights=1e9 / X**2), "a b") == pytest.approx(expected, rel=1e-4)


def test_bounds_hold_for_linear_and_nonlinear_constants():
    model = fit("a*x^b + c; 0 < b < 1; c > 0", {"x": X}, X**2)
    assert values(model, "a b c") == [pytest.approx(np.sum(X**3) / np.sum(X**2), rel=1e-4), 1, 0]


@pytest.mark.parametrize(("start", "expected"), [("m = 3", [3, 7]), ("m = 7", [7, 3]), ("n = 2.5", [7, 3])])
def test_a_start_says_which_peak_is_which(start, expected):
    y = np.exp(-((X - 3) ** 2)) + 2 * np.exp(-((X - 7) ** 2))
    model = fit(f"a*exp(-(x - m)^2) + b*exp(-(x - n)^2); {start}", {"x": X}, y)
    assert values(model, "m n") == pytest.approx(expected)


def test_a_bad_start_does_no_harm():
    assert values(fit("a*log(x - c); c = 50; a = 0", {"x": X}, 2 * np.log(X + 1)), "a c") == pytest.approx([2, -1])


def test_a_big_table_is_fitted_on_every_row_and_rare_levels_count():
    rng = np.random.default_rng(0)
    x, rare = rng.uniform(1, 10, 50_000), np.arange(50_000) == 77
    y = 2 * np.log(x - 0.99) + 5 * rare + 0.1 * rng.normal(size=len(x))
    expected = curve_fit(lambda x, a, c, d: a * np.log(x - c) + d * rare, x, y, [2, 0.99, 5])[0]
    model = fit("a*log(x - c) + d*[lot = B]", {"x": x, "lot": np.where(rare, "B", "A")}, y)
    assert values(model, "a c d") == pytest.approx(expected, rel=1e-4)


def test_a_form_without_constants_is_scored_as_it_stands():
    model = fit("2*x", {"x": X}, 2 * X + NOISE)
    assert (model.n_parameters, model.fit.training_error) == (0, pytest.approx(np.sqrt(np.mean(NOISE**2))))


@pytest.mark.parametrize(
    ("text", "loss", "message"),
    [
        ("a*x*z + c", "squared", "'a' and 'z' apart"),
        ("a*exp(b*x + c)", "squared", "'a' and 'c' apart"),
        ("(a + b*x)/(c + d*x)", "squared", "'a', 'b', 'c' and 'd' apart"),
        ("a*x + b*double", "squared", "'a' and 'b' apart"),
        ("a*x + 0*b", "squared", "cannot fix 'b'"),
        ("a*log(x - 5)", "squared", "row 0.*logarithm.*'x'"),
        ("a/(1 + b/(x - 1))", "squared", "row 0.*divides by zero"),
        ("a*x; a < 0", "log", "positive"),
    ],
)
def test_a_form_that_cannot_be_fitted_is_refused(text, loss, message):
    with pytest.raises(ValueError, match=message):
        fit(text, {"x": X, "double": 2 * X}, 5 + X + 0.1 * NOISE, loss)


def test_more_terms_than_the_data_need_are_fitted_and_not_refused():
    y = np.exp(-((X - 4) ** 2))
    model = fit(" + ".join(f"a{i}*exp(-((x - m{i})/s{i})^2)" for i in range(4)), {"x": X}, y)
    assert model.predict({"x": X}) == pytest.approx(y, abs=1e-6)


def test_constants_need_more_rows_than_themselves():
    with pytest.raises(ValueError, match="2 constants"):
        fit("a*x + b", {"x": [1, 2]}, [3, 4])


def test_the_same_seed_gives_the_same_model():
    first, second = (fit("a*sin(b*x + c)", {"x": X}, NOISE, seed=3) for _ in range(2))
    assert first.parameters == second.parameters


def test_forms_and_curves_wait_for_neither_numba_nor_scikit_learn():
    code = "import sys, fewterms.form, fewterms.growth; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
