"""Finding one's way in a run of slots, and what each slot adds to a formula's size and to the criterion."""

import numpy as np

from fewterms.kernels.jit import inner
from fewterms.kernels.layout import NONE, Record, Records
from fewterms.search.factors import BELL, POWER, POWER_AT_ZERO, RADIUS
from fewterms.search.space import Space

FRACTION_CHARGES = (0.0, 1.2, 3.0, 4.0)  # for an exponent held at a whole number, a half, a third or a quarter
STEEPNESS_CHARGE = 0.4  # and for each step of its distance from 1: there are many large fractions to be lucky with


@inner
def start_of(slots: Records, j: int) -> int:
    """The coefficient of the unit that slot j is in."""
    while slots[j].feature != NONE:
        j -= 1
    return j


@inner
def end_of(slots: Records, count: int, unit: int) -> int:
    """Where the next unit starts."""
    end = unit + 1
    while end < count and slots[end].feature != NONE:
        end += 1
    return end


@inner
def is_radial(slots: Records, count: int, unit: int, space: Space) -> bool:
    last = slots[end_of(slots, count, unit) - 1].feature
    return last != NONE and space.features[last].kind == RADIUS


@inner
def under_in(unit: Records) -> int:
    """How many of a unit's slots make its divisor."""
    count = 0
    for j in range(len(unit)):
        count += unit[j].under
    return count


@inner
def is_power(record: Record) -> bool:
    """Whether a feature is a real power of the column itself, and so may be held at a simple fraction."""
    return (record.kind == POWER) | (record.kind == POWER_AT_ZERO)


@inner
def move_to(lead: Record, slot: Record, value: float) -> None:
    """Change a factor's value, within its bounds, and keep its unit near the size it had."""
    value = min(max(value, slot.low), slot.high)
    lead.offset -= (value - slot.value) * slot.centre
    slot.value = value


@inner
def is_number(slot: Record, space: Space) -> bool:
    """Whether a slot is a number in the formula. A level, a logarithm and an exponent of 1 are not."""
    if slot.feature == NONE:
        return True
    if slot.held:
        exponent = slot.value / space.features[slot.feature].scale
        return abs((abs(exponent) if slot.under else exponent) - 1) > 1e-9  # a divisor's powers are written positive
    return slot.row != NONE or slot.times != 1


@inner
def charge(slot: Record, space: Space) -> float:
    """What a slot adds to the criterion: a charge for choosing it, and one for fitting it."""
    if slot.feature == NONE:
        return space.fit_charge
    record = space.features[slot.feature]
    proposed = record.odds > 0 or (record.under and record.twin != NONE)  # an axis or a knee is no choice
    chosen = proposed and record.kind != BELL  # a bell's partner pays for both
    choice = record.surcharge + space.pick_charge * chosen
    if slot.held:
        return choice + fraction_charge(slot.value / record.scale)
    return choice + space.fit_charge * (slot.row != NONE)


@inner
def fraction_charge(exponent: float) -> float:
    """For an exponent held at this value; one that the user pinned elsewhere costs nothing."""
    for denominator in range(1, len(FRACTION_CHARGES) + 1):
        if abs(exponent * denominator - np.floor(exponent * denominator + 0.5)) < 1e-9:
            return FRACTION_CHARGES[denominator - 1] + STEEPNESS_CHARGE * abs(exponent - 1)
    return 0.0
