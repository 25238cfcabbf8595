"""An RBF network: its activations, its output weights, and its formula."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from fewterms.arrays import Floats
from fewterms.classic.rbf.basis import BASES, Basis
from fewterms.classic.rbf.space import Axis, Space
from fewterms.model import Column, Expression, Model, Parameter, Symbol, total
from fewterms.model.data import Data

# The pseudo-inverse drops smaller singular values, whose huge weights would leave the formula few true digits.
SMALLEST_SINGULAR_VALUE = 1e-10
FEWEST_NEIGHBOURS = 6  # that a unit reaches; GCV does not charge for a search, so narrower units win by fitting noise
WIDEST = 4.0  # in radii of the points, where a unit is nearly flat


class Network(NamedTuple):
    """Equation 1, in the coordinates of a `Space`."""

    centres: Floats  # (units, axes)
    widths: Floats  # (units,), or (1,) if they share one
    weights: Floats  # (1 + units,), the bias first


def activations(basis: Basis, centres: Floats, widths: Floats, points: Floats) -> Floats:
    """Equation 2 for each centre and point, of shape (centres, points)."""
    squares = cdist(centres, points, "sqeuclidean")
    squares *= widths[:, None] ** -2.0
    return basis(squares)


def width_range(places: Floats, space: Space) -> tuple[float, float]:
    """The narrowest and widest widths worth trying for centres among these distinct places."""
    if len(places) == 1:
        return space.radius, WIDEST * space.radius
    reaches = KDTree(places).query(places, k=[min(1 + FEWEST_NEIGHBOURS, len(places))])[0]
    return min(float(np.median(reaches)), space.radius), WIDEST * space.radius


def output_weights(units: Floats, y: Floats, row_weights: Floats) -> Floats:
    """The bias and weights of least squared error for these activations, by the SVD's pseudo-inverse."""
    roots = np.sqrt(row_weights)
    return np.linalg.lstsq(np.vstack([roots, units * roots]).T, y * roots, rcond=SMALLEST_SINGULAR_VALUE)[0]


def trained(basis: Basis, centres: Floats, widths: Floats, space: Space) -> Network:
    """The network with these centres and widths that fits all the rows best."""
    units = activations(basis, centres, widths, space.points)
    return Network(centres, widths, output_weights(units, space.y, space.weights))


def squared_error(basis: Basis, network: Network, space: Space) -> float:
    """The weighted sum of squared errors on all the rows."""
    units = activations(basis, network.centres, network.widths, space.points)
    return float(space.weights @ (space.y - network.weights[0] - network.weights[1:] @ units) ** 2)


def gcv(sse: Floats | float, rows: Floats | float, parameters: Floats | float) -> Floats:
    """Equation 15. It is infinite where the parameters leave no degree of freedom."""
    spare = np.subtract(rows, parameters)
    return np.divide(rows * sse, spare**2, out=np.full(np.shape(spare), np.inf), where=spare > 0)


def formula(network: Network, basis: str, space: Space, data: Data) -> Model:
    """The network in the table's own columns and units. Only the bias and the weights are free."""
    parameters: dict[str, Parameter] = {}

    def symbol(name: str, value: float, role: str, free: bool = False) -> Symbol:
        parameters.setdefault(name, Parameter(name, float(value), role, free))
        return Symbol(name)

    def offset(unit: int, index: int, axis: Axis, value: float) -> Expression:
        place = axis.node.column if isinstance(axis.node, Column) else f"{axis.node.column} = {axis.node.level}"
        return axis.node - symbol(f"c{unit}_{index + 1}", value * axis.scale, f"centre of {place} in term {unit}")

    def width(unit: int, scale: float) -> Symbol:
        if len(network.widths) == 1:
            return symbol("s", network.widths[0] * scale, "width of every term")
        return symbol(f"s{unit}", network.widths[unit - 1] * scale, f"width of term {unit}")

    def square(unit: int, centre: Floats) -> Expression:
        offsets = [offset(unit, index, axis, centre[index]) for index, axis in enumerate(space.axes)]
        if len(offsets) == 1:  # the width can carry the only scale, and is then in the column's units
            return (offsets[0] / width(unit, space.axes[0].scale)) ** 2
        scaled = (
            part if axis.scale == 1 else part / axis.scale for part, axis in zip(offsets, space.axes, strict=True)
        )
        return total(part**2 for part in scaled) / width(unit, 1) ** 2

    weights = network.weights * space.y_scale
    terms: list[Expression] = []
    if (intercept := weights[0] + space.y_shift) or not len(network.centres):
        terms.append(symbol("b0", intercept, "intercept", free=True))
    for unit, centre in enumerate(network.centres, start=1):
        weight = symbol(f"b{unit}", weights[unit], f"coefficient of term {unit}", free=True)
        terms.append(weight * BASES[basis](square(unit, centre)))
    return Model(data.target, data.inputs, total(terms), tuple(parameters.values()))
