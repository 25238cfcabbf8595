"""`exp` and `log` as polynomials, within an ulp or two. Unlike the C library's, they vectorise."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from fewterms.kernels.jit import inlined

LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # whole multiples of the first are exact
EXP_RANGE = 700.0
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(21, 0, -2))
_MANTISSA_BITS, _BIAS = 52, 1023
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _reinterpret(source: Any, target: Any) -> Any:
    def typed(context: Any, value: Any) -> Any:
        return target(source), lambda context, builder, _, args: builder.bitcast(
            args[0], context.get_value_type(target)
        )

    return intrinsic(typed)


_bits, _from_bits = _reinterpret(types.float64, types.int64), _reinterpret(types.int64, types.float64)


@inlined
def exp(x: float) -> float:
    """``exp(x)``, with `x` held within 700 of zero."""
    x = -EXP_RANGE if x < -EXP_RANGE else x
    x = EXP_RANGE if x > EXP_RANGE else x
    k = np.floor(x * (1 / math.log(2)) + 0.5)
    r = x - k * LN2_HIGH - k * LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return series * _from_bits(_bits(k + (2.0**_MANTISSA_BITS + _BIAS)) << _MANTISSA_BITS)


@inlined
def log(x: float) -> float:
    """``log(x)`` for a positive, finite and normal `x`."""
    k = (_bits(x) - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    m = _from_bits(_bits(x) - (k << _MANTISSA_BITS))
    z = (m - 1) / (m + 1)
    series = 0.0
    for coefficient in _LOG_SERIES:
        series = series * (z * z) + coefficient
    return series * z + np.int32(k) * math.log(2)
