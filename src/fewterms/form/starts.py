"""Starting values of the right size, read off the shape of the form and the scale of the data.

Each part of the formula is asked for a value, from the root down. The root should be about as large as the target,
and the argument of ``exp`` about 1. A constant added to a column lies near or among that column's values, and one
that multiplies it makes up the size that was asked for. Each of these is a wide random guess, made for many starts
at once: arrays have the shape (starts, rows), or broadcast to it.
"""

from functools import reduce
from typing import Any

import numpy as np

from fewterms.arrays import Floats
from fewterms.model import Apply, Column, Expression, Level, Model, Number, Parameter, Symbol
from fewterms.model.data import Data
from fewterms.model.expression import columns_in, walk
from fewterms.model.operations import OPERATIONS

ARGUMENT = (0.05, 300)  # of exp or tanh at a typical row: from nearly straight to a narrow peak
EXPONENT = (0.1, 6)
WAVES = ("sin", "cos", "tan")
UNKNOWN = (1e-3, 1e3)  # where nothing in the form hints at a size
SHARE = (0.02, 50)  # one part of a sum against another
MARGIN = (1e-3, 10)  # how far outside a column's values a pole or a threshold lies, in widths of the column


def draw_starts(model: Model, data: Data, kept: Floats, rng: np.random.Generator) -> Floats:
    """Fill the NaNs of `kept`, shape (starts, parameters), with values to start a fit from."""
    draw = _Draw(model, data, kept, rng)
    with np.errstate(all="ignore"):
        draw.part(model.expression, draw.pick(data.y))
    return np.hstack([draw.values[parameter.name] for parameter in model.parameters])


