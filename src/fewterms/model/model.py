"""The fitted formula."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from math import isfinite
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fewterms.model import text
from fewterms.model.columns import refuse, select, unusable
from fewterms.model.expression import Expression, Symbol, columns_in, summands, walk
from fewterms.model.fit import Fit
from fewterms.model.operations import OUTER
from fewterms.model.parts import Input, Parameter
from fewterms.model.program import Columns, Program

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False)
class Model:
    """A formula in the user's own columns and units: ``target = outer(body)``.

    `predict`, the printed text, the saved file and every export are this one function.

    Attributes
    ----------
    target : str
        The name of what the formula predicts.
    inputs : tuple of Input
        Every column of the training table, in order. `used` has those that the formula reads.
    parameters : tuple of Parameter
        The numbers that came from the data.
    fit : Fit or None
        How the formula was fitted, and how well.

    Examples
    --------
    >>> from fewterms.model import Column, Input, Parameter, Symbol
    >>> model = Model("area", (Input("r"),), Symbol("b") * Column("r") ** 2, (Parameter("b", 3.14),))
    >>> print(model)
    3.14*r**2
    >>> model.predict({"r": [1, 2]})
    array([ 3.14, 12.56])
    """

    target: str
    inputs: tuple[Input, ...]
    body: Expression
    parameters: tuple[Parameter, ...]
    outer: str = "identity"
    fit: Fit | None = None

    @cached_property
    def expression(self) -> Expression:
        """The whole formula as a tree."""
        return OUTER[self.outer](self.body)

    @cached_property
    def used(self) -> tuple[Input, ...]:
        """The columns that the formula reads, in table order."""
        names = set(columns_in(self.body))
        return tuple(column for column in self.inputs if column.name in names)

    @cached_property
    def terms(self) -> tuple[Model, ...]:
        """The units of the sum, without the intercept. Each is a `Model` that prints and predicts its own share."""

        def alone(term: Expression) -> Model:
            names = dict.fromkeys(node.parameter for node in walk(term) if isinstance(node, Symbol))
            return Model(self.target, self.inputs, term, tuple(self.named[name] for name in names))

        return tuple(alone(term) for term in summands(self.body) if columns_in(term))

    @property
    def n_parameters(self) -> int:
        """How many numbers in the formula came from the data."""
        return len(self.parameters)

    @cached_property
    def named(self) -> dict[str, Parameter]:
        """The parameters by name."""
        return {parameter.name: parameter for parameter in self.parameters}

    @cached_property
    def program(self) -> Program:
        return Program(self.expression)

    @cached_property
    def _bound(self) -> list[Any]:
        return self.program.bind({parameter.name: parameter.value for parameter in self.parameters})

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __str__(self) -> str:
        return text.write(self.expression, self.named)

    def __repr__(self) -> str:
        return f"<Model {text.name(self.target)} = {self}>"

    def changed(self, values: Mapping[str, float] | None = None, fit: Fit | None = None) -> Model:
        """The same formula with other values for some parameters, and the record of their fit."""
        new = values or {}
        parameters = tuple(replace(p, value=float(new[p.name])) if p.name in new else p for p in self.parameters)
        model = replace(self, parameters=parameters, fit=fit)
        vars(model).update(program=self.program, used=self.used)  # neither depends on the values
        return model

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The formula's value for each row.

        Parameters
        ----------
        X : frame, dict of columns, or array
            Columns with names are matched by name, and extra ones are ignored. An array needs every column of
            the training table, in order.

        Raises
        ------
        ValueError
            Where the formula is undefined for a row. The message names the column and the row.
        """
        values, faults = self.evaluate(X)
        refuse(faults)
        return values

    def evaluate(self, X: Any) -> tuple[NDArray[np.float64], dict[int, str]]:
        """Like `predict`, but a row where the formula is undefined gets NaN, and its reason under its position."""
        columns, rows = select(X, self.inputs, self.used)
        if rows == 1 and isfinite(value := self._one_row(columns)):
            return np.array([value]), {}
        values, faults = np.empty(rows), dict[int, str]()
        for block in self.program.blocks(rows):
            part = {name: np.ascontiguousarray(column[block]) for name, column in columns.items()}
            values[block], found = self._block(part, len(values[block]))
            faults.update((block.start + row, reason) for row, reason in found.items())
        values[list(faults)] = np.nan
        return values, faults

    def _one_row(self, columns: Columns) -> float:
        """On scalars, each step takes a tenth of its time on arrays. NaN if anything is amiss."""
        row = {name: column[0] for name, column in columns.items()}
        sound = all(isfinite(row[c.name]) if c.levels is None else row[c.name] in c.levels for c in self.used)
        return self._strictly(row) if sound else np.nan

    def _strictly(self, columns: Columns) -> Any:
        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
                return self.program.run(self._bound, columns)[self.program.result]
        except FloatingPointError:
            return np.nan

    def _block(self, columns: Columns, rows: int) -> tuple[Any, dict[int, str]]:
        faults: dict[int, str] = {}
        for column in reversed(self.used):
            faults |= unusable(columns[column.name], column)
        values = self._strictly(columns)
        if np.isfinite(values).all():
            return values, faults
        with np.errstate(all="ignore"):
            registers = self.program.run(self._bound, columns)
        for mask, reason, names in self.program.failures(registers):
            for row in np.flatnonzero(np.broadcast_to(mask, rows)).tolist():
                cells = " and ".join(f"column {name!r} is {columns[name][row]}" for name in names)
                faults.setdefault(row, f"{reason} where {cells}" if cells else reason)
        return registers[self.program.result], faults

    def linearised(
        self, columns: Columns, rows: int, wanted: Sequence[Expression]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Values, shape (rows,), and derivatives by the wanted symbols or columns, shape (wanted, rows). Unchecked."""
        slopes = np.empty((len(wanted), rows))
        with np.errstate(all="ignore"):
            registers = self.program.run(self._bound, columns)
            for index, slope in enumerate(self.program.derivatives(registers, wanted)):
                slopes[index] = slope
        return np.broadcast_to(registers[self.program.result], rows), slopes

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON. If that fails, a file already at `path` is left as it was."""
        from fewterms.model.file import save

        save(self, path)

    def to_sympy(self) -> sympy.Expr:
        """The formula as a SymPy expression whose symbols carry the column names."""
        from fewterms.export import to_sympy

        return to_sympy(self)

    def export(self, language: str) -> str:
        """Source code of the formula, with one argument for each column that it uses, in table order."""
        from fewterms.export import export

        return export(self, language)
