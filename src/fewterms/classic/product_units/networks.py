"""Many product-unit networks side by side, and their evaluation in compiled code."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.kernels.elementary import exp
from fewterms.kernels.jit import inner, kernel

BLOCK_ROWS = 256  # the logarithms of a block stay in the first-level cache while every network reads them


class Networks(NamedTuple):
    """Networks ``bias + sum_j coefficients[j] * prod_i x[i]**exponents[j, i]``, summed over the first `nodes` nodes.

    An exponent of zero is a missing connection. The places past `nodes` hold zeros.
    """

    nodes: NDArray[np.int64]  # (networks,)
    bias: Floats  # (networks,)
    coefficients: Floats  # (networks, most nodes)
    exponents: Floats  # (networks, most nodes, inputs)

    @classmethod
    def empty(cls, count: int, most_nodes: int, inputs: int) -> "Networks":
        shape = (count, most_nodes, inputs)
        return cls(np.zeros(count, np.int64), np.zeros(count), np.zeros(shape[:2]), np.zeros(shape))

    def take(self, chosen: NDArray[np.intp]) -> "Networks":
        """Copies of some networks."""
        return Networks._make(part.take(chosen, axis=0) for part in self)

    def view(self, run: slice) -> "Networks":
        """Neighbouring networks, sharing their memory with these."""
        return Networks._make(part[run] for part in self)

    def put(self, places: Any, others: "Networks") -> None:
        for part, other in zip(self, others, strict=True):
            part[places] = other

    def sizes(self) -> NDArray[np.intp]:
        """The parameters of each network, once nodes without a connection have joined the bias."""
        connections = np.count_nonzero(self.exponents, axis=2)
        return 1 + connections.sum(axis=1) + np.count_nonzero(connections, axis=1)


@inner
def _evaluate(networks: Networks, n: int, logs: Floats, start: int, power: Floats, output: Floats) -> None:
    """Fill `output` with network `n` on the rows from `start`. `power` is scratch."""
    for row in range(len(output)):
        output[row] = networks.bias[n]
    for node in range(networks.nodes[n]):
        for row in range(len(output)):
            power[row] = 0.0
        for column in range(len(logs)):
            exponent = networks.exponents[n, node, column]
            if exponent != 0:
                block = logs[column, start:]
                for row in range(len(output)):
                    power[row] += exponent * block[row]
        coefficient = networks.coefficients[n, node]
        for row in range(len(output)):
            output[row] += coefficient * exp(power[row])


@kernel
def _fill(networks: Networks, logs: Floats, scratch: Floats, outputs: Floats) -> None:
    for start in range(0, logs.shape[1], len(scratch)):
        for n in range(len(outputs)):
            _evaluate(networks, n, logs, start, scratch, outputs[n, start : start + len(scratch)])


@kernel
def _add_squares(networks: Networks, logs: Floats, y: Floats, shares: Floats, scratch: Floats, sums: Floats) -> None:
    for start in range(0, len(y), BLOCK_ROWS):
        target, share = y[start : start + BLOCK_ROWS], shares[start : start + BLOCK_ROWS]
        output = scratch[1, : len(target)]
        for n in range(len(sums)):
            _evaluate(networks, n, logs, start, scratch[0], output)
            total = 0.0
            for row in range(len(target)):
                error = target[row] - output[row]
                total += share[row] * error * error
            sums[n] += total


def outputs(networks: Networks, logs: Floats) -> Floats:
    """The values, shape (networks, rows), from the logarithms of the inputs, shape (inputs, rows)."""
    values = np.empty((len(networks.nodes), logs.shape[1]))
    _fill(networks, logs, np.empty(BLOCK_ROWS), values)
    return values


def squared_errors(networks: Networks, logs: Floats, y: Floats, shares: Floats) -> Floats:
    """Each network's mean squared error, infinite where it overflows. The rows' `shares` add up to 1."""
    sums = np.zeros(len(networks.nodes))
    _add_squares(networks, logs, y, shares, np.empty((2, BLOCK_ROWS)), sums)
    return np.fmin(sums, np.inf)
