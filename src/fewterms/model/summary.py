"""What a user needs to judge a formula: its errors, the uncertainty of its numbers, and the part of each input."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fewterms.model import text
from fewterms.model.fit import Collinear, Covariance, Snapped, record
from fewterms.model.interval import student
from fewterms.model.layout import Document, Table, plain
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.shorten import OF_ITS_ERROR, OF_ITSELF
from fewterms.model.tangent import standard_errors
from fewterms.wording import listed, rows_named


@dataclass(frozen=True)
class Estimate:
    """A parameter and its interval. One that is held has no standard error; one that the data do not fix has inf."""

    name: str
    role: str
    value: float
    standard_error: float | None
    low: float | None
    high: float | None
    note: str  # "held", "not determined", "at its bound" or ""


@dataclass(frozen=True)
class Exponent:
    """One that a search `held` at a simple number, with the value and interval that a fit would give it if free."""

    role: str
    held: float
    value: float | None
    standard_error: float  # inf where the data do not fix it
    low: float
    high: float


@dataclass(frozen=True)
class Influence:
    """A used column: what it was fitted on, and how far one standard deviation of it typically moves a prediction."""

    name: str
    low: float | None
    high: float | None
    levels: tuple[str, ...] | None
    effect: float  # on the loss's scale
    share: float  # of the sum of all effects


@dataclass(frozen=True, repr=False)
class Summary(Document):
    """The result of `Model.summary`. It prints as text, shows as tables in a notebook, and has `to_dict`."""

    target: str
    formula: str
    symbolic: str  # the formula with the names of its free parameters
    method: str
    loss: str
    rows: int
    groups: int | None
    outliers: tuple[int, ...]
    training_error: float
    held_out_error: float | None
    level: float
    degrees_of_freedom: int
    parameters: tuple[Estimate, ...]
    exponents: tuple[Exponent, ...]
    inputs: tuple[Influence, ...]  # the strongest first
    unused: tuple[str, ...]
    collinear: tuple[Collinear, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The same as plain data that JSON can hold: lists for tuples, and None for what is infinite."""
        return plain(asdict(self))

    def parts(self) -> Iterator[str | Table]:
        target, unit = text.name(self.target), " (in natural logarithms)" * Loss.parse(self.loss).log
        yield f"{target} = {self.formula}" + f"\n{target} = {self.symbolic}" * (self.symbolic != self.formula)
        groups = f" in {self.groups:,} groups" if self.groups else ""
        held_out = "unknown: no row can be spared" if self.held_out_error is None else f"{self.held_out_error:.4g}"
        yield (
            f"Fitted to {self.rows:,} rows{groups}. Method: {text.printable(self.method)}. Loss: {self.loss}.\n"
            f"Root mean square error{unit}: training {self.training_error:.4g}; "
            f"with each {'group' if self.groups else 'row'} held out {held_out}."
        )
        doubt = "standard error", f"{100 * self.level:g}% interval"
        if self.parameters:
            yield Table(("parameter", "role", "value", *doubt, ""), [_parameter_row(p) for p in self.parameters])
        if self.exponents:
            yield Table(("snapped", "held at", "if free", *doubt), [_exponent_row(one) for one in self.exponents])
        if self.inputs:
            yield Table(("input", "fitted on", "effect", "share"), [_input_row(column) for column in self.inputs])
        yield "\n".join(self.notes)


def summarise(model: Model, level: float) -> Summary:
    """See `Model.summary`."""
    fit, covariance, _ = record(model.fit)
    used = {column.name for column in model.used}
    effects = sorted(zip(model.used, fit.effects, strict=True), key=lambda pair: -pair[1])
    unused = tuple(column.name for column in model.inputs if column.name not in used)
    return Summary(
        model.target,
        str(model),
        text.write(model.expression, model.named, symbolic=True),
        fit.method,
        str(fit.loss),
        fit.rows,
        fit.groups,
        fit.outliers,
        fit.training_error,
        fit.held_out_error,
        level,
        covariance.freedom,
        tuple(_estimates(model, covariance, level)),
        tuple(_exponent(one, level) for one in fit.snapped),
        tuple(Influence(c.name, c.low, c.high, c.levels, e, e / (sum(fit.effects) or 1.0)) for c, e in effects),
        unused,
        fit.collinear,
        tuple(_notes(model, unused)),
    )


