"""Variation, second half: from one row pass over a parent and its trials, choose what to add and what to remove.

In the linearised fit, a score test prices each addition and a Wald test each removal. Prices are in units of the
criterion, with some noise so that siblings differ. A slot that is removed becomes a trial that was not taken.
"""

import math
from typing import NamedTuple

import numpy as np

from fewterms.kernels.chance import normal, uniform
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import FAILED, NONE, ZERO, Batch, Floats, Record, Records, Solver
from fewterms.kernels.newton import (
    Rules,
    bounded_step,
    condition,
    has_room,
    is_independent,
    regularise,
    scale_by_coefficients,
    take_step,
)
from fewterms.kernels.sweep import cost_to_pin, is_swept, pin, sweep
from fewterms.search.moves import DROP_FACTOR, DROP_UNIT, KEEP, SNAP
from fewterms.search.space import Space
from fewterms.search.units import (
    FRACTION_CHARGES,
    charge,
    end_of,
    fraction_charge,
    is_number,
    is_power,
    is_radial,
    start_of,
)

DAMPING = 1e-4  # a trial that gains only by a huge step gains nothing
ADDITION_NOISE, REMOVAL_NOISE = 0.35, 0.7  # standard deviations of the logarithm of a price
DISCOUNT = 0.5  # on the charges here: a child that is a little too large can still be the way to a better one
UNIT_DISCOUNT = 0.5  # a trial unit is priced with its exponents fixed, so it will gain more than it shows
TIDY_DROPS, TIDY_SNAPS, TIDY_ONLY = 0.5, 0.3, 0.8  # chances of each further removal that pays for itself


class Bench(NamedTuple):
    """One candidate under edit."""

    head: Record
    slots: Records
    normal: Floats
    solver: Solver
    noise: float  # the variance of one row's error


@kernel
def edit(batch: Batch, space: Space, rules: Rules) -> None:
    """Turn each parent with its trials into a child, started from the linearised solution."""
    solver = batch.solver
    for k in range(len(batch.heads)):
        head, slots, normal = batch.heads[k], batch.slots[k], batch.normal[k]
        if not condition(head, slots, batch.gram[k], solver.slot, rules):
            head.state = FAILED
            continue
        bench = Bench(head, slots, normal, solver, (head.loss + rules.floor) / rules.rows)
        scale_by_coefficients(head, slots, batch.gram[k], solver.slot, normal)
        regularise(head, slots, normal, bench.noise, DAMPING, solver, rules)
        for a in range(head.columns):
            slot, solver.step[a] = slots[solver.slot[a]], 0.0
            if not slot.trial and not slot.held and is_independent(solver.matrix, a, normal):
                sweep(solver.matrix, head.columns, a)
        if not _make_move(bench, space):
            head.state = FAILED
            continue
        bounded_step(head.columns, slots, solver)
        take_step(head.columns, slots, normal, solver)
        _compact(head, slots)


@inner
def _make_move(bench: Bench, space: Space) -> bool:
    """The move's own edits, then removals until the child is within its limits, then a few that pay."""
    head, move, changed = bench.head, space.moves[bench.head.move], False
    for turn in range(move.additions + 1):
        if turn != (0 if move.early else move.additions):
            changed |= _add(bench, space, 0.0 if turn > move.early else -math.inf)
        elif move.removal != KEEP:
            changed |= _remove(bench, space, move.removal, math.inf)
    while head.terms > space.max_terms or head.parameters > space.max_parameters:
        whole = head.terms > space.max_terms or space.radial == 1
        if not _remove(bench, space, DROP_UNIT if whole else DROP_FACTOR, math.inf):
            return False
    for removal in range(DROP_FACTOR, SNAP + 1):
        chance = TIDY_SNAPS if removal == SNAP else TIDY_DROPS * (removal == DROP_FACTOR)
        chance = TIDY_ONLY if move.additions == 0 and move.removal == removal else chance
        while uniform(head) < chance and _remove(bench, space, removal, 0.0):
            pass
    return changed


@inner
def _add(bench: Bench, space: Space, least: float) -> bool:
    """Take the trial, or free the held exponent, that gains the most, if that is more than `least`."""
    head, slots, normal_matrix, (matrix, index, steps), noise = bench
    size, best = head.columns, ZERO + NONE
    for a in range(size):
        j = index[a]
        slot = slots[j]
        if not (slot.trial or slot.held) or steps[a] != 0 or not is_independent(matrix, a, normal_matrix):
            continue
        step, price = matrix[a, size] / matrix[a, a], 0.0
        if slot.feature == NONE:
            for i in range(j, end_of(slots, head.count, j)):
                price += charge(slots[i], space) * DISCOUNT * UNIT_DISCOUNT
        elif slots[start_of(slots, j)].trial or not has_room(slot, step):
            continue
        else:
            price = DISCOUNT * charge(slot, space) if slot.trial else space.fit_charge
        gain = matrix[a, size] * step / noise * math.exp(ADDITION_NOISE * normal(head)) - price
        if gain > least and (slot.trial or gain > 0):
            best, least = a, gain
    if best == NONE:
        return False
    chosen = slots[index[best]]
    partner = NONE if chosen.feature == NONE else space.features[chosen.feature].partner
    for a in range(best, -1, -1):  # a bell's partner comes before it in the unit
        slot = slots[index[a]]
        if a == best or (slot.trial and slot.feature == partner and is_independent(matrix, a, normal_matrix)):
            sweep(matrix, size, a)
            slot.trial, slot.held, slot.new = False, False, True
        if slot.feature == NONE:
            break
    _count(head, slots, space)
    return True


