"""Variation, first half: copy a parent and offer it trial factors and trial units, all of weight zero.

They leave the function as it is, so one row pass prices them all at once, and `edit` takes the best.
"""

import math

from fewterms.kernels.chance import below, normal, uniform
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import ACTIVE, NONE, Batch, Floats, Record, Records
from fewterms.kernels.newton import copy_slots
from fewterms.search.factors import BELL, POWER, POWER_AT_ZERO, RADIUS
from fewterms.search.moves import Space

COMMON_EXPONENTS = (1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0, 0.5, -0.5, 3.0)
NARROWEST_BELL, WIDEST_BELL = 0.07, 2.0  # in standard deviations of the column


@kernel
def offer(batch: Batch, space: Space, table: Floats) -> None:
    """Surround the parents in `slots` with trials. `table` holds the feature rows, to read a bell's centre from."""
    for k in range(len(batch.heads)):
        head, parent, slots = batch.heads[k], batch.best[k], batch.slots[k]
        copy_slots(slots, parent, head.count)
        point = uniform(head) * space.moves[-1].odds
        head.move = 0
        while space.moves[head.move].odds < point:
            head.move += 1
        move, count = space.moves[head.move], head.count
        head.count, head.state = 0, ACTIVE
        start, left, units_left = 0, move.factors, 0
        for j in range(count):
            units_left += parent[j].feature == NONE
        while start < count:
            unit, end = head.count, _end(parent, count, start)
            for j in range(start, end):
                slots[head.count] = parent[j]
                slots[head.count].fitted = parent[j].row != NONE or j == start
                head.count += 1
            share = int(left / units_left + uniform(head)) if space.radial < 1 and not _is_radial(parent, start, end, space) else 0
            for _ in range(share):
                feature = _draw(head, parent, count, space)
                if space.features[feature].gate == NONE:
                    _append_factor(head, slots, unit, feature, space)
            for j in range(unit + end - start, head.count):
                slots[j].fitted = slots[j].trial = True
            start, left, units_left = end, left - share, units_left - 1
        for _ in range(move.units):
            _append_unit(head, parent, count, slots, space, table)


@inner
def _end(slots: Records, count: int, start: int) -> int:
    end = start + 1
    while end < count and slots[end].feature != NONE:
        end += 1
    return end


@inner
def _is_radial(slots: Records, start: int, end: int, space: Space) -> bool:
    return end > start + 1 and space.features[slots[end - 1].feature].kind == RADIUS


@inner
def _draw(head: Record, parent: Records, count: int, space: Space) -> int:
    """A feature by its odds; now and then, one of a column that the parent already uses."""
    first, last, known = 0, len(space.features) - 1, parent[below(head, count)].feature
    if known != NONE and uniform(head) < space.k[12]:
        first = last = known
        while first > 0 and space.features[first - 1].column == space.features[known].column:
            first -= 1
        while last + 1 < len(space.features) and space.features[last + 1].column == space.features[known].column:
            last += 1
    before = space.odds[first - 1] if first > 0 else 0.0
    point = before + uniform(head) * (space.odds[last] - before)
    while first < last:
        middle = (first + last) // 2
        if space.odds[middle] < point:
            first = middle + 1
        else:
            last = middle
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
    slot.low, slot.high = -math.inf, math.inf
    slot.feature, slot.row, slot.gate, slot.times = feature, NONE, NONE, 0
    slot.fitted = slot.trial = feature == NONE
    slot.held = slot.new = False
    if feature != NONE:
        record = space.features[feature]
        slot.row, slot.gate, slot.times, slot.low, slot.high = record.row, record.gate, record.times, record.low, record.high
    head.count += 1


@inner
def _append_factor(head: Record, slots: Records, unit: int, feature: int, space: Space) -> bool:
    """Give the last unit this factor at value zero, after its partner, unless it has one of the family."""
    partner = space.features[feature].partner
    if space.features[feature].odds == 0 or _find(head, slots, unit, feature, space) != NONE:
        return False
    if partner != NONE and _find(head, slots, unit, partner, space) == NONE:
        _append(head, slots, partner, space)
    _append(head, slots, feature, space)
    return True


