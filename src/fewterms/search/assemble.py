"""Draw factors, and add them to the last unit of a run of slots or take them from it."""

import math

from fewterms.kernels.chance import below, uniform
from fewterms.kernels.jit import inner
from fewterms.kernels.layout import NONE, Record, Records
from fewterms.search.space import Space

FAMILIAR = 0.3  # the chance that a factor is drawn from a column that the parent already uses


@inner
def draw(head: Record, parent: Records, space: Space) -> int:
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
def power_of(feature: int, space: Space) -> int:
    """The first feature of this one's column, which is its power if it can have one."""
    while feature > 0 and space.features[feature - 1].column == space.features[feature].column:
        feature -= 1
    return feature


@inner
def find(head: Record, slots: Records, unit: int, feature: int, space: Space) -> int:
    """Where the last unit has a factor of this one's family."""
    for j in range(unit + 1, head.count):
        if space.features[slots[j].feature].family == space.features[feature].family:
            return j
    return NONE


@inner
def append(head: Record, slots: Records, feature: int, space: Space) -> None:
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
def append_factor(head: Record, slots: Records, unit: int, feature: int, space: Space) -> bool:
    return space.features[feature].odds > 0 and append_with_partner(head, slots, unit, feature, space)


@inner
def append_with_partner(head: Record, slots: Records, unit: int, feature: int, space: Space) -> bool:
    """Give the last unit this factor at value zero, after its partner, unless it has one of the family."""
    partner = space.features[feature].partner
    if find(head, slots, unit, feature, space) != NONE:
        return False
    if partner != NONE:
        place = find(head, slots, unit, partner, space)
        if place == NONE:
            append(head, slots, partner, space)
        elif slots[place].feature != partner:
            return False
    append(head, slots, feature, space)
    return True


@inner
def append_under(head: Record, parent: Records, slots: Records, unit: int, space: Space) -> bool:
    """Give the last unit's divisor a factor at value zero, if a few draws find one that it lacks."""
    for _ in range(3):
        twin = space.features[draw(head, parent, space)].twin
        if twin != NONE and append_with_partner(head, slots, unit, twin, space):
            return True
    return False


@inner
def remove(head: Record, slots: Records, unit: int, j: int) -> None:
    slots[unit].offset += slots[j].value * slots[j].centre
    head.count -= 1
    slots[j] = slots[head.count]
