import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.classic.product_units.networks import Networks, outputs, squared_errors
from fewterms.classic.product_units.structure import Ranges, mutate_structure, random_networks

RANGES = Ranges(5.0, 3.0, (1, 2), (1, 3), (1, 8))


def copies(count, coefficients, exponents, most_nodes=8):
    networks = Networks.empty(count, most_nodes, len(exponents[0]))
    networks.nodes[:] = len(coefficients)
    networks.coefficients[:, : len(coefficients)] = coefficients
    networks.exponents[:, : len(coefficients)] = exponents
    return networks


def mutated(networks, temperature, ranges=RANGES):
    mutate_structure(np.random.default_rng(0), networks, np.full(len(networks.nodes), temperature), ranges)
    return networks


@settings(derandomize=True, deadline=None, max_examples=20)
@given(rows=st.integers(1, 700), inputs=st.integers(1, 6), seed=st.integers(0, 99))
def test_compiled_evaluation_matches_the_powers_themselves(rows, inputs, seed):
    rng = np.random.default_rng(seed)
    networks = random_networks(rng, 20, 8, inputs, RANGES)
    X, y, shares = rng.uniform(0.5, 2, (inputs, rows)), rng.normal(size=rows), rng.dirichlet(np.ones(rows))
    units = np.prod(X ** networks.exponents[..., None], axis=2)
    expected = networks.bias[:, None] + np.einsum("nj,njr->nr", networks.coefficients, units)
    np.testing.assert_allclose(outputs(networks, np.log(X)), expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(squared_errors(networks, np.log(X), y, shares), (y - expected) ** 2 @ shares, rtol=1e-9)


def test_a_network_that_overflows_has_an_infinite_error():
    networks = copies(1, [1e300, -1e300], [[900.0], [900.0]])
    assert squared_errors(networks, np.ones((1, 3)), np.ones(3), np.ones(3) / 3)[0] == np.inf


def test_random_networks_are_uniform_in_nodes_connections_and_weights():
    networks = random_networks(np.random.default_rng(0), 20_000, 8, 5, RANGES)
    present = networks.coefficients != 0
    connections = np.count_nonzero(networks.exponents[present], axis=1)
    np.testing.assert_allclose(np.bincount(networks.nodes) / 20_000, [0] + [1 / 4] * 4, atol=0.01)
    np.testing.assert_allclose(np.bincount(connections) / len(connections), [0] + [1 / 5] * 5, atol=0.01)
    np.testing.assert_allclose(np.mean(networks.exponents[present] != 0, axis=0), 3 / 5, atol=0.01)
    for weights, limit in ((networks.exponents, 5), (networks.coefficients, 3), (networks.bias, 3)):
        quartiles = np.quantile(weights[weights != 0], [0, 0.25, 0.5, 0.75, 1])
        np.testing.assert_allclose(quartiles, np.linspace(-limit, limit, 5), atol=0.1)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(most_nodes=st.integers(1, 8), inputs=st.integers(1, 5), temperature=st.floats(0, 1))
def test_mutation_keeps_networks_well_formed(most_nodes, inputs, temperature):
    rng = np.random.default_rng(0)
    networks = random_networks(rng, 100, most_nodes, inputs, RANGES)
    for _ in range(20):
        mutate_structure(rng, networks, np.full(100, temperature), RANGES)
        present = np.arange(most_nodes) < networks.nodes[:, None]
        assert 1 <= networks.nodes.min() <= networks.nodes.max() <= most_nodes
        np.testing.assert_array_equal(networks.coefficients != 0, present)
        assert not networks.exponents[~present].any()


def test_a_cold_network_gets_exactly_one_of_the_five_mutations():
    networks = mutated(copies(10_000, [1.0, 2.0], [[1.0, 2.0, 0.0], [3.0, 0.0, 4.0]]), 0.0)
    nodes, connections = networks.nodes, np.count_nonzero(networks.exponents, axis=(1, 2))
    fused = networks.coefficients[:, 0] == 3
    kinds = [nodes == 3, (nodes == 1) & ~fused, (nodes == 2) & (connections == 5), (nodes == 2) & (connections == 3)]
    assert np.all(sum(kinds) + fused == 1)
    np.testing.assert_allclose(np.mean([*kinds, fused], axis=1), 0.2, atol=0.02)


def test_fusion_averages_shared_exponents_and_inherits_half_of_the_others():
    networks = mutated(copies(10_000, [1.0, 2.0], [[1.0, 2.0, 0.0], [3.0, 0.0, 4.0]]), 0.0)
    children, counts = np.unique(networks.exponents[networks.coefficients[:, 0] == 3, 0], axis=0, return_counts=True)
    np.testing.assert_array_equal(children, [[2, 0, 0], [2, 0, 4], [2, 2, 0], [2, 2, 4]])
    np.testing.assert_allclose(counts / counts.sum(), 0.25, atol=0.04)


def test_the_hottest_network_gets_every_mutation_in_the_amounts_of_equation_22():
    # One node is added, one or two are deleted and one goes by fusion.
    networks = mutated(copies(10_000, [1.0] * 6, np.ones((6, 2))), 1.0)
    np.testing.assert_allclose(np.bincount(networks.nodes) / 10_000, [0, 0, 0, 0, 0.5, 0.5], atol=0.02)


def test_each_mutation_fires_with_the_temperature_as_its_chance():
    # Only deletion takes five nodes at once. It also comes as one of five draws when nothing fired.
    networks = mutated(copies(20_000, [1.0] * 7, np.eye(7)), 0.3, RANGES._replace(deleted_nodes=(5, 5)))
    assert np.mean(networks.nodes <= 3) == pytest.approx(0.3 + 0.7**5 / 5, abs=0.01)
