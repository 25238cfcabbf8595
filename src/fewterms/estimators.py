"""The estimators of our own search. They validate, call and store."""

import os
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils._param_validation import Interval, StrOptions

from fewterms.base import ModelRegressor
from fewterms.errors import diagnose
from fewterms.form import fit_form
from fewterms.kernels.devices import gpu
from fewterms.model import Model
from fewterms.model.data import Data
from fewterms.progress import progress_bar
from fewterms.search import checkpoint, constraints, factors
from fewterms.search.clock import Clock
from fewterms.search.fit import fit
from fewterms.search.settings import Settings

MOST_PARAMETERS = 1000


class _SearchRegressor(ModelRegressor):
    _kinds: ClassVar[tuple[int, ...]]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_terms": [Interval(Integral, 1, None, closed="left")],
        "max_parameters": [Interval(Integral, 1, MOST_PARAMETERS, closed="both")],
        "effort": [Interval(Real, 0, None, closed="neither")],
        "time_limit": [Interval(Real, 0, None, closed="neither"), None],
        "loss": [str],
        "form": [str, None],
        "constraints": [str, list, tuple, None],
        "radial": ["boolean"],
        "n_jobs": [Integral, None],
        "device": [StrOptions({"cpu", "cuda"})],
        "warm_start": ["boolean"],
        "checkpoint": [str, os.PathLike, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        max_terms: int = 12,
        max_parameters: int = 48,
        effort: float = 1.0,
        time_limit: float | None = None,
        loss: str = "auto",
        constraints: list[str] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_terms, self.max_parameters = max_terms, max_parameters
        self.effort, self.time_limit = effort, time_limit
        self.loss, self.constraints = loss, constraints
        self.n_jobs, self.device = n_jobs, device
        self.warm_start, self.checkpoint = warm_start, checkpoint
        self.random_state, self.verbose = random_state, verbose

    def _family(self) -> tuple[tuple[int, ...], bool]:
        """The kinds of factor, and whether an outer function may be tried."""
        raise NotImplementedError

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        if self.device == "cuda":
            gpu()
        kinds, outer = self._family()
        rules = constraints.parse(self.constraints, data.inputs)
        if factors.RADIUS in kinds and (rules.directions or rules.exponents or rules.whole_exponents or rules.max_inputs < len(data.inputs)):
            raise ValueError("radial units take only the constraints 'no intercept', 'positive prediction' and 'positive coefficients'")
        if (rules.positive_prediction or rules.positive_coefficients) and data.y.max() <= 0:
            raise ValueError(f"the constraints ask for a positive formula, and {data.target!r} has no positive value")
        shape = kinds, outer, int(self.max_terms), int(self.max_parameters), rules
        settings = Settings(*shape, float(self.effort), self._seed(), effective_n_jobs(self.n_jobs), self.device)
        start = checkpoint.Checkpoint("")
        if self.checkpoint is not None or self.warm_start:
            start = self._start(checkpoint.fingerprint(data, shape, self.loss))
        with progress_bar(self.verbose) as listener:
            clock = Clock(self.time_limit, listener)
            model, front, self._progress = fit(data, self.loss, settings, clock, start, self._save)
        self.stopped_ = clock.stopped
        return model, front

    def _start(self, fingerprint: str) -> checkpoint.Checkpoint:
        before = getattr(self, "_progress", None)
        if self.warm_start and before is not None and before.fingerprint == fingerprint:
            return before._replace(state=before.state._replace(effort=0.0))
        if self.checkpoint is not None:
            return checkpoint.load(self.checkpoint, fingerprint)
        return checkpoint.Checkpoint(fingerprint)

    def _save(self, progress: checkpoint.Checkpoint) -> None:
        if self.checkpoint is not None:
            progress.save(self.checkpoint)


class FormulaRegressor(_SearchRegressor):
    def __init__(
        self,
        *,
        max_terms: int = 12,
        max_parameters: int = 48,
        effort: float = 1.0,
        time_limit: float | None = None,
        loss: str = "auto",
        form: str | None = None,
        constraints: list[str] | None = None,
        radial: bool = False,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        vars(self).update({name: value for name, value in locals().items() if name != "self"})

    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.EVERY_FACTOR + (factors.RADIUS,) * self.radial, True

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        if self.form is None:
            return super()._fit(data)
        seed = self._seed()
        loss, outliers = diagnose(data, self.loss, lambda rows, loss: fit_form(self.form, rows, loss, seed))
        model = fit_form(self.form, data.take(np.delete(np.arange(len(data)), outliers)) if outliers else data, loss, seed)
        self.stopped_ = None
        return model, [model]


class ProductUnitRegressor(_SearchRegressor):
    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.POWERS, False


class RBFRegressor(_SearchRegressor):
    def __init__(
        self,
        *,
        max_terms: int = 60,
        max_parameters: int = 300,
        effort: float = 1.0,
        time_limit: float | None = None,
        loss: str = "auto",
        constraints: list[str] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        vars(self).update({name: value for name, value in locals().items() if name != "self"})

    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.RADIAL, False
