"""The three searches as scikit-learn estimators, and on awkward but ordinary tables. All data is simulated."""

import pickle
from functools import partial

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sympy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import check_estimator

import fewterms as ft
from fewterms.export import LANGUAGES
from fewterms.model.labels import Labels
from fewterms.search.checkpoint import Checkpoint

SEARCHES = [ft.FormulaRegressor, ft.ProductUnitRegressor, ft.RBFRegressor]
quick = partial(ft.FormulaRegressor, effort=0.2, random_state=0)

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(1, 5, (60, 2)), columns=["a", "b"])
NOISE = rng.normal(size=60)
Y = 3 * X.a**2 / X.b * (1 + 0.01 * NOISE)


def formula(X, y):
    return quick().fit(X, y).model_


@pytest.mark.parametrize("search", SEARCHES)
def test_passes_the_checks_of_scikit_learn(search):
    excused = {
        f"check_sample_weight_equivalence_on_{kind}_data": "a weight is a precision, not a count of rows"
        for kind in ("dense", "sparse")
    }
    results = check_estimator(search(effort=0.02), expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("search", SEARCHES)
def test_a_clone_finds_the_same_formula_and_a_pickle_keeps_it(search):
    fitted = search(effort=0.1, random_state=0).fit(X, Y)
    assert clone(fitted).fit(X, Y).model_ == pickle.loads(pickle.dumps(fitted)).model_ == fitted.model_


def test_a_grid_search_over_a_pipeline_picks_the_size_that_the_law_needs():
    pipeline = make_pipeline(MaxAbsScaler(), quick(effort=0.1))
    grid = GridSearchCV(pipeline, {"formularegressor__max_parameters": [1, 6]}, cv=2, error_score="raise").fit(X, Y)
    assert grid.best_params_ == {"formularegressor__max_parameters": 6}
    assert grid.best_score_ > 0.99


def test_threads_do_not_change_the_formula():
    assert quick(n_jobs=3).fit(X, Y).front_ == quick().fit(X, Y).front_


def test_awkward_names_stay_distinct_in_the_text_and_every_export():
    names = ["N", "E", "lambda", "flow rate", "flow_rate"]
    table = pd.DataFrame(np.random.default_rng(1).uniform(1, 5, (80, 5)), columns=names)
    y = 2 * table.prod(axis=1) * table.flow_rate
    model = ft.ProductUnitRegressor(effort=0.2, random_state=0).fit(table, y).model_
    assert str(model) == "2*N*E*`lambda`*`flow rate`*flow_rate**2"
    assert model.to_sympy().free_symbols == set(map(sympy.Symbol, names))
    assert all(model.export(language) for language in LANGUAGES)
    exec(model.export("python"), source := {})
    assert source["predict"](*table.to_numpy().T) == pytest.approx(y.to_numpy())


WHOLE, TARGET = (X * 10).round(), Y.rename("y").astype("float32").astype(float)


@pytest.mark.parametrize(
    ("table", "y"),
    [
        (WHOLE, TARGET.tolist()),
        (WHOLE, TARGET.to_frame()),
        (WHOLE.astype("float32"), TARGET.astype("float32")),
        (WHOLE.astype("int8"), TARGET),
        (pl.from_pandas(WHOLE), pl.from_pandas(TARGET)),
        (pa.table(WHOLE), pa.chunked_array([TARGET])),
    ],
    ids=["list", "frame", "float32", "int8", "polars", "arrow"],
)
def test_the_type_of_the_table_does_not_change_the_model(table, y):
    fitted, expected = quick().fit(table, y), formula(WHOLE, TARGET)
    assert fitted.model_ == expected
    assert np.array_equal(fitted.predict(table), expected.predict(WHOLE))


def test_the_model_matches_columns_by_name_and_the_estimator_is_strict():
    fitted, shuffled = quick().fit(X, Y), X[["b", "a"]].assign(extra=0)
    assert np.array_equal(fitted.model_.predict(shuffled), fitted.predict(X))
    with pytest.raises(ValueError, match="feature names should match"):
        fitted.predict(shuffled)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("names", [["x1", "x0"], ["p", "q"], [5, 7]])
def test_after_a_fit_to_an_array_a_frame_is_read_by_position(names):
    fitted = quick().fit(X.to_numpy(), Y)
    assert np.array_equal(fitted.predict(X.set_axis(names, axis=1)), fitted.predict(X.to_numpy()))


def test_predict_reads_categories_by_code_and_not_cell_by_cell(monkeypatch):
    table = X.assign(metal=pd.Categorical(["tin", "lead"] * 30))
    fitted = quick().fit(table, y := X.a + 10 * (table.metal == "tin"))
    monkeypatch.delattr(Labels, "of")
    assert fitted.predict(table) == pytest.approx(y.to_numpy())


@pytest.mark.parametrize("scale", [1, 1e20, 1e-20])
def test_the_scale_of_the_target_changes_only_the_coefficient(scale):
    assert str(formula(X, 3 * scale * X.a**2 * X.b)).partition("*")[2] == "a**2*b"


def test_a_square_on_both_sides_of_zero():
    x = np.linspace(-3, 4, 30)
    assert str(formula(pd.DataFrame({"x": x}), x**2)) == "x**2"


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("copies", [1, 5])
def test_four_distinct_rows_get_fewer_than_four_parameters(search, copies):
    x = np.tile(np.arange(4.0), copies)[:, None]
    for model in search(effort=0.2, random_state=0).fit(x, x[:, 0] ** 2).front_:
        assert model.n_parameters < 4
        assert np.isfinite(model.predict(x)).all()


def test_growth_over_calendar_years_has_ordinary_numbers():
    years = pd.DataFrame({"year": np.arange(1990, 2021)})
    model = formula(years, 100 * np.exp(0.07 * (years.year - 1990)))
    assert all(1e-6 < abs(number) < 1e6 for number in model.to_sympy().atoms(sympy.Float))
    assert model.predict({"year": 2030}) == pytest.approx(100 * np.exp(2.8))


def test_constant_and_duplicated_columns_are_set_aside():
    used = [column.name for column in formula(X.assign(fixed=7.0, twin=X.a), Y).used]
    assert used in (["a", "b"], ["b", "twin"])


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("value", [0, -2.5])
def test_a_constant_target_gives_the_constant(search, value):
    assert str(search(effort=0.1).fit(X, np.full(len(X), value)).model_) == str(value)


def test_a_negative_exponent_needs_no_starting_guess():
    x = np.geomspace(0.01, 100, 13)
    model = formula(x[:, None], -3.5 + 2.2 * x**-0.35 + 0.03 * NOISE[:13])
    [exponent] = [p.value for p in model.parameters if p.role.startswith("exponent")]
    assert exponent == pytest.approx(-0.35, abs=0.03)


def test_a_logarithm_is_not_two_cancelling_numbers():
    x = np.geomspace(1, 100, 30)
    assert str(formula(pd.DataFrame({"x": x}), -30 - 6.7 * np.log(x))) == "-30 - 6.7*log(x)"


def test_pure_noise_gives_the_mean():
    model = formula(X, 5 + NOISE)
    assert model.terms == ()
    assert model.predict(X) == pytest.approx(5 + NOISE.mean(), rel=1e-4)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("column", ["b", "y"])
def test_a_cell_that_is_not_finite_is_named(column, bad):
    table = X.assign(y=Y)
    table.loc[7, column] = bad
    with pytest.raises(ValueError, match=f"row 7: column '{column}'"):
        quick().fit(table[["a", "b"]], table.y)


def test_a_negative_value_under_a_real_power_is_named():
    fitted = quick().fit(X, X.a**0.7 * X.b)
    with pytest.raises(ValueError, match=r"row 1: .*column 'a' is -2"):
        fitted.predict(pd.DataFrame({"a": [2, -2], "b": [1, 1]}))


@pytest.mark.parametrize(
    "setting",
    [
        {"constraints": ["no intercept"]},
        {"radial": True},
        {"time_limit": 1},
        {"checkpoint": "state"},
        {"device": "cuda"},
    ],
)
def test_a_form_refuses_what_only_a_search_can_honour(setting):
    with pytest.raises(ValueError, match=f"no search, so {next(iter(setting))} cannot be honoured"):
        quick(form="k*a**2/b", **setting).fit(X, Y)


@pytest.mark.parametrize("setting", [{"effort": -1}, {"loss": "log"}, {"constraints": ["increasing in c"]}])
def test_a_fit_that_fails_leaves_no_older_model(setting):
    fitted = quick(effort=0.05).fit(X, Y)
    with pytest.raises(ValueError, match=r"effort|positive target|not one of the inputs"):
        fitted.set_params(**setting).fit(X, -Y)
    assert not hasattr(fitted, "model_")
    with pytest.raises(NotFittedError):
        fitted.predict(X)


def test_ctrl_c_stores_the_best_so_far_and_then_stops_the_caller(monkeypatch, tmp_path):
    def pressed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", pressed)
    search = quick(checkpoint=tmp_path / "state")
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, Y)
    assert (search.stopped_, search.model_ in search.front_) == ("interrupt", True)
    assert search.score(X, Y) > 0.99
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(search, {"max_terms": [1, 2]}).fit(X, Y)


