"""Variation, first half: surround a parent with trial factors and trial units, all of weight zero.

They leave the function as it is, so one row pass prices them all at once, and `edit` takes the best.
"""

import math
from typing import Any

import numpy as np

from fewterms.kernels.chance import below, normal, uniform
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import NONE, Batch, Floats, Record, Records
from fewterms.kernels.newton import copy_slots
from fewterms.search.factors import BELL, KNEE
from fewterms.search.space import Space
from fewterms.search.units import end_of, is_power, is_radial, move_to, start_of, under_in

COMMON_EXPONENTS = (1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0, 0.5, -0.5, 3.0)
NARROWEST_BELL, WIDEST_BELL = 0.07, 2.0  # in standard deviations of the column
SPREAD = 0.8  # of a random value on a standardised feature
FAMILIAR = 0.3  # the chance that a factor is drawn from a column that the parent already uses
DONATED, COPIED = 0.15, 0.55  # the chances that a trial unit is another formula's, or else a variant of the parent's
COMMON, HELD = 0.6, 0.2  # the chances that a new power starts at a common exponent, and that it then stays there
UNDER, BARE = 0.45, 0.35  # the chances that a trial factor joins its unit's divisor, and that a new one divides nothing
LAWLIKE_DIVIDED = 0.6  # times the chance of a divisor, for a product of whole powers
SATURATED = 0.35  # the chance that a copied unit's new divisor takes the place of one column's factors
KNEE_SLOPE = 1.3  # of the log of a new divisor's factors, over the width that a bell would have
_COEFFICIENT: Any = np.int64(NONE)  # as a NumPy integer, so that `_append` is compiled once


