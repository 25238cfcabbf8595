"""A long table of growth curves, from its rows to the curve that it predicts for new conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fewterms.growth.baranyi import SHAPES, formula
from fewterms.growth.curve import NUMBERS, Curve, fit_logarithms
from fewterms.growth.scales import scale_named
from fewterms.growth.secondary import FEWEST_CONDITIONS, Secondary, fit_secondary
from fewterms.model import Input
from fewterms.model.columns import RowError, as_frame, numbers, values_of
from fewterms.model.repeats import distinct_rows

RESPONSES = {"ln_lag": "lag", "rate": "rate", "y_end": "y_end"}


@dataclass(frozen=True, eq=False)
class Study:
    """The result of `fit_study`.

    Attributes
    ----------
    curves : tuple of Curve
        In the order of their first rows.
    labels : frame
        A row for each curve, with the columns that tell it from the others and its conditions.
    time, count, scale, conditions
        As given to `fit_study`.
    secondary : dict of Secondary
        Under "ln_lag", "rate" and "y_end". One that could not be fitted is in `reasons` instead.
    """

    curves: tuple[Curve, ...] = field(repr=False)
    labels: pd.DataFrame = field(repr=False)
    time: str
    count: str
    scale: str
    conditions: tuple[str, ...] = ()
    secondary: dict[str, Secondary] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def table(self) -> pd.DataFrame:
        """A row for each curve: its labels, its numbers with their standard errors, and the reason for any gap."""
        rows = pd.DataFrame([curve.to_dict() for curve in self.curves])
        rows = rows.astype({name: float for name in rows if name.removesuffix("_se") in (*NUMBERS, "rmse")})
        return self.labels.rename(columns={name: f"{name} (label)" for name in rows}).join(rows)

    def predict(self, conditions: Mapping[str, Any], y_start: float | None = None) -> Curve:
        """The whole curve for one set of conditions; its own `predict` gives the log counts at any times.

        Parameters
        ----------
        conditions : mapping
            A value for each condition, by name.
        y_start : float, optional
            The initial level, as a logarithm. By default, the median of the study's curves.
        """
        if "rate" not in self.secondary:
            raise ValueError(
                f"there is no formula for the rate: {self.reasons.get('rate', 'no conditions were named')}"
            )
        if missing := [name for name in self.conditions if name not in conditions]:
            raise ValueError(f"the conditions lack {missing[0]!r}")
        row = {name: [conditions[name]] for name in self.conditions}
        values: dict[str, Any] = {RESPONSES[k]: float(s.model.predict(row)[0]) for k, s in self.secondary.items()}
        values["y_start"] = self._usual_start() if y_start is None else float(y_start)
        if "lag" in values:
            values["lag"] = float(np.exp(values["lag"]))
        if not np.isfinite(list(values.values())).all():
            raise ValueError(f"the curve for these conditions is not finite: {values}")
        scale, empty = scale_named(self.scale), np.empty(0)
        reasons = [f"no {RESPONSES[name]}: {reason}" for name, reason in self.reasons.items()]
        if any(secondary.model.far(row)[0] for secondary in self.secondary.values()):
            reasons.append("these conditions are far from those at which growth was measured")
        if values["rate"] <= 0 or values.get("y_end", np.inf) <= values["y_start"]:
            why = "the rate is not positive" if values["rate"] <= 0 else "the end level is not above the start"
            return Curve(empty, empty, scale.unit, reasons=(f"no growth predicted: {why}", *reasons))
        shape = next(shape for shape, names in SHAPES.items() if set(names) == set(values))
        model = formula(shape, scale, Input(self.time), _target(self.count, self.scale), values)
        return Curve(empty, empty, scale.unit, **values, shape=shape, model=model, reasons=tuple(reasons))

    def _usual_start(self) -> float:
        if not (starts := [curve.y_start for curve in self.curves if curve.y_start is not None]):
            raise ValueError("no curve of the study shows its initial level, so give y_start")
        return float(np.median(starts))


def fit_study(
    table: Any,
    *,
    time: str,
    count: str,
    scale: str,
    by: str | Sequence[str] = (),
    conditions: str | Sequence[str] = (),
    random_state: int = 0,
    **search: Any,
) -> Study:
    """Fit every curve of a long table and, if conditions are named, formulas for ln lag, rate and end level.

    Parameters
    ----------
    table : frame or dict of columns
        A row for each measurement. One without a time or a count is left out.
    time, count : str
        The columns of the time since inoculation and of the population.
    scale : {"count", "log10", "ln", "od"}
        What `count` holds.
    by : str or list of str
        The columns that tell one curve from another. Without any, the table is one curve.
    conditions : list of str
        Columns such as temperature and pH, each with one value in a curve.
    random_state : int
    **search
        Parameters of `FormulaRegressor`, such as ``effort`` or ``max_terms``.

    Examples
    --------
    >>> table = {"flask": list("AAAABBBB"), "h": [0, 1, 2, 3] * 2, "cfu": [10, 100, 1e3, 1e4, 50, 48, 51, 49]}
    >>> study = fit_study(table, time="h", count="cfu", scale="count", by="flask")
    >>> [curve.rate for curve in study.curves], study.curves[1].reasons
    ([1.0, None], ('no growth: the fitted curve does not double',))
    """
    measured = scale_named(scale)
    by, conditions = (list(dict.fromkeys([n] if isinstance(n, str) else n)) for n in (by, conditions))
    if time == count or {time, count} & {*by, *conditions}:
        raise ValueError("the time and the count each need a column that has no other role")
    frame = _frame(table, [time, count, *by, *conditions])
    t, values = (numbers(frame[name].to_numpy(), name) for name in (time, count))
    for row in np.flatnonzero(np.isinf(t) | np.isinf(values))[:1]:
        raise RowError(row, f"column {time if np.isinf(t[row]) else count!r} is infinite")
    levels, complete = measured.logarithms(values, count), ~np.isnan(t + values)
    members = _members(frame, by, conditions, complete)
    target = _target(count, scale)
    curves = tuple(fit_logarithms(t[r], levels[r], measured, time, target) for r in (m[complete[m]] for m in members))
    # A condition may be written on only some of a curve's rows.
    owner = np.repeat(np.arange(len(members)), list(map(len, members)))
    labels = frame.iloc[np.concatenate(members)].drop(columns=[time, count]).groupby(owner).first()
    study = Study(curves, labels.reset_index(drop=True), time, count, scale, tuple(conditions))
    return _with_secondary(study, random_state, search) if conditions else study


def _target(count: str, scale: str) -> str:
    measured = scale_named(scale)
    return f"{measured.unit}_{count}" if measured.raw else count


def _frame(table: Any, names: list[str]) -> pd.DataFrame:
    frame = as_frame(table)
    if frame is None and not isinstance(table, Mapping):
        raise ValueError("the table must be a frame or a dict of columns")
    for name in names:
        if name not in (table if frame is None else frame.columns):
            raise ValueError(f"the table has no column {name!r}")
    if frame is None or isinstance(table, pd.DataFrame):  # which keeps categories that are numbers as categories
        found = pd.DataFrame({name: table[name] for name in names}).reset_index(drop=True)
    else:
        found = pd.DataFrame({name: values_of(frame.get_column(name)) for name in names})
    if found.empty:
        raise ValueError("the table has no rows")
    return found


def _members(frame: pd.DataFrame, by: list[str], conditions: list[str], complete: np.ndarray) -> list[np.ndarray]:
    """The positions of each curve's rows."""
    for name in by:
        for row in np.flatnonzero(frame[name].isna() & complete)[:1]:
            raise RowError(row, f"column {name!r} is empty, so the row belongs to no curve")
    labelled = frame.dropna(subset=by)
    if labelled.empty:
        raise ValueError("no row has a time, a count and the label of a curve")
    groups = labelled.groupby(by or np.zeros(len(labelled)), sort=False, observed=True)
    for name in conditions:
        differs = labelled[name].notna() & (labelled[name] != groups[name].transform("first"))
        for row in labelled.index[differs][:1]:
            raise RowError(row, f"{name!r} changes within a curve; if it tells curves apart, name it in 'by' too")
    return [rows.index.to_numpy() for _, rows in groups]


def _with_secondary(study: Study, seed: int, search: dict[str, Any]) -> Study:
    conditions, secondary, reasons = study.labels[list(study.conditions)], {}, {}
    for name, number in RESPONSES.items():
        observed = pd.Series([getattr(curve, number) for curve in study.curves], name=name, dtype=float)
        known = observed.notna() & conditions.notna().all(axis=1)
        if (count := len(distinct_rows(conditions[known], known.sum()).first)) < FEWEST_CONDITIONS:
            reasons[name] = f"curves show it at {count} different conditions, and a formula needs {FEWEST_CONDITIONS}"
        else:
            response = observed[known] if name == number else np.log(observed[known])
            secondary[name] = fit_secondary(conditions[known], response, seed, search)
    return replace(study, secondary=secondary, reasons=reasons)
