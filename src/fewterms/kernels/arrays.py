"""The row pass as plain array code, for a whole batch at once.

It is the definition that `rowpass.py` is tested against and, given rows that live on a GPU, the GPU back end.
Shapes: k candidates, u units, c columns, f features, n rows.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fewterms.kernels.elementary import EXP_RANGE
from fewterms.kernels.layout import ACTIVE, IDENTITY, NONE, Batch, Records, Rows
from fewterms.kernels.rowpass import (
    FARTHEST,
    MOST_LEVERAGE,
    OUTLIER_THRESHOLDS,
    STRAY_POWER,
    TAME_GROWTH,
    WILDEST_SWING,
)
from fewterms.model.loss import PENALTIES

MOST_VALUES = 1 << 25  # in one array of derivative columns: 256 MB

# g(s), and g'(s) from s and g(s), for each link.
_LINKS = (
    (lambda xp, s: s, lambda xp, s, g: xp.ones_like(s)),
    (lambda xp, s: _exp(s), lambda xp, s, g: g),
    (lambda xp, s: xp.where(s > 0, 1 / s, np.nan), lambda xp, s, g: -g * g),
    (lambda xp, s: xp.sqrt(s), lambda xp, s, g: 0.5 / g),
    (lambda xp, s: 1 / xp.sqrt(s), lambda xp, s, g: -0.5 * g * g * g),
    (lambda xp, s: s * s, lambda xp, s, g: 2 * s),
)


class Linearised(NamedTuple):
    """Candidates on some rows. Columns past a candidate's own are zero."""

    error: Any  # (k, n), weighted
    residual: Any  # (k, n), reweighted for a robust loss, as the columns are
    columns: Any  # (k, c, n)
    coefficient: Any  # (k, c), 0 in the column of a factor
    weight: Any  # (n,)


def normal_equations(rows: Rows, batch: Batch, fresh: bool) -> None:
    """As `rowpass.normal_equations`."""
    active = _active(batch)
    if rows.probes:
        active = active[batch.heads["tether"][active] != 0]
    if fresh:
        batch.gram[active] = batch.heads["loss"][active] = 0
    for part in linearise(rows, batch.heads[active], batch.slots[active], rows.probes):
        with np.errstate(all="ignore"):
            gram = _host(part.columns @ part.columns.transpose(0, 2, 1))
            gradient = _host(part.columns @ part.residual[:, :, None])[:, :, 0]
            size, own = gram.shape[1], batch.heads["columns"][active]
            batch.gram[active, :size, :size] += gram
            batch.gram[active, own, :size] += np.where(np.arange(size) < own[:, None], gradient, 0)
            batch.gram[active, own, own] += _host((part.residual**2).sum(axis=1))
            penalty = PENALTIES[rows.penalty].value
            loss = _host((_stray(part.error) if rows.probes else penalty(abs(part.error), rows.threshold)).sum(axis=1))
            batch.heads["loss"][active] += loss * (batch.heads["tether"][active] if rows.probes else 1)


def scores(rows: Rows, batch: Batch) -> None:
    """As `rowpass.scores`."""
    active, xp, penalty = _active(batch), _namespace(rows.target), PENALTIES[rows.penalty].value
    for name in ("loss", "held_out", "swing", "stray", "wild"):
        batch.heads[name][active] = 0
    for part in linearise(rows, batch.heads[active], batch.slots[active]):
        size = part.columns.shape[1]
        inside = np.arange(size) < batch.heads["columns"][active, None]
        inverse = np.where(inside[:, :, None] & inside[:, None, :], batch.gram[active, :size, :size], 0)
        with np.errstate(all="ignore"):
            h = abs(((xp.asarray(inverse) @ part.columns) * part.columns).sum(axis=1))
            by_row = {"loss": penalty(abs(part.error), rows.threshold)}
            if rows.probes:
                by_row |= _risks(part, h, rows.tame)
            else:
                error = xp.minimum(
                    abs(part.error) / (1 - xp.fmin(h, MOST_LEVERAGE)), OUTLIER_THRESHOLDS * rows.threshold
                )
                by_row["held_out"] = penalty(error, rows.threshold)
            for name, values in by_row.items():
                batch.heads[name][active] += _host(values.sum(axis=1))


def _risks(part: Linearised, leverage: Any, tame: float) -> dict[str, Any]:
    xp, coefficient = _namespace(leverage), part.coefficient[:, :, None]
    variance = xp.fmin(leverage / part.weight**2, FARTHEST)
    terms = xp.where(coefficient != 0, coefficient * part.columns / part.weight, 0)
    growth = (terms**2 / (tame**2 + (TAME_GROWTH * coefficient) ** 2)).sum(axis=1)
    return {
        "swing": variance / (1 + variance / WILDEST_SWING),
        "stray": _stray(part.error),
        "wild": xp.log(1 + xp.fmin(growth, FARTHEST)),
    }


