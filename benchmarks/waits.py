"""How long a user waits for each thing, on a small and a large simulated table, in Python and on the command line.

python benchmarks/waits.py
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
from scale import table

import fewterms as ft
from fewterms.methods import METHODS, SEARCHES, estimator

EXAMPLES = Path(__file__).parents[1] / "examples"
GROWTH = {"time": "hours", "count": "log10_cfu", "scale": "log10", "by": "curve"}
CONDITIONS = "temperature,pH,salt,nitrite"
SIZES = (1000, 100_000)


def seconds(call):
    start = time.perf_counter()
    try:
        call()
    except ValueError:
        return "refused"
    return f"{time.perf_counter() - start:.2g}"


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def waits(rows, folder):
    X, y = table(rows, columns=8)
    X, path, saved = pd.DataFrame(X).add_prefix("x"), folder / "table.csv", folder / "model.json"
    X.assign(y=y).to_csv(path, index=False)
    fits = {method: estimator(method, random_state=0, n_jobs=-1) for method in METHODS}
    yield "`read_table`", partial(ft.read_table, path)
    for method, search in fits.items():
        if rows == SIZES[0] or method in SEARCHES:  # most published methods take minutes on the large table
            yield f"`{type(search).__name__}.fit`", partial(search.fit, X, y)
    model = fits["formula"].model_
    yield (
        "`fit` with `form`",
        partial(ft.FormulaRegressor(form="a*sin(b*x0*x1) + c*(x2 - d)**2 + e*x3 + f*x4").fit, X, y),
    )
    for name in ("predict", "predict_interval", "gradient", "far"):
        yield f"`Model.{name}`", partial(getattr(model, name), X)
    yield "`Model.rounded`", partial(model.rounded, 3, X, y)
    yield "`Model.summary`", model.summary
    yield "`Model.export`", partial(model.export, "c")
    yield "`report.save`", partial(ft.report.save, folder / "report.html", fits["formula"], X, y)
    command = partial(partial, python, "-m", "fewterms")
    yield "`fewterms fit`", command("fit", path, "--target", "y", "--out", saved)
    yield "`fewterms predict`", command("predict", saved, path, "--out", folder / "predicted.csv")
    yield "`fewterms show`", command("show", saved)
    yield "`fewterms export`", command("export", saved, "--to", "c")
    yield "`fewterms compare`", command("compare", path, "--target", "y")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, orbits = Path(name), ("-m", "fewterms", "fit", EXAMPLES / "orbits.csv", "--target", "period_s")
        for method in METHODS:  # compile before timing
            estimator(method).fit(*table(30))
        found = [{label: seconds(call) for label, call in waits(rows, folder)} for rows in SIZES]
        print(f"| seconds | {' | '.join(f'{rows:,} x 8' for rows in SIZES)} |\n| --- | --- | --- |")
        for label in found[0]:
            print(f"| {label} | {' | '.join(column.get(label, 'not run') for column in found)} |")
        roles = (f"--{role}={name}" for role, name in GROWTH.items())
        growth = "growth", EXAMPLES / "simulated_growth.csv", *roles, "--conditions", CONDITIONS
        others = {
            "`import fewterms`": partial(python, "-c", "import fewterms"),
            "`fewterms --help`": partial(python, "-m", "fewterms", "--help"),
            "`fewterms fit` of the orbits, first ever": partial(python, *orbits, NUMBA_CACHE_DIR=name),
            "the same, once compiled": partial(python, *orbits, NUMBA_CACHE_DIR=name),
            "`fewterms growth` of 210 curves": partial(python, "-m", "fewterms", *growth),
        }
        print("\n| | seconds |\n| --- | --- |")
        for label, call in others.items():
            print(f"| {label} | {seconds(call)} |")


if __name__ == "__main__":
    main()
