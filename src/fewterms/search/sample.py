"""Rows made ready for the row pass: scaled, with repeats merged, groups in folds, and probes beside them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fewterms.kernels.layout import Rows, new_rows
from fewterms.model import Loss
from fewterms.model.data import Data
from fewterms.model.repeats import distinct_rows
from fewterms.search.factors import moments
from fewterms.search.features import Features
from fewterms.search.probes import probes_of

FOLDS = 12  # groups are held out in this many parts
CLASS_VALUES, CLASS_ROWS = 4, 10  # columns of so few values, with so many rows of each combination, make classes
LIGHTEST = 1e-100  # of the greatest weight: a row still has to weigh something to have a mean
TAME = 12.0  # in the target's standard deviations: how far a probe may be from its row, and how large a term


def target_scale(data: Data, loss: Loss) -> float:
    """The search fits ``y / scale``, which is near 1."""
    return float(np.exp(np.log(data.y).mean())) if loss.log else math.hypot(*moments(data.y)) or 1.0


def scaled_loss(loss: Loss, scale: float, repeats: float = 1.0) -> Loss:
    """The loss of ``y / scale``, where this many rows are worth one."""
    unit = (1.0 if loss.log else scale) * math.sqrt(repeats)
    return replace(loss, threshold=loss.threshold and loss.threshold / unit)


class Sample:
    """Training rows as the kernels read them. Weights add up to `rows`, the number of independent observations.

    Rows with the same inputs may share an error, so they count as one, with their mean as the target.
    """

    def __init__(self, data: Data, features: Features, loss: Loss, scale: float) -> None:
        columns = {features.names[index]: data.columns[features.names[index]] for index in features.columns}
        target, groups = loss.scale(data.y / scale), data.groups
        weight = np.ones(len(data)) if data.weights is None else np.maximum(data.weights / data.weights.max(), LIGHTEST)
        first, repeats = distinct_rows(columns, len(data))
        classes = len(first) < len(data) and _are_classes(columns, len(data) / len(first))
        if groups is not None and _is_same_partition(groups, repeats, first):
            groups, classes = None, False  # merged repeats are judged more sharply than groups, with no scatter within
        if groups is None and len(first) < len(data) and not classes:
            if loss.robust:  # a mean would hide a wild value among its repeats
                groups = repeats
            else:
                total = np.bincount(repeats, weight)
                target, weight = np.bincount(repeats, weight * target) / total, total
                columns = {name: values[first] for name, values in columns.items()}
        effects = {} if groups is None else {name: _design_effect(x, groups) for name, x in columns.items()}
        least = min(effects.values(), default=1.0)
        self.design_effects = {name: effect / least for name, effect in effects.items()}
        self.rows = max(1.0, len(target) / least)
        # A formula needs fewer parameters than distinct rows, but each class may have its own mean.
        self.most_parameters = max(1, len(first) - (not classes))
        self.variance = float(np.average((target - np.average(target, weights=weight)) ** 2, weights=weight))
        weight, loss = weight * (self.rows / weight.sum()), scaled_loss(loss, scale, least)

        def laid_out(rows: Any) -> Rows:
            chosen = {name: values[rows] for name, values in columns.items()}
            return new_rows(features.values(chosen), features.count, target[rows], weight[rows], loss)

        rng = np.random.default_rng(0)  # a formula's score depends on the data alone, so that a search can resume
        self.whole = laid_out(slice(None))
        self.folds = [] if groups is None else [laid_out(rows) for rows in _folds(groups, rng)]
        probes, near = probes_of(columns, len(target), rng)
        spread = math.sqrt(self.variance) + 1e-10
        finite = map(np.nan_to_num, features.values(probes))  # in a matrix product, even 0 times infinity would spread
        laid = new_rows(finite, features.count, target[near], np.full(len(near), (TAME * spread) ** -2), Loss(loss.log))
        self.probes = laid._replace(probes=True, tame=TAME * spread)


def _is_same_partition(groups: Any, repeats: Any, first: Any) -> bool:
    return len(np.unique(groups)) == len(first) and bool((groups == groups[first][repeats]).all())


def _are_classes(columns: Mapping[str, Any], repeats: float) -> bool:
    """Whether the distinct rows are classes that new rows will fall in too, not conditions measured several times."""
    numeric = [x for x in columns.values() if x.dtype != object]
    return not numeric or (repeats >= CLASS_ROWS and all(len(np.unique(x)) <= CLASS_VALUES for x in numeric))


def _design_effect(x: Any, groups: Any) -> float:
    """How many rows are worth one, for judging this column, if the rows of a group share their whole error.

    That is the group's size for a column that is constant within groups, and 1 for one that is not tied to them.
    """
    ranks = np.unique(x, return_inverse=True)[1].astype(float)
    ranks -= ranks.mean()
    return max(1.0, float((np.bincount(groups, ranks) ** 2).sum() / ((ranks**2).sum() or 1.0)))


def _folds(groups: Any, rng: np.random.Generator) -> list[Any]:
    """The rows of each fold. One group alone cannot be held out."""
    names, groups = np.unique(groups, return_inverse=True)
    fold = (rng.permutation(len(names)) % FOLDS)[groups]
    return [np.flatnonzero(fold == k) for k in np.unique(fold)] if len(names) > 1 else []
