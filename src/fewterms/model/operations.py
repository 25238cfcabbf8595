"""What each operation of a formula computes, and its derivatives. A new function is one row here."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fewterms.model.expression import Expression, call


class Operation(NamedTuple):
    """A function and, for each argument, its partial derivative as a function of ``(result, *arguments)``."""

    value: Callable[..., Any]
    partials: tuple[Callable[..., Any], ...]


def _log_or_zero(x: Any) -> Any:
    """``log(x)``, for a factor that is about to be multiplied by zero wherever ``x`` is zero."""
    return np.log(x + (x == 0))


OPERATIONS = {
    "add": Operation(operator.add, (lambda r, a, b: 1.0, lambda r, a, b: 1.0)),
    "sub": Operation(operator.sub, (lambda r, a, b: 1.0, lambda r, a, b: -1.0)),
    "mul": Operation(operator.mul, (lambda r, a, b: b, lambda r, a, b: a)),
    "div": Operation(operator.truediv, (lambda r, a, b: 1 / b, lambda r, a, b: -r / b)),
    "pow": Operation(operator.pow, (lambda r, a, b: b * a ** (b - 1), lambda r, a, b: r * _log_or_zero(a))),
    "neg": Operation(operator.neg, (lambda r, a: -1.0,)),
    "exp": Operation(np.exp, (lambda r, a: r,)),
    "log": Operation(np.log, (lambda r, a: 1 / a,)),
    "log10": Operation(np.log10, (lambda r, a: 1 / (a * np.log(10)),)),
    "sqrt": Operation(np.sqrt, (lambda r, a: 0.5 / r,)),
    "abs": Operation(np.abs, (lambda r, a: np.sign(a),)),
    "sin": Operation(np.sin, (lambda r, a: np.cos(a),)),
    "cos": Operation(np.cos, (lambda r, a: -np.sin(a),)),
    "tan": Operation(np.tan, (lambda r, a: 1 + r * r,)),
    "asin": Operation(np.arcsin, (lambda r, a: 1 / np.sqrt(1 - a * a),)),
    "acos": Operation(np.arccos, (lambda r, a: -1 / np.sqrt(1 - a * a),)),
    "atan": Operation(np.arctan, (lambda r, a: 1 / (1 + a * a),)),
    "sinh": Operation(np.sinh, (lambda r, a: np.cosh(a),)),
    "cosh": Operation(np.cosh, (lambda r, a: np.sinh(a),)),
    "tanh": Operation(np.tanh, (lambda r, a: 1 - r * r,)),
    # x*log(x), continued to 0 at 0, where a thin-plate spline has its centre.
    "xlogx": Operation(lambda a: a * _log_or_zero(a), (lambda r, a: _log_or_zero(a) + 1,)),
}

ANY_LENGTH = ("add", "mul")  # these take two arguments or more, from left to right

# The outer function g of ``y = g(sum of terms)``.
OUTER: dict[str, Callable[[Expression], Expression]] = {
    "identity": lambda s: s,
    "exp": lambda s: call("exp", s),
    "reciprocal": lambda s: 1 / s,
    "sqrt": lambda s: call("sqrt", s),
    "inverse sqrt": lambda s: 1 / call("sqrt", s),
    "square": lambda s: s**2,
}
