"""What the formulas found so far say of the probe rows, taken together.

Beyond the data each formula goes its own way, and their median is far more often right than any one of them. It
becomes the probes' target, so that the search can look for one formula that behaves as they do together.
"""

from typing import NamedTuple

import numpy as np

from fewterms.kernels import arrays
from fewterms.kernels.layout import NONE, SLOT, Floats, Records, Rows
from fewterms.kernels.rowpass import FARTHEST
from fewterms.search.archive import Archive, Candidate
from fewterms.search.sample import Sample

VOTERS = 40  # of the best formulas; the front votes too, so that short formulas have a say
LEAST_SCATTER = 0.03  # the least variance of a probe's target, as a share of the real targets'


class Consensus(NamedTuple):
    """The probes' fields of the same names."""

    target: Floats
    weight: Floats


def consensus(archive: Archive, sample: Sample) -> Consensus:
    """The median vote at each probe, weighted by how closely the votes agree.

    Where they scatter more widely than the real targets do, it falls back towards the target of the nearest row.
    """
    voters = [*archive.ranked()[:VOTERS], *(one for one in archive.front() if one.head["terms"])]
    votes = np.vstack([_departures(voters, sample.probes), np.zeros(sample.probes.target.size)])
    median = np.nanmedian(votes, axis=0)
    scatter = (1.4826 * np.median(np.nan_to_num(np.abs(votes - median), nan=FARTHEST), axis=0)) ** 2
    trust = 1 / (1 + scatter / sample.variance)
    variance = trust * scatter + LEAST_SCATTER * sample.variance + archive.best.loss / sample.rows
    shape = sample.probes.target.shape
    return Consensus(sample.probes.target + (trust * median).reshape(shape), variance.reshape(shape) ** -0.5)


def _departures(voters: list[Candidate], probes: Rows) -> Floats:
    """How far each formula lies above the probes' targets; NaN where it is undefined."""
    heads: Records = np.array([one.head for one in voters])
    slots = np.zeros((len(voters), heads["count"].max()), SLOT)
    for row, one in zip(slots, voters, strict=True):
        row[: len(one.slots)] = one.slots
    slots["fitted"] = slots["feature"] == NONE  # the factors' derivatives are not needed
    parts = arrays.linearise(probes, heads, slots)
    return np.hstack([-part.error / part.weight for part in parts]).clip(-FARTHEST, FARTHEST)
