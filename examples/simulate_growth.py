"""Write simulated_growth.csv: 210 simulated growth curves, 7 at each of 30 conditions in four factors.

    python examples/simulate_growth.py [OUT]

No organism was measured. The study has the shape of that in Martínez-Estudillo and others (2006), whose curves are
not public, and the laws below are made up. Each culture strays a little from them, and each count from its curve.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

RANGES = {"temperature": (8, 25), "pH": (5, 7.5), "salt": (0.5, 6.5), "nitrite": (0, 200)}  # °C, -, %, ppm
CONDITIONS, REPLICATES, SAMPLES = 30, 7, 16
CULTURE_SD = {"ln_lag": 0.05, "rate": 0.03, "y_end": 0.04}  # that of the rate is a share of it
COUNT_SD = 0.08  # in log10


def laws(temperature, pH, salt, nitrite):
    """ln of the lag in hours, the rate in log10 per hour, and the end level in log10."""
    return {
        "ln_lag": 6.2 - 1.3 * np.log(temperature) + 0.003 * nitrite,
        "rate": 1e-4 * temperature**1.5 * pH**2 * np.exp(-0.12 * salt),
        "y_end": 5.5 + 0.6 * pH - 0.2 * salt,
    }


def baranyi(t, lag, rate, y_start, y_end):
    """Baranyi and Roberts' (1994) curve in log10, as they write it, with its adjusted time A."""
    mu = rate * np.log(10)
    adjusted = t + np.log(np.exp(-mu * t) + np.exp(-mu * lag) - np.exp(-mu * (t + lag))) / mu
    return y_start + rate * adjusted - np.log10(1 + np.expm1(mu * adjusted) / 10 ** (y_end - y_start))


def simulate(seed=0):
    rng, curves = np.random.default_rng(seed), []
    design = {name: rng.permutation(np.linspace(*ends, CONDITIONS)).round(1) for name, ends in RANGES.items()}
    for condition in pd.DataFrame(design).to_dict("records"):
        law = laws(**condition)
        hours = np.linspace(0, 1.5 * (np.exp(law["ln_lag"]) + (law["y_end"] - 3) / law["rate"]), SAMPLES).round(1)
        for _ in range(REPLICATES):
            own = {name: rng.normal(0, sd) for name, sd in CULTURE_SD.items()}
            lag, rate = np.exp(law["ln_lag"] + own["ln_lag"]), law["rate"] * np.exp(own["rate"])
            counts = baranyi(hours, lag, rate, rng.normal(3, 0.1), law["y_end"] + own["y_end"])
            counts = rng.normal(counts, COUNT_SD).round(2)
            curves.append(pd.DataFrame({"curve": len(curves) + 1, **condition, "hours": hours, "log10_cfu": counts}))
    return pd.concat(curves, ignore_index=True)


if __name__ == "__main__":
    simulate().to_csv(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("simulated_growth.csv"), index=False)
