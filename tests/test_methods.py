"""Every method gives a `Model` that does all that a `Model` does. The data is simulated."""

import numpy as np
import pandas as pd
import pytest
import sympy

import fewterms as ft
from fewterms import methods, report
from fewterms.export import LANGUAGES
from fewterms.stability import stability

SMALL = {"effort": 0.1, "population_size": 30, "generations": 30, "starts": 10, "max_terms": 4, "random_state": 0}
SMALL |= {"n_regions": 5, "n_centres": 5, "max_centres": 5, "max_candidates": 5}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(1, 3, (60, 2)), columns=["flow rate", "lambda"])
Y = (X["flow rate"] ** 1.5 / X["lambda"] + rng.normal(0, 0.05, 60)).rename("yield")


@pytest.fixture(scope="module", params=methods.METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def estimator(method):
    return methods.estimator(method, **SMALL).fit(X, Y)


@pytest.fixture
def model(estimator):
    assert estimator.model_.used
    return estimator.model_


def test_the_front_holds_the_choice_and_runs_from_small_to_large(estimator, model):
    sizes = [other.n_parameters for other in estimator.front_]
    assert (sizes, estimator.stopped_) == (sorted(sizes), None)
    assert any(other is model for other in estimator.front_)


def test_a_saved_model_is_the_same_model(estimator, model, tmp_path):
    model.save(tmp_path / "model.json")
    assert ft.load(tmp_path / "model.json") == model
    assert np.array_equal(ft.load(tmp_path / "model.json").predict(X), estimator.predict(X))


def test_the_summary_names_the_method_and_owns_up_to_a_search(method, model):
    summary = model.summary()
    assert (summary.method, len(summary.parameters)) == (method, model.n_parameters)
    assert summary.training_error == pytest.approx(np.sqrt(np.mean((Y - model.predict(X)) ** 2)))
    assert ("A search chose it" in str(summary)) == (method != "kmeans-rbf")  # K-means never sees the target


def test_intervals_hold_the_rows_and_a_far_row_is_marked(model):
    low, high = model.predict_interval(X, 0.9)
    assert np.isfinite(high - low).all()
    assert Y.between(low, high).mean() >= 0.85
    assert model.far(pd.concat([X[:1], X[:1] + 10])).tolist() == [False, True]


def test_the_gradient_is_that_of_finite_differences(model):
    slopes = [(model.predict(X + step) - model.predict(X - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert model.gradient(X) == pytest.approx(np.transpose(slopes), rel=1e-4, abs=1e-5)


def test_rounding_gives_short_numbers_and_states_its_own_error(model):
    short = model.rounded(5, X, Y)
    assert all(float(f"{p.value:.5g}") == p.value for p in short.parameters if p.free)
    assert short.fit.training_error == pytest.approx(np.sqrt(np.mean((Y - short.predict(X)) ** 2)))
    assert short.fit.training_error < 1.5 * model.fit.training_error


def test_every_export_is_written_and_those_for_python_agree(model):
    assert all(model.export(language) for language in LANGUAGES)
    exec(model.export("python"), source := {})
    lambdified = sympy.lambdify([sympy.Symbol(column.name) for column in model.used], model.to_sympy())
    for function in (source["predict"], lambdified):
        assert function(*(X[column.name].to_numpy() for column in model.used)) == pytest.approx(model.predict(X))


def test_the_report_names_the_method(method, estimator):
    assert f"Fitted to 60 rows. Method: {method}." in report.html(estimator, X, Y)


def test_the_choice_of_inputs_can_be_resampled(estimator):
    assert [other.fit.rows for other in stability(estimator, X, Y, resamples=2).models] == [42, 42]


def test_categories_weights_and_groups_are_used_or_refused_at_once(method):
    table, rows = X.assign(metal=["tin", "lead"] * 30), np.arange(60)
    estimator, y = methods.estimator(method, **SMALL), Y + 5 * (rows % 2)
    if method in ("evolutionary-product-units", "multistart-product-units"):
        with pytest.raises(ValueError, match="'metal' holds categories"):
            estimator.fit(table, y)
        table = table.assign(metal=1 + rows % 2)
    model = estimator.fit(table, y, sample_weight=1 + rows % 3, groups=rows // 4).model_
    assert "metal" in [column.name for column in model.used]
    assert (model.fit.groups, model.fit.mean_weight) == (15, pytest.approx(2))
