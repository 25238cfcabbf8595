"""Variation, second half: from one row pass over a parent and its trials, choose what to add and what to remove.

In the linearised fit, a score test prices each addition and a Wald test each removal. Prices are in units of the
criterion, with some noise so that siblings differ.
"""

import math

import numpy as np

from fewterms.kernels.chance import normal, scramble, uniform
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import ACTIVE, EXP, FAILED, IDENTITY, NONE, Batch, Floats, Record, Records
from fewterms.kernels.newton import (
    Rules,
    bounded_step,
    condition,
    is_independent,
    regularise,
    scale_by_coefficients,
    take_step,
)
from fewterms.kernels.sweep import cost_to_pin, is_swept, pin, sweep
from fewterms.search.factors import BELL, POWER, POWER_AT_ZERO, RADIUS, WHOLE
from fewterms.search.moves import DROP_FACTOR, DROP_UNIT, KEEP, SNAP, Space

FRACTION_SURCHARGES = (0.0, 1.5, 4.0, 5.0)  # for whole exponents, halves, thirds and quarters
LEAST_POSITIVE = 1e-12  # a coefficient that must be positive, as a share of the target's size


@kernel
def edit(batch: Batch, space: Space, rules: Rules) -> None:
    """Turn each parent with its trials into a child, started from the linearised solution."""
    for k in range(len(batch.heads)):
        head, slots, normal = batch.heads[k], batch.slots[k], batch.normal[k]
        if not condition(head, slots, batch.gram[k], batch.index, rules):
            head.state = FAILED
            continue
        size, move, noise = head.columns, space.moves[head.move], (head.loss + rules.floor) / rules.rows
        scale_by_coefficients(head, slots, batch.gram[k], batch.index, normal)
        regularise(head, slots, normal, noise, space.k[7], batch, rules)
        for a in range(size):
            slot = slots[batch.index[a]]
            batch.step[a] = 0.0
            if not slot.trial and not slot.held and is_independent(batch.matrix, a, normal):
                sweep(batch.matrix, size, a)
        changes = 0
        if move.early:
            changes += _remove(head, slots, batch, space, noise, move.removal, math.inf)
        for turn in range(move.additions):
            changes += _add(head, slots, normal, batch, space, noise, -math.inf if turn == 0 else 0.0)
        if not move.early and move.removal != KEEP:
            changes += _remove(head, slots, batch, space, noise, move.removal, math.inf)
        while head.terms > space.max_terms and _remove(head, slots, batch, space, noise, DROP_UNIT + 0 * size, math.inf):
            pass
        while head.parameters > space.max_parameters and _remove(head, slots, batch, space, noise, DROP_FACTOR + 0 * size, math.inf):
            pass
        for removal in range(DROP_FACTOR, SNAP + 1):
            chance = space.k[11] if removal == SNAP else space.k[10] * (removal == DROP_FACTOR)
            chance = 0.8 if move.additions == 0 and move.removal == removal else chance
            while uniform(head) < chance and _remove(head, slots, batch, space, noise, removal, 0.0):
                pass
        bounded_step(size, slots, batch)
        take_step(size, slots, normal, batch)
        _compact(head, slots)
        head.state = ACTIVE if changes > 0 else FAILED


@inner
def _end(slots: Records, count: int, j: int) -> int:
    j += 1
    while j < count and slots[j].feature != NONE:
        j += 1
    return j


@inner
def _unit(slots: Records, j: int) -> int:
    while slots[j].feature != NONE:
        j -= 1
    return j


@inner
def _column(batch: Batch, j: int) -> int:
    a = 0
    while batch.index[a] != j:
        a += 1
    return a


@inner
def _kept_factors(slots: Records, count: int, unit: int) -> int:
    kept = 0
    for j in range(unit + 1, _end(slots, count, unit)):
        kept += not slots[j].trial
    return kept


@inner
def _charge(slot: Record, space: Space) -> float:
    """What a slot adds to the criterion."""
    if slot.feature == NONE:
        return space.fit_charge
    record = space.features[slot.feature]
    choice = record.surcharge + (0.0 if record.axis and record.odds == 0 or record.kind == BELL else space.pick_charge)
    if slot.held:
        return choice + _fraction_charge(slot.value / record.scale)
    return choice + (space.fit_charge if slot.row != NONE else 0.0)


@inner
def _fraction_charge(exponent: float) -> float:
    for denominator in range(1, len(FRACTION_SURCHARGES) + 1):
        if abs(exponent * denominator - np.floor(exponent * denominator + 0.5)) < 1e-9:
            return FRACTION_SURCHARGES[denominator - 1] + 0.5 * abs(exponent - 1)
    return 0.0


@inner
def _counts(slot: Record, space: Space) -> bool:
    """Whether a slot is a number in the formula."""
    if slot.feature == NONE:
        return True
    record = space.features[slot.feature]
    if slot.held:
        return abs(slot.value / record.scale - 1) > 1e-9
    return slot.row != NONE or slot.times != 1


