import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.classic.rbf import chromosomes, objectives
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.space import embed
from fewterms.datasets import hermite
from fewterms.model.data import gather


def setting(rows, count):
    rng = np.random.default_rng(0)
    space = embed(gather(*hermite(rows, 0.01, 0)[:2], sample_weight=rng.uniform(1, 3, rows)), standardise=True)
    return rng, space, chromosomes.draw(rng, chromosomes.partition(rng, space, 15), count)


@pytest.mark.parametrize("rows", [40, 9])
def test_scores_are_those_of_the_pseudo_inverse_at_any_rank(rows):
    rng, space, population = setting(rows, 200)
    held = objectives.split(rng, np.arange(rows), 0.1, 200)
    scores = objectives.score(population, held, Basis("gaussian"), space)
    deficient = 0
    for n, (width, centres, present) in enumerate(zip(*population, strict=True)):
        Z = np.column_stack([np.ones(rows), np.exp(-0.5 * ((space.points - centres[present].T) / width) ** 2)])
        Z, t, train = Z * np.sqrt(space.weights)[:, None], space.y * np.sqrt(space.weights), ~held[n]
        squares = (Z @ (np.linalg.pinv(Z[train], rcond=1e-10) @ t[train]) - t) ** 2
        p, m = Z[train].shape
        assert scores.gcv[n] == pytest.approx(p * squares[train].sum() / (p - m) ** 2 if p > m else np.inf, rel=1e-4)
        assert scores.validation[n] == pytest.approx(squares[~train].sum(), rel=1e-3)
        deficient += np.linalg.matrix_rank(Z[train], rtol=1e-10) < m
    assert 0 < deficient < 100


def test_every_evaluation_draws_its_own_split():
    rng, space, population = setting(40, 1)
    twins = population.take(np.zeros(30, dtype=int))
    scores = [objectives.evaluate(rng, twins, Basis("gaussian"), space, np.arange(40), 0.1) for _ in range(2)]
    assert len({*scores[0].validation, *scores[1].validation}) == 60


def test_batches_do_not_change_the_scores(monkeypatch):
    _, space, population = setting(40, 10)
    arguments = population, Basis("gaussian"), space, np.arange(40), 0.1
    whole = objectives.evaluate(np.random.default_rng(0), *arguments)
    monkeypatch.setattr(objectives, "BATCH_VALUES", 2000)
    assert np.array(objectives.evaluate(np.random.default_rng(0), *arguments)) == pytest.approx(np.array(whole))


@pytest.mark.parametrize(("groups", "fraction", "expected"), [(40, 0.1, 4), (3, 0.1, 1), (3, 0.99, 2), (1, 0.1, 0)])
def test_a_split_holds_out_whole_groups(groups, fraction, expected):
    held = objectives.split(np.random.default_rng(0), np.tile(np.arange(groups), 2), fraction, 50)
    assert np.array_equal(held[:, :groups], held[:, groups:])
    assert (held[:, :groups].sum(axis=1) == expected).all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, 2.0, 3.0, np.inf])] * 2), min_size=1, max_size=12))
def test_ranks_agree_with_a_brute_force_count(errors):
    expected = [1 + sum(a <= x and b <= y and (a < x or b < y) for a, b in errors) for x, y in errors]
    assert objectives.pareto_ranks(*np.transpose(errors)).tolist() == expected
