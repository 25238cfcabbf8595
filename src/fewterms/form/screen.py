"""Levenberg-Marquardt on many starts at once, to find the few that deserve an exact fit.

Arrays are `points` (starts, parameters), values (starts, rows) and slopes (starts, parameters, rows).
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.model import Apply, Expression, Loss, Model, Symbol
from fewterms.model.data import Data
from fewterms.model.expression import layers
from fewterms.model.refit import residuals, root_weights

FIRST_DAMPING = 0.1
LEAST_DAMPING = 1e-13  # keeps the normal equations solvable where two columns are equal
SETTLED = 1e-7  # a start that gains less than this share of its loss in a step is done
STUCK = 1e6  # and so is one whose damping has grown to this


def linear_constants(model: Model) -> list[str]:
    """Free constants that the formula is linear in, all together. The outermost are taken first."""
    chosen: list[str] = []
    nodes = (node for layer in layers(model.expression) for node in layer)
    for name in dict.fromkeys(node.parameter for node in nodes if isinstance(node, Symbol)):
        if model.named[name].free and _degree(model.expression, {*chosen, name}) == 1:
            chosen.append(name)
    return chosen


def _degree(node: Expression, names: Collection[str]) -> int:
    """0 if a part is free of these constants, 1 if it is linear in them, and more otherwise."""
    if not isinstance(node, Apply):
        return int(isinstance(node, Symbol) and node.parameter in names)
    each = [_degree(arg, names) for arg in node.args]
    if node.op in ("add", "sub", "neg"):
        return max(each)
    if node.op == "mul":
        return sum(each)
    return each[0] + 2 * each[1] if node.op == "div" else 2 * max(each)


class Screen:
    """A formula and some rows, ready to judge and improve many sets of its constants."""

    def __init__(self, model: Model, data: Data, loss: Loss) -> None:
        self.model, self.data, self.loss, self.roots = model, data, loss, root_weights(data)
        self.names, self.linear = list(model.named), np.isin(list(model.named), linear_constants(model))
        self.low, self.high = np.transpose([parameter.bounds for parameter in model.parameters])
        self.size = 1.0 if loss.log else float(np.abs(data.y).max()) or 1.0

    def at(self, point: Floats) -> Model:
        """The formula with its parameters, in order, at this point."""
        return self.model.changed(dict(zip(self.names, point.tolist(), strict=True)))

    def linearised(self, points: Floats, wanted: NDArray[np.bool_] | bool) -> tuple[Floats, Floats]:
        """Values, and slopes by the parameters that the mask `wanted` marks."""
        symbols = [Symbol(name) for name in np.compress(np.broadcast_to(wanted, len(self.names)), self.names)]
        program, slopes = self.model.program, np.empty((len(points), len(symbols), len(self.data)))
        registers = program.run(
            program.bind(dict(zip(self.names, points.T[:, :, None], strict=True))), self.data.columns
        )
        for index, slope in enumerate(program.derivatives(registers, symbols) if symbols else ()):
            slopes[:, index] = slope
        return np.broadcast_to(registers[program.result], (len(points), len(self.data))), slopes

    def costs(self, values: Floats) -> Floats:
        """The loss of each start, in units of the target's size; infinite where it is undefined."""
        found = residuals(values, self.data.y, self.roots, self.loss)[0] / self.size
        return np.fmin(np.einsum("sr,sr->s", found, found), np.inf)

    def projected(self, points: Floats, weights: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The points with their linear constants solved for, where that is better, and their costs.

        The solve is exact for squared errors. For logarithms it takes relative errors in their place.
        """
        if not self.linear.any():
            return points, self.costs(self.linearised(points, False)[0])
        offset, basis = self.linearised(np.where(self.linear, 0, points), self.linear)
        roots = np.atleast_2d(weights * self.roots / (self.data.y if self.loss.log else 1))
        solved = points.copy()
        solved[:, self.linear] = _solve(basis * roots[:, None], (self.data.y - offset) * roots, LEAST_DAMPING)
        solved = np.clip(solved, self.low, self.high)
        old, new = (self.costs(offset + (p[:, None, self.linear] @ basis)[:, 0]) for p in (points, solved))
        return np.where((new < old)[:, None], solved, points), np.minimum(old, new)

    def descended(self, points: Floats, steps: int) -> tuple[Floats, Floats]:
        """The points after at most this many steps each, and their costs."""
        points, costs = self.projected(points.copy())
        damping, live = np.full(len(points), FIRST_DAMPING), np.flatnonzero(np.isfinite(costs))
        for _ in range(steps):
            if not len(live):
                break
            trial, cost = self._stepped(points[live], damping[live])
            better, settled = cost < costs[live], np.abs(costs[live] - cost) <= SETTLED * costs[live]
            points[live[better]], costs[live[better]] = trial[better], cost[better]
            damping[live] *= np.where(better, 0.1, 10)
            live = live[~settled & (damping[live] < STUCK)]
        return points, costs

    def _stepped(self, points: Floats, damping: Floats) -> tuple[Floats, Floats]:
        values, slopes = self.linearised(points, True)
        errors, chain = residuals(values, self.data.y, self.roots, Loss(log=self.loss.log))
        weights = np.sqrt(self.loss.weights(errors))
        slopes, errors = slopes * (chain * weights)[..., None, :], errors * weights
        downhill = -(slopes @ errors[:, :, None])[:, :, 0]
        slopes[((points <= self.low) & (downhill <= 0)) | ((points >= self.high) & (downhill >= 0))] = 0
        # With no damping on the linear constants, this is Kaufman's step of variable projection.
        exact = self.linear & (not self.loss.log)
        step = _solve(slopes, -errors, np.where(exact, 0, damping[:, None]) + LEAST_DAMPING)
        return self.projected(np.clip(points + step, self.low, self.high), weights)


def _solve(columns: Floats, goal: Floats, damping: Floats | float) -> Floats:
    """For each start, the damped least-squares combination of its columns, which may be of any size."""
    columns = np.where(np.isfinite(columns), columns, 0)
    sizes = np.abs(columns).max(axis=2)
    sizes[sizes == 0] = np.inf
    columns /= sizes[:, :, None]
    gram, diagonal = columns @ columns.mT, np.arange(columns.shape[1])
    gram[:, diagonal, diagonal] = np.maximum(gram[:, diagonal, diagonal], 1) * (1 + damping)
    return np.linalg.solve(gram, columns @ np.where(np.isfinite(goal), goal, 0)[:, :, None])[:, :, 0] / sizes
