"""One growth curve: its points, its fit, and the numbers that the points show."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewterms.arrays import Floats
from fewterms.growth.baranyi import SHAPES, fit_shapes
from fewterms.growth.evidence import Evidence
from fewterms.growth.scales import Scale, scale_named
from fewterms.model import Loss, Model
from fewterms.model.assess import assess
from fewterms.model.data import Data, gather
from fewterms.model.refit import refit, total_loss

NUMBERS = ("lag", "rate", "y_start", "y_end")
FEWEST_TIMES = 3
FEWEST_SWINGS = 3  # tenfold falls, and as many rises, between neighbouring times; a bad plate or two makes fewer
SWINGING_SHARE = 0.05  # of the points, so that a long curve is allowed more bad plates


@dataclass(frozen=True, eq=False)
class Curve:
    """A growth curve. A number that its points do not show is None, and `reasons` says why.

    Attributes
    ----------
    time, log_count : array
        The points that were fitted.
    unit : str
        "log10" or "ln": the logarithm that `log_count`, the levels and the rate are in.
    lag, rate, y_start, y_end : float or None
        The lag in units of time, the maximum rate in `unit` per unit of time, and the two levels.
    standard_errors : dict
        Of those four numbers that are given, by name.
    shape : str or None
        That of `model`: "full", "no lag", "no plateau" or "line".
    model : Model or None
        The least-squares curve as a formula in time. None if there is no growth or there are too few points.
    """

    time: Floats = field(repr=False)
    log_count: Floats = field(repr=False)
    unit: str
    lag: float | None = None
    rate: float | None = None
    y_start: float | None = None
    y_end: float | None = None
    standard_errors: dict[str, float] = field(default_factory=dict, repr=False)
    shape: str | None = None
    model: Model | None = field(default=None, repr=False)
    reasons: tuple[str, ...] = ()

    @property
    def rmse(self) -> float | None:
        """The root mean square distance of the points from the curve."""
        return self.model.fit.training_error if self.model and self.model.fit else None

    def predict(self, time: Any) -> Floats:
        """The curve's log counts at these times."""
        if self.model is None:
            raise ValueError(f"this curve has no fit ({'; '.join(self.reasons)})")
        return self.model.predict({self.model.inputs[0].name: time})

    def to_dict(self) -> dict[str, Any]:
        """The numbers, their standard errors and the reasons, as a row of a table."""
        row: dict[str, Any] = {"points": len(self.time), "shape": self.shape}
        for name in NUMBERS:
            row |= {name: getattr(self, name), f"{name}_se": self.standard_errors.get(name)}
        return row | {"rmse": self.rmse, "unit": self.unit, "reason": "; ".join(self.reasons)}


def fit_curve(time: Any, log_count: Any, scale: str = "log10") -> Curve:
    """Fit Baranyi and Roberts' model to one curve, with no starting values.

    Parameters
    ----------
    time : array
        Since inoculation, in any unit and any order.
    log_count : array
        The population at each time.
    scale : {"log10", "ln", "count", "od"}
        What `log_count` holds. Counts are fitted as their log10, and optical densities as their ln.

    Examples
    --------
    >>> hours = [0, 2, 4, 6, 9, 12, 15, 18, 21, 24, 30]
    >>> curve = fit_curve(hours, [3.0, 3.0, 3.2, 3.6, 4.7, 5.9, 7.1, 8.2, 8.8, 9.0, 9.0])
    >>> round(curve.lag), round(curve.rate, 1), round(curve.y_end, 1)
    (5, 0.4, 9.0)
    """
    measured, data = scale_named(scale), gather({"time": np.asarray(time)}, log_count)
    if data.inputs[0].levels is not None:
        raise ValueError("time must hold numbers, such as hours since inoculation")
    levels = measured.logarithms(data.y, "log_count")
    return fit_logarithms(data.columns["time"], levels, measured, "time", f"{measured.unit}_count")


def fit_logarithms(t: Floats, levels: Floats, scale: Scale, time: str, target: str) -> Curve:
    """Fit a curve to the `Scale.logarithms` of its measurements; `time` and `target` name its formula's columns."""
    usable = np.isfinite(levels)
    curve = Curve(t[usable], levels[usable], scale.unit)
    if len(np.unique(curve.time)) < FEWEST_TIMES:
        curve = replace(curve, reasons=(f"too few points: a curve needs {FEWEST_TIMES} different times",))
    elif not np.ptp(curve.log_count):
        curve = replace(curve, reasons=("no growth: every value is the same",))
    elif _is_several(curve, scale):
        curve = replace(curve, reasons=("several curves in one: name each column that tells them apart in 'by'",))
    else:
        curve = _fitted(curve, Data((), {time: curve.time}, target, curve.log_count).described(), scale)
    if lost := int((~usable).sum()):
        curve = replace(curve, reasons=(*curve.reasons, f"left out {lost} of {len(t)} values that are not above 0"))
    return curve


def _is_several(curve: Curve, scale: Scale) -> bool:
    """Whether time repeats or starts again, and the points in order of time jump between distant curves."""
    steps = np.diff(curve.log_count[np.argsort(curve.time, kind="stable")])
    swings = min(np.sum(steps > scale.decade), np.sum(steps < -scale.decade))
    return bool(np.any(np.diff(curve.time) <= 0) and swings >= max(FEWEST_SWINGS, SWINGING_SHARE * len(steps)))


def _fitted(curve: Curve, data: Data, scale: Scale) -> Curve:
    fits, loss = fit_shapes(data, scale), Loss()
    evidence = Evidence(data, scale, {shape: total_loss(model, data, loss) for shape, model in fits.items()})
    if reason := evidence.no_growth(fits[evidence.shape]):
        return replace(curve, reasons=(reason,))
    (model,) = assess([refit(fits[evidence.shape], data, loss)], data, loss, "form")
    errors = {p.name: np.inf if p.standard_error is None else p.standard_error for p in model.summary().parameters}
    unshown = evidence.unshown(model, errors)
    shown: dict[str, Any] = {name: model.named[name].value for name in SHAPES[evidence.shape] if name not in unshown}
    return replace(
        curve,
        **shown,
        standard_errors={name: errors[name] for name in shown},
        shape=evidence.shape,
        model=model,
        reasons=tuple(dict.fromkeys(unshown.values())),
    )
