"""Law recovery: how often the search finds the Feynman equation behind 2,000 noisy rows.

python benchmarks/laws.py DATA [--only I_10_7 II_] [--noise 0 0.01] [--expressible] [--misses]
"""

import argparse
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from judge import expressible, read_laws, recovers
from threadpoolctl import threadpool_limits

import fewterms as ft

ROWS = 2000
NOISES = (0.0, 0.01, 0.1)  # standard deviations, as shares of the target's root mean square


class Attempt(NamedTuple):
    recovered: bool
    seconds: float
    found: str


def tolerance(noise):
    """How far each constant may be from the true one."""
    return 0.05 if noise >= 0.1 else 0.01


def noisy_table(law, noise, seed):
    """The rows of a law, which do not depend on which other laws are run."""
    rng = np.random.default_rng([seed, zlib.crc32(law.name.encode())])
    columns, y = law.sample(ROWS, rng)
    return pd.DataFrame(columns), y + noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(ROWS)


def attempt(law, noise, seed, effort):
    X, y = noisy_table(law, noise, seed)
    search = ft.FormulaRegressor(loss="squared", effort=effort, n_jobs=1, random_state=seed)
    start = time.process_time()
    try:
        model = search.fit(X, y).model_
    except Exception as error:  # a fit that raises is a miss
        return Attempt(False, time.process_time() - start, f"{type(error).__name__}: {error}")
    seconds = time.process_time() - start
    return Attempt(recovers(model, law, tolerance(noise)), seconds, str(model))


def chosen_laws(options):
    laws = read_laws(options.data / "feynman.csv")
    if options.only:
        names = {law.name for law in laws}
        whole, starts = names.intersection(options.only), tuple(set(options.only) - names)
        laws = [law for law in laws if law.name in whole or law.name.startswith(starts)]
    within_reach = [law for law in laws if expressible(law)]
    print(f"The model family can express {len(within_reach)} of these {len(laws)} equations.\n")
    return (within_reach if options.expressible else laws)[:: options.every]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds feynman.csv")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="equations, by name or by the start of their names")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth equation")
    parser.add_argument("--expressible", action="store_true", help="only equations that the model family can express")
    parser.add_argument("--noise", nargs="+", type=float, default=NOISES)
    parser.add_argument("--misses", action="store_true", help="list each miss with the formula found")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if not (laws := chosen_laws(options)):
        parser.error("no equation is left to run")

    attempt(laws[0], NOISES[1], options.seed, effort=0.1)  # compile before timing
    lines = ["| noise | recovered | rate | median seconds |", "| --- | --- | --- | --- |"]
    for noise in options.noise:
        attempts = []
        for law in laws:
            attempts.append(result := attempt(law, noise, options.seed, options.effort))
            if options.misses and not result.recovered:
                print(f"- {law.name} at {noise:.0%}: `{law.formula}`\n  found `{result.found}`", flush=True)
        hits, seconds = sum(a.recovered for a in attempts), np.median([a.seconds for a in attempts])
        lines.append(f"| {noise:.0%} | {hits} of {len(laws)} | {hits / len(laws):.1%} | {seconds:.2f} |")
    print("\n" * options.misses + "\n".join(lines))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
