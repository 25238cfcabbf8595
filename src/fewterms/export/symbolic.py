"""A model as a SymPy expression, built unevaluated so that it keeps the model's own numbers and their order."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import S
from sympy.codegen.cfunctions import log10

from fewterms.export.names import Names
from fewterms.model import Apply, Column, Expression, Input, Level, Model, Number, Symbol
from fewterms.model.columns import labels, refuse, unusable
from fewterms.model.expression import columns_in, summands
from fewterms.model.text import fraction

LARGEST_WHOLE = 10**6  # a larger constant reads better with an exponent
LARGEST_LOG = math.log(1e100)  # a few factors of this size already overflow a double


class Reference(sympy.UnevaluatedExpr):
    """The ``x0`` of ``(x/x0)**w`` or ``exp(a*(x - x0))``, where SymPy's habit of multiplying out would overflow."""

    is_commutative = True
    is_number = False

    def _eval_evalf(self, prec: int) -> sympy.Expr:
        return self.args[0]._eval_evalf(prec)

    def doit(self, **hints: Any) -> sympy.Expr:
        return self


def negative(x: sympy.Expr) -> sympy.Expr:
    first, *rest = x.args if x.is_Mul else (x,)
    return _product(-first, *rest) if first.is_Number else _product(S.NegativeOne, first, *rest)


def _product(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    return sympy.Mul(*(first.args if first.is_Mul else (first,)), *rest, evaluate=False)


def _sum(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    return sympy.Add(*(first.args if first.is_Add else (first,)), *rest, evaluate=False)


def _quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    if top.is_Integer and bottom.is_Integer and bottom != 0:
        return top / bottom
    inverse = sympy.Pow(bottom, S.NegativeOne, evaluate=False)
    return inverse if top is S.One else _product(top, inverse)


def _xlogx(x: sympy.Expr) -> sympy.Expr:
    elsewhere = sympy.Mul(x, sympy.log(x, evaluate=False), evaluate=False)
    return sympy.Piecewise((0, sympy.Eq(x, 0, evaluate=False)), (elsewhere, True), evaluate=False)


# Operations that are not listed here have a SymPy function of the same name.
_BUILDERS: dict[str, Callable[..., sympy.Expr]] = {
    "add": _sum,
    "sub": lambda a, b: _sum(a, negative(b)),
    "mul": _product,
    "div": _quotient,
    "neg": negative,
    "pow": partial(sympy.Pow, evaluate=False),
    "abs": partial(sympy.Abs, evaluate=False),
    "log10": partial(log10, evaluate=False),
    "xlogx": _xlogx,
}


def _apply(op: str, *args: sympy.Expr) -> sympy.Expr:
    return _BUILDERS[op](*args) if op in _BUILDERS else getattr(sympy, op)(*args, evaluate=False)


def as_call(node: sympy.Expr) -> tuple[str, sympy.Expr]:
    """The operation and the argument behind a node of `to_sympy` that is a function of one argument."""
    if node.is_Piecewise:
        return "xlogx", node.args[0].cond.lhs
    return ("sqrt" if node.is_Pow else type(node).__name__.lower()), node.args[0]


def as_level(node: sympy.Expr) -> Level | None:
    """The column and level that a node of `to_sympy` tests for, if it is such a test."""
    return getattr(node, "level", None)


def is_inverse(node: sympy.Expr) -> bool:
    return bool(node.is_Pow and node.exp is S.NegativeOne)


def _float(value: float) -> sympy.Float:
    """SymPy prints 15 digits unless a number asks for more, and `lambdify` computes with what it prints."""
    return sympy.Float(value) if float(f"{value:.15g}") == value else sympy.Float(value, 17)


def _is_level(column: Input, level: str, values: Any) -> Any:
    names = labels(np.ravel(values))
    refuse(unusable(names, column))
    return (names == level).astype(float).reshape(np.shape(values))


def to_sympy(model: Model) -> sympy.Expr:
    """The formula as a SymPy expression whose symbols carry the column names.

    A category is a function such as ``sex_is_M(sex)``, which `sympy.lambdify` evaluates on text.

    Examples
    --------
    >>> from fewterms.model import Parameter
    >>> model = Model("area", (Input("r"),), Symbol("b") * Column("r") ** 2, (Parameter("b", 3.14),))
    >>> to_sympy(model).diff("r")
    6.28*r
    """
    return _Conversion(model).of(model.expression)


class _Conversion:
    def __init__(self, model: Model) -> None:
        self.parameters = model.named
        self.columns = {column.name: column for column in model.used}
        self.names = Names(self.columns)
        self.done: dict[Expression, sympy.Expr] = {}

    def of(self, node: Expression) -> sympy.Expr:
        if isinstance(node, Apply):
            guarded = self._guarded(node)
            return _apply(node.op, *map(self.of, node.args)) if guarded is None else guarded
        if node not in self.done:
            self.done[node] = self._leaf(node)
        return self.done[node]

    def _leaf(self, node: Number | Symbol | Column | Level) -> sympy.Expr:
        match node:
            case Column(column):
                return sympy.Symbol(column)
            case Level(column, level):
                test = partial(_is_level, self.columns[column], level)
                name = self.names.claim(f"{column} is {level}")
                return sympy.Function(name, level=node, _imp_=test)(sympy.Symbol(column))
            case Number(value):
                return sympy.Integer(int(value)) if value % 1 == 0 and abs(value) < LARGEST_WHOLE else _float(value)
            case Symbol(parameter):
                value, simple = self.parameters[parameter].value, fraction(node, self.parameters)
                return sympy.Rational(simple) if simple is not None and abs(value) < LARGEST_WHOLE else _float(value)

    def _guarded(self, node: Apply) -> sympy.Expr | None:
        """A power or exponential with its references protected, if any of them needs that."""
        match node:
            case Apply("pow", (Apply("div", (x, Number(x0) as reference)), Symbol(w) as power)) if x0 > 0:
                if abs(self.parameters[w].value * math.log(x0)) > LARGEST_LOG:
                    return _apply("pow", _quotient(self.of(x), Reference(self.of(reference))), self.of(power))
            case Apply("exp", (argument,)):
                shifts = [(part, self._guarded_shift(part)) for part in summands(argument)]
                if any(shift is not None for _, shift in shifts):
                    return _apply("exp", _sum(*(self.of(part) if shift is None else shift for part, shift in shifts)))
        return None

    def _guarded_shift(self, node: Expression) -> sympy.Expr | None:
        match node:
            case Apply("mul", (Symbol(a) as rate, Apply("add" | "sub" as op, (x, shift)))) if not columns_in(shift):
                x0 = self.of(shift)
                if x0.is_Number and abs(self.parameters[a].value * float(x0)) > LARGEST_LOG:
                    op = "add" if (op == "add") == bool(x0 > 0) else "sub"
                    return _product(self.of(rate), _apply(op, self.of(x), Reference(abs(x0))))
        return None
