"""The compiled row pass against its definition in array code."""

from copy import deepcopy
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.kernels import arrays, rowpass
from fewterms.kernels.layout import BLOCK, DONE, FAILED, IDENTITY, INVERSE_SQRT, LINKS, RECIPROCAL, SQRT, new_batch

cases = given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([1, 2, 17, 100, BLOCK, BLOCK + 1, 2 * BLOCK + 70]),
    log=st.booleans(),
    threshold=st.sampled_from([np.inf, 0.3]),
    most_values=st.sampled_from([1, arrays.MOST_VALUES]),
)
seeded = settings(derandomize=True, deadline=None, max_examples=50)


def assert_same_sums(compiled, plain):
    for name in ("columns", "loss", "held_out", "swing", "stray", "wild"):
        np.testing.assert_allclose(compiled.heads[name], plain.heads[name], rtol=1e-9, err_msg=name)
    for size, one, other in zip(plain.heads["columns"] + 1, compiled.gram, plain.gram, strict=True):
        np.testing.assert_allclose(np.tril(one[:size, :size]), np.tril(other[:size, :size]), rtol=1e-9, atol=1e-9)


@seeded
@cases
def test_normal_equations_agree_on_rows_and_probes(make, seed, count, log, threshold, most_values):
    rng = np.random.default_rng(seed)
    rows, probes = make.table(rng, count, log, threshold).rows, make.table(rng, 40, log).rows._replace(probes=True)
    compiled = make.batch(rng, range(LINKS))
    compiled.heads["tether"] = rng.choice([0, 0.5], LINKS)
    compiled.gram[:] = compiled.heads["loss"] = 7.0  # left over from other candidates
    plain = deepcopy(compiled)
    with patch.object(arrays, "MOST_VALUES", most_values):
        for backend, batch in ((rowpass, compiled), (arrays, plain)):
            backend.normal_equations(rows, batch, True)
            backend.normal_equations(probes, batch, False)
    assert np.isfinite(plain.heads["loss"]).all()
    assert_same_sums(compiled, plain)


@pytest.mark.parametrize("probes", [False, True])
@seeded
@cases
def test_scores_agree(make, probes, seed, count, log, threshold, most_values):
    rng = np.random.default_rng(seed)
    rows, compiled = make.table(rng, count, log, threshold).rows, make.batch(rng, range(LINKS))
    rows = rows._replace(probes=probes, tame=0.1)
    for inverse, size in zip(compiled.gram, compiled.slots["fitted"].sum(axis=1), strict=True):
        root = rng.normal(size=(size, size)) * 10 ** rng.uniform(-2, 1)  # leverages on both sides of 1
        inverse[:size, :size] = root @ root.T
    plain = deepcopy(compiled)
    rowpass.scores(rows, compiled)
    with patch.object(arrays, "MOST_VALUES", most_values):
        arrays.scores(rows, plain)
    assert (plain.heads["wild" if probes else "held_out"] > 0).all()
    assert_same_sums(compiled, plain)


@pytest.mark.parametrize("backend", [rowpass, arrays])
def test_only_active_candidates_are_touched(make, backend):
    rng = np.random.default_rng(0)
    rows, batch = make.table(rng, 30).rows, make.batch(rng, [IDENTITY] * 2)
    batch.heads["state"], batch.heads["loss"], batch.gram[:] = [DONE, FAILED], 7.0, 7.0
    backend.normal_equations(rows, batch, True)
    backend.scores(rows, batch)
    assert (batch.gram == 7).all()
    assert (batch.heads["loss"] == 7).all()


@pytest.mark.parametrize("backend", [rowpass, arrays])
@pytest.mark.parametrize(("link", "log"), [(RECIPROCAL, False), (SQRT, False), (INVERSE_SQRT, False), (IDENTITY, True)])
def test_an_undefined_candidate_has_no_loss_on_rows_and_a_finite_one_on_probes(make, backend, link, log):
    rows, batch = make.table(np.random.default_rng(0), 30, log).rows, new_batch(1, 1, 1)
    batch.heads["link"], batch.heads["tether"] = link, 1.0
    make.append(batch, 0, -1.0)
    backend.normal_equations(rows, batch, True)
    assert not np.isfinite(batch.heads["loss"][0])
    backend.normal_equations(rows._replace(probes=True), batch, True)
    assert 30 * np.log(rowpass.FARTHEST) <= batch.heads["loss"][0] < np.inf
    assert not np.tril(batch.gram[0, :2, :2]).any()
