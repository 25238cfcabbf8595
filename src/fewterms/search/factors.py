"""The kinds of factor that a unit can have: when a column gets each, what it costs, and how it is written."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fewterms.kernels.layout import Floats
from fewterms.model import Column, Expression, Input, Level, call

POWER, POWER_AT_ZERO, SHIFTED, EXPONENTIAL, BELL, ARRHENIUS, LOGARITHM, WHOLE, LEVEL, RATIO, RADIUS = range(11)
KNEE = 11  # the coefficient in a divisor, ``1 + knee * factors``, which makes a unit level off

REAL_POWERS = (POWER, POWER_AT_ZERO, SHIFTED)
POWERS = (*REAL_POWERS, WHOLE, LEVEL)
EVERY_FACTOR = (*POWERS, EXPONENTIAL, BELL, ARRHENIUS, LOGARITHM, RATIO, KNEE)
IN_DIVISORS = (POWER, POWER_AT_ZERO, SHIFTED, EXPONENTIAL)
RADIAL = (RADIUS,)

LOPSIDED = 5.0
NEAR_ZERO = 0.3, 0.04  # the least value of a column, as a share of the greatest
LOG_OF_ZERO = -1e4  # for probe rows and divisors: a positive power gives 0 there, and a negative one overflows


class Factor(NamedTuple):
    """A factor that the search may use. `detail` is the shift, the whole power, the level or a bell's `Axis`."""

    kind: int
    column: int
    detail: Any = None


class Axis(NamedTuple):
    """The standardised x, or log(x), that a bell lies along."""

    mean: float
    scale: float
    logarithmic: bool = False


class Kind(NamedTuple):
    """A factor is ``exp(value * exponent(x)) * gate(x) ** times``; a kind may lack either part."""

    odds: float  # how often it is proposed, beside the column's other factors
    surcharge: float  # on the criterion, so that an unusual factor has to earn its place
    exponent: Callable[[Floats, Any], Floats] | None = None
    gate: Callable[[Any, Any], Any] | None = None
    rises: int = 1  # with x, for a positive value or coefficient: 1, -1, or 0 if it does neither throughout
    written: Callable[[Column, Any], Expression] | None = None  # the exponent or the gate, if it needs no rearranging


def logarithm(x: Floats, _: Any = None) -> Floats:
    return np.log(x, out=np.full(len(x), LOG_OF_ZERO), where=x > 0)


def _bell(x: Floats, axis: Axis) -> Floats:
    return (((logarithm(x) if axis.logarithmic else x) - axis.mean) / axis.scale) ** 2


def _level(x: Column, level: str) -> Expression:
    return Level(x.column, level)


KINDS = {
    POWER: Kind(3.0, 0.0, logarithm),
    POWER_AT_ZERO: Kind(1.5, 0.0, lambda x, _: np.log(np.where(x > 0, x, 1)), lambda x, _: x > 0),
    SHIFTED: Kind(1.5, 5.0, lambda x, shift: logarithm(x + shift)),
    EXPONENTIAL: Kind(2.0, 3.7, lambda x, _: x),
    BELL: Kind(2.2, 3.7, _bell, rises=0),
    ARRHENIUS: Kind(0.7, 7.5, lambda x, _: 1 / np.maximum(x, 1e-300), rises=-1),
    LOGARITHM: Kind(0.5, 4.5, gate=logarithm, written=lambda x, _: call("log", x)),
    WHOLE: Kind(2.0, 0.0, gate=lambda x, _: x),
    LEVEL: Kind(2.0, 0.0, gate=lambda x, level: x == level, rises=0, written=_level),
    RATIO: Kind(2.0, 0.0, lambda x, level: 1.0 * (x == level), rises=0, written=_level),  # a correction by category
    RADIUS: Kind(0.0, 0.0, rises=0),
    KNEE: Kind(0.0, 4.0, rises=0),
}


