"""Make up a whole unit to offer to a parent, with values for its factors to start from."""

import math
from typing import Any

import numpy as np

from fewterms.kernels.chance import below, normal, uniform
from fewterms.kernels.jit import inner
from fewterms.kernels.layout import NONE, Floats, Record, Records
from fewterms.search.assemble import (
    append,
    append_factor,
    append_under,
    append_with_partner,
    draw,
    find,
    power_of,
    remove,
)
from fewterms.search.factors import BELL, KNEE
from fewterms.search.space import Space
from fewterms.search.units import end_of, is_power, is_radial, move_to, start_of, under_in

COMMON_EXPONENTS = (1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0, 0.5, -0.5, 3.0)
NARROWEST_BELL, WIDEST_BELL = 0.07, 2.0  # in standard deviations of the column
SPREAD = 0.8  # of a random value on a standardised feature
DONATED, COPIED = 0.15, 0.55  # the chances that a trial unit is another formula's, or else a variant of the parent's
COMMON, HELD = 0.6, 0.2  # the chances that a new power starts at a common exponent, and that it then stays there
BARE = 0.35  # the chance that a fresh unit with a divisor has no other factors
LAWLIKE_DIVIDED = 0.6  # times the chance of a divisor, for a product of whole powers
SATURATED = 0.35  # the chance that a copied unit's new divisor takes the place of one column's factors
KNEE_SLOPE = 1.3  # of the log of a new divisor's factors, over the width that a bell would have
_COEFFICIENT: Any = np.int64(NONE)  # as a NumPy integer, so that `append` is compiled once


@inner
def append_unit(head: Record, parent: Records, slots: Records, space: Space, point: Floats) -> None:
    """A trial unit: a fresh one, another formula's, or the parent's with a factor more, less or changed."""
    unit = head.count
    append(head, slots, _COEFFICIENT, space)
    if uniform(head) < space.radial:
        _append_radial(head, parent, slots, unit, space, point)
        return
    donated = len(space.donors) > 0 and uniform(head) < DONATED
    lawlike = uniform(head) < space.lawlike
    dividing = uniform(head) < space.divided * (LAWLIKE_DIVIDED if lawlike else 1)
    count = 1 if lawlike else 1 + (uniform(head) < 0.7) + (uniform(head) < 0.35)  # of a new divisor's factors
    source = space.donors if donated else parent
    start = start_of(source, below(head, len(source)))
    end = end_of(source, len(source), start)
    fresh = 1 + (uniform(head) < 0.5) + (uniform(head) < 0.2) if uniform(head) > 0.05 else 0  # none is an intercept
    if (donated or uniform(head) < COPIED) and end > start + 1 and not is_radial(source, len(source), start, space):
        slots[unit].offset = source[start].offset
        for j in range(start + 1, end):
            slots[head.count] = source[j]
            slots[head.count].fitted = False
            head.count += 1
        if dividing and uniform(head) < SATURATED and _saturate(head, slots, unit, space):
            fresh, count = 0, 0
        elif lawlike:
            _idealise(head, slots, unit, space)
            fresh = below(head, 3 - dividing)
        else:
            fresh = 0 if dividing or (donated and uniform(head) < 0.7) else _vary(head, slots, unit)
    elif dividing and uniform(head) < BARE:
        fresh = 0
    for _ in range(fresh):
        feature = draw(head, parent, space)
        if lawlike:
            _multiply(head, slots, unit, feature, space)
        elif append_factor(head, slots, unit, feature, space):
            _start(head, slots, unit, space, point)
    if dividing:
        _append_divisor(head, parent, slots, unit, count, space, point)


@inner
def _append_divisor(
    head: Record, parent: Records, slots: Records, unit: int, fresh: int, space: Space, point: Floats
) -> None:
    """Give the last unit a divisor of so many factors, or vary its own, to halve it at the row `point`."""
    fresh = below(head, 2) if fresh and under_in(slots[unit : head.count]) else fresh
    for _ in range(fresh):
        if append_under(head, parent, slots, unit, space):
            move_to(slots[unit], slots[head.count - 1], math.copysign(KNEE_SLOPE, normal(head)) / _width(head) / fresh)
    knee, size = NONE, 0.0
    for j in range(unit + 1, head.count):
        if slots[j].under:
            size += slots[j].value * point[slots[j].row]
            knee = j if space.features[slots[j].feature].kind == KNEE else knee
    if knee != NONE:
        slots[knee].value -= size


