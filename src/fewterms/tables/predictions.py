"""The columns that a model adds to a user's table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.model import Model
from fewterms.tables.levels import matched
from fewterms.tables.names import loosely, tidy
from fewterms.tables.table import Table
from fewterms.wording import counted, rows_named


def predictions(
    model: Model, table: Table, level: float | None = None, gradient: bool = False, elasticity: bool = False
) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """New columns, under names that the table does not have, and remarks on them.

    A row where the formula is undefined gets NaN, and the reason in the last column.
    """
    names = _names(model, table)
    _check_units(model, table, names)
    X, strays = _inputs(model, table, names)
    values, faults = model.evaluate(X)
    faults |= strays
    sound = np.ones(len(values), dtype=bool)
    sound[list(faults)] = False
    rows = {name: column[sound] for name, column in X.items()}

    def spread(part: NDArray[Any], empty: Any = np.nan) -> NDArray[Any]:
        whole = np.full(len(values), empty, dtype=object if empty == "" else float)
        whole[sound] = part
        return whole

    target = model.target
    added = {f"{target}_predicted": values}
    if level is not None:
        low, high = model.predict_interval(rows, level) if sound.any() else np.empty((2, 0))
        added |= {f"{target}_low": spread(low), f"{target}_high": spread(high)}
    for wanted, word, method in ((gradient, "gradient", model.gradient), (elasticity, "elasticity", model.elasticity)):
        slopes = method(rows).T if wanted and sound.any() else np.empty((len(model.inputs), 0))
        for column, slope in zip(model.inputs, slopes, strict=True):
            if wanted and column in model.used and column.levels is None:
                added[f"{word}_{column.name}"] = spread(slope)
    remarks = table.remarks(names[column.name] for column in model.used if column.levels is None)
    remarks += [f"Took the column {own!r} for {name!r}." for name, own in names.items() if own != tidy(name)]
    if model.fit is not None and model.fit.region is not None:
        far = model.far(rows) if sound.any() else np.empty(0, dtype=bool)
        added["far_from_data"] = spread(np.where(far, "yes", "no"), "")
        if far.any():
            remarks.append(f"Far from the training data: {rows_named(table.rows[sound][far])}.")
    added["why_empty"] = np.full(len(values), "", dtype=object)
    added["why_empty"][list(faults)] = list(faults.values())
    if faults:
        first = min(faults)
        remarks.append(
            f"Left {counted(len(faults), 'row')} empty; the first is row {table.rows[first]}: {faults[first]}."
        )
    return dict(zip(_new(list(added), table.names), added.values(), strict=True)), remarks


def _names(model: Model, table: Table) -> dict[str, str]:
    """The table's column for each that the formula uses. Where T and t are both known, neither stands for the other."""
    known = {tidy(name) for name in (model.target, *(column.name for column in model.inputs))}
    names = {}
    for column in model.used:
        try:
            own = names[column.name] = table.find(column.name)
        except ValueError as error:
            raise ValueError(f"the formula needs a column that the table lacks: {error}") from None
        if own != tidy(column.name) and own in known:
            raise ValueError(f"the formula needs the column {column.name!r}, which the table lacks")
    return names


def _check_units(model: Model, table: Table, names: dict[str, str]) -> None:
    """Refuse numbers that are said to be in another unit than the formula's."""
    for column, fitted in zip(model.inputs, model.sheet.units if model.sheet else (), strict=False):
        given = table.unit(names[column.name]) if column.name in names and column.levels is None else ""
        if fitted and given and fitted.replace(" ", "") != given.replace(" ", ""):
            raise ValueError(
                f"column {names[column.name]!r} is in {given!r}, and the formula was fitted in {fitted!r}; "
                "convert the numbers or, if the two are one unit, spell it the same"
            )


def _inputs(model: Model, table: Table, names: dict[str, str]) -> tuple[dict[str, NDArray[Any]], dict[int, str]]:
    """The model's columns, and the reason for each row with a cell that is no number."""
    # A constant formula reads no column, but needs one to count the rows by.
    X: dict[str, NDArray[Any]] = {} if model.used else {model.inputs[0].name: np.zeros(len(table.rows))}
    strays: dict[int, str] = {}
    for column in model.used:
        own = names[column.name]
        if column.levels is None:
            X[column.name], strays = table.column(own).lenient, table.column(own).strays() | strays
        else:
            X[column.name] = matched(table.verbatim(own).as_text(), column.levels, table.conventions.missing)
    return X, strays


def _new(names: list[str], taken: list[str]) -> list[str]:
    """The names, with a number after them if the table has any of them already."""
    used, number = set(map(loosely, taken)), 1
    numbered = names
    while not used.isdisjoint(map(loosely, numbered)):
        number += 1
        numbered = [f"{name}_{number}" for name in names]
    return numbered
