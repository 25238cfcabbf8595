"""Rerun Tables 3, 6 and 7 of Martínez-Estudillo et al. (2006), beside the paper's figures and the main search.

    python benchmarks/paper.py
    python benchmarks/paper.py --methods product-units formula --functions f1 f2 --runs 10

Every run draws its own 200 noisy training rows and 1,000 noise-free test rows, the same for each method.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import fewterms as ft
from fewterms import classic
from fewterms.classic.product_units.scaling import Scaled
from fewterms.compare.significance import independent_test
from fewterms.datasets import PAPER_FUNCTIONS
from fewterms.model.data import gather


class Published(NamedTuple):
    generations: int
    training: float  # Table 3: the mean
    evolutionary: tuple[float, ...]  # Table 3: mean, SD, best and worst of the test MSE
    threshold: float  # Table 6: a run with a larger test MSE failed
    failed: int  # of 30
    multistart: tuple[float, ...]  # Table 6: like `evolutionary`, without the failed runs
    levene: float  # Table 7
    p: float
    nrms: float = np.nan


PAPER = {
    "f1": Published(2000, 1.1848, (0.936, 0.7885, 0.1697, 3.2444), 3.5, 15, (2.231, 0.854, 0.856, 3.107), 0.472, 0),
    "f2": Published(
        800,
        41569.61,
        (5538.5, 2858.95, 1851.39, 12685.9),
        13000,
        16,
        (7879.43, 3194.27, 4044.42, 11467.34),
        0.17,
        0.019,
    ),
    "f3": Published(1200, 0.2697, (0.05, 0.0321, 0.0098, 0.1023), 0.3, 8, (0.032, 0.0135, 0.015, 0.06), 0, 0.009),
    "ch10": Published(
        1000, 0.1122, (0.0151, 0.0016, 0.0126, 0.0179), 0.25, 1, (0.019, 0.002, 0.01, 0.023), np.nan, 0, 0.984
    ),
    "ch11": Published(
        1200, 1.938, (2.9957, 0.0946, 2.8122, 3.1846), 3.5, 13, (3.061, 0.163, 2.838, 3.496), 0.156, 0.084, 1.019
    ),
}
RAW = "f1"  # the one function that the paper does not scale


def evolutionary(function, **changes):
    published = {"generations": PAPER[function].generations, "scale": function != RAW}
    return classic.EvolutionaryProductUnitRegressor(**published | changes)


METHODS = {
    "evolutionary": evolutionary,
    "multistart": lambda function: classic.MultistartProductUnitRegressor(scale=function != RAW),
    "product-units": lambda function: ft.ProductUnitRegressor(loss="squared"),
    "formula": lambda function: ft.FormulaRegressor(loss="squared"),
}
# Not the paper's protocol: each changes one thing, to show what holds the evolutionary algorithm back on f1.
VARIANTS = {
    "no-annealing": lambda function: evolutionary(function, annealing=False),
    "scaled": lambda function: evolutionary(function, scale=True),
}


class Run(NamedTuple):
    """One fit; or, with an array in each field, all the fits of one method to one function."""

    test: float
    training: float
    nrms: float
    terms: int
    parameters: int
    generations: float
    seconds: float
    formula: str


def run(method, function, seed):
    """A fit that raises, or a formula that is undefined on a test row, has an infinite error."""
    X, y, X_test, y_test = PAPER_FUNCTIONS[function](random_state=seed)
    estimator = (METHODS | VARIANTS)[method](function).set_params(random_state=seed)
    names = [f"x{column + 1}" for column in range(X.shape[1])]
    start = time.process_time()
    try:
        model = estimator.fit(pd.DataFrame(X, columns=names), y).model_
    except ValueError as error:
        return Run(np.inf, np.inf, np.inf, 0, 0, np.nan, time.process_time() - start, str(error))
    seconds = time.process_time() - start
    test, training = (
        np.fmin(np.mean((model.evaluate(inputs)[0] - target) ** 2), np.inf)
        for inputs, target in ((X_test, y_test), (X, y))
    )
    generations = len(estimator.history_) - 1 if hasattr(estimator, "history_") else np.nan
    nrms = np.sqrt(test / y_test.var())
    return Run(test, training, nrms, len(model.terms), model.n_parameters, generations, seconds, str(model))


def runs(method, function, count):
    return Run(*map(np.array, zip(*(run(method, function, seed) for seed in range(count)), strict=True)))


def cell(value):
    if isinstance(value, str):
        return value
    return "" if np.isnan(value) else f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"


def table(title, header, rows):
    if rows:
        print(f"## {title}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join([*map(cell, row), *[""] * (len(header) - len(row))]), "|")
        print()


def spread(errors):
    """Mean, SD, best and worst."""
    if len(errors) == 0:
        return [np.nan] * 4
    return [errors.mean(), errors.std(ddof=1) if len(errors) > 1 else np.nan, errors.min(), errors.max()]


def table_3(results):
    rows = []
    for function, methods in results.items():
        paper = PAPER[function]
        rows.append([function, "paper, evolutionary", *paper.evolutionary, "", paper.nrms, paper.training])
        for method, r in methods.items():
            means = (r.nrms, r.training, r.terms, r.parameters, r.generations, r.seconds)
            rows.append([function, method, *spread(r.test), np.median(r.test), *map(np.mean, means)])
    header = ["function", "method", "mean", "SD", "best", "worst", "median", "NRMS", "training MSE"]
    table("Table 3: test MSE of all runs", [*header, "terms", "parameters", "generations", "CPU s"], rows)


def table_6(results):
    rows = []
    for function, methods in results.items():
        paper = PAPER[function]
        rows.append([function, "paper, multistart", paper.threshold, f"{paper.failed}/30", *paper.multistart])
        for method, r in methods.items():
            failed = r.test > paper.threshold
            rows.append([function, method, paper.threshold, f"{failed.sum()}/{len(failed)}", *spread(r.test[~failed])])
    header = ["function", "method", "threshold", "failed", "mean", "SD", "best", "worst"]
    table("Table 6: test MSE of the runs within the paper's threshold", header, rows)


def table_7(results):
    """As in the paper, the multistart's failed runs are left out, and no other method's."""
    rows = []
    for function, methods in results.items():
        if "evolutionary" not in methods or len(methods) == 1:
            continue
        paper, first = PAPER[function], methods["evolutionary"].test
        better = "evolutionary" if paper.evolutionary[0] < paper.multistart[0] else "multistart"
        rows.append([function, "paper, multistart", paper.levene, "t or Mann-Whitney", f"{paper.p:.3f}", better])
        for method, r in methods.items():
            second = r.test[r.test <= paper.threshold] if method == "multistart" else r.test
            if method == "evolutionary":
                continue
            if min(len(first), len(second)) < 2 or not np.isfinite([*first, *second]).all():
                rows.append([function, method, "", "needs two runs of each, all finite"])
                continue
            test = independent_test(first, second)
            centre = np.median if test.test == "Mann-Whitney" else np.mean
            better = "evolutionary" if centre(first) < centre(second) else method
            rows.append([function, method, test.levene, test.test, test.p, better])
    header = ["function", "evolutionary against", "Levene p", "test", "p", "lower error"]
    table("Table 7: tests of the differences", header, rows)


def best_formulas(results):
    print("## The formula with the lowest test MSE\n\n```")
    for function, methods in results.items():
        for method, r in methods.items():
            print(f"{function}, {method}, MSE {cell(r.test.min())}:\n    {r.formula[r.test.argmin()]}")
    print("```\n")


def numpy_errors(networks, problem):
    """The whole population's errors by one matrix product and one `exp`, with no work on absent nodes."""
    present = np.arange(networks.coefficients.shape[1]) < networks.nodes[:, None]
    units = networks.exponents[present] @ problem.logs
    np.exp(units, out=units)
    ends = np.r_[0, np.cumsum(networks.nodes)]
    errors = csr_array((networks.coefficients[present], np.arange(len(units)), ends)) @ units
    errors += networks.bias[:, None]
    errors -= problem.y
    return np.square(errors, out=errors) @ problem.shares


