"""One quick fit, and what its errors say about the loss and the rows."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.diagnosis.company import ALIKE, in_company
from fewterms.diagnosis.noise import LEAST_SPREADS, Account, account
from fewterms.diagnosis.reach import Mask, beyond, mistyped
from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.loss import spread
from fewterms.model.refit import root_weights, weighted_spread
from fewterms.model.tangent import jacobian

GROSS_SHARE = 0.08  # of the prediction, or of the target's spread; 89 for 98 is just more
SLIGHT_SHARE = 1e-3  # of the target's spread; under squared loss, less than this is not gross even beside a zero
KNEES = (0.1, 0.5)  # quantiles of the target, below which relative noise may give way to absolute noise
ROUNDING = 1e-9  # smaller relative errors say nothing about the noise
UNMEASURED = math.log(1000)  # stands for a logarithmic error that has no value
UNDEFINED = 1e3  # stands for an absolute one, in typical targets
NEEDLE = 0.9  # a row with more leverage has a parameter to itself
MOST_LEVERAGE = 1 - 1e-4
RUINOUS_SHARE = 0.25  # of the squared errors; a row with more may have bent the fit enough to hide others
MOSTLY = 0.75  # if this share of the targets that have no logarithm are slips, so are the rest
AS_GOOD = 1.5  # a formula whose typical error is within this factor of another's is a fair rival


class Shape(NamedTuple):
    """How noise varies from row to row: relative above the knee and absolute below, and by the weights or not."""

    knee: float
    weighted: bool


class Verdict(NamedTuple):
    """Masks over the whole table. The first three each hold the next."""

    suspect: Mask  # far off, and the formula is not to blame
    wild: Mask  # and clear of the noise
    mistyped: Mask  # and the input at fault is known
    featured: Mask  # far off, among others that are too


class Trial:
    """A model that was fitted to the rows `fitted` of `sample`, and is judged on all of its rows.

    `errors` are those of rows that the fit did not see, to first order, and `doubt` is the factor by which the
    uncertainty of the parameters widens their noise. `length` is that of a description of the targets, in nats, if
    the noise is as the loss assumes; it compares between losses.
    """

    def __init__(self, model: Model, loss: Loss, sample: Data, fitted: Mask) -> None:
        self.model, self.loss, self.sample, self.fitted = model, loss, sample, fitted
        self.spread = spread(sample.y - np.median(sample.y))
        self.typical = float(np.median(np.abs(sample.y))) or float(np.abs(sample.y).max()) or 1.0
        self.least = float(np.abs(sample.y[fitted]).min())
        self.floor = ROUNDING * (1.0 if loss.log else self.typical)
        self.predicted, self.residuals = self._compare(sample)
        leverage = self._leverage()
        self.leverage = np.where(fitted, np.minimum(leverage, MOST_LEVERAGE), 0.0)
        self.errors = self.residuals / (1 - self.leverage)
        flattery = fitted.sum() / max(1, fitted.sum() - model.n_parameters)  # of errors that chose the formula
        self.doubt = np.sqrt(np.where(fitted, 1 / (1 - self.leverage), (1 + leverage) * flattery))

        self.assumed = Shape(0.0 if loss.log else math.inf, True)
        knees = [self.assumed.knee, math.inf, *filter(None, np.quantile(np.abs(sample.y), KNEES).tolist())]
        shapes = dict.fromkeys(map(Shape._make, product(knees, {True, sample.weights is None})))
        lengths = {one: self._account(sample, self.predicted, self.errors, self.doubt, one).length for one in shapes}
        self.shape = min(lengths, key=lengths.__getitem__)
        self.scale = self.noise(self.shape)
        stretch = np.log(np.where(sample.y > 0, sample.y, self.typical)).sum() if loss.log else 0.0
        size, rows = model.n_parameters, len(sample)
        charge = size * math.log(rows) / 2 + size * (size + 1) / max(rows - size - 1, 0.5)  # steep when rows are few
        self.length = lengths[self.assumed] + stretch + charge

    def noise(self, shape: Shape) -> float:
        """The spread of the errors, over this shape. It is positive even where most of them are zero."""
        errors = self.errors / self.doubt / self._widths(self.sample, self.predicted, shape)
        return max(weighted_spread(errors, self.sample), self.floor)

    def verdict(self, data: Data, sampled: NDArray[np.intp]) -> Verdict:
        """Judge the whole table, whose rows `sampled` are those of the sample."""
        accused, wild, typed, featured = np.zeros((4, len(data)), bool)
        if not self.spread:  # most of the target is one value, so the others are all that there is to learn from
            return Verdict(accused, wild, typed, featured)
        predicted, errors = self._compare(data)
        doubt = np.ones(len(data))
        errors[sampled], doubt[sampled] = self.errors, self.doubt
        accused[self._account(data, predicted, errors, doubt, self.shape).slips] = True
        sizes = np.abs(errors) / (self.scale * self._widths(data, predicted, self.shape))
        seen = self.sample.take(self.fitted & ~accused[sampled])
        suspect = accused | ((sizes > LEAST_SPREADS) & self._gross(predicted, errors))
        if suspect.any():
            noise = self.scale * self._widths(data, data.y, self.shape)
            typed = mistyped(data, seen, self.model, self.loss, noise, suspect)
        if len(left := np.flatnonzero(accused & ~typed)):
            rows, used = data.take(left), [column.name for column in self.model.used]
            excused = beyond(rows, seen, self.model, self.loss, predicted[left])
            sizes[typed] = 0
            needles = sampled[(self.leverage > NEEDLE) & ~accused[sampled]]
            sizes[needles] = np.inf  # they mark a feature as well as a large error does
            company = in_company(left, data, used, np.copysign(sizes, errors), predicted)
            featured[left] = company.surrounded
            excused |= company.excused
            if self.loss.log:  # a zero where the formula is at the bottom of the range was rounded, not mistyped
                excused |= (rows.y == 0) & (predicted[left] < ALIKE * seen.y.min())
            wild[left] = suspect[left] = ~excused
        if self.loss.log and (unfit := data.y <= 0).any() and wild[unfit].mean() >= MOSTLY:
            wild |= unfit  # among many slips, a few find an excuse by chance
        return Verdict(suspect | wild, wild | typed, typed, featured)

    def overbearing(self) -> Mask:
        """The fitted rows that the formula may have bent to."""
        sizes = np.where(self.fitted, np.abs(self.errors) / self.doubt * root_weights(self.sample), 0.0)
        sizes /= self.noise(self.assumed)
        ruinous = (sizes**2 > RUINOUS_SHARE * (sizes @ sizes)) & (sizes > LEAST_SPREADS / 2)
        return np.asarray((self.leverage > NEEDLE) | (ruinous & self._gross(self.predicted, self.errors)))

    def explained_by(self, rival: "Trial", rows: Mask) -> Mask:
        """Those of these rows that another formula fits, with no needle and at no cost to the rest."""
        noise = self.scale * self._widths(self.sample, rival.predicted, self.shape)
        met = rows & rival.fitted & (np.abs(rival.residuals) < LEAST_SPREADS / 2 * noise)
        extra = rival.model.n_parameters - self.model.n_parameters
        fair = rival.noise(self.shape) <= AS_GOOD * self.scale and extra <= met.sum()
        return np.asarray(met & fair & ((rival.leverage < NEEDLE) | (extra <= 0)))

    def _compare(self, data: Data) -> tuple[Floats, Floats]:
        """Predictions, NaN where the loss cannot use them; and errors on the loss's scale, all finite."""
        predicted = self.model.unchecked(data.columns, len(data))
        errors = self.loss.scale(data.y) - (scaled := self.loss.scale(predicted))
        errors[~np.isfinite(errors)] = UNMEASURED if self.loss.log else UNDEFINED * self.typical
        return np.where(np.isfinite(scaled), predicted, np.nan), errors

    def _leverage(self) -> Floats:
        """The variance of each prediction, over that of the row's noise."""
        sample = self.sample
        slopes = jacobian(self.model, sample.columns, len(sample), self.loss)[1] * root_weights(sample)
        slopes = np.nan_to_num(slopes / np.abs(slopes[:, self.fitted]).max(axis=1, keepdims=True)).clip(-1e50, 1e50)
        axes, sizes, _ = np.linalg.svd(slopes[:, self.fitted], full_matrices=False)
        firm = sizes > ROUNDING * sizes.max(initial=0.0)
        return np.asarray((((axes[:, firm] / sizes[firm]).T @ slopes) ** 2).sum(axis=0))

    def _gross(self, predicted: Floats, errors: Floats) -> Mask:
        """Which errors are large enough to be slips, however slight the noise."""
        if self.loss.log:
            return np.abs(errors) > GROSS_SHARE
        least = np.fmax(GROSS_SHARE * np.fmin(np.abs(predicted), self.spread), SLIGHT_SHARE * self.spread)
        return np.asarray(np.abs(errors) > least)

    def _widths(self, data: Data, predicted: Floats, shape: Shape) -> Floats:
        """Each row's noise on the loss's scale, up to one factor."""
        widths = np.ones(len(data))
        if shape.knee != self.assumed.knee:
            size = np.where(np.isnan(predicted), self.typical, np.maximum(np.abs(predicted), self.least))
            widths = np.hypot(size, shape.knee) if shape.knee < math.inf else widths * self.typical
            widths /= size if self.loss.log else self.typical
        if shape.weighted and data.weights is not None:
            widths /= np.sqrt(data.relative_weights(self.sample.mean_weight))
        return widths

    def _account(self, data: Data, predicted: Floats, errors: Floats, doubt: Floats, shape: Shape) -> Account:
        widths = doubt * self._widths(data, predicted, shape)
        slips, length = account(errors / widths, self._gross(predicted, errors), self.floor)
        return Account(slips, length + float(np.log(widths).sum()))
