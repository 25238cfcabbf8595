"""How a fit weighs its errors. Every loss is defined here and nowhere else: a new one is a row of `PENALTIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewterms.arrays import Floats

SD_PER_MEDIAN = 1.4826  # the standard deviation of normal errors, over their median size


class Penalty(NamedTuple):
    """What an error costs, as two functions of its size and of a positive threshold.

    They use only operators and NumPy's ufuncs, so that they run on NumPy's arrays, on CuPy's and, compiled, on
    scalars. Every penalty is ``size**2`` well below the threshold, and has the units of that square.
    """

    name: str
    value: Callable[[Any, float], Any]
    weight: Callable[[Any, float], Any]  # value' / (2*size): least squares with these weights has the same gradient
    spreads: float  # the threshold, in spreads, that keeps 95% of least squares' efficiency on normal errors


PENALTIES = (
    Penalty("squared", lambda size, t: size * size, lambda size, t: 1.0, np.inf),
    Penalty(
        "huber",
        lambda size, t: np.minimum(size, t) * (2 * size - np.minimum(size, t)),
        lambda size, t: 1 / np.maximum(size / t, 1.0),
        1.345,
    ),
)


@dataclass(frozen=True, slots=True)
class Loss:
    """A penalty on the errors of the target, or of its natural logarithm.

    Without a threshold, a robust loss takes one from the spread of the fit's own errors.
    """

    log: bool = False
    penalty: int = 0  # a row of `PENALTIES`
    threshold: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Loss":
        """Read the name of a loss. A robust one may carry its threshold, as in ``"log-huber:0.001"``."""
        known = {str(loss): loss for row in range(len(PENALTIES)) for loss in (cls(False, row), cls(True, row))}
        name, colon, threshold = str(text).strip().lower().partition(":")
        if name not in known or (colon and not known[name].robust):
            raise ValueError(f"loss must be 'auto', {', '.join(map(repr, known))} or 'huber:THRESHOLD', not {text!r}")
        try:
            value = float(threshold) if colon else None
        except ValueError:
            value = np.nan
        if value is not None and not 0 < value < np.inf:
            raise ValueError(f"the threshold of loss {text!r} must be a positive number")
        return cls(known[name].log, known[name].penalty, value)

    def __str__(self) -> str:
        name = ("log-" * self.log + self.row.name).removesuffix("-squared")
        return name if self.threshold is None else f"{name}:{float(self.threshold)!r}".removesuffix(".0")

    @property
    def row(self) -> Penalty:
        return PENALTIES[self.penalty]

    @property
    def robust(self) -> bool:
        """Whether the penalty is other than the square, and so has a threshold."""
        return self.penalty > 0

    @property
    def lacks_threshold(self) -> bool:
        return self.robust and self.threshold is None

    def scale(self, values: Floats) -> Floats:
        """Targets or predictions on the scale where errors are measured."""
        return np.log(values) if self.log else values

    def weights(self, errors: Floats) -> Floats | float:
        """The factor on each row's weight. Until it has a threshold, any loss is least squares."""
        return 1.0 if self.threshold is None else self.row.weight(np.abs(errors), self.threshold)


def spread(errors: Floats) -> float:
    """The standard deviation of normal errors, from their median size, so that a few wild ones do not count."""
    return SD_PER_MEDIAN * float(np.median(np.abs(errors)))
