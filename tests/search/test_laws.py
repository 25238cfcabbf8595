"""What the search finds, and what it leaves out. A search is random, so most claims are about most of a few seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import fewterms as ft
from fewterms.model.operations import OUTER

INSIDE_OUT = dict(zip(list(OUTER)[1:], (np.exp, np.reciprocal, np.sqrt, lambda s: s**-0.5, np.square), strict=True))


def usually(trial, needed=2, seeds=3):
    """Whether enough of the seeds succeed. It stops as soon as they have."""
    successes = 0
    return any((successes := successes + bool(trial(seed))) == needed for seed in range(seeds))


def exponents(model):
    return {p.role.split()[2]: p for p in model.parameters if p.role.startswith("exponent of")}


@pytest.mark.parametrize("outer", INSIDE_OUT)
def test_an_outer_function_is_found(make, outer):
    def trial(seed):
        (X, _), (new, _) = make.table(seed), make.table(99, low=0.5, high=8)
        y, expected = (INSIDE_OUT[outer](0.7 + 0.3 * T.a**1.5 / T.b + 0.2 * T.b * T.c**0.5) for T in (X, new))
        model = make.search(effort=1, random_state=seed).fit(X, y).model_
        return model.outer == outer and len(model.terms) == 2 and np.allclose(model.evaluate(new)[0], expected, 1e-6)

    assert usually(trial)


LEVELLING = {
    "Hill": lambda T: 2 * T.c + 7 * T.b / (1 + 30 * T.a**-3),
    "logistic": lambda T: T.c**2 + 20 / (1 + 5 * np.exp(2 * T.a - 1.5 * T.b)),
}


@pytest.mark.parametrize("law", LEVELLING.values(), ids=LEVELLING)
def test_a_term_that_levels_off_is_found(make, law):
    def trial(seed):
        (X, _), (new, _) = make.table(seed), make.table(99, low=0.3, high=12)
        model = make.search(effort=1, random_state=seed).fit(X, law(X)).model_
        return len(model.terms) == 2 and np.allclose(model.evaluate(new)[0], law(new), 1e-6)

    assert usually(trial)


def test_a_saturation_is_written_as_michaelis_and_menten_would(make):
    def trial(seed):
        X, _ = make.table(seed, 100, "ab", low=0.1, high=20)
        model = make.search(effort=1, random_state=seed).fit(X, X.b**2 + 40 * X.a / (X.a + 2)).model_
        written = str(model) == "b**2 + 40*a/(a + 2)" and model.n_parameters == 4
        return written and model.predict({"a": [0], "b": [3]}) == pytest.approx(9)

    assert usually(trial)


def test_blanks_at_zero_do_not_hide_a_saturation(make):
    def trial(seed):
        X, _ = make.table(seed, 100, "ab", low=0.1, high=20)
        X.loc[:5, "a"] = 0.0
        y = 5 * X.b * X.a**2 / (X.a**2 + 16)
        return str(make.search(effort=1, random_state=seed).fit(X, y).model_) == "5*b*a**2/(a**2 + 16)"

    assert usually(trial)


def test_a_saturation_keeps_to_a_direction(make):
    X, rng = make.table(0, 100, "ab", low=0.1, high=20)
    y = 40 * X.a / (X.a + 2) + 30 / (1 + np.exp(X.b - 9)) + rng.normal(0, 0.3, len(X))
    front = make.search(effort=1, constraints=["increasing in a", "increasing in b"]).fit(X, y).front_
    assert any(p.role.startswith("constant in the divisor") for model in front for p in model.parameters)
    for model in front:
        assert (model.gradient(X) > -1e-9).all(), model


def test_a_snapped_exponent_in_a_divisor_has_the_standard_error_of_a_free_one(make):
    def law(T, b, c, d, u=2, w=2):
        return c * T.b**u + b * T.a**w / (T.a**w + d)

    def trial(seed):
        X, rng = make.table(seed, 300, "ab", low=0.1, high=20)
        y = law(X, 40, 0.1, 9) + rng.normal(0, 0.3, len(X))
        found = {one.role: one for one in make.search(effort=1, random_state=seed).fit(X, y).model_.fit.snapped}
        values, covariance = curve_fit(law, X, y, [40, 0.1, 9, 2, 2])
        one = found.get("exponent of a in the divisor of term 1")
        expected = pytest.approx((values[-1], covariance[-1, -1] ** 0.5), rel=0.03)
        return len(found) == 2 and one is not None and (one.value, one.standard_error) == expected

    assert usually(trial)


def test_one_exact_term_has_no_outer_function(make):
    for seed in range(3):
        X, _ = make.table(seed, 80, "abcde")
        assert str(make.search(random_state=seed).fit(X, 2 * X.prod(axis=1) * X.e).model_) == "2*a*b*c*d*e**2"


def test_simple_exponents_snap_and_a_measured_one_stays(make):
    def trial(seed):
        X, rng = make.table(seed, 300)
        y = 3 * X.a**1.5 * X.b**0.71 / X.c ** (1 / 3) * rng.lognormal(0, 0.01, len(X))
        found = exponents(make.search(loss="log", random_state=seed).fit(X, y).model_)
        held = {name: p.value for name, p in found.items() if not p.free}
        return held == {"a": 1.5, "c": -1 / 3} and found["b"].value == pytest.approx(0.71, abs=0.005)

    assert usually(trial)


def test_the_five_columns_that_matter_are_found_among_a_hundred(make):
    def trial(seed):
        X, rng = make.table(seed, 400, [f"x{j}" for j in range(100)])
        y = X.x7 * X.x31**0.5 / X.x58 + 0.4 * X.x64**2 / X.x99 + rng.normal(0, 0.05, len(X))
        return make.used(make.search(effort=0.5, random_state=seed).fit(X, y).model_) == {
            "x7",
            "x31",
            "x58",
            "x64",
            "x99",
        }

    assert usually(trial)


@pytest.mark.parametrize("shape", [(8, 3), (30, 50), (200, 10)], ids=str)
def test_pure_noise_gives_the_constant(make, shape):
    def trial(seed):
        rng = np.random.default_rng(seed)
        return (
            not make.search(random_state=seed).fit(rng.uniform(1, 5, shape), rng.normal(10, 1, shape[0])).model_.terms
        )

    assert usually(trial, 4, 6)


@pytest.mark.parametrize("told", [False, True], ids=["repeated rows", "groups"])
def test_an_error_that_rows_share_does_not_let_a_decoy_in(make, told):
    def trial(seed):
        conditions, rng = make.table(seed, 15, ["a", "b", "decoy"])
        groups = np.repeat(np.arange(15), 7)
        X = conditions.iloc[groups] * rng.lognormal(0, 0.002 * told, (105, 3))
        y = 2 * X.a**0.8 / X.b**0.5 * rng.lognormal(0, 0.05, 15)[groups] * rng.lognormal(0, 0.005, 105)
        fitted = make.search(loss="log", random_state=seed).fit(X, y, groups=groups if told else None)
        return make.used(fitted.model_) == {"a", "b"}

    assert usually(trial, 4, 6)


@pytest.mark.parametrize("count", [1, 2, 3, 90])
def test_a_law_is_found_with_any_number_of_groups(make, count):
    def trial(seed):
        (X, rng), groups = make.table(seed, 90), np.arange(90) % count
        law = 2 * X.a**0.8 / X.b**0.5
        y = law * rng.lognormal(0, 0.01, count)[groups] * rng.lognormal(0, 0.01, 90)
        model = make.search(loss="log", random_state=seed).fit(X, y, groups=groups).model_
        return make.used(model) == {"a", "b"} and np.allclose(model.predict(X), law, rtol=0.04)

    assert usually(trial)


@pytest.mark.parametrize("estimator", [ft.FormulaRegressor, ft.ProductUnitRegressor, ft.RBFRegressor])
@pytest.mark.parametrize("levels", [2, 6])
def test_a_table_of_categories_alone_gets_its_means(estimator, levels):
    rng = np.random.default_rng(levels)
    codes = rng.permutation(20 * levels) % levels
    X, y = pd.DataFrame({"kind": [f"k{code}" for code in codes]}), 3.0 + codes**2 + rng.normal(0, 0.1, len(codes))
    predicted = estimator(effort=0.2, loss="squared", random_state=0).fit(X, y).predict(X)
    np.testing.assert_allclose(predicted, pd.Series(y).groupby(codes).transform("mean"), rtol=1e-5)


def test_weights_give_the_coefficient_of_weighted_least_squares(make):
    X, rng = make.table(0, 200, "a")
    sd = np.where(np.arange(200) % 2, 3.0, 0.01)
    y = 2 * X.a + rng.normal(0, sd)
    fitted = make.search(max_parameters=1, constraints=["no intercept"]).fit(X, y, sample_weight=sd**-2)
    slope = np.linalg.lstsq(X.div(sd, axis=0), y / sd)[0]
    np.testing.assert_allclose(fitted.predict(X), X @ slope, rtol=1e-5)


@pytest.mark.parametrize("size", [1e-200, 1.0, 1e200])
def test_the_law_is_that_of_the_rows_that_count(make, size):
    (X, _), first = make.table(0), np.arange(150) % 2 == 0
    y, weights = np.where(first, X.a * X.b, 3 * X.c), size * np.where(first, 1, 1e-12)
    np.testing.assert_allclose(make.search().fit(X, y, sample_weight=weights).predict(X), X.a * X.b, rtol=1e-4)


@pytest.mark.parametrize("estimator", [ft.FormulaRegressor, ft.ProductUnitRegressor, ft.RBFRegressor])
@pytest.mark.parametrize(("terms", "parameters"), [(1, 48), (2, 48), (12, 1), (12, 6), (200, 1000)])
def test_the_front_keeps_the_limits_and_improves_with_size(rugged, estimator, terms, parameters):
    fitted = estimator(max_terms=terms, max_parameters=parameters, effort=0.05, loss="squared", random_state=0)
    front = fitted.fit(*rugged).front_
    sizes, errors = (
        [model.n_parameters for model in front],
        [np.mean((m.predict(rugged[0]) - rugged[1]) ** 2) for m in front],
    )
    assert any(model is fitted.model_ for model in front)
    assert (np.diff(sizes) > 0).all()
    assert (np.diff(errors) < 0).all()
    assert sizes[-1] <= parameters
    assert max(len(model.terms) for model in front) <= terms


@pytest.mark.parametrize("seed", range(3))
def test_six_planets_give_keplers_law_and_nothing_more(shared_data, seed):
    planets = ft.read_table(shared_data / "small" / "kepler.csv")
    model = ft.FormulaRegressor(random_state=seed).fit(planets[["a"]], planets.P).model_
    assert str(model).endswith("*a**(3/2)")
    assert model.n_parameters == 2


def test_a_steep_edge_does_not_cost_a_radial_network_its_units():
    """A unit whose centre runs away has a coefficient too large to write, and every descendant would inherit it."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (600, 2))
    y = (1 - np.exp(-150 * X[:, 0])) * (2 + np.sin(4 * X[:, 1])) + X[:, 0]
    network = ft.RBFRegressor(effort=0.5, loss="squared", random_state=0).fit(X, y)
    assert network.score(X, y) > 0.99
    assert max(abs(parameter.value) for parameter in network.model_.parameters) < 1e50


@pytest.mark.parametrize("seed", range(3))
def test_a_windmill_gets_a_reciprocal_though_it_explodes_at_zero(shared_data, seed):
    table = pd.read_csv(shared_data / "small" / "windmill.csv")
    model = ft.FormulaRegressor(random_state=seed).fit(table[["v"]], table.iloc[:, -1]).model_
    line = np.polyfit(1 / table.v, table.iloc[:, -1], 1)
    np.testing.assert_allclose(model.predict(table), np.polyval(line, 1 / table.v), atol=1e-3)
