"""A table's factors as the kernels see them: standardised feature rows, and a record for each factor."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from fewterms.kernels.layout import NONE, Floats, Records
from fewterms.model.data import Data
from fewterms.search import factors as kinds
from fewterms.search.factors import KINDS, Factor, factors_of, fragility, moments, standard

GLIMPSE = 16_384
MOST_FEATURES = 100_000
FLATTEST_BELL = 1e-3  # bells stay concave: the least curvature, in standard deviations of the column
FLATTEST_RADIAL = 0.04  # a wider radial unit is a plane, whose centre would run away
STEEPEST_KNEE, KNEE_RANGE = 20.0, 150.0  # the most change in the log of a divisor's factor: in a deviation, and in all
LEAST_POWER_AT_ZERO = 0.05  # 0**w needs a positive w

FEATURE = np.dtype(
    [
        ("kind", "i4"),
        ("column", "i4"),
        ("row", "i4"),
        ("gate", "i4"),
        ("times", "i4"),
        ("partner", "i8"),  # the factor that must be beside it: the one that places a bell, or a divisor's knee
        ("twin", "i8"),  # the same factor on the other side of the fraction bar
        ("under", "?"),  # stands in a divisor
        ("family", "i4"),  # a unit has at most one factor of a family
        ("direction", "i4"),  # 1 or -1: the sign that value * coefficient must keep under a monotone constraint
        ("signed", "?"),  # can be negative
        ("fragile", "i1"),  # 1 or 2 if a new row might leave it undefined or make it explode, ...
        ("danger", "i1"),  # ... when its value has this sign; 0 for either
        ("axis", "?"),  # places the centre of a radial unit
        ("whole", "?"),  # its exponent must be a whole number
        ("scale", "f8"),  # value / scale is the number in the formula
        ("reach", "f8"),  # in a divisor: the largest size of its feature on the data
        ("low", "f8"),
        ("high", "f8"),
        ("odds", "f8"),
        ("surcharge", "f8"),
    ],
    align=True,
)


class Row(NamedTuple):
    """How to make one feature row: ``(transform(column, detail) - mean) / scale``."""

    name: str
    transform: Callable[[Any, Any], Any]
    detail: Any
    mean: float
    scale: float

    def __call__(self, columns: Mapping[str, Any]) -> Floats:
        return (self.transform(columns[self.name], self.detail) - self.mean) / self.scale


class Features:
    """Every factor that a search of this table may use. Constant and repeated columns get none."""

    def __init__(self, data: Data, allowed: tuple[int, ...]) -> None:
        self.names = [column.name for column in data.inputs]
        self.factors: list[Factor] = []
        self.rows: list[Row] = []
        self.columns = list(_informative(data))
        radial = kinds.RADIUS in allowed
        glimpses = {index: _glimpse(data.columns[self.names[index]]) for index in self.columns}
        for index in self.columns:
            column = data.inputs[index]
            found = factors_of(index, column, glimpses[index], allowed)
            if radial and column.levels is None and Factor(kinds.EXPONENTIAL, index) not in found:
                found.append(Factor(kinds.EXPONENTIAL, index))
            self.factors += found
        if len(self.factors) > MOST_FEATURES:
            raise ValueError(f"the columns and their levels make over {MOST_FEATURES:,} factors, which is the limit")
        self.axes = [i for i, factor in enumerate(self.factors) if radial and factor.kind == kinds.EXPONENTIAL]
        self.table = np.zeros(len(self.factors), FEATURE)
        for index, factor in enumerate(self.factors):
            self._describe(index, factor, glimpses[factor.column])
        if kinds.KNEE in allowed:
            self._add_divisors(glimpses)
        self.table["axis"][self.axes] = True
        if kinds.EXPONENTIAL not in allowed:
            self.table["odds"][self.axes] = self.table["surcharge"][self.axes] = 0
        if self.axes:
            self._add_of_no_column(kinds.RADIUS)["high"] = -FLATTEST_RADIAL * min(1, 8 / len(self.axes))

    @property
    def count(self) -> int:
        """How many feature rows there are."""
        return max(1, len(self.rows) + bool(self.axes))

    def values(self, columns: Mapping[str, Any], wanted: Any = None) -> Iterator[Floats]:
        """The feature rows for these table rows: all, or those with the wanted numbers."""
        for row in range(len(self.rows) + bool(self.axes)) if wanted is None else wanted:
            with np.errstate(all="ignore"):
                if row < len(self.rows):
                    values = self.rows[row](columns)
                else:
                    values = reduce(np.add, (self.rows[axis](columns) ** 2 for axis in self.table["row"][self.axes]))
            yield values

    def _add_of_no_column(self, kind: int) -> Records:
        """The record of a new last factor, whose feature row is the next to be made."""
        self.table = np.append(self.table, _record(Factor(kind, NONE)))
        self.table[["row", "family"]][-1] = len(self.rows), len(self.factors)
        self.factors.append(Factor(kind, NONE))
        return self.table[-1:]

    def _add_divisors(self, glimpses: Mapping[int, Any]) -> None:
        """The knee, and a twin of each factor that may stand beside it. A twin is proposed through its original."""
        originals = [i for i, factor in enumerate(self.factors) if factor.kind in kinds.IN_DIVISORS]
        if not originals:
            return
        knee, twins, name = len(self.factors), self.table[originals], self.rows[0].name
        self._add_of_no_column(kinds.KNEE)["under"] = True
        self.rows.append(Row(name, _ones, None, 0.0, 1.0))
        for twin in twins:
            row = self.rows[twin["row"]]
            values = row({row.name: glimpses[twin["column"]]})
            if twin["kind"] == kinds.POWER_AT_ZERO:  # its gate would take the whole unit to zero
                twin["row"], twin["gate"], twin["times"] = len(self.rows), NONE, 0
                self.rows.append(row._replace(transform=kinds.logarithm))
            twin["reach"], twin["high"] = np.abs(values).max(), min(STEEPEST_KNEE, KNEE_RANGE / np.ptp(values))
        twins[["partner", "under", "odds", "fragile"]] = knee, True, 0.0, 0  # one that explodes takes its unit to zero
        twins["low"], twins["twin"] = -twins["high"], originals
        self.table["twin"][originals] = twins["family"] = knee + 1 + np.arange(len(twins))  # each is its own family
        self.table, self.factors = np.append(self.table, twins), self.factors + [self.factors[i] for i in originals]

    def _describe(self, index: int, factor: Factor, x: Any) -> None:
        kind, record = KINDS[factor.kind], self.table[index : index + 1]
        record[:] = _record(factor)
        record[["family", "partner"]] = self._relatives(index, factor)
        record[["fragile", "danger"]] = fragility(factor.kind, x)
        self._add_rows(record, factor, x, shared=factor.kind == kinds.WHOLE and record["family"] != index)
        if factor.kind == kinds.BELL:
            record["high"] = -FLATTEST_BELL
        elif factor.kind == kinds.ARRHENIUS and x.max() > 10 * x.min():
            record["high"] = 0  # over such a range, growth towards zero would be a wall just past the data
        elif factor.kind == kinds.POWER_AT_ZERO:
            record["low"] = LEAST_POWER_AT_ZERO * record["scale"]
        elif factor.kind == kinds.WHOLE:
            rarity = abs(factor.detail) - 1 + 2 * (factor.detail < 0)
            record[["odds", "surcharge", "signed"]] = kind.odds / 2**rarity, rarity, factor.detail % 2 and x.min() < 0
        elif factor.kind == kinds.LOGARITHM:
            record["signed"] = True

    def _relatives(self, index: int, factor: Factor) -> tuple[int, int]:
        """A factor's family and its partner, both among the earlier factors of its column."""

        def earlier(kind: int) -> int:
            return next(i for i in range(index, -1, -1) if self.factors[i].kind == kind)

        if factor.kind == kinds.BELL:
            return index, earlier(kinds.POWER if factor.detail.logarithmic else kinds.EXPONENTIAL)
        if factor.kind == kinds.LOGARITHM:
            return earlier(kinds.POWER), NONE  # it stands for a power, so it does not join one
        if factor.kind != kinds.RATIO and index > 0 and self.factors[index - 1][:2] == factor[:2]:
            return self.table[index - 1]["family"], NONE
        return index, NONE

    def _add_rows(self, record: Records, factor: Factor, x: Any, shared: bool) -> None:
        """The feature rows of a factor's exponent and gate. A `shared` gate is the last one made."""
        kind, name = KINDS[factor.kind], self.names[factor.column]
        if kind.exponent is not None:
            values = kind.exponent(x, factor.detail)
            mean, scale = (0.0, 1.0) if factor.kind == kinds.BELL else standard(values[x > 0] if kind.gate else values)
            record[["row", "scale"]] = len(self.rows), scale
            self.rows.append(Row(name, kind.exponent, factor.detail, mean, scale))
        if kind.gate is not None:
            if not shared:
                size = math.hypot(*moments(np.asarray(kind.gate(x, factor.detail), dtype=float)))
                self.rows.append(Row(name, kind.gate, factor.detail, 0.0, size or 1.0))
            record[["gate", "times"]] = len(self.rows) - 1, factor.detail if factor.kind == kinds.WHOLE else 1


