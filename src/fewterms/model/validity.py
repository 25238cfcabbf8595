"""What must hold between the parts of a model that came from outside, before anything relies on it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import isfinite

from fewterms.model.data import MOST_COLUMNS, MOST_LEVELS
from fewterms.model.expression import Apply, Column, Expression, Level, Symbol, depth, walk
from fewterms.model.fit import Covariance, Fit, Noise
from fewterms.model.model import Model
from fewterms.model.operations import ANY_LENGTH, OPERATIONS, OUTER
from fewterms.model.parts import Input
from fewterms.model.region import MOST_BOXES, STEPS, Region

MOST_DEPTH = 80  # of a formula's brackets and functions; the JSON parser stops soon after
MOST_COUNT = 2**53  # of rows, so that a float holds it


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _distinct(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).most_common(1):
        _require(count == 1, f"it has {count} {kind} called {name!r}")


def _shaped(matrix: Sequence[Sequence[float]], rows: int, columns: int) -> bool:
    return len(matrix) == rows and all(len(row) == columns for row in matrix)


def check_depth(expression: Expression) -> None:
    _require(depth(expression) < MOST_DEPTH, f"its formula is nested deeper than the limit of {MOST_DEPTH}")


def check(model: Model) -> None:
    """Raise a ValueError that names the first fault, if there is one. Types have been checked already."""
    _check_inputs(model.inputs)
    _distinct((p.name for p in model.parameters), "parameters")
    for p in model.parameters:
        _require(p.allows(p.value), f"parameter {p.name!r} is outside its bounds")
    _require(model.outer in OUTER, f"its outer function {model.outer!r} is unknown")
    check_depth(model.body)
    _check_formula(model)
    if model.fit is not None:
        _check_fit(model, model.fit)
    if (sheet := model.sheet) is not None:
        placed = len(set(sheet.columns)) == len(sheet.columns) == len(model.inputs)
        inside = sheet.row > 0 and all(0 <= place < sheet.width <= MOST_COLUMNS for place in sheet.columns)
        _require(placed and inside, "its sheet does not have one place for each column")
        _require(len(sheet.units) in (0, len(model.inputs)), "its sheet does not have one unit for each column")


def _check_inputs(inputs: Sequence[Input]) -> None:
    _require(len(inputs) <= MOST_COLUMNS, f"it has {len(inputs):,} columns, and the limit is {MOST_COLUMNS:,}")
    _distinct((column.name for column in inputs), "columns")
    for c in inputs:
        if c.levels is None:
            ordered = c.low is c.high if c.low is None or c.high is None else c.low <= c.high
            _require(ordered, f"the range of column {c.name!r} is not from a low end to a high one")
        else:
            _require(c.low is None and c.high is None, f"column {c.name!r} has both levels and a range")
            _require(0 < len(c.levels) <= MOST_LEVELS, f"column {c.name!r} must have 1 to {MOST_LEVELS:,} levels")
            _distinct(c.levels, f"levels of column {c.name!r}")


def _check_formula(model: Model) -> None:
    levels = {column.name: set(column.levels or ()) for column in model.inputs}
    for node in walk(model.body):
        match node:
            case Apply(op, args):
                _require(op in OPERATIONS, f"the operation {op!r} is unknown")
                needed = len(OPERATIONS[op].partials)
                fits = len(args) >= needed if op in ANY_LENGTH else len(args) == needed
                _require(fits, f"the operation {op!r} takes {needed} arguments and is given {len(args)}")
            case Symbol(name):
                _require(name in model.named, f"the formula names a parameter {name!r} that is not listed")
            case Column(name) | Level(name) if name not in levels:
                raise ValueError(f"the formula names a column {name!r} that is not listed")
            case Column(name):
                _require(not levels[name], f"the formula takes the categories of column {name!r} for numbers")
            case Level(name, level):
                _require(level in levels[name], f"column {name!r} has no level {level!r}")


def _check_fit(model: Model, fit: Fit) -> None:
    counts = (fit.rows - 1, fit.groups or 0, fit.tried, *fit.outliers)
    _require(all(0 <= count < MOST_COUNT for count in counts), "a count of rows, groups or columns is out of range")
    _require(min(fit.training_error, fit.held_out_error or 0, *fit.effects) >= 0, "an error or effect is negative")
    threshold = fit.loss.threshold
    _require(threshold is None or (fit.loss.robust and threshold > 0), "only a robust loss has a threshold, above 0")
    names = {column.name for column in model.inputs}
    for twin in fit.collinear:
        fits = twin.others and names.issuperset((twin.column, *twin.others)) and 0 <= twin.share <= 1
        _require(fits, f"the note on the collinearity of {twin.column!r} does not fit its columns")
    sound = all(one.standard_error >= 0 and 0 <= one.freedom < MOST_COUNT for one in fit.snapped)
    _require(sound, "the standard error of a snapped exponent is out of range")
    if fit.covariance is not None:
        _require(len(fit.effects) == len(model.used), "it needs one effect for each column that the formula uses")
        _check_covariance(fit.covariance, [p.name for p in model.parameters if p.free])
    _require(fit.mean_weight > 0, "the mean weight is not positive")
    for noise in filter(None, (fit.noise, fit.weighted_noise)):
        _check_noise(noise)
    if fit.region is not None:
        _check_region(fit.region, model)


def _check_covariance(covariance: Covariance, free: list[str]) -> None:
    size, rank, between = len(free), covariance.rank, covariance.between
    _require(_shaped(covariance.root, size, size), f"the covariance must be {size} by {size}, for the free parameters")
    _require(0 <= rank <= size, "the covariance's rank is out of range")
    _require(not between or _shaped(between, rank, len(between[0])), "the covariance of groups has the wrong shape")
    _require(covariance.sigma >= 0 and 0 <= covariance.freedom < MOST_COUNT, "the errors' variance is out of range")
    _require(set(covariance.undetermined) <= set(free), "an undetermined parameter is not among the free ones")


def _check_noise(noise: Noise) -> None:
    _require(0 < len(noise.deviates) == len(noise.sizes), "the quantiles of the errors have the wrong shape")
    rising = all(a < b for a, b in pairwise((0, *noise.deviates)))
    _require(rising and all(a <= b for a, b in pairwise((0, *noise.sizes))), "the errors' quantiles are out of order")
    _require(noise.freedom >= 1, "the errors' degrees of freedom are out of range")


def _check_region(region: Region, model: Model) -> None:
    boxes, axes = len(region.lows), len(region.axes)
    shaped = 0 < boxes <= MOST_BOXES and _shaped(region.lows, boxes, axes) and _shaped(region.highs, boxes, axes)
    _require(shaped, "the boxes of its region have the wrong shape")
    for lows, highs in zip(region.lows, region.highs, strict=True):
        _require(all(0 < a <= b < 3 * STEPS for a, b in zip(lows, highs, strict=True)), "a box is off its grid")
    for axis in region.axes:
        sound = axis.low <= axis.high and (axis.low > 0 or not axis.log) and isfinite(axis.span)
        _require(sound, f"the region's range of column {axis.column!r} is not usable")
    _require({axis.leaf for axis in region.axes} >= set(model.program.inputs), "its region lacks a used column")
