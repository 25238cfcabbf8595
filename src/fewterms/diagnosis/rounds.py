"""Set suspects aside, fit the rest, judge every row, and repeat until the verdict stands."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fewterms.diagnosis.noise import MOST_SHARE
from fewterms.diagnosis.screen import suspects
from fewterms.diagnosis.trial import Mask, Trial, Verdict
from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.loss import HUBER_SPREADS
from fewterms.model.tangent import Floats

SEVERAL_DECADES = 300.0  # largest target over smallest, from which relative error is considered
FEWEST_ROWS = 10  # fewer cannot outvote one of their number
SAMPLE_ROWS = 1500  # the most that a quick fit is given
ROUNDS = 3  # a clean table takes one; one more finds slips that others hid, and the last confirms them

Rough = Callable[[Data, Loss], Model]


def diagnose(data: Data, asked: str, rough: Rough) -> tuple[Loss, tuple[int, ...]]:
    """The loss to fit with, threshold and all, and the indices of the rows to leave out.

    `asked` is the user's loss; only ``"auto"`` leaves rows out. `rough` makes a quick fit to some of the rows.
    """
    if asked.strip().lower() == "auto":
        if len(data) < FEWEST_ROWS and not _spans_decades(data.y):
            return Loss(), ()
        hearing = _Hearing(data, rough)
        trial, verdict = hearing.settle(None)
        return trial.loss, tuple(np.flatnonzero(hearing.appeal(trial, verdict)).tolist())
    loss = Loss.parse(asked)
    if loss.log:
        data.require_positive_target()
    if loss.huber and loss.threshold is None:
        trial, _ = _Hearing(data, rough).settle(Loss(log=loss.log))
        loss = replace(loss, threshold=float(f"{HUBER_SPREADS * trial.noise(trial.assumed):.3g}"))
    return loss, ()


def without(data: Data, outliers: Sequence[int]) -> tuple[Data, tuple[int, ...]]:
    """The other rows, with their own ranges and levels, and where the outliers stood in the user's table."""
    if not outliers:
        return data, ()
    kept = data.take(np.delete(np.arange(len(data)), outliers)).described()
    return kept, tuple(data.position(list(outliers)).tolist())


class _Hearing:
    """Quick fits to a sample of a table. A wrong cell may overflow anything, so non-finite values pass in silence."""

    def __init__(self, data: Data, rough: Rough) -> None:
        self.data, self.rough = data, rough
        self.sampled = np.sort(np.random.default_rng(0).choice(len(data), min(len(data), SAMPLE_ROWS), replace=False))
        self.sample, self.nobody = data.take(self.sampled), np.zeros(len(self.sampled), bool)

    @np.errstate(all="ignore")
    def settle(self, given: Loss | None) -> tuple[Trial, Verdict]:
        """The last quick fit, under the given loss or else the one that the data prefers, and its verdict."""
        if len(self.data) < FEWEST_ROWS:
            return self._round(given, self.nobody, self.nobody)
        tried = aside = suspects(self.sample)
        wild = np.zeros(len(self.data), bool)
        for _ in range(ROUNDS):
            trial, verdict = self._round(given, aside, wild)
            accused, wild = verdict.accused[self.sampled], verdict.wild
            fresh = trial.overbearing() & ~tried
            if not fresh.any() and (not wild.any() or np.array_equal(accused, aside)):
                break
            aside = accused | fresh
            tried = tried | aside
        return trial, verdict

    @np.errstate(all="ignore")
    def appeal(self, trial: Trial, verdict: Verdict) -> Mask:
        """The wild rows, less those that a fit to all rows explains: a formula that never saw them may miss a law."""
        wild, doubtful = verdict.wild.copy(), (verdict.wild & ~verdict.mistyped)[self.sampled]
        if doubtful.any():
            rival = self._try(trial.loss, verdict.mistyped[self.sampled])
            wild[self.sampled[doubtful & rival.fitted & trial.explained_by(rival)]] = False
        return wild

    def _round(self, given: Loss | None, aside: Mask, wild: Mask) -> tuple[Trial, Verdict]:
        y, plain = self.data.y, self._try(given or Loss(), aside)
        spare = MOST_SHARE * len(y) if len(y) >= FEWEST_ROWS else 0
        if given is None and np.count_nonzero(y <= 0) <= spare and _spans_decades(y[(y > 0) & ~wild]):
            relative = self._try(Loss(log=True), aside)
            if relative.length < plain.length and _spans_decades(y[~(verdict := self._judge(relative)).wild]):
                return relative, verdict
        return plain, self._judge(plain)

    def _try(self, loss: Loss, aside: Mask) -> Trial:
        fitted = ~aside & ((self.sample.y > 0) | (not loss.log))
        return Trial(self.rough(self.sample.take(fitted).described(), loss), loss, self.sample, fitted)

    def _judge(self, trial: Trial) -> Verdict:
        if len(self.data) < FEWEST_ROWS:
            return Verdict(self.nobody, self.nobody, self.nobody)
        return trial.verdict(self.data, self.sampled)


def _spans_decades(y: Floats) -> bool:
    return bool(y.min() > 0 and y.max() / SEVERAL_DECADES >= y.min())
