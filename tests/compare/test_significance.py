import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fewterms.compare import corrected_paired_test, holm, independent_test


def with_moments(mean, sd, seed):
    return mean + sd * stats.zscore(np.random.default_rng(seed).normal(size=30), ddof=1)


def test_the_papers_summaries_of_end_level_give_its_p_value():
    # Table 9 has these means and SDs of 30 runs, and Table 10 has p = 0.001 after Levene rejects equal variances.
    bell = stats.zscore(stats.norm.ppf((np.arange(30) + 0.5) / 30), ddof=1)
    result = independent_test(21.374 + 1.298 * bell, 22.872 + 2.014 * bell)
    assert result.levene < 0.05
    assert (result.test, round(result.p, 3)) == ("Welch's t", 0.001)


def test_equal_variances_get_students_t():
    result = independent_test(with_moments(0, 1, 0), with_moments(0.5, 1, 1))
    assert result.test == "Student's t"
    assert result.p == pytest.approx(2 * stats.t.sf(0.5 / np.sqrt(2 / 30), 58))


def test_a_few_wild_runs_get_mann_whitney():
    wild = np.r_[with_moments(0, 1, 0), 1e6, 1e7]
    result = independent_test(wild, with_moments(3, 1, 1))
    assert result.normality[0] < 0.05 < result.normality[1]
    assert result.test == "Mann-Whitney"
    assert result.p < 1e-5


def test_a_method_that_never_varies_is_a_known_number():
    assert independent_test([2.0] * 30, with_moments(2.3, 1, 0)).p == pytest.approx(2 * stats.t.sf(0.3 * 30**0.5, 29))
    assert independent_test([*[1.0] * 9, 1e6], [2.0] * 10)[2:] == ("sign", pytest.approx(22 / 1024))
    assert independent_test([1, 1], [2, 2]).p == 0
    assert independent_test([1, 1 + 1e-15], [1, 1]).p == 1


@pytest.mark.parametrize("bad", [[1.0], [1, np.nan], [1, np.inf]])
def test_too_few_or_missing_results_are_refused(bad):
    with pytest.raises(ValueError, match="at least two results"):
        independent_test(bad, [1, 2])


def test_without_overlap_the_paired_test_is_the_ordinary_one():
    a, b = with_moments(0, 1, 0), with_moments(0.3, 1, 1)
    ordinary, ours = stats.ttest_rel(a, b), corrected_paired_test(a, b, 0)
    assert ours[1:] == pytest.approx((*ordinary.confidence_interval(), ordinary.pvalue))


def test_overlapping_splits_raise_false_alarms_unless_corrected():
    """Two lines, each on one of two inputs that matter equally, are equally good."""
    rng, corrected, ordinary = np.random.default_rng(0), [], []
    for _ in range(300):
        X = rng.normal(size=(100, 2))
        y = X.sum(axis=1) + rng.normal(size=100)
        test = rng.permuted(np.tile(np.arange(100) < 20, (20, 1)), axis=1)
        slopes = (~test @ (X * y[:, None])) / (~test @ X**2)
        a, b = (np.log(np.sum(test * (y - slopes[:, [k]] * X[:, k]) ** 2, axis=1)) for k in (0, 1))
        corrected.append(corrected_paired_test(a, b, 0.25).p < 0.05)
        ordinary.append(corrected_paired_test(a, b, 0).p < 0.05)
    assert 0.02 < np.mean(corrected) < 0.08
    assert np.mean(ordinary) > 0.3


def test_independent_runs_of_equal_methods_seldom_differ():
    rng = np.random.default_rng(0)
    assert np.mean([independent_test(*rng.lognormal(size=(2, 30))).p < 0.05 for _ in range(200)]) < 0.08


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 0.2), max_size=8))
def test_holm_rejects_what_the_step_down_procedure_does(p_values):
    rejected = []
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) > 0.05:
            break
        rejected.append(p)
    assert sorted(np.array(p_values)[holm(p_values) <= 0.05]) == rejected
