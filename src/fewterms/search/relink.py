"""Carry a formula over to another outer function g."""

import numpy as np

from fewterms.kernels.devices import place
from fewterms.kernels.layout import ACTIVE, DONE, EXP, FAILED, IDENTITY, NONE, SLOT, Batch, Records, Rows
from fewterms.search.archive import Candidate
from fewterms.search.refine import Refiner
from fewterms.search.settle import settle
from fewterms.search.space import Space

POWER_OF_LINK = (1.0, 0.0, -1.0, 0.5, -0.5, 2.0)  # g(s) = s**power, with 0 for exp
ANCHORED_ITERATIONS = 5


def refit(batch: Batch, link: int, refiner: Refiner, space: Space, bars: Records) -> list[Candidate]:
    """Fit candidates of one new link, first to the target turned inside out, which needs no starting values."""
    heads = batch.heads
    settle(batch, space, False)
    heads["link"], heads["bar"] = IDENTITY, np.inf
    rules = refiner.rules._replace(linear=True, iterations=ANCHORED_ITERATIONS)
    refiner.refine(batch, place(_anchored(refiner.sample.whole, link), refiner.device), rules)
    heads["link"], heads["state"] = link, np.where(heads["state"] == DONE, ACTIVE, FAILED)
    return refiner.finish(batch, space, bars)


def relinked(source: Candidate, link: int, space: Space) -> Candidate:
    """Units for the same function under another link, but for their coefficients.

    To first order in the smaller units, ``(u + v)**q`` is ``u**q + q * u**(q - 1) * v``.
    """
    head, slots = np.array([source.head])[0], source.slots
    starts = np.flatnonzero(slots["feature"] == NONE)
    units = np.split(slots, starts[1:])
    old, new, main = POWER_OF_LINK[head["link"]], POWER_OF_LINK[link], units[np.abs(slots["value"][starts]).argmax()]
    if old and new and not (main["times"].any() or main["under"].any() or space.radial):
        units = [_times_power(unit, main, old / new - 1, space) for unit in units]
    if link == EXP and head["terms"] == len(units):
        units.append(slots[:1].copy())
        units[-1][["value", "offset"]] = 0.0
    slots = np.concatenate(units, dtype=SLOT)[: space.max_slots + 1]  # one too many is enough to be turned away
    head["link"], head["count"] = link, len(slots)
    return Candidate(np.inf, head, slots)


def _times_power(unit: Records, other: Records, power: float, space: Space) -> Records:
    """``unit * other**power``. Exponents stay held if they come out as whole numbers or halves."""
    places, count = {feature: j for j, feature in enumerate(unit["feature"].tolist())}, len(unit)
    product = np.concatenate([unit, other[1:]], dtype=SLOT)
    product["offset"][0] += power * other["offset"][0]
    for factor in other[1:]:
        if (j := places.get(factor["feature"], count)) == count:
            product[j], count = factor, count + 1
            product[j]["value"] = 0.0
        slot = product[j]
        slot["value"] += power * factor["value"]
        halves = 2 * slot["value"] / space.features[factor["feature"]]["scale"]
        slot["held"] &= factor["held"] and abs(halves - round(halves)) < 1e-9
    product = product[:count]
    return product[(product["row"] == NONE) | (np.abs(product["value"]) > 1e-9)]


def _anchored(rows: Rows, link: int) -> Rows:
    """The fit of g(s) to y, linearised at y itself: a weighted linear fit of s to the inverse of g at y."""
    y, power = np.exp(rows.target) if rows.log else rows.target, POWER_OF_LINK[link]
    usable = (y > 0) | (link == IDENTITY)
    y = np.where(usable, y, 1.0)
    with np.errstate(all="ignore"):
        s = y ** (1 / power) if power else np.log(y)
        slope = 1.0 if link == IDENTITY else abs(power) * y / s if power else y
    return Rows(rows.features, s, rows.weight * usable * slope / (y if rows.log else 1.0), False)
