"""A formula's values on rows that may be faulty, and the reason for each fault."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np

from fewterms.model.columns import unusable
from fewterms.model.expression import Expression
from fewterms.model.faster import faster
from fewterms.model.parts import Input
from fewterms.model.program import BLOCK_ROWS, Columns, Program, parts


@np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore")
def _strictly(run: Any, bound: list[Any], columns: Columns) -> Any:
    """None if a step is undefined for some row, even one that later steps would hide."""
    try:
        return run(bound, columns)
    except FloatingPointError:
        return None


class Evaluator:
    """An expression with its parameters' values, ready for any number of rows."""

    def __init__(self, expression: Expression, program: Program, values: Mapping[str, float], used: Sequence[Input]):
        self._expression, self._program, self._values, self._used = expression, program, values, used
        self.bound = program.bind(values)

    @cached_property
    def _fast(self) -> tuple[Program, list[Any]]:
        program = Program(faster(self._expression, self._values))
        return program, program.bind({})

    def one_row(self, columns: Columns) -> float:
        """On scalars, each step takes a tenth of its time on arrays. NaN if anything is amiss."""
        row = {c.name: columns[c.name][0] if c.levels else np.float64(columns[c.name][0]) for c in self._used}
        sound = all(row[c.name] in c.levels if c.levels else isfinite(row[c.name]) for c in self._used)
        registers = _strictly(self._program.run, self.bound, row) if sound else None
        return np.nan if registers is None else registers[self._program.result]

    def blocks(self, columns: Columns, rows: int) -> Iterator[tuple[slice, Any, dict[int, str]]]:
        """Each block of rows, its values, and the reason for each row that has none, under its place in the table."""
        ways = [self._fast, (self._program, self.bound)] if rows > BLOCK_ROWS else [(self._program, self.bound)]
        for block, part, size in parts(columns, rows):
            for program, bound in ways:
                if (values := _strictly(program.value, bound, part)) is not None and np.isfinite(values).all():
                    faults: dict[int, str] = {}
                    break
                ways = ways[-1:]  # a table with one zero under a power is likely to have more
            else:
                values, faults = self._diagnose(part, size)
            for column in reversed(self._used):
                faults |= unusable(part[column.name], column)
            yield block, values, {block.start + row: faults[row] for row in sorted(faults)}

    def _diagnose(self, columns: Columns, rows: int) -> tuple[Any, dict[int, str]]:
        values, faults = np.empty(rows), dict[int, str]()
        for block, part, size in parts(columns, rows, self._program.block_rows):
            with np.errstate(all="ignore"):
                registers = self._program.run(self.bound, part)
            values[block] = registers[self._program.result]
            for mask, reason, names in self._program.failures(registers):
                for row in (block.start + np.flatnonzero(np.broadcast_to(mask, size))).tolist():
                    cells = " and ".join(f"column {name!r} is {columns[name][row]}" for name in names)
                    faults.setdefault(row, f"{reason} where {cells}" if cells else reason)
        return values, faults
