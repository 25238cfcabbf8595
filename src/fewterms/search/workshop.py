"""Threads over candidates. Each has its own batch, and no candidate's fate depends on which one it was in."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from fewterms.kernels.layout import ACTIVE, Batch, new_batch
from fewterms.search.archive import Candidate
from fewterms.search.moves import MOST_TRIAL_FACTORS, MOST_TRIAL_UNITS
from fewterms.search.space import Space

BATCH = 24  # the most candidates that one thread takes at a time
WORTH_A_THREAD = 400_000  # nanoseconds of work; less would be lost in handing over Python's lock

Job = Callable[[Batch], list[Candidate]]


class Workshop:
    def __init__(self, space: Space, threads: int) -> None:
        offered = 2 * MOST_TRIAL_FACTORS + MOST_TRIAL_UNITS  # a trial bell brings its partner
        widest = len(space.features) if space.radial else min(space.max_slots, len(space.features))
        slots = space.max_slots + offered + MOST_TRIAL_UNITS * (widest + 8)
        self.batches = [new_batch(BATCH, slots, space.max_slots + offered + 1) for _ in range(min(threads, BATCH))]
        self.pool = ThreadPoolExecutor(len(self.batches))
        self.work = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()

    def run(self, job: Job, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Load the candidates, do the job on them and return what it found, in order."""
        found = []
        for start in range(0, len(candidates), BATCH):
            some = candidates[start : start + BATCH]
            threads = min(len(self.batches), len(some))
            if threads > 1:
                threads = max(1, min(threads, sum(int(one.head["work"]) for one in some) // WORTH_A_THREAD))
            parts = [some[len(some) * k // threads : len(some) * (k + 1) // threads] for k in range(threads)]
            others = [self.pool.submit(_do, job, self.batches[k], parts[k]) for k in range(1, threads)]
            for made, work in [_do(job, self.batches[0], parts[0]), *(other.result() for other in others)]:
                found += made
                self.work += work
        return found


def _do(job: Job, batch: Batch, candidates: Sequence[Candidate]) -> tuple[list[Candidate], int]:
    part = slice(len(candidates))
    heads = batch.heads[part]
    for k, candidate in enumerate(candidates):
        heads[k] = candidate.head
        batch.slots[k, : len(candidate.slots)] = candidate.slots
    heads["state"], heads["work"] = ACTIVE, 0
    found = job(Batch(heads, batch.slots[part], batch.best[part], batch.gram[part], batch.normal[part], *batch[5:]))
    return found, int(np.sum(heads["work"]))