def milliseconds(call, *args, repeats=200):
    start = time.process_time()
    for _ in range(repeats):
        call(*args)
    return 1000 * (time.process_time() - start) / repeats


def speed(generations=500):
    """A whole generation, and the evaluation alone of the population that the run ends with."""
    rows = []
    X, y, _, _ = PAPER_FUNCTIONS[RAW](random_state=0)
    for scale in (False, True):
        problem, estimator = Scaled(gather(X, y), scale), evolutionary(RAW, generations=generations, random_state=0)
        start = time.process_time()
        networks, errors, history, _ = estimator._evolve(problem.squared_errors, X.shape[1])
        generation = 1000 * (time.process_time() - start) / (len(history) - 1)
        np.testing.assert_allclose(numpy_errors(networks, problem), errors, rtol=1e-6)
        compiled, plain = milliseconds(problem.squared_errors, networks), milliseconds(numpy_errors, networks, problem)
        label = "f1, scaled" if scale else "f1, as published"
        rows.append([label, networks.nodes.mean(), generation, compiled, plain, plain / compiled])
    header = ["problem", "mean nodes", "whole generation", "compiled evaluation", "NumPy evaluation", "ratio"]
    table("Speed: CPU ms for 1,000 networks and 200 rows", header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, *VARIANTS], default=list(METHODS))
    parser.add_argument("--functions", nargs="+", choices=list(PAPER), default=list(PAPER))
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    for method in options.methods:
        run(method, "f2", 0)  # compiles, or loads the compiled code
    with threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        results = {f: {method: runs(method, f, options.runs) for method in options.methods} for f in options.functions}
        print(f"# The product-unit paper: {options.runs} runs on simulated data\n")
        for report in (table_3, table_6, table_7, best_formulas):
            report(results)
        if "evolutionary" in options.methods:
            speed()


if __name__ == "__main__":
    main()