@inner
def _add(head: Record, slots: Records, normal_: Floats, batch: Batch, space: Space, noise: float, least: float) -> bool:
    """Take the trial, or free the held exponent, that gains the most, if that is more than `least`."""
    matrix, size, best, most = batch.matrix, head.columns, NONE, least
    for a in range(size):
        j = batch.index[a]
        slot = slots[j]
        if not (slot.trial or slot.held) or batch.step[a] != 0 or not is_independent(matrix, a, normal_):
            continue
        if slot.feature == NONE:
            charge = 0.0
            for i in range(j, _end(slots, head.count, j)):
                charge += _charge(slots[i], space) * space.k[16]
        elif slots[_unit(slots, j)].trial or slot.low == slot.high:
            continue
        else:
            charge = _charge(slot, space) if slot.trial else space.fit_charge
        step = matrix[a, size] / matrix[a, a]
        if slot.value + step > slot.high or (slot.value + step < slot.low and slot.low <= 0):
            continue
        gain = matrix[a, size] * step / noise * math.exp(space.k[8] * normal(head)) - charge
        if gain > most and (slot.trial or gain > 0):
            best, most = a, gain
    if best == NONE:
        return False
    j = batch.index[best]
    slot = slots[j]
    sweep(matrix, size, best)
    if slot.feature == NONE:
        head.terms += _end(slots, head.count, j) > j + 1
        for i in range(j, _end(slots, head.count, j)):
            head.parameters += _counts(slots[i], space)
    else:
        head.terms += _kept_factors(slots, head.count, _unit(slots, j)) == 0
        head.parameters += slot.trial or not _counts(slot, space)
        if space.features[slot.feature].partner != NONE:
            for i in range(_unit(slots, j) + 1, j):
                if slots[i].trial and slots[i].feature == space.features[slot.feature].partner and is_independent(matrix, _column(batch, i), normal_):
                    sweep(matrix, size, _column(batch, i))
                    slots[i].trial, slots[i].new = False, True
                    head.parameters += 1
    slot.trial = slot.held = False
    slot.new = True
    return True


@inner
def _remove(head: Record, slots: Records, batch: Batch, space: Space, noise: float, removal: int, most: float) -> bool:
    """Make the cheapest removal of one kind from the parent's own slots, if it costs less than `most`."""
    matrix, size, best, target, unit = batch.matrix, head.columns, NONE, 0.0, 0
    jitter = space.k[9] if most > 0 else 0.0
    for a in range(size):
        j = batch.index[a]
        slot = slots[j]
        unit = j if slot.feature == NONE else unit
        if slot.trial or slot.new or slots[unit].trial or (slot.feature == NONE) != (removal == DROP_UNIT):
            continue
        if not (slot.held or is_swept(matrix, a)) or batch.step[a] != 0:
            continue
        value, saving = 0.0, _charge(slot, space)
        if removal == DROP_UNIT:
            saving = 0.0
            if head.terms > space.max_terms and _kept_factors(slots, head.count, j) == 0:
                continue
        elif removal == SNAP:
            if slot.held or space.features[slot.feature].kind not in (POWER, POWER_AT_ZERO):
                continue
            value = _nearest_fraction(slot, matrix, size, a, noise, space)
            saving = space.fit_charge - _fraction_charge(value / space.features[slot.feature].scale)
            if value == 0 or not slot.low <= value <= slot.high:
                continue
        elif not _can_drop(head, slots, unit, j, space):
            continue
        cost = (cost_to_pin(matrix, size, a, value - slot.value) / noise + 2 * (most > 0)) * math.exp(jitter * normal(head)) - saving * (most == 0)
        if cost < most:
            best, target, most = a, value, cost
            most = most if jitter == 0 else max(most, 1e-9)
    if best == NONE:
        return False
    j = batch.index[best]
    if removal == DROP_UNIT:
        head.terms -= _kept_factors(slots, head.count, j) > 0
        for i in range(j + 1, _end(slots, head.count, j)):
            head.parameters -= not slots[i].trial and _counts(slots[i], space)
            if slots[i].fitted and is_swept(matrix, _column(batch, i)):
                sweep(matrix, size, _column(batch, i))
    slot = slots[j]
    head.parameters -= _counts(slot, space)
    batch.step[best] = target - slot.value
    pin(matrix, size, best, batch.step[best])
    slot.low, slot.high = -math.inf, math.inf
    if removal == SNAP:
        slot.held = True
        head.parameters += abs(target / space.features[slot.feature].scale - 1) > 1e-9
    else:
        slot.trial = True
    return True


@inner
def _can_drop(head: Record, slots: Records, unit: int, j: int, space: Space) -> bool:
    for i in range(unit + 1, _end(slots, head.count, unit)):
        record = space.features[slots[i].feature]
        if not slots[i].trial and (record.partner == slots[j].feature or record.kind == RADIUS):
            return False
    return _kept_factors(slots, head.count, unit) > 1


