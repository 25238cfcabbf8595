import numba
import numpy as np

from fewterms.kernels.elementary import EXP_RANGE, exp, log


@numba.njit
def both(x):
    exps, logs = np.empty(len(x)), np.empty(len(x))
    for i in range(len(x)):
        exps[i], logs[i] = exp(x[i]), log(x[i])
    return exps, logs


def test_exp_is_within_three_ulps_of_numpys():
    rng = np.random.default_rng(0)
    seams = (np.arange(-1009, 1009) + 0.5) * np.log(2)  # where the reduced argument is largest
    x = np.concatenate([rng.uniform(-EXP_RANGE, EXP_RANGE, 50_000), rng.normal(0, 1e-3, 1000), seams, [0.0]])
    np.testing.assert_array_max_ulp(both(x)[0], np.exp(x), 3)


def test_exp_stays_finite_and_positive_but_keeps_nan():
    found = both(np.array([-np.inf, -1e300, 1e300, np.inf, np.nan]))[0]
    np.testing.assert_allclose(found, np.exp(np.array([-1, -1, 1, 1, np.nan]) * EXP_RANGE), rtol=1e-15)


def test_log_is_within_three_ulps_of_numpys():
    rng = np.random.default_rng(0)
    seams = np.sqrt(2) * 2.0 ** np.arange(-1000, 1000)
    ends = [np.finfo(float).tiny, 1.0, np.finfo(float).max]
    x = np.concatenate([10 ** rng.uniform(-307, 308, 50_000), 1 + rng.normal(0, 1e-9, 1000), seams, ends])
    np.testing.assert_array_max_ulp(both(x)[1], np.log(x), 3)
