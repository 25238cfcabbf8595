"""The result of ``fewterms fit``, as text and as JSON."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fewterms.cli.output import say, say_table
from fewterms.wording import rows_named

if TYPE_CHECKING:
    from fewterms.model import Model
    from fewterms.model.fit import Fit
    from fewterms.stability import Stability
    from fewterms.tables import Selection

PREVIEW = 70  # characters of each formula on the front; --size and --json give any of them whole
SMALL_LOG_ERROR = 0.3  # below this, an error in natural logarithms reads well as a percentage


@dataclass
class FitOutcome:
    data: Selection
    method: str
    seed: int
    model: Model
    chosen: Model  # the member of the front that `model` is, or was rounded from
    front: list[Model]
    stopped: str | None
    stability: Stability | None = None

    def to_dict(self) -> dict[str, Any]:
        fit = _fit(self.model)
        return {
            "target": self.model.target,
            **_described(self.model),
            "inputs": [column.name for column in self.model.used],
            "held_out": _held_out(fit),
            "error_scale": "natural logarithm" if fit.loss.log else "target",
            "loss": str(fit.loss),
            "outliers": self._outliers,
            "method": self.method,
            "seed": self.seed,
            "stopped": self.stopped,
            "front": [{**_described(model), "chosen": self._is_chosen(model)} for model in self.front],
            "table": self.data.to_dict(),
            **({} if self.stability is None else {"stability": self.stability.to_dict()}),
        }

    def say(self) -> None:
        from fewterms.model.text import name

        say(f"\n{name(self.model.target)} = {self.model}\n")
        if len(self.front) > 1:
            header = ("", "parameters", "terms", "training error", "held-out error", "formula")
            say_table(header, map(self._front_row, self.front), right=header[1:-1])
            say("The formula above is the one marked *; --size N takes another.\n")
        if self.stopped:
            say(f"Stopped by {'Ctrl-C' if self.stopped == 'interrupt' else 'the time limit'}: this is the best so far.")
        fit = _fit(self.model)
        scale = (
            "of natural logarithms, so they are relative" if fit.loss.log else f"in the units of {self.model.target}"
        )
        say(f"Loss: {fit.loss}. Errors are root mean squares, {scale}.")
        if fit.outliers:
            say(f"Left out as grossly wrong, and not counted in the errors: {rows_named(self._outliers)}.")
        say(f"Training error: {_error(fit.training_error, fit)}.")
        say(f"Held-out error: {_estimate(fit)}")
        if self.stability is not None:
            say(f"\n{self.stability}")

    @property
    def _outliers(self) -> list[int]:
        return self.data.rows[list(_fit(self.model).outliers)].tolist()

    def _is_chosen(self, model: Model) -> bool:
        return model is self.chosen or (model.n_parameters == self.chosen.n_parameters and model == self.chosen)

    def _front_row(self, model: Model) -> tuple[object, ...]:
        fit, formula = _fit(model), str(model)
        return (
            "*" * self._is_chosen(model),
            model.n_parameters,
            len(model.terms),
            f"{fit.training_error:.4g}",
            "" if fit.held_out_error is None else f"{fit.held_out_error:.4g}",
            formula if len(formula) <= PREVIEW else formula[: PREVIEW - 4] + " ...",
        )


def _fit(model: Model) -> Fit:
    assert model.fit is not None
    return model.fit


def _described(model: Model) -> dict[str, Any]:
    fit = _fit(model)
    return {
        "formula": str(model),
        "terms": len(model.terms),
        "parameters": model.n_parameters,
        "training_error": fit.training_error,
        "held_out_error": fit.held_out_error,
    }


def _held_out(fit: Fit) -> str:
    return "leave-one-group-out" if fit.groups else "leave-one-out"


def _estimate(fit: Fit) -> str:
    if fit.held_out_error is None:
        return "unknown, because no row can be spared. New rows will fare worse than the training rows."
    caveat = " That was chosen on the same rows, so new rows may fare worse." if fit.tried else ""
    return f"{_error(fit.held_out_error, fit)}, by {_held_out(fit)} with this formula's structure.{caveat}"


def _error(error: float, fit: Fit) -> str:
    share = f" (about {100 * math.expm1(error):.2g}%)" if fit.loss.log and error < SMALL_LOG_ERROR else ""
    return f"{error:.4g}{share}"