@inner
def _saturate(head: Record, slots: Records, unit: int, space: Space) -> bool:
    """Trade all that the last unit has of one column for a power in its divisor, as x**w for x/(x + d)."""
    slot = slots[unit + 1 + below(head, head.count - unit - 1)]
    power = power_of(slot.feature, space)
    if under_in(slots[unit : head.count]) or space.features[power].twin == NONE:
        return False
    exponent = math.copysign(1 + below(head, 2), -slot.value if slot.feature == power else normal(head))
    for j in range(head.count - 1, unit, -1):
        if space.features[slots[j].feature].column == space.features[power].column:
            remove(head, slots, unit, j)
    append_with_partner(head, slots, unit, space.features[power].twin, space)
    move_to(slots[unit], slots[head.count - 1], exponent * space.features[power].scale)
    return True


@inner
def _idealise(head: Record, slots: Records, unit: int, space: Space) -> None:
    """Make the last unit a product of whole powers, as the terms of physical laws mostly are."""
    for j in range(head.count - 1, unit, -1):
        slot, record = slots[j], space.features[slots[j].feature]
        whole = np.floor(slot.value / record.scale + 0.5) if is_power(record) and not slot.under else 0.0
        if whole != 0:
            move_to(slots[unit], slot, slot.value if slot.held else whole * record.scale)
            slot.held = slot.held | (slot.value == whole * record.scale)
        elif record.row != NONE:
            remove(head, slots, unit, j)


@inner
def _multiply(head: Record, slots: Records, unit: int, feature: int, space: Space) -> None:
    """Multiply the last unit by a gate, or by a common power of this feature's column."""
    feature = power_of(feature, space) if space.features[feature].gate == NONE else feature
    record = space.features[feature]
    if record.row != NONE and not is_power(record):
        return
    append_factor(head, slots, unit, feature, space)
    j = find(head, slots, unit, feature, space)
    if j != NONE and slots[j].feature == feature and record.row != NONE:
        value = slots[j].value + COMMON_EXPONENTS[below(head, len(COMMON_EXPONENTS))] * record.scale
        held = slots[j].held | (slots[j].value == 0)
        move_to(slots[unit], slots[j], value)
        slots[j].held = held & (slots[j].value == value)
        if abs(value) < 1e-9 * record.scale:
            remove(head, slots, unit, j)


@inner
def _vary(head: Record, slots: Records, unit: int) -> int:
    """Shake or drop one factor of the last unit, or neither. Return how many factors it should gain."""
    choice, place = uniform(head), unit + 1 + below(head, head.count - unit - 1)
    if choice < 0.5:
        return 1 + (uniform(head) < 0.25)
    if choice < 0.75 and slots[place].row != NONE:
        slots[place].held = False
        move_to(slots[unit], slots[place], slots[place].value + normal(head) * SPREAD)
        return 0
    remove(head, slots, unit, place)
    return int(uniform(head) < 0.4)


@inner
def _width(head: Record) -> float:
    return NARROWEST_BELL * math.exp(math.log(WIDEST_BELL / NARROWEST_BELL) * math.sqrt(uniform(head)))


@inner
def _start(head: Record, slots: Records, unit: int, space: Space, point: Floats) -> None:
    """Give the last factor a value to start from. A bell is centred on the row `point`."""
    lead, slot = slots[unit], slots[head.count - 1]
    record = space.features[slot.feature]
    if record.kind == BELL:
        width, partner = _width(head), slots[find(head, slots, unit, record.partner, space)]
        move_to(lead, slot, -1 / width**2)
        move_to(lead, partner, 2 * point[partner.row] / width**2)
        lead.offset -= (point[partner.row] / width) ** 2
    elif is_power(record) and uniform(head) < COMMON:
        value = COMMON_EXPONENTS[below(head, len(COMMON_EXPONENTS))] * record.scale
        move_to(lead, slot, value)
        slot.held = slot.value == value and uniform(head) < HELD
    elif record.row != NONE:
        move_to(lead, slot, normal(head) * SPREAD * math.exp(0.5 * normal(head)))


@inner
def _append_radial(head: Record, parent: Records, slots: Records, unit: int, space: Space, point: Floats) -> None:
    """``exp(-|z - c|**2 / width**2)`` is one exponential for each axis, times one of the squared radius."""
    radius = len(space.features) - 1
    for feature in range(radius):
        if space.features[feature].axis:
            append(head, slots, feature, space)
    width = math.sqrt(head.count - unit - 1) * _width(head)
    for j in range(unit + 1, head.count):
        slots[j].value = 2 * point[slots[j].row] / width**2
        slots[unit].offset -= (point[slots[j].row] / width) ** 2
    if space.radial == 1 and uniform(head) < 0.5:  # the only features with odds are then the levels of categories
        append_factor(head, slots, unit, draw(head, parent, space), space)
    append(head, slots, radius, space)
    move_to(slots[unit], slots[head.count - 1], -1 / width**2)
