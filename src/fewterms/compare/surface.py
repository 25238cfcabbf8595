"""The straight line and the quadratic response surface."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import RidgeCV

from fewterms.arrays import Floats
from fewterms.base import ModelRegressor
from fewterms.model import Column, Expression, Level, Model, Parameter, Symbol, total
from fewterms.model.data import Data
from fewterms.model.program import Program
from fewterms.model.repeats import distinct_rows

MOST_CURVED = 30  # inputs with squares and products: 465 such terms, where 1,000 columns would have half a million
ROWS_PER_TERM = 2  # with fewer, least squares adds more error to a new row than the noise has itself
PENALTIES = np.logspace(-10, 6, 65)  # on terms of length one: from least squares to the mean
BLOCK_ROWS = 4096  # the terms are built for this many rows at a time
COLLINEAR = 1e-10  # singular values under this share of the largest are rounding error


class LineRegressor(ModelRegressor):
    """A straight line in every numeric input, with an offset for each level of a category.

    The fit is least squares. With fewer than two distinct rows for each term it is ridge regression, and
    leave-one-out error chooses the penalty.

    Examples
    --------
    >>> LineRegressor().fit([[0], [1], [2], [3]], [1, 3, 5, 7]).predict([[10]]).round(6)
    array([21.])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def _terms(self, data: Data) -> list[Expression]:
        levels = [Level(column.name, level) for column in data.inputs for level in (column.levels or ())[1:]]
        return [*(Column(column.name) for column in data.inputs if column.low != column.high), *levels]

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        terms = self._terms(data)
        merged = _merged(data)
        solve = _least_squares if len(merged) >= ROWS_PER_TERM * (len(terms) + 1) else _ridge
        if terms and len(merged) > 1:
            values = solve(terms, merged)
        else:
            terms, values = [], np.array([np.average(data.y, weights=data.weights)])
        parameters = tuple(
            Parameter(f"b{index}", value, f"coefficient of term {index}" if index else "intercept")
            for index, value in enumerate(values.tolist())
        )
        body = total([Symbol("b0"), *(Symbol(f"b{index}") * term for index, term in enumerate(terms, 1))])
        model = Model(data.target, data.inputs, body, parameters)
        return model, [model]


class QuadraticSurfaceRegressor(LineRegressor):
    """The quadratic response surface: the straight line, with the square of each input and the product of each pair.

    Squares and products are taken about the middle of each input's range. Past 30 numeric inputs, only the 30 that
    relate most to the target get them. Categories only shift the surface. It is fitted as `LineRegressor` is.

    Examples
    --------
    >>> x = np.arange(8.0)[:, None]
    >>> QuadraticSurfaceRegressor().fit(x, x[:, 0] ** 2).predict([[10]]).round(6)
    array([100.])
    """

    def _terms(self, data: Data) -> list[Expression]:
        names = [column.name for column in data.inputs if column.low != column.high]
        if len(distinct_rows(data.columns, len(data)).first) < 3:  # two points show no curvature
            return super()._terms(data)
        if len(names) > MOST_CURVED:
            kept = set(sorted(names, key=lambda name: -_relevance(data.columns[name], data.y))[:MOST_CURVED])
            names = [name for name in names if name in kept]
        centred = {name: Column(name) - _middle(data.columns[name]) for name in names}
        curved = [
            centred[a] ** 2 if a == b else centred[a] * centred[b]
            for a, b in combinations_with_replacement(names, 2)
            if a != b or len(np.unique(data.columns[a])) > 2  # on two values, a square is a line
        ]
        return [*super()._terms(data), *curved]


def _middle(values: Floats) -> float:
    """A round number near the middle of the range. About zero, a year's square would be a line but for rounding."""
    return round(float(values.min() + values.max()) / 2, 1 - int(np.floor(np.log10(np.ptp(values)))))


def _relevance(x: Floats, y: Floats) -> float:
    """The sum of squares of the target that a parabola in this input explains."""
    basis = np.vander((x - x.mean()) / np.ptp(x), 3)
    return float(np.sum((basis @ np.linalg.lstsq(basis, y - y.mean())[0]) ** 2))


def _merged(data: Data) -> Data:
    """One row for each distinct input. Least squares is unchanged, and leave-one-out cannot lean on a replicate."""
    first, same = distinct_rows(data.columns, len(data))
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    totals = np.bincount(same, weights)
    columns = {name: values[first] for name, values in data.columns.items()}
    return Data(data.inputs, columns, data.target, np.bincount(same, weights * data.y) / totals, totals / totals.mean())


def _blocks(terms: list[Expression], data: Data, rows: int) -> Iterator[tuple[Data, Floats]]:
    """Runs of rows, each with the values of the terms, shape (rows, terms)."""
    programs = [Program(term) for term in terms]
    for start in range(0, len(data), rows):
        part = data.take(slice(start, start + rows))
        yield (
            part,
            np.column_stack([program.run(program.bind({}), part.columns)[program.result] for program in programs]),
        )


def _least_squares(terms: list[Expression], data: Data) -> Floats:
    """The intercept and coefficients, from the triangle of a QR factorisation that takes in a block at a time."""
    triangle = np.empty((0, len(terms) + 2))
    for part, values in _blocks(terms, data, max(BLOCK_ROWS, len(terms))):
        block = np.column_stack([np.ones(len(part)), values, part.y]) * np.sqrt(np.c_[part.weights])
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    # Below its first row, the triangle is that of the centred terms.
    means, centred = triangle[0, 1:] / triangle[0, 0], triangle[1:, 1:-1]
    scales = _scales(centred, means[:-1])
    slopes = np.linalg.lstsq(centred / scales, triangle[1:, -1], rcond=COLLINEAR)[0] / scales
    return np.r_[means[-1] - means[:-1] @ slopes, slopes]


def _ridge(terms: list[Expression], data: Data) -> Floats:
    [(_, values)] = _blocks(terms, data, len(data))
    means = values.mean(axis=0)
    scales, size = _scales(values - means, means), np.abs(data.y).max() or 1.0
    ridge = RidgeCV(PENALTIES).fit((values - means) / scales, data.y / size, data.weights)
    slopes = size * ridge.coef_ / scales
    return np.r_[size * ridge.intercept_ - means @ slopes, slopes]


def _scales(centred: Floats, means: Floats) -> Floats:
    """The length of each centred term; infinite for one that is constant, which then gets no coefficient."""
    lengths = np.hypot.reduce(centred, axis=0, initial=0)
    return np.where(lengths > COLLINEAR * np.abs(means), lengths, np.inf)
