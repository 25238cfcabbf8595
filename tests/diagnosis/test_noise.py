import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fewterms.diagnosis.noise import account


def slips(errors):
    return account(errors, np.ones(len(errors), bool), 1e-300).slips.tolist()


@pytest.mark.parametrize("rows", [30, 1000, 30_000])
@pytest.mark.parametrize("noise", [stats.norm(), stats.laplace(), stats.t(4), stats.t(2), stats.lognorm(1)])
def test_a_heavy_tail_is_seldom_taken_for_slips(noise, rows):
    assert sum(bool(slips(noise.rvs(rows, random_state=seed))) for seed in range(20)) <= 2


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(20, 3000), st.floats(0, 0.05), st.floats(-100, 100), st.integers(0, 99))
def test_errors_far_from_normal_noise_are_slips_in_any_unit(rows, share, decades, seed):
    rng, count = np.random.default_rng(seed), max(1, int(share * rows))
    errors = rng.normal(size=rows)
    errors[:count] = rng.choice([-1, 1], count) * 10 ** rng.uniform(2, 5, count)
    assert slips(errors * 10**decades) == list(range(count))


def test_only_gross_errors_can_be_slips():
    errors = np.append([500.0, 500.0], np.random.default_rng(0).normal(size=200))
    assert account(errors, np.arange(202) > 0, 1e-9).slips.tolist() == [1]


def test_the_length_of_normal_noise_is_its_entropy():
    errors = np.random.default_rng(0).normal(0, 7, 3000)
    length = account(errors, np.ones(3000, bool), 1e-9).length
    assert length == pytest.approx(-stats.norm(0, 7).logpdf(errors).sum(), rel=0.003)