def _estimates(model: Model, covariance: Covariance, level: float) -> Iterator[Estimate]:
    width, errors = student(level, covariance.freedom), iter(standard_errors(covariance).tolist())
    for p in model.parameters:
        if not p.free:
            yield Estimate(p.name, p.role, p.value, None, None, None, "held")
            continue
        error = next(errors)
        dropped = min(OF_ITSELF * abs(p.value), OF_ITS_ERROR * error)  # the most that shortening moved it by
        note = "at its bound" if any(abs(p.value - end) <= dropped for end in p.bounds) else ""
        if p.name in covariance.undetermined:
            error, note = np.inf, "not determined"
        low, high = p.bounds
        low, high = max(p.value - width * error, low), min(p.value + width * error, high)
        yield Estimate(p.name, p.role, p.value, error, low, high, note)


def _exponent(one: Snapped, level: float) -> Exponent:
    if one.value is None:
        return Exponent(one.role, one.held, None, np.inf, -np.inf, np.inf)
    half = student(level, one.freedom) * one.standard_error
    return Exponent(one.role, one.held, one.value, one.standard_error, one.value - half, one.value + half)


def _notes(model: Model, unused: tuple[str, ...]) -> Iterator[str]:
    fit, covariance, _ = record(model.fit)
    if model.used:
        yield "An effect is how far a prediction typically moves for one standard deviation of the input."
    if unused:
        yield f"Not used: {listed(map(text.name, unused))}."
    for twin in fit.collinear:
        yield (
            f"The data can hardly tell {text.name(twin.column)} from {' and '.join(map(text.name, twin.others))}, "
            f"which explain{'s' * (len(twin.others) == 1)} {twin.share:.1%} of its variance."
        )
    if fit.outliers and model.sheet is not None:
        yield f"Left out as grossly wrong: {rows_named(model.sheet.outliers)} of the file."
    elif fit.outliers:
        yield f"Left out as grossly wrong, counting rows from 0: {listed(fit.outliers)}."
    if covariance.undetermined:
        names = listed(map(text.name, covariance.undetermined))
        yield f"The data do not determine {names}: other values fit equally well."
    if covariance.freedom <= 0:
        yield "There are no more rows than free parameters, so nothing is known of the errors."
    yield "Standard errors and intervals are conditional on this structure."
    if fit.snapped:
        yield 'The structure includes the snapped exponents; "if free" is a fit that frees them all together.'
    if fit.tried:
        yield (
            "A search chose it on the same rows, so they and the held-out error are somewhat hopeful; "
            "`fit --stability` or fewterms.stability shows how often each input is chosen."
        )


def _parameter_row(p: Estimate) -> tuple[str, ...]:
    start = text.name(p.name), text.printable(p.role)
    if p.standard_error is None or p.low is None or p.high is None:
        return (*start, _held(p.value), "", "", p.note)
    return (*start, text.number(p.value), *_doubt(p.value, p.standard_error, p.low, p.high)[1:], p.note)


def _exponent_row(one: Exponent) -> tuple[str, ...]:
    start = text.printable(one.role), _held(one.held)
    if one.value is None:
        return (*start, "not determined", "", "")
    return (*start, *_doubt(one.value, one.standard_error, one.low, one.high))


def _held(value: float) -> str:
    simple = Fraction(value).limit_denominator(text.LARGEST_DENOMINATOR)
    return min(text.number(value), str(simple), key=len) if float(simple) == value else text.number(value)


def _doubt(value: float, error: float, low: float, high: float) -> tuple[str, str, str]:
    """A value, its standard error and its interval, with as many digits as that error warrants."""
    digits = int(np.clip(3 + np.log10(abs(value) / error or 1), 3, 15)) if error else 15
    return _short(value, digits), _short(error, 3), f"{_short(low, digits)} to {_short(high, digits)}"


def _input_row(column: Influence) -> tuple[str, ...]:
    if column.levels is not None:
        fitted = listed(map(text.printable, column.levels))
    else:
        fitted = " to ".join(_short(end, 6) for end in (column.low, column.high) if end is not None)
    return text.name(column.name), fitted, _short(column.effect, 3), f"{column.share:.0%}"


def _short(value: float, digits: int) -> str:
    return text.number(float(f"{value:.{digits}g}"))
