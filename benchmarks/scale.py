"""How a fit grows with rows, columns, threads and machines, on simulated tables.

python benchmarks/scale.py [--parts rows operon rare columns limits threads cluster cuda]
"""

import argparse
import time
import tracemalloc

import joblib
import numpy as np
import peers
from threadpoolctl import threadpool_limits

import fewterms as ft


def table(rows, columns=10, noise=1.0, seed=0):
    """Friedman's first function, of the first five columns. No short formula of ours is exact for it."""
    rng = np.random.default_rng([rows, columns, seed])
    X = rng.random((rows, columns))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return X, y + noise * rng.standard_normal(rows)


def fitted(X, y, seed=0, clock=time.process_time, **settings):
    start = clock()
    model = ft.FormulaRegressor(random_state=seed, **settings).fit(X, y).model_
    return model, clock() - start


def error(model):
    X, y = table(20_000, len(model.inputs), noise=0.0, seed=99)
    return peers.mse(model.evaluate(X)[0], y)


def rows():
    print("| rows x 10 | seconds | / 10,000 rows | MSE from the true function | peak memory / table |")
    print("| --- " * 5 + "|")
    first = None
    for count in (10_000, 100_000, 1_000_000, 10_000_000):
        fits = [fitted(*table(count, seed=seed), seed) for seed in range(3 if count < 10**7 else 1)]
        seconds, mse = np.median([(seconds, error(model)) for model, seconds in fits], axis=0)
        first = first or seconds
        X, y = table(count)
        tracemalloc.start()
        fitted(X, y)
        peak = 1 + tracemalloc.get_traced_memory()[1] / (X.nbytes + y.nbytes)  # the table itself counts
        tracemalloc.stop()
        print(f"| {count:,} | {seconds:.1f} | {seconds / first:.1f} | {mse:.2g} | {peak:.1f} |", flush=True)


def operon():
    """Operon stops at its own clock. It is given all the rows, and then a sample so that it runs more generations."""
    X, y = table(1_000_000)
    model, seconds = fitted(X, y)
    print(f"A million rows: MSE {error(model):.2g} in {seconds:.1f} s.")
    for count in (1_000_000, 10_000):
        peer = peers.operon(X[:count], y[:count], *table(20_000, noise=0.0, seed=99), 0, 10**12, round(20 * seconds))
        print(f"Operon on {count:,} of them: MSE {peer.mse:.2g} in {peer.seconds:.0f} s.", flush=True)


def rare():
    """One row in 5,000 has a last input above 1, where the target climbs steeply."""
    X, y = table(1_000_000)
    X[::5000, 9] += 1
    climb = 30 * (X[:, 9] / 2) ** 12
    model, _ = fitted(X, y + climb)
    rmse = peers.mse(model.predict(X[::5000]), (y + climb)[::5000]) ** 0.5
    effect = np.mean(climb[::5000] ** 2) ** 0.5
    print(f"In the rare region the RMSE is {rmse:.2f}; the noise is 1 and the effect {effect:.1f}.")


def columns():
    print("| 2,000 rows x | seconds | fits that use exactly the five |\n| --- | --- | --- |")
    for count in (10, 100, 1000):
        fits = [fitted(*table(2000, count, seed=seed), seed) for seed in range(5)]
        exact = sum([column.name for column in model.used] == [f"x{i}" for i in range(5)] for model, _ in fits)
        print(f"| {count:,} | {np.median([seconds for _, seconds in fits]):.1f} | {exact} of 5 |", flush=True)


def limits():
    print("| rows | time_limit | seconds taken |\n| --- | --- | --- |")
    for count, limit in ((300, 1), (3000, 1), (3000, 5), (100_000, 3), (1_000_000, 5)):
        _, seconds = fitted(*table(count), clock=time.perf_counter, effort=1000, time_limit=limit)
        print(f"| {count:,} | {limit} | {seconds:.2f} |", flush=True)


def faster(label, X, y, base, other, clock=time.perf_counter):
    (first, slow), (second, fast) = base(X, y, clock=clock), other(X, y, clock=clock)
    same = "the same formula" if str(first) == str(second) else f"MSE {error(first):.2g} and {error(second):.2g}"
    print(f"{label}: {slow / fast:.2f} times as fast, with {same}.", flush=True)


def threads():
    for count, effort in ((3000, 1), (100_000, 1), (3000, 6)):
        one, all_ = (lambda X, y, n=n, e=effort, **k: fitted(X, y, effort=e, n_jobs=n, **k) for n in (1, -1))
        faster(f"{joblib.cpu_count()} threads, {count:,} rows, effort {effort}", *table(count), one, all_)


def cluster():
    from distributed import Client, LocalCluster

    def on_workers(X, y, **settings):
        with joblib.parallel_config(backend="dask"):
            return fitted(X, y, effort=24, n_jobs=-1, **settings)

    with (
        LocalCluster(threads_per_worker=1, n_workers=joblib.cpu_count(), dashboard_address=None) as workers,
        Client(workers),
    ):
        on_workers(*table(50))  # the workers import and load the compiled code
        faster(
            f"{joblib.cpu_count()} Dask workers, effort 24",
            *table(3000),
            lambda X, y, **k: fitted(X, y, effort=24, **k),
            on_workers,
        )


def cuda():
    cores, card = (lambda X, y, d=d, **k: fitted(X, y, effort=16, n_jobs=-1, device=d, **k) for d in ("cpu", "cuda"))
    faster("The GPU against all cores, a million rows, effort 16", *table(1_000_000), cores, card)


PARTS = {part.__name__: part for part in (rows, operon, rare, columns, limits, threads, cluster, cuda)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS)[:-1])
    with threadpool_limits(1):
        fitted(*table(50))  # compile before timing
        for name in parser.parse_args().parts:
            PARTS[name]()
            print()
