"""Growth curves against SciPy, and Tables 9 and 10 of the product-unit paper on the simulated study.

    python benchmarks/growth.py curves DATA [--starts 50]
    python benchmarks/growth.py tables [--runs 30]

The paper's own curves are not public, so the second gives figures for simulated curves, not the paper's.
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from fewterms.compare import QuadraticSurfaceRegressor, independent_test, sep
from fewterms.growth import fit_study
from fewterms.methods import estimator
from fewterms.model.repeats import distinct_rows

STUDY = Path(__file__).parents[1] / "examples" / "simulated_growth.csv"
FACTORS = ["temperature", "pH", "salt", "nitrite"]
METHODS = {
    "evolutionary": lambda seed: estimator("evolutionary-product-units", random_state=seed),
    "multistart L-M": lambda seed: estimator("multistart-product-units", random_state=seed),
    "quadratic surface": lambda seed: QuadraticSurfaceRegressor(),
    "fewterms": lambda seed: estimator("formula", random_state=seed, loss="squared", n_jobs=1),
}
TEST_CONDITIONS = 6  # a fifth, each with all of its replicates
AS_GOOD = 1e-5  # share of the sum of squares


def baranyi(t, y_start, rate, lag, y_end):
    """In natural logarithms, written apart from the product's own formula."""
    grown = np.logaddexp(rate * (t - lag), np.log(-np.expm1(-rate * lag)))
    return y_end - np.log1p(np.expm1(y_end - y_start) * np.exp(-grown))


def scipy_squares(t, log10, starts, rng):
    y, best = log10 * np.log(10), np.inf
    for _ in range(starts):
        rate = np.ptp(y) / np.ptp(t) * np.exp(rng.uniform(-1, 3))
        start = [rng.normal(y.min(), 0.5), rate, rng.uniform(0, t.max()), rng.normal(y.max(), 0.5)]
        try:
            with np.errstate(all="ignore"):
                found = least_squares(
                    lambda p: baranyi(t, *p) - y, start, bounds=([-np.inf, 0, 0, -np.inf], np.inf), x_scale="jac"
                )
            best = min(best, 2 * found.cost)
        except ValueError:
            continue
    return best / np.log(10) ** 2


def clearly_grows(curve):
    """The last three points lie, on average, ten times above the first."""
    y = curve.log_count[np.argsort(curve.time)]
    return y[-3:].mean() - y[0] >= 1


def curves(arguments):
    table, rng = pd.read_csv(arguments.data / "growth" / "curves_multistudy.csv"), np.random.default_rng(0)
    started = time.process_time()
    study = fit_study(table, time="Time", count="PopBio", by="curve", scale="count")
    ours, counts, worse = time.process_time() - started, Counter(), []
    for label, curve in zip(study.labels.curve, study.curves, strict=True):
        counts["Curves"] += 1
        counts["With a fit or a reason"] += bool(curve.model or curve.reasons)
        counts["With a rate"] += curve.rate is not None
        counts["That clearly grow (tenfold)"] += clearly_grows(curve)
        counts["Of those, without a fit"] += clearly_grows(curve) and curve.model is None
        if curve.model is None:
            continue
        peer = scipy_squares(curve.time, curve.log_count, arguments.starts, rng)
        squares = np.sum((curve.predict(curve.time) - curve.log_count) ** 2)
        counts["Fitted"] += 1
        counts[f"Fitted at least as well as by {arguments.starts} SciPy starts"] += squares <= peer * (1 + AS_GOOD)
        counts["Fitted better"] += squares < peer * (1 - AS_GOOD)
        if squares > peer * (1 + AS_GOOD):
            worse.append(f"| {label} | {len(curve.time)} | {curve.shape} | {squares:.6g} | {peer:.6g} |")
    print("| | |\n| --- | --- |", *(f"| {name} | {count} |" for name, count in counts.items()), sep="\n")
    print(f"| SciPy's CPU time over ours | {(time.process_time() - started - ours) / ours:.0f} |")
    if worse:
        print("\n| Fitted worse | Points | Shape | Sum of squares | SciPy's, with four parameters |")
        print("| --- | --- | --- | --- | --- |", *worse, sep="\n")


def runs(make, X, y, groups, test, count):
    """Training SEP, test SEP, size and time of each run. As in the paper, runs share one split."""
    for seed in range(count):
        started = time.process_time()
        model = make(seed).fit(X[~test], y[~test], groups=groups[~test]).model_
        seconds, predicted = time.process_time() - started, model.evaluate(X)[0]
        errors = [np.nan_to_num(sep(y[rows], predicted[rows]), nan=np.inf) for rows in (~test, test)]
        yield *errors, model.n_parameters, seconds


def tables(arguments):
    study = fit_study(pd.read_csv(STUDY), time="hours", count="log10_cfu", scale="log10", by=["curve", *FACTORS])
    fitted, tests = study.table(), []
    print(f"SEP (%) on the simulated study, over {arguments.runs} runs: mean, SD, best, worst.\n")
    print("| Response | Method | Training | Conditions left out | Parameters | CPU s |\n" + "| --- " * 6 + "|")
    for name, y in {"rate": fitted.rate, "ln lag": np.log(fitted.lag), "y_end": fitted.y_end}.items():
        X, y, errors = fitted.loc[y.notna(), FACTORS], y.dropna().to_numpy(), {}
        groups = distinct_rows(X, len(X)).codes
        test = np.isin(groups, np.random.default_rng(0).permutation(groups.max() + 1)[:TEST_CONDITIONS])
        for method, make in METHODS.items():
            training, errors[method], size, seconds = np.array([*runs(make, X, y, groups, test, arguments.runs)]).T
            cells = [
                f"{e.mean():.2f}, {e.std(ddof=1):.2f}, {e.min():.2f}, {e.max():.2f}" for e in (training, errors[method])
            ]
            print(
                f"| {name} | {method} | {' | '.join(cells)} | {np.median(size):.0f} | {np.median(seconds):.2f} |",
                flush=True,
            )
        for first, second in combinations(errors, 2):
            found = independent_test(*(np.minimum(errors[method], np.finfo(float).max) for method in (first, second)))
            levene = "not needed" if np.isnan(found.levene) else f"{found.levene:.3f}"
            tests.append(f"| {name} | {first}, {second} | {levene} | {found.test} | {found.p:.3f} |")
    print("\n| Response | Methods | Levene p | Test | p |\n" + "| --- " * 5 + "|", *tests, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    first, second = parts.add_parser("curves"), parts.add_parser("tables")
    first.add_argument("data", type=Path)
    first.add_argument("--starts", type=int, default=50)
    second.add_argument("--runs", type=int, default=30)
    first.set_defaults(run=curves)
    second.set_defaults(run=tables)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
