"""Carry a formula over to another outer function g."""

import numpy as np

from fewterms.kernels.layout import ACTIVE, DONE, EXP, FAILED, IDENTITY, NONE, Batch, Records, Rows
from fewterms.search.archive import Candidate
from fewterms.search.settle import settle
from fewterms.search.space import Space
from fewterms.search.refine import Refiner

POWER_OF_LINK = (1.0, 0.0, -1.0, 0.5, -0.5, 2.0)  # g(s) = s**power, with 0 for exp
ANCHORED_ITERATIONS = 5


def refit(batch: Batch, link: int, refiner: Refiner, space: Space, bars: Records) -> list[Candidate]:
    """Fit candidates of one new link, first to the target turned inside out, which needs no starting values."""
    heads = batch.heads
    settle(batch, space, False)
    heads["link"], heads["bar"] = IDENTITY, np.inf
    rules = refiner.rules._replace(linear=True, iterations=ANCHORED_ITERATIONS)
    refiner.refine(batch, _anchored(refiner.whole, link), rules)
    heads["link"], heads["state"] = link, np.where(heads["state"] == DONE, ACTIVE, FAILED)
    return refiner.finish(batch, space, bars)


def relinked(source: Candidate, link: int) -> Candidate:
    head, slots = np.array([source.head])[0], source.slots.copy()
    old, new = POWER_OF_LINK[head["link"]], POWER_OF_LINK[link]
    leads = slots["feature"] == NONE
    if head["terms"] == 1 and old and new:  # a power of one unit is one unit
        slots["value"][~leads] *= old / new
        slots["offset"] *= old / new
        slots["held"] = False
    if link == EXP and head["terms"] == leads.sum():
        slots = np.concatenate([slots[:1], slots])
        slots[0]["value"] = slots[0]["offset"] = 0.0
    head["link"], head["count"] = link, len(slots)
    return Candidate(0.0, head, slots)


def _anchored(rows: Rows, link: int) -> Rows:
    """The fit of g(s) to y, linearised at y itself: a weighted linear fit of s to the inverse of g at y."""
    y, power = np.exp(rows.target) if rows.log else rows.target, POWER_OF_LINK[link]
    usable = (y > 0) | (link == IDENTITY)
    y = np.where(usable, y, 1.0)
    with np.errstate(all="ignore"):
        s = y ** (1 / power) if power else np.log(y)
        slope = 1.0 if link == IDENTITY else abs(power) * y / s if power else y
    return Rows(rows.features, s, rows.weight * usable * slope / (y if rows.log else 1.0), False, np.inf)
