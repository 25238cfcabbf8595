"""Run several methods on the same splits of a table."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track
from sklearn.utils import check_random_state

from fewterms.compare.contenders import DEFAULT_METHODS, contenders
from fewterms.compare.result import Comparison, MethodResult
from fewterms.compare.runs import SplitData, run, training_mean, weight_keyword
from fewterms.compare.scores import rmse
from fewterms.compare.splits import design
from fewterms.compare.verdict import differences, verdict
from fewterms.model.data import gather

MOST_REPEATS = 1000
EXACT = 1e-12  # of the target's size: errors below this are rounding, and say nothing about a method


def compare(
    X: Any,
    y: Any,
    methods: Any = DEFAULT_METHODS,
    *,
    forms: Any = (),
    split: str = "random",
    repeats: int = 10,
    test_size: float = 0.2,
    sample_weight: Any = None,
    groups: Any = None,
    margin: float = 0.1,
    settings: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    verbose: bool = False,
) -> Comparison:
    """Find out whether a formula is good enough for a table.

    Parameters
    ----------
    X, y
        As for an estimator's `fit`.
    sample_weight, groups : array, optional
        Weights count in the scores too. Each group, and each set of rows with the same inputs, is held out whole.
    methods : list, or dict by name
        "line", "quadratic", "boosting", the names that ``fewterms fit --method`` takes, or scikit-learn regressors.
    forms : list of str, or dict by name
        Formulas with free constants, such as ``"a*x**b"``, to stand beside the methods.
    split : str
        "random" draws a new split for each run. "largest:COLUMN" tests on a column's largest values, and "fixed" on
        one random part; their runs differ only in their seeds.
    repeats : int
        Runs of each method. There are never more random splits than rows, or groups, to split.
    test_size : float
        The share to test on.
    margin : float
        How much larger than the best other method's a formula's RMSE may be and still be good enough.
    settings : dict, optional
        Parameters for the methods that are given by name, such as ``{"effort": 3}``. Forms take only "loss".
    n_jobs : int, optional
        Runs at a time, as in joblib. The result is the same on any of its back ends.
    random_state : int, RandomState or None
        Fixes the splits, and the seed that each run gives its estimator.
    verbose : bool
        Show progress on standard error.

    Examples
    --------
    >>> x = np.linspace(1, 9, 40)[:, None]
    >>> result = compare(x, x[:, 0] ** 2, ["line", "quadratic"])
    >>> result.verdict.formula, round(result["quadratic"].summary("r2").worst, 6)
    ('quadratic', 1.0)
    """
    _check(repeats, test_size, margin)
    data = gather(X, y, sample_weight, groups)
    estimators = contenders(methods, forms, settings or {}, data)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    plan = design(data, split, repeats, test_size, rng)
    table, count = SplitData(data, plan.splits), len(plan.splits)
    seeds = rng.integers(2**31 - 1, size=count).tolist()

    tasks = [delayed(run)(table, i, estimator, seeds[i]) for i in range(count) for estimator in estimators.values()]
    finished = Parallel(n_jobs, return_as="generator")(tasks)
    console = Console(stderr=True)
    runs = list(track(finished, "Fitting", len(tasks), console=console, transient=True, disable=not verbose))
    results = tuple(
        MethodResult(
            name, tuple(runs[k :: len(estimators)]), data.weights is not None and not weight_keyword(estimator)
        )
        for k, (name, estimator) in enumerate(estimators.items())
    )

    floor = EXACT * (rmse(data.y, 0.0) or 1.0)
    parts = map(table.parts, range(count))
    mean_error = float(np.mean([rmse(test.y, training_mean(train), test.weights) for train, test in parts]))
    tests = differences(results, plan.test_to_train, floor)
    answer = verdict(results, tests, mean_error, floor, margin)
    if plan.test_to_train is None:
        answer = replace(answer, reason=f"{answer.reason} This holds for these test rows; other rows may differ.")
    return Comparison(data.target, len(data), plan.description, results, tests, answer)


def _check(repeats: Any, test_size: Any, margin: Any) -> None:
    if not isinstance(repeats, Integral) or not 2 <= int(repeats) <= MOST_REPEATS:
        raise ValueError(f"repeats must be a whole number from 2 to {MOST_REPEATS:,}, not {repeats!r}")
    if not isinstance(test_size, Real) or not 0 < float(test_size) < 1:
        raise ValueError(f"the test size must be a share between 0 and 1, not {test_size!r}")
    if not isinstance(margin, Real) or not 0 <= float(margin) < np.inf:
        raise ValueError(f"margin must be a share of 0 or more, such as 0.1, not {margin!r}")
