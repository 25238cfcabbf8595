"""How often the default loss names mistyped rows, and how often it drops good ones.

    python benchmarks/typos.py [DATA] [--seeds 6] [--cost]

The tables of the first two parts are simulated. With the data folder, a third lists what is named in real tables.
Only the diagnosis runs, with the quick searches that a default fit gives it; `--cost` times it within whole fits.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fewterms as ft
from fewterms.diagnosis import diagnose
from fewterms.model.data import gather
from fewterms.search.clock import Clock
from fewterms.search.fit import rough

ROWS = (12, 25, 60, 400)
LAWS = {
    "power": lambda a, b: 2 * a**0.8 / b**0.5,
    "decades": lambda a, b: 0.1 * a**5 / b**2,
    "sum": lambda a, b: 20 + 3 * a - 8 / b,
    "saturating": lambda a, b: 40 * a / (b + a),
}
SLIPS = {
    "x10": lambda v: v * 10,
    "x100": lambda v: v * 100,
    "/10": lambda v: v / 10,
    "sign": lambda v: -v,
    "zero": lambda v: 0.0,
    "-999": lambda v: -999.0,
    "swapped digits": lambda v: float((text := f"{v:.4e}")[2] + "." + text[0] + text[3:]),
}
NOISES = {
    "exact": lambda y, a, rng: y,
    "1% noise": lambda y, a, rng: y * (1 + 0.01 * rng.normal(size=len(y))),
    "absolute noise": lambda y, a, rng: y + 0.01 * np.median(y) * rng.normal(size=len(y)),
    "30% log-normal": lambda y, a, rng: y * np.exp(0.3 * rng.normal(size=len(y))),
    "Student's t, 3": lambda y, a, rng: y * np.exp(0.03 * rng.standard_t(3, len(y))),
    "noise that grows with an input": lambda y, a, rng: y * np.exp(0.001 * a**3 * rng.normal(size=len(y))),
    "pure noise": lambda y, a, rng: rng.normal(size=len(y)),
    "a step": lambda y, a, rng: y * (1 + (a > 3)) * (1 + 0.01 * rng.normal(size=len(y))),
    "a narrow peak": lambda y, a, rng: y * (1 + np.exp(-((np.argsort(np.argsort(a)) - len(a) // 2) ** 2) / 4)),
    "a rare region": lambda y, a, rng: y * (1 + (a >= np.sort(a)[-max(3, len(a) // 30)])),
}


def diagnosed(X, y, seed):
    return diagnose(gather(X, y), "auto", lambda rows, loss: rough(rows, loss, seed, 1, Clock()))


def tables(seeds, salt):
    """Each size with each seed, and the laws in turn. The third column has no effect."""
    for seed in range(seeds):
        for index, rows in enumerate(ROWS):
            rng = np.random.default_rng([seed, rows, salt])
            yield seed, rng, rng.uniform(1, 5, (rows, 3)), list(LAWS.values())[(seed + index + salt) % len(LAWS)]


def mistyped(seeds):
    print("| Slip in one row of 20 | Slips | Named | Good rows dropped |\n| --- | --- | --- | --- |")
    for salt, name in enumerate([*SLIPS, "x10 at an input's edge", "an input x10", "an input /10"]):
        counts = np.zeros(3, int)
        for seed, rng, X, law in tables(seeds, salt):
            y = NOISES["1% noise" if rng.random() < 0.7 else "exact"](law(*X.T[:2]), X[:, 0], rng)
            rows, before = rng.choice(len(y), max(1, len(y) // 20), replace=False), y.copy()
            if "edge" in name:
                rows[0] = X[:, 0].argmax()
            if name.startswith("an input"):
                X[rows, 0] = SLIPS[name.split()[-1]](X[rows, 0])
            else:
                y[rows] = [SLIPS[name.split(" at ")[0]](value) for value in y[rows]]
            wrong, named = set(rows.tolist()), set(diagnosed(X, y, seed)[1])
            gross = {row for row in wrong if name != "swapped digits" or abs(y[row] / before[row] - 1) > 0.1}
            counts += len(gross), len(gross & named), len(named - wrong)
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def clean(seeds):
    print("\n| No slips | Tables | Tables that lost a row | Rows lost |\n| --- | --- | --- | --- |")
    for salt, name in enumerate([*NOISES, "an extreme row"]):
        lost = []
        for seed, rng, X, law in tables(seeds, salt):
            if name == "an extreme row":
                X[0, 0] = rng.uniform(15, 60)
            y = NOISES.get(name, NOISES["1% noise"])(law(*X.T[:2]), X[:, 0], rng)
            lost.append(len(diagnosed(X, y, seed)[1]))
        print(f"| {name} | {len(lost)} | {np.count_nonzero(lost)} | {sum(lost)} |")


def real(folder):
    print("\n| Table | Rows | Loss | Rows named, from 0 |\n| --- | --- | --- | --- |")
    paths = [
        path for part in ("small", "nist", "engineering", "srbench") for path in sorted(folder.glob(f"{part}/*.csv"))
    ]
    plain = 0
    for path in (path for path in paths if path.stem != "certified"):
        table = pd.read_csv(path).dropna()
        loss, named = diagnosed(table.iloc[:, :-1], table.iloc[:, -1], 0)
        plain += not (named or loss.log)
        if named or loss.log:
            listed = ", ".join(map(str, named[:10])) + f" and {len(named) - 10} more" * (len(named) > 10)
            print(f"| {path.parent.name}/{path.stem} | {len(table)} | {loss} | {listed} |")
    print(f"\nThe other {plain} tables get squared loss and lose no row.")


def cost():
    print("\n| Clean table | Rows | Diagnosis, CPU s | Fit without it, CPU s |\n| --- | --- | --- | --- |")
    for name, rows in [("saturating", 60), ("saturating", 1000), ("decades", 1000), ("saturating", 1_000_000)]:
        rng = np.random.default_rng(0)
        X = rng.uniform(1, 5, (rows, 3))
        y = NOISES["1% noise"](LAWS[name](*X.T[:2]), X[:, 0], rng)
        start = time.process_time()
        loss, _ = diagnosed(X, y, 0)
        middle = time.process_time()
        ft.FormulaRegressor(loss=str(loss), random_state=0).fit(X, y)
        print(f"| {name} | {rows:,} | {middle - start:.2f} | {time.process_time() - middle:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    mistyped(arguments.seeds)
    clean(arguments.seeds)
    if arguments.data:
        real(arguments.data)
    if arguments.cost:
        cost()
