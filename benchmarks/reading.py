"""Time `read_table` beside `pandas.read_csv` on simulated files.

python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from fewterms import read_table


def timed(read, *args, **options):
    start = time.process_time()
    frame = read(*args, **options)
    return time.process_time() - start, frame


def main(rows):
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.lognormal(size=(rows, 10))).add_prefix("x")
    mixed = full.round(4).mask(rng.random(full.shape) < 0.01)
    mixed["kind"] = rng.choice(["steel", "wood", "cork"], rows)
    mixed["time"] = pd.date_range("2024-01-01", periods=rows, freq="s").astype(str)
    cases = {
        "10 columns, 17 digits": (full, {}),
        "with gaps, a category and a time; decimal commas": (mixed, {"sep": ";", "decimal": ","}),
        "1,000 columns": (pd.DataFrame(rng.normal(size=(rows // 500, 1000))).add_prefix("x"), {}),
    }
    print("| File | Rows | pandas, s | read_table, s | Ratio | Same numbers |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (frame, style) in cases.items():
            frame.to_csv(path, index=False, **style)
            theirs, _ = timed(pd.read_csv, path, **style)
            ours, read = timed(read_table, path)
            same = read.select_dtypes(float).equals(frame.select_dtypes(float))
            print(f"| {name} | {len(frame):,} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} | {same} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
