"""Numbers such as -999, which instruments write in place of a missing value."""

import re

import numpy as np
from numpy.typing import NDArray

NINES = re.compile(r"-9{3,}(\.9+)?|-99\.9+|9{3,}\.9+")  # no one measures exactly these, far from all else
DOUBTFUL = re.compile(r"-99|-[12]0{2,}|9{4,}")  # a temperature, a depth or a price could be one of these
FEWEST_STEPS = 10  # a gap is no wider than the steps between a column's values, if they are levels that someone set


def suspect_ends(numbers: NDArray[np.float64]) -> list[float]:
    """A column's lowest and highest number, if they are spelled as marks are."""
    ends = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    return [float(end) for end in ends if NINES.fullmatch(spelled(end)) or DOUBTFUL.fullmatch(spelled(end))]


def outlying(numbers: NDArray[np.float64]) -> dict[float, bool]:
    """Those ends of a column that look like marks and lie far from its other numbers, each with whether that is plain.

    Examples
    --------
    >>> outlying(np.array([3.0, -999, 4, 5])), outlying(np.array([-200.0, -100, 0, 100, -200]))
    ({-999.0: True}, {})
    """
    found = {}
    for end in suspect_ends(numbers):
        nines = bool(NINES.fullmatch(spelled(end)))
        rest = np.unique(numbers[(numbers != end) & np.isfinite(numbers)])
        if len(rest) and (nines or np.sum(numbers == end) > 1):
            gap, step = np.abs(rest - end).min(), np.median(np.diff(rest)) if len(rest) > 1 else 0
            if gap > abs(end) / 2 and (gap > FEWEST_STEPS * step or (nines and end < 0 <= rest[0])):
                found[end] = nines
    return found


def spelled(mark: float) -> str:
    return f"{mark:.15g}"