class _Draw:
    def __init__(self, model: Model, data: Data, kept: Floats, rng: np.random.Generator) -> None:
        self.parameters, self.data, self.rng, self.shape = model.named, data, rng, (len(kept), 1)
        self.kept = dict(zip(model.named, kept.T[:, :, None], strict=True))
        self.values: dict[str, Floats] = {}
        self.in_wave = False  # there, what is asked of a product is its range over the rows

    def part(self, node: Expression, want: Floats | None) -> Any:
        """The values of a part, once its constants are drawn so that it is about `want` at some row."""
        match node:
            case Number(number):
                return np.float64(number)
            case Column(column):
                return self.data.columns[column]
            case Level(column, level):
                return np.float64(self.data.columns[column] == level)
            case Symbol(name):
                if name not in self.values:
                    drawn = self.inside(self.parameters[name], want)
                    self.values[name] = np.where(np.isnan(self.kept[name]), drawn, self.kept[name])
                return self.values[name]
            case Apply("add", args):
                return self.sum(args, want)
            case Apply("sub", (left, right)):
                return self.sum((left, -right), want)
            case Apply("mul" | "div" as op, args):
                return self.product(args, [1] * len(args) if op == "mul" else [1, -1], want)
            case Apply("pow", (base, exponent)):
                return self.power(base, exponent, want)
            case Apply(op, (angle,)) if op in WAVES:
                return OPERATIONS[op].value(self.wave(angle))
        return OPERATIONS[node.op].value(self.part(node.args[0], self.argument(node.op, want)))

    def sum(self, args: tuple[Expression, ...], want: Floats | None) -> Any:
        first, *rest = sorted(args, key=lambda arg: (self.open(arg), not columns_in(arg)))
        found = self.part(first, want if want is None or self.in_wave else want * self.either(1, self.signed(SHARE)))
        for arg in rest:
            found = found + self.part(arg, self.addend(found, want) if self.open(arg) else None)
        return found

    def addend(self, others: Any, want: Floats | None) -> Floats:
        """What to add to these values: a share of them, or a shift that puts their zero among or just beyond them."""
        others = np.atleast_2d(others)
        low, high = others.min(axis=1, keepdims=True), others.max(axis=1, keepdims=True)
        share, margin = self.pick(others) * self.signed(SHARE), (high - low) * self.size(MARGIN)
        among = -low - (high - low) * self.rng.random(self.shape)
        shift = self.either(among, -self.pick(others), margin - low, -margin - high, share, np.abs(share))
        shift = np.where(high > low, shift, share)
        return shift if want is None else self.either(shift, want - self.pick(others))

    def product(self, args: tuple[Expression, ...], powers: list[int], want: Floats | None) -> Any:
        *rest, (last, power) = sorted(zip(args, powers, strict=True), key=lambda pair: self.freedom(pair[0]))
        found = reduce(np.multiply, (self.part(arg, None) ** p for arg, p in rest))
        varies = self.in_wave and np.shape(found)[-1:] == (len(self.data),)
        size = np.ptp(found, axis=-1, keepdims=True) if varies else self.pick(found)
        return found * self.part(last, None if want is None else (want / size) ** power) ** power

    def wave(self, angle: Expression) -> Any:
        """At most half a turn from row to row: on even rows, any faster wave fits just as well as a slower one."""
        outer, self.in_wave, most = self.in_wave, True, np.pi * len(self.data)
        found = self.part(angle, self.either(self.size((ARGUMENT[0], most)), self.rng.uniform(0, most, self.shape)))
        self.in_wave = outer
        return found

    def power(self, base: Expression, exponent: Expression, want: Floats | None) -> Any:
        if not self.open(base):
            below = self.part(base, None)
            natural = self.argument("exp", want) / np.log(np.abs(self.pick(below)))
            simple = self.signed(EXPONENT) if columns_in(base) else natural
            return below ** self.part(exponent, self.either(simple, simple, natural))
        above = self.part(exponent, self.signed(EXPONENT))
        size = np.abs(self.signed(SHARE) if want is None else want)
        return self.part(base, size ** (1 / self.pick(above))) ** above

    def argument(self, op: str, want: Floats | None) -> Any:
        """What to ask of a function's argument."""
        if op in ("neg", "abs", "sqrt"):
            return None if want is None else {"neg": -want, "abs": want, "sqrt": want**2}[op]
        if op in ("log", "log10", "xlogx"):
            return self.size(SHARE) if want is None else self.either(self.size(SHARE), np.exp(want))
        if op in ("asin", "acos"):
            return self.rng.uniform(-1, 1, self.shape)
        typical = self.signed(ARGUMENT)
        return self.either(typical, np.log(np.abs(want))) if op == "exp" and want is not None else typical

    def inside(self, parameter: Parameter, want: Floats | None) -> Floats:
        """The wanted value, where it is usable and within the bounds, and otherwise one that is."""
        value = self.signed(UNKNOWN)
        if want is not None:
            value = np.where(np.isfinite(want) & (want != 0), want, value)
        low, high = parameter.bounds
        moved = low + np.abs(value) if parameter.low is not None else high - np.abs(value)
        if np.isfinite(high - low):
            moved = np.where(moved <= high, moved, self.rng.uniform(low, high, self.shape))
        return np.where((low <= value) & (value <= high), value, moved)

    def open(self, node: Expression) -> bool:
        """Whether a part has constants that are still to be drawn."""
        return any(isinstance(leaf, Symbol) and leaf.parameter not in self.values for leaf in walk(node))

    def freedom(self, node: Expression) -> int:
        """0 if a part is settled, 1 if it has constants to draw, 2 if they can give it any size, 3 if it is one."""
        if not isinstance(node, Apply):
            return 3 * self.open(node)
        each = [self.freedom(arg) for arg in node.args]
        scalable = {"add": min(each), "sub": min(each), "mul": max(each), "div": max(each)}.get(node.op, 0)
        scalable = each[0] if node.op in ("neg", "abs", "sqrt", "pow") else scalable
        return 2 if scalable >= 2 else int(any(each))

    def pick(self, values: Any) -> Floats:
        """For each start, its value at a random row."""
        rows = self.rng.integers(len(self.data), size=self.shape)
        return np.take_along_axis(np.broadcast_to(values, (len(rows), len(self.data))), rows, axis=1)

    def size(self, between: tuple[float, float]) -> Floats:
        return np.exp(self.rng.uniform(np.log(between[0]), np.log(between[1]), self.shape))

    def signed(self, between: tuple[float, float]) -> Floats:
        return self.size(between) * self.rng.choice([-1, 1], self.shape)

    def either(self, *choices: Any) -> Floats:
        return np.choose(self.rng.integers(len(choices), size=self.shape), choices)
