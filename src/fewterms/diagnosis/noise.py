"""Tell slips from the tail of the noise, by which account of the errors is shorter.

Noise follows Student's t, with any weight of tail from the normal's to Cauchy's. A slip is as likely in one decade
of size as in the next, and an account that has slips pays for saying which rows they are. So a wide tail is taken
for noise, and only errors that stand clear of it are slips. Lengths are in nats.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, gammaln

from fewterms.arrays import Floats
from fewterms.model.loss import spread

TAILS = {50.0: 0.0, 6.0: 0.0, 3.0: 1.0, 2.0: 2.0, 1.0: 3.0}  # degrees of freedom, and the charge for assuming them
SCALES = np.geomspace(0.5, 2, 11)  # of the noise, in spreads
LEAST_SPREADS = 6.0  # no smaller error is a slip
MOST_SHARE = 0.1  # of the rows can be slips: twice the one in twenty that is promised
CLUSTER = 3  # rows may stand out in a short table too, so that they can be seen to lie together
OVERWHELMING = 100.0  # a squared error this many times that of all the noise is a slip under any tail
SLIP_RANGE = 7.0  # natural logarithms over which the sizes of slips are spread, about three decades
PRESUMPTION = 4.0  # the charge for saying that a table has any slips
DOUBT = 1.0  # the charge for naming each row, since the last few may as well be the tail of the noise
HARMLESS_SHARE = 0.5  # slips that add less than this to the variance of the errors hardly move a fit,
BLATANT_SPREADS = 25.0  # so they are named only from this size
NOISE_ROWS = 4000  # stand for the rest of a long table


class Account(NamedTuple):
    slips: NDArray[np.intp]
    length: float


def account(errors: Floats, gross: NDArray[np.bool_], floor: float) -> Account:
    """The shortest account of these errors. Only the `gross` can be slips, and no noise is less than `floor`."""
    n, stride = len(errors), 1 + len(errors) // NOISE_ROWS
    unit = max(spread(errors[::stride]), floor)
    sizes = np.minimum(np.abs(errors) / unit, 1e100)
    rows = np.flatnonzero(gross & (sizes > LEAST_SPREADS))
    rows = rows[np.argsort(-sizes[rows], kind="stable")[: min(n // 5, max(CLUSTER, int(MOST_SHARE * n)))]]
    others = np.delete(sizes, rows)
    k = np.arange(len(rows) + 1)  # the largest k are slips
    naming = -betaln(k + 1, n - k + 1) - np.log(n + 1) + PRESUMPTION * (k > 0)
    as_slips = naming + np.append(0, np.cumsum(np.log(2 * SLIP_RANGE * sizes[rows])))
    lengths = np.full(len(k), np.inf)
    for freedom, charge in TAILS.items():
        rest = len(others) * _surprise(others[::stride], freedom).mean(axis=1, keepdims=True)
        as_noise = np.cumsum(np.hstack([rest, _surprise(sizes[rows[::-1]], freedom)]), axis=1)[:, ::-1]
        lengths = np.minimum(lengths, charge + as_slips + as_noise.min(axis=0))
    lengths[: np.count_nonzero(sizes[rows] ** 2 > OVERWHELMING * n)] = np.inf
    slips = rows[: np.argmin(lengths + DOUBT * k)]
    if (sizes[slips] ** 2).sum() < HARMLESS_SHARE * n:
        slips = slips[sizes[slips] > BLATANT_SPREADS]
    return Account(np.sort(slips), float(lengths.min() + n * np.log(unit)))


def _surprise(sizes: Floats, freedom: float) -> Floats:
    """Minus the logarithm of Student's density, at each of `SCALES`: shape (scales, sizes)."""
    constant = gammaln(freedom / 2) - gammaln((freedom + 1) / 2) + np.log(np.pi * freedom) / 2
    scales = SCALES[:, None]
    return np.asarray(constant + np.log(scales) + (freedom + 1) / 2 * np.log1p((sizes / scales) ** 2 / freedom))
