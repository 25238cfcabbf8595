"""Analytic derivatives of a formula by its inputs."""

from typing import Any

import numpy as np

from fewterms.arrays import Floats
from fewterms.model.expression import Column
from fewterms.model.model import Model
from fewterms.model.program import Columns, parts

NUDGE = 1e-13  # of a column's size: a step off a point where the chain rule meets zero times infinity
LARGEST = np.finfo(float).max


def gradient(model: Model, X: Any, relative: bool) -> Floats:
    """See `Model.gradient`; `relative` gives `Model.elasticity`."""
    columns, rows = model.view(X)
    predicted = model.checked(columns, rows)
    names = [column.name for column in model.used if column.levels is None]
    places = [index for index, column in enumerate(model.inputs) if column.name in names]
    result = np.zeros((rows, len(model.inputs)))
    for block, part, size in parts(columns, rows, model.program.block_rows):
        slopes = _slopes(model, part, size, names)
        if relative:
            values = np.reshape([part[name] for name in names], slopes.shape)
            with np.errstate(all="ignore"):
                slopes = np.where(values == 0, 0.0, slopes * (values / predicted[block]))
            slopes[:, predicted[block] == 0] = np.nan
        result[block, places] = slopes.T
    return result


def _slopes(model: Model, columns: Columns, rows: int, names: list[str]) -> Floats:
    """Where the chain rule is indeterminate, as at the centre of a radial unit, its limit from above or below."""
    slopes = model.linearised(columns, rows, [Column(name) for name in names])[1]
    for index in np.flatnonzero(np.isnan(slopes).any(axis=1)):
        name = names[index]
        for step in (NUDGE, -NUDGE):
            stuck = np.flatnonzero(np.isnan(slopes[index]))
            beside = {other: values[stuck] for other, values in columns.items()}
            beside[name] = beside[name] + step * np.where(beside[name] == 0, 1.0, np.abs(beside[name]))
            slopes[index, stuck] = model.linearised(beside, len(stuck), [Column(name)])[1][0]
        if (stuck := np.flatnonzero(np.isnan(slopes[index]))).size:
            slopes[index, stuck] = _past_overflow(model, {key: values[stuck] for key, values in columns.items()}, name)
    return slopes


@np.errstate(all="ignore")
def _past_overflow(model: Model, columns: Columns, name: str) -> Any:
    """The slope where a part overflows and the whole does not, as on the flat of ``b/(1 + exp(a*x))``."""
    program = model.program
    registers = program.run(program.bind({p.name: p.value for p in model.parameters}), columns)
    return program.derivatives([np.clip(values, -LARGEST, LARGEST) for values in registers], [Column(name)])[0]
