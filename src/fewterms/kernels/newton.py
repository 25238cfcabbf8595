"""The steps of a bounded, reweighted Levenberg-Marquardt, between one row pass and the next.

It minimises ``rows * log(loss) + priors``. The weak priors stop huge terms that cancel; their heavy tails still
let the data have a narrow peak or a steep law. Damping measures a step by how much it changes each unit, so that
near-twins such as ``log(x)`` and ``x`` trade places freely. For squared loss without a link, the coefficients are
also solved exactly after each pass: variable projection, at no extra pass.
"""

import math
from typing import NamedTuple

import numpy as np

from fewterms.kernels.jit import inner, kernel
from fewterms.kernels.layout import (
    ACTIVE,
    DONE,
    FAILED,
    IDENTITY,
    NONE,
    TILE,
    ZERO,
    Batch,
    Floats,
    Record,
    Records,
    Solver,
)
from fewterms.kernels.sweep import is_swept, pin, sweep

LONGEST_STEP = 1.5  # in the logarithm of a unit, as a root mean square over the rows where the unit matters
EASE, STIFFEN, LEAST_STIFFENING = 0.3, 4.0, 0.01  # how the damping changes after a good step and a bad one
HOPE = 4.0  # a candidate is given up if this many more steps like its last would leave it above its bar
TAIL = 3.0  # degrees of freedom of the priors
DEPENDENT = 1e-13  # a column with less than this share of its own is taken to repeat the others


class Rules(NamedTuple):
    """What refinement needs to know of a fit."""

    rows: float  # how many independent rows the loss stands for
    floor: float  # a loss below this is rounding error
    coefficient_sd: float  # of the prior on a unit's root mean square
    exponent_sd: float  # of the prior on the exponent of a standardised feature
    linear: bool  # the loss is the squared error of the target itself
    iterations: int
    tolerance: float  # the least fall of the objective that is worth another pass


@kernel
def advance(batch: Batch, rules: Rules) -> int:
    """Keep or undo each active candidate's last step and set up its next one. Return how many are still active."""
    active = 0
    for k in range(len(batch.heads)):
        head = batch.heads[k]
        if head.state == ACTIVE:
            _advance(head, batch.slots[k], batch.best[k], batch.gram[k], batch.normal[k], batch.solver, rules)
            active += head.state == ACTIVE
    return active


@inner
def _advance(
    head: Record, slots: Records, best: Records, gram: Floats, normal: Floats, solver: Solver, rules: Rules
) -> None:
    size, first, gained = head.columns, head.iteration == 0, 0.0
    head.iteration += 1
    objective = np.inf
    if condition(head, slots, gram, solver.slot, rules):
        if rules.linear and head.link == IDENTITY:
            _project(head, slots, gram, solver, rules)
        objective = rules.rows * math.log(head.loss + rules.floor) + _prior_cost(head, slots, rules)
    if objective < (np.inf if first else head.objective):
        if not first:
            head.damping *= EASE
            gained = head.objective - objective
        head.objective, head.best_loss = objective, head.loss
        copy_slots(slots, best, head.count)
        scale_by_coefficients(head, slots, gram, solver.slot, normal)
    elif first:
        head.state = FAILED
        return
    else:
        head.damping = head.damping * STIFFEN + LEAST_STIFFENING
        copy_slots(best, slots, head.count)
    noise = (head.best_loss + rules.floor) / rules.rows
    regularise(head, slots, normal, noise, head.damping, solver, rules)
    solve(size, slots, solver, normal)
    promised = 0.0
    for a in range(size):
        solver.step[a] /= max(1.0, head.damping)  # damping spares the coefficients, which overshoot under a link
        promised += solver.step[a] * (normal[a, size] - _pull(head, slots, solver.slot[a], noise, rules))
    promised = -rules.rows * math.log(1 - min(promised / (noise * rules.rows), 1 - 1e-9))
    hopeless = not first and head.objective - HOPE * max(promised, gained) > head.bar
    if hopeless or not promised > rules.tolerance or head.iteration >= rules.iterations:
        head.state = DONE
    else:
        take_step(size, slots, normal, solver)


