"""The row pass, the only work that grows with the rows. `arrays.py` defines the same sums on whole arrays.

With residuals r and derivative columns J, both times the root of each row's weight, it makes one of two sums:
the normal equations, or the score with its leverages. A coefficient's column is its unit; a factor's is
``unit * (feature - centre)``, which leaves the coefficient out so that it holds for any coefficient.
In a divisor, the feature is first multiplied by ``1/divisor - 1``.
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
    ZERO,
    Batch,
    Floats,
    Record,
    Records,
    Rows,
)
from fewterms.kernels.penalties import penalty, reweighting
from fewterms.kernels.products import add_gram, add_quadratic_forms

MOST_LEVERAGE = 0.999  # a row that alone decides a parameter still gets a finite score
WILDEST_SWING = 1000.0  # the most that one row's prediction variance counts, in noise variances
FARTHEST = 1e12  # a square or a variance past this, or undefined, counts as this
STRAY_POWER = 0.35  # a probe's loss grows as this power of its squared error: its target may well be wrong
TAME_GROWTH = 25.0  # a term is not wild on a probe where it is at most this many times its size on the data
OUTLIER_THRESHOLDS = 4.0  # past this, a robust loss stops growing in the score, or wild rows would drown it
ERRORS, SLOPES, LEVERAGES = -3, -2, -1  # spare rows at the end of a block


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
def scores(rows: Rows, batch: Batch) -> None:
    """Score each active candidate, whose `gram` holds its inverse normal matrix, on these rows.

    With leverages h, `held_out` sums the loss of ``r / (1 - h)``. On probes h is the variance of the prediction, in
    noise variances, and `swing` sums that, softly capped. `stray` sums their loss, and `wild` the terms' growth.
    """
    length, block = rows.target.shape[1], batch.block
    for k in range(len(batch.heads)):
        head = batch.heads[k]
        if head.state != ACTIVE:
            continue
        columns = _count_columns(batch.slots[k], head)
        head.loss = head.held_out = head.swing = head.stray = head.wild = 0.0
        for part in range(len(rows.target)):
            head.loss += _fill(rows, part, batch.slots[k], head, block, np.False_)
            for a in range(columns, columns + TILE):
                for i in range(length):
                    block[a, i] = block[LEVERAGES, i] = 0.0
            add_quadratic_forms(block, columns, length, batch.gram[k], block[LEVERAGES])
            if rows.probes:
                _add_risks(rows, part, batch.slots[k], head, block)
            else:
                head.held_out += _held_out(rows, block[ERRORS], block[LEVERAGES], length)


@kernel
def fill_blocks(rows: Rows, heads: Records, slots: Records, blocks: Floats) -> None:
    """Keep every block of one candidate: its derivative columns, then its residuals, and its errors in `ERRORS`."""
    _count_columns(slots, heads[0])
    for part in range(len(rows.target)):
        _fill(rows, part, slots, heads[0], blocks[part], np.False_)


@inner
def _held_out(rows: Rows, errors: Floats, leverages: Floats, length: int) -> float:
    total, cap = 0.0, OUTLIER_THRESHOLDS * rows.threshold
    for i in range(length):
        error = abs(errors[i]) / (1 - (abs(leverages[i]) if abs(leverages[i]) < MOST_LEVERAGE else MOST_LEVERAGE))
        total += penalty(rows.penalty, cap if error > cap else error, rows.threshold)
    return total


@inner
def _add_risks(rows: Rows, part: int, slots: Records, head: Record, block: Floats) -> None:
    """Wildness is summed term by term, so that a formula cannot hide it behind a further term that cancels it."""
    weight, growth, column = rows.weight[part], block[SLOPES], 0
    for i in range(len(weight)):
        growth[i] = 0.0
    for j in range(head.count):
        if slots[j].feature == NONE:
            share = slots[j].value ** 2 / (rows.tame**2 + (TAME_GROWTH * slots[j].value) ** 2)
            for i in range(len(weight)):
                growth[i] += share * block[column, i] ** 2
        column += slots[j].fitted
    swing = stray = wild = 0.0
    for i in range(len(weight)):
        variance = _capped(abs(block[LEVERAGES, i]) / weight[i] ** 2)
        swing += variance / (1 + variance / WILDEST_SWING)
        stray += _stray(block[ERRORS, i])
        wild += log(1 + _capped(growth[i] / weight[i] ** 2))
    head.swing, head.stray, head.wild = head.swing + swing, head.stray + stray, head.wild + wild


@inner
def _count_columns(slots: Records, head: Record) -> int:
    head.columns = 0
    for j in range(head.count):
        head.columns += slots[j].fitted
    return head.columns


@fused
def _capped(square: float) -> float:
    return square if square < FARTHEST else FARTHEST


@fused
def _stray(error: float) -> float:
    return (exp(STRAY_POWER * log(1 + _capped(error**2))) - 1) / STRAY_POWER


@inner
def _fill(rows: Rows, part: int, slots: Records, head: Record, block: Floats, tethered: bool | np.bool_) -> float:
    """Write one block's derivative columns, then its residuals, into `block`, and return its loss."""
    features, value, slope = rows.features[part], block[ERRORS], block[SLOPES]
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
        loss += penalty(rows.penalty, abs(value[i]), rows.threshold)
    if tethered:
        loss = 0.0
        for i in range(length):
            square = value[i] ** 2
            root = math.sqrt(head.tether * (1 + STRAY_POWER * _stray(value[i])) / (1 + square))
            residual[i] = residual[i] * root if square < FARTHEST else 0.0
            slope[i] = slope[i] * root if square < FARTHEST else 0.0
            loss += head.tether * _stray(value[i])
    elif rows.penalty:
        for i in range(length):
            root = math.sqrt(reweighting(rows.penalty, abs(value[i]), rows.threshold))
            residual[i] *= root
            slope[i] *= root
    column, unit = 0, block[0]
    for j in range(head.count):
        slot = slots[j]
        if slot.feature == NONE:
            unit = block[column]
            for i in range(length):
                unit[i] *= slope[i]
        elif slot.fitted and slot.under:
            for i in range(length):
                block[column, i] *= unit[i]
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
    start = column = ZERO
    while start < count:
        unit, coefficient, offset = block[column], slots[start].value, slots[start].offset
        for i in range(length):
            unit[i] = offset
        end, divided = start + 1, False
        while end < count and slots[end].feature != NONE:
            divided |= slots[end].under
            if slots[end].value != 0 and not slots[end].under:
                feature, exponent = features[slots[end].row], slots[end].value
                for i in range(length):
                    unit[i] += exponent * feature[i]
            end += 1
        for i in range(length):
            unit[i] = exp(unit[i])
        if divided:
            _divide(features, slots[start:end], block, column)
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
def _divide(features: Floats, slots: Records, block: Floats, column: int) -> None:
    """Divide the unit in this column by its divisor, and write the divisor's columns, still to be multiplied by it."""
    length, unit, share = features.shape[1], block[column], block[LEVERAGES]  # that row is free until scoring
    for i in range(length):
        share[i] = 0.0
    for j in range(len(slots)):
        if slots[j].under and slots[j].value != 0:
            feature, exponent = features[slots[j].row], slots[j].value
            for i in range(length):
                share[i] += exponent * feature[i]
    for i in range(length):
        left = 1 / (1 + exp(share[i]))
        unit[i] *= left
        share[i] = left - 1
    for j in range(len(slots)):
        if slots[j].under and slots[j].fitted:
            out, feature, centre = block[column], features[slots[j].row], slots[j].centre
            for i in range(length):
                out[i] = share[i] * feature[i] - centre
        column += slots[j].fitted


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
