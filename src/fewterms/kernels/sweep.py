"""The sweep operator: one small routine that solves, inverts, and prices adding or removing a parameter.

The matrix is ``[A | g]``: `size` normal equations and their right side. Once a set of parameters is swept in,
their block holds ``-inv(A)`` and their right side the least-squares step. The others hold what is left of their
columns and gradients after regression on that set.
"""

from fewterms.kernels.jit import fused, inner
from fewterms.kernels.layout import Floats


@fused
def subtract_row(row: Floats, share: float, other: Floats, length: int) -> None:
    """``row -= share * other``, on to the end of a cache line so that the vector loop has no remainder."""
    for b in range((length + 7) & ~7):
        row[b] -= share * other[b]


@inner
def sweep(matrix: Floats, size: int, k: int) -> None:
    """Sweep parameter k in if it is out, and out if it is in."""
    pivot = matrix[k]
    inverse = 1 / pivot[k]
    sign = 1.0 if inverse > 0 else -1.0
    for a in range(size):
        if a != k:
            share = matrix[a, k] * inverse
            subtract_row(matrix[a], share, pivot, size + 1)
            matrix[a, k] = sign * share
    for b in range(size + 1):
        pivot[b] *= sign * inverse
    pivot[k] = -inverse


@inner
def is_swept(matrix: Floats, k: int) -> bool:
    return matrix[k, k] < 0


@inner
def pin(matrix: Floats, size: int, k: int, step: float) -> None:
    """Fix the step of parameter k, and let the swept ones make up for it."""
    if is_swept(matrix, k):
        sweep(matrix, size, k)
    for a in range(size):
        matrix[a, size] -= step * matrix[a, k]


@inner
def cost_to_pin(matrix: Floats, size: int, k: int, step: float) -> float:
    """How much `pin` would add to the sum of squares."""
    if is_swept(matrix, k):
        return (matrix[k, size] - step) ** 2 / -matrix[k, k]
    return step * (step * matrix[k, k] - 2 * matrix[k, size])
