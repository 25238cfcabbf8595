import numba
import numpy as np
import pytest

from fewterms.kernels.penalties import _by_number
from fewterms.model.loss import PENALTIES


def test_a_further_penalty_is_compiled_as_it_is_written():
    functions = [*(row.value for row in PENALTIES), lambda e, t: t * t * np.log1p((e / t) ** 2)]
    chosen = _by_number(functions)
    compiled = numba.njit(lambda k, size, threshold: chosen(k, size, threshold))
    assert [compiled(k, 3.0, 2.0) for k in range(3)] == pytest.approx([9, 8, 4 * np.log(3.25)])
