"""The ways in which a child can differ from its parent."""

from typing import Any

import numpy as np

from fewterms.kernels.layout import Records

_REMOVALS: Any = np.arange(4)  # for NumPy's integers Numba compiles a function once, and not once for each value
KEEP, DROP_FACTOR, DROP_UNIT, SNAP = _REMOVALS

MOVE = np.dtype(
    [
        ("factors", "i8"),  # trial factors on offer
        ("units", "i8"),  # trial units on offer
        ("additions", "i8"),  # the most to take: the first in any case, the others if they pay
        ("removal", "i8"),  # one is made in any case
        ("early", "?"),  # before the additions, so that they fill the gap
        ("odds", "f8"),  # as a running total
    ],
    align=True,
)


def _table(*moves: tuple[int, int, int, int, bool, float]) -> Records:
    table = np.array(list(moves), MOVE)
    table["odds"] = table["odds"].cumsum()
    return table


MIXED = _table(
    (16, 0, 1, KEEP, False, 20),
    (16, 0, 4, KEEP, False, 7),
    (0, 16, 1, KEEP, False, 15),
    (8, 16, 3, KEEP, False, 8),
    (16, 0, 1, DROP_FACTOR, False, 24),
    (16, 0, 2, DROP_FACTOR, True, 16),
    (0, 16, 1, DROP_UNIT, False, 8),
    (8, 16, 3, DROP_UNIT, True, 16),
    (0, 0, 0, DROP_FACTOR, True, 4),
    (0, 0, 0, DROP_UNIT, True, 4),
    (0, 0, 0, SNAP, True, 3),
)
WHOLE_UNITS = _table(  # a radial unit has all its factors or none
    (0, 16, 1, KEEP, False, 35),
    (0, 16, 3, KEEP, False, 25),
    (0, 16, 1, DROP_UNIT, False, 15),
    (0, 16, 1, DROP_UNIT, True, 15),
    (0, 0, 0, DROP_UNIT, True, 10),
)
SIMPLIFYING = _table((0, 0, 0, DROP_FACTOR, True, 1), (0, 0, 0, DROP_UNIT, True, 1), (0, 0, 0, SNAP, True, 2))
MOST_TRIAL_FACTORS, MOST_TRIAL_UNITS = int(MIXED["factors"].max()), int(MIXED["units"].max())
