"""How often a search chooses each input when the rows change."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from fewterms.base import ModelRegressor
from fewterms.model import Model, text
from fewterms.model.data import Data, gather
from fewterms.model.layout import Document, Table
from fewterms.model.repeats import distinct_rows

MOST_SETS = 5  # of inputs that the text lists
FEWEST_UNITS = 4


@dataclass(frozen=True, repr=False)
class Stability(Document):
    """The result of `stability`. It prints as text, shows as tables in a notebook, and has `to_dict`."""

    inputs: dict[str, float]  # the share of fits that used each column, the most used first
    sets: dict[tuple[str, ...], float]  # the share that used exactly these columns
    models: tuple[Model, ...]

    def to_dict(self) -> dict[str, Any]:
        """The same as plain data that JSON can hold."""
        return {
            "inputs": dict(self.inputs),
            "sets": [{"inputs": list(names), "share": share} for names, share in self.sets.items()],
            "formulas": [str(model) for model in self.models],
        }

    def parts(self) -> Iterator[str | Table]:
        yield f"{len(self.models)} fits, each to a different part of the rows."
        chosen = [(text.name(name), f"{share:.0%}") for name, share in self.inputs.items() if share]
        never = len(self.inputs) - len(chosen)
        yield Table(("input", "chosen"), chosen + [(f"({never:,} more)", "0%")] * (never > 0))
        sets = [(", ".join(map(text.name, names)) or "(none)", f"{share:.0%}") for names, share in self.sets.items()]
        yield Table(("inputs together", "chosen"), sets[:MOST_SETS])


def stability(
    estimator: ModelRegressor,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    resamples: int = 20,
    share: float = 0.7,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Stability:
    """Fit an estimator to random parts of a table, and count how often each input is chosen.

    Parts are drawn without replacement, because a search takes a repeated row for a confirmed one. Groups, or
    else rows with the same inputs, are drawn whole.

    Parameters
    ----------
    estimator : any fewterms estimator
        It is copied, and each copy gets a seed of its own.
    X, y
        As for its `fit`.
    sample_weight, groups : array, optional
        Likewise.
    resamples : int
        How many fits to make.
    share : float
        The share of the rows, or groups, in each fit.
    n_jobs : int, optional
        How many fits run at once. The result does not depend on it.
    random_state : int, optional
        The seed of the draws.

    Examples
    --------
    >>> from fewterms import FormulaRegressor
    >>> X = np.random.default_rng(0).uniform(1, 5, (60, 2))
    >>> stability(FormulaRegressor(max_terms=1, effort=0.2), X, 3 * X[:, 0] ** 2, resamples=3).inputs
    {'x0': 1.0, 'x1': 0.0}
    """
    if not isinstance(estimator, ModelRegressor):
        raise ValueError(f"stability needs a fewterms estimator, such as FormulaRegressor(), not {estimator!r}")
    if not isinstance(resamples, int | np.integer) or resamples < 1:
        raise ValueError(f"resamples must be a whole number from 1 up, not {resamples!r}")
    if not 0 < share < 1:
        raise ValueError(f"share must lie between 0 and 1, not {share!r}")
    estimator._validate_params()
    data = gather(X, y, sample_weight, groups)
    units = distinct_rows(data.columns, len(data)).codes if data.groups is None else data.groups
    if len(distinct := np.unique(units)) < FEWEST_UNITS:
        kind = "distinct rows" if data.groups is None else "groups"
        raise ValueError(f"resampling needs at least {FEWEST_UNITS} {kind}, and this table has {len(distinct)}")
    size, rng = int(np.clip(round(share * len(distinct)), 2, len(distinct) - 1)), np.random.default_rng(random_state)
    draws = ((np.isin(units, rng.choice(distinct, size, replace=False)), rng.integers(2**31)) for _ in range(resamples))
    models = Parallel(n_jobs, prefer="threads")(delayed(_fit)(estimator, data, *draw) for draw in draws)
    sets = Counter(tuple(column.name for column in model.used) for model in models)
    counts = Counter(dict.fromkeys(data.columns, 0))
    counts.update(name for names in sets.elements() for name in names)
    return Stability(
        {name: count / resamples for name, count in counts.most_common()},
        {names: count / resamples for names, count in sets.most_common()},
        tuple(models),
    )


def _fit(estimator: ModelRegressor, data: Data, rows: Any, seed: int) -> Model:
    # A copy must neither resume from the user's checkpoint nor write over it.
    own = {"random_state": int(seed), "checkpoint": None, "warm_start": False, "verbose": False}
    copy = clone(estimator).set_params(**{name: own[name] for name in own.keys() & estimator.get_params().keys()})
    return copy._fit_and_store(data.take(rows).described()).model_
