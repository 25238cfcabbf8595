"""The estimators of our own search. They validate, call and store."""

import os
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar

from joblib import effective_n_jobs
from sklearn.utils._param_validation import Interval, StrOptions

from fewterms.atomic import check_writable
from fewterms.base import ModelRegressor
from fewterms.diagnosis import fit_diagnosed_form
from fewterms.kernels.devices import gpu
from fewterms.model import Model
from fewterms.model.data import Data
from fewterms.progress import progress_bar
from fewterms.search import checkpoint as checkpoints
from fewterms.search import constraints, factors
from fewterms.search.clock import Clock
from fewterms.search.fit import fit
from fewterms.search.settings import Settings

MOST_PARAMETERS = 1000  # a refinement takes time as the cube of this


@dataclass(kw_only=True, repr=False, eq=False)
class _SearchRegressor(ModelRegressor):
    """The search, with its parameters. A subclass says which formulas it may reach."""

    max_terms: int = 12
    max_parameters: int = 48
    effort: float = 1.0
    time_limit: float | None = None
    loss: str = "auto"
    constraints: list[str] | None = None
    n_jobs: int | None = None
    device: str = "cpu"
    warm_start: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    random_state: Any = None
    verbose: bool = False

    _method: ClassVar[str]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_terms": [Interval(Integral, 1, None, closed="left")],
        "max_parameters": [Interval(Integral, 1, MOST_PARAMETERS, closed="both")],
        "effort": [Interval(Real, 0, None, closed="neither")],
        "time_limit": [Interval(Real, 0, None, closed="neither"), None],
        "loss": [str],
        "constraints": [str, list, tuple, None],
        "n_jobs": [Integral, None],
        "device": [StrOptions({"cpu", "cuda"})],
        "warm_start": ["boolean"],
        "checkpoint": [str, os.PathLike, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def _family(self) -> tuple[tuple[int, ...], bool]:
        """The kinds of factor, and whether an outer function may be tried."""
        raise NotImplementedError

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        if self.device == "cuda":
            gpu()
        if self.checkpoint is not None:
            check_writable(Path(self.checkpoint))
        kinds, outer = self._family()
        shape = kinds, outer, int(self.max_terms), int(self.max_parameters), _rules(self.constraints, kinds, data)
        threads = effective_n_jobs(self.n_jobs)
        settings = Settings(*shape, float(self.effort), self._seed(), threads, self.device, self._method)
        start = self._start(data, shape)
        with progress_bar(self.verbose) as listener:
            clock = Clock(self.time_limit, listener)
            chosen, front, self._progress = fit(data, self.loss, settings, clock, start, self._save)
        self.stopped_ = clock.stopped
        return chosen, front

    def _start(self, data: Data, shape: tuple[object, ...]) -> checkpoints.Checkpoint:
        """Where the search begins: at the end of the last fit, at the checkpoint, or from nothing."""
        if self.checkpoint is None and not self.warm_start:
            return checkpoints.Checkpoint("")
        # A generator is in another state at every fit, so only a whole number can tie a search to its seed.
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        fingerprint = checkpoints.fingerprint(data, shape, self.loss, seed)
        before = getattr(self, "_progress", None)
        if self.warm_start and before is not None and before.fingerprint == fingerprint:
            return before._replace(state=before.state._replace(effort=0.0))
        if self.checkpoint is not None:
            return checkpoints.load(self.checkpoint, fingerprint)
        return checkpoints.Checkpoint(fingerprint)

    def _save(self, progress: checkpoints.Checkpoint) -> None:
        if self.checkpoint is not None:
            progress.save(self.checkpoint)


def _rules(sentences: list[str] | None, kinds: tuple[int, ...], data: Data) -> constraints.Constraints:
    """The constraints, unless these kinds of factor or this target rule them out."""
    rules = constraints.parse(sentences, data.inputs)
    on_factors = rules.directions or rules.exponents or rules.whole_exponents or rules.max_inputs < len(data.inputs)
    if on_factors and factors.RADIUS in kinds:
        raise ValueError(
            "radial units take only the constraints 'no intercept', 'positive prediction' and 'positive coefficients'"
        )
    if (rules.positive_prediction or rules.positive_coefficients) and data.y.max() <= 0:
        raise ValueError(f"the constraints ask for a positive formula, and {data.target!r} has no positive value")
    return rules


@dataclass(kw_only=True, repr=False, eq=False)
class FormulaRegressor(_SearchRegressor):
    """Search for a short formula: a sum of products of powers, exponentials, bells, logarithms and levels.

    A term may level off, as ``b*x/(x + d)`` does, and the sum may stand inside an outer function, such as ``exp(s)`` or
    ``1/s``. Columns need no scaling or encoding.

    Parameters
    ----------
    max_terms : int
        The most terms beside the intercept. The search chooses the size, up to this.
    max_parameters : int
        The most fitted numbers, up to 1,000. There are always fewer than distinct rows.
    effort : float
        Multiplies the search's budget.
    time_limit : float, optional
        Seconds after which the search stops, with its best so far.
    loss : {"auto", "squared", "log", "huber", "log-huber"}
        "auto" chooses between absolute and relative error, and leaves out rows that are grossly wrong. A Huber loss
        may carry its threshold, as in ``"log-huber:0.001"``.
    constraints : list of str, optional
        What every formula must obey, such as ``"increasing in Re"`` or ``"exponent of Pr = 1/3"``.
    form : str, optional
        Your own formula, such as ``"a*x**b"``. Its constants are fitted and there is no search, so only `loss` and
        `random_state` have an effect. Constraints, radial units, a time limit, a checkpoint and a GPU are refused.
    radial : bool
        Whether radial units are tried too.
    n_jobs : int, optional
        Threads: one by default, and -1 for all cores. The result does not depend on it.
    device : {"cpu", "cuda"}
        Where the sums over rows are made.
    warm_start : bool
        Whether another `fit` continues the last search. It does so only on the same data and settings.
    checkpoint : path, optional
        A file in which the search is kept as it goes, and from which the same fit resumes.
    random_state : int, optional
        The same seed gives the same formula, unless a time limit or Ctrl-C ends the search.
    verbose : bool
        Show progress on standard error.

    Attributes
    ----------
    model_ : Model
        The chosen formula.
    front_ : list of Model
        The best formula of each size, smallest first. `model_` is one of them.
    stopped_ : {None, "time limit", "interrupt"}
        What cut the search short, if anything did.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"mass": [1, 2, 3, 5, 8, 4, 6, 7], "speed": [3, 1, 4, 2, 5, 9, 7, 6]})
    >>> print(FormulaRegressor(random_state=0).fit(X, X.mass * X.speed**2 / 2).model_)
    0.5*mass*speed**2
    """

    form: str | None = None
    radial: bool = False

    _method = "formula"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_SearchRegressor._parameter_constraints,
        "form": [str, None],
        "radial": ["boolean"],
    }

    def _validate_params(self) -> None:
        super()._validate_params()
        given = {
            "constraints": self.constraints,
            "radial": self.radial,
            "time_limit": self.time_limit is not None,
            "checkpoint": self.checkpoint is not None,
            "device": self.device != "cpu",
        }
        if self.form is not None and (refused := [name for name, value in given.items() if value]):
            advice = "; bounds go in the form, as in 'a*x**b; 0 < b < 1'" if self.constraints else ""
            raise ValueError(f"with a form there is no search, so {' and '.join(refused)} cannot be honoured{advice}")

    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.EVERY_FACTOR + (factors.RADIUS,) * bool(self.radial), True

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        if self.form is None:
            return super()._fit(data)
        model = fit_diagnosed_form(self.form, data, self.loss, self._seed())
        return model, [model]


