"""The penalties of `model/loss.py`, compiled. Each function takes the number of its row there first."""

from collections.abc import Callable, Sequence
from typing import Any

from fewterms.kernels.jit import fused
from fewterms.model.loss import PENALTIES


def _by_number(functions: Sequence[Callable[[float, float], Any]]) -> Callable[[int, float, float], float]:
    """A chain of branches on the number. It is the same for every row, so the compiler lifts it out of the loop."""
    first = fused(functions[0])
    if len(functions) == 1:
        return fused(lambda _, size, threshold: first(size, threshold))
    rest = _by_number(functions[1:])
    return fused(lambda k, size, threshold: first(size, threshold) if k == 0 else rest(k - 1, size, threshold))


penalty = _by_number([row.value for row in PENALTIES])
reweighting = _by_number([row.weight for row in PENALTIES])