def factors_of(index: int, column: Input, x: Any, kinds: tuple[int, ...]) -> list[Factor]:
    """The factors that suit a column's values."""
    if column.levels is not None:
        return [
            Factor(kind, index, level)
            for kind in (LEVEL, RATIO)
            if kind == LEVEL or kind in kinds
            for level in column.levels
        ]
    low, high, curved = float(x.min()), float(x.max()), is_curved(x)
    found: list[tuple[int, Any]] = []
    if low > 0:
        found += [(POWER, None), (LOGARITHM, None), (ARRHENIUS, None)] if curved else [(POWER, None)]
        if curved and is_small_count(x):
            found.append((SHIFTED, 1.0))
    elif low == 0:
        found.append((POWER_AT_ZERO, None) if curved else (WHOLE, 1))
        found.append((SHIFTED, round_number(float(np.median(x[x > 0])) / 8)))
    else:
        found += [(WHOLE, k) for k in ((1, 2, 3, 4, 5, 6) if curved else (1,))]
        found += [(WHOLE, k) for k in (-1, -2) if curved and x.all()]
        if EXPONENTIAL not in kinds:  # the limit of a far shift, and defined everywhere
            found.append((SHIFTED, round_number(-low + (high - low) / 2, up=True)))
    if curved or low <= 0:
        found.append((EXPONENTIAL, None))
    if curved:
        found.append((BELL, Axis(*standard(x))))
    if curved and low > 0 and is_geometric(x) and not is_small_count(x):
        found.append((BELL, Axis(*standard(np.log(x)), logarithmic=True)))
    if not curved and EXPONENTIAL in kinds:
        found = [(kind, detail) for kind, detail in found if kind != SHIFTED]
    return [Factor(kind, index, detail) for kind, detail in found if kind in kinds]


def is_curved(x: Floats) -> bool:
    """Whether a column has over two values, and so can tell one curve from another."""
    return bool(((x > x.min()) & (x < x.max())).any())


def is_small_count(x: Floats) -> bool:
    """Whether a positive column is a count that the next table may have at zero."""
    return bool(x.min() <= 2 and (x == np.round(x)).all())


def fragility(kind: int, x: Any) -> tuple[int, int]:
    """How easily a new row breaks a factor of this column, from 0 to 2, and the sign of value that it takes."""
    if kind in (POWER, LOGARITHM, ARRHENIUS):
        return nearness_to_zero(x), -(kind == POWER)
    if kind == EXPONENTIAL and is_curved(x) and (tail := long_tail(x)):
        return 2, tail
    return 0, 0


def nearness_to_zero(x: Floats) -> int:
    """1 if a positive column might reach zero, 2 if it nearly does. One spread over decades, such as a mass, won't."""
    if is_small_count(x):
        return 2
    return 0 if is_geometric(x) else sum(x.min() < share * x.max() for share in NEAR_ZERO)


def long_tail(x: Floats) -> int:
    """1 if a column has a long tail of high values, -1 if of low ones. An exponential would explode along it."""
    low, middle, high = np.quantile(x, [0, 0.5, 1])
    return int(high - middle > LOPSIDED * (middle - low)) - int(middle - low > LOPSIDED * (high - middle))


def is_geometric(x: Floats) -> bool:
    """Whether a column's middle is nearer to that of its range on a logarithmic scale than on a linear one."""
    low, middle, high = np.quantile(x, [0.02, 0.5, 0.98])
    return bool(
        0 < 10 * low < high
        and abs(math.log(middle / low) / math.log(high / low) - 0.5) < abs((middle - low) / (high - low) - 0.5) - 0.1
    )


def moments(values: Floats) -> tuple[float, float]:
    """Mean and standard deviation, for values whose squares would overflow or underflow too."""
    size = float(np.abs(values).max()) or 1.0
    scaled = values / size
    return float(scaled.mean()) * size, float(scaled.std()) * size


def standard(values: Floats) -> tuple[float, float]:
    """The mean, and the standard deviation to two digits, as a radial unit shows it."""
    mean, deviation = moments(values)
    return mean, float(f"{deviation:.2g}") or 1.0


def round_number(value: float, up: bool = False) -> float:
    """1, 2 or 5 times a power of ten: the nearest to a positive value, or the next above it."""
    steps = [float(f"{digit}e{math.floor(math.log10(value))}") for digit in (1, 2, 5, 10)]
    return min((step for step in steps if step >= value or not up), key=lambda step: abs(math.log(step / value)))
