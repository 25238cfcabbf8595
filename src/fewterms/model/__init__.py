"""The fitted formula as plain data: evaluate it, differentiate it, save it. Nothing here needs compiling."""

from fewterms.model.expression import Apply, Column, Expression, Level, Number, Symbol, call, product, total
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.parts import Input, Parameter

__all__ = [
    "Apply",
    "Column",
    "Expression",
    "Input",
    "Level",
    "Loss",
    "Model",
    "Number",
    "Parameter",
    "Symbol",
    "call",
    "product",
    "total",
]
