"""Tests of whether two methods' errors differ by more than chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.05
ROUNDING = 1e-9  # results that agree to this share of their size are one result, computed twice


class IndependentTest(NamedTuple):
    """The p-values of the three steps. One that could not be taken, or was not needed, is NaN."""

    normality: tuple[float, float]  # Kolmogorov-Smirnov, for each sample
    levene: float
    test: str  # "Student's t", "Welch's t", "Mann-Whitney", "sign" or "no variation"
    p: float


class PairedTest(NamedTuple):
    """The mean of the differences, its 95% interval and the two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float


def independent_test(first: ArrayLike, second: ArrayLike) -> IndependentTest:
    """Compare the errors of independent runs, as Martínez-Estudillo and others (2006) do.

    If Kolmogorov and Smirnov's test finds both samples normal, Levene's test chooses between Student's t and
    Welch's. Otherwise the test is Mann and Whitney's. A method that gives one result at every run is a known number
    and not a sample, so the other is tested against that number, by t or by signs.

    Examples
    --------
    >>> result = independent_test([4.5, 4.1, 4.9, 4.4, 4.6], [5.8, 5.2, 6.1, 5.5, 5.9])
    >>> result.test, round(result.p, 4)
    ("Student's t", 0.0004)
    """
    a, b = _sample(first), _sample(second)
    normality = _normality(a), _normality(b)
    normal = not any(p <= LEVEL for p in normality)
    if not _varies(a) and not _varies(b):
        return IndependentTest(normality, np.nan, "no variation", float(not _varies(np.append(a[0], b[0]))))
    if not _varies(a) or not _varies(b):
        gaps = a - b[0] if _varies(a) else b - a[0]
        if normal:
            return IndependentTest(normality, np.nan, "Student's t", float(stats.ttest_1samp(gaps, 0).pvalue))
        signs = stats.binomtest(int(np.sum(gaps > 0)), np.count_nonzero(gaps))
        return IndependentTest(normality, np.nan, "sign", float(signs.pvalue))
    if not normal:
        return IndependentTest(normality, np.nan, "Mann-Whitney", float(stats.mannwhitneyu(a, b).pvalue))
    with np.errstate(divide="ignore", invalid="ignore"):  # two runs are always equally far from their mean
        levene = float(stats.levene(a, b, center="mean").pvalue)
    equal = levene > LEVEL
    p = float(stats.ttest_ind(a, b, equal_var=equal).pvalue)
    return IndependentTest(normality, levene, "Student's t" if equal else "Welch's t", p)


def corrected_paired_test(first: ArrayLike, second: ArrayLike, test_to_train: float) -> PairedTest:
    """Compare errors on the same overlapping splits, by Nadeau and Bengio's (2003) corrected t-test.

    Splits that share rows are not independent, so the variance of the mean of J differences is taken as
    ``(1/J + test_to_train) * s**2``. It does not shrink to zero however many splits are drawn.

    Parameters
    ----------
    first, second : array of shape (splits,)
    test_to_train : float
        The size of a test set divided by that of a training set.

    Examples
    --------
    >>> round(corrected_paired_test([3, 4, 6, 5], [1, 3, 3, 3], 0.25).p, 3)
    0.041
    """
    a, b = _sample(first), _sample(second)
    if len(a) != len(b):
        raise ValueError(f"a paired test needs as many results of each method, not {len(a)} and {len(b)}")
    mean, freedom = float(np.mean(a - b)), len(a) - 1
    error = float(np.std(a - b, ddof=1) * np.sqrt(1 / len(a) + test_to_train))
    reach = error * float(stats.t.isf(LEVEL / 2, freedom))
    p = 2 * float(stats.t.sf(abs(mean) / error, freedom)) if error else float(mean == 0)
    return PairedTest(mean, mean - reach, mean + reach, p)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjustment: the chance that any adjusted p-value is falsely under a level is at most that level.

    Examples
    --------
    >>> holm([0.04, 0.01, 0.5])
    array([0.08, 0.03, 0.5 ])
    """
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    return np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)[np.argsort(order)]


def _sample(values: ArrayLike) -> NDArray[np.float64]:
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or len(sample) < 2 or not np.isfinite(sample).all():
        raise ValueError("a test needs a list of at least two results for each method, all of them finite")
    return sample


def _varies(sample: NDArray[np.float64]) -> bool:
    return bool(np.ptp(sample) > ROUNDING * np.abs(sample).max())


def _normality(sample: NDArray[np.float64]) -> float:
    if not _varies(sample):
        return np.nan
    return float(stats.kstest(stats.zscore(sample / np.abs(sample).max(), ddof=1), "norm").pvalue)
