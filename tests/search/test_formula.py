"""A formula in the user's units is the function that the kernels fitted."""

import numpy as np
import pytest

from fewterms.kernels import arrays
from fewterms.kernels.layout import EXP, IDENTITY, LINKS, NONE, new_rows
from fewterms.model import Loss
from fewterms.model.data import gather
from fewterms.search import factors as kinds
from fewterms.search.archive import Candidate, constant
from fewterms.search.clock import Clock
from fewterms.search.constraints import Constraints
from fewterms.search.features import Features
from fewterms.search.formula import to_model
from fewterms.search.run import Search
from fewterms.search.settings import Settings

ROWS = 64


def columns(size, rng):
    return {
        "positive": size * rng.uniform(1, 5, ROWS),
        "zero": size * np.r_[0, rng.uniform(0, 5, ROWS - 1)],
        "signed": size * rng.choice([-1, 1], ROWS) * rng.uniform(1, 3, ROWS),
        "year": size * rng.uniform(1990, 2020, ROWS),
        "decades": size * 10 ** rng.uniform(-3, 0, ROWS),
        "count": rng.integers(1, 9, ROWS).astype(float),
        "level": rng.choice(["p", "q", "r"], ROWS),
    }


def kernel_prediction(candidate, features, data):
    zeros = np.zeros(len(data))
    rows = new_rows(features.values(data.columns), features.count, zeros, zeros + 1, Loss())
    (part,) = arrays.linearise(rows, np.array([candidate.head]), candidate.slots[None])
    return -part.error[0, : len(data)]


def with_factor(features, data, index, link, rng):
    """An intercept and one unit, which has this factor and those that it needs."""
    table = features.table
    needed = features.axes if table["kind"][index] == kinds.RADIUS else {table["partner"][index]} - {NONE}
    needed = [index + 1] if table["kind"][index] == kinds.KNEE else needed
    chosen, (_, head, intercept) = [*needed, index], constant()
    slots = np.tile(intercept, 2 + len(chosen))
    slots["fitted"], slots["feature"][2:] = True, chosen
    for name in ("row", "gate", "times", "low", "high", "under"):
        slots[name][2:] = table[name][chosen]
    slots["value"][2:] = rng.normal(0, 0.5, len(chosen)).clip(slots["low"][2:], slots["high"][2:])
    slots["value"][2:] *= slots["row"][2:] != NONE
    slots["offset"][1], head["count"], head["link"] = rng.normal(), len(slots), IDENTITY
    unit = kernel_prediction(Candidate(0.0, head, slots), features, data) - 1
    slots["value"][1], head["link"] = rng.choice([-0.5, 0.5]) / np.abs(unit).max(), link
    return Candidate(0.0, head, slots)


@pytest.mark.parametrize(("size", "scale"), [(1, 1), (1e-30, 1e20), (1e30, 1e-20), (1e150, 1), (1e-150, 1e-50)])
def test_every_kind_of_factor_under_every_link(size, scale):
    rng, seen = np.random.default_rng(0), set()
    data = gather(columns(size, rng), np.ones(ROWS))
    for allowed in (kinds.POWERS, (*kinds.EVERY_FACTOR, kinds.RADIUS)):
        features = Features(data, allowed)
        for index, factor in enumerate(features.factors):
            for link in range(LINKS):
                candidate = with_factor(features, data, index, link, rng)
                model, expected = (
                    to_model(candidate, features, data, scale),
                    kernel_prediction(candidate, features, data),
                )
                np.testing.assert_allclose(model.predict(data.columns), scale * expected, rtol=1e-9, err_msg=str(model))
                seen.add(factor.kind)
    assert seen == set(kinds.KINDS)
    assert any(kind == kinds.BELL and axis.logarithmic for kind, _, axis in features.factors)


@pytest.mark.parametrize("radial", [False, True])
@pytest.mark.parametrize(("size", "scale"), [(1, 1), (1e-30, 1e20), (1e100, 1e-20)])
def test_every_formula_that_a_search_keeps(size, scale, radial):
    rng = np.random.default_rng(0)
    X = columns(size, rng)
    y = (
        4
        + np.sin(X["positive"] / size) * X["signed"] / size
        + np.exp((X["year"] / size - 2005) / 9) * (X["level"] == "p")
    )
    data, allowed = gather(X, scale * y), kinds.EVERY_FACTOR + (kinds.RADIUS,) * radial
    search = Search(data, Loss(), Settings(allowed, True, 12, 48, Constraints(), 0.3, 0))
    search.run(Clock())
    kept = list(search.island.archive)
    assert {IDENTITY, EXP} <= {one.head["link"] for one in kept}
    for candidate in kept:
        model, expected = search.model(candidate), search.scale * kernel_prediction(candidate, search.features, data)
        np.testing.assert_allclose(model.predict(X), expected, atol=1e-7 * search.scale, err_msg=str(model))
        assert (model.n_parameters, len(model.terms)) == (candidate.size, candidate.head["terms"])


@pytest.mark.parametrize("size", [1e-305, 1e-300, 1e300, 1e305])
def test_a_target_near_the_limits_of_a_float_gets_its_formula(make, size):
    X, _ = make.table(0, 30)
    for y, terms in ((size * X.a, 1), (np.full(30, size), 0)):
        model = make.search(effort=0.05).fit(X, y).model_
        assert (model.outer, len(model.terms)) == ("identity", terms)
        np.testing.assert_allclose(model.predict(X), y, rtol=1e-9)
