"""Error and time beside Operon and LightGBM on the engineering tables.

python benchmarks/engineering.py DATA [--beyond] [--only NAME ...] [--peers FILE] [--figure FILE]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import peers
import splits
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import fewterms as ft

LARGER = {"max_terms": 24, "max_parameters": 100, "effort": 20}


def ours(X, y, X_test, y_test, seed, **settings):
    """A fit that raises, or is undefined on a test row, is the worst result."""
    search = ft.FormulaRegressor(loss="squared", random_state=seed, **settings)
    seconds = peers.timed(search.fit, X, y)
    return peers.Outcome(peers.mse(search.model_.evaluate(X_test)[0], y_test), seconds, search.model_.n_parameters)


def measure(options, kept):
    """For each table and method, the median over three splits of MSE, seconds and parameters."""
    kind, split = ("far", splits.far_split) if options.beyond else ("random", splits.random_split)
    for name, X, y in splits.tables(options.data / "engineering", options.only):
        outcomes = {}
        for seed in splits.SEEDS[:3]:
            rows = (*split(X, y, seed), seed)
            for peer, label in ((peers.operon, "Operon"), (peers.lightgbm, "LightGBM")):
                key = f"{peer.__name__}/{kind}/{name}/{seed}"
                kept[key] = kept.get(key) or peer(*rows)
                outcomes.setdefault(label, []).append(peers.Outcome(*kept[key]))
            variants = {"defaults": {}, "Operon's size": {"max_parameters": max(1, outcomes["Operon"][-1].parameters)}}
            for label, settings in (variants | {"larger": LARGER, "radial units": {"radial": True}}).items():
                if label in options.variants:
                    outcomes.setdefault(label, []).append(ours(*rows, **settings))
        yield name, {label: np.median(found, axis=0) for label, found in outcomes.items()}


def draw(ratios, path):
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for label, (error, seconds) in ratios.items():
        peer = label in ("Operon", "LightGBM")
        axes.plot(seconds, error, "s" if peer else "o", color="0.4" if peer else "C0")
        axes.annotate(
            label if peer else f"fewterms, {label}", (seconds, error), (0, 8), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", xlabel="CPU time / Operon's", ylabel="test MSE / Operon's", ylim=(0, 1.2), xlim=(2e-3, 2))
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--beyond", action="store_true", help="test on the fifth of each table farthest from its centre"
    )
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME")
    parser.add_argument("--variants", nargs="+", default=("defaults", "Operon's size", "larger"))
    parser.add_argument("--peers", type=Path, metavar="FILE", help="keep the peers' results here, and reuse them")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="plot error against time")
    options = parser.parse_args()
    kept = json.loads(options.peers.read_text()) if options.peers and options.peers.exists() else {}
    ft.FormulaRegressor().fit(np.arange(20.0)[:, None], np.arange(20.0))  # compile before timing

    labels, table = [*options.variants, "LightGBM"], []
    print(
        f"| MSE / Operon's (parameters) | {' | '.join(labels)} | Operon's parameters |\n{'| --- ' * (len(labels) + 2)}|"
    )
    for name, medians in measure(options, kept):
        table.append(medians)
        cells = [f"{medians[label][0] / medians['Operon'][0]:.3g} ({medians[label][2]:.0f})" for label in labels]
        print(f"| {name} | {' | '.join(cells)} | {medians['Operon'][2]:.0f} |", flush=True)
        if options.peers:
            options.peers.write_text(json.dumps(kept))

    def ratio(label, peer):
        return np.exp(np.mean([np.log(medians[label][:2] / medians[peer][:2]) for medians in table], axis=0))

    print("\n| geometric mean | MSE / Operon's | time / Operon's | MSE / LightGBM's |\n| --- | --- | --- | --- |")
    for label in labels:
        error, seconds = ratio(label, "Operon")
        print(f"| {label} | {error:.3f} | 1/{1 / seconds:.1f} | {ratio(label, 'LightGBM')[0]:.3f} |")
    if options.figure:
        draw({label: ratio(label, "Operon") for label in [*labels, "Operon"]}, options.figure)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
