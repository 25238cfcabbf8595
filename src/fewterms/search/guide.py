"""Aim the proposals at the rows and the columns where the best formula's errors are."""

import numpy as np

from fewterms.kernels import arrays
from fewterms.kernels.layout import NONE
from fewterms.search.archive import Candidate
from fewterms.search.knobs import K
from fewterms.search.space import Space
from fewterms.search.sample import Sample

PEAKS = 256
WIDE = 12  # with fewer columns than this, blind proposals cover them all soon enough


def guided(space: Space, best: Candidate, sample: Sample, rng: np.random.Generator) -> Space:
    rows, features = sample.whole, space.features
    parts = list(arrays.linearise(rows, np.array([best.head]), best.slots[None]))
    residual = np.nan_to_num(np.concatenate([part.residual[0] for part in parts]))
    errors = residual**2 + 1e-300 * rows.weight.ravel()
    peaks = np.searchsorted(errors.cumsum(), rng.random(PEAKS) * errors.sum()).clip(max=len(errors) - 1)
    if features["column"].max() < K.get("wide", WIDE):
        return space._replace(peaks=peaks)
    # A score test of every feature as a new factor of every unit, taking the feature as unrelated to the formula.
    leads = (best.slots["feature"] == NONE)[best.slots["fitted"]]
    units = np.concatenate([part.columns[0, leads] for part in parts], axis=1)
    pulls = np.vstack([units, rows.weight.ravel()]) * residual
    pulls /= np.sqrt((pulls**2).sum(axis=1, keepdims=True)) + 1e-300
    tests = (rows.features @ pulls.reshape(len(pulls), *rows.target.shape).transpose(1, 2, 0)).sum(axis=0) ** 2
    evidence = np.nan_to_num(tests).max(axis=1)[np.where(features["row"] == NONE, features["gate"], features["row"])]
    by_column = np.zeros(features["column"].max() + 1)
    np.maximum.at(by_column, features["column"], evidence)
    blind = features["odds"]
    aimed = blind * by_column[features["column"]].clip(max=100) ** 3
    odds = blind / (blind.sum() or 1) + K.get("aim", 1) * aimed / (aimed.sum() or 1)
    return space._replace(peaks=peaks, odds=odds.cumsum())
