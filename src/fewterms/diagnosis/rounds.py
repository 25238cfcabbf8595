"""Set suspects aside, fit the rest, judge every row, and repeat until the verdict stands."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fewterms.arrays import Floats
from fewterms.diagnosis.noise import MOST_SHARE
from fewterms.diagnosis.screen import body, suspects
from fewterms.diagnosis.trial import Mask, Trial, Verdict
from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.sample import scattered

SEVERAL_DECADES = 300.0  # largest target over smallest, from which relative error is considered
BODY_SPAN = 50.0  # the same, without the ends, which slips could have made
FEWEST_ROWS = 10  # fewer cannot outvote one of their number
SAMPLE_ROWS = 1500  # the most that a quick fit is given
ROUNDS = 3  # a clean table takes one; one more finds slips that others hid, and the last confirms them
CLEAR = 5.0  # a target of so many median errors tells something of the formula
ASTRAY = 0.25  # nats a row; a quick fit that is this much worse than an earlier one has failed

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
        wild = hearing.appeal(trial, verdict)
        if trial.loss.log:
            wild |= data.y <= 0
        return trial.loss, tuple(np.flatnonzero(wild).tolist())
    loss = Loss.parse(asked)
    if loss.log:
        data.require_positive_target()
    if loss.lacks_threshold:
        trial, _ = _Hearing(data, rough).settle(Loss(log=loss.log))
        loss = replace(loss, threshold=float(f"{loss.row.spreads * trial.noise(trial.assumed):.3g}"))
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
        self.sampled = scattered(len(data), SAMPLE_ROWS)
        self.sample, self.nobody = data.take(self.sampled), np.zeros(len(self.sampled), bool)

    @np.errstate(all="ignore")
    def settle(self, given: Loss | None) -> tuple[Trial, Verdict]:
        """The last sound quick fit, under the given loss or else the one that the data prefers, and its verdict."""
        if len(self.data) < FEWEST_ROWS:
            return self._round(given, self.nobody, self.nobody)
        tried = aside = suspects(self.sample)
        rounds, wild, cleared = [], np.zeros(len(self.data), bool), np.zeros(len(self.data), bool)
        for _ in range(ROUNDS):
            trial, verdict = self._round(given, aside, wild)
            # A formula that fits part of a feature leaves the rest of it alone, so an earlier alibi stands.
            wild, fresh = verdict.wild & ~cleared | verdict.mistyped, trial.overbearing() & ~tried
            cleared[self.sampled] |= aside & verdict.featured[self.sampled]
            rounds.append((trial, verdict._replace(wild=wild)))
            suspect = wild[self.sampled] | (aside & (verdict.suspect & ~cleared)[self.sampled]) | fresh
            if np.array_equal(suspect, aside) or not (wild.any() or fresh.any()):
                break
            aside = suspect
            tried = tried | aside
        bar = min(trial.length for trial, _ in rounds) + ASTRAY * len(self.sample)
        return [one for one in rounds if not one[0].length > bar][-1]

    @np.errstate(all="ignore")
    def appeal(self, trial: Trial, verdict: Verdict) -> Mask:
        """The wild rows, less those that a fit to all rows explains: a formula that never saw them may miss a law."""
        wild, doubtful = verdict.wild.copy(), (verdict.wild & ~verdict.mistyped)[self.sampled]
        if doubtful.any():
            rival = self._try(trial.loss, verdict.mistyped[self.sampled])
            wild[self.sampled[trial.explained_by(rival, doubtful)]] = False
        return wild

    def _round(self, given: Loss | None, aside: Mask, wild: Mask) -> tuple[Trial, Verdict]:
        y, plain = self.data.y, self._try(given or Loss(), aside)
        spare = MOST_SHARE * len(y) if len(y) >= FEWEST_ROWS else 0
        if given is None and np.count_nonzero(y <= 0) <= spare and _spans_decades(y[(y > 0) & ~wild]):
            relative = self._try(Loss(log=True), aside)
            better = relative.length < plain.length or self._rests_on_few_rows(plain.model)
            if better and _spans_decades(y[~(verdict := self._judge(relative)).wild]):
                return relative, verdict
        return plain, self._judge(plain)

    def _rests_on_few_rows(self, model: Model) -> bool:
        """Under squared loss a formula can pass through the few largest targets and call all the others noise."""
        y = self.sample.y
        noise = np.nanmedian(np.abs(y - model.evaluate(self.sample.columns)[0]))
        return bool(np.count_nonzero(y > CLEAR * noise) < 2 * model.n_parameters + 4)

    def _try(self, loss: Loss, aside: Mask) -> Trial:
        fitted = ~aside & ((self.sample.y > 0) | (not loss.log))
        return Trial(self.rough(self.sample.take(fitted).described(), loss), loss, self.sample, fitted)

    def _judge(self, trial: Trial) -> Verdict:
        if len(self.data) < FEWEST_ROWS:
            return Verdict(*[self.nobody] * 4)
        return trial.verdict(self.data, self.sampled)


def _spans_decades(y: Floats) -> bool:
    if y.min() <= 0 or y.max() / SEVERAL_DECADES < y.min():
        return False
    low, high = body(y) if len(y) >= FEWEST_ROWS else (y.min(), y.max())
    return bool(high / BODY_SPAN >= low)
