"""Hold a candidate to the constraints, and work out all of its criterion that needs no rows."""

import math

import numpy as np

from fewterms.kernels.chance import scramble
from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import ACTIVE, EXP, FAILED, IDENTITY, NONE, SQUARE, ZERO, Batch, Record, Records
from fewterms.search.factors import KNEE, LOGARITHM, POWER_AT_ZERO
from fewterms.search.features import LEAST_POWER_AT_ZERO
from fewterms.search.space import Space
from fewterms.search.units import charge, end_of, is_number, is_power, is_radial, move_to, under_in

LEAST_POSITIVE = 1e-12  # a coefficient that must be positive, as a share of the target's size
NEVER = 1e9
HIGHEST_PEAK = 100.0  # the log of a radial unit's peak over its size on the data; its coefficient must be writable
FARTHEST_KNEE = 9.0  # in the logarithm of a divisor's second part, past its range on the data
LINK_CHARGE = 10.0
FULL_PRICE, BULK_RATE = 125.0, 0.3  # past this sum of charges a formula is an approximation, whose parts cost less
# Each part of a formula spends rows, which charges it by the log of the signal-to-noise ratio. That keeps a law clean.
# Past so many rows the formula is an approximation, and only a table of few rows goes on charging.
ROWS_A_PART, MOST_ROWS_SPENT, FEW_ROWS = 1.5, 22.0, 30.0
# Complexity counts 1 for a link, a unit, a logarithm and a free number, but less for a free exponent, and more for a
# power that grows by more than exp(STEEP) in a standard deviation of log(x). With nothing but links, units and
# gentle fixed powers, it counts for less.
FREE_POWER, STEEP_POWER, STEEP, PLAIN = 0.2, 0.6, 1.2, 0.5
# Over this span of complexity, caution grows from none to one for each row. The more rows past MANY_ROWS, the less a
# new one will be beyond them, so then it falls again.
LAWLIKE_COMPLEXITY, CAUTION_SPAN, MANY_ROWS = 2.0, 5.0, 2200.0
FRAGILE_CHARGES = 0.09, 0.08  # times the caution: about the share of the loss that such a factor must save, by degree
POLE_CHARGE = 0.25  # likewise, for an outer function that ends at zero
COLUMN_CHARGE = 0.007  # and for each column: one that is pure noise can still bend a formula towards the probes
BRINK_CHARGE, BRINK_ROWS = 8.0, 100.0  # even in a simple formula, for a very fragile factor; less on fewer rows


@kernel
def settle(batch: Batch, space: Space, round_exponents: bool) -> None:
    """Give each active candidate its bounds, size, signature and cost, and fail those outside the space."""
    for k in range(len(batch.heads)):
        head, slots = batch.heads[k], batch.slots[k]
        if head.state != ACTIVE:
            continue
        head.terms = head.units = 0
        head.signature = np.uint64(head.link)
        start, ungated, sound = ZERO, False, 0 < head.count <= space.max_slots
        while start < head.count:
            end = end_of(slots, head.count, start)
            sound &= _bound(head, slots[start:end], space, round_exponents)
            sound &= not is_radial(slots, head.count, start, space) or _log_peak(slots[start:end]) < HIGHEST_PEAK
            signature, gates = np.uint64(0), 0
            for j in range(start, end):
                slots[j].fitted = j == start or (slots[j].row != NONE and not slots[j].held)
                signature += scramble(np.uint64(2 * slots[j].feature + 2 + slots[j].held))
                gates += slots[j].times != 0
            head.signature += scramble(signature)
            head.terms, head.units, ungated = head.terms + (end > start + 1), head.units + 1, ungated | (gates == 0)
            start = end
        _price(head, slots, space)
        intercepts = head.units - head.terms
        sound &= (head.terms <= space.max_terms) & (head.parameters <= space.max_parameters)
        sound &= (intercepts <= (space.intercept | (head.count == 1))) & (ungated | (not space.positive_prediction))
        sound &= (head.link == IDENTITY) | ((head.terms > 0) & (intercepts >= (head.link == EXP)))
        head.state = ACTIVE if sound else FAILED


@inner
def _price(head: Record, slots: Records, space: Space) -> None:
    head.parameters = head.columns = inputs = fragile = brink = 0
    head.cost = 0.0
    for j in range(head.count):
        slot = slots[j]
        head.parameters += is_number(slot, space)
        head.columns += slot.fitted
        head.cost += charge(slot, space)
        if slot.feature != NONE:
            record = space.features[slot.feature]
            inputs += _is_first_of_column(slots, j, space)
            danger = record.fragile * (slot.value * record.danger >= 0)
            for i in range(j + 1, end_of(slots, head.count, j)):
                danger *= space.features[slots[i].feature].partner != slot.feature  # a bell tames it
            fragile, brink = fragile + (danger > 0), brink + (danger > 1)
    head.cost -= (1 - BULK_RATE) * max(0.0, head.cost - FULL_PRICE)
    n, size = space.rows, head.count - 1
    used = (head.columns - 1 + size) / 2  # a held exponent or a gate counts half
    head.spare = max(n - max(used * min(1.0, FEW_ROWS / n), min(ROWS_A_PART * used, MOST_ROWS_SPENT, n / 6)), 0.5)
    caution = min(max(_complexity(head, slots, space) - LAWLIKE_COMPLEXITY, 0) / CAUTION_SPAN, 1)
    head.caution = caution * min(n, MANY_ROWS * math.sqrt(MANY_ROWS / n))
    head.cost += size * (size + 1) / max(n - size - 1, 0.5)  # half of AICc's correction
    head.price = head.cost
    head.cost += space.input_charges[inputs]
    head.cost += head.caution * (FRAGILE_CHARGES[0] * fragile + FRAGILE_CHARGES[1] * brink)
    head.cost += head.caution * COLUMN_CHARGE * inputs
    head.cost += head.caution * POLE_CHARGE * (EXP < head.link < SQUARE)
    head.cost += BRINK_CHARGE * min(1.0, n / BRINK_ROWS) * brink
    if head.link != IDENTITY:  # a power of one unit is one unit, so under such a link it is only a step to a sum
        head.cost += LINK_CHARGE * (head.count if head.units == 1 else 1)
    if head.terms == 0 and not space.intercept:
        head.cost += NEVER  # only a place to start from