def test_a_time_limit_ends_the_search_with_a_model():
    fitted = quick(effort=1e6, time_limit=0.2).fit(X, Y)
    assert (fitted.stopped_, np.isfinite(fitted.predict(X)).all()) == ("time limit", True)


@pytest.mark.parametrize("change", [{"random_state": 1}, {"max_terms": 3}, {"loss": "log"}])
def test_a_checkpoint_resumes_only_under_its_own_seed_and_settings(tmp_path, change):
    search = quick(effort=0.05, checkpoint=tmp_path / "state").fit(X, Y)
    assert clone(search).set_params(random_state=np.int64(0)).fit(X, Y).score(X, Y) > 0.99
    kept = (tmp_path / "state").read_bytes()
    with pytest.raises(ValueError, match="other settings"):
        clone(search).set_params(**change).fit(X, Y)
    assert (tmp_path / "state").read_bytes() == kept


@pytest.mark.parametrize("place", ["absent/state", "."])
def test_a_checkpoint_that_cannot_be_written_is_refused_before_the_search(tmp_path, monkeypatch, place):
    monkeypatch.delattr("fewterms.estimators.fit")
    with pytest.raises(ValueError, match="cannot write"):
        quick(checkpoint=tmp_path / place).fit(X, Y)


def test_a_warm_start_keeps_what_was_found_but_not_on_other_data():
    y = 3 * X.a**2 / X.b + 5 * np.exp(-X.b) * X.a**0.5 + 0.001 * NOISE
    search = quick(warm_start=True).fit(X, y)
    found = search.model_.fit.training_error
    assert search.set_params(effort=0.001).fit(X, y).model_.fit.training_error < 1.1 * found
    assert search.fit(X, Y).model_ == quick(effort=0.001).fit(X, Y).model_


def test_islands_on_a_cluster_give_the_formula_that_they_give_here():
    distributed = pytest.importorskip("distributed")
    search = quick(effort=6, loss="squared", max_terms=2, n_jobs=-1)
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        there = search.fit(X, Y).model_
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert there == search.fit(X, Y).model_
