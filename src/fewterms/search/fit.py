"""From checked data to finished models: diagnose the errors, search, and assess what was found."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewterms.errors import diagnose
from fewterms.model import Loss, Model
from fewterms.model.assess import assess
from fewterms.model.data import Data
from fewterms.search import stages
from fewterms.search.checkpoint import Checkpoint
from fewterms.search.clock import Clock
from fewterms.search.run import Search
from fewterms.search.settings import Settings

PILOT_EFFORT, PILOT_ROWS = 0.2, 1500  # of each quick search that `diagnose` asks for
PILOT_SHARE = 0.3  # of a time limit, for all of them
FRONT_ROWS = 20_000  # formulas other than the choice are assessed on at most this many


class Result(NamedTuple):
    model: Model
    front: list[Model]
    checkpoint: Checkpoint


def fit(
    data: Data,
    asked: str,
    settings: Settings,
    clock: Clock,
    start: Checkpoint,
    save: Callable[[Checkpoint], None],
) -> Result:
    """Search on from `start`, which is empty for a new search. Ctrl-C stops the clock and keeps the best so far."""

    def rough(rows: Data, loss: Loss) -> Model:
        pilot = Search(stages.uniform(rows, PILOT_ROWS), loss, replace(settings, effort=PILOT_EFFORT, device="cpu"))
        with clock.interruptible():
            pilot.run(clock, share=PILOT_SHARE)
        return pilot.best()

    loss, outliers = (start.loss, start.outliers) if start.state else diagnose(data, asked, rough)
    positions = tuple(data.position(list(outliers)).tolist()) if outliers else ()
    if outliers:
        data = data.take(np.delete(np.arange(len(data)), outliers))
    search = Search(data, loss, settings, start.state)
    with clock.interruptible():
        search.run(clock, lambda state: save(Checkpoint(start.fingerprint, loss, outliers, state)))
    model, others = search.finish()
    tried = max(1, len(search.features.columns))
    if len(data) <= FRONT_ROWS and search.rows is data:
        model, *others = assess([model, *others], data, loss, "search", positions, tried)
    else:
        sample = stages.uniform(data, FRONT_ROWS)
        others = [other for other in others if not other.evaluate(sample.columns)[1]]
        others = assess(others, sample, loss, "search", positions, tried) if others else []
        (model,) = assess([model], data, loss, "search", positions, tried)
    front = sorted([model, *others], key=lambda one: one.n_parameters)
    state = search.state._replace(candidates=search.island.archive.candidates())
    return Result(model, front, Checkpoint(start.fingerprint, loss, outliers, state))