def linearise(rows: Rows, heads: Records, slots: Records, tethered: bool = False) -> Iterator[Linearised]:
    """Residuals and derivative columns of these candidates, for as many rows at a time as fit in memory."""
    if not len(heads):
        return
    xp = _namespace(rows.target)
    live = np.arange(slots.shape[1]) < heads["count"][:, None]
    leads = live & (slots["feature"] == NONE)
    factors, fitted = live & ~leads, live & slots["fitted"]
    under = factors & slots["under"]
    gated = factors & (slots["times"] != 0)
    owner = np.broadcast_to(np.arange(len(heads))[:, None], live.shape)
    unit, column = leads.cumsum(axis=1) - 1, fitted.cumsum(axis=1) - 1
    needed = np.unique(np.concatenate([[0], slots["row"][factors].clip(0), slots["gate"][gated]]))
    row, gate = np.searchsorted(needed, slots["row"]), np.searchsorted(needed, slots["gate"])

    def spread(values: Any, mask: Any, place: Any) -> Any:
        """A (k, units or columns) table of the chosen slots' values, zero elsewhere."""
        table = np.zeros((len(heads), place[live].max() + 1), np.asarray(values).dtype)
        table[owner[mask], place[mask]] = np.broadcast_to(values, mask.shape)[mask]
        return xp.asarray(table)

    def by_unit(mask: Any) -> Any:
        """The chosen slots' values, as a (k, u, f) table."""
        table = np.zeros((len(heads), unit[live].max() + 1, len(needed)))
        np.add.at(table, (owner[mask], unit[mask], row[mask]), slots["value"][mask])
        return xp.asarray(table)

    exponents, divisors = by_unit(factors & ~under), by_unit(under)
    divided, column_under = spread(1.0, under, unit), spread(1.0, fitted & under, column)
    coefficient, offset = spread(slots["value"], leads, unit), spread(slots["offset"], leads, unit)
    column_unit, column_row = spread(unit, fitted, column), spread(row, fitted & factors, column)
    is_factor, column_coefficient = spread(1.0, fitted & factors, column), spread(slots["value"], leads, column)
    constant = spread(np.where(leads, 1.0, -slots["centre"]), fitted, column)

    own = xp.arange(len(heads))[:, None]
    step = max(1, MOST_VALUES // (column_unit.size * rows.target.shape[1]))
    for start in range(0, len(rows.target), step):
        blocks = slice(start, start + step)
        features = rows.features[blocks][:, xp.asarray(needed)].transpose(1, 0, 2).reshape(len(needed), -1)  # (f, n)
        target, weight = rows.target[blocks].reshape(-1), rows.weight[blocks].reshape(-1)
        with np.errstate(all="ignore"):
            left = 1 / (1 + divided[:, :, None] * _exp(divisors @ features))  # of each unit, by its divisor
            units = left * _exp(offset[:, :, None] + exponents @ features)
            for k, j in np.argwhere(gated).tolist():
                units[k, unit[k, j]] *= features[gate[k, j]] ** int(slots["times"][k, j])
            total = xp.where(coefficient[:, :, None] != 0, coefficient[:, :, None] * units, 0).sum(axis=1)
            value, slope = total.copy(), xp.ones_like(total)
            for link in set(heads["link"].tolist()) - {IDENTITY}:
                which, (g, derivative) = xp.asarray(heads["link"] == link), _LINKS[link]
                value[which] = g(xp, total[which])
                slope[which] = derivative(xp, total[which], value[which])
            if rows.log:
                slope, value = slope / value, xp.where((value > 0) & (value < np.inf), xp.log(value), np.nan)
            error = weight * (target - value)
            root = PENALTIES[rows.penalty].weight(abs(error), rows.threshold) ** 0.5
            if tethered:
                root = xp.sqrt(xp.asarray(heads["tether"])[:, None] * (1 + error**2) ** (STRAY_POWER - 1))
            residual, slope = error * root, slope * weight * root
            if tethered:
                residual, slope = (xp.where(error**2 < FARTHEST, values, 0) for values in (residual, slope))
            columns = (units * slope[:, None])[own, column_unit]
            share = xp.where(column_under[:, :, None] != 0, left[own, column_unit] - 1, is_factor[:, :, None])
            columns *= share * features[column_row] + constant[:, :, None]
        yield Linearised(error, residual, columns, column_coefficient, weight)


def _active(batch: Batch) -> Any:
    """The active candidates, with their columns counted."""
    active = np.flatnonzero(batch.heads["state"] == ACTIVE)
    live = np.arange(batch.slots.shape[1]) < batch.heads["count"][active, None]
    batch.heads["columns"][active] = (live & batch.slots["fitted"][active]).sum(axis=1)
    return active


def _exp(values: Any) -> Any:
    xp = _namespace(values)
    return xp.exp(xp.clip(values, -EXP_RANGE, EXP_RANGE))


def _stray(error: Any) -> Any:
    return ((1 + _namespace(error).fmin(error**2, FARTHEST)) ** STRAY_POWER - 1) / STRAY_POWER


def _namespace(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np
    import cupy

    return cupy


def _host(array: Any) -> Any:
    return array if isinstance(array, np.ndarray) else array.get()
