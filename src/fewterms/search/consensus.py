"""What the formulas found so far say of the probe rows, taken together.

Beyond the data each formula goes its own way, and their median is far more often right than any one of them. It
becomes the probes' target, so that the search can look for one formula that behaves as they do together.
"""

from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import Floats
from fewterms.kernels.rowpass import FARTHEST
from fewterms.model.loss import SD_PER_MEDIAN
from fewterms.search.archive import Archive
from fewterms.search.evaluated import evaluated
from fewterms.search.sample import Sample

VOTERS = 50  # of the best formulas; the front votes too, so that short formulas have a say
LEAST_SCATTER, NOISES = 0.03, 10.0  # add to the variance of a probe's target: times the real targets', and the errors'


class Consensus(NamedTuple):
    """New targets and weights for the probes whose own targets, those of their nearest rows, are `nearest`."""

    nearest: Floats
    target: Floats
    weight: Floats


def consensus(archive: Archive, sample: Sample) -> Consensus:
    """The median vote at each probe, weighted by how closely the votes agree.

    Where they scatter more widely than the real targets do, it falls back towards the target of the nearest row.
    """
    voters = [*archive.ranked()[:VOTERS], *(one for one in archive.front() if one.head["terms"])]
    votes = np.array([evaluated(one, sample.probes).error for one in voters]) / -sample.probes.weight.ravel()
    votes = np.vstack([votes.clip(-FARTHEST, FARTHEST), np.zeros(votes.shape[1])])  # the nearest row votes too
    median = np.nanmedian(votes, axis=0)  # as a distance above that row
    scatter = (SD_PER_MEDIAN * np.median(np.nan_to_num(np.abs(votes - median), nan=FARTHEST), axis=0)) ** 2
    spread = sample.variance + 1e-20
    trust = spread / (spread + scatter)
    variance = trust * scatter + LEAST_SCATTER * spread + NOISES * archive.best.loss / sample.rows
    nearest = sample.probes.target
    return Consensus(
        nearest, nearest + (trust * median).reshape(nearest.shape), variance.reshape(nearest.shape) ** -0.5
    )
