"""What the page's calculator needs to know: the fields of each formula, and where the data lay."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewterms.export.source import holds_numbers
from fewterms.model import Input, Model
from fewterms.model.fit import record
from fewterms.model.region import FEWEST_ROWS, STEPS, Axis, Region
from fewterms.model.text import printable
from fewterms.report.plot import Scale
from fewterms.report.rows import Rows


def describe(models: Sequence[Model], rows: Rows) -> dict[str, Any]:
    """Plain data for ``calculator.js``. Columns and regions are referred to by position, so that any name will do."""
    inputs = [column for column in models[0].inputs if column.name in rows.columns]
    positions = {column.name: index for index, column in enumerate(inputs)}
    typical = _typical(inputs, rows)
    regions: dict[Region, int] = {}

    def formula(model: Model) -> dict[str, Any]:
        region, leaves = record(model.fit)[2], set(model.program.inputs)
        return {
            "fields": [positions[column.name] for column in model.used],
            "region": regions.setdefault(region, len(regions)),
            "axes": [index for index, axis in enumerate(region.axes) if axis.leaf in leaves],
        }

    return {
        "fields": [_field(column, typical.columns[column.name]) for column in inputs],
        "formulas": [formula(model) for model in models],
        "regions": [
            [
                {"field": positions.get(axis.column), "level": axis.level}
                | {"lows": _edges(axis, region.lows, index, -0.5), "highs": _edges(axis, region.highs, index, 0.5)}
                for index, axis in enumerate(region.axes)
            ]
            for region in regions
        ],
    }


def _typical(inputs: Sequence[Input], rows: Rows) -> Rows:
    """A few rows near each other and near the middle. The columns' medians together may lie where no row does."""
    ranks = np.reshape(
        [np.unique(rows.columns[c.name].astype(str if c.levels else float), return_inverse=True)[1] for c in inputs],
        (len(inputs), len(rows)),
    )
    ranks = ranks / np.maximum(ranks.max(axis=1, keepdims=True), 1)
    middle = np.abs(ranks - np.median(ranks, axis=1, keepdims=True)).sum(axis=0).argmin()
    return rows.take(np.abs(ranks - ranks[:, [middle]]).sum(axis=0).argsort()[:FEWEST_ROWS])


def _field(column: Input, typical: Any) -> dict[str, Any]:
    field: dict[str, Any] = {"label": printable(column.name), "numeric": holds_numbers(column)}
    if column.levels is not None:
        return field | {"levels": column.levels, "start": Counter(typical.tolist()).most_common(1)[0][0]}
    low, high = column.low or 0.0, column.high or 0.0
    middle = float(np.median(typical))
    digits = int(np.clip(3 + np.log10(abs(middle) / (high - low) + 1), 3, 15)) if low < high else 15
    start = float(np.clip(float(f"{middle:.{digits}g}"), low, high))
    log = Scale.holding("", [low, start, high], may_be_log=True).log
    return field | {"low": low, "high": high, "log": log, "digits": digits, "start": start}


def _edges(axis: Axis, boxes: Sequence[Sequence[int]], index: int, side: float) -> list[float]:
    """One side of each box, in the column's own units."""
    steps = ((np.array([box[index] for box in boxes]) + side) / STEPS - 1) * axis.span
    return (axis.low * np.exp(steps) if axis.log else axis.low + steps).tolist()
