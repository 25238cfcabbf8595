"""Small batches of random candidates, and the function that they stand for, written out one slot at a time."""

from types import SimpleNamespace

import numpy as np
import pytest

from fewterms.kernels.layout import NONE, new_batch, new_rows
from fewterms.model import Loss

EXPONENT_ROWS, GATE_ROWS = 5, 2
OUTER = (lambda s: s, np.exp, lambda s: 1 / s, np.sqrt, lambda s: s**-0.5, np.square)


def append(batch, k, value, feature=NONE, **fields):
    slot = batch.slots[k, batch.heads["count"][k]]
    usual = {"value": value, "feature": feature, "row": NONE, "gate": NONE, "low": -np.inf, "high": np.inf}
    for name, setting in (usual | {"fitted": True} | fields).items():
        slot[name] = setting
    batch.heads["count"][k] += 1


def random_batch(rng, links, most_units=4):
    """Sums of positive units, so that every link is defined, with some held exponents, gates and divisors."""
    batch = new_batch(len(links), 8 * most_units, 8 * most_units)
    batch.heads["link"] = links
    for k in range(len(links)):
        for _ in range(rng.integers(1, most_units + 1)):
            append(batch, k, rng.uniform(0.05, 0.3), offset=rng.uniform(-1, 0))
            for row in rng.permutation(EXPONENT_ROWS)[: rng.integers(4)]:
                fitted, under = rng.random(2) < (0.7, 0.3)
                append(batch, k, rng.normal(0, 0.3), row, row=row, centre=rng.normal(), fitted=fitted, under=under)
            for gate in EXPONENT_ROWS + rng.permutation(GATE_ROWS)[: rng.integers(3)]:
                append(batch, k, 0.0, gate, gate=gate, times=rng.choice([-2, -1, 1, 2, 3]), fitted=False)
    return batch


def loss_of(log, threshold):
    return Loss.parse("log-" * log + f"huber:{threshold}") if threshold < np.inf else Loss(log)


def random_table(rng, count, log=False, threshold=np.inf):
    features = np.vstack([rng.uniform(-1, 1, (EXPONENT_ROWS, count)), rng.uniform(0.7, 1.3, (GATE_ROWS, count))])
    target, weight = rng.normal(1, 0.5, count), rng.uniform(0.2, 2, count)
    rows = new_rows(features, len(features), target, weight, loss_of(log, threshold))
    return SimpleNamespace(features=features, target=target, weight=weight, rows=rows)


def predict(head, slots, features):
    units, divisors = [], {}
    for slot in slots[: head["count"]]:
        if slot["feature"] == NONE:
            units.append(np.full(features.shape[1], slot["value"] * np.exp(slot["offset"])))
        if slot["under"]:
            divisors[len(units)] = divisors.get(len(units), 1) * np.exp(slot["value"] * features[slot["row"]])
        elif slot["row"] != NONE:
            units[-1] *= np.exp(slot["value"] * features[slot["row"]])
        if slot["times"]:
            units[-1] *= features[slot["gate"]] ** float(slot["times"])
    return OUTER[head["link"]](sum(unit / (1 + divisors.get(k, 0)) for k, unit in enumerate(units, 1)))


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(append=append, batch=random_batch, table=random_table, prediction=predict, loss=loss_of)
