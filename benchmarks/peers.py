"""The other tools that fewterms is measured against, each on one thread."""

import time
from typing import NamedTuple

import numpy as np
from lightgbm import LGBMRegressor
from pyoperon.sklearn import SymbolicRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler


class Outcome(NamedTuple):
    """One fit: its test error, the CPU seconds it took and the numbers it fitted."""

    mse: float
    seconds: float
    parameters: int


def mse(predicted, observed):
    """Mean squared error; a prediction that is not finite is the worst result."""
    error = float(np.mean((predicted - observed) ** 2))
    return error if np.isfinite(error) else np.inf


def timed(call, *args):
    """The CPU seconds that a call takes."""
    start = time.process_time()
    call(*args)
    return time.process_time() - start


def operon(X, y, X_test, y_test, seed, evaluations=500_000, max_seconds=None):
    scaler = StandardScaler().fit(X)
    Z, t = scaler.transform(X), (y - y.mean()) / y.std()
    forest = RandomForestRegressor(50, oob_score=True, random_state=seed)
    noise = 0.7 * mse(forest.fit(Z[:20_000], t[:20_000]).oob_prediction_, t[:20_000]) ** 0.5
    search = SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,exp,sin,constant,variable",
        objectives=["r2", "length"],
        max_length=50,
        population_size=500,
        pool_size=500,
        tournament_size=3,
        optimizer_iterations=5,
        max_evaluations=evaluations,
        generations=10**6,
        max_time=max_seconds,
        model_selection_criterion="minimum_description_length",
        uncertainty=[noise],
        n_threads=1,
        random_state=seed,
    )
    seconds = timed(search.fit, np.asfortranarray(Z), t)
    predicted = y.mean() + y.std() * search.predict(np.asfortranarray(scaler.transform(X_test)))
    return Outcome(mse(predicted, y_test), seconds, search.model_.CoefficientsCount)


def lightgbm(X, y, X_test, y_test, seed):
    trees = LGBMRegressor(
        n_estimators=400, learning_rate=0.05, min_child_samples=10, n_jobs=1, random_state=seed, verbose=-1
    )
    seconds = timed(trees.fit, X, y)
    leaves = sum(tree["num_leaves"] for tree in trees.booster_.dump_model()["tree_info"])
    return Outcome(mse(trees.booster_.predict(X_test), y_test), seconds, leaves)
