"""From checked data to finished models: diagnose the errors, search, and assess what was found."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fewterms.diagnosis import diagnose, without
from fewterms.model import Loss, Model
from fewterms.model.assess import assess
from fewterms.model.data import Data
from fewterms.search import stages
from fewterms.search.checkpoint import Checkpoint
from fewterms.search.choose import choose
from fewterms.search.clock import Clock
from fewterms.search.constraints import Constraints
from fewterms.search.factors import EVERY_FACTOR
from fewterms.search.run import Search
from fewterms.search.settings import Settings

PILOT_EFFORT = 0.08  # of each quick search that `diagnose` asks for; a clean table takes one or two
PILOT_SIZE = 8, 32  # terms and parameters; that effort reaches no further
PILOT_SHARE = 0.3  # of a time limit, for all of them
FRONT_ROWS = 10_000  # formulas other than the choice are assessed on at most this many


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
    quick = partial(rough, seed=settings.seed, threads=settings.threads, clock=clock)
    loss, outliers = (start.loss, start.outliers) if start.state else diagnose(data, asked, quick)
    data, positions = without(data, outliers)
    search = Search(data, loss, settings, start.state)
    progress, diagnosed = partial(Checkpoint, start.fingerprint, loss, outliers), clock.stopped != "interrupt"
    with clock.interruptible():
        search.run(clock, lambda state: save(progress(state)))
    clock.share, clock.reserve = 1.0, 0.6 * clock.reserve
    model, others = choose(search, clock)
    if diagnosed:
        with clock.interruptible():  # what was simplified, and a round that Ctrl-C ended, are not saved yet
            save(progress(search.state))
    tried = max(1, len(search.features.columns))
    if len(data) <= FRONT_ROWS and search.rows is data:
        model, *others = assess([model, *others], data, loss, settings.method, positions, tried)
    else:
        sample = stages.uniform(data, FRONT_ROWS)
        others = [other for other in others if not other.evaluate(sample.columns)[1]]
        others = assess(others, sample, loss, settings.method, positions, tried) if others else []
        (model,) = assess([model], data, loss, settings.method, positions, tried)
    front = sorted([model, *others], key=lambda one: one.n_parameters)
    return Result(model, front, progress(search.state))


def rough(rows: Data, loss: Loss, seed: int, threads: int, clock: Clock) -> Model:
    """A quick search, free of the user's limits: whether a row is wrong does not depend on those."""
    pilot = Search(rows, loss, Settings(EVERY_FACTOR, True, *PILOT_SIZE, Constraints(), PILOT_EFFORT, seed, threads))
    with clock.interruptible():
        pilot.run(clock, share=PILOT_SHARE)
    return pilot.model(pilot.island.archive.best)
