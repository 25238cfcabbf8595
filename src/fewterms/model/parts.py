"""The records that a `Model` is made of."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True, slots=True)
class Input:
    """A column of the training table: its levels if it holds categories, and otherwise its range."""

    name: str
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Sheet:
    """Where the training table stood in its file, so that an Excel formula and a row's number point into that file."""

    row: int  # the first row of data, from 1
    columns: tuple[int, ...]  # of each input, from 0
    width: int
    outliers: tuple[int, ...] = ()  # the numbers of the rows that were left out as grossly wrong
    units: tuple[str, ...] = ()  # of each input, if the file gave any


@dataclass(frozen=True, slots=True)
class Parameter:
    """A number in the formula that came from the data.

    `role` says what it is, such as "exponent of Re in term 1". One that is not `free` is held where it is in any
    refit: an exponent that came out as 3/2, say. A refit keeps within `low` and `high`.
    """

    name: str
    value: float
    role: str = "constant"
    free: bool = True
    low: float | None = None
    high: float | None = None

    def at(self, value: float) -> "Parameter":
        """The same parameter with another value."""
        return Parameter(self.name, float(value), self.role, self.free, self.low, self.high)

    @property
    def bounds(self) -> tuple[float, float]:
        """`low` and `high`, infinite where there is none."""
        return -inf if self.low is None else self.low, inf if self.high is None else self.high

    @property
    def pinned(self) -> bool:
        """Whether the bounds leave it only one value."""
        return self.low is not None and self.low == self.high

    def allows(self, value: float) -> bool:
        """Whether a value is within the bounds."""
        low, high = self.bounds
        return low <= value <= high
