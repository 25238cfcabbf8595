"""From a candidate on standardised features to a `Model` in the user's own columns and units."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from fewterms.kernels.layout import EXP, NONE
from fewterms.model import Column, Expression, Level, Model, Number, Parameter, Symbol, call, product, total
from fewterms.model.data import Data
from fewterms.model.operations import OUTER
from fewterms.search import factors as kinds
from fewterms.search.archive import Candidate
from fewterms.search.features import Features, Row
from fewterms.search.relink import POWER_OF_LINK

# A factor gets a round reference, as in (x/x0)**w, if its typical logarithm is larger than this ...
LARGE_POWER, LARGE_EXPONENTIAL, LARGE_ARRHENIUS = math.log(1e12), math.log(1e4), math.log(1e25)
NARROW, PLAIN = 0.5, 6  # ... though a power only if log(x) varies by less than this and it is no plain one,
CROWDED = 400.0  # or if the unit's factors together come near the limits of a float
FAR_CENTRE = 12.0  # a bell whose peak is more than exp(this) times its size on the data is written by its slope
FAR_LOG_CENTRE = 6.0  # and so is one in log(x) that peaks this many standard deviations away
TURNED = (kinds.POWER, kinds.POWER_AT_ZERO)  # in a divisor, these are written with a positive exponent
WRITABLE = 708.0  # the logarithm of the largest coefficient, and minus that of the smallest


class Slot(NamedTuple):
    value: float
    offset: float
    centre: float
    low: float
    high: float
    feature: int
    row: int
    gate: int
    times: int
    held: bool
    under: bool


def to_model(candidate: Candidate, features: Features, data: Data, scale: float) -> Model:
    """The formula of a candidate that was fitted to ``y / scale``: the intercept, then the terms by their size."""
    link, units = int(candidate.head["link"]), list[list[Slot]]()
    for slot in map(Slot._make, candidate.slots[list(Slot._fields)].tolist()):
        units += [[]] * (slot.feature == NONE)
        units[-1].append(slot)
    units.sort(key=lambda unit: (len(unit) > 1, -abs(unit[0].value)))
    terms, parameters = [], list[Parameter]()
    for number, (lead, *slots) in enumerate(units, start=len(units[0]) > 1):
        term = _Term(features, str(number), f"term {number}", [slot for slot in slots if not slot.under])
        log_size = lead.offset + term.log_size + (0.0 if link == EXP else math.log(scale) / POWER_OF_LINK[link])
        value = lead.value * _writable(log_size) + (math.log(scale) if link == EXP and not slots else 0.0)
        role = f"coefficient of term {number}" if slots else "intercept"
        signs = 0.0 if lead.low >= 0 else None, 0.0 if lead.high <= 0 else None
        top = product([Symbol(f"b{number}"), *term.factors])
        under = [slot for slot in slots if slot.under]
        terms.append(term.divided(top, under) if under else top)
        parameters += [Parameter(f"b{number}", value, role, True, *signs), *term.parameters]
    return Model(data.target, data.inputs, total(terms), tuple(parameters), list(OUTER)[link])


class _Term:
    """One unit's factors and their parameters. `log_size` gathers what they leave to the coefficient."""

    def __init__(self, features: Features, label: str, place: str, slots: list[Slot]) -> None:
        self.features, self.label, self.place, self.log_size = features, label, place, 0.0
        self.slots = {slot.feature: slot for slot in sorted(slots, key=lambda slot: slot.feature)}
        self.parameters: list[Parameter] = []
        self.crowded = sum(abs(self._typical_log(slot)) for slot in slots) > CROWDED
        self.factors = list(self._factors())

    def divided(self, top: Expression, slots: list[Slot]) -> Expression:
        """``top/(1 + d*factors)``. Negative powers are multiplied out, as in ``x/(x + d)``, which is defined at 0."""
        knee, *others = sorted(slots, key=lambda slot: self.features.factors[slot.feature].column)
        negative = [s for s in others if s.value < 0 and self.features.factors[s.feature].kind in TURNED]
        turned = [s._replace(value=-s.value, low=-s.high, high=-s.low) for s in negative]
        part = partial(_Term, self.features, f"{self.label}d", f"the divisor of {self.place}")
        first, second = part(turned), part([slot for slot in others if slot not in negative])
        size = _writable(knee.value + second.log_size - first.log_size)
        self.parameters += [
            *first.parameters,
            Parameter(f"d{self.label}", size, f"constant in {first.place}", True, 0.0),
        ]
        self.parameters += second.parameters
        bottom = product(first.factors) + product([Symbol(f"d{self.label}"), *second.factors])
        return product([top, *first.factors]) / bottom

    def _typical_log(self, slot: Slot) -> float:
        """Of a power that is written without a reference; 0 for other factors."""
        kind, rows = self.features.factors[slot.feature].kind, self.features.rows
        if kind == kinds.WHOLE:
            return slot.times * math.log(rows[slot.gate].scale)
        return slot.value * rows[slot.row].mean / rows[slot.row].scale if kind in kinds.REAL_POWERS else 0.0

    def _factors(self) -> Iterator[Expression]:
        features = self.features
        placed = {int(features.table["partner"][feature]) for feature in self.slots}  # they give a bell its centre
        if features.axes and len(features.factors) - 1 in self.slots:
            placed.update(features.axes)
        for feature, slot in self.slots.items():
            kind, column, detail = features.factors[feature]
            name = features.names[column]
            self.log_size -= slot.times * math.log(features.rows[slot.gate].scale) if slot.times else 0.0
            if feature in placed:
                continue
            if kind in kinds.REAL_POWERS:
                yield self._power(slot, shift=detail)
            elif kind == kinds.WHOLE:
                yield self._whole_power(slot)
            elif (written := kinds.KINDS[kind].written) is not None:
                yield self._as_written(slot, name, written(Column(name), detail))
            elif kind == kinds.ARRHENIUS:
                yield self._arrhenius(slot)
            elif kind == kinds.BELL:
                bell = self._log_bell if detail.logarithmic else self._bell
                yield from bell(slot, self.slots[features.table["partner"][feature]])
            elif kind == kinds.RADIUS:
                yield self._radial(slot)
            else:
                yield self._exponential(slot)

    def _symbol(self, letter: str, role: str, column: str, value: float, *rest: bool | float | None) -> Symbol:
        name = f"{letter}{self.label}_{column}" if column else f"{letter}{self.label}"
        role = f"{role} {column} in {self.place}" if column else f"{role} {self.place}"
        self.parameters.append(Parameter(name, value, role, *rest))  # type: ignore[arg-type]
        return Symbol(name)

    def _rate(self, slot: Slot) -> tuple[Row, float, float | None, float | None]:
        """A slot's feature row, and its value and bounds in the user's units."""
        row = self.features.rows[slot.row]
        low, high = _tidy(slot.low / row.scale), _tidy(slot.high / row.scale)
        value = min(max(_tidy(slot.value / row.scale) if slot.held else slot.value / row.scale, low), high)
        self.log_size -= value * row.mean
        return row, value, low if math.isfinite(low) else None, high if math.isfinite(high) else None

    def _as_written(self, slot: Slot, name: str, part: Expression) -> Expression:
        if slot.row == NONE:
            return part
        _, rate, *bounds = self._rate(slot)
        if isinstance(part, Level):
            symbol = self._symbol("k", "log of the ratio for", f"{name}={part.level}", rate, True, *bounds)
        else:
            symbol = self._symbol(f"k{slot.feature}_", "rate of", name, rate, True, *bounds)
        return call("exp", symbol * part)

    def _power(self, slot: Slot, shift: float | None) -> Expression:
        row, exponent, *bounds = self._rate(slot)
        base: Expression = Column(row.name) if shift is None else Column(row.name) + shift
        unwieldy = abs(exponent * row.mean) > LARGE_POWER and row.scale < NARROW
        if self.crowded or (unwieldy and not (slot.held and abs(exponent) <= PLAIN)):
            reference = _reference(math.exp(row.mean), math.exp(row.mean) * min(0.5, 2 / abs(exponent or 1)))
            base, self.log_size = base / reference, self.log_size + exponent * math.log(reference)
        if slot.held and exponent == 1:
            return base
        letter, role = ("w", "exponent of") if shift is None else ("v", "exponent of shifted")
        return base ** self._symbol(letter, role, row.name, exponent, not slot.held, *bounds)

    def _whole_power(self, slot: Slot) -> Expression:
        row = self.features.rows[slot.gate]
        base: Expression = Column(row.name)
        if self.crowded:
            reference = kinds.round_number(row.scale)
            base, self.log_size = base / reference, self.log_size + slot.times * math.log(reference)
        return base if slot.times == 1 else base ** self._symbol("w", "exponent of", row.name, float(slot.times), False)

    def _exponential(self, slot: Slot) -> Expression:
        row, rate, *bounds = self._rate(slot)
        x: Expression = Column(row.name)
        if abs(rate * row.mean) > LARGE_EXPONENTIAL:
            reference = _reference(row.mean, 4 / abs(rate))
            x, self.log_size = x - reference, self.log_size + rate * reference
        return call("exp", self._symbol("a", "rate of", row.name, rate, True, *bounds) * x)

    def _arrhenius(self, slot: Slot) -> Expression:
        row, rate, *bounds = self._rate(slot)
        symbol, x = self._symbol("e", "Arrhenius constant of", row.name, rate, True, *bounds), Column(row.name)
        if abs(rate * row.mean) <= LARGE_ARRHENIUS:
            return call("exp", symbol / x)
        reference = _reference(1 / row.mean, 4 / abs(rate * row.mean) / row.mean)
        self.log_size += rate / reference
        return call("exp", symbol * (1 / x - 1 / Number(reference)))

    def _bell(self, slot: Slot, partner: Slot) -> Iterator[Expression]:
        """``exp(a*z + q*z**2)`` is a bell of centre ``-a / 2q`` and width ``1 / sqrt(-q)``."""
        row, a, q = self.features.rows[partner.row], partner.value, slot.value
        if _is_far(slot, partner):
            reference = _reference(row.mean + partner.centre * row.scale, row.scale)
            z = (reference - row.mean) / row.scale
            distance: Expression = Column(row.name) - reference
            self.log_size += a * z + q * z * z
            yield call("exp", self._symbol("a", "rate of", row.name, (a + 2 * q * z) / row.scale) * distance)
        else:
            distance = self._from_centre(partner, q)
        yield call("exp", -((distance / self._symbol("s", "width of", row.name, row.scale / math.sqrt(-q))) ** 2))

    def _log_bell(self, slot: Slot, partner: Slot) -> Iterator[Expression]:
        """The same along log(x), where a distance is the logarithm of a ratio and a slope is a power."""
        row, a, q = self.features.rows[partner.row], partner.value, slot.value
        z = -a / (2 * q)
        if _is_far(slot, partner) or abs(z) > FAR_LOG_CENTRE:
            reference = kinds.round_number(math.exp(row.mean + partner.centre * row.scale))
            z, ratio = (math.log(reference) - row.mean) / row.scale, Column(row.name) / reference
            yield ratio ** self._symbol("w", "exponent of", row.name, (a + 2 * q * z) / row.scale)
        else:
            ratio = Column(row.name) / self._symbol("m", "peak of", row.name, math.exp(row.mean + z * row.scale))
        self.log_size += a * z + q * z * z
        width = self._symbol("t", "width of the log of", row.name, row.scale / math.sqrt(-q))
        yield call("exp", -((call("log", ratio) / width) ** 2))

    def _radial(self, slot: Slot) -> Expression:
        axes = [self.slots[axis] for axis in self.features.axes]
        squares = total(
            (self._from_centre(axis, slot.value) / self.features.rows[axis.row].scale) ** 2 for axis in axes
        )
        return call("exp", -squares / (2 * self._symbol("s", "width of", "", 1 / math.sqrt(-2 * slot.value)) ** 2))

    def _from_centre(self, linear: Slot, curvature: float) -> Expression:
        row, centre = self.features.rows[linear.row], -linear.value / (2 * curvature)
        self.log_size -= curvature * centre**2
        return Column(row.name) - self._symbol("c", "centre of", row.name, row.mean + centre * row.scale)


def _writable(log_size: float) -> float:
    return math.exp(log_size) if abs(log_size) < WRITABLE else math.nan


def _is_far(bell: Slot, partner: Slot) -> bool:
    return -bell.value * (partner.value / (2 * bell.value) + partner.centre) ** 2 > FAR_CENTRE


def _tidy(value: float) -> float:
    """An exponent or bound as it was before it was scaled and scaled back."""
    if not np.isfinite(value):
        return value
    simple = float(Fraction(value).limit_denominator(1000))
    return simple if abs(simple - value) <= 1e-9 * abs(value) else float(f"{value:.14g}")


def _reference(value: float, within: float) -> float:
    """The number of fewest digits that is within this distance of a value."""
    return next(short for digits in range(17) if abs((short := float(f"{value:.{digits}e}")) - value) <= within)