@inner
def _nearest_fraction(slot: Record, matrix: Floats, size: int, a: int, noise: float, space: Space) -> float:
    scale = space.features[slot.feature].scale
    exponent, best, least = (slot.value + matrix[a, size]) / scale, 0.0, math.inf
    for denominator in range(1, 2 if space.whole_exponents else len(FRACTION_SURCHARGES) + 1):
        fraction = np.floor(exponent * denominator + 0.5) / denominator
        cost = cost_to_pin(matrix, size, a, fraction * scale - slot.value) / noise + _fraction_charge(fraction)
        if cost < least:
            best, least = fraction * scale, cost
    return best


@inner
def _compact(head: Record, slots: Records) -> None:
    """Close the gaps of the trials that were not taken and the slots that were removed."""
    count, gone = 0, False
    for j in range(head.count):
        gone = slots[j].trial if slots[j].feature == NONE else gone
        if not gone and not slots[j].trial:
            slots[count] = slots[j]
            slots[count].new = False
            count += 1
    head.count = count


@kernel
def settle(batch: Batch, space: Space, round_exponents: bool) -> None:
    """Give each active candidate its bounds, size, cost and signature, and fail those outside the space."""
    for k in range(len(batch.heads)):
        head, slots = batch.heads[k], batch.slots[k]
        if head.state != ACTIVE:
            continue
        head.parameters = head.terms = head.fragile = head.inputs = head.columns = 0
        head.cost, head.signature = 0.0, np.uint64(head.link)
        start, intercepts, ungated, sound = 0, 0, 0, True
        while start < head.count:
            end = _end(slots, head.count, start)
            sound &= _bound(head, slots[start:end], space, round_exponents)
            signature, gates = np.uint64(0), 0
            for j in range(start, end):
                slots[j].fitted = j == start or (slots[j].row != NONE and not slots[j].held)
                head.columns += slots[j].fitted
                head.parameters += _counts(slots[j], space)
                head.cost += _charge(slots[j], space)
                gates += slots[j].times != 0
                first = j > start
                for i in range(j):
                    first &= slots[i].feature == NONE or space.features[slots[i].feature].column != space.features[slots[j].feature].column
                head.inputs += first
                if j > start and space.features[slots[j].feature].fragile:
                    head.fragile += slots[j].value <= 0 or space.features[slots[j].feature].kind != POWER
                signature += scramble(np.uint64(2 * slots[j].feature + 2 + slots[j].held))
            head.signature += scramble(signature)
            head.terms += end > start + 1
            intercepts += end == start + 1
            ungated += gates == 0
            start = end
        head.units = head.terms + intercepts
        sound &= 0 < head.count <= space.max_slots and head.terms <= space.max_terms and head.parameters <= space.max_parameters
        sound &= (head.link == EXP) <= intercepts <= (space.intercept or head.count == 1) and (head.terms > 0 or head.link == IDENTITY)
        sound &= ungated > 0 or not space.positive_prediction
        head.state = ACTIVE if sound else FAILED


@inner
def _bound(head: Record, unit: Records, space: Space, round_exponents: bool) -> bool:
    """Bound one unit's slots so that the constraints hold for any values within; False if no values would do."""
    lead, monotone, signed, inputs, sound = unit[0], 0, 0, 0, True
    positive = space.positive_coefficients or (space.positive_prediction and head.link != EXP)
    sign = 1 if positive or lead.value >= 0 else -1
    for j in range(1, len(unit)):
        record = space.features[unit[j].feature]
        monotone += record.direction != 0
        signed += record.signed
        if record.direction != 0 and (record.row == NONE or record.low > 0):
            sign = record.direction
        new, partnered = record.column != NONE, record.partner == NONE
        for i in range(1, len(unit)):
            new &= i >= j or space.features[unit[i].feature].column != record.column
            partnered |= unit[i].feature == record.partner
        inputs += new
        sound &= partnered
    lead.low = LEAST_POSITIVE if positive else 0.0 if monotone > 0 and sign > 0 else -math.inf
    lead.high = 0.0 if monotone > 0 and sign < 0 else math.inf
    lead.value = min(max(lead.value, lead.low), lead.high)
    for j in range(1, len(unit)):
        slot, record = unit[j], space.features[unit[j].feature]
        if record.row == NONE:
            sound &= record.direction * sign >= 0
        else:
            slot.low = max(record.low, 0.0) if record.direction * sign > 0 else record.low
            slot.high = min(record.high, 0.0) if record.direction * sign < 0 else record.high
            value = min(max(slot.value, slot.low), slot.high)
            slot.held = slot.low == slot.high or (slot.held and abs(value - slot.value) <= 1e-12 * abs(value))
            if round_exponents and record.kind != WHOLE and record.whole and not slot.held:
                whole = np.floor(value / record.scale + 0.5)
                value = (whole if whole != 0 else math.copysign(1.0, value)) * record.scale
                slot.held = True
            sound &= slot.low <= value <= slot.high and not (slot.held and value == 0)
            lead.offset -= (value - slot.value) * slot.centre
            slot.value = value
        # A factor that changes sign would turn the slope of any other factor of its unit.
        sound &= record.direction == 0 or signed == record.signed
    return sound and lead.low <= lead.high and inputs <= space.max_inputs and not (positive and signed > 0)