@kernel
def invert(batch: Batch, rules: Rules) -> None:
    """Put each active candidate's inverse normal matrix in `gram`, for the columns as the row pass makes them."""
    solver = batch.solver
    matrix, scale = solver.matrix, solver.step
    for k in range(len(batch.heads)):
        head, slots, normal, inverse = batch.heads[k], batch.slots[k], batch.normal[k], batch.gram[k]
        if head.state != ACTIVE:
            continue
        size = index_columns(head, slots, solver.slot)
        regularise(head, slots, normal, (head.best_loss + rules.floor) / rules.rows, 0.0, solver, rules)
        for a in range(size):
            sweep_if_independent(matrix, size, a, normal)
        _coefficient_scales(size, slots, solver.slot, scale)
        for a in range(min(size + TILE, len(inverse))):
            for b in range(min(size + TILE, len(inverse))):
                inside = a < size and b < size and is_swept(matrix, a) and is_swept(matrix, b)
                inverse[a, b] = -matrix[a, b] * scale[a] * scale[b] if inside else 0.0


@inner
def copy_slots(source: Records, target: Records, count: int) -> None:
    for j in range(count):
        target[j] = source[j]


@inner
def index_columns(head: Record, slots: Records, index: Records) -> int:
    size = 0
    for j in range(head.count):
        if slots[j].fitted:
            index[size] = j
            size += 1
    return size


@inner
def condition(head: Record, slots: Records, gram: Floats, index: Records, rules: Rules) -> bool:
    """Scale each unit to a root mean square of 1 and centre its factors' columns against it, in `gram` and `slots`.

    The function stays the same. Return False if it is not finite; a trial unit that is not gets a zero column.
    """
    size = index_columns(head, slots, index)
    if not head.loss < np.inf:
        return False
    for a in range(size + 1):
        for b in range(a):
            gram[b, a] = gram[a, b]
    unit, shrink = 0, 1.0
    for a in range(size):
        slot, shift = slots[index[a]], 0.0
        if slot.feature == NONE:
            unit, shrink = a, math.sqrt(rules.rows / gram[a, a])
            if not 1e-100 < shrink < 1e100:
                if not slot.trial:
                    return False
                for b in range(size + 1):
                    gram[a, b] = gram[b, a] = 0.0
                continue
            slot.value /= shrink
            slot.offset += math.log(shrink)
        else:
            shift = gram[a, unit] * shrink / rules.rows
            slot.centre += shift
        for b in range(size + 1):
            gram[a, b] = gram[a, b] * shrink - shift * gram[unit, b]
        gram[a, a] = gram[a, a] * shrink - shift * gram[a, unit]
        for b in range(size + 1):
            gram[b, a] = gram[a, b]
    return True


@inner
def _coefficient_scales(size: int, slots: Records, index: Records, scale: Floats) -> None:
    coefficient = 1.0
    for a in range(size):
        slot = slots[index[a]]
        coefficient = slot.value if slot.feature == NONE else coefficient
        scale[a] = 1.0 if slot.feature == NONE else coefficient
    scale[size] = 1.0


@inner
def scale_by_coefficients(head: Record, slots: Records, gram: Floats, index: Records, normal: Floats) -> None:
    """Turn the row pass's sums into the normal equations of the parameters themselves."""
    size = head.columns
    scale = normal[size]
    _coefficient_scales(size, slots, index, scale)
    for a in range(size):
        for b in range(size + 1):
            normal[a, b] = gram[a, b] * scale[a] * scale[b]


@inner
def _prior_variance(head: Record, slots: Records, j: int, rules: Rules) -> float:
    if slots[j].feature != NONE:
        return np.inf if slots[j].held else rules.exponent_sd**2
    intercept = j + 1 == head.count or slots[j + 1].feature == NONE
    return np.inf if intercept else rules.coefficient_sd**2


@inner
def _prior_cost(head: Record, slots: Records, rules: Rules) -> float:
    cost = 0.0
    for j in range(head.count):
        cost += TAIL * math.log(1 + slots[j].value ** 2 / (TAIL * _prior_variance(head, slots, j, rules)))
    return cost


@inner
def _stiffness(head: Record, slots: Records, j: int, noise: float, rules: Rules) -> float:
    """The prior of slot j as a spring to zero, in the units of the loss."""
    return noise / (_prior_variance(head, slots, j, rules) + slots[j].value ** 2 / TAIL)


@inner
def _pull(head: Record, slots: Records, j: int, noise: float, rules: Rules) -> float:
    return _stiffness(head, slots, j, noise, rules) * slots[j].value


@inner
def regularise(
    head: Record, slots: Records, normal: Floats, noise: float, damping: float, solver: Solver, rules: Rules
) -> None:
    """Copy the normal equations into `solver.matrix`, with the priors and the damping."""
    size, matrix, unit = head.columns, solver.matrix, 0
    for a in range(size):
        j = solver.slot[a]
        for b in range(size + 1):
            matrix[a, b] = normal[a, b]
        if slots[j].feature == NONE:
            unit = a
        for b in range(unit + 1, a + 1):
            matrix[a, b] = matrix[b, a] = normal[a, b] * (1 + damping)
        matrix[a, a] += _stiffness(head, slots, j, noise, rules)
        matrix[a, size] -= _pull(head, slots, j, noise, rules)


