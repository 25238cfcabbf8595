"""Variation, first half: surround a parent with trial factors and trial units, all of weight zero.

They leave the function as it is, so one row pass prices them all at once, and `edit` takes the best.
"""

from fewterms.kernels.chance import below, uniform
from fewterms.kernels.jit import kernel
from fewterms.kernels.layout import NONE, ZERO, Batch, Floats
from fewterms.kernels.newton import copy_slots
from fewterms.search.assemble import append_factor, append_under, draw
from fewterms.search.space import Space
from fewterms.search.trial_unit import append_unit
from fewterms.search.units import end_of, is_radial, under_in

UNDER = 0.45  # the chance that a trial factor joins its unit's divisor, if it has one


@kernel
def offer(batch: Batch, space: Space, table: Floats) -> None:
    """Draw each parent's move and add its trials. `table` holds the feature rows, to read a bell's centre from."""
    for k in range(len(batch.heads)):
        head, slots, parent = batch.heads[k], batch.slots[k], batch.best[k, : batch.heads[k].count]
        copy_slots(slots, parent, len(parent))
        point, head.move, head.count = uniform(head) * space.moves[-1].odds, 0, 0
        while space.moves[head.move].odds < point:
            head.move += 1
        start, factors, units = ZERO, space.moves[head.move].factors, head.units
        while start < len(parent):
            unit, end = head.count, end_of(parent, len(parent), start)
            for j in range(start, end):
                slots[head.count] = parent[j]
                slots[head.count].fitted = j == start or parent[j].row != NONE  # held exponents get a price too
                head.count += 1
            share = 0 if is_radial(parent, len(parent), start, space) else int(factors / units + uniform(head))
            for _ in range(share):
                feature = draw(head, parent, space)
                if under_in(parent[start:end]) and uniform(head) < UNDER:
                    append_under(head, parent, slots, unit, space)
                elif space.features[feature].gate == NONE:  # a gate has no value at which it does nothing
                    append_factor(head, slots, unit, feature, space)
            for j in range(unit + end - start, head.count):
                slots[j].fitted = slots[j].trial = True
            start, factors, units = end, factors - share, units - 1
        for _ in range(space.moves[head.move].units):
            peak = space.peaks[below(head, len(space.peaks))]
            append_unit(head, parent, slots, space, table[peak // table.shape[2], :, peak % table.shape[2]])
