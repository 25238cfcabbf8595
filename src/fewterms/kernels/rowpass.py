"""The row pass, the only work that grows with the rows. `arrays.py` defines the same sums on whole arrays.

With residuals r and derivative columns J, both times the root of each row's weight, it makes one of two sums:
the normal equations, or the score with its leverages. A coefficient's column is its unit; a factor's is
``unit * (feature - centre)``, which leaves the coefficient out so that it holds for any coefficient.
"""

import math

import numpy as np

from fewterms.kernels.elementary import exp, log
from fewterms.kernels.jit import fused, inner, kernel
from fewterms.kernels.layout import (
    ACTIVE,
    EXP,
    IDENTITY,
    INVERSE_SQRT,
    NONE,
    RECIPROCAL,
    SQRT,
    TILE,
    Batch,
    Floats,
    Record,
    Records,
    Rows,
)
from fewterms.kernels.products import add_gram, add_quadratic_forms

MOST_LEVERAGE = 0.999  # a row that alone decides a parameter still gets a finite score
WILDEST_SWING = 1000.0  # the most that one row's prediction variance counts, in noise variances
FARTHEST_STRAY = 1e30
OUTLIER_THRESHOLDS = 4.0  # past this, Huber's loss stops growing in the score, or wild rows would drown it


@kernel
def normal_equations(rows: Rows, batch: Batch, fresh: bool) -> None:
    """Add these rows to `gram` and `loss` of each active candidate, starting from zero if `fresh`."""
    length = rows.target.shape[1]
    for k in range(len(batch.heads)):
        head, gram = batch.heads[k], batch.gram[k]
        if head.state != ACTIVE or (rows.probes and head.tether == 0):
            continue
        columns = _count_columns(batch.slots[k], head)
        if fresh:
            head.loss = 0.0
            for a in range(columns + 1):
                for b in range(a + 1):
                    gram[a, b] = 0.0
        for part in range(len(rows.target)):
            head.loss += _fill(rows, part, batch.slots[k], head, batch.block, rows.probes)
            add_gram(batch.block, columns + 1, length, gram)


@kernel
def scores(rows: Rows, batch: Batch, fresh: bool) -> None:
    """Add these rows to the scores of each active candidate, whose `gram` holds its inverse normal matrix.

    With leverages h: `held_out` sums the loss of ``r / (1 - h)``, `strain` sums ``h**2 / (1 - h)``, and `swing`
    sums h itself, softly capped, which on rows that were not fitted is the variance of the prediction.
    """
    length, leverage = rows.target.shape[1], batch.block[-1]
    for k in range(len(batch.heads)):
        head = batch.heads[k]
        if head.state != ACTIVE:
            continue
        columns = _count_columns(batch.slots[k], head)
        if fresh:
            head.loss = head.held_out = head.strain = head.swing = head.stray = 0.0
        for part in range(len(rows.target)):
            head.loss += _fill(rows, part, batch.slots[k], head, batch.block, rows.probes and not fresh)
            for a in range(columns + 1, columns + TILE):
                for i in range(length):
                    batch.block[a, i] = 0.0
            for i in range(length):
                leverage[i] = 0.0
            add_quadratic_forms(batch.block, columns, length, batch.gram[k], leverage)
            held_out = strain = swing = stray = 0.0
            for i in range(length):
                h = abs(leverage[i]) if abs(leverage[i]) < 1e30 else 1e30  # an undefined row counts as wild
                inflation = 1 / (1 - (h if h < MOST_LEVERAGE else MOST_LEVERAGE))
                error, weight = abs(batch.block[-3, i]) * inflation, rows.weight[part, i]
                cap = OUTLIER_THRESHOLDS * rows.threshold
                held_out += _huber(cap if error > cap else error, rows.threshold)
                strain += (1 - 1 / inflation) ** 2 * inflation
                swing += h / (weight * weight + h / WILDEST_SWING) if weight > 0 else 0.0
                square = batch.block[-3, i] ** 2
                stray += log(1 + (square if square < FARTHEST_STRAY else FARTHEST_STRAY))
            head.held_out += held_out
            head.strain += strain
            head.swing += swing
            head.stray += stray