@inner
def _complexity(head: Record, slots: Records, space: Space) -> float:
    """How far a formula is from a physical law, which has few terms, each a product of low powers."""
    odd = 0.0
    for j in range(head.count):
        slot, record = slots[j], space.features[slots[j].feature]
        if slot.feature != NONE and is_power(record):
            odd += FREE_POWER * slot.fitted + STEEP_POWER * (abs(slot.value) > STEEP)
        elif slot.feature != NONE:
            odd += slot.fitted or record.kind == LOGARITHM
    return odd + (head.units + (head.link != IDENTITY)) * (1.0 if odd else PLAIN)


@inner
def _log_peak(unit: Records) -> float:
    """Of a radial unit, whose last slot is the radius."""
    peak = unit[0].offset
    for j in range(1, len(unit) - 1):
        peak -= unit[j].value ** 2 / (4 * unit[-1].value)
    return peak


@inner
def _is_bent(unit: Records, space: Space) -> bool:
    """Whether a divisor's knee may be near the data. If not, the unit is a plain product with a number to spare."""
    knee = reach = 0.0
    for j in range(1, len(unit)):
        record = space.features[unit[j].feature]
        knee += unit[j].value * (record.kind == KNEE)
        reach += abs(unit[j].value) * record.reach
        if record.kind == POWER_AT_ZERO and abs(unit[j].value) < LEAST_POWER_AT_ZERO * record.scale and record.under:
            return False
    return reach > 0 and abs(knee) < reach + FARTHEST_KNEE


@inner
def _is_first_of_column(slots: Records, j: int, space: Space) -> bool:
    column = space.features[slots[j].feature].column
    first = column != NONE
    for i in range(j):
        first &= slots[i].feature == NONE or space.features[slots[i].feature].column != column
    return first


@inner
def _bound(head: Record, unit: Records, space: Space, round_exponents: bool) -> bool:
    """Bound one unit's slots so that the constraints hold for any values within; False if no values would do.

    A unit of positive factors rises with a column if each factor of that column has the sign of the coefficient.
    """
    lead, monotone, signed, inputs = unit[0], 0, 0, 0
    sound = not under_in(unit) or _is_bent(unit, space)
    positive = space.positive_coefficients | (space.positive_prediction & (head.link != EXP))
    sign = 1 if positive or lead.value >= 0 else -1
    for j in range(1, len(unit)):
        record = space.features[unit[j].feature]
        monotone, signed = monotone + (record.direction != 0), signed + record.signed
        inputs += _is_first_of_column(unit, j, space)
        if record.direction != 0 and (record.row == NONE or record.low > 0 or record.high < 0):
            sign = -record.direction if record.high < 0 else record.direction  # this factor leaves no choice
        partnered = record.partner == NONE
        for i in range(1, len(unit)):
            partnered |= unit[i].feature == record.partner
            unit[i].held &= unit[i].feature != record.partner  # it places a bell, and is not written as a power
        sound &= partnered
    lead.low = LEAST_POSITIVE if positive else 0.0 if monotone > 0 and sign > 0 else -math.inf
    lead.high = 0.0 if monotone > 0 and sign < 0 else math.inf
    lead.value = min(max(lead.value, lead.low), lead.high)
    for j in range(1, len(unit)):
        record = space.features[unit[j].feature]
        turn = record.direction * sign
        sound &= turn >= 0 if record.row == NONE else _bound_factor(lead, unit[j], record, turn, round_exponents)
        sound &= (record.direction == 0) | (signed == record.signed)  # another's change of sign would turn its slope
    return sound & (lead.low <= lead.high) & (inputs <= space.max_inputs) & (not (positive and signed > 0))


@inner
def _bound_factor(lead: Record, slot: Record, record: Record, turn: int, round_exponents: bool) -> bool:
    slot.low = max(record.low, 0.0) if turn > 0 else record.low
    slot.high = min(record.high, 0.0) if turn < 0 else record.high
    value = min(max(slot.value, slot.low), slot.high)
    slot.held = (slot.low == slot.high) | (slot.held & (abs(value - slot.value) <= 1e-12 * abs(value)))
    if round_exponents and record.whole:
        whole = np.floor(value / record.scale + 0.5)
        value, slot.held = (whole if whole != 0 else math.copysign(1.0, value)) * record.scale, True
    move_to(lead, slot, value)
    return (slot.value == value) & (slot.low <= slot.high) & (not (slot.held and value == 0))
