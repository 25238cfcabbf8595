"""Simulated benchmarks of the two papers: noisy training rows, and noise-free rows to test on.

The first five are Table 2 of Martínez-Estudillo et al. (2006), Hermite is from de Lacerda, de Carvalho and Ludermir.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewterms.arrays import Floats

__all__ = ["PAPER_FUNCTIONS", "Sample", "ch10", "ch11", "f1", "f2", "f3", "hermite"]

Seed = int | np.random.Generator | None

TEST_ROWS = 1000
HERMITE_TEST_ROWS = 200
SIGNAL_TO_NOISE = 3.0  # a ratio of variances
CIRCUIT = [(0, 100), (40 * np.pi, 560 * np.pi), (0, 1), (1, 11)]  # resistance, frequency, inductance, capacitance


class Sample(NamedTuple):
    """Training rows with noise, and test rows without. Unpacks as ``X, y, X_test, y_test``."""

    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats


@dataclass(frozen=True)
class _Law:
    """A function of one argument a column, and the interval of each."""

    function: Callable[..., Floats]
    domain: list[tuple[float, float]]

    def draw(self, rng: np.random.Generator, rows: int) -> tuple[Floats, Floats]:
        low, high = np.transpose(self.domain)
        X = rng.uniform(low, high, (rows, len(self.domain)))
        return X, self.function(*X.T)

    def sample(self, rows: int, noise_variance: float | None, random_state: Seed) -> Sample:
        if rows < 1:
            raise ValueError(f"rows must be at least 1, not {rows}")
        if noise_variance is not None and not 0 <= noise_variance < np.inf:
            raise ValueError(f"noise_variance must be a finite number from 0 up, not {noise_variance}")
        rng = np.random.default_rng(random_state)
        X_test, y_test = self.draw(rng, TEST_ROWS)  # first, so that a seed gives the same test for any `rows`
        X, signal = self.draw(rng, rows)
        variance = y_test.var() / SIGNAL_TO_NOISE if noise_variance is None else noise_variance
        return Sample(X, signal + rng.normal(0, np.sqrt(variance), rows), X_test, y_test)


def f1(rows: int = 200, noise_variance: float = 1.0, random_state: Seed = None) -> Sample:
    """Friedman #1: ``10*sin(pi*x1*x2) + 20*(x3 - 0.5)**2 + 10*x4 + 5*x5`` on the unit cube.

    Parameters
    ----------
    rows : int
        Training rows, drawn uniformly. There are always 1,000 test rows.
    noise_variance : float
        Of the Gaussian noise on the training target.
    random_state : int or numpy.random.Generator, optional

    Examples
    --------
    >>> X, y, X_test, y_test = f1(random_state=0)
    >>> X.shape, X_test.shape
    ((200, 5), (1000, 5))
    """

    def law(x1: Floats, x2: Floats, x3: Floats, x4: Floats, x5: Floats) -> Floats:
        return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5

    return _Law(law, [(0, 1)] * 5).sample(rows, noise_variance, random_state)


def f2(rows: int = 200, noise_variance: float | None = None, random_state: Seed = None) -> Sample:
    """Friedman #2, the impedance of a series circuit: ``sqrt(x1**2 + (x2*x3 - 1/(x2*x4))**2)``.

    The parameters are those of `f1`. By default the noise has a third of the variance of the signal.

    Examples
    --------
    >>> f2(rows=50, random_state=0).X.shape
    (50, 4)
    """
    law = _Law(lambda x1, x2, x3, x4: np.hypot(x1, x2 * x3 - 1 / (x2 * x4)), CIRCUIT)
    return law.sample(rows, noise_variance, random_state)


def f3(rows: int = 200, noise_variance: float | None = None, random_state: Seed = None) -> Sample:
    """Friedman #3, the phase shift of a series circuit: ``atan((x2*x3 - 1/(x2*x4)) / x1)``.

    The parameters are those of `f1`. By default the noise has a third of the variance of the signal.

    Examples
    --------
    >>> bool(f3(random_state=0).y_test.max() < np.pi / 2)
    True
    """
    law = _Law(lambda x1, x2, x3, x4: np.arctan2(x2 * x3 - 1 / (x2 * x4), x1), CIRCUIT)
    return law.sample(rows, noise_variance, random_state)


def ch10(rows: int = 200, noise_variance: float | None = None, random_state: Seed = None) -> Sample:
    """Cherkassky #10: ``exp(2*x1*sin(pi*x4)) + sin(x2*x3)``, each input in [-0.25, 0.25].

    The parameters are those of `f1`. By default the noise has a third of the variance of the signal.

    Examples
    --------
    >>> ch10(random_state=0).X.shape
    (200, 4)
    """
    law = _Law(lambda x1, x2, x3, x4: np.exp(2 * x1 * np.sin(np.pi * x4)) + np.sin(x2 * x3), [(-0.25, 0.25)] * 4)
    return law.sample(rows, noise_variance, random_state)


def ch11(rows: int = 200, noise_variance: float | None = None, random_state: Seed = None) -> Sample:
    """Cherkassky #11: ``4*(x1 - 0.5)*(x4 - 0.5)*sin(2*pi*sqrt(x2**2 + x3**2))``, each input in [-1, 1].

    The parameters are those of `f1`. By default the noise has a third of the variance of the signal.

    Examples
    --------
    >>> ch11(random_state=0).X.shape
    (200, 4)
    """

    def law(x1: Floats, x2: Floats, x3: Floats, x4: Floats) -> Floats:
        return 4 * (x1 - 0.5) * (x4 - 0.5) * np.sin(2 * np.pi * np.hypot(x2, x3))

    return _Law(law, [(-1, 1)] * 4).sample(rows, noise_variance, random_state)


def hermite(rows: int = 40, noise_variance: float = 0.01, random_state: Seed = None) -> Sample:
    """MacKay's Hermite polynomial: ``1.1*(1 - x + 2*x**2)*exp(-x**2/2)`` on [-4, 4].

    The parameters are those of `f1`. The 200 test rows are evenly spaced.

    Examples
    --------
    >>> X, y, X_test, y_test = hermite(40, 0.001, random_state=0)
    >>> X.shape, X_test.shape
    ((40, 1), (200, 1))
    """
    law = _Law(lambda x: 1.1 * (1 - x + 2 * x**2) * np.exp(-(x**2) / 2), [(-4, 4)])
    grid = np.linspace(*law.domain[0], HERMITE_TEST_ROWS)
    return law.sample(rows, noise_variance, random_state)._replace(X_test=grid[:, None], y_test=law.function(grid))


PAPER_FUNCTIONS: dict[str, Callable[..., Sample]] = {"f1": f1, "f2": f2, "f3": f3, "ch10": ch10, "ch11": ch11}
