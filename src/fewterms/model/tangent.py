"""A fit, linearised in its free parameters: their covariance, and the error of each row had it been left out."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from fewterms.arrays import Floats
from fewterms.model.data import Data
from fewterms.model.expression import Symbol
from fewterms.model.fit import Covariance, Matrix
from fewterms.model.loss import Loss, spread
from fewterms.model.model import Model
from fewterms.model.sample import Sample

SINGULAR = 1e-13  # a singular value below this share of the largest is rounding
LOADING = 1e-4  # a parameter with this much of a direction that the data do not fix is not determined
SATURATED = 1e-7  # rows whose leverage is this close to 1 are all that fixes some parameter
STEP = 2.0**-26  # of a finite difference: the root of the rounding error


def norm(values: Floats) -> Floats:
    """The length along the last axis, for numbers whose squares may overflow or vanish."""
    with np.errstate(all="ignore"):
        length = np.sqrt(np.vecdot(values, values))
    return length if ((length > 1e-140) & (length < 1e140)).all() else np.hypot.reduce(values, axis=-1, initial=0.0)


def errors_of(model: Model, data: Data, loss: Loss, predicted: Floats) -> Floats:
    """Target minus prediction on the loss's scale, or an error that names a row where that is undefined."""
    with np.errstate(all="ignore"):
        errors = loss.scale(data.y) - loss.scale(predicted)
    if not np.isfinite(errors).all():
        row = int(np.argmin(np.isfinite(errors)))
        reason = f"the {loss} loss is undefined for a target of {data.y[row]:g} and a prediction of {predicted[row]:g}"
        data.refuse({row: model.evaluate(data.take([row]).columns)[1].get(0, reason)})
    return errors


def jacobian(model: Model, columns: dict[str, Floats], rows: int, loss: Loss) -> tuple[Floats, Floats]:
    """Predictions, and their derivatives on the loss's scale by the free parameters, shape (parameters, rows)."""
    predicted, slopes = model.linearised(columns, rows, [Symbol(p.name) for p in model.parameters if p.free])
    with np.errstate(all="ignore"):
        if loss.log:
            slopes /= predicted
        if not np.isfinite(slopes.sum()):
            slopes[~np.isfinite(slopes)] = 0  # such as the slope of sqrt(a*x) by a where x is 0
    return predicted, slopes