@inner
def is_independent(matrix: Floats, a: int, normal: Floats) -> bool:
    """Whether column a is out, and has enough of its own to be swept in."""
    return matrix[a, a] > DEPENDENT * normal[a, a] + 1e-200


@inner
def sweep_if_independent(matrix: Floats, size: int, a: int, normal: Floats) -> None:
    if is_independent(matrix, a, normal):
        sweep(matrix, size, a)
    else:
        for b in range(size):
            matrix[a, b] = matrix[b, a] = 0.0
        matrix[a, size] = 0.0


@inner
def has_room(slot: Record, step: float) -> bool:
    """Whether a slot's bounds let it move this way."""
    return slot.value < slot.high if step > 0 else slot.value > slot.low


@inner
def solve(size: int, slots: Records, solver: Solver, normal: Floats) -> None:
    """The step within the bounds. What the gradient presses against a bound stays out, so as not to mislead others."""
    for a in range(size):
        solver.matrix[a, a] *= has_room(slots[solver.slot[a]], solver.matrix[a, size])
    for a in range(size):
        solver.step[a] = 0.0
        sweep_if_independent(solver.matrix, size, a, normal)
    bounded_step(size, slots, solver)


@inner
def bounded_step(size: int, slots: Records, solver: Solver) -> None:
    """Read the swept parameters' steps into `solver.step`, pinning at its bound each that would cross one."""
    matrix, step, a, pins = solver.matrix, solver.step, ZERO, 0
    while a < size and pins <= size:  # where rounding has spoilt the symmetry, pins could undo each other for ever
        if is_swept(matrix, a):
            slot = slots[solver.slot[a]]
            step[a] = min(max(matrix[a, size], slot.low - slot.value), slot.high - slot.value)
            if step[a] != matrix[a, size]:
                pin(matrix, size, a, step[a])
                matrix[a, a] = abs(matrix[a, a])
                a, pins = ZERO - 1, pins + 1
        a += 1


@inner
def _project(head: Record, slots: Records, gram: Floats, solver: Solver, rules: Rules) -> None:
    """Solve for the coefficients, and bring the gradient and the loss up to date."""
    size, matrix, index, step = head.columns, solver.matrix, solver.slot, solver.step
    known = head.loss if head.iteration == 1 and not head.best_loss > 0 else min(head.loss, head.best_loss)
    noise, units = (known + rules.floor) / rules.rows, ZERO
    place = matrix[-1]  # the column of each coefficient, in a row that no solve reaches
    for a in range(size):
        if slots[index[a]].feature == NONE:
            place[units], index[units] = a, index[a]
            units += 1
    for u in range(units):
        for v in range(units):
            matrix[u, v] = gram[int(place[u]), int(place[v])]
        matrix[u, u] += _stiffness(head, slots, index[u], noise, rules)
        matrix[u, units] = gram[int(place[u]), size] - _pull(head, slots, index[u], noise, rules)
    solve(units, slots, solver, gram)
    before = head.loss
    for u in range(units):
        a, slot = int(place[u]), slots[index[u]]
        head.loss -= step[u] * (2 * gram[a, size] - step[u] * gram[a, a])
        for b in range(size):
            gram[b, size] -= step[u] * gram[a, b]
        slot.value = min(max(slot.value + step[u], slot.low), slot.high)
    head.loss = max(head.loss, 1e-9 * before)  # the subtraction keeps no more digits than this
    index_columns(head, slots, index)


@inner
def take_step(size: int, slots: Records, normal: Floats, solver: Solver) -> None:
    """Add `solver.step` to the slots, shortened for any unit that it would change too much."""
    step, start = solver.step, 0
    while start < size:
        unit, end = slots[solver.slot[start]], start + 1
        while end < size and slots[solver.slot[end]].feature != NONE:
            end += 1
        change = 0.0
        for a in range(start + 1, end):
            for b in range(start + 1, end):
                change += step[a] * normal[a, b] * step[b]
        allowed = (LONGEST_STEP * unit.value) ** 2 * normal[start, start]
        share = math.sqrt(allowed / change) if change > allowed else 1.0
        for a in range(start, end):
            slot = slots[solver.slot[a]]
            moved = step[a] if a == start or slot.held or slot.trial else step[a] * share
            slot.value = min(max(slot.value + moved, slot.low), slot.high)
            unit.offset -= 0.0 if a == start else moved * slot.centre
        start = end
