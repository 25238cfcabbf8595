"""The choice on a table of many small effects, none of which can pay its way alone.

The criterion's charges keep a law clean, and leave such effects out. Lower charges would let luck in with them. But
lucky formulas differ from each other, so an average over many keeps the effects and loses the luck.
"""

import math
from collections.abc import Sequence

import numpy as np

from fewterms.kernels.layout import NONE
from fewterms.search.archive import Candidate
from fewterms.search.evaluated import evaluated
from fewterms.search.sample import Sample
from fewterms.search.space import Space

EVIDENCE = 1.5  # times the log of the factors on offer: the most that luck gains when size is free
ODDS_CHARGE = 4.0  # for a column that the best formula lacks, on the log of the odds that it leaves a column out
MEMBERS = 60  # of the average
PRICE_SHARE, TEMPERATURE = 0.25, 8.0  # they weigh as exp(-criterion / TEMPERATURE), at this share of their price
THRIFT = 0.05  # the share of its charges that a formula still pays, beside its distance from the average


def nearest_the_average(ranked: Sequence[Candidate], sample: Sample, space: Space) -> Candidate | None:
    """The formula that is nearest to a weighted average of them all; None if the best leaves nothing to find."""
    if not ranked[0].head["terms"] or space.radial == 1:
        return None
    heads, criteria = np.array([one.head for one in ranked]), np.array([one.criterion for one in ranked])
    novelty = _novelty(ranked, space)
    free = criteria + novelty - heads["price"]
    if free[0] - free.min() <= EVIDENCE * math.log(len(space.features) + 1):
        return None
    lenient = free + PRICE_SHARE * heads["price"]
    members = np.argsort(lenient, kind="stable")[:MEMBERS]
    errors = np.array([evaluated(ranked[k], sample.whole).error for k in members])
    errors -= np.average(errors, axis=0, weights=np.exp((lenient.min() - lenient[members]) / TEMPERATURE))
    distances = (errors**2).sum(axis=1) * sample.rows / ranked[0].head["held_out"]
    return ranked[members[(distances + (novelty + THRIFT * (heads["cost"] + heads["risk"]))[members]).argmin()]]


def _novelty(ranked: Sequence[Candidate], space: Space) -> list[float]:
    """Charges for further columns. Where most columns matter the rest may well, and where few do they will not."""
    columns = space.features["column"]
    used = [set(columns[one.slots["feature"][one.slots["feature"] != NONE]].tolist()) - {NONE} for one in ranked]
    odds = len(set(columns.tolist()) - {NONE} - used[0]) / max(1, len(used[0]))
    return [ODDS_CHARGE * math.log(max(1.0, odds)) * len(own - used[0]) for own in used]
