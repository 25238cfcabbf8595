"""Random product-unit networks and their five structural mutations (sections 3.3.1 and 3.3.4 of the paper)."""

from typing import NamedTuple

from numpy.random import Generator

from fewterms.arrays import Floats
from fewterms.classic.product_units.networks import Networks
from fewterms.kernels.jit import inner, kernel

ADD_NODES, DELETE_NODES, ADD_CONNECTIONS, DELETE_CONNECTIONS, FUSE_NODES = MUTATIONS = tuple(range(5))


class Ranges(NamedTuple):
    """The paper's L and M, and the fewest and most elements that each mutation touches."""

    exponent: float
    coefficient: float
    added_nodes: tuple[int, int] = (1, 1)
    deleted_nodes: tuple[int, int] = (1, 1)
    connections: tuple[int, int] = (1, 1)


@inner
def _below(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@inner
def _within(rng: Generator, limit: float) -> float:
    return limit * (2 * rng.random() - 1)


@inner
def _amount(rng: Generator, temperature: float, interval: tuple[int, int]) -> int:
    """Equation 22."""
    fewest, most = interval
    return fewest + int(rng.random() * temperature * (most - fewest))


@inner
def _rewire(rng: Generator, exponents: Floats, count: int, limit: float) -> bool:
    """Fill `count` random gaps with exponents within `limit`; a limit of zero clears `count` connections instead."""
    nodes, inputs = exponents.shape
    candidates = 0
    for node in range(nodes):
        for column in range(inputs):
            candidates += (exponents[node, column] == 0) != (limit == 0)
    changes = candidates > 0
    for node in range(nodes):
        for column in range(inputs):
            if count > 0 and (exponents[node, column] == 0) != (limit == 0):
                # Selection sampling: every subset of `count` candidates is equally likely.
                if rng.random() * candidates < count:
                    exponents[node, column] = _within(rng, limit)
                    count -= 1
                candidates -= 1
    return changes


@inner
def _add_nodes(rng: Generator, networks: Networks, n: int, count: int, ranges: Ranges) -> None:
    _, most_nodes, inputs = networks.exponents.shape
    for node in range(networks.nodes[n], min(networks.nodes[n] + count, most_nodes)):
        networks.coefficients[n, node] = _within(rng, ranges.coefficient)
        _rewire(rng, networks.exponents[n, node : node + 1], 1 + _below(rng, inputs), ranges.exponent)
        networks.nodes[n] += 1


@inner
def _delete_node(networks: Networks, n: int, node: int) -> None:
    """Close the gap with the last node."""
    networks.nodes[n] -= 1
    last, coefficients, exponents = networks.nodes[n], networks.coefficients[n], networks.exponents[n]
    coefficients[node] = coefficients[last]
    coefficients[last] = 0.0
    for column in range(exponents.shape[1]):
        exponents[node, column] = exponents[last, column]
        exponents[last, column] = 0.0


@inner
def _fuse(rng: Generator, networks: Networks, n: int) -> None:
    """Equation 21."""
    nodes, exponents = networks.nodes[n], networks.exponents[n]
    a = _below(rng, nodes)
    b = _below(rng, nodes - 1)
    b += b >= a
    networks.coefficients[n, a] += networks.coefficients[n, b]
    for column in range(exponents.shape[1]):
        both = exponents[a, column] + exponents[b, column]
        if exponents[a, column] != 0 and exponents[b, column] != 0:
            exponents[a, column] = both / 2
        elif both != 0:
            exponents[a, column] = both if rng.random() < 0.5 else 0.0
    _delete_node(networks, n, b)


@inner
def _mutate(rng: Generator, networks: Networks, n: int, mutation: int, temperature: float, ranges: Ranges) -> bool:
    """Apply one of `MUTATIONS` to network `n`, and say whether it changed. One node always stays."""
    nodes = networks.nodes[n]
    if mutation == ADD_NODES:
        _add_nodes(rng, networks, n, _amount(rng, temperature, ranges.added_nodes), ranges)
    elif mutation == DELETE_NODES:
        for _ in range(min(_amount(rng, temperature, ranges.deleted_nodes), nodes - 1)):
            _delete_node(networks, n, _below(rng, networks.nodes[n]))
    elif mutation != FUSE_NODES:
        limit = ranges.exponent if mutation == ADD_CONNECTIONS else 0.0
        return _rewire(rng, networks.exponents[n, :nodes], _amount(rng, temperature, ranges.connections), limit)
    elif nodes > 1:
        _fuse(rng, networks, n)
    return networks.nodes[n] != nodes


@kernel
def mutate_structure(rng: Generator, networks: Networks, temperatures: Floats, ranges: Ranges) -> None:
    """Try each mutation in turn with the network's temperature as its chance, then random ones until one takes."""
    for n in range(len(temperatures)):
        changed = False
        for mutation in range(len(MUTATIONS)):
            if rng.random() < temperatures[n]:
                changed |= _mutate(rng, networks, n, mutation, temperatures[n], ranges)
        while not changed:
            changed = _mutate(rng, networks, n, _below(rng, len(MUTATIONS)), temperatures[n], ranges)


@kernel
def _populate(rng: Generator, networks: Networks, ranges: Ranges) -> None:
    count, most_nodes = networks.coefficients.shape
    for n in range(count):
        networks.bias[n] = _within(rng, ranges.coefficient)
        _add_nodes(rng, networks, n, 1 + _below(rng, most_nodes // 2), ranges)


def random_networks(rng: Generator, count: int, most_nodes: int, inputs: int, ranges: Ranges) -> Networks:
    """Networks of 1 to ``most_nodes / 2`` nodes, each with 1 to `inputs` connections, and uniform weights."""
    networks = Networks.empty(count, most_nodes, inputs)
    _populate(rng, networks, ranges)
    return networks
