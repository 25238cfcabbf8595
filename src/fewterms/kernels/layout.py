"""The arrays that the kernels work on.

A candidate is a run of slots. Each unit is a coefficient slot followed by the slots of its factors, and stands for

    coefficient * exp(offset + sum of value * features[row]) * product of features[gate] ** times

If some of its slots are `under`, it is divided by ``1 + exp(sum of value * features[row])`` over those instead. The
intercept is a unit without factors. The prediction is ``g(sum of units)``, where `link` picks g.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.model.loss import Loss

Floats = NDArray[np.float64]
Records = NDArray[Any]
Record = Any

NONE = -1
ZERO: Any = np.int64(0)  # to start a counter from: a plain 0 has each function that is handed it compiled twice
LINKS = 6
IDENTITY, EXP, RECIPROCAL, SQRT, INVERSE_SQRT, SQUARE = range(LINKS)  # in the order of `operations.OUTER`
ACTIVE, DONE, FAILED = range(3)  # a pass takes the active candidates only

BLOCK = 512  # rows at a time: their derivative columns stay in the second-level cache
LANES = 16  # blocks are a multiple of this, so that vector loops have no remainder
TILE = 4  # the Gram matrix is summed in registers, this many columns square

SLOT = np.dtype(
    [
        ("value", "f8"),
        ("offset", "f8"),  # of a coefficient: keeps its unit's size near 1
        ("centre", "f8"),  # of a factor: its derivative column is unit * (feature - centre)
        ("low", "f8"),
        ("high", "f8"),
        ("feature", "i4"),  # the search's name for a factor; NONE marks a coefficient
        ("row", "i4"),
        ("gate", "i4"),
        ("times", "i1"),  # the whole power of the gate; 0 if there is none
        ("under", "?"),  # belongs to the unit's divisor
        ("fitted", "?"),  # has a derivative column; every coefficient does
        ("held", "?"),  # an exponent kept at a simple fraction
        ("trial", "?"),  # offered to a child, and gone unless it is chosen
        ("new", "?"),  # was chosen in this edit
    ],
    align=True,
)

HEAD = np.dtype(
    [
        ("count", "i8"),  # slots in use
        ("link", "i8"),
        ("state", "i8"),
        ("tether", "f8"),  # the weight of the probe rows in the loss
        # Sums of the row pass.
        ("columns", "i8"),
        ("loss", "f8"),
        ("held_out", "f8"),
        ("swing", "f8"),
        ("stray", "f8"),
        ("wild", "f8"),
        # Refinement.
        ("iteration", "i8"),
        ("damping", "f8"),
        ("best_loss", "f8"),
        ("objective", "f8"),
        ("bar", "f8"),  # refinement gives up on a candidate whose objective will not get below this
        # The search's own.
        ("seed", "u8"),
        ("move", "i8"),
        ("work", "i8"),  # about the nanoseconds spent on it
        ("parameters", "i8"),
        ("terms", "i8"),
        ("units", "i8"),  # the terms and the intercept
        ("signature", "u8"),  # the same for candidates of the same structure
        ("cost", "f8"),  # all its charges
        ("price", "f8"),  # those that are for its size alone
        ("spare", "f8"),  # rows that are left to judge it by
        ("caution", "f8"),  # rows' worth of weight on its behaviour beyond the data
        ("fitted_loss", "f8"),  # on the real rows alone
        ("risk", "f8"),  # what its behaviour on the probes adds to the criterion
        ("standing", "f8"),  # the objective, on the criterion's scale and with the cost
    ],
    align=True,
)


class Rows(NamedTuple):
    """Rows in blocks of equal length; rows of weight zero fill the last."""

    features: Floats  # (blocks, features, length)
    target: Floats  # (blocks, length), on the loss's scale
    weight: Floats  # (blocks, length), the square root of each row's weight
    log: bool  # the loss compares logarithms
    penalty: int = 0  # a row of `loss.PENALTIES`
    threshold: float = math.inf  # the penalty's
    probes: bool = False  # made-up rows, whose loss is ``tether * stray(r)``
    tame: float = 1.0  # on probes, a term of this size or less is not wild


class Solver(NamedTuple):
    """Room to solve one candidate's normal equations."""

    matrix: Floats  # (width, width)
    slot: NDArray[np.int64]  # (width,): the slot of each column
    step: Floats  # (width,)


class Batch(NamedTuple):
    """Candidates, and all the memory that work on them needs. One thread uses a batch at a time."""

    heads: Records  # (candidates,)
    slots: Records  # (candidates, slots): what the next pass evaluates
    best: Records  # (candidates, slots): the best point so far
    gram: Floats  # (candidates, width, width): the lower triangle of [J r]'[J r] from the last pass
    normal: Floats  # (candidates, width, width): the normal equations at the best point
    block: Floats  # (width + 2 * TILE, BLOCK + 8): one block's columns. The odd length spreads them over the cache
    solver: Solver


def new_batch(candidates: int, slots: int, columns: int) -> Batch:
    """Room for candidates of at most this many slots, `columns` of them fitted."""
    width = _round_up(columns + 1, 2 * TILE)
    return Batch(
        np.zeros(candidates, HEAD),
        np.zeros((candidates, slots), SLOT),
        np.zeros((candidates, slots), SLOT),
        aligned(candidates, width, width),
        aligned(candidates, width, width),
        aligned(width + 2 * TILE, BLOCK + 8),
        Solver(aligned(width, width), np.zeros(width, np.int64), np.zeros(width)),
    )


def new_rows(features: Any, count: int, target: Floats, weight: Floats, loss: Loss) -> Rows:
    """Lay out `count` feature rows, given one at a time, with the target and the weights."""
    blocks = math.ceil(len(target) / BLOCK)
    length = _round_up(math.ceil(len(target) / blocks), LANES)
    source = np.minimum(np.arange(blocks * length), len(target) - 1).reshape(blocks, length)
    table = aligned(blocks, count, length)
    for row, values in enumerate(features):
        table[:, row] = values[source]
    roots = np.sqrt(weight)[source]
    roots.reshape(-1)[len(target) :] = 0
    return Rows(table, target[source], roots, loss.log, loss.penalty, loss.threshold or math.inf)


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line: a vector load across two lines costs double."""
    raw = np.zeros(math.prod(shape) + 8)
    start = -raw.ctypes.data % 64 // 8
    return raw[start : start + math.prod(shape)].reshape(shape)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
