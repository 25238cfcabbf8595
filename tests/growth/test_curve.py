import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from fewterms.growth import fit_curve, fit_study
from fewterms.growth.baranyi import formula
from fewterms.growth.scales import SCALES
from fewterms.model import Input

HOURS = np.linspace(0, 40, 21)
LN10 = np.log(10)
pytestmark = pytest.mark.filterwarnings("error")


def integrated(t, lag=6.0, rate=0.3, y_start=3.0, y_end=9.0):
    """Baranyi and Roberts' differential equation, solved numerically, in log10."""
    mu = rate * LN10

    def slope(time, y):
        return rate / (1 + np.expm1(mu * lag) * np.exp(-mu * time)) * (1 - 10 ** (y - y_end))

    return solve_ivp(slope, (0, t[-1]), [y_start], t_eval=t, rtol=1e-11, atol=1e-12).y[0]


def numbers(curve):
    return [curve.lag, curve.rate, curve.y_start, curve.y_end]


@pytest.mark.parametrize(
    ("changes", "shape", "expected", "reasons"),
    [
        ({}, "full", [6, 0.3, 3, 9], ()),
        ({"lag": 0}, "no lag", [None, 0.3, 3, 9], ("no lag shown",)),
        ({"y_end": np.inf}, "no plateau", [6, 0.3, 3, None], ("no plateau shown",)),
        ({"lag": 0, "y_end": np.inf}, "line", [None, 0.3, 3, None], ("no lag shown", "no plateau shown")),
    ],
)
def test_each_shape_solves_the_differential_equation(changes, shape, expected, reasons):
    curve = fit_curve(HOURS, integrated(HOURS, **changes))
    assert (curve.shape, numbers(curve), curve.reasons) == (shape, pytest.approx(expected), reasons)


@pytest.mark.parametrize(
    ("scale", "measure", "factor", "offset"),
    [("count", lambda y: 10**y, 1, 0), ("ln", lambda y: y * LN10, LN10, 0), ("od", lambda y: 10 ** (y - 9), LN10, 9)],
)
def test_scales_and_units_of_time_only_convert_the_numbers(scale, measure, factor, offset):
    curve = fit_curve(3600 * HOURS[::-1], measure(integrated(HOURS))[::-1], scale)
    expected = [6 * 3600, 0.3 * factor / 3600, (3 - offset) * factor, (9 - offset) * factor]
    assert numbers(curve) == pytest.approx(expected, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("shape", ["full", "no plateau"])
def test_the_formula_does_not_overflow(shape):
    values = {"lag": 500, "rate": 10, "y_start": 3, "y_end": 9}
    model, t = formula(shape, SCALES["log10"], Input("t"), "y", values), {"t": [-1, 0, 499, 1e4]}
    assert model.predict(t) == pytest.approx([3, 3, 3, 9 if shape == "full" else 95_003])
    assert np.isfinite(model.gradient(t)).all()


def noisy_fits(count, **changes):
    y, rng = integrated(HOURS, **changes), np.random.default_rng(0)
    return [fit_curve(HOURS, rng.normal(y, 0.15)) for _ in range(count)]


def test_standard_errors_match_the_scatter_of_repeated_experiments():
    curves = noisy_fits(50)
    stated = np.mean([[c.standard_errors[name] for name in ("lag", "rate", "y_start", "y_end")] for c in curves], 0)
    assert np.std([numbers(curve) for curve in curves], axis=0) == pytest.approx(stated, rel=0.3)


def test_noise_seldom_passes_for_a_lag_a_plateau_or_growth():
    lines = noisy_fits(40, lag=0, y_end=np.inf, rate=0.1)
    assert [curve.rate for curve in lines] == pytest.approx([0.1] * 40, rel=0.2)
    # At the tests' level of about 3%, five of forty would happen less than once in a hundred times.
    assert sum(curve.lag is not None for curve in lines) <= 4
    assert sum(curve.y_end is not None for curve in lines) <= 4
    assert all(curve.rate is None for curve in noisy_fits(20, rate=1e-9))


@pytest.mark.parametrize(
    ("time", "y", "reason"),
    [
        (HOURS, 3 + 0 * HOURS, "no growth"),
        (HOURS, 6 - 0.1 * HOURS, "falls"),
        (HOURS, 3 + 0.001 * HOURS, "does not double"),
        ([0, 1, 1], [3, 5, 5], "too few points"),
    ],
)
def test_a_curve_that_does_not_grow_has_a_reason_and_no_numbers(time, y, reason):
    curve = fit_curve(time, y)
    assert numbers(curve) == [None] * 4
    with pytest.raises(ValueError, match=reason):
        curve.predict([0])


def test_a_jump_between_two_samples_has_levels_but_no_rate():
    curve = fit_curve(HOURS, np.where(HOURS < 15, 3, 9) + 0.05 * np.cos(HOURS))
    assert numbers(curve) == pytest.approx([None, None, 3, 9], abs=0.03)


def test_sampling_that_starts_late_shows_no_initial_level():
    assert numbers(fit_curve(HOURS[7:], integrated(HOURS)[7:].round(1)))[::2] == [None, None]


def test_counts_of_zero_are_left_out_and_counted():
    curve = fit_curve(HOURS, np.where(HOURS == 2, 0, 10 ** integrated(HOURS)), "count")
    assert (curve.lag, curve.reasons) == (pytest.approx(6), ("left out 1 of 21 values that are not above 0",))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 2], [1e3, 1e4, 1e5]), "row 0.*too large for a logarithm"),
        (([0, np.nan, 2], [1, 2, 3]), "row 1.*'time'"),
        ((list("abc"), [1, 2, 3]), "numbers"),
        (([0, 1, 2], [1, 2, 3], "log"), "'log10'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_curve(*arguments)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(st.integers(-2, 30), st.integers(0, 90)), min_size=1, max_size=9),
    st.sampled_from([1e-6, 1, 1e6]),
    st.sampled_from([0, 0, 1.7e9]),
    st.booleans(),
)
def test_any_points_end_in_a_fit_or_a_reason(points, unit, origin, rising):
    t, y = (np.sort(points, axis=0) if rising else np.array(points)).T
    curve = fit_curve(origin + unit * t, y / 10)
    given_numbers = [value for value in numbers(curve) if value is not None]
    assert len(given_numbers) == 4 or curve.reasons
    assert np.isfinite([*given_numbers, *curve.standard_errors.values()]).all()


