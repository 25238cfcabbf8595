"""The speed of `Model.predict` beside the same formula written by hand in NumPy, and beside LightGBM.

The tables are simulated. Usage: python benchmarks/prediction.py [--rows 1000000]
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor

from fewterms.model import Column, Level, Loss, Model, call
from fewterms.model.assess import assess
from fewterms.model.data import gather

NAMES = list("abcdefghij")
KINDS = ["steel", "copper", "glass"]

# Each text is run twice: on arrays as the hand-written code, and on the nodes of a formula to build the model.
FORMULAS = {
    "one term": "2.1*a**1.5*b**-0.5",
    "four terms": "0.3 + 2.1*a**1.37*b**-0.52 + 0.7*c**2*exp(-0.31*d) + 1.9*log(e)*f - 4.2*exp(-((g - 2.2)/0.8)**2)",
    "twelve terms": " + ".join(
        f"{1 + k / 7:.3f}*{NAMES[k % 10]}**{0.31 + k / 9:.3f}*{NAMES[(3 * k + 1) % 10]}**{-0.23 - k / 11:.3f}"
        f"*exp({0.05 * k - 0.32:.2f}*{NAMES[(k + 4) % 10]})"
        for k in range(12)
    ),
    "with categories": "2.1*a**1.37*b**-0.52 + 0.7*c**0.8*level('steel') + 1.9*exp(-0.31*d)*level('glass')",
}


def seconds(run, calls=1, repeats=5):
    """The least CPU time of a call."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for _ in range(calls):
            run()
        times.append((time.process_time() - start) / calls)
    return min(times)


def peak(run):
    tracemalloc.start()
    run()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size / 1e6


def measure(label, text, frame, rng):
    code = compile(text, label, "eval")
    frame = frame if "level" in text else frame[NAMES]

    def by_hand(table=frame):
        columns = {name: table[name].to_numpy() for name in NAMES if name in code.co_names}
        return eval(code, {"exp": np.exp, "log": np.log, "level": lambda k: (table.kind == k).to_numpy()}, columns)

    nodes = {op: lambda z, op=op: call(op, z) for op in ("exp", "log")} | {"level": lambda k: Level("kind", k)}
    train = frame[:3000]
    y = by_hand(train) + rng.normal(0, 0.1, len(train))
    data = gather(train, y)
    model = Model("y", data.inputs, eval(code, nodes, {name: Column(name) for name in NAMES}), ())
    [model] = assess([model], data, Loss(), "form")
    np.testing.assert_allclose(model.predict(frame), by_hand(), rtol=1e-9, atol=1e-12)
    trees = LGBMRegressor(n_estimators=400, learning_rate=0.05, min_child_samples=10, n_jobs=1, verbose=-1)
    coded = frame.astype({"kind": "category"}) if "kind" in frame else frame
    trees.fit(coded[:3000], y)
    ours, row = seconds(lambda: model.predict(frame)), frame[:1]
    forms = (row.to_numpy(), row.iloc[0].to_dict(), row)
    cells = [
        label,
        f"{1e3 * ours:.1f}",
        f"{seconds(by_hand) / ours:.2f}",
        f"{seconds(lambda: trees.predict(coded), repeats=1) / ours:.0f}",
        f"{peak(lambda: model.predict(frame)):.0f} / {peak(by_hand):.0f}",
        " / ".join(f"{1e6 * seconds(lambda X=X: model.predict(X), calls=200):.0f}" for X in forms),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows, rng = parser.parse_args().rows, np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.uniform(1, 5, rows) for name in NAMES} | {"kind": rng.choice(KINDS, rows)})
    print(
        f"| formula | ms for {rows:,} rows | NumPy's time / ours | LightGBM's time / ours | peak MB: ours / NumPy's "
        "| µs for one row: array / dict / pandas |\n" + "| --- " * 6 + "|"
    )
    for label, text in FORMULAS.items():
        measure(label, text, frame, rng)


if __name__ == "__main__":
    main()
