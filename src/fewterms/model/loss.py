"""How a fit weighs its errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LOSSES = ("squared", "log", "huber", "log-huber")
HUBER_SPREADS = 1.345  # the threshold that keeps 95% of least squares' efficiency on normal errors


@dataclass(frozen=True, slots=True)
class Loss:
    """Squared or Huber error, of the target or of its natural logarithm.

    Huber's loss is quadratic up to `threshold` and linear past it. Without a threshold, the fit takes one from
    the spread of its own errors.
    """

    log: bool = False
    huber: bool = False
    threshold: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Loss":
        """Read one of `LOSSES`; a Huber loss may carry its threshold, as in ``"log-huber:0.001"``."""
        name, colon, threshold = str(text).strip().lower().partition(":")
        if name not in LOSSES or (colon and "huber" not in name):
            raise ValueError(f"loss must be 'auto', {', '.join(map(repr, LOSSES))} or 'huber:THRESHOLD', not {text!r}")
        try:
            value = float(threshold) if colon else None
        except ValueError:
            value = np.nan
        if value is not None and not 0 < value < np.inf:
            raise ValueError(f"the threshold of loss {text!r} must be a positive number")
        return cls("log" in name, "huber" in name, value)

    def __str__(self) -> str:
        name = LOSSES[self.log + 2 * self.huber]
        return name if self.threshold is None else f"{name}:{float(self.threshold)!r}".removesuffix(".0")

    def scale(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Targets or predictions on the scale where errors are measured."""
        return np.log(values) if self.log else values


def spread(errors: NDArray[np.float64]) -> float:
    """The standard deviation of normal errors, from their median size, so that a few wild ones do not count."""
    return 1.4826 * float(np.median(np.abs(errors)))
