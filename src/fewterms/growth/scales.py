"""The scales that a population is measured on. A curve is always fitted to logarithms."""

from dataclasses import dataclass

import numpy as np

from fewterms.arrays import Floats
from fewterms.model import Expression, call
from fewterms.model.columns import RowError

MOST_DECADES = 30  # about all the microbes on Earth; a larger "log count" is a count


@dataclass(frozen=True)
class Scale:
    """`unit` is the logarithm that levels and rates are given in, and `raw` says whether it is yet to be taken."""

    unit: str
    raw: bool

    @property
    def decade(self) -> float:
        """A factor of ten, in `unit`."""
        return 1.0 if self.unit == "log10" else float(np.log(10))

    def log(self, node: Expression) -> Expression:
        return call("log10" if self.unit == "log10" else "log", node)

    def exp(self, node: Expression) -> Expression:
        return call("pow", 10, node) if self.unit == "log10" else call("exp", node)

    def logarithms(self, values: Floats, column: str) -> Floats:
        """Measurements in `unit`, with NaN for those that have no logarithm."""
        if self.raw:
            return np.log10(np.where(values > 0, values, np.nan)) * self.decade
        for row in np.flatnonzero(np.abs(values) > MOST_DECADES * self.decade)[:1]:
            raise RowError(row, f"{column!r} is {values[row]:g}, too large for a logarithm; is its scale 'count'?")
        return values


SCALES = {
    "count": Scale("log10", raw=True),
    "log10": Scale("log10", raw=False),
    "ln": Scale("ln", raw=False),
    "od": Scale("ln", raw=True),
}


def scale_named(name: str) -> Scale:
    if name not in SCALES:
        raise ValueError(f"the scale must be one of {', '.join(map(repr, SCALES))}, not {name!r}")
    return SCALES[name]
