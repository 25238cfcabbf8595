"""The last refinement, with the priors off: of the front on the sample, and of the choice on every row."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fewterms.kernels.devices import place
from fewterms.kernels.layout import DONE, NONE, Batch, Rows, new_rows
from fewterms.kernels.newton import advance
from fewterms.search.archive import Candidate
from fewterms.search.clock import Clock
from fewterms.search.refine import Refiner
from fewterms.search.run import Search
from fewterms.search.sample import scaled_loss
from fewterms.search.space import Space
from fewterms.search.workshop import Workshop

WORK = 15e6  # nanoseconds for the whole front
LEAST_ITERATIONS, MOST_ITERATIONS = 3, 300
TOLERANCE = 1e-8
LEEWAY = 60.0  # a formula that scores worse by more than this without its priors needs them, and keeps them
CHUNK_ROWS = 32_768
FULL_ITERATIONS = 6


def polish(candidates: Sequence[Candidate], refiner: Refiner, space: Space, workshop: Workshop) -> list[Candidate]:
    passes = sum(int(refiner.pass_work(candidate.head["columns"])) for candidate in candidates)
    iterations = int(np.clip(WORK / max(1, passes), LEAST_ITERATIONS, MOST_ITERATIONS))
    rules = refiner.rules._replace(
        coefficient_sd=np.inf, exponent_sd=np.inf, iterations=iterations, tolerance=TOLERANCE
    )
    found = workshop.run(partial(refiner.finish, space=space, rules=rules), candidates)
    polished = {(candidate.head["signature"], candidate.size): candidate for candidate in found}
    pairs = [(old, polished.get((old.head["signature"], old.size), old)) for old in candidates]
    return [new if new.criterion < old.criterion + LEEWAY else old for old, new in pairs]


def on_all_rows(batch: Batch, search: Search, clock: Clock) -> list[Candidate]:
    """Refine a batch of one candidate on a table too long to hold as features, which are made chunk by chunk."""
    refiner, features, data, loss, scale = search.refiner, search.features, search.data, search.loss, search.scale
    head, slots = batch.heads[0], batch.slots[0, : batch.heads[0]["count"]]
    original = slots[["row", "gate"]].copy()
    wanted = np.setdiff1d(np.union1d(slots["row"], slots["gate"]), [NONE])
    for field in ("row", "gate"):
        slots[field] = np.where(slots[field] == NONE, NONE, np.searchsorted(wanted, slots[field]))
    mean, loss = data.mean_weight, scaled_loss(loss, scale)

    def chunks() -> Iterator[Rows]:
        for start in range(0, len(data), CHUNK_ROWS):
            part = data.take(slice(start, start + CHUNK_ROWS))
            values = features.values(part.columns, wanted)
            yield new_rows(values, max(1, len(wanted)), loss.scale(part.y / scale), part.relative_weights(mean), loss)

    rules = refiner.rules._replace(rows=float(len(data)), iterations=FULL_ITERATIONS)
    head["iteration"], head["damping"], head["bar"], head["best_loss"] = 0, 1e-4, np.inf, 0.0
    active = True
    while active:
        for index, rows in enumerate(chunks()):
            refiner.backend.normal_equations(place(rows, refiner.device), batch, index == 0)
        active = advance(batch, rules._replace(iterations=1) if clock.is_up() else rules) > 0
    slots[["row", "gate"]] = original
    return [Candidate(-np.inf, np.array([head])[0], slots.copy())] if head["state"] == DONE else []