@inner
def _count_columns(slots: Records, head: Record) -> int:
    head.columns = 0
    for j in range(head.count):
        head.columns += slots[j].fitted
    return head.columns


@fused
def _huber(error: float, threshold: float) -> float:
    inside = threshold if error > threshold else error
    return inside * (2 * error - inside)


@inner
def _fill(rows: Rows, part: int, slots: Records, head: Record, block: Floats, tethered: bool) -> float:
    """Write one block's derivative columns, then its residuals, into `block`, and return its loss."""
    features, value, slope = rows.features[part], block[-3], block[-2]
    length = features.shape[1]
    _units(features, slots, head.count, block, value)
    _link(head.link, value, slope, length)
    if rows.log:
        for i in range(length):
            slope[i] /= value[i]
            value[i] = log(value[i]) if 0 < value[i] < np.inf else np.nan
    loss, residual, target, weight = 0.0, block[head.columns], rows.target[part], rows.weight[part]
    for i in range(length):
        residual[i] = value[i] = weight[i] * (target[i] - value[i])
        slope[i] *= weight[i]
        loss += _huber(abs(value[i]), rows.threshold)
    if tethered:
        loss = 0.0
        for i in range(length):
            square = value[i] ** 2
            root = math.sqrt(head.tether / (1 + square))
            residual[i] = residual[i] * root if square < FARTHEST_STRAY else 0.0
            slope[i] = slope[i] * root if square < FARTHEST_STRAY else 0.0
            loss += head.tether * log(1 + (square if square < FARTHEST_STRAY else FARTHEST_STRAY))
    elif rows.threshold < np.inf:
        for i in range(length):
            root = math.sqrt(rows.threshold / abs(value[i])) if abs(value[i]) > rows.threshold else 1.0
            residual[i] *= root
            slope[i] *= root
    column, unit = 0, block[0]
    for j in range(head.count):
        slot = slots[j]
        if slot.feature == NONE:
            unit = block[column]
            for i in range(length):
                unit[i] *= slope[i]
        elif slot.fitted:
            out, feature, centre = block[column], features[slot.row], slot.centre
            for i in range(length):
                out[i] = unit[i] * (feature[i] - centre)
        column += slot.fitted
    return loss


@inner
def _units(features: Floats, slots: Records, count: int, block: Floats, total: Floats) -> None:
    """Write each unit into its coefficient's column, and their weighted sum into `total`."""
    length = features.shape[1]
    for i in range(length):
        total[i] = 0.0
    start = column = 0
    while start < count:
        unit, coefficient, offset = block[column], slots[start].value, slots[start].offset
        for i in range(length):
            unit[i] = offset
        end = start + 1
        while end < count and slots[end].feature != NONE:
            if slots[end].value != 0:
                feature, exponent = features[slots[end].row], slots[end].value
                for i in range(length):
                    unit[i] += exponent * feature[i]
            end += 1
        for i in range(length):
            unit[i] = exp(unit[i])
        for j in range(start, end):
            column += slots[j].fitted
            gate = features[slots[j].gate]
            for _ in range(slots[j].times):
                for i in range(length):
                    unit[i] *= gate[i]
            for _ in range(-slots[j].times):
                for i in range(length):
                    unit[i] /= gate[i]
        if coefficient != 0:
            for i in range(length):
                total[i] += coefficient * unit[i]
        start = end


@inner
def _link(link: int, value: Floats, slope: Floats, length: int) -> None:
    """Replace s by g(s), and write g'(s). The reciprocal keeps to the positive side of its pole."""
    if link == IDENTITY:
        for i in range(length):
            slope[i] = 1.0
    elif link == EXP:
        for i in range(length):
            slope[i] = value[i] = exp(value[i])
    elif link == RECIPROCAL:
        for i in range(length):
            value[i] = 1 / value[i] if value[i] > 0 else np.nan
            slope[i] = -value[i] * value[i]
    elif link == SQRT:
        for i in range(length):
            value[i] = math.sqrt(value[i])
            slope[i] = 0.5 / value[i]
    elif link == INVERSE_SQRT:
        for i in range(length):
            value[i] = 1 / math.sqrt(value[i])
            slope[i] = -0.5 * value[i] * value[i] * value[i]
    else:
        for i in range(length):
            slope[i] = 2 * value[i]
            value[i] *= value[i]
