"""Baranyi and Roberts' curve and its three limits, as formulas, and the least-squares fit of each.

With B the base of the logarithm, the curve is

    y(t) = y_end - log(1 + (B**(y_end - y_start) - 1) / G(t)),    G(t) = B**(rate*(t - lag)) + 1 - B**(-rate*lag),

where G is the factor by which the population would have grown with no limit.
"""

import numpy as np

from fewterms.arrays import Floats
from fewterms.form.explore import race
from fewterms.form.screen import Screen
from fewterms.growth.scales import Scale
from fewterms.model import Column, Expression, Input, Loss, Model, Parameter, Symbol, call
from fewterms.model.data import Data

# The simplest first. Without a lag, lag = 0; without a plateau, y_end is infinite.
SHAPES = {
    "line": ("y_start", "rate"),
    "no lag": ("y_start", "rate", "y_end"),
    "no plateau": ("y_start", "rate", "lag"),
    "full": ("y_start", "rate", "lag", "y_end"),
}
ROLES = {"y_start": "initial level", "rate": "maximum growth rate", "lag": "lag time", "y_end": "end level"}
MOST_KNOTS = 24  # times at which a start's rise may begin or end
HEATS = {2: ((1, 0),), 3: ((16, 5), (3, 30)), 4: ((40, 5), (6, 40))}  # by the number of parameters; see `race`
SCREEN_POINTS = 400  # a logger's thousands of points show no more of the shape than these


def formula(shape: str, scale: Scale, time: Input, target: str, values: dict[str, float]) -> Model:
    """One of `SHAPES` at these values."""
    parameters = tuple(
        Parameter(name, values[name], ROLES[name], low=0.0 if name in ("rate", "lag") else None)
        for name in SHAPES[shape]
    )
    return Model(target, (time,), _expression(shape, scale, Column(time.name)), parameters)


def _expression(shape: str, scale: Scale, t: Expression) -> Expression:
    y_start, rate, lag, y_end = map(Symbol, SHAPES["full"])
    if shape == "line":
        return y_start + rate * t
    # G = B**ahead * rest, with ahead = max(z, 0). No power of B in `rest` is positive, so none overflows.
    z = rate * (t - lag)
    ahead, behind = (call("abs", z) + z) / 2, (call("abs", z) - z) / 2
    rest = scale.exp(-behind) + scale.exp(-ahead) * (1 - scale.exp(-rate * lag))
    if shape == "no plateau":
        return y_start + ahead + scale.log(rest)
    inverse = scale.exp(-rate * t) if shape == "no lag" else scale.exp(-ahead) / rest
    return y_end - scale.log(1 + (scale.exp(y_end - y_start) - 1) * inverse)


def fit_shapes(data: Data, scale: Scale) -> dict[str, Model]:
    """Each shape that the curve has points to spare for, close to its best minimum."""
    (time,), fits = data.inputs, {}
    times = len(np.unique(data.columns[time.name]))
    order = np.argsort(data.columns[time.name], kind="stable")
    sample = data.take(order[_spaced(len(data), SCREEN_POINTS)])
    starts = _starts(sample.columns[time.name], sample.y)
    for shape, names in SHAPES.items():
        if len(names) > times or len(names) >= len(data):
            continue
        screen = Screen(formula(shape, scale, time, data.target, dict.fromkeys(names, 0.0)), sample, Loss())
        own = starts if "lag" in names else starts | {"y_start": starts["y_start"] - starts["rate"] * starts["lag"]}
        with np.errstate(all="ignore"):
            points, _ = race(screen, np.column_stack([own[name] for name in names]), HEATS[len(names)])
        if len(points):
            fits[shape] = screen.at(points[0])
    return fits


def _spaced(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _starts(t: Floats, y: Floats) -> dict[str, Floats]:
    """A start for each pair of times: flat until the first, a straight rise to the second, and flat again."""
    knots = np.unique(t)
    knots = knots[_spaced(len(knots), MOST_KNOTS)]
    before = np.array([y[t <= knot].mean() for knot in knots])
    after = np.array([y[t >= knot].mean() for knot in knots])
    first, last = np.triu_indices(len(knots), 1)
    rise, lag, span = np.abs(after[last] - before[first]), knots[first], knots[last] - knots[first]
    # And the same with the rise in the middle fifth of that time, for a curve that jumps between two samples.
    return {
        "y_start": np.tile(before[first], 2),
        "rate": np.concatenate([rise / span, 5 * rise / span]),
        "lag": np.maximum(np.concatenate([lag, lag + 0.4 * span]), 0),
        "y_end": np.tile(after[last], 2),
    }
