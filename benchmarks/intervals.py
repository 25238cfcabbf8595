"""How many new rows the 90% prediction intervals of `FormulaRegressor` cover, on real and on simulated tables.

Usage: python benchmarks/intervals.py DATA_FOLDER [--only NAME ...] [--seeds 3] [--repeats 5]
"""

import argparse
from pathlib import Path

import numpy as np
from splits import SEEDS, far_split, random_split, tables

from fewterms import FormulaRegressor

LEVEL = 0.9
NEW_ROWS = 2000

# Laws of columns that are uniform on [1, 5], and how many columns there are. The last two are no sums of products.
LAWS = [
    (lambda x: 2 * x[0] ** 1.5 / x[1], 3),
    (lambda x: x[0] * x[1] + 6 * np.exp(-0.5 * x[2]), 10),
    (lambda x: 4 * np.sin(x[0] * x[1] / 5) + (x[2] - 3) ** 2 + x[3], 5),
    (lambda x: np.hypot(x[0] - x[1], x[2] / 2), 4),
]

# The rows of each simulated table, the rows in a group, and the kind of noise.
SIMULATIONS = [
    (50, 1, "normal"),
    (50, 1, "heavy-tailed"),
    (100, 1, "normal"),
    (100, 1, "relative"),
    (500, 1, "normal"),
    (50, 5, "normal"),
    (200, 10, "normal"),
]


def simulate(law, columns, rows, group, noise, rng):
    """The rows of a group share their first input and half of their errors' variance."""
    groups, X = np.arange(rows) // group, rng.uniform(1, 5, (rows, columns))
    X[:, 0] = X[groups, 0]
    errors = rng.standard_t(3, rows) / 3**0.5 if noise == "heavy-tailed" else rng.normal(size=rows)
    if group > 1:
        errors = (errors + rng.normal(size=rows)[groups]) / 2**0.5
    size = (
        0.1 * law(X.T)
        if noise == "relative"
        else 0.2 * law(np.random.default_rng(0).uniform(1, 5, (columns, 999))).std()
    )
    return X, law(X.T) + size * errors, groups if group > 1 else None


def fit(X, y, seed, groups=None):
    return FormulaRegressor(random_state=seed, n_jobs=1).fit(X, y, groups=groups).model_


def score(model, X, y):
    """The shares of rows that are covered and that are marked far. A row with no prediction is not covered."""
    defined = np.isfinite(model.evaluate(X)[0])
    low, high = model.predict_interval(X[defined], LEVEL)
    return np.sum((low <= y[defined]) & (y[defined] <= high)) / len(y), model.far(X).mean()


def engineering(folder, only, seeds):
    """Each table's fits, with their new rows: from random splits, and from the split that tests the far fifth."""
    for name, X, y in tables(Path(folder) / "engineering", only):
        splits = [(random_split(X, y, seed), seed) for seed in SEEDS[:seeds]] + [(far_split(X, y, SEEDS[0]), SEEDS[0])]
        yield name, [(fit(*split[:2], seed), *split[2:]) for split, seed in splits]


def simulations(repeats):
    for index, (rows, group, noise) in enumerate(SIMULATIONS):
        fits, rng = [], np.random.default_rng([SEEDS[0], index])
        for seed, (law, columns) in enumerate(LAWS * repeats):
            X, y, groups = simulate(law, columns, rows, group, noise, rng)
            fits.append((fit(X, y, seed, groups), *simulate(law, columns, NEW_ROWS, group, noise, rng)[:2]))
        yield f"{rows} rows{f' in groups of {group}' * (group > 1)}, {noise} noise", fits


def show(header, lines):
    print(f"\n| {' | '.join(header)} |\n" + "| --- " * len(header) + "|")
    found = []
    for name, shares in lines:
        found.append(shares)
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)
    print("| **mean** | " + " | ".join(f"{share:.1%}" for share in np.mean(found, axis=0)) + " |")


def mean_score(fits):
    return np.mean([score(*each) for each in fits], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--only", nargs="*", default=())
    parser.add_argument("--seeds", type=int, default=3, help="random splits of each engineering table")
    parser.add_argument("--repeats", type=int, default=5, help="simulated tables of each law and kind")
    args = parser.parse_args()
    if args.seeds:
        show(
            ("table", "covered", "marked far", "far fifth: covered", "far fifth: marked far"),
            (
                (name, [*mean_score(fits[:-1]), *score(*fits[-1])])
                for name, fits in engineering(args.data, args.only, args.seeds)
            ),
        )
    if args.repeats:
        show(
            ("simulated", "covered", "marked far"),
            ((name, mean_score(fits)) for name, fits in simulations(args.repeats)),
        )


if __name__ == "__main__":
    main()
