"""Rank among SRBench's 21 published methods, by median test R², on 22 of its real tables.

python benchmarks/srbench.py DATA [--only NAME ...]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import splits
from engineering import ours
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

ROWS = 10_000


def scores(X, y, seed):
    """Our test R² and ridge regression's."""
    X, y, X_test, y_test = splits.random_split(X, y, seed, ROWS)
    ridge = make_pipeline(StandardScaler(), RidgeCV()).fit(X, y).score(X_test, y_test)
    return 1 - ours(X, y, X_test, y_test, seed).mse / y_test.var(), ridge


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME")
    options = parser.parse_args()
    published = pd.read_csv(options.data / "srbench-published.csv").pivot(
        index="dataset", columns="method", values="r2_test"
    )

    ranks, undefined, wild = [], 0, 0
    print("| table | median R² | best published | rank | worst R² |\n| --- | --- | --- | --- | --- |")
    for name, X, y in splits.tables(options.data / "srbench", options.only):
        own, ridge = np.array([scores(X, y, seed) for seed in splits.SEEDS]).T
        field = pd.concat([published.loc[name], pd.Series({"fewterms": np.median(own)})])
        ranks.append(field.rank(ascending=False, na_option="bottom"))
        undefined += np.isinf(own).sum()
        wild += (np.isfinite(own) & (own < -1) & (ridge > 0)).sum()
        best, rank = published.loc[name].max(), ranks[-1]["fewterms"]
        print(f"| {name} | {np.median(own):.3f} | {best:.3f} | {rank:.0f} | {own.min():.2f} |", flush=True)
    leaders = pd.DataFrame(ranks).mean().nsmallest(4)
    print("\nMean rank: " + ", ".join(f"{method} {rank:.2f}" for method, rank in leaders.items()))
    print(f"Of {len(ranks) * len(splits.SEEDS)} fits, {undefined} are undefined on a test row,")
    print(f"and {wild} have R² below -1 where ridge regression is above 0.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
