"""The rate of the row pass beside NumPy's matrix product, on one thread, on all, and on a GPU if there is one.

python benchmarks/rowpass.py [--cuda]
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from fewterms.kernels import arrays, rowpass
from fewterms.kernels.devices import gpu, place
from fewterms.kernels.layout import NONE, new_batch, new_rows
from fewterms.model import Loss

CANDIDATES, FEATURES, UNITS, FACTORS = 16, 20, 12, 3
COLUMNS = UNITS * (1 + FACTORS)


def candidates(count, rng):
    batch = new_batch(count, COLUMNS, COLUMNS)
    batch.heads["count"] = COLUMNS
    batch.slots["feature"] = batch.slots["row"] = rng.integers(FEATURES, size=batch.slots.shape)
    batch.slots["feature"][:, :: 1 + FACTORS] = NONE
    batch.slots["value"], batch.slots["fitted"] = rng.normal(0, 0.1, batch.slots.shape), True
    return batch


def fastest(calls, repeats):
    """The least wall time of each call, taken in turn so that all meet the same noise."""
    times = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - start)
    return {name: min(seconds) for name, seconds in times.items()}


def measure(count, pool, threads, cuda):
    rng = np.random.default_rng(0)
    rows = new_rows(rng.normal(size=(FEATURES, count)), FEATURES, rng.normal(size=count), np.ones(count), Loss())
    whole, shares = (
        candidates(CANDIDATES, rng),
        [candidates(len(part), rng) for part in np.array_split(range(CANDIDATES), threads)],
    )
    jacobian = rng.normal(size=(COLUMNS, count))
    calls = {
        "compiled, one thread": lambda: rowpass.normal_equations(rows, whole, True),
        f"compiled, {threads} threads": lambda: list(
            pool.map(partial(rowpass.normal_equations, rows, fresh=True), shares)
        ),
        "NumPy's `J @ J.T` alone": lambda: [jacobian @ jacobian.T for _ in range(CANDIDATES)],
        "array-level definition": lambda: arrays.normal_equations(rows, whole, True),
    }
    if cuda:
        on_card = place(rows, "cuda")
        calls[gpu().cuda.runtime.getDeviceProperties(0)["name"].decode()] = lambda: arrays.normal_equations(
            on_card, whole, True
        )
    flops = CANDIDATES * count * COLUMNS * (COLUMNS + 1)
    return {name: flops / seconds / 1e9 for name, seconds in fastest(calls, max(3, 200_000 // count)).items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cuda", action="store_true")
    cuda, threads = parser.parse_args().cuda, min(os.cpu_count(), CANDIDATES)
    sizes = (3000, 16_000, 1_000_000 if cuda else 65_000)
    with ThreadPoolExecutor(threads) as pool:
        rates = [measure(count, pool, threads, cuda) for count in sizes]
    print(f"| GFLOP/s of the Gram matrix | {' | '.join(f'{count:,} rows' for count in sizes)} |\n{'| --- ' * 4}|")
    for name in rates[0]:
        print(f"| {name} | {' | '.join(f'{rate[name]:.1f}' for rate in rates)} |")
    print("\nNumPy's BLAS kernel:", *(pool.get("architecture") for pool in threadpool_info()))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
