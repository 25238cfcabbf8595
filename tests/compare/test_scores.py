import numpy as np
import pytest
from sklearn.metrics import r2_score, root_mean_squared_error

from fewterms.compare import r2, rmse, sep


def test_weighted_scores_agree_with_scikit_learn():
    y, predicted, weights = np.random.default_rng(0).uniform(1, 2, (3, 20))
    error = root_mean_squared_error(y, predicted, sample_weight=weights)
    assert rmse(y, predicted, weights) == pytest.approx(error)
    assert r2(y, predicted, weights) == pytest.approx(r2_score(y, predicted, sample_weight=weights))
    assert sep(-y, -predicted, weights) == pytest.approx(100 * error * weights.sum() / (weights @ y))


def test_a_score_that_has_no_meaning_is_nan():
    assert np.isnan(r2([0.1] * 3, [1, 2, 3]))
    assert np.isnan(sep([-1, 1], [0, 0]))


def test_a_wild_prediction_does_not_overflow():
    assert rmse([0, 0, 0, 0], [1e200, 0, 0, 0]) == pytest.approx(5e199)
