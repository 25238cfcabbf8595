"""The two matrix products of the row pass, in tiles that stay in registers."""

from fewterms.kernels.jit import fused, inner
from fewterms.kernels.layout import TILE, Floats

Four = tuple[float, float, float, float]


@fused
def _down(block: Floats, a: int, i: int) -> Four:
    return block[a, i], block[a + 1, i], block[a + 2, i], block[a + 3, i]


@fused
def _across(matrix: Floats, a: int, b: int) -> Four:
    return matrix[a, b], matrix[a, b + 1], matrix[a, b + 2], matrix[a, b + 3]


@fused
def _plus_scaled(sums: Four, scale: float, x: Four) -> Four:
    return sums[0] + scale * x[0], sums[1] + scale * x[1], sums[2] + scale * x[2], sums[3] + scale * x[3]


@fused
def _dot(x: Four, y: Four) -> float:
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]


@fused
def _store(matrix: Floats, a: int, b: int, x: Four) -> None:
    matrix[a, b], matrix[a, b + 1], matrix[a, b + 2], matrix[a, b + 3] = x


@inner
def add_gram(block: Floats, columns: int, length: int, gram: Floats) -> None:
    """``gram += block @ block.T`` on and below the diagonal."""
    for a in range(0, columns, TILE):
        for b in range(0, a + 1, TILE):
            s0, s1, s2, s3 = (
                _across(gram, a, b),
                _across(gram, a + 1, b),
                _across(gram, a + 2, b),
                _across(gram, a + 3, b),
            )
            for i in range(length):
                x, y = _down(block, a, i), _down(block, b, i)
                s0, s1 = _plus_scaled(s0, x[0], y), _plus_scaled(s1, x[1], y)
                s2, s3 = _plus_scaled(s2, x[2], y), _plus_scaled(s3, x[3], y)
            _store(gram, a, b, s0)
            _store(gram, a + 1, b, s1)
            _store(gram, a + 2, b, s2)
            _store(gram, a + 3, b, s3)


@inner
def add_quadratic_forms(block: Floats, columns: int, length: int, matrix: Floats, out: Floats) -> None:
    """``out[i] += block[:, i] @ matrix @ block[:, i]`` for a symmetric matrix, padded with zeros to whole tiles."""
    for a in range(0, columns, TILE):
        for b in range(0, a + 1, TILE):
            m0, m1 = _across(matrix, a, b), _across(matrix, a + 1, b)
            m2, m3 = _across(matrix, a + 2, b), _across(matrix, a + 3, b)
            copies = 1.0 if a == b else 2.0
            for i in range(length):
                y = _down(block, b, i)
                out[i] += copies * _dot(_down(block, a, i), (_dot(m0, y), _dot(m1, y), _dot(m2, y), _dot(m3, y)))
