"""From a candidate on standardised features to a `Model` in the user's own columns and units."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fewterms.kernels.layout import EXP, NONE
from fewterms.model import Column, Expression, Level, Model, Number, Parameter, Symbol, call, product, total
from fewterms.model.data import Data
from fewterms.model.operations import OUTER
from fewterms.search import factors as kinds
from fewterms.search.archive import Candidate
from fewterms.search.relink import POWER_OF_LINK
from fewterms.search.features import Features

# A factor gets a round reference, as in (x/x0)**w, if its typical logarithm is larger than this ...
LARGE_POWER, LARGE_EXPONENTIAL, LARGE_ARRHENIUS = math.log(1e12), math.log(1e4), math.log(1e25)
NARROW = 0.5  # ... though a power only if its exponent is free and log(x) varies by less than this,
OVERFLOW = 400.0  # or if the unit's factors together come near the limits of a float
FAR_CENTRE = 12.0  # a bell whose peak is more than exp(this) times its size on the data is written by its slope


def to_model(candidate: Candidate, features: Features, data: Data, scale: float) -> Model:
    """The formula of a candidate that was fitted to ``y / scale``."""
    link, slots = int(candidate.head["link"]), candidate.slots
    starts = np.flatnonzero(slots["feature"] == NONE).tolist()
    units = [slots[start:end].tolist() for start, end in zip(starts, [*starts[1:], len(slots)], strict=True)]
    names = slots.dtype.names
    units = [[dict(zip(names, slot, strict=True)) for slot in unit] for unit in units]
    units.sort(key=lambda unit: (len(unit) > 1, -abs(unit[0]["value"])))
    log_scale = 0.0 if link == EXP else math.log(scale) / POWER_OF_LINK[link]
    parameters: list[Parameter] = []
    terms = []
    for number, unit in enumerate(units, start=len(units[0]) > 1):
        term = _Term(features, number, unit)
        lead = unit[0]
        coefficient = lead["value"] * math.exp(min(lead["offset"] + log_scale + term.log_size, 700))
        if link == EXP and len(unit) == 1:
            coefficient += math.log(scale)
        role = f"coefficient of term {number}" if number else "intercept"
        signs = 0.0 if lead["low"] >= 0 else None, 0.0 if lead["high"] <= 0 else None
        parameters += [Parameter(f"b{number}", coefficient, role, True, *signs), *term.parameters]
        terms.append(product([Symbol(f"b{number}"), *term.factors]))
    return Model(data.target, data.inputs, total(terms), tuple(parameters), list(OUTER)[link])


class _Term:
    """One unit's factors and their parameters. `log_size` gathers what they leave to the coefficient."""

    def __init__(self, features: Features, number: int, unit: list[dict[str, Any]]) -> None:
        self.features, self.number = features, number
        self.parameters: list[Parameter] = []
        self.log_size = 0.0
        self.slots = {slot["feature"]: slot for slot in sorted(unit[1:], key=lambda slot: slot["feature"])}
        self.crowded = sum(abs(self._typical(feature)) for feature in self.slots) > OVERFLOW
        self.factors = list(self._factors())

    def _typical(self, feature: int) -> float:
        """The logarithm of a factor as written without a reference, at a typical row."""
        slot, rows = self.slots[feature], self.features.rows
        if slot["row"] == NONE:
            return slot["times"] * math.log(rows[slot["gate"]].scale)
        return slot["value"] * rows[slot["row"]].mean / rows[slot["row"]].scale if slot["row"] < len(rows) else 0.0

    def _parameter(self, letter: str, role: str, name: str, value: float, free: bool = True, bounds: Any = (None, None)) -> Symbol:
        symbol = f"{letter}{self.number}_{name}" if name else f"{letter}{self.number}"
        role = f"{role} {name} in term {self.number}" if name else f"{role} term {self.number}"
        self.parameters.append(Parameter(symbol, value, role, free, *bounds))
        return Symbol(symbol)

    def _factors(self) -> Iterator[Expression]:
        features = self.features
        radius = next((f for f in self.slots if features.factors[f].kind == kinds.RADIUS), None)
        for feature, slot in self.slots.items():
            kind, column, detail = features.factors[feature]
            name = features.names[column]
            if slot["times"]:
                self.log_size -= slot["times"] * math.log(features.rows[slot["gate"]].scale)
            if kind == kinds.LEVEL:
                yield Level(name, detail)
            elif kind == kinds.LOGARITHM:
                yield call("log", Column(name))
            elif kind == kinds.WHOLE:
                base: Expression = Column(name)
                if self.crowded:
                    reference = kinds.round_number(features.rows[slot["gate"]].scale)
                    base, self.log_size = base / reference, self.log_size + detail * math.log(reference)
                yield base if detail == 1 else base ** self._parameter("w", "exponent of", name, float(detail), False)
            elif kind == kinds.RADIUS:
                yield self._radial(slot)
            elif kind == kinds.BELL:
                yield from self._bell(name, slot, self.slots[feature - 1])
            elif kind == kinds.EXPONENTIAL:
                if radius is None and not (feature + 1 in self.slots and features.factors[feature + 1].kind == kinds.BELL):
                    yield self._exponential(name, slot, False)
            elif kind == kinds.ARRHENIUS:
                yield self._exponential(name, slot, True)
            else:
                yield self._power(name, slot, detail)

    def _rate(self, slot: dict[str, Any]) -> tuple[Any, float, tuple[float | None, ...]]:
        row = self.features.rows[slot["row"]]
        bounds = tuple(float(f"{slot[end] / row.scale:.14g}") if math.isfinite(slot[end]) else None for end in ("low", "high"))
        rate = slot["value"] / row.scale
        return row, min(max(rate, -math.inf if bounds[0] is None else bounds[0]), math.inf if bounds[1] is None else bounds[1]), bounds

    def _power(self, name: str, slot: dict[str, Any], shift: float | None) -> Expression:
        row, exponent, bounds = self._rate(slot)
        if slot["held"] and slot["low"] < slot["high"]:
            exponent = float(Fraction(exponent).limit_denominator(12))
        base: Expression = Column(name) if shift is None else Column(name) + shift
        self.log_size -= exponent * row.mean
        if self.crowded or (abs(exponent * row.mean) > LARGE_POWER and row.scale < NARROW and not (slot["held"] and abs(exponent) <= 6)):
            reference = _reference(math.exp(row.mean), math.exp(row.mean) * min(1, 2 / abs(exponent or 1)))
            base, self.log_size = base / reference, self.log_size + exponent * math.log(reference)
        if slot["held"] and exponent == 1:
            return base
        letter, role = ("w", "exponent of") if shift is None else ("v", "exponent of shifted")
        return base ** self._parameter(letter, role, name, exponent, not slot["held"], bounds)

    def _exponential(self, name: str, slot: dict[str, Any], inverse: bool) -> Expression:
        row, rate, bounds = self._rate(slot)
        x = Column(name)
        symbol = self._parameter(*(("e", "Arrhenius constant of") if inverse else ("a", "rate of")), name, rate, True, bounds)
        if abs(rate * row.mean) <= (LARGE_ARRHENIUS if inverse else LARGE_EXPONENTIAL):
            self.log_size -= rate * row.mean
            return call("exp", symbol / x if inverse else symbol * x)
        if inverse:
            reference = _reference(1 / row.mean, 4 / abs(rate * row.mean**2))
            self.log_size += rate * (1 / reference - row.mean)
            return call("exp", symbol * (1 / x - 1 / Number(reference)))
        reference = _reference(row.mean, 4 / abs(rate))
        self.log_size += rate * (reference - row.mean)
        return call("exp", symbol * (x - reference))

    def _bell(self, name: str, slot: dict[str, Any], partner: dict[str, Any]) -> Iterator[Expression]:
        """``exp(a*z + q*z**2)`` is a bell of centre ``-a / 2q`` and width ``1 / sqrt(-q)``."""
        row, a, q = self.features.rows[partner["row"]], partner["value"], slot["value"]
        centre, x = -a / (2 * q), Column(name)
        if -q * (centre - partner["centre"]) ** 2 > FAR_CENTRE:
            reference = _reference(row.mean + partner["centre"] * row.scale, row.scale)
            z = (reference - row.mean) / row.scale
            self.log_size += a * z + q * z * z
            yield call("exp", self._parameter("a", "rate of", name, (a + 2 * q * z) / row.scale) * (x - reference))
            distance = x - reference
        else:
            self.log_size -= q * centre**2
            distance = x - self._parameter("c", "centre of", name, row.mean + centre * row.scale)
        yield call("exp", -((distance / self._parameter("s", "width of", name, row.scale / math.sqrt(-q))) ** 2))

    def _radial(self, slot: dict[str, Any]) -> Expression:
        q, squares = slot["value"], []
        for axis in self.features.axes:
            row = self.features.rows[self.slots[axis]["row"]]
            centre = -self.slots[axis]["value"] / (2 * q)
            self.log_size -= q * centre**2
            place = self._parameter("c", "centre of", row.name, row.mean + centre * row.scale)
            squares.append(((Column(row.name) - place) / row.scale) ** 2)
        return call("exp", -total(squares) / (2 * self._parameter("s", "width of", "", 1 / math.sqrt(-2 * q)) ** 2))


def _reference(value: float, within: float) -> float:
    """The number of fewest digits that is within this distance of a value."""
    return next(short for digits in range(17) if abs((short := float(f"{value:.{digits}e}")) - value) <= within)
