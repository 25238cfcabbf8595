import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.classic.rbf import chromosomes
from fewterms.classic.rbf.kmeans import kmeans
from fewterms.classic.rbf.operators import Rates, vary
from fewterms.classic.rbf.space import embed
from fewterms.model.data import gather


def setting(seed=0, count=2000, axes=2, n_regions=6):
    rng = np.random.default_rng(seed)
    space = embed(gather(rng.normal(size=(40, axes)), rng.normal(size=40)), standardise=True)
    regions = chromosomes.partition(rng, space, n_regions)
    return rng, space, regions, chromosomes.draw(rng, regions, count)


def varied(rng, population, regions, **rates):
    children = population.take(np.arange(len(population.widths)))
    vary(rng, children, 0, regions, Rates(**rates))
    return children


def test_a_region_is_the_hypercube_of_equation_14():
    space = setting()[1]
    regions = chromosomes.partition(np.random.default_rng(1), space, 5)
    clusters = kmeans(np.random.default_rng(1), space, 5)[1]
    for cluster, (low, high) in enumerate(zip(regions.low, regions.high, strict=True)):
        points = space.points[clusters == cluster]
        assert (low + high) / 2 == pytest.approx(points.mean(axis=0))
        assert high - low == pytest.approx(2 * max(np.linalg.norm(point - points.mean(axis=0)) for point in points))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 3), st.integers(1, 50), st.floats(0, 1))
def test_no_operator_moves_a_gene_out_of_its_region(seed, count, axes, n_regions, rate):
    rng, _, regions, before = setting(seed, count, axes, n_regions)
    for after in (before, varied(rng, before, regions, **dict.fromkeys(Rates._fields, rate))):
        assert ((regions.low <= after.centres) & (after.centres <= regions.high))[after.present].all()
        assert ((regions.narrowest <= after.widths) & (after.widths <= regions.widest)).all()


def test_crossover_blends_shared_regions_and_deals_out_lone_centres():
    rng, _, regions, parents = setting()
    children = varied(rng, parents, regions, crossover=1.0)
    mothers, fathers, first, second = (p.take(slice(k, None, 2)) for p in (parents, children) for k in (0, 1))
    assert np.array_equal(first.present & second.present, mothers.present & fathers.present)
    assert np.array_equal(first.present | second.present, mothers.present | fathers.present)

    def centre_of(a, b):
        return np.where(a.present[..., None], a.centres, b.centres)

    lone, both = mothers.present ^ fathers.present, mothers.present & fathers.present
    assert np.array_equal(centre_of(first, second)[lone], centre_of(mothers, fathers)[lone])
    assert (first.present == mothers.present)[lone].mean() == pytest.approx(0.5, abs=0.05)
    gap = (fathers.centres - mothers.centres)[both]
    shares = (first.centres - mothers.centres)[both][gap != 0] / gap[gap != 0]
    assert -0.5 <= shares.min() < -0.4 < 1.4 < shares.max() <= 1.5


def test_pairs_that_do_not_cross_are_copied():
    rng, _, regions, parents = setting()
    children = varied(rng, parents, regions, crossover=0.6)
    copied = children.widths == parents.widths
    assert copied.mean() == pytest.approx(0.4, abs=0.05)
    assert np.array_equal(children.centres[copied], parents.centres[copied])
    assert np.array_equal(children.present[copied], parents.present[copied])


def test_mutation_and_creep_act_on_each_number_at_their_rates():
    rng, _, regions, before = setting(n_regions=3)
    mutated, crept = varied(rng, before, regions, mutation=0.1), varied(rng, before, regions, creep=0.5, creep_sd=0.001)
    for genes in (lambda p: p.widths, lambda p: p.centres[p.present]):
        assert (genes(mutated) != genes(before)).mean() == pytest.approx(0.1, abs=0.03)
        steps = genes(crept) - genes(before)
        assert (steps != 0).mean() == pytest.approx(0.5, abs=0.04)
        assert steps[steps != 0].std() == pytest.approx(0.001, rel=0.1)
    assert np.array_equal(mutated.present, before.present)
    assert np.array_equal(crept.present, before.present)


def test_addition_and_removal_change_one_unit_and_leave_the_rest():
    rng, _, regions, before = setting()
    added, removed = varied(rng, before, regions, addition=0.3), varied(rng, before, regions, removal=0.3)
    for more, fewer, able in ((added, before, ~before.present), (before, removed, before.present)):
        changes = more.present.sum(axis=1) - fewer.present.sum(axis=1)
        assert set(changes) == {0, 1}
        assert changes[able.any(axis=1)].mean() == pytest.approx(0.3, abs=0.04)
        assert more.present[fewer.present].all()
        assert np.array_equal(more.centres[fewer.present], fewer.centres[fewer.present])
