"""The fitted formula."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import isfinite
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model import text
from fewterms.model.columns import places_of, refuse, view
from fewterms.model.evaluator import Evaluator
from fewterms.model.expression import Expression, Symbol, columns_in, summands, walk
from fewterms.model.fit import Fit
from fewterms.model.operations import OUTER
from fewterms.model.parts import Input, Parameter, Sheet
from fewterms.model.program import Columns, Program

if TYPE_CHECKING:
    import sympy

    from fewterms.model.summary import Summary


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
    sheet : Sheet or None
        Where the table stood in its file, if the command line read it.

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
    sheet: Sheet | None = field(default=None, compare=False)

    @cached_property
    def expression(self) -> Expression:
        """The whole formula as a tree."""
        return OUTER[self.outer](self.body)

    @cached_property
    def used(self) -> tuple[Input, ...]:
        """The columns that the formula reads, in table order."""
        names = {leaf.column for leaf in self.program.inputs}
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
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.expression, self.program, {p.name: p.value for p in self.parameters}, self.used)

    @cached_property
    def _places(self) -> list[int]:
        return places_of(self.used, self.inputs)

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def __str__(self) -> str:
        return text.write(self.expression, self.named)

    def __repr__(self) -> str:
        return f"<Model {text.name(self.target)} = {self}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.export('latex').strip()}$"

    def changed(self, values: Mapping[str, float] | None = None, fit: Fit | None = None) -> Model:
        """The same formula with other values for some parameters, and the record of their fit."""
        new = values or {}
        parameters = tuple(p.at(new[p.name]) if p.name in new else p for p in self.parameters)
        model = Model(self.target, self.inputs, self.body, parameters, self.outer, fit, self.sheet)
        # None of these depends on the values.
        vars(model).update(expression=self.expression, program=self.program, used=self.used)
        return model

    def predict(self, X: Any) -> Floats:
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
        return self.checked(*self.view(X))

    def evaluate(self, X: Any) -> tuple[Floats, dict[int, str]]:
        """Like `predict`, but a row where the formula is undefined gets NaN, and its reason under its position."""
        columns, rows = self.view(X)
        values, faults = np.empty(rows), dict[int, str]()
        for block, part, found in self._evaluator.blocks(columns, rows):
            values[block] = part
            faults |= found
        values[list(faults)] = np.nan
        return values, faults

    def view(self, X: Any) -> tuple[dict[str, Any], int]:
        """The used columns of anything that `predict` takes, and the number of rows."""
        return view(X, self.inputs, self.used, self._places)

    def checked(self, columns: Columns, rows: int) -> Floats:
        """`predict`, for what `view` gives."""
        if rows == 1 and isfinite(value := self._evaluator.one_row(columns)):
            return np.array([value])
        values = np.empty(rows)
        for block, part, faults in self._evaluator.blocks(columns, rows):
            refuse(faults)
            values[block] = part
        return values

    def unchecked(self, columns: Columns, rows: int) -> Floats:
        """Values for columns of doubles and labels, with NaN or infinity where the formula is undefined."""
        with np.errstate(all="ignore"):
            values = self.program.value(self._evaluator.bound, columns)
        return values if np.ndim(values) else np.full(rows, values)

    def linearised(self, columns: Columns, rows: int, wanted: Sequence[Expression]) -> tuple[Floats, Floats]:
        """Values, shape (rows,), and derivatives by the wanted symbols or columns, shape (wanted, rows). Unchecked."""
        values, slopes = np.empty(rows), np.empty((len(wanted), rows))
        for block in self.program.blocks(rows):
            with np.errstate(all="ignore"):
                registers = self.program.run(self._evaluator.bound, {c.name: columns[c.name][block] for c in self.used})
                for index, slope in enumerate(self.program.derivatives(registers, wanted)):
                    slopes[index, block] = slope
            values[block] = registers[self.program.result]
        return values, slopes

    def predict_interval(self, X: Any, level: float = 0.9, sample_weight: Any = None) -> tuple[Floats, Floats]:
        """The low and high ends of an interval that holds a new measurement with the chance `level`.

        It is calibrated on the held-out errors, and widens away from the training rows. Where nothing is known of
        the errors, its ends are infinite. `sample_weight` gives the new rows' weights, on the scale of those of the
        fit; without it they are taken to be a mix like the training rows.
        """
        from fewterms.model.interval import predict_interval

        return predict_interval(self, X, level, sample_weight)

    def far(self, X: Any) -> NDArray[np.bool_]:
        """Which rows are far from the training rows, judged jointly in the columns that the formula uses.

        A row with an empty cell or an unknown level is far.
        """
        from fewterms.model.interval import far

        return far(self, X)

    def gradient(self, X: Any) -> Floats:
        """Derivatives by each of `inputs`, shape (rows, inputs); 0 for unused columns and for categories."""
        from fewterms.model.gradient import gradient

        return gradient(self, X, relative=False)

    def elasticity(self, X: Any) -> Floats:
        """Like `gradient`, in percent of the prediction for each percent of the input; NaN where the former is 0."""
        from fewterms.model.gradient import gradient

        return gradient(self, X, relative=True)

    def summary(self, level: float = 0.95) -> Summary:
        """Each parameter with its standard error and interval, the errors of the fit, and the part of each input."""
        from fewterms.model.summary import summarise

        return summarise(self, level)

    def rounded(self, digits: int, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Model:
        """A model whose numbers have at most this many significant digits, refitted to the training rows given.

        Simple fractions and bounds are kept. Its `fit` states its own errors. A model that was fitted with weights or
        groups needs them here too.
        """
        from fewterms.model.rounding import rounded

        return rounded(self, digits, X, y, sample_weight, groups)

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
