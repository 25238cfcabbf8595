"""The definition of the row pass against finite differences and refits with a row left out."""

import numpy as np
import pytest
from scipy.special import huber

from fewterms.kernels import arrays
from fewterms.kernels.layout import LINKS, NONE, new_batch

STEP = 1e-6


def differences(function, slots):
    """Central differences by each fitted slot. A factor's is about its centre, and without its unit's coefficient."""
    for j in np.flatnonzero(slots["fitted"]):
        lead, sides = np.flatnonzero(slots["feature"][: j + 1] == NONE)[-1], []
        for step in (STEP, -STEP):
            moved = slots.copy()
            moved["value"][j] += step
            moved["offset"][lead] -= step * slots["centre"][j]
            sides.append(function(moved))
        yield (sides[0] - sides[1]) / (2 * STEP) / (1 if j == lead else slots["value"][lead])


@pytest.mark.parametrize("threshold", [np.inf, 0.3])
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("link", range(LINKS))
def test_the_normal_equations_are_those_of_finite_differences(make, link, log, threshold):
    rng = np.random.default_rng(link)
    table, batch = make.table(rng, 700, log, threshold), make.batch(rng, [link] * 3)
    arrays.normal_equations(table.rows, batch, True)
    for head, slots, gram in zip(batch.heads, batch.slots, batch.gram, strict=True):

        def fitted(slots, head=head):
            values = make.prediction(head, slots, table.features)
            return np.sqrt(table.weight) * (np.log(values) if log else values)

        errors = np.sqrt(table.weight) * table.target - fitted(slots)
        both = np.array([*differences(fitted, slots), errors])
        expected = both * np.minimum(1, threshold / abs(errors)) @ both.T
        assert head["loss"] == pytest.approx(2 * huber(min(threshold, 1e99), errors).sum(), rel=1e-12)
        np.testing.assert_allclose(np.tril(gram[: len(both), : len(both)]), np.tril(expected), rtol=1e-6, atol=1e-6)


def test_on_probes_the_gradient_is_that_of_the_tethered_loss(make):
    rng = np.random.default_rng(0)
    table, batch = make.table(rng, 50), make.batch(rng, range(LINKS))
    batch.heads["tether"] = 0.25
    arrays.normal_equations(table.rows._replace(probes=True), batch, True)
    for head, slots, gram in zip(batch.heads, batch.slots, batch.gram, strict=True):

        def loss(slots, head=head):
            errors = table.target - make.prediction(head, slots, table.features)
            return 0.25 * ((1 + table.weight * errors**2) ** arrays.STRAY_POWER - 1).sum() / arrays.STRAY_POWER

        size = head["columns"]
        assert head["loss"] == pytest.approx(loss(slots))
        np.testing.assert_allclose(-2 * gram[size, :size], list(differences(loss, slots)), rtol=1e-6, atol=1e-7)


def test_the_held_out_loss_is_that_of_refits_without_each_row(make):
    table, batch = make.table(np.random.default_rng(0), 25), new_batch(1, 8, 4)
    root = np.sqrt(table.weight)
    design, target = (root * np.exp(0.5 * table.features[:4])).T, root * table.target
    for row, coefficient in enumerate(np.linalg.lstsq(design, target)[0]):
        make.append(batch, 0, coefficient)
        make.append(batch, 0, 0.5, row, row=row, fitted=False)
    batch.gram[0, :4, :4] = np.linalg.inv(design.T @ design)
    arrays.scores(table.rows, batch)
    refits = [np.linalg.lstsq(np.delete(design, i, 0), np.delete(target, i))[0] for i in range(25)]
    assert batch.heads["held_out"][0] == pytest.approx(((target - (design * refits).sum(axis=1)) ** 2).sum())
