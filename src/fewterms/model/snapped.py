"""How well the data fix the exponents that a search snapped to simple numbers, an unwritten 1 among them."""

from dataclasses import replace

import numpy as np

from fewterms.model.expression import Apply, Column, Expression, Number, Symbol, columns_in, product, summands, total
from fewterms.model.fit import Snapped
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.parts import Parameter
from fewterms.model.sample import Sample
from fewterms.model.tangent import Tangent, standard_errors


def snapped(model: Model, sample: Sample, loss: Loss) -> tuple[Snapped, ...]:
    """Free them all together, and take one step of the linearised fit. A snap is small, so one step is enough."""
    freed, exponents = _freed(model)
    if not exponents:
        return ()
    tangent = Tangent.at(freed, sample, loss)
    move = tangent.basis @ (sample.copies * tangent.pulls(tangent.errors, loss))
    steps, errors = tangent.root[:, : tangent.rank] @ move, tangent.errors - move @ tangent.basis
    *_, covariance = tangent.hold_out(errors, tangent.pulls(errors, loss))
    # A step that was found on a sample is only as sure as the sample.
    doubts, found = standard_errors(covariance) * np.sqrt(sample.copies.max()), []
    for p in exponents:
        index = tangent.names.index(p.name)
        if p.name not in covariance.undetermined and np.isfinite(steps[index] + doubts[index]):
            found.append(Snapped(p.role, p.value, p.value + steps.item(index), doubts.item(index), covariance.freedom))
        elif tangent.lengths[index]:  # a power of a column of zeros and ones has no exponent to speak of
            found.append(Snapped(p.role, p.value))
    return tuple(found)


def _freed(model: Model) -> tuple[Model, list[Parameter]]:
    """The formula with those exponents as free parameters, and they. Whatever is at a bound stays there."""
    bases = {column.name for column in model.used if column.low is not None and column.low >= 0}
    exponents: list[Parameter] = []

    def within(part: Expression, place: str) -> Expression:
        match part:
            case Apply("mul", factors):
                return product(loosened(factor, place) for factor in factors)
            case Apply("div", (top, Apply("add", (first, second)))):  # the factors of `first` stand on top too
                own = _factors(top)[: -len(_factors(first)) or None]
                shared = [loosened(factor, f"the divisor of {place}") for factor in _factors(first)]
                top = product([*(loosened(factor, place) for factor in own), *shared])
                return top / (product(shared) + within(second, f"the divisor of {place}"))
        return part

    def loosened(factor: Expression, place: str) -> Expression:
        match factor:
            case Apply("pow", (base, Symbol(name))) if bases.issuperset(columns_in(base)):
                if not (p := model.named[name]).free and not p.pinned:
                    exponents.append(replace(p, free=True))
            case Column(column) | Apply("div", (Column(column), Number())) if column in bases:
                role = f"exponent of {column} in {place}"
                exponents.append(Parameter(role, 1.0, role))
                return factor ** Symbol(role)
        return factor

    parts, term = summands(model.body), 0
    for index, part in enumerate(parts):
        term += bool(columns_in(part))
        parts[index] = within(part, f"term {term}")
    parameters = {p.name: replace(p, free=p.free and p.value not in (p.low, p.high)) for p in model.parameters}
    parameters |= {p.name: p for p in exponents}
    return replace(model, body=total(parts), parameters=tuple(parameters.values())), exponents


def _factors(node: Expression) -> tuple[Expression, ...]:
    return node.args if isinstance(node, Apply) and node.op == "mul" else () if node == Number(1) else (node,)
