"""RBFRegressor on the engineering tables, beside K-means with as many centres, a tuned SVR and RBFInterpolator.

python benchmarks/rbf_tables.py data/engineering
"""

import argparse
import itertools
import time

import numpy as np
import pandas as pd
from peers import mse, timed
from scipy.interpolate import RBFInterpolator
from scipy.stats import gmean
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from splits import SEEDS, random_split, tables
from threadpoolctl import threadpool_limits

import fewterms as ft

# Both peers are tuned on one split of the training rows, and then refitted to them all.
TUNING_ROWS, VALIDATION_SHARE = 1000, 0.25
SVR_GRID = {"C": (1, 10, 100), "gamma": (0.2, 1, 5), "epsilon": (0.01, 0.1)}
INTERPOLATOR_GRID = {"kernel": ("linear", "thin_plate_spline", "cubic"), "smoothing": (1e-3, 0.1, 1, 10, 100)}


def svr(Z, t, C, gamma, epsilon):
    machine = SVR(C=C, gamma=gamma / Z.shape[1], epsilon=epsilon).fit(Z, t)
    return machine.predict, len(machine.support_)


def interpolator(Z, t, kernel, smoothing):
    return RBFInterpolator(Z, t, kernel=kernel, smoothing=smoothing), len(Z)


def tuned(fit, grid, X, y):
    """The predictor and the number of centres at the grid's best point, on standardised columns that vary."""
    varying = np.ptp(X, axis=0) > 0
    scaler = StandardScaler().fit(X[:, varying])
    Z, t = scaler.transform(X[:, varying]), (y - y.mean()) / y.std()
    end = min(len(y), TUNING_ROWS)
    held = round(VALIDATION_SHARE * end)

    def validation_error(setting):
        try:
            return mse(fit(Z[held:end], t[held:end], **setting)[0](Z[:held]), t[:held])
        except np.linalg.LinAlgError:  # a kernel's linear tail is singular where columns are dependent
            return np.inf

    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    predict, centres = fit(Z, t, **min(settings, key=validation_error))
    return lambda new: y.mean() + y.std() * predict(scaler.transform(new[:, varying])), centres


def network(estimator, X, y):
    estimator.fit(X, y)
    return estimator.predict, len(estimator.model_.terms)


def measure(train, X_test, y_test):
    start = time.process_time()
    predict, centres = train()
    seconds = time.process_time() - start
    error = mse(predict(X_test), y_test)
    return {"mse": error, "centres": centres, "fit": seconds, "predict": timed(predict, X_test) / len(y_test)}


def compare(X, y, X_test, y_test, seed):
    ours = measure(lambda: network(ft.RBFRegressor(loss="squared", random_state=seed), X, y), X_test, y_test)
    hybrid = ft.classic.KMeansRBFRegressor(max(ours["centres"], 1), random_state=seed)
    return {
        "RBFRegressor": ours,
        "K-means": measure(lambda: network(hybrid, X, y), X_test, y_test),
        "SVR": measure(lambda: tuned(svr, SVR_GRID, X, y), X_test, y_test),
        "RBFInterpolator": measure(lambda: tuned(interpolator, INTERPOLATOR_GRID, X, y), X_test, y_test),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--only", nargs="+", default=(), help="parts of the names of the tables to run")
    parser.add_argument("--seeds", type=int, default=3, help="how many")
    options = parser.parse_args()
    warm_up = np.random.default_rng(0).random((50, 2))
    methods = list(compare(warm_up, warm_up.prod(axis=1), warm_up, warm_up.prod(axis=1), 0))
    print("| test MSE, centres |", " | ".join(methods), "|\n" + "| --- " * (len(methods) + 1) + "|")
    medians = {}
    for name, X, y in tables(options.folder, options.only):
        runs = [pd.DataFrame(compare(*random_split(X, y, seed), seed)).T for seed in SEEDS[: options.seeds]]
        medians[name] = pd.concat(runs).groupby(level=0, sort=False).median()
        cells = (f"{row.mse:.3g}, {row.centres:.0f}" for row in medians[name].itertuples())
        print(f"| {name} |", " | ".join(cells), "|", flush=True)

    means = pd.concat(medians).groupby(level=1, sort=False).agg(gmean)
    print("\n| geometric means | RBFRegressor's MSE over this | centres | CPU s a fit | µs a predicted row |")
    print("| --- " * 5 + "|")
    for row in means.itertuples():
        ratio = means.mse["RBFRegressor"] / row.mse
        print(f"| {row.Index} | {ratio:.2f} | {row.centres:.0f} | {row.fit:.2f} | {1e6 * row.predict:.1f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
