"""Decide whether a fitted formula recovers a known law.

A formula recovers a law if it has the true structure and exactly the true exponents, with each constant within a
tolerance, up to either an added or a multiplied constant. One law has many forms, so the judge compares functions
and not trees: it holds the exponents, lets each of the formula's constants move within the tolerance, and asks
whether the formula then equals the law to rounding error. A spurious term cannot vanish that way, because its
coefficient would have to move by 100%.
"""

import csv
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy
from scipy.optimize import lsq_linear

from fewterms.model import Apply, Symbol
from fewterms.model.expression import walk

POINTS = 300  # several times the constants of any formula, so that equality on them is no accident
EQUAL = 1e-11  # of the law's root mean square: rounding error, with room for cancellation
NEEDED = 1e-8  # a constant that matters less than this could hide under EQUAL, or belongs to a series
STEPS = 10  # Gauss-Newton doubles the digits at each step when the structure is true
LARGEST_DENOMINATOR = 12


@dataclass(frozen=True)
class Law:
    """An equation, and the range of each of its variables."""

    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]

    @cached_property
    def expression(self):
        return sympy.parse_expr(self.formula, {name: sympy.Symbol(name, positive=True) for name in self.ranges})

    @cached_property
    def _function(self):
        return sympy.lambdify([sympy.Symbol(name, positive=True) for name in self.ranges], self.expression, "numpy")

    def sample(self, rows, rng):
        """Uniform columns, by name, and the law's exact value for each row."""
        columns = {name: rng.uniform(low, high, rows) for name, (low, high) in self.ranges.items()}
        return columns, self._function(*columns.values())


def read_laws(path):
    """The equations of a file laid out like SRBench's list of Feynman equations."""

    def law(row):
        names, lows, highs = (row[field].split(";") for field in ("variables", "lows", "highs"))
        ranges = {name: (float(low), float(high)) for name, low, high in zip(names, lows, highs, strict=True)}
        return Law(row["name"].removeprefix("feynman_"), row["formula"], ranges)

    with open(path, newline="", encoding="utf-8") as file:
        return [law(row) for row in csv.DictReader(file)]


def recovers(model, law, tolerance=0.01):
    """Whether a `Model` recovers a law. Its inputs are the law's variables, in order, under any names."""
    exponents = _exponents(model)
    if not all(_is_simple_fraction(model.named[name].value) for name in exponents):
        return False
    columns, truth = law.sample(POINTS, np.random.default_rng(0))
    columns = {column.name: values for column, values in zip(model.inputs, columns.values(), strict=True)}
    constants = {p.name: p.value for p in model.parameters if p.name not in exponents and p.value != 0}
    symbols, fitted = [Symbol(name) for name in constants], np.array(list(constants.values()))
    size = _rms(truth)

    def linearised(ratios):
        """The formula with each constant times its ratio, and the derivatives by the ratios, in units of the law."""
        moved = model.changed(dict(zip(constants, fitted * ratios, strict=True)))
        values, slopes = moved.linearised(columns, POINTS, symbols)
        return values / size, slopes.T * fitted / size

    with np.errstate(all="ignore"):
        return any(_matches(linearised, len(fitted), truth / size, tolerance, added) for added in (True, False))


def _exponents(model):
    powers = (node for node in walk(model.expression) if isinstance(node, Apply) and node.op == "pow")
    return {node.parameter for power in powers for node in walk(power.args[1]) if isinstance(node, Symbol)}


def _is_simple_fraction(value):
    return float(Fraction(value).limit_denominator(LARGEST_DENOMINATOR)) == value


def _matches(linearised, count, truth, tolerance, added):
    """Whether ratios within the tolerance make the formula ``truth + k`` if `added`, and otherwise ``k*truth``."""
    ratios = np.ones(count)
    low, high = ratios / (1 + tolerance), ratios / (1 - tolerance)  # the tolerance is a share of the true constant
    for _ in range(STEPS):
        values, slopes = linearised(ratios)
        # Slightly wrong constants can put a few rows outside a square root's domain.
        rows = np.isfinite(values) & np.isfinite(slopes).all(axis=1)
        if rows.mean() < 0.5 or not (scale := 1.0 if added else _rms(values[rows])):
            return False
        free = np.ones(rows.sum()) if added else truth[rows]
        errors = _without(free, (values - truth)[rows] if added else values[rows]) / scale
        if (error := _rms(errors)) < EQUAL:
            return bool(rows.all()) and _all_needed(values, slopes)
        if not count or not np.isfinite(error):
            return False
        # The solver's own thresholds are absolute, so it gets errors of size one.
        bounds = (low - ratios) / error, (high - ratios) / error
        step = lsq_linear(_without(free, slopes[rows]) / scale, -errors / error, bounds, method="bvls").x
        ratios = np.clip(ratios + error * step, low, high)
    return False


def _all_needed(values, slopes):
    """Whether no constant is negligible or cancels another, but for those that only shift or scale the formula."""
    shaping = [
        slope / _rms(values)
        for slope in slopes.T
        if all(_rms(_without(free, slope)) >= NEEDED * _rms(slope) for free in (np.ones(POINTS), values))
    ]
    return not shaping or np.linalg.svd(shaping, compute_uv=False)[-1] > NEEDED * POINTS**0.5


def _without(direction, vectors):
    """What is left of a vector, or of each column, after least squares on one direction."""
    return vectors - np.multiply.outer(direction, direction @ vectors) / (direction @ direction)


def _rms(values):
    return np.sqrt(np.mean(values**2))


def expressible(law):
    """Whether the law is g(sum of products of powers and logarithms) for one of the search's outer functions."""
    y = law.expression
    logarithm = sympy.expand_log(sympy.log(y), force=True)
    return any(_is_plain_sum(sympy.expand(inner)) for inner in (y, logarithm, 1 / y, y**2, y**-2, _root(y)))


def _root(y):
    return sympy.powdenest(sympy.sqrt(y), force=True)


def _is_plain_sum(expression):
    factors = (factor for term in sympy.Add.make_args(expression) for factor in sympy.Mul.make_args(term))
    return all(
        factor.is_number
        or (factor.as_base_exp()[0].is_Symbol and factor.as_base_exp()[1].is_number)
        or (isinstance(factor, sympy.log) and factor.args[0].is_Symbol)
        for factor in factors
    )
