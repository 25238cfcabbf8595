"""What a curve's points show. A least-squares fit has a value for every parameter, whether or not they show it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from fewterms.arrays import Floats
from fewterms.growth.baranyi import SHAPES
from fewterms.growth.scales import Scale
from fewterms.model import Model
from fewterms.model.data import Data

SIGNIFICANT = 0.05  # for the F test of a lag or a plateau against the best curve without one
# Growth is a rise by this factor that beats a flat line at this level. A small rise needs more proof, because the
# best of four shapes is tested; a tenfold rise on five points should not be lost to the test's low power.
GROWTH = ((2, 0.01), (10, 0.1))
RISING = (0.05, 0.95)  # the part of the whole rise in which a point says something of the rate
NEAR_PLATEAU = 2  # within this factor of the end level, growth has slowed to half its rate
LATE_START = 0.05  # a first sample later than this share of the last does not show the level at time 0
RESOLUTION = 1e-7  # errors below this share of the range of the counts are the solver's


@dataclass(frozen=True)
class Evidence:
    """A curve's points, and the sum of squares of each shape."""

    data: Data
    scale: Scale
    squares: dict[str, float]

    @property
    def floor(self) -> float:
        return len(self.data) * (RESOLUTION * float(np.ptp(self.data.y))) ** 2

    @property
    def shape(self) -> str:
        """The simplest shape that no other fits better."""
        least = min(self.squares.values()) * (1 + RESOLUTION) + self.floor
        return next(shape for shape, squares in self.squares.items() if squares <= least)

    def chance(self, shape: str, rival: float, extra: int = 1) -> float:
        """The p-value of the F test of a shape against a rival's sum of squares, with `extra` parameters fewer."""
        freedom, own = len(self.data) - len(SHAPES[shape]), max(self.squares[shape], self.floor)
        return float(fdtrc(extra, freedom, max(rival - own, 0) / extra / (own / freedom)))

    def needs(self, name: str) -> bool:
        rival = min(squares for shape, squares in self.squares.items() if name not in SHAPES[shape])
        return name in SHAPES[self.shape] and self.chance(self.shape, rival) < SIGNIFICANT

    def no_growth(self, best: Model) -> str | None:
        """Why the curve cannot be said to grow, if it cannot."""
        fitted = best.predict({name: [t.min(), t.max()] for name, t in self.data.columns.items()})
        decades, flat = (fitted[1] - fitted[0]) / self.scale.decade, float(np.var(self.data.y)) * len(self.data)
        if decades < np.log10(GROWTH[0][0]):
            return "no growth: the fitted curve " + ("does not double" if decades >= 0 else "falls")
        chance = min(self.chance(shape, flat, len(SHAPES[shape]) - 1) for shape in self.squares)
        if _is_clear(decades, chance):
            return None
        return "no clear growth: the rise is within the scatter of the points"

    def unshown(self, best: Model, errors: dict[str, float]) -> dict[str, str]:
        """The parameters that the points do not show, each with its reason."""
        (t,), value = self.data.columns.values(), {p.name: p.value for p in best.parameters}
        fitted, reasons = best.predict(self.data.columns), {}
        risen = (fitted - fitted.min()) / np.ptp(fitted)
        if not (errors["rate"] < value["rate"] and ((risen > RISING[0]) & (risen < RISING[1])).any()):
            reasons["rate"] = reasons["lag"] = "no rate or lag: the points on the rise do not fix them"
        elif not (self.needs("lag") and errors["lag"] < value["lag"]):
            reasons["lag"] = "no lag shown"
        slowed = value.get("y_end", np.inf) - fitted.max() < np.log10(NEAR_PLATEAU) * self.scale.decade
        if not (self.needs("y_end") and slowed and np.isfinite(errors["y_end"])):
            reasons["y_end"] = "no plateau shown"
        elif self._falls(t[risen >= RISING[1]], self.data.y[risen >= RISING[1]]):
            reasons["y_end"] = "no end level: the population falls after its peak; cut off the late points"
        if not np.isfinite(errors["y_start"]) or (t.min() > LATE_START * t.max() and not self.needs("lag")):
            reasons["y_start"] = "no initial level: too few early points"
        return reasons

    def _falls(self, t: Floats, levels: Floats) -> bool:
        """Whether the plateau's points fall as clearly as a curve must rise to grow. Their mean is then no level."""
        if len(np.unique(t)) < 3:
            return False
        t, levels, freedom = t - t.mean(), levels - levels.mean(), len(t) - 2
        slope = t @ levels / (t @ t)
        variance = max(np.sum((levels - slope * t) ** 2), self.floor) / freedom
        chance = 2 * stdtr(freedom, slope / np.sqrt(variance / (t @ t)))
        return _is_clear(-slope * np.ptp(t) / self.scale.decade, chance)


def _is_clear(decades: float, chance: float) -> bool:
    return any(decades >= np.log10(factor) and chance < level for factor, level in GROWTH)
