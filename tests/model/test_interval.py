import numpy as np
import pandas as pd
import pytest
from scipy import stats


def coverage(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level)
    return np.mean((low <= y) & (y <= high))


def test_a_small_straight_line_has_about_the_textbook_interval(fitted, rng):
    x, new = rng.uniform(0, 1, 25), np.array([0.1, 0.5, 0.9])
    y = x + rng.normal(size=25)
    s = np.sqrt(np.sum((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2) / 23)
    expected = stats.t.ppf(0.95, 23) * s * np.sqrt(1 + 1 / 25 + (new - x.mean()) ** 2 / (25 * x.var()))
    low, high = fitted("a + b*x", {"x": x}, y, a=1, b=1).predict_interval({"x": new})
    assert (high - low) / 2 == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("noise", ["normal", "heavy", "uniform", "weighted", "relative"])
@pytest.mark.parametrize("level", [0.5, 0.9, 0.97])
def test_intervals_cover_their_share_of_new_rows(fitted, rng, noise, level):
    x = rng.uniform(1, 5, 12_000)
    errors = {"heavy": rng.standard_t(2, len(x)), "uniform": rng.uniform(-1, 1, len(x))}.get(
        noise, rng.normal(size=len(x))
    )
    y = 2 * x**2 + errors * (x if noise == "weighted" else 1) if noise != "relative" else 2 * x**2 * np.exp(errors / 3)
    weights, loss = x[:3000] ** -2 if noise == "weighted" else None, {"heavy": "huber", "relative": "log"}.get(noise)
    model = fitted("a*x**b", {"x": x[:3000]}, y[:3000], weights, loss=loss or "squared", a=1, b=2)
    chance = np.sqrt(level * (1 - level) * (1 / 3000 + 1 / 9000))  # the scatter of an exact method
    assert coverage(model, {"x": x[3000:]}, y[3000:], level) == pytest.approx(level, abs=3.5 * chance)


def test_a_row_of_known_weight_gets_an_interval_of_its_own(fitted, rng):
    x, sd = rng.uniform(1, 5, 4000), rng.choice([0.1, 3], 4000)
    model = fitted("a*x", {"x": x}, x + rng.normal(0, sd), sd**-2, a=1)
    low, high = model.predict_interval({"x": [2, 2]}, sample_weight=[0.1**-2, 3**-2])
    assert (high - low) / 2 == pytest.approx(1.645 * np.array([0.1, 3]), rel=0.04)


def test_rows_of_negligible_weight_do_not_widen_the_interval(fitted, rng):
    x, wrong = rng.uniform(1, 5, 2000), np.arange(2000) < 500
    model = fitted("a*x", {"x": x}, x + rng.normal(0, 1, 2000) + 1000 * wrong, np.where(wrong, 1e-12, 1), a=1)
    assert np.ptp(model.predict_interval({"x": 2})) / 2 == pytest.approx(1.645, rel=0.06)


def test_intervals_cover_rows_of_new_groups(fitted, rng):
    def table(count):
        groups = np.repeat(np.arange(count), 10)
        x = rng.uniform(0, 1, count)[groups] + rng.normal(0, 0.01, len(groups))
        return {"x": x}, x + rng.normal(size=count)[groups] + rng.normal(0, 0.2, len(groups)), groups

    found = {True: [], False: []}
    for _ in range(40):
        (X, y, groups), (X_new, y_new, _) = table(10), table(200)
        for told, shares in found.items():
            shares.append(coverage(fitted("a + b*x", X, y, groups=groups if told else None, a=1, b=1), X_new, y_new))
    assert np.mean(found[False]) < 0.85 < np.mean(found[True]) < 0.95


def test_intervals_widen_away_from_the_data_even_where_the_formula_is_flat(fitted, rng):
    x = rng.uniform(-2, 2, 300)
    model = fitted("a*exp(-b*x**2)", {"x": x}, np.exp(-(x**2)) + rng.normal(0, 0.05, 300), a=1, b=1)
    low, high = model.predict_interval({"x": [2, 3, 5, 50]})
    assert (np.diff(high - low) > 0.1 * (high - low)[:-1]).all()


def test_a_search_widens_the_intervals_of_a_small_table(fitted, rng):
    X, y = {"x": rng.uniform(1, 2, 50)}, rng.normal(size=50)
    widths = [np.ptp(fitted("a + b*x", X, y, tried=k, a=1, b=1).predict_interval({"x": 1.5})) for k in (0, 3, 1000)]
    assert widths[0] < widths[1] < widths[2]


def test_columns_that_always_moved_together_say_nothing_of_rows_where_they_part(fitted, rng):
    x = rng.uniform(0, 1, 50)
    model = fitted("a*u + b*v", {"u": x, "v": x}, x + rng.normal(0, 0.1, 50), a=1, b=1)
    low, high = model.predict_interval({"u": [0.5, 0.5], "v": [0.5, 0.55]})
    assert high[0] - low[0] < 0.5
    assert high[1] - low[1] > 1e6


@pytest.mark.parametrize("level", [0, 1, 90, np.nan, "0.9", None])
def test_a_level_must_be_a_share(fitted, level):
    with pytest.raises(ValueError, match="level must be a share"):
        fitted("a*x", {"x": [1, 2, 3]}, [1, 2, 4], a=1).predict_interval({"x": 1}, level)


def test_far_rows_are_judged_jointly(fitted, rng):
    arm, side = rng.uniform(0, 1, 200), np.arange(200) % 2
    X = {"u": arm * side, "v": arm * (1 - side)}
    model = fitted("a*u + b*v", X, arm, a=1, b=1)
    assert not model.far(X).any()
    assert model.far({"u": [0.6, 0.6, 1.05, 1.4, np.nan], "v": [0.6, 0.02, 0, 0, 0]}).tolist() == [1, 0, 0, 1, 1]


def test_a_gap_among_the_growth_rates_of_e_coli_is_far(shared_data, fitted):
    table = pd.read_csv(shared_data / "engineering" / "ecoli_growth_rate.csv")
    model = fitted("a*T + b*aw + c*pH", table.iloc[:, :-1], table.sqrtmumax, a=1, b=1, c=1)
    assert model.far({"T": [37, 37], "pH": [4.5, 7.4], "aw": [0.96, 0.997]}).tolist() == [True, False]
    assert not model.far(table).any()


@pytest.mark.parametrize(("rows", "columns"), [(12, 2), (50, 3), (50, 8), (500, 5), (3000, 20)])
@pytest.mark.parametrize("source", ["uniform", "normal", "lognormal"])
def test_new_rows_from_the_same_source_are_seldom_far(fitted, rng, rows, columns, source):
    shares, formula = [], " + ".join(f"a*x{i}" for i in range(columns))
    for _ in range(5):
        X = getattr(rng, source)(size=(rows + 1000, columns))
        shares.append(fitted(formula, X[:rows], X[:rows, 0], move=False, a=1).far(X[rows:]).mean())
    assert np.mean(shares) < (0.2 if rows < 20 else 0.08)


def test_unused_columns_do_not_make_a_row_far(fitted, rng):
    X = rng.uniform(0, 1, (100, 300))
    model = fitted("a*x7", X, X[:, 7], a=1)
    assert not model.far(np.where(np.arange(300) == 7, X, 99)).any()


def test_a_level_is_far_where_it_was_never_measured(fitted, rng):
    X = {"x": np.r_[rng.uniform(0, 1, 50), rng.uniform(2, 3, 50)], "c": ["p"] * 50 + ["q"] * 50}
    model = fitted("a*x + b*Level('c', 'q')", X, X["x"], a=1, b=1)
    assert model.far({"x": 0.5, "c": ["p", "q", "new", None]}).tolist() == [False, True, True, True]


def test_replicates_do_not_shrink_the_region(fitted, rng):
    design, new = rng.uniform(0, 1, (30, 4)), rng.uniform(0, 1, (1000, 4))
    tables = design, np.repeat(design, 7, axis=0)
    once, repeated = (fitted("a*(x0 + x1 + x2 + x3)", X, X.sum(axis=1), a=1).far(new) for X in tables)
    assert np.array_equal(once, repeated)
    assert repeated.mean() < 0.05


def test_a_pair_of_levels_that_was_never_measured_is_far(fitted):
    X = {"c": ["p", "p", "q"] * 20, "d": ["r", "s", "r"] * 20}
    model = fitted("a*Level('c', 'q') + b*Level('d', 's')", X, [0, 1, 2] * 20, a=1, b=1)
    assert model.far({"c": "q", "d": ["r", "s"]}).tolist() == [False, True]
