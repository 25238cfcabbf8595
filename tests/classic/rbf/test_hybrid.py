import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.classic import KMeansRBFRegressor
from fewterms.classic.rbf.basis import BASES
from fewterms.classic.rbf.kmeans import kmeans
from fewterms.classic.rbf.space import embed
from fewterms.datasets import hermite
from fewterms.model.data import gather

X = np.array([0.0, 1, 2, 10, 11, 12, 28, 30, 32])[:, None]
Y = np.sin(X[:, 0])


def values(model, role):
    return np.array([p.value for p in model.parameters if p.role.startswith(role)])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 1000), st.integers(1, 30))
def test_kmeans_ends_with_each_point_at_its_nearest_weighted_mean(seed, count):
    rng = np.random.default_rng(seed)
    points, weights = rng.integers(0, 5, (40, 2)).astype(float), rng.uniform(1, 3, 40)
    means, clusters = kmeans(rng, embed(gather(points, weights, weights), standardise=False), count)
    assert len(np.unique(means, axis=0)) == min(count, len(np.unique(points, axis=0)))
    for cluster, mean in enumerate(means):
        assert mean == pytest.approx(np.average(points[clusters == cluster], 0, weights[clusters == cluster]))
    assert np.array_equal(np.linalg.norm(points[:, None] - means, axis=2).argmin(axis=1), clusters)


def test_the_global_width_is_the_mean_distance_to_the_nearest_centre():
    model = KMeansRBFRegressor(3, random_state=0).fit(X, Y).model_
    assert sorted(values(model, "centre")) == pytest.approx([1, 11, 30])
    assert values(model, "width") == pytest.approx([(10 + 10 + 19) / 3], rel=1e-3)


def test_local_widths_follow_equation_5():
    model = KMeansRBFRegressor(3, width="local", neighbours=3, overlap=6, random_state=0).fit(X, Y).model_
    assert values(model, "width")[np.argsort(values(model, "centre"))] == pytest.approx([2, 2, 4])


def test_a_local_width_is_never_zero():
    x = np.repeat([0.1, 1.1, 2.1], 7)[:, None]
    model = KMeansRBFRegressor(3, width="local", neighbours=2, random_state=0).fit(x, x[:, 0] ** 2).model_
    assert values(model, "width") == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("seed", range(3))
def test_a_centre_on_every_noisy_row_does_not_swing_between_them(basis, seed):
    x, y, _, _ = hermite(40, 0.1, seed)
    estimator = KMeansRBFRegressor(100, basis=basis, random_state=0).fit(x, y)
    assert np.abs(estimator.predict(np.linspace(x.min(), x.max(), 500)[:, None])).max() < 2 * np.abs(y).max()
    assert estimator.score(x, y) > 0.8


def test_a_centre_on_every_smooth_row_interpolates():
    assert KMeansRBFRegressor(100, random_state=0).fit(X, X[:, 0] ** 2).predict(X) == pytest.approx(
        X[:, 0] ** 2, abs=1e-6
    )


def test_random_centres_are_distinct_rows():
    model = KMeansRBFRegressor(7, centres="random", random_state=0).fit(np.tile(X, (3, 1)), np.tile(Y, 3)).model_
    assert len(set(values(model, "centre").round(9)) & set(X[:, 0])) == 7


def test_the_weights_solve_the_weighted_normal_equations():
    weights = np.arange(1.0, 10)
    estimator = KMeansRBFRegressor(3, width=5.0, standardise=False, random_state=0).fit(X, Y, sample_weight=weights)
    Z = np.column_stack([np.ones(9), np.exp(-0.5 * ((X - values(estimator.model_, "centre")) / 5) ** 2)])
    expected = Z @ np.linalg.solve(Z.T * weights @ Z, Z.T * weights @ Y)
    assert estimator.predict(X) == pytest.approx(expected, abs=5e-3)
