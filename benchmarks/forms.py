"""How often, how exactly and how fast a form is fitted with no starting values.

    python benchmarks/forms.py DATA [--seeds 10]

NIST's sets are judged by their certified values. The textbook laws are simulated, with 1% noise, and a fit counts
if it is as good as SciPy's from the true values. The peer is SciPy's `curve_fit` from its default start.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from fewterms.form import fit_form
from fewterms.form.parse import parse
from fewterms.model import Loss
from fewterms.model.data import gather

LAWS = {
    "Antoine": ("10**(A - B/(C + x))", (1, 100), [8.07, 1730, 233]),
    "Arrhenius": ("A*exp(-E/(8.314*x))", (300, 360), [4e13, 9e4]),
    "Vogel-Fulcher": ("A*exp(B/(x - T0))", (273, 373), [2.4e-5, 570, 140]),
    "Ratkowsky": ("(b*(x - Tmin)*(1 - exp(c*(x - Tmax))))**2", (281, 319), [0.03, 277, 0.3, 321]),
    "Michaelis-Menten": ("V*x/(K + x)", (1e-7, 2e-5), [3e-9, 2e-6]),
    "Hill": ("low + (high - low)/(1 + (K/x)**n)", (1e-9, 1e-7), [5, 95, 2e-8, 2.5]),
    "Logistic": ("L/(1 + exp(-k*(x - mid)))", (1900, 2020), [8e9, 0.06, 1975]),
    "Richards": ("a/(1 + exp(b - c*x))**(1/d)", (1, 15), [700, 5.3, 0.76, 1.28]),
    "Carreau": ("low + (high - low)*(1 + (k*x)**2)**((n - 1)/2)", (0.01, 30), [2, 900, 1.5, 0.4]),
    "Damped wave": ("a*exp(-k*x)*sin(w*x + phase) + c", (0, 0.02), [3, 90, 2200, 0.7, 1]),
    "Lorentzian": ("a/(1 + ((x - centre)/width)**2) + c", (1500, 1800), [40, 1712, 6, 3]),
    "Rational": ("(a + b*x + c*x**2)/(1 + d*x + f*x**2)", (10, 370), [1.67, -0.139, 2.6e-3, -1.72e-3, 2.17e-5]),
}


def predictor(form):
    def predict(columns, *values):
        return form.program.run(form.program.bind(dict(zip(form.named, values, strict=True))), columns)[
            form.program.result
        ]

    return predict


def scipy_squares(text, data, start=None):
    form = parse(text, data.inputs, data.target)
    predict = predictor(form)
    start = np.ones(form.n_parameters) if start is None else start
    try:
        found = curve_fit(lambda _, *values: predict(data.columns, *values), data.y, data.y, start, maxfev=5000)[0]
    except RuntimeError:
        return np.inf
    return np.sum((predict(data.columns, *found) - data.y) ** 2)


def problems(folder):
    for name, rows in pd.read_csv(folder / "nist" / "certified.csv").groupby("dataset"):
        table = pd.read_csv(folder / "nist" / f"{name}.csv")
        yield f"NIST {name}", rows.model.iloc[0].removesuffix("+ e"), gather(table.drop(columns="y"), table.y), rows
    rng = np.random.default_rng(0)
    for name, (text, (low, high), truth) in LAWS.items():
        columns = {"x": np.linspace(low, high, 60)}
        y = predictor(parse(text, gather(columns, columns["x"]).inputs, "y"))(columns, *truth)
        yield name, text, gather(columns, y * (1 + 0.01 * rng.normal(size=60))), truth


def digits(found, certified):
    """Terms of one kind may come in any order, so the numbers are compared sorted."""
    return -np.log10(np.max(np.abs(np.sort(found) / np.sort(certified) - 1)) + 1e-16)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Problem | Best minimum found | Digits: values | Digits: standard errors | CPU s a fit | `curve_fit` |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, text, data, known in problems(arguments.data):
        certified = isinstance(known, pd.DataFrame)
        least = (known.rss.iloc[0] if certified else scipy_squares(text, data, known)) * (1 + 1e-5)
        started = time.process_time()
        models = [fit_form(text, data, Loss(), seed) for seed in range(arguments.seeds)]
        seconds = (time.process_time() - started) / len(models)
        found = sum(np.sum((model.predict(data.columns) - data.y) ** 2) <= least for model in models)
        values = errors = ""
        if certified:
            values = f"{min(digits([p.value for p in m.parameters], known.value) for m in models):.1f}"
            errors = f"{min(digits(standard_errors(m), known.std_dev) for m in models):.1f}"
        peer = "finds it" if scipy_squares(text, data) <= least else "misses"
        print(f"| {name} | {found} of {len(models)} | {values} | {errors} | {seconds:.2f} | {peer} |", flush=True)


def standard_errors(model):
    return [estimate.standard_error for estimate in model.summary().parameters]


if __name__ == "__main__":
    main()