def test_the_published_salmonella_fit(shared_data):
    table = pd.read_csv(shared_data / "growth" / "curve_salmonella_combase.csv")
    curve = fit_curve(table.time, table.logN)
    assert numbers(curve) == pytest.approx([5.77, 0.215, 3.31, 8.47], rel=2e-3)
    assert curve.standard_errors == pytest.approx(
        {"lag": 0.561, "rate": 0.00545, "y_start": 0.0574, "y_end": 0.0752}, rel=2e-3
    )


def test_real_curves_end_in_a_fit_or_a_reason_and_scipy_does_no_better(shared_data):
    table, rng = pd.read_csv(shared_data / "growth" / "curves_multistudy.csv"), np.random.default_rng(0)
    curves = fit_study(table, time="Time", count="PopBio", by="curve", scale="count").curves
    assert len(curves) == 305
    assert all(None not in numbers(curve) or curve.reasons for curve in curves)

    def errors(p, t, y):
        grown = np.logaddexp(p[1] * (t - p[0]), np.log(-np.expm1(-p[1] * p[0])))
        return (p[3] - np.log1p(np.expm1(p[3] - p[2]) * np.exp(-grown))) / LN10 - y

    for curve in [c for c in curves if c.model and len(c.time) > 4][::20]:
        t, y = curve.time, curve.log_count
        for _ in range(5):
            start = [
                rng.uniform(0, t.max() / 2),
                rng.uniform(2, 20) * np.ptp(y) / np.ptp(t),
                *LN10 * np.sort(y)[[0, -1]],
            ]
            with np.errstate(all="ignore"):
                peer = least_squares(errors, start, bounds=([0, 0, -np.inf, -np.inf], np.inf), args=(t, y))
            assert len(t) * curve.rmse**2 <= 2 * peer.cost * (1 + 1e-5)


def test_curves_that_were_not_told_apart_get_no_rate():
    hours = np.arange(0, 24, 2.0)
    slow, fast = 3 + 0.1 * hours, np.minimum(3 + 0.6 * hours, 9)
    mixed = fit_curve(np.r_[hours, hours], np.r_[slow, fast])
    assert mixed.rate is None
    assert mixed.reasons[0].startswith("several curves")
    assert fit_curve(np.r_[hours, hours], np.r_[fast - 0.1, fast + 0.1]).rate == pytest.approx(0.6, rel=0.2)


@pytest.mark.parametrize("death", [0.01, 0.03, 0.07])
def test_a_death_phase_is_not_averaged_into_an_end_level(death):
    hours = np.array([0, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24, 30, 48, 72, 96, 120])
    levels = np.clip(1 + 0.5 * hours, 3, 9) + np.random.default_rng(0).normal(0, 0.1, len(hours))
    assert fit_curve(hours, levels).y_end == pytest.approx(9, abs=0.15)
    dying = fit_curve(hours, levels - death * np.maximum(hours - 30, 0))
    assert dying.y_end is None
    assert "falls after its peak" in dying.reasons[-1]
