"""One candidate's errors row by row, where the search's other steps need only their sums."""

from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import NONE, Floats, Rows
from fewterms.kernels.rowpass import ERRORS, fill_blocks
from fewterms.search.archive import Candidate


class Evaluated(NamedTuple):
    """A formula on some rows. All are weighted, and the last two are reweighted under a robust loss."""

    error: Floats  # (rows,)
    residual: Floats  # (rows,)
    units: Floats  # (units, rows): the derivatives by their coefficients


def evaluated(candidate: Candidate, rows: Rows) -> Evaluated:
    slots, units = candidate.slots.copy(), candidate.head["units"]
    slots["fitted"] = slots["feature"] == NONE
    blocks = np.empty((len(rows.target), units + 1 - ERRORS, rows.target.shape[1]))
    fill_blocks(rows, np.array([candidate.head]), slots, blocks)
    joined = blocks.transpose(1, 0, 2).reshape(blocks.shape[1], -1)
    return Evaluated(joined[ERRORS], joined[units], joined[:units])
