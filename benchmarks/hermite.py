"""Figures 3 and 4 of the RBF paper: test error and centres against noise, on simulated Hermite data.

python benchmarks/hermite.py --figure docs/images/hermite.png
python benchmarks/hermite.py --methods rols search --seeds 10
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import fewterms as ft
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.space import embed
from fewterms.datasets import hermite
from fewterms.model.data import gather

ROWS = 40
NOISE_VARIANCES = (0.0001, 0.001, 0.01, 0.1)
KMEANS_CENTRES = 8  # the best of 6, 8, 10, 15 and 20 on seeds 100 to 129
METHODS = {
    "kmeans": ("K-means", lambda seed: ft.classic.KMeansRBFRegressor(KMEANS_CENTRES, random_state=seed)),
    "ranekf": ("RAN-EKF", lambda seed: ft.classic.RANEKFRegressor(random_state=seed)),
    "rols": ("ROLS", lambda seed: ft.classic.ROLSRegressor(random_state=seed)),
    "rols0": ("ROLS, no bias", lambda seed: ft.classic.ROLSRegressor(fit_intercept=False, random_state=seed)),
    "genetic": ("genetic", lambda seed: ft.classic.GeneticRBFRegressor(random_state=seed)),
    "search": ("RBFRegressor", lambda seed: ft.RBFRegressor(loss="squared", random_state=seed)),
}


def fits(method, seeds):
    name, make = METHODS[method]
    make(0).fit(*hermite(ROWS, 0.01, 0)[:2])  # warm-up
    for variance in NOISE_VARIANCES:
        for seed in seeds:
            X, y, X_test, y_test = hermite(ROWS, variance, seed)
            start = time.process_time()
            estimator = make(seed).fit(X, y)
            seconds = time.process_time() - start
            rmse = np.sqrt(np.mean((estimator.predict(X_test) - y_test) ** 2))
            yield name, variance, rmse, len(estimator.model_.terms), seconds


def table(means):
    """Mean test RMSE and centres, and then both over those of ROLS."""
    names = means.index.unique("method")
    print("| noise variance |", " | ".join(map(str, NOISE_VARIANCES)), "| CPU s a fit |")
    print("| --- " * (len(NOISE_VARIANCES) + 2) + "|")
    for name in names:
        cells = (f"{row.rmse:.4f}, {row.centres:.1f}" for row in means.loc[name].itertuples())
        print(f"| {name} |", " | ".join(cells), f"| {means.loc[name].seconds.mean():.3f} |")
    for name, peer in product(*map(names.intersection, (["genetic", "RBFRegressor"], ["ROLS", "ROLS, no bias"]))):
        ratios = means.loc[name] / means.loc[peer]
        print(f"| {name} / {peer} |", " | ".join(f"{r.rmse:.2f}, {r.centres:.2f}" for r in ratios.itertuples()), "| |")


def figure(means, seeds, path):
    drawing = Figure(figsize=(10, 4), layout="constrained")
    errors, centres = drawing.subplots(1, 2)
    for name, marker in zip(means.index.unique("method"), "v^sxDo", strict=False):
        errors.loglog(NOISE_VARIANCES, means.loc[name].rmse, marker=marker, label=name)
        centres.semilogx(NOISE_VARIANCES, means.loc[name].centres, marker=marker)
    errors.set(title="Accuracy (the paper's Figure 3)", xlabel="noise variance", ylabel="test RMSE")
    centres.set(title="Size (the paper's Figure 4)", xlabel="noise variance", ylabel="centres", ylim=(0, None))
    drawing.legend(loc="outside right center", frameon=False)
    drawing.suptitle(f"Simulated Hermite data, {ROWS} rows: means of {len(seeds)} runs")
    drawing.savefig(path, dpi=110)


def plain_loop(networks, x, y, held, rng):
    """Section 4.4 for one network after another, as one would first write it in NumPy."""
    for centres, width in networks:
        order = rng.permutation(len(y))
        Z = np.column_stack([np.ones(len(y)), np.exp(-0.5 * ((x[order] - centres) / width) ** 2)])
        errors = Z @ (np.linalg.pinv(Z[held:]) @ y[order[held:]]) - y[order]
        p, m = Z[held:].shape
        yield p * (errors[held:] @ errors[held:]) / (p - m) ** 2, errors[:held] @ errors[:held]


def speed(seed):
    """CPU seconds of a whole genetic fit, and of the plain loop over the networks that this fit evaluated."""
    X, y, _, _ = hermite(ROWS, 0.01, seed)
    estimator = ft.classic.GeneticRBFRegressor(random_state=seed)
    space, rng = embed(gather(X, y), standardise=True), np.random.default_rng(estimator._seed())
    networks = [
        (centres[present, 0], width)
        for generation in estimator._evolve(rng, Basis(estimator.basis), space, np.arange(ROWS))
        for width, centres, present in zip(*generation.population, strict=True)
    ]
    start = time.process_time()
    estimator.fit(X, y)
    middle = time.process_time()
    list(plain_loop(networks, space.points, space.y, round(ROWS * estimator.validation_fraction), rng))
    return middle - start, time.process_time() - middle


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[name for name in METHODS if name != "rols0"])
    parser.add_argument("--seeds", type=int, default=30, help="how many")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--figure", help="where to save the two figures")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    records = [record for method in options.methods for record in fits(method, seeds)]
    results = pd.DataFrame(records, columns=["method", "variance", "rmse", "centres", "seconds"])
    means = results.groupby(["method", "variance"], sort=False).mean()
    table(means)
    if options.figure:
        figure(means, seeds, options.figure)
    if "genetic" in options.methods:
        fit, loop = np.mean([speed(seed) for seed in seeds[:5]], axis=0)
        print(
            f"\nA genetic fit takes {fit:.2f} s and a plain loop over its evaluations {loop:.2f} s: 1/{loop / fit:.1f}."
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
