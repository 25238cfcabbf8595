"""Many small least-squares problems in one compiled call. Through NumPy, each would be mostly overhead."""

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.kernels.jit import inner, kernel


@kernel
def solve_all(
    units: Floats, starts: NDArray[np.intp], y: Floats, roots: Floats, fitted: Floats, work: Floats
) -> Floats:
    """Fit each network by QR, and return an upper bound on the condition number of each.

    Network n has a bias and the activations ``units[starts[n]:starts[n + 1]]``; ``roots[n]`` are the square roots
    of its rows' weights. Its value at every row, of zero weight too, goes to ``fitted[n]``. `work` has two more
    rows than the largest network has units, and that many more columns than the table has rows.
    """
    conditions = np.empty(len(fitted))
    for n in range(len(fitted)):
        own = units[starts[n] : starts[n + 1]]
        norm = _load(own, y, roots[n], work)
        conditions[n] = norm * _orthogonalise(work, len(own) + 1, len(y))
        _predict(own, work[len(own) + 1, len(y) :], fitted[n])
    return conditions


@inner
def _load(units: Floats, y: Floats, roots: Floats, work: Floats) -> float:
    """Lay out the weighted bias, units and target, each followed by a row of the identity. Returns Z's norm."""
    rows, target = len(y), len(units) + 1
    for i in range(rows):
        work[0, i] = roots[i]
        work[target, i] = roots[i] * y[i]
    for j in range(len(units)):
        for i in range(rows):
            work[j + 1, i] = roots[i] * units[j, i]
    squares = 0.0
    for j in range(target + 1):
        for i in range(target):
            work[j, rows + i] = i == j
        if j < target:
            squares += _dot(work[j], work[j], rows)
    return np.sqrt(squares)


@inner
def _orthogonalise(work: Floats, count: int, rows: int) -> float:
    """Modified Gram-Schmidt, which returns the Frobenius norm of the pseudo-inverse.

    The identity undergoes the same steps, so each tail records which sum of the columns its head now is. The
    target's head ends as the residual, and so its tail as minus the weights.
    """
    squares = 0.0
    for j in range(count):
        pivot = work[j]
        inverse = 1 / _dot(pivot, pivot, rows)
        squares += inverse * _dot(pivot[rows:], pivot[rows:], count)
        for k in range(j + 1, count + 1):
            later = work[k]
            share = inverse * _dot(pivot, later, rows)
            for i in range(rows + j + 1):
                later[i] -= share * pivot[i]
    return np.sqrt(squares)


@inner
def _predict(units: Floats, minus_weights: Floats, fitted: Floats) -> None:
    for i in range(len(fitted)):
        fitted[i] = -minus_weights[0]
    for j in range(len(units)):
        weight = -minus_weights[j + 1]
        for i in range(len(fitted)):
            fitted[i] += weight * units[j, i]


@inner
def _dot(a: Floats, b: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total
