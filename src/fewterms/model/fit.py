"""The record of how a formula was fitted, and how well. It holds sums over the training rows, and never a row."""

from dataclasses import dataclass, field

from fewterms.model.loss import Loss
from fewterms.model.region import Region

Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Covariance:
    """That of the free parameters, in their order, as factors: it is ``sigma**2 * root @ root.T``.

    `root` is the inverse of the weighted Jacobian's R, rotated so that the data determine its first `rank` columns.
    With groups, `between` takes the place of `sigma`: the covariance is ``root @ between @ between.T @ root.T``.
    """

    root: Matrix
    rank: int
    sigma: float
    freedom: int  # degrees of freedom; without any, nothing is known of the errors
    undetermined: tuple[str, ...] = ()  # parameters that can change with no change in any training prediction
    between: Matrix | None = None


@dataclass(frozen=True)
class Noise:
    """How large the error of a new row is: at most ``sizes[i]`` as often as a normal one is at most ``deviates[i]``."""

    deviates: tuple[float, ...]
    sizes: tuple[float, ...]
    freedom: float


@dataclass(frozen=True, slots=True)
class Collinear:
    """A column of which these others explain nearly all: `share` of its variance."""

    column: str
    others: tuple[str, ...]
    share: float


@dataclass(frozen=True, slots=True)
class Snapped:
    """An exponent that a search `held` at a simple number, and its `value` had it been free, if the data fix one."""

    role: str
    held: float
    value: float | None = None
    standard_error: float = 0.0
    freedom: int = 0


@dataclass(frozen=True)
class Fit:
    """Errors are root mean squares on the loss's scale: the target's units, or natural logarithms."""

    method: str  # one of `fewterms.methods.METHODS`, or "form"
    loss: Loss
    rows: int
    training_error: float
    held_out_error: float | None  # with each row, or group, left out of the linearised fit in turn
    outliers: tuple[int, ...] = ()  # positions of the rows that were left out as grossly wrong
    groups: int | None = None
    tried: int = 0  # how many columns a search chose the structure from; 0 if it was given
    covariance: Covariance | None = field(default=None, repr=False)
    noise: Noise | None = field(default=None, repr=False)
    weighted_noise: Noise | None = field(default=None, repr=False)  # with weights: that of a row of `mean_weight`
    mean_weight: float = field(default=1.0, repr=False)
    region: Region | None = field(default=None, repr=False)
    effects: tuple[float, ...] = field(default=(), repr=False)  # of each used column; see `influence.Effects`
    collinear: tuple[Collinear, ...] = field(default=(), repr=False)
    snapped: tuple[Snapped, ...] = field(default=(), repr=False)


def record(fit: Fit | None) -> tuple[Fit, Covariance, Region]:
    """The parts that only a fit to data has."""
    if fit is None or fit.covariance is None or fit.region is None:
        raise ValueError("this model has no record of a fit to data, so nothing is known of its errors or its range")
    return fit, fit.covariance, fit.region