@dataclass(frozen=True)
class Tangent:
    """All arrays over rows are on the loss's scale, times the root of each row's weight."""

    sample: Sample
    names: list[str]
    lengths: Floats  # of the Jacobian's columns
    root: Floats  # see `Covariance`
    rank: int
    loadings: Floats  # of each parameter on the directions that the data do not fix
    basis: Floats  # Q, shape (rank, rows)
    slopes: Floats  # the Jacobian, shape (parameters, rows)
    errors: Floats

    @classmethod
    def at(cls, model: Model, sample: Sample, loss: Loss) -> "Tangent":
        data, names = sample.data, [p.name for p in model.parameters if p.free]
        predicted, slopes = jacobian(model, data.columns, len(data), loss)
        errors = errors_of(model, data, loss, predicted)
        if data.weights is not None:
            slopes *= (roots := np.sqrt(sample.weights))
            errors *= roots
        triangle = _triangle(slopes if sample.whole else slopes * np.sqrt(sample.copies))
        lengths = norm(triangle.T)
        units = np.where(lengths > 1e-280, lengths, 1.0)
        _, values, rotation = np.linalg.svd(triangle / units)
        floor = SINGULAR * values.max(initial=1.0)
        values = np.concatenate([values, np.zeros(len(names) - len(values))])
        rank = int(np.count_nonzero(values > floor))
        root = rotation.T / np.maximum(values, floor) / units[:, None]
        loadings = np.linalg.norm(rotation[rank:], axis=0)
        return cls(sample, names, lengths, root, rank, loadings, root[:, :rank].T @ slopes, slopes, errors)

    def pulls(self, errors: Floats, loss: Loss) -> Floats:
        """How hard each row pulls on the fit, in units where least squares pulls by the error itself.

        That is psi(e) / mean(psi'(e)), with psi(e) = e * weight(e), so that one set of formulas serves every loss.
        """
        threshold = (loss.threshold or loss.row.spreads * spread(errors)) if loss.robust else 0.0
        if not threshold or (spare := len(errors) - self.rank) <= 0:
            return errors
        # A narrow threshold holds little but the rows that the fit passes through. So the density of errors is
        # measured in a window that holds more rows than those, as for the standard error of a median.
        sizes, weight = np.abs(errors), loss.row.weight
        window = max(threshold, float(np.sort(sizes)[self.rank + ceil(spare ** (2 / 3)) - 1]))
        bends = (weight(sizes, window) - (1 - STEP) * weight((1 - STEP) * sizes, window)) / STEP  # psi', from below
        inside = bends.sum() - self.rank * (1 - threshold / window)
        return errors * weight(sizes, threshold) / (inside / len(errors) * threshold / window)

    def hold_out(self, errors: Floats, pulls: Floats) -> tuple[Floats, Floats, Covariance]:
        """Each row's held-out error and held-out leverage, which are NaN if it cannot be spared; and the covariance."""
        sample, freedom = self.sample, self.sample.rows - self.rank
        sigma = float(norm(np.sqrt(sample.copies) * pulls)) / freedom**0.5 if freedom > 0 else 0.0
        leverage, between = np.einsum("ij,ij->j", self.basis, self.basis), None
        if sample.groups is not None:
            shifts, between = self._without_groups(pulls, sample.groups)
            freedom = min(freedom, sample.groups - 1)
        else:
            own, pull = leverage, np.sqrt(leverage) * pulls
            if (repeats := sample.repeats) is not None:  # they share one row of the Jacobian, up to their weights
                own, pull = (np.bincount(repeats, sample.copies * part)[repeats] for part in (own, pull))
            room = np.where(1 - own > SATURATED, 1 - own, np.nan)
            shifts, leverage = np.sqrt(leverage) * pull / room, leverage / room
        undetermined = tuple(self.names[index] for index in np.flatnonzero(self.loadings > LOADING))
        covariance = Covariance(_plain(self.root), self.rank, sigma, freedom, undetermined, between)
        return errors + (shifts if freedom > 0 else np.nan), leverage, covariance

    def _without_groups(self, pulls: Floats, groups: int) -> tuple[Floats, Matrix]:
        """How each prediction moves when its group is left out, and the jackknife's covariance in Q's coordinates."""
        members = self.sample.members
        share = sum(map(len, members)) / groups
        within = np.sqrt(np.maximum(self.sample.copies * share, 1))
        padded = np.zeros((len(pulls) + 1, self.rank + 1))
        padded[:-1, :-1], padded[:-1, -1] = (self.basis * within).T, pulls * within
        shifts, moves = np.zeros(len(padded)), []
        for rows in members:
            basis, pull = padded[rows, :-1], padded[rows, -1:]
            # A group moves the fit by (I - Q'Q)^-1 Q'u, which is also Q' (I - QQ')^-1 u: take the smaller system.
            if rows.shape[1] < self.rank:
                move = basis.mT @ np.linalg.solve((1 + SATURATED) * np.eye(rows.shape[1]) - basis @ basis.mT, pull)
            else:
                move = np.linalg.solve((1 + SATURATED) * np.eye(self.rank) - basis.mT @ basis, basis.mT @ pull)
            shifts[rows] = (basis @ move)[..., 0]
            moves.append(move[..., 0])
        between = _triangle(np.concatenate(moves).T).T * np.sqrt((groups - 1) / groups / share)
        return shifts[:-1] / within, _plain(between)


def standard_errors(covariance: Covariance) -> Floats:
    """With groups, the larger of the jackknife's and the usual one: few groups can agree by chance."""
    root = np.reshape(covariance.root, (len(covariance.root),) * 2)[:, : covariance.rank]
    errors = covariance.sigma * norm(root)
    if covariance.between:
        errors = np.maximum(errors, norm(root @ np.array(covariance.between)))
    return errors if covariance.freedom > 0 else np.full(len(root), np.inf)


def _triangle(columns: Floats) -> Floats:
    """R of the QR decomposition of ``columns.T``."""
    return np.asarray(np.linalg.qr(columns.T, mode="r"))


def _plain(matrix: Floats) -> Matrix:
    return tuple(map(tuple, matrix.tolist()))