@inner
def _set(slots: Records, unit: int, j: int, value: float) -> None:
    """Change a factor's value, and keep its unit near the size it had."""
    value = min(max(value, slots[j].low), slots[j].high)
    slots[unit].offset -= (value - slots[j].value) * slots[j].centre
    slots[j].value = value


@inner
def _append_unit(head: Record, parent: Records, count: int, slots: Records, space: Space, table: Floats) -> None:
    """A trial unit: fresh, or one of the parent's with a factor more, a factor less or another exponent."""
    unit, peak = head.count, space.peaks[below(head, len(space.peaks))]
    point = table[peak // table.shape[2], :, peak % table.shape[2]]
    _append(head, slots, NONE + 0 * unit, space)
    if uniform(head) < space.radial:
        _append_radial(head, slots, unit, space, point)
        return
    donated = len(space.donors) > 0 and uniform(head) < space.k[17]
    if donated:
        parent, count = space.donors, len(space.donors)
    start = below(head, count)
    while parent[start].feature != NONE:
        start -= 1
    end, choice = _end(parent, count, start), uniform(head) / (1.0 if donated else space.k[14])
    fresh = 1 + (uniform(head) < 0.5) + (uniform(head) < 0.2) if uniform(head) > 0.05 else 0
    if choice < 1 and end > start + 1 and not _is_radial(parent, start, end, space):
        odd = start + 1 + below(head, end - start - 1)
        slots[unit].offset = parent[start].offset
        for j in range(start + 1, end):
            slots[head.count] = parent[j]
            slots[head.count].fitted = False
            head.count += 1
        place, fresh = unit + odd - start, 0
        if donated and uniform(head) < 0.7:
            return
        if choice < 0.5:
            fresh = 1 + (uniform(head) < 0.25)
        elif choice < 0.75 and slots[place].row != NONE:
            slots[place].held = False
            _set(slots, unit, place, slots[place].value + normal(head) * space.k[15])
        else:
            fresh = int(uniform(head) < 0.4)
            _set(slots, unit, place, 0.0)
            head.count -= 1
            slots[place] = slots[head.count]
    for _ in range(fresh):
        feature = _draw(head, parent, count, space)
        if _append_factor(head, slots, unit, feature, space):
            _start(head, slots, unit, space, point)


@inner
def _start(head: Record, slots: Records, unit: int, space: Space, point: Floats) -> None:
    """Give the last factor a value to start from."""
    j = head.count - 1
    record = space.features[slots[j].feature]
    if record.kind == BELL:
        width = NARROWEST_BELL * (WIDEST_BELL / NARROWEST_BELL) ** math.sqrt(uniform(head))
        partner = _find(head, slots, unit, record.partner, space)
        centre = point[slots[partner].row]
        _set(slots, unit, j, -1 / width**2)
        _set(slots, unit, partner, 2 * centre / width**2)
        slots[unit].offset -= (centre / width) ** 2
    elif record.kind in (POWER, POWER_AT_ZERO) and uniform(head) < 0.6:
        value = COMMON_EXPONENTS[below(head, len(COMMON_EXPONENTS))] * record.scale
        _set(slots, unit, j, value)
        slots[j].held = slots[j].value == value and uniform(head) < space.k[13]
    elif record.row != NONE:
        _set(slots, unit, j, normal(head) * space.k[15] * math.exp(0.5 * normal(head)))


@inner
def _append_radial(head: Record, slots: Records, unit: int, space: Space, point: Floats) -> None:
    """``exp(-|z - c|**2 / width**2)`` is a product of one exponential for each axis and one factor of the radius."""
    radius = len(space.features) - 1
    axes = 0
    for feature in range(radius):
        axes += space.features[feature].axis
    width = math.sqrt(axes) * NARROWEST_BELL * (WIDEST_BELL / NARROWEST_BELL) ** math.sqrt(uniform(head))
    for feature in range(radius):
        if space.features[feature].axis:
            centre = point[space.features[feature].row]
            _append(head, slots, feature, space)
            slots[head.count - 1].value = 2 * centre / width**2
            slots[unit].offset -= (centre / width) ** 2
    level = _draw(head, slots[unit:], 1, space)
    if space.features[level].gate != NONE and space.radial == 1 and uniform(head) < 0.5:
        _append(head, slots, level, space)
    _append(head, slots, radius, space)
    _set(slots, unit, head.count - 1, -1 / width**2)