def _ones(x: Any, _: None) -> Floats:
    return np.ones(len(x))


def _record(factor: Factor) -> Records:
    """Of a factor that has no rows, relatives or bounds yet."""
    record, kind = np.zeros(1, FEATURE), KINDS[factor.kind]
    record[["kind", "column", "odds", "surcharge"]] = factor.kind, factor.column, kind.odds, kind.surcharge
    record[["row", "gate", "partner", "twin", "scale", "low", "high"]] = NONE, NONE, NONE, NONE, 1.0, -np.inf, np.inf
    return record


def _glimpse(x: Any) -> Any:
    """Enough of a column to describe it: evenly spread values, and the rare ones that decide which factors it gets."""
    if len(x) < 2 * GLIMPSE:
        return x
    some = x[:: len(x) // GLIMPSE]
    if x.dtype == object:
        return some
    low, high = x.min(), x.max()
    some = np.append(some, [low, high, *[0.0] * bool(low < 0 and not x.all())])
    return some if kinds.is_curved(some) else np.append(some, x[(x > low) & (x < high)][:GLIMPSE])


def _informative(data: Data) -> Iterator[int]:
    """The columns that vary and do not repeat an earlier one."""
    seen = set()
    for index, column in enumerate(data.inputs):
        values = data.columns[column.name]
        if (values != values[0]).any():
            digest = hash(tuple(values)) if column.levels else hashlib.sha1(values + 0.0).digest()
            if digest not in seen:
                seen.add(digest)
                yield index
