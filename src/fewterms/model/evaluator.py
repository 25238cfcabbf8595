"""A formula's values on rows that may be faulty, and the reason for each fault."""

from collections.abc import Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from fewterms.model.columns import unusable
from fewterms.model.parts import Input
from fewterms.model.program import Columns, Program, parts


class Evaluator(NamedTuple):
    program: Program
    bound: list[Any]
    used: Sequence[Input]

    def one_row(self, columns: Columns) -> float:
        """On scalars, each step takes a tenth of its time on arrays. NaN if anything is amiss."""
        row = {c.name: columns[c.name][0] if c.levels else np.float64(columns[c.name][0]) for c in self.used}
        if not all(row[c.name] in c.levels if c.levels else isfinite(row[c.name]) for c in self.used):
            return np.nan
        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
                return self.program.run(self.bound, row)[self.program.result]
        except FloatingPointError:
            return np.nan

    def block(self, columns: Columns, rows: int) -> tuple[Any, dict[int, str]]:
        """The values, and the reason for each row that has none. Only a block with faults is gone through twice."""
        faults: dict[int, str] = {}
        for column in reversed(self.used):
            faults |= unusable(columns[column.name], column)
        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
                values = self.program.value(self.bound, columns)
            if np.isfinite(values).all():
                return values, faults
        except FloatingPointError:
            pass
        values = np.empty(rows)
        for block, part, size in parts(columns, rows, self.program.block_rows):
            with np.errstate(all="ignore"):
                registers = self.program.run(self.bound, part)
            values[block] = registers[self.program.result]
            for mask, reason, names in self.program.failures(registers):
                for row in (block.start + np.flatnonzero(np.broadcast_to(mask, size))).tolist():
                    cells = " and ".join(f"column {name!r} is {columns[name][row]}" for name in names)
                    faults.setdefault(row, f"{reason} where {cells}" if cells else reason)
        return values, faults