@kernel
def offer(batch: Batch, space: Space, table: Floats) -> None:
    """Draw each parent's move and add its trials. `table` holds the feature rows, to read a bell's centre from."""
    for k in range(len(batch.heads)):
        head, slots, parent = batch.heads[k], batch.slots[k], batch.best[k, : batch.heads[k].count]
        copy_slots(slots, parent, len(parent))
        point, head.move, head.count = uniform(head) * space.moves[-1].odds, 0, 0
        while space.moves[head.move].odds < point:
            head.move += 1
        start, factors, units = 0, space.moves[head.move].factors, head.units
        while start < len(parent):
            unit, end = head.count, end_of(parent, len(parent), start)
            for j in range(start, end):
                slots[head.count] = parent[j]
                slots[head.count].fitted = j == start or parent[j].row != NONE  # held exponents get a price too
                head.count += 1
            share = 0 if is_radial(parent, len(parent), start, space) else int(factors / units + uniform(head))
            for _ in range(share):
                feature = _draw(head, parent, space)
                if under_in(parent[start:end]) and uniform(head) < UNDER:
                    _append_under(head, parent, slots, unit, space)
                elif space.features[feature].gate == NONE:  # a gate has no value at which it does nothing
                    _append_factor(head, slots, unit, feature, space)
            for j in range(unit + end - start, head.count):
                slots[j].fitted = slots[j].trial = True
            start, factors, units = end, factors - share, units - 1
        for _ in range(space.moves[head.move].units):
            peak = space.peaks[below(head, len(space.peaks))]
            _append_unit(head, parent, slots, space, table[peak // table.shape[2], :, peak % table.shape[2]])


@inner
def _draw(head: Record, parent: Records, space: Space) -> int:
    """A feature, by its odds."""
    first, last, known = 0, len(space.features) - 1, parent[below(head, len(parent))].feature
    known = space.features[known].twin if known != NONE and space.features[known].under else known
    if known != NONE and uniform(head) < FAMILIAR:
        first = last = known
        while first > 0 and space.features[first - 1].column == space.features[known].column:
            first -= 1
        while last + 1 < len(space.features) and space.features[last + 1].column == space.features[known].column:
            last += 1
    before = space.odds[first - 1] if first > 0 else 0.0
    point = before + uniform(head) * (space.odds[last] - before)
    while first < last:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if space.odds[middle] < point else (first, middle)
    return first


@inner
def _find(head: Record, slots: Records, unit: int, feature: int, space: Space) -> int:
    """Where the last unit has a factor of this one's family."""
    for j in range(unit + 1, head.count):
        if space.features[slots[j].feature].family == space.features[feature].family:
            return j
    return NONE


@inner
def _append(head: Record, slots: Records, feature: int, space: Space) -> None:
    slot = slots[head.count]
    slot.value = slot.offset = slot.centre = 0.0
    slot.feature, slot.row, slot.gate, slot.times, slot.low, slot.high = feature, NONE, NONE, 0, -math.inf, math.inf
    slot.fitted = slot.trial = feature == NONE
    slot.held = slot.new = slot.under = False
    if feature != NONE:
        record = space.features[feature]
        slot.row, slot.gate, slot.times = record.row, record.gate, record.times
        slot.low, slot.high, slot.under = record.low, record.high, record.under
    head.count += 1


@inner
def _append_factor(head: Record, slots: Records, unit: int, feature: int, space: Space) -> bool:
    return space.features[feature].odds > 0 and _append_with_partner(head, slots, unit, feature, space)


@inner
def _append_with_partner(head: Record, slots: Records, unit: int, feature: int, space: Space) -> bool:
    """Give the last unit this factor at value zero, after its partner, unless it has one of the family."""
    partner = space.features[feature].partner
    if _find(head, slots, unit, feature, space) != NONE:
        return False
    if partner != NONE:
        place = _find(head, slots, unit, partner, space)
        if place == NONE:
            _append(head, slots, partner, space)
        elif slots[place].feature != partner:
            return False
    _append(head, slots, feature, space)
    return True


@inner
def _append_unit(head: Record, parent: Records, slots: Records, space: Space, point: Floats) -> None:
    """A trial unit: a fresh one, another formula's, or the parent's with a factor more, less or changed."""
    unit = head.count
    _append(head, slots, _COEFFICIENT, space)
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
        feature = _draw(head, parent, space)
        if lawlike:
            _multiply(head, slots, unit, feature, space)
        elif _append_factor(head, slots, unit, feature, space):
            _start(head, slots, unit, space, point)
    if dividing:
        _append_divisor(head, parent, slots, unit, count, space, point)


@inner
def _append_under(head: Record, parent: Records, slots: Records, unit: int, space: Space) -> bool:
    """Give the last unit's divisor a factor at value zero, if a few draws find one that it lacks."""
    for _ in range(3):
        twin = space.features[_draw(head, parent, space)].twin
        if twin != NONE and _append_with_partner(head, slots, unit, twin, space):
            return True
    return False


@inner
def _append_divisor(
    head: Record, parent: Records, slots: Records, unit: int, fresh: int, space: Space, point: Floats
) -> None:
    """Give the last unit a divisor of so many factors, or vary its own, to halve it at the row `point`."""
    fresh = below(head, 2) if fresh and under_in(slots[unit : head.count]) else fresh
    for _ in range(fresh):
        if _append_under(head, parent, slots, unit, space):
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
    power = _power_of(slot.feature, space)
    if under_in(slots[unit : head.count]) or space.features[power].twin == NONE:
        return False
    exponent = math.copysign(1 + below(head, 2), -slot.value if slot.feature == power else normal(head))
    for j in range(head.count - 1, unit, -1):
        if space.features[slots[j].feature].column == space.features[power].column:
            _remove(head, slots, unit, j)
    _append_with_partner(head, slots, unit, space.features[power].twin, space)
    move_to(slots[unit], slots[head.count - 1], exponent * space.features[power].scale)
    return True


@inner
def _power_of(feature: int, space: Space) -> int:
    """The first feature of this one's column, which is its power if it can have one."""
    while feature > 0 and space.features[feature - 1].column == space.features[feature].column:
        feature -= 1
    return feature


@inner
def _remove(head: Record, slots: Records, unit: int, j: int) -> None:
    slots[unit].offset += slots[j].value * slots[j].centre
    head.count -= 1
    slots[j] = slots[head.count]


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
            _remove(head, slots, unit, j)


@inner
def _multiply(head: Record, slots: Records, unit: int, feature: int, space: Space) -> None:
    """Multiply the last unit by a gate, or by a common power of this feature's column."""
    feature = _power_of(feature, space) if space.features[feature].gate == NONE else feature
    record = space.features[feature]
    if record.row != NONE and not is_power(record):
        return
    _append_factor(head, slots, unit, feature, space)
    j = _find(head, slots, unit, feature, space)
    if j != NONE and slots[j].feature == feature and record.row != NONE:
        value = slots[j].value + COMMON_EXPONENTS[below(head, len(COMMON_EXPONENTS))] * record.scale
        held = slots[j].held | (slots[j].value == 0)
        move_to(slots[unit], slots[j], value)
        slots[j].held = held & (slots[j].value == value)
        if abs(value) < 1e-9 * record.scale:
            _remove(head, slots, unit, j)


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
    _remove(head, slots, unit, place)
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
        width, partner = _width(head), slots[_find(head, slots, unit, record.partner, space)]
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
            _append(head, slots, feature, space)
    width = math.sqrt(head.count - unit - 1) * _width(head)
    for j in range(unit + 1, head.count):
        slots[j].value = 2 * point[slots[j].row] / width**2
        slots[unit].offset -= (point[slots[j].row] / width) ** 2
    if space.radial == 1 and uniform(head) < 0.5:  # the only features with odds are then the levels of categories
        _append_factor(head, slots, unit, _draw(head, parent, space), space)
    _append(head, slots, radius, space)
    move_to(slots[unit], slots[head.count - 1], -1 / width**2)
