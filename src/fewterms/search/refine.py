"""A batch's way from parents to scored children. Each step is one kernel call for the whole batch."""

import math
from typing import Any

import numpy as np

from fewterms.kernels.devices import backend, place
from fewterms.kernels.layout import ACTIVE, DONE, EXP, FAILED, IDENTITY, Batch, Rows
from fewterms.kernels.newton import Rules, advance, invert
from fewterms.search.archive import Candidate
from fewterms.search.edit import edit, settle
from fewterms.search.knobs import K, karray
from fewterms.search.moves import Space
from fewterms.search.offer import offer
from fewterms.search.sample import Sample

PRECISION = 1e-11  # errors below this share of the target are rounding, and earn no more terms


class Refiner:
    """Varies, refines and scores batches on one sample. It holds no state of theirs, so threads can share it."""

    def __init__(self, sample: Sample, device: str) -> None:
        self.sample, self.device = sample, device
        self.whole, self.probes = self.place(sample.whole), self.place(sample.probes)
        self.folds = [self.place(fold) for fold in sample.folds]
        linear = not sample.whole.log and sample.whole.threshold == np.inf
        spread = math.sqrt(sample.variance) or 1.0
        self.rules = Rules(sample.rows, sample.rows * PRECISION**2, K["csd"] * spread, float(K["esd"]), linear, int(K["iters"]), float(K["tol"]), karray())

    @property
    def backend(self) -> Any:
        return backend(self.device)

    def place(self, rows: Rows) -> Rows:
        return place(rows, self.device)

    def breed(self, batch: Batch, space: Space, bars: Any) -> list[Candidate]:
        """Children of the parents in the batch, if they come near the bars of their link and size."""
        heads = batch.heads
        offer(batch, space, self.sample.whole.features)
        self._pass(batch, self.whole)
        heads["work"] += self.pass_work(heads["columns"], 2.0)
        edit(batch, space, self.rules)
        return self.finish(batch, space, bars)

    def finish(self, batch: Batch, space: Space, bars: Any = None, rules: Rules | None = None) -> list[Candidate]:
        """Refine and score the active candidates in `batch.slots`."""
        heads, rules = batch.heads, rules or self.rules
        for rounding in (False, True) if space.whole_exponents else (False,):
            settle(batch, space, rounding)
            tether = K.get("tether", 1) * K["stray"] * self._caution(heads["columns"]) * heads["loss_known"] / self.probes.target.size
            heads["tether"] = tether * (rules.exponent_sd < np.inf)
            heads["bar"] = np.inf if bars is None else bars[heads["link"], heads["parameters"].clip(max=space.max_parameters)] - heads["cost"]
            self.refine(batch, self.whole, rules)
            heads["state"] = np.where((heads["state"] == DONE) & (heads["objective"] < heads["bar"]), ACTIVE, FAILED)
        kept = np.flatnonzero(heads["state"] == ACTIVE)
        if not len(kept):
            return []
        settle(batch, space, False)
        criteria = self._criteria(batch, kept, space, rules)
        heads["work"][kept] += self.pass_work(heads["columns"][kept], 1.0)
        return [
            Candidate(criterion, head, batch.slots[k, : head["count"]].copy())
            for k, head, criterion in zip(kept.tolist(), heads[kept], criteria.tolist(), strict=True)
            if math.isfinite(criterion)
        ]

    def refine(self, batch: Batch, rows: Rows, rules: Rules) -> None:
        heads = batch.heads
        heads["iteration"], heads["damping"] = 0, K["d0"]
        active = True
        while active:
            self._pass(batch, rows)
            active = advance(batch, rules) > 0
        heads["work"] += heads["iteration"] * self.pass_work(heads["columns"], 1.0)

    def _pass(self, batch: Batch, rows: Rows) -> None:
        self.backend.normal_equations(rows, batch, True)
        if rows is self.whole:
            self.backend.normal_equations(self.probes, batch, False)

    def _caution(self, columns: Any) -> Any:
        return np.minimum(np.maximum(columns - K["c0"], 0) / K["c1"], 1)

    def pass_work(self, columns: Any, exps: float = 1.0) -> Any:
        """About the nanoseconds that a pass and its solve take. Budgets count this, not the clock, so runs repeat."""
        return np.int64(1500 + (self.whole.target.size + self.probes.target.size) * (1.5 + 0.3 * exps * columns + 0.011 * columns**2) + 10 * columns**2 + 0.08 * columns**3)

    def _criteria(self, batch: Batch, kept: Any, space: Space, rules: Rules) -> Any:
        sample, heads = self.sample, batch.heads
        invert(batch, rules)
        self.backend.scores(self.probes, batch, True)
        swing, stray = (heads[name][kept] / sample.probes.target.size for name in ("swing", "stray"))
        self.backend.scores(self.whole, batch, True)
        heads["loss_known"] = heads["loss"]
        own, n = heads[kept], rules.rows
        held_out = np.maximum(own["held_out"], self._held_out_in_folds(batch, kept, rules)) if sample.folds else own["held_out"]
        score = held_out * (1 + K["strain"] * own["strain"] / n) + rules.floor
        spare = n - (own["columns"] - 1) * min(1.0, K["small"] / n)
        with np.errstate(all="ignore"):
            fit = spare * np.log(score / (n * sample.variance + rules.floor))
        risk = (K["swing"] + K["swingn"] * n) * np.log1p(swing)
        caution = n * self._caution(own["columns"])
        risk += caution * (K.get("stray", 0.1) * stray + K.get("fragile", 0.02) * own["fragile"] + K.get("pole", 0.0) * ((own["link"] > EXP) & (own["link"] < 5)))
        k = own["count"] - 1
        if space.radial < 1:
            risk += own["inputs"] * (K["inp"] * math.log(sample.width) + K["inp0"]) + K["entry"] * (k > 0)
        risk += K["aicc"] * k * (k + 1) / np.maximum(n - k - 1, 0.5)
        # A power of one unit is one unit: under a link it is only a step towards a sum.
        fit += 10 * ((own["link"] > EXP) & (own["units"] == 1))
        if not space.intercept:  # the constant is then only a place to start from
            fit += 1e9 * (own["terms"] == 0)
        return fit + own["cost"] + risk + K["linkcost"] * (own["link"] != IDENTITY)

    def _held_out_in_folds(self, batch: Batch, kept: Any, rules: Rules) -> Any:
        """The loss of each fold when the linearised fit is made without it, from the folds' own normal equations."""
        sizes, sums = batch.heads["columns"][kept], []
        for fold in self.folds:
            self.backend.normal_equations(fold, batch, True)
            sums.append(batch.gram[kept, : sizes.max() + 1, : sizes.max() + 1])
        losses = []
        for size, lower in zip(sizes, np.stack(sums, axis=1), strict=True):
            lower = lower[:, : size + 1, : size + 1]
            own = np.tril(lower) + np.tril(lower, -1).mT
            rest = own.sum(axis=0) - own
            ridge = np.diag(1e-10 * own.sum(axis=0).diagonal()[:size] + 1e-100)
            step = np.linalg.solve(rest[:, :size, :size] + ridge, rest[:, :size, size:])
            move = np.concatenate([-step, np.ones((len(step), 1, 1))], axis=1)
            losses.append(np.abs(move.mT @ own @ move).sum())
        return np.array(losses)
