"""Rows made ready for the row pass: scaled, with repeats merged, groups in folds, and probes beside them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewterms.kernels.layout import Floats, Rows, new_rows
from fewterms.model import Loss
from fewterms.model.data import Data
from fewterms.model.repeats import distinct_rows
from fewterms.search.factors import is_geometric, moments
from fewterms.search.features import Features
from fewterms.search.knobs import K

FOLDS = 12  # groups are held out in this many parts


def target_scale(data: Data, loss: Loss) -> float:
    """The search fits ``y / scale``, which is near 1."""
    return float(np.exp(np.log(data.y).mean())) if loss.log else math.hypot(*moments(data.y)) or 1.0


class Sample:
    """Training rows as the kernels read them. Weights add up to `rows`, the number of independent observations."""

    def __init__(self, data: Data, features: Features, loss: Loss, scale: float) -> None:
        columns = {features.names[index]: data.columns[features.names[index]] for index in features.columns}
        target = loss.scale(data.y / scale)
        weight = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
        groups = data.groups
        first, repeats = distinct_rows(columns, len(data))
        self.distinct = len(first)
        if groups is None and len(first) < len(data) and not _are_classes(columns, len(data) / len(first)):
            if loss.huber:  # a mean would hide a wild value among its repeats
                groups = repeats
            else:
                total = np.bincount(repeats, weight)
                target, weight = np.bincount(repeats, weight * target) / total, total
                columns = {name: values[first] for name, values in columns.items()}
        effects = {} if groups is None else {name: _design_effect(x, groups) for name, x in columns.items()}
        least = min(effects.values(), default=1.0)
        self.design_effects = {name: effect / least for name, effect in effects.items()}
        self.rows = max(1.0, len(target) / least)
        weight = weight * (self.rows / weight.sum())
        mean = float(np.average(target, weights=weight))
        self.variance = float(np.average((target - mean) ** 2, weights=weight))
        threshold = np.inf if loss.threshold is None else loss.threshold / (1.0 if loss.log else scale) / math.sqrt(least)

        def laid_out(rows: Any) -> Rows:
            chosen = {name: values[rows] for name, values in columns.items()}
            return new_rows(features.values(chosen), features.count, target[rows], weight[rows], loss.log, threshold)

        self.whole = laid_out(slice(None))
        rng = np.random.default_rng(0)  # a formula's score depends on the data alone, so that a search can resume
        self.folds = [] if groups is None else [laid_out(rows) for rows in _folds(groups, rng)]
        probes, near = _probes(columns, len(target), rng)
        count = len(near)
        self.probes = new_rows(features.values(probes), features.count, target[near], np.full(count, 1 / (K.get("span", 2) ** 2 * self.variance + 1e-20)), loss.log, np.inf)._replace(probes=True)


def _are_classes(columns: Mapping[str, Any], repeats: float) -> bool:
    """Whether the distinct rows are classes that new rows will fall in too, not conditions measured several times."""
    if all(x.dtype == object for x in columns.values()):
        return True
    return repeats >= 10 and all(x.dtype == object or len(np.unique(x)) <= 4 for x in columns.values())


def _design_effect(x: Any, groups: Any) -> float:
    """How many rows are worth one, for judging this column, if the rows of a group share their whole error.

    That is the group's size for a column that is constant within groups, and 1 for one that is not tied to them.
    """
    ranks = np.unique(x, return_inverse=True)[1].astype(float)
    ranks -= ranks.mean()
    return max(1.0, float((np.bincount(groups, ranks) ** 2).sum() / ((ranks**2).sum() or 1.0)))


def _folds(groups: Any, rng: np.random.Generator) -> list[Any]:
    names, groups = np.unique(groups, return_inverse=True)
    fold = (rng.permutation(len(names)) % FOLDS)[groups]
    return [np.flatnonzero(fold == k) for k in np.unique(fold)]


def _probes(columns: Mapping[str, Any], rows: int, rng: np.random.Generator) -> tuple[dict[str, Any], Any]:
    """Inputs such as the next table might hold, and the row that each starts from.

    Most lie on the line through two rows, between them or beyond; the rest take one column past its range.
    """
    count, probes = 16 * int(np.clip(rows * K.get("pshare", .25), K.get("pmin", 128), 512) // 16), {}
    near, far = rng.integers(rows, size=(2, count))
    ends = [end(x) for x in columns.values() if x.dtype != object for end in (np.argmin, np.argmax)]
    if ends:
        near[: count // 4] = np.resize(rng.permutation(ends), count // 4)
    reach = rng.uniform(-0.5, K["reach"], count)
    pushed = np.where(rng.random(count) < K.get("push", 0.3), rng.permutation(count) % max(1, len(columns)), -1)
    reach[pushed >= 0] = 0
    for index, (name, x) in enumerate(columns.items()):
        if x.dtype == object or not ((x > x.min()) & (x < x.max())).any():
            probes[name] = np.where(rng.random(count) < 0.2, x[far], x[near])
            continue
        low, high, own = x.min(), x.max(), pushed == index
        up = rng.random(count) < 0.5
        a, b = np.where(own, np.where(up, high, low), x[near]), np.where(own, np.where(up, low, high), x[far])
        t = np.where(own, rng.uniform(0, K.get("preach", 0.6), count), reach)
        with np.errstate(all="ignore"):
            values = a + t * (a - b)
            if low > 0:
                geometric = a * (a / b) ** t
                values = geometric if is_geometric(x) else np.where(values < a, np.maximum(values, geometric), values)
        probes[name] = np.maximum(values, 0) if low == 0 else values
    return probes, near