@inner
def _remove(bench: Bench, space: Space, removal: int, most: float) -> bool:
    """Make the cheapest removal of one kind from the parent's own slots: in any case, or if `most` is 0, if it pays."""
    head, slots, _, (matrix, index, steps), noise = bench
    size, best, target, forced = head.columns, ZERO + NONE, 0.0, most > 0
    for a in range(size):
        j = index[a]
        slot = slots[j]
        if slot.trial or slot.new or steps[a] != 0 or not (slot.held or removal != SNAP or is_swept(matrix, a)):
            continue
        value, saving = 0.0, DISCOUNT * charge(slot, space)
        if removal == SNAP:
            value = _nearest_fraction(bench, a, space)
            saving = space.fit_charge - fraction_charge(value / space.features[slot.feature].scale)
        if not (value != 0 if removal == SNAP else _can_drop(head, slots, j, removal, space)):
            continue
        price = cost_to_pin(matrix, size, a, value - slot.value) / noise
        price = (price + 2) * math.exp(REMOVAL_NOISE * normal(head)) if forced else price - saving
        if price < most:
            best, target, most = a, value, price
    if best == NONE:
        return False
    slot = slots[index[best]]
    for a in range(best + 1, size if removal == DROP_UNIT else 0):  # the unit's factors no longer help
        if slots[index[a]].feature == NONE:
            break
        if is_swept(matrix, a):
            sweep(matrix, size, a)
        slots[index[a]].trial = True
    steps[best] = target - slot.value
    pin(matrix, size, best, steps[best])
    slot.low, slot.high, slot.held, slot.trial = -math.inf, math.inf, removal == SNAP, removal != SNAP
    _count(head, slots, space)
    head.parameters -= removal == SNAP and abs(target / space.features[slot.feature].scale - 1) < 1e-9
    return True


@inner
def _can_drop(head: Record, slots: Records, j: int, removal: int, space: Space) -> bool:
    unit, kept = start_of(slots, j), 0
    if (j == unit) != (removal == DROP_UNIT):
        return False
    for i in range(unit + 1, end_of(slots, head.count, unit)):
        kept += not slots[i].trial
        if j != unit and not slots[i].trial and space.features[slots[i].feature].partner == slots[j].feature:
            return False
    if j == unit:
        return kept > 0 or head.terms <= space.max_terms
    return (kept > 1 or head.units == head.terms) and not is_radial(slots, head.count, unit, space)


@inner
def _nearest_fraction(bench: Bench, a: int, space: Space) -> float:
    """The value at which the free power in column a would best be held; 0 if it is no such power."""
    matrix, size, slot = bench.solver.matrix, bench.head.columns, bench.slots[bench.solver.slot[a]]
    record, best, least = space.features[slot.feature], 0.0, math.inf
    if slot.feature == NONE or slot.held or not is_power(record):
        return 0.0
    for denominator in range(1, 2 if space.whole_exponents else len(FRACTION_CHARGES) + 1):
        fraction = np.floor((slot.value + matrix[a, size]) / record.scale * denominator + 0.5) / denominator
        value = fraction * record.scale
        price = cost_to_pin(matrix, size, a, value - slot.value) / bench.noise + fraction_charge(fraction)
        if price < least and slot.low <= value <= slot.high:
            best, least = value, price
    return best


@inner
def _count(head: Record, slots: Records, space: Space) -> None:
    """The terms and parameters that the child has so far."""
    head.terms = head.units = head.parameters = 0
    gone = bare = False
    for j in range(head.count):
        if slots[j].feature == NONE:
            gone, bare = slots[j].trial, True
            head.units += not gone
        elif not (gone or slots[j].trial):
            head.terms, bare = head.terms + bare, False
        head.parameters += not (gone or slots[j].trial) and is_number(slots[j], space)


@inner
def _compact(head: Record, slots: Records) -> None:
    """Close the gaps of the trials that were not taken."""
    count, gone = 0, False
    for j in range(head.count):
        gone = slots[j].trial if slots[j].feature == NONE else gone
        if not (gone or slots[j].trial):
            slots[count] = slots[j]
            slots[count].new = False
            count += 1
    head.count = count
