"""The ways in which a child can differ from its parent, and what the compiled edits need to know of a search."""

from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import Floats, Records
from fewterms.search.knobs import K

KEEP, DROP_FACTOR, DROP_UNIT, SNAP = range(4)

MOVE = np.dtype(
    [("factors", "i8"), ("units", "i8"), ("additions", "i8"), ("removal", "i8"), ("early", "?"), ("odds", "f8")],
    align=True,
)


def moves(radial: bool) -> Records:
    f, u = int(K["nf"]), int(K["nu_"])
    m = K.get("m", [.2,.1,.15,.12,.08,.08,.08,.08,.04,.04,.03])
    m = [v * K.get(f"m{i}", 1) for i, v in enumerate(m)]
    if radial:
        return _running(np.array([(0, u, 1, KEEP, False, .4), (0, u, 3, KEEP, False, .15), (0, u, 1, DROP_UNIT, False, .2), (0, u, 1, DROP_UNIT, True, .15), (0, 0, 0, DROP_UNIT, True, .1)], MOVE))
    return _running(np.array([
    (f, 0, 1, KEEP, False, m[0]),
    (f, 0, 4, KEEP, False, m[1]),
    (0, u, 1, KEEP, False, m[2]),
    (f, 0, 1, DROP_FACTOR, False, m[3]),
    (f, 0, 2, DROP_FACTOR, True, m[4]),
    (0, u, 1, DROP_UNIT, False, m[5]),
    (f // 2, u, 3, DROP_UNIT, True, m[6]),
    (f // 2, u, 3, KEEP, False, m[7]),
    (0, 0, 0, DROP_FACTOR, True, m[8]),
    (0, 0, 0, DROP_UNIT, True, m[9]),
    (0, 0, 0, SNAP, True, m[10]),
], MOVE))


def _running(table: Records) -> Records:
    table["odds"] = table["odds"].cumsum()
    return table


class Space(NamedTuple):
    """The formulas that a search may reach, and what each part of one costs."""

    features: Records  # of `features.FEATURE`, sorted by column
    odds: Floats  # running total of each feature's chance to be proposed
    peaks: Records  # rows where the best formula is furthest off, to place bells at
    donors: Records  # slots of other good formulas, whose units a child may take
    moves: Records
    max_terms: int
    max_parameters: int
    max_slots: int
    max_inputs: int  # in one term
    intercept: bool  # is allowed
    positive_coefficients: bool
    positive_prediction: bool
    whole_exponents: bool
    radial: float  # the share of new units that are radial
    fit_charge: float  # on the criterion, for each free number
    pick_charge: float  # for each choice of a factor or a term
    k: Floats
