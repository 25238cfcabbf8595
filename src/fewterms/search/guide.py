"""Aim the proposals: at the rows and columns where the best formula's errors are, and at other formulas' units."""

import numpy as np

from fewterms.kernels.layout import NONE, SLOT, Floats, Records, Rows
from fewterms.search.archive import Archive
from fewterms.search.evaluated import evaluated
from fewterms.search.sample import Sample
from fewterms.search.space import Space

PEAKS, DONORS = 256, 8
WIDE = 12  # with fewer columns than this, blind proposals cover them all soon enough
DECISIVE = 100.0  # a larger score test makes a column no more likely, or the first would take every proposal


def guided(space: Space, archive: Archive, sample: Sample, rng: np.random.Generator) -> Space:
    best, rows, others = archive.best, sample.whole, list(archive)
    _, residual, units = evaluated(best, rows)
    residual = np.nan_to_num(residual)
    errors = (residual**2 + 1e-300 * rows.weight.ravel()).cumsum()
    space = space._replace(
        peaks=np.searchsorted(errors, rng.random(PEAKS) * errors[-1]).clip(max=len(errors) - 1),
        donors=np.concatenate([others[k].slots for k in rng.integers(len(others), size=DONORS)], dtype=SLOT),
    )
    if space.features["column"].max() < WIDE or space.radial == 1:
        return space
    blind = space.features["odds"]
    aimed = blind * _evidence(space.features, rows, np.vstack([units, rows.weight.ravel()]) * residual) ** 3
    return space._replace(odds=(blind / blind.sum() + aimed / (aimed.sum() or 1)).cumsum())


def _evidence(features: Records, rows: Rows, pulls: Floats) -> Floats:
    """For each feature, its column's best score test as a new factor of any unit, taken as unrelated to the formula."""
    pulls = pulls / (np.sqrt((pulls**2).sum(axis=1, keepdims=True)) + 1e-300)
    tests = (rows.features @ pulls.reshape(len(pulls), *rows.target.shape).transpose(1, 2, 0)).sum(axis=0) ** 2
    by_feature = np.nan_to_num(tests).max(axis=1)[np.where(features["row"] == NONE, features["gate"], features["row"])]
    by_column = np.zeros(features["column"].max() + 2)  # the radius has the last
    np.maximum.at(by_column, features["column"], by_feature * ~features["under"])
    return by_column[features["column"]].clip(max=DECISIVE)
