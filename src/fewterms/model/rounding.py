"""A formula with short numbers, each rounded in turn while the rest make up for it."""

from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from fewterms.model.assess import assess
from fewterms.model.columns import refuse, select, unusable
from fewterms.model.data import Data, with_target
from fewterms.model.expression import Apply, Expression, Number, Symbol, columns_in, walk
from fewterms.model.fit import Fit
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.refit import refit, root_weights, total_loss
from fewterms.model.sample import Sample, draw, explore
from fewterms.model.tangent import Tangent, errors_of
from fewterms.model.text import LARGEST_DENOMINATOR

MOST_REFITS = 24  # a larger formula has several numbers rounded between refits
MOST_DIGITS = 17  # a float has no more
ORDINARY = 4.0  # in training errors; a row within this is not the one that the fit left out


def rounded(model: Model, digits: int, X: Any, y: Any, sample_weight: Any, groups: Any) -> Model:
    """See `Model.rounded`."""
    if not isinstance(digits, Integral) or digits < 1:
        raise ValueError(f"digits must be a whole number from 1 up, not {digits!r}")
    digits, fit = min(int(digits), MOST_DIGITS), model.fit
    loss, data, outliers = Loss(), _table(model, X, y, sample_weight, groups), tuple[int, ...]()
    if fit is not None:
        loss, (data, outliers) = fit.loss, _as_fitted(model, fit, data)
    data.refuse(model.evaluate(data.columns)[1])
    if loss.log:
        data.require_positive_target()
    errors_of(model, data, loss, model.unchecked(data.columns, len(data)))
    sample = draw(data, explore([model], data)[1], model.n_parameters)
    rows = replace(sample.data, weights=sample.weights * sample.copies)
    start = _round_constants(model, digits, rows, loss)
    free = [p.name for p in start.parameters if p.free]
    choices = [_round_in_turn(start, digits, sample, rows, loss), _hold(start, free, digits, rows, loss)]
    best = min(choices, key=lambda choice: total_loss(choice, rows, loss))
    if not np.isfinite(total_loss(best, data, loss)):
        raise ValueError(f"with {digits} digits the formula is undefined for some rows; allow more")
    result = replace(start, parameters=tuple(replace(p, value=best.named[p.name].value) for p in start.parameters))
    return assess([result], data, loss, fit.method if fit else "form", outliers, fit.tried if fit else 0)[0]


def _round_in_turn(model: Model, digits: int, sample: Sample, rows: Data, loss: Loss) -> Model:
    """The numbers whose last digit matters most go first, while there are still others to make up for them."""
    at_once = -(-model.n_parameters // MOST_REFITS)
    while (free := [p for p in model.parameters if p.free]) and np.isfinite(total_loss(model, rows, loss)):
        model = refit(model, rows, loss)
        steps = [10.0 ** np.floor(np.log10(abs(model.named[p.name].value) or 1e-300)) for p in free]
        order = np.argsort(-Tangent.at(model, sample, loss).lengths * steps, kind="stable")
        model = _hold(model, [free[index].name for index in order[:at_once]], digits, rows, loss)
    return model


def _hold(model: Model, names: list[str], digits: int, rows: Data, loss: Loss) -> Model:
    """Hold each of these parameters at the nearest short number that keeps its bounds and the formula defined."""
    for name in names:
        parameter = model.named[name]
        if not (values := [value for value in _neighbours(parameter.value, digits) if parameter.allows(value)]):
            raise ValueError(f"no number of {digits} digits lies within the bounds of {name} ({parameter.role})")
        held = tuple(replace(p, free=False) if p is parameter else p for p in model.parameters)
        model = _first_defined([replace(model, parameters=held).changed({name: v}) for v in values], rows, loss)
    return model


def _round_constants(model: Model, digits: int, rows: Data, loss: Loss) -> Model:
    """Round the numbers that no refit moves. Simple fractions stay, and so do whole exponents."""
    powers = (node.args[1] for node in walk(model.body) if isinstance(node, Apply) and node.op == "pow")
    exponents = {leaf for power in powers if not columns_in(power) for leaf in walk(power)}

    def stays(leaf: Expression, value: float) -> bool:
        simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
        small = abs(simple.numerator) <= LARGEST_DENOMINATOR and simple.denominator not in (1, 5, 10)
        return float(simple) == value and (small or (leaf in exponents and simple.denominator not in (5, 10)))

    for leaf in dict.fromkeys(node for node in walk(model.body) if isinstance(node, Number)):
        if not stays(leaf, leaf.number) and leaf.number not in (values := _neighbours(leaf.number, digits)):
            bodies = [_substitute(model.body, leaf, Number(value)) for value in values]
            model = _first_defined([replace(model, body=body) for body in bodies], rows, loss)
    held = [p.name for p in model.parameters if not (p.free or p.pinned or stays(Symbol(p.name), p.value))]
    return _hold(model, held, digits, rows, loss)


def _neighbours(value: float, digits: int) -> list[float]:
    """The numbers of this many digits on either side, the nearer first."""
    ends = {float(Context(digits, way).create_decimal(repr(float(value)))) for way in (ROUND_FLOOR, ROUND_CEILING)}
    return sorted(ends, key=lambda end: (abs(end - value), end))


def _first_defined(models: list[Model], rows: Data, loss: Loss) -> Model:
    return next((model for model in models if np.isfinite(total_loss(model, rows, loss))), models[0])


def _substitute(node: Expression, old: Expression, new: Expression) -> Expression:
    if isinstance(node, Apply):
        return Apply(node.op, tuple(_substitute(arg, old, new) for arg in node.args))
    return new if node == old else node


def _table(model: Model, X: Any, y: Any, sample_weight: Any, groups: Any) -> Data:
    """The user's rows, matched to the model's columns as `predict` matches them.

    Unused columns come too where they are sound, since they tell repeated rows from distinct ones.
    """
    columns, rows = select(X, model.inputs, model.used)
    for column in model.used:
        if column.levels is None:  # a level may be unknown because its only rows were left out
            refuse(unusable(columns[column.name], column))
    with suppress(ValueError):
        every = select(X, model.inputs, model.inputs)[0]
        columns = {c.name: every[c.name] for c in model.inputs if c.name in columns or not unusable(every[c.name], c)}
    return with_target(columns, rows, y, sample_weight, groups)


def _as_fitted(model: Model, fit: Fit, data: Data) -> tuple[Data, tuple[int, ...]]:
    """The table without the rows that the fit left out, and their positions."""
    if fit.weighted_noise is not None and data.weights is None:
        raise ValueError("this model was fitted with sample_weight, so its rounding needs the same weights")
    if fit.groups is not None and data.groups is None:
        raise ValueError("this model was fitted with groups, so its rounding needs the same groups")
    positions = data.position(slice(None))
    wild = np.isin(positions, fit.outliers)
    if len(data) != fit.rows + len(fit.outliers):
        # The user may have taken them out already, or the model was judged on a sample. So the errors decide.
        with np.errstate(all="ignore"):
            errors = fit.loss.scale(data.y) - fit.loss.scale(model.evaluate(data.columns)[0])
            wild &= ~(np.abs(errors) * root_weights(data) <= ORDINARY * fit.training_error)
    return (data.take(~wild) if wild.any() else data), tuple(positions[wild].tolist())