@dataclass(kw_only=True, repr=False, eq=False)
class ProductUnitRegressor(_SearchRegressor):
    """Search for a sum of power laws: ``b0 + b1 * x1**w1 * x2**w2 + ...``.

    This is the search of `FormulaRegressor`, held to powers and levels, with no outer function. It has the same
    attributes, and the same parameters except `form` and `radial`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"length": [0.25, 0.5, 1, 1.5, 2, 3]})
    >>> print(ProductUnitRegressor(random_state=0).fit(X, 2 * X.length**0.5).model_)
    2*length**(1/2)
    """

    _method = "product-units"

    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.POWERS, False


@dataclass(kw_only=True, repr=False, eq=False)
class RBFRegressor(_SearchRegressor):
    """Search for a small network of Gaussian radial units, each with its own centre and width.

    This is the search of `FormulaRegressor`, held to radial units. It has the same attributes, and the same
    parameters except `form` and `radial`.

    Parameters
    ----------
    max_terms : int
        The most units.
    max_parameters : int
        The most fitted numbers. A unit has a coefficient, a width and a centre in every column.
    constraints : list of str, optional
        Only "no intercept", "positive prediction" and "positive coefficients".

    Examples
    --------
    >>> import numpy as np
    >>> x = np.linspace(-3, 5, 40)[:, None]
    >>> network = RBFRegressor(effort=0.2, random_state=0).fit(x, 2 * np.exp(-((x[:, 0] - 1) ** 2)))
    >>> len(network.model_.terms), network.predict([[1.0]]).round(3)
    (1, array([2.]))
    """

    max_terms: int = 60
    max_parameters: int = 300

    _method = "rbf"

    def _family(self) -> tuple[tuple[int, ...], bool]:
        return factors.RADIAL, False
