"""Does the search say only what the data supports? Noise, replicates, a far prediction, NIST and small tables.

python benchmarks/soundness.py DATA [--parts noise replicates chinchilla nist small]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fewterms as ft

TABLES = 40  # simulated, for each rate


def search(X, y, seed, **settings):
    return ft.FormulaRegressor(loss="squared", random_state=seed, **settings).fit(X, y)


def noise(_):
    print("| pure noise gives the constant | effort 1 | effort 10 |\n| --- | --- | --- |")
    for shape in ((8, 3), (30, 50), (200, 10)):
        constants = {1: 0, 10: 0}
        for seed in range(TABLES):
            rng = np.random.default_rng([seed, *shape])
            X = rng.uniform(1, 5, shape) if seed % 2 else rng.normal(size=shape)
            y = rng.normal(5 * (seed % 4 > 1), 1, shape[0])
            for effort in constants:
                constants[effort] += not search(X, y, seed, effort=effort).model_.terms
        print(f"| {shape[0]} x {shape[1]} | {constants[1]} of {TABLES} | {constants[10]} of {TABLES} |", flush=True)


def replicates(_):
    left_out = 0
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(np.repeat(rng.uniform(1, 5, (15, 3)), 7, axis=0), columns=["a", "b", "decoy"])
        errors = np.repeat(rng.normal(0, 0.05, 15), 7) + rng.normal(0, 0.02, len(X))
        model = search(X, 2 * X.a**0.8 / X.b**0.5 * (1 + errors), seed).model_
        left_out += all(column.name != "decoy" for column in model.used)
    print(f"15 conditions x 7 replicates with a shared error: the decoy is left out in {left_out} of {TABLES}.")


def chinchilla(data):
    runs = pd.read_csv(data / "engineering" / "chinchilla.csv").sort_values("loss").iloc[:-5]
    smaller = runs.loc[(runs.params * runs.tokens).nsmallest(len(runs) * 4 // 5).index].sort_index()
    models = [search(smaller[["params", "tokens"]], smaller.loss, seed).model_ for seed in range(10)]
    far = [model.evaluate({"params": 70e9, "tokens": 1.4e12})[0][0] for model in models]
    print("Chinchilla's loss at 70e9 parameters and 1.4e12 tokens:", ", ".join(f"{loss:.2f}" for loss in far))


def nist(data):
    certified = pd.read_csv(data / "nist" / "certified.csv").groupby("dataset").rss
    print("| NIST set | our sum of squares / certified, seeds 0 to 4 |\n| --- | --- |")
    for name in ("DanWood", "Misra1a", "MGH17", "Lanczos3", "Eckerle4", "Gauss1"):
        table, ratios = pd.read_csv(data / "nist" / f"{name}.csv"), []
        for seed in range(5):
            front = [
                m for m in search(table[["x"]], table.y, seed).front_ if m.n_parameters <= certified.size()[name] + 1
            ]
            ratios.append(min(((m.predict(table) - table.y) ** 2).sum() for m in front) / certified.first()[name])
        print(f"| {name} | {', '.join(f'{ratio:.4f}' for ratio in ratios)} |")


def small(data):
    print("| table | rows | loss | formula |\n| --- | --- | --- | --- |")
    for path in sorted((data / "small").glob("*.csv")):
        table = pd.read_csv(path)
        model = ft.FormulaRegressor(random_state=0).fit(table.iloc[:, :-1], table.iloc[:, -1]).model_
        print(f"| {path.stem} | {len(table)} | {model.fit.loss} | `{model}` |")


PARTS = {part.__name__: part for part in (noise, replicates, chinchilla, nist, small)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            PARTS[name](options.data)
            print()
