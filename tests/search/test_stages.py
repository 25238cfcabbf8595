"""Tables too long for one sample. The samples are made small here, so that the tables can be."""

import numpy as np
import pytest

from fewterms.model import Loss
from fewterms.model.data import gather
from fewterms.search import factors as kinds
from fewterms.search import stages
from fewterms.search.features import Features


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(stages, "FIRST_ROWS", 256)
    monkeypatch.setattr(stages, "MOST_ROWS", 4096)


@pytest.mark.parametrize("rows", [1, 4096, 7000, 50_000, 300_000])
def test_stages_grow_and_end_at_the_table_or_the_largest_sample(rows):
    sizes = stages.sizes(gather(np.ones((rows, 1)), np.ones(rows)), effort=1)
    assert (np.diff(sizes) > 0).all()
    assert sizes[-1] == min(rows, stages.MOST_ROWS)


def test_an_aimed_sample_has_the_worst_rows_and_stands_for_the_whole_table(make):
    X, rng = make.table(0, 50_000, "a")
    y = X.a + rng.normal(0, 0.1, len(X)) + 30 * (np.arange(len(X)) < 10)
    model = make.search(effort=0.02).fit(X[10:40], X.a[10:40]).model_
    sample = stages.aimed(gather(X, y), 4000, model, Loss())
    assert set(range(10)) <= set(sample.positions)
    assert len(sample) < 4400
    assert (sample.weights @ sample.y, sample.weights.sum()) == pytest.approx((y.sum(), len(y)), rel=0.06)


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_the_chosen_formula_is_fitted_on_all_rows(make, small_samples, loss):
    X, rng = make.table(0, 40_000)
    y, weights = 2 * X.a**0.71 * X.b * rng.lognormal(0, 0.05, len(X)), rng.uniform(0.5, 2, len(X))
    model = make.search(loss=loss, max_parameters=3, effort=0.1).fit(X, y, sample_weight=weights).model_
    scale, free = np.log if loss == "log" else np.asarray, [p for p in model.parameters if p.free]
    moved = [scale(model.changed({p.name: p.value * (1 + 1e-6)}).predict(X)) - scale(model.predict(X)) for p in free]
    errors = np.sqrt(weights) * (scale(y) - scale(model.predict(X)))
    left = np.linalg.lstsq((np.sqrt(weights) * moved).T, errors)[1][0]
    assert model.fit.rows == len(X)
    assert errors @ errors - left < 0.5 * np.mean(errors**2)  # a fit to the sample would leave ten variances a number


def test_a_rare_region_that_matters_is_not_sampled_away(make, small_samples):
    X, rng = make.table(0, 30_000, "ab")
    rare = np.isin(np.arange(len(X)), rng.choice(len(X), 12, replace=False))
    X["site"], law = np.where(rare, "rare", "usual"), X.a * X.b + 40 * rare
    predicted = make.search().fit(X, law + rng.normal(0, 0.1, len(X))).predict(X)
    np.testing.assert_allclose(predicted, law, atol=0.5)


def test_a_rare_region_stays_in_the_sample_once_it_has_its_term(make):
    X, rng = make.table(0, 50_000, "ab")
    X["rare"] = 1.0 * (np.arange(len(X)) < 4)
    law = X.a * X.b + 5 * X.rare
    model = make.search(effort=0.1).fit(X[:60], law[:60]).model_
    sample = stages.aimed(gather(X, law + rng.normal(0, 0.1, len(X))), 1000, model, Loss())
    assert set(range(4)) <= set(sample.positions)


def test_a_long_columns_factors_take_account_of_its_rarest_values():
    signed, sparse = np.random.default_rng(0).normal(size=70_000), np.zeros(70_000)
    signed[7], sparse[[5, 9]] = 0.0, [1.0, 2.0]  # between the rows that describe a column
    found = Features(gather({"signed": signed, "sparse": sparse}, signed), kinds.EVERY_FACTOR).factors
    assert kinds.Factor(kinds.WHOLE, 0, 2) in found
    assert kinds.Factor(kinds.WHOLE, 0, -1) not in found
    assert kinds.Factor(kinds.POWER_AT_ZERO, 1) in found
