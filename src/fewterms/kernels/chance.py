"""Random numbers from a candidate's own seed (SplitMix64), so that no result depends on which thread made it."""

import math

import numpy as np

from fewterms.kernels.jit import inner
from fewterms.kernels.layout import Record

_STRIDE, _FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_11, _27, _30, _31 = np.uint64(11), np.uint64(27), np.uint64(30), np.uint64(31)


@inner
def scramble(z: np.uint64) -> np.uint64:
    z = z + _STRIDE
    z = (z ^ (z >> _30)) * _FIRST
    z = (z ^ (z >> _27)) * _SECOND
    return z ^ (z >> _31)


@inner
def uniform(head: Record) -> float:
    """Strictly between 0 and 1."""
    head.seed += _STRIDE
    return ((scramble(head.seed) >> _11) + 0.5) / (2.0**53 + 2)


@inner
def below(head: Record, count: int) -> int:
    return int(uniform(head) * count)


@inner
def normal(head: Record) -> float:
    return math.sqrt(-2 * math.log(uniform(head))) * math.cos(2 * math.pi * uniform(head))
