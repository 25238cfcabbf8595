"""A batch's way from parents to scored children. Each step is one kernel call for the whole batch.

The criterion, which the search minimises, is on the scale of minus twice a log-likelihood:

    spare rows * log(held-out loss / the constant's loss) + charges for each part + risk on the probe rows
"""

import math
from types import ModuleType
from typing import Any

import numpy as np

from fewterms.kernels.devices import backend, place
from fewterms.kernels.layout import ACTIVE, DONE, FAILED, Batch, Floats, Records, Rows
from fewterms.kernels.newton import Rules, advance, invert
from fewterms.search.archive import Candidate
from fewterms.search.consensus import Consensus
from fewterms.search.edit import edit
from fewterms.search.offer import offer
from fewterms.search.sample import Sample
from fewterms.search.settle import MANY_ROWS, settle
from fewterms.search.space import Space

PRECISION = 1e-11  # errors below this share of the target are rounding, and earn no more terms
ITERATIONS, TOLERANCE, FIRST_DAMPING = 25, 0.6, 0.01
COEFFICIENT_SD, EXPONENT_SD = 2.0, 1.0  # of the priors; the first in standard deviations of the target
SWING_CHARGE = 7.0  # on the log of the probes' mean variance
# On the probes' mean stray, times a formula's caution. A pull in refinement costs less accuracy than a charge after it.
TETHER, STRAY_CHARGE = 0.9, 0.06
WILD_CHARGE = 1.5  # on the log of their mean wildness. It goes by the root of the caution, to reach short formulas too


