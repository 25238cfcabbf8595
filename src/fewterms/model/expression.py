"""A formula as a tree of plain data. Python's operators build it: ``Symbol("a") * Column("x") ** 2``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass


class Node:
    """The arithmetic that all nodes share."""

    __slots__ = ()

    def __add__(self, other: Node | float) -> Apply:
        return call("add", self, other)

    def __radd__(self, other: float) -> Apply:
        return call("add", other, self)

    def __sub__(self, other: Node | float) -> Apply:
        return call("sub", self, other)

    def __rsub__(self, other: float) -> Apply:
        return call("sub", other, self)

    def __mul__(self, other: Node | float) -> Apply:
        return call("mul", self, other)

    def __rmul__(self, other: float) -> Apply:
        return call("mul", other, self)

    def __truediv__(self, other: Node | float) -> Apply:
        return call("div", self, other)

    def __rtruediv__(self, other: float) -> Apply:
        return call("div", other, self)

    def __pow__(self, other: Node | float) -> Apply:
        return call("pow", self, other)

    def __neg__(self) -> Apply:
        return call("neg", self)


@dataclass(frozen=True, slots=True)
class Number(Node):
    """A constant that was not fitted."""

    number: float


@dataclass(frozen=True, slots=True)
class Symbol(Node):
    """One of the model's parameters, by name."""

    parameter: str


@dataclass(frozen=True, slots=True)
class Column(Node):
    """A column of numbers."""

    column: str


@dataclass(frozen=True, slots=True)
class Level(Node):
    """1 where a column of categories has this level, and 0 elsewhere."""

    column: str
    level: str


@dataclass(frozen=True, slots=True)
class Apply(Node):
    """An entry of `OPERATIONS` applied to its arguments."""

    op: str
    args: tuple[Expression, ...]


Expression = Apply | Number | Symbol | Column | Level


def call(op: str, *args: Node | float) -> Apply:
    """Apply an operation. Sums and products stay flat, so that a tree is only as deep as its brackets."""
    nodes = [arg if isinstance(arg, Expression) else Number(float(arg)) for arg in args]  # type: ignore[arg-type]
    if op in ("add", "mul") and isinstance(nodes[0], Apply) and nodes[0].op == op:
        nodes[:1] = nodes[0].args
    return Apply(op, tuple(nodes))


def total(parts: Iterable[Expression]) -> Expression:
    """The sum of any number of expressions."""
    return _joined("add", tuple(parts), empty=0.0)


def product(parts: Iterable[Expression]) -> Expression:
    """The product of any number of expressions."""
    return _joined("mul", tuple(parts), empty=1.0)


def _joined(op: str, parts: tuple[Expression, ...], empty: float) -> Expression:
    if len(parts) > 1:
        return call(op, *parts)
    return parts[0] if parts else Number(empty)


def walk(expression: Expression) -> Iterator[Expression]:
    """Every node, parents first and left to right."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Apply):
            stack.extend(reversed(node.args))


def layers(expression: Expression) -> Iterator[list[Expression]]:
    """The nodes at each depth, from the root down."""
    layer = [expression]
    while layer:
        yield layer
        layer = [arg for node in layer if isinstance(node, Apply) for arg in node.args]


def depth(expression: Expression) -> int:
    """How many operations lie above the deepest leaf."""
    return sum(1 for _ in layers(expression)) - 1


def columns_in(expression: Expression) -> list[str]:
    """The names of the columns that an expression reads, in order of appearance."""
    return list(dict.fromkeys(node.column for node in walk(expression) if isinstance(node, Column | Level)))


def summands(expression: Expression) -> list[Expression]:
    """The parts that add up to an expression."""
    match expression:
        case Apply("add", args):
            return [part for arg in args for part in summands(arg)]
        case Apply("sub", (left, right)):
            return [*summands(left), -right]
    return [expression]
