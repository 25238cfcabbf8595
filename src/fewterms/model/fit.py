"""The record of how a formula was fitted, and how well."""

from dataclasses import dataclass

from fewterms.model.loss import Loss


@dataclass(frozen=True)
class Fit:
    """Errors are root mean squares on the loss's scale: the target's units, or natural logarithms."""

    method: str  # "search", "form", or the name of a published algorithm
    loss: Loss
    rows: int
    training_error: float
    held_out_error: float | None  # with each row, or group, left out of the linearised fit in turn
    outliers: tuple[int, ...] = ()  # positions of the rows that were left out as grossly wrong
