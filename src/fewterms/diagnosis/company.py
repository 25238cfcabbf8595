"""Slips are scattered. Large errors that lie together are a peak, a step or a corner that the formula missed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import betainc

from fewterms.arrays import Floats
from fewterms.model.data import Data

ALIKE = 3.0  # errors within this factor of each other may have one cause
SAME = 0.3  # errors that differ by less than this share are taken for one
BY_CHANCE = 0.02  # how often scattered slips may pass for a feature of the data
TESTED_ROWS, OTHER_ROWS = 300, 3000  # the most of the accused, and of the rest, that are searched for neighbours
NEIGHBOURS = 3
CLOSE = 0.05  # of the inputs' ranks; a row this near to another should have nearly its target

Rows = NDArray[np.intp]


class Company(NamedTuple):
    """Masks over the accused rows."""

    excused: NDArray[np.bool_]
    surrounded: NDArray[np.bool_]  # by the same error, which is the firmest excuse


def in_company(accused: Rows, data: Data, used: Sequence[str], errors: Floats, predicted: Floats) -> Company:
    """Which of the rows `accused` err like their neighbours, or have their target borne out by a close, good row.

    Neighbours are sought along each column, among the groups, and in all the `used` columns at once.
    """
    rng = np.random.default_rng(0)
    order = rng.permutation(len(accused))
    accused, tested = accused[order], min(len(accused), TESTED_ROWS)
    others = np.setdiff1d(rng.choice(len(data), min(len(data), OTHER_ROWS), replace=False), accused)
    crowd = np.concatenate([accused[:tested], others])
    columns = [*data.columns.values(), *([] if data.groups is None else [data.groups])]
    axes = [_ranks(values[np.concatenate([crowd, accused[tested:]])], len(crowd), rng) for values in columns]
    joint = [axis for axis, name in zip(axes, data.columns, strict=False) if name in used]
    views = [[axis] for axis in axes] + [joint] * (len(joint) > 1)

    sizes = np.abs(errors)
    least = sizes[accused, None] / ALIKE
    found, surrounded = np.zeros((2, len(accused)), bool)
    chance = max(1, int((sizes[crowd] > least[:tested]).sum()) - tested) / tested / (len(crowd) - 1)
    for view in views:
        theirs = errors[crowd[_nearest(view, len(crowd), tested)[1]]]
        alike = np.abs(theirs) > least
        hits = alike[:tested, :2].sum() / 2  # neighbours tend to be mutual, so a row's nearest two make one trial
        if hits and betainc(hits, tested - hits + 1, chance) * len(views) < BY_CHANCE:  # the binomial's tail
            friends = alike.sum(axis=1)  # where most of the accused are alone, one friend may be chance
            surrounded |= (np.abs(theirs / errors[accused, None] - 1) < SAME).sum(axis=1) > 1
            found |= friends > (0 if np.mean(friends > 0) > 0.5 else 1)
    if found.mean() > 0.5:  # the formula is known to miss by this much
        found |= least[:, 0] < np.median(sizes[accused[found]])
    if joint:
        distances, places = _nearest(joint, len(crowd), tested)
        y = data.y[accused, None]
        borne_out = ALIKE * np.abs(data.y[crowd[places]] - y) < np.abs(predicted[accused, None] - y)
        found |= (borne_out & (places >= tested) & (distances < CLOSE)).any(axis=1)
    return Company(found[np.argsort(order)], surrounded[np.argsort(order)])


def _ranks(values: NDArray[Any], crowd: int, rng: np.random.Generator) -> Floats:
    """Values on a scale from 0 to 1, by the order of the distinct ones in the crowd, with ties broken by chance."""
    levels = np.unique(values[:crowd])
    return np.asarray((np.searchsorted(levels, values) + 1e-3 * rng.random(len(values))) / len(levels))


def _nearest(view: list[Floats], crowd: int, tested: int) -> tuple[Floats, Rows]:
    """Distances to the neighbours of the accused, and their places in the crowd. The `tested` are in it themselves."""
    points = np.column_stack(view)
    tree = KDTree(points[:crowd])
    own = tree.query(points[:tested], k=np.arange(2, NEIGHBOURS + 2))
    rest = tree.query(points[crowd:], k=NEIGHBOURS)
    return np.vstack([own[0], rest[0]]), np.vstack([own[1], rest[1]])
