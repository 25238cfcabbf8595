"""From a table to the paper's scaled problem, and from its networks back to formulas in the table's own units."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewterms.arrays import Floats
from fewterms.classic.product_units.networks import Networks, outputs, squared_errors
from fewterms.model import Column, Expression, Input, Loss, Model, Number, Parameter, Symbol, product, total
from fewterms.model.assess import assess
from fewterms.model.data import Data

INPUT_LOW, INPUT_SPAN = 0.1, 0.8  # the paper's inputs lie in [0.1, 0.9], and its target in [1, 2]
MOST_EXPONENTS = 10**8  # 800 MB
OUTPUTS_AT_ONCE = 1 << 20  # 8 MB of predictions wait for a Python error function, however long the table


class Scaled:
    """Training rows as the networks see them. Constant columns are set aside.

    Attributes
    ----------
    logs : array of shape (inputs, rows)
    y : array of shape (rows,)
        The table's target is ``offset + span*y``.
    shares : array of shape (rows,)
        The rows' weights, which add up to 1.
    """

    def __init__(self, data: Data, scale: bool) -> None:
        for column in data.inputs:
            if column.levels is not None:
                raise ValueError(
                    f"column {column.name!r} holds categories, and the published product-unit methods take only "
                    "numbers; leave it out, or use ProductUnitRegressor"
                )
        self.data, self.scale = data, scale
        self.inputs = [column for column in data.inputs if column.low != column.high]
        self.logs = np.log([self._values(column) for column in self.inputs])
        self.span = float(np.ptp(data.y) or 1) if scale else 1.0
        self.offset = float(data.y.min() - self.span) if scale else 0.0
        self.y = (data.y - self.offset) / self.span
        self.shares = data.relative_weights() / len(data)
        self.trivial = not self.inputs or np.ptp(data.y) == 0

    def _values(self, column: Input) -> Floats:
        values = self.data.columns[column.name]
        if self.scale:
            return self._base(values, column.low, column.high)
        for row in np.flatnonzero(values <= 0)[:1]:
            reason = f"column {column.name!r} is {values[row]:g}, and with scale=False every input must be positive"
            self.data.refuse({row: reason})
        return values

    def _base(self, x: Any, low: Any, high: Any) -> Any:
        """What a product unit raises to a power: of arrays, or as an expression."""
        return INPUT_LOW + INPUT_SPAN * (x - low) / (high - low) if self.scale else x

    def require_room(self, networks: int, most_nodes: int) -> None:
        if (needed := networks * most_nodes * len(self.inputs)) > MOST_EXPONENTS:
            raise ValueError(
                f"{networks:,} networks of {most_nodes} terms in {len(self.inputs):,} columns need {needed:,} "
                f"exponents, and the limit is {MOST_EXPONENTS:,}; use fewer, or use ProductUnitRegressor"
            )

    def squared_errors(self, networks: Networks) -> Floats:
        return squared_errors(networks, self.logs, self.y, self.shares)

    def judged_by(self, error: Callable[..., float]) -> Callable[[Networks], Floats]:
        """A user's error function, in the table's units, as a replacement for `squared_errors`.

        The temperature depends on the error's size, so a constant factor makes both equal for the mean of the target.
        """
        y, weights = self.data.y, {} if self.data.weights is None else {"sample_weight": self.data.weights}

        def judge(predicted: Floats) -> float:
            value = float(error(y, predicted, **weights)) if np.isfinite(predicted).all() else np.inf
            if value < 0:
                raise ValueError(f"error returned {value:g}; it must be 0 for a perfect fit and positive otherwise")
            return value if value == value else np.inf

        mean = self.shares @ self.y
        reference = judge(np.full(len(y), self.offset + self.span * mean))
        factor = self.shares @ (self.y - mean) ** 2 / reference if 0 < reference < np.inf else 1.0
        step = max(1, OUTPUTS_AT_ONCE // len(y))

        def errors(networks: Networks) -> Floats:
            batches = (networks.view(slice(n, n + step)) for n in range(0, len(networks.nodes), step))
            with np.errstate(all="ignore"):  # most random networks predict nonsense
                rows = (row for batch in batches for row in self.offset + self.span * outputs(batch, self.logs))
                return factor * np.array([judge(row) for row in rows])

        return errors

    def model(self, networks: Networks, n: int) -> Model:
        """Network `n` as a formula. The inputs' scaling is written out; the target's is in the coefficients."""
        connected = networks.exponents[n].any(axis=1)
        bias = networks.bias[n] + networks.coefficients[n, ~connected].sum()
        parameters = [Parameter("b0", float(self.offset + self.span * bias), "intercept")]
        terms: list[Expression] = [Symbol("b0")]
        for term, node in enumerate(np.flatnonzero(connected), start=1):
            coefficient = float(self.span * networks.coefficients[n, node])
            parameters.append(Parameter(f"b{term}", coefficient, f"coefficient of term {term}"))
            factors: list[Expression] = [Symbol(f"b{term}")]
            for place, (column, exponent) in enumerate(zip(self.inputs, networks.exponents[n, node], strict=True), 1):
                if exponent != 0:
                    name = f"w{term}_{place}"
                    parameters.append(Parameter(name, float(exponent), f"exponent of {column.name} in term {term}"))
                    low, high = (Number(float(end or 0)) for end in (column.low, column.high))
                    factors.append(self._base(Column(column.name), low, high) ** Symbol(name))
            terms.append(product(factors))
        return Model(self.data.target, self.data.inputs, total(terms), tuple(parameters))

    def finish(self, networks: Networks, errors: Floats, method: str) -> tuple[Model, list[Model]]:
        """The best network as a formula, and the front: each network that beats all those of its size or less."""
        front: list[Model] = []
        sizes, smallest = networks.sizes(), np.inf
        for n in np.lexsort((sizes, errors)):
            # One power can overflow in the formula although the product, taken in logarithms, did not.
            if errors[n] < np.inf and sizes[n] < smallest and self._defined(model := self.model(networks, n)):
                front.insert(0, model)
                smallest = sizes[n]
        if not front:
            raise ValueError("no network has a finite error on these rows" + ("" if self.scale else "; use scale=True"))
        return self._assessed(front, method)

    def constant(self, method: str) -> tuple[Model, list[Model]]:
        """The answer to a `trivial` problem."""
        y = self.data.y
        mean = Parameter("b0", float(y[0] + self.shares @ (y - y[0])), "intercept")
        return self._assessed([Model(self.data.target, self.data.inputs, Symbol("b0"), (mean,))], method)

    def _defined(self, model: Model) -> bool:
        return not model.evaluate(self.data.columns)[1]

    def _assessed(self, front: list[Model], method: str) -> tuple[Model, list[Model]]:
        front = assess(front, self.data, Loss(), method, tried=len(self.inputs))
        return front[-1], front
