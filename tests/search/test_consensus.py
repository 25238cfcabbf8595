"""What the archive says of rows beyond the data, and what that does to the chosen formula."""

import numpy as np
import pandas as pd
import pytest

from fewterms.model import Loss
from fewterms.model.data import gather
from fewterms.search import stages
from fewterms.search.clock import Clock
from fewterms.search.consensus import consensus
from fewterms.search.constraints import Constraints
from fewterms.search.factors import EVERY_FACTOR
from fewterms.search.probes import probes_of
from fewterms.search.run import Search
from fewterms.search.settings import Settings


def searched(X, y, state=None, effort=0.2):
    search = Search(gather(X, y), Loss(), Settings(EVERY_FACTOR, True, 12, 48, Constraints(), effort, 0), state)
    search.run(Clock())
    return search


def test_the_consensus_is_nearer_to_the_law_than_the_nearest_rows_are(make):
    X, rng = make.table(0, 200, "ab")
    search = searched(X, 2 * X.a + 3 * X.b + rng.normal(0, 0.1, len(X)))
    probes, _ = probes_of(search.data.columns, len(X), np.random.default_rng(0))
    truth, found = 2 * probes["a"] + 3 * probes["b"], consensus(search.island.archive, search.refiner.sample)
    ours, nearest = (np.mean((search.scale * values.ravel() - truth) ** 2) for values in (found.target, found.nearest))
    assert ours < nearest / 100


def test_each_probe_names_its_nearest_row():
    rng = np.random.default_rng(0)
    columns = {"a": rng.normal(0, 1, 90), "b": rng.normal(0, 1e9, 90)}
    probes, near = probes_of(columns, 90, rng)
    distances = sum(((probes[name][:, None] - x) / x.std()) ** 2 for name, x in columns.items())
    np.testing.assert_array_equal(near, distances.argmin(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_a_long_formula_stays_near_a_bounded_function_beyond_the_rows(make, seed):
    def truth(X):
        return np.sin(X.a * X.b / 4) + np.abs(np.tanh(X.c - 3))

    (X, rng), (wide, _) = make.table(seed, 400), make.table(9, 400, low=0.3, high=6)
    model = make.search(effort=0.5).fit(X, 5 + truth(X) + rng.normal(0, 0.005, len(X))).model_
    assert model.n_parameters > 15
    assert np.sqrt(np.mean((model.predict(wide) - 5 - truth(wide)) ** 2)) < 2 * truth(wide).std()


def test_a_search_that_resumes_on_other_rows_takes_a_new_consensus(rugged, monkeypatch):
    before = searched(*rugged).state
    monkeypatch.setattr(stages, "FIRST_ROWS", 60)
    after = Search(gather(*rugged), Loss(), Settings(EVERY_FACTOR, True, 12, 48, Constraints(), 0.2, 0), before)
    assert not np.array_equal(before.consensus.nearest, after.refiner.consensus.nearest)
    np.testing.assert_array_equal(after.refiner.consensus.nearest, after.refiner.sample.probes.target)


def test_a_peak_along_a_logarithm_is_found(make):
    rng = np.random.default_rng(0)
    size = 10 ** rng.uniform(0, 4, 200)
    y = 3 * np.exp(-((np.log(size / 50) / 1.3) ** 2)) + rng.normal(0, 0.003, len(size))
    model = make.search(effort=0.5).fit(pd.DataFrame({"size": size}), y).model_
    assert sorted(parameter.value for parameter in model.parameters) == pytest.approx([1.3, 3, 50], rel=0.01)
