"""An expression flattened into steps, to evaluate and differentiate it with NumPy."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewterms.model.expression import Apply, Column, Expression, Level, Number, Symbol
from fewterms.model.operations import ANY_LENGTH, OPERATIONS

BLOCK_VALUES = 1 << 20  # a block's intermediate results stay within 8 MB, and so in the processor's cache
BLOCK_ROWS = 32_000  # where intermediate results are not kept, the few that are alive stay in the nearest caches
FEWEST_BLOCK_ROWS = 1024  # below this, Python's time for each step outweighs the arithmetic

Columns = Mapping[str, Any]  # floats for numbers, strings for categories


def blocks(rows: int, size: int = BLOCK_ROWS) -> Iterator[slice]:
    """Runs of rows to take at a time, so that memory does not grow with the table."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def parts(columns: Columns, rows: int, size: int = BLOCK_ROWS) -> Iterator[tuple[slice, dict[str, Any], int]]:
    """Each block, its columns with their numbers as adjacent doubles, and its length."""

    def packed(values: NDArray[Any]) -> NDArray[Any]:
        return values if values.dtype == object else np.ascontiguousarray(values, dtype=np.float64)

    for block in blocks(rows, size):
        yield block, {name: packed(values[block]) for name, values in columns.items()}, block.stop - block.start


class Program:
    """The steps of an expression. Each fills one register, and equal subexpressions share theirs.

    Parameter values may be numbers, or arrays that broadcast against the columns.
    """

    def __init__(self, expression: Expression) -> None:
        self.leaves: list[tuple[int, Expression]] = []
        self.steps: list[tuple[int, str, tuple[int, ...]]] = []
        self._registers: dict[object, int] = {}
        self.result = self._register(expression)
        self._calls = [(out, OPERATIONS[op].value, args[0], (*args, -1)[1]) for out, op, args in self.steps]
        self._columns = [(out, leaf) for out, leaf in self.leaves if isinstance(leaf, Column | Level)]
        self.inputs = [leaf for _, leaf in self._columns]
        self.block_rows = max(FEWEST_BLOCK_ROWS, BLOCK_VALUES // len(self._registers))

    def _register(self, node: Expression) -> int:
        if not isinstance(node, Apply):
            if node not in self._registers:
                self.leaves.append((len(self._registers), node))
            return self._registers.setdefault(node, len(self._registers))
        args = map(self._register, node.args)  # lazily, so that each term is added before the next one is made
        if len(node.args) == 1:
            return self._step(node.op, *args)
        return reduce(lambda left, right: self._step(node.op, left, right), args)

    def _step(self, op: str, *args: int) -> int:
        if (op, args) not in self._registers:
            self.steps.append((len(self._registers), op, args))
        return self._registers.setdefault((op, args), len(self._registers))

    def blocks(self, rows: int) -> Iterator[slice]:
        """Runs of rows that are short enough to keep every register."""
        return blocks(rows, self.block_rows)

    def bind(self, values: Mapping[str, Any]) -> list[Any]:
        """Registers that hold the constants and these parameter values, ready for `run`."""
        registers: list[Any] = [None] * len(self._registers)
        for out, leaf in self.leaves:
            if isinstance(leaf, Number):
                registers[out] = np.float64(leaf.number)
            elif isinstance(leaf, Symbol):
                registers[out] = np.float64(values[leaf.parameter])
        return registers

    def run(self, bound: list[Any], columns: Columns) -> list[Any]:
        """Every register for these rows; ``registers[program.result]`` is the value of the expression."""
        registers = self._loaded(bound, columns)
        for out, function, a, b in self._calls:
            registers[out] = function(registers[a]) if b < 0 else function(registers[a], registers[b])
        return registers

    def value(self, bound: list[Any], columns: Columns) -> Any:
        """The result of `run` alone, in little memory. Parameter values must be single numbers."""
        registers = self._loaded(bound, columns)
        for out, function, a, b, spent in self._frugal_calls:
            registers[out] = function(registers[a]) if b < 0 else function(registers[a], registers[b])
            for register in spent:
                registers[register] = None
        return registers[self.result]

    @cached_property
    def _frugal_calls(self) -> list[tuple[int, Any, int, int, list[int]]]:
        """The calls, each with the registers that it is the last to read. Where it can, it writes over one."""
        last = {arg: out for out, _, args in self.steps for arg in args}
        made, calls = {out for out, _, _ in self.steps}, []
        for (out, op, args), (_, function, a, b) in zip(self.steps, self._calls, strict=True):
            spent = [arg for arg in args if last[arg] == out and arg in made]
            if op in ANY_LENGTH and spent == [b]:
                a, b = b, a
            calls.append((out, _IN_PLACE.get(op, function) if a in spent else function, a, b, spent))
        return calls

    def _loaded(self, bound: list[Any], columns: Columns) -> list[Any]:
        registers = bound.copy()
        for out, leaf in self._columns:
            values = columns[leaf.column]
            registers[out] = values if isinstance(leaf, Column) else np.float64(values == leaf.level)
        return registers

    def derivatives(self, registers: list[Any], wanted: Sequence[Expression]) -> list[Any]:
        """The result's derivative by each wanted `Symbol` or `Column`, in one backward sweep."""
        targets = [self._registers.get(leaf, -1) for leaf in wanted]
        needed = set(targets)
        for out, _, args in self.steps:
            if not needed.isdisjoint(args):
                needed.add(out)
        slopes: dict[int, Any] = {self.result: 1.0}
        for out, op, args in reversed(self.steps):
            if out in needed:
                slope, at = slopes.pop(out), [registers[arg] for arg in args]
                for arg, partial in zip(args, OPERATIONS[op].partials, strict=True):
                    if arg in needed:
                        share = slope if op == "add" else slope * partial(registers[out], *at)
                        slopes[arg] = slopes[arg] + share if arg in slopes else share
        return [slopes.get(target, 0.0) for target in targets]

    def failures(self, registers: list[Any]) -> Iterator[tuple[Any, str, list[str]]]:
        """For each step that is undefined on some rows: a mask of those rows, the reason and the columns behind it."""
        overflowed = ~np.isfinite(registers[self.result])
        for out, op, args in self.steps:
            broken = ~np.isfinite(registers[out])
            if not broken.any():
                continue
            sound = reduce(np.logical_and, (np.isfinite(registers[arg]) for arg in args))
            culprit = args[-1] if op == "div" else args[0]
            outside = broken & sound & (np.isnan(registers[out]) | (registers[culprit] == 0))
            if outside.any():
                yield outside, _OUTSIDE.get(op, f"{op} is undefined there"), self._columns_behind(culprit)
            if (too_large := broken & sound & ~outside & overflowed).any():
                yield too_large, "the formula overflows", self._columns_behind(out)

    def _columns_behind(self, register: int) -> list[str]:
        sources = {register}
        for out, _, args in reversed(self.steps):
            if out in sources:
                sources.update(args)
        return list(dict.fromkeys(leaf.column for out, leaf in self._columns if out in sources))


_IN_PLACE: dict[str, Any] = {
    "add": operator.iadd,
    "sub": operator.isub,
    "mul": operator.imul,
    "div": operator.itruediv,
    "neg": lambda a: operator.imul(a, -1.0),
    "exp": lambda a: np.exp(a, out=a if a.ndim else None),
}

_OUTSIDE = {
    "div": "the formula divides by zero",
    "pow": "the formula takes a real power of a negative number or a negative power of zero",
    "log": "the formula takes the logarithm of a number that is not positive",
    "log10": "the formula takes the logarithm of a number that is not positive",
    "sqrt": "the formula takes the square root of a negative number",
}