class Refiner:
    """Varies, refines and scores batches on one sample. It holds no state of theirs, so threads can share it."""

    def __init__(self, sample: Sample, device: str) -> None:
        self.sample, self.device = sample, device
        self.whole, self.probes = place(sample.whole, device), place(sample.probes, device)
        self.consensus: Consensus | None = None  # until there is one, the probes only measure a formula's variance
        self.folds = [place(fold, device) for fold in sample.folds]
        linear = not sample.whole.log and not sample.whole.penalty
        floor, spread = sample.rows * PRECISION**2, math.sqrt(sample.variance) or 1.0
        self.rules = Rules(sample.rows, floor, COEFFICIENT_SD * spread, EXPONENT_SD, linear, ITERATIONS, TOLERANCE)
        self.null = math.log(sample.rows * sample.variance + floor)

    def __sizeof__(self) -> int:
        """Dask sends an argument to each worker once, and not with each task, only if it looks large."""
        return self.sample.whole.features.nbytes

    @property
    def backend(self) -> ModuleType:
        return backend(self.device)

    def follow(self, consensus: Consensus) -> None:
        """Give the probes new targets. Candidates that were scored before need scoring again."""
        probes = self.sample.probes._replace(target=consensus.target, weight=consensus.weight)
        self.consensus, self.probes = consensus, place(probes, self.device)

    def breed(self, batch: Batch, space: Space, bars: Floats) -> list[Candidate]:
        """Children of the parents in the batch, if they come near the bars of their link and size."""
        offer(batch, space, self.sample.whole.features)
        self._pass(batch, self.whole)
        batch.heads["work"] += 5 * self.pass_work(batch.heads["columns"]) // 4  # trial units are dear
        edit(batch, space, self.rules)
        return self.finish(batch, space, bars)

    def finish(self, batch: Batch, space: Space, bars: Any = None, rules: Rules | None = None) -> list[Candidate]:
        """Refine and score the active candidates."""
        heads, rules, n = batch.heads, rules or self.rules, self.rules.rows
        tether = 0.0 if rules.exponent_sd == np.inf or self.consensus is None else TETHER / n / self.probes.target.size
        for rounding in (False, True) if space.whole_exponents else (False,):
            settle(batch, space, rounding)
            heads["tether"] = tether * heads["caution"] * heads["fitted_loss"]
            heads["bar"] = np.inf
            if bars is not None:
                bar = bars[heads["link"], np.minimum(heads["parameters"], space.max_parameters)]
                heads["bar"] = n * ((bar - heads["cost"]) / heads["spare"] + self.null)
            self.refine(batch, self.whole, rules)
            heads["state"] = np.where((heads["state"] == DONE) & (heads["objective"] < heads["bar"]), ACTIVE, FAILED)
        settle(batch, space, False)  # the cost depends on the signs of the exponents too
        kept = np.flatnonzero(heads["state"] == ACTIVE)
        criteria = self._criteria(batch, kept, rules) if len(kept) else []
        return [
            Candidate(criterion, head, batch.slots[k, : head["count"]].copy())
            for k, head, criterion in zip(kept.tolist(), heads[kept], criteria, strict=True)
            if math.isfinite(criterion)
        ]

    def refine(self, batch: Batch, rows: Rows, rules: Rules) -> None:
        heads, active = batch.heads, True
        heads["iteration"], heads["damping"] = 0, FIRST_DAMPING
        while active:
            self._pass(batch, rows)
            active = advance(batch, rules) > 0
        heads["work"] += heads["iteration"] * self.pass_work(heads["columns"])

    def pass_work(self, columns: Any) -> Any:
        """About the nanoseconds of a pass and its solve. Budgets count this and not the clock, so that runs repeat."""
        rows = self.whole.target.size + self.probes.target.size * (self.consensus is not None)
        return np.int64(1500 + 1.5 * rows + columns * (0.3 * rows + columns * (0.011 * rows + 10 + 0.08 * columns)))

    def _pass(self, batch: Batch, rows: Rows) -> None:
        self.backend.normal_equations(rows, batch, True)
        if rows is self.whole:
            self.backend.normal_equations(self.probes, batch, False)

    def _criteria(self, batch: Batch, kept: Any, rules: Rules) -> list[float]:
        heads = batch.heads
        invert(batch, rules)
        self.backend.scores(self.probes, batch)
        heads["risk"] = self._risks(heads)
        self.backend.scores(self.whole, batch)
        heads["fitted_loss"] = heads["loss"]
        heads["standing"] = heads["spare"] * (heads["objective"] / rules.rows - self.null) + heads["cost"]
        heads["work"][kept] += self.pass_work(heads["columns"][kept])
        own = heads[kept]
        held_out = np.maximum(own["held_out"], self._held_out_in_folds(batch, kept)) if self.folds else own["held_out"]
        return (own["spare"] * (np.log(held_out + rules.floor) - self.null) + own["cost"] + own["risk"]).tolist()

    def _risks(self, heads: Records) -> Floats:
        swing, stray, wild = (heads[name] / self.probes.target.size for name in ("swing", "stray", "wild"))
        caution, most = heads["caution"] * (self.consensus is not None), min(self.rules.rows, MANY_ROWS)
        return (
            SWING_CHARGE * np.log1p(swing)
            + STRAY_CHARGE * caution * stray
            + WILD_CHARGE * np.sqrt(caution * most) * np.log1p(wild)
        )

    @np.errstate(all="ignore")  # a candidate whose sums overflow gets no finite score, and is dropped
    def _held_out_in_folds(self, batch: Batch, kept: Any) -> Floats:
        """The loss of each fold when the linearised fit is made without it, from the folds' own normal equations."""
        sizes, sums, losses = batch.heads["columns"][kept], [], []
        for fold in self.folds:
            self.backend.normal_equations(fold, batch, True)
            sums.append(batch.gram[kept, : sizes.max() + 1, : sizes.max() + 1])
        for size, lower in zip(sizes, np.stack(sums, axis=1), strict=True):
            own = np.tril(lower[:, : size + 1, : size + 1]) + np.tril(lower[:, : size + 1, : size + 1], -1).mT
            whole = own.sum(axis=0)
            rest, ridge = whole - own, np.diag(1e-10 * whole.diagonal()[:size] + 1e-100)
            step = np.linalg.solve(rest[:, :size, :size] + ridge, rest[:, :size, size:])
            move = np.concatenate([-step, np.ones((len(step), 1, 1))], axis=1)
            losses.append(np.abs(move.mT @ own @ move).sum())
        batch.heads["work"][kept] += self.pass_work(sizes) + 100_000
        return np.array(losses)
