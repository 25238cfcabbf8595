"""A SymPy expression as infix arithmetic, in the model's own order so that it rounds as the model does.

SymPy's own code printers sort the terms, round the numbers and have no notion of a statement that is too long.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy

from fewterms.export.symbolic import LARGEST_WHOLE, Reference, as_call, as_level, is_inverse
from fewterms.model import Column, Level
from fewterms.model.text import ATOM, POWER, PRODUCT, SUM

MAY_BREAK, NEXT_TERM = "\x01", "\x02"  # marks for the layout; users' control characters are always spelled out
LONGEST = 3000  # two such pieces fit in an Excel cell's 8,192 characters and in Fortran's 255 continuation lines
DEEPEST = 20  # R parses brackets 50 deep and Excel 64, and one function may open two


@dataclass(frozen=True)
class Arithmetic:
    """How a language writes numbers and operations. Templates are for `str.format`."""

    number: Callable[[float], str]
    power: str
    functions: Mapping[str, str]
    function: str = "{name}({0})"  # for the operations that `functions` does not list
    whole_power: str | None = None  # where a whole exponent is written another way, as an integer
    plus: str = " + "
    minus: str = " - "
    times: str = "*"
    over: str = "/"
    minus_binds_tightly: bool = False  # Excel reads -x^2 as (-x)^2


class Piece(NamedTuple):
    text: str
    binding: int = ATOM
    depth: int = 0


class Printer:
    """Writes expressions. A piece that is too long or too deep goes to `store`, which returns a name for it."""

    def __init__(self, syntax: Arithmetic, names: Mapping[Column | Level, str], store: Callable[[str], str]) -> None:
        self.syntax, self.names, self.store = syntax, names, store
        self._sums = 0  # how many sums enclose the node being written

    def write(self, expression: sympy.Expr) -> str:
        return self._piece(expression).text

    def total(self, texts: Iterable[str]) -> str:
        """The sum of some operands that are written already."""
        return self._chain([(MAY_BREAK + self.syntax.plus, Piece(text)) for text in texts], SUM).text

    def _piece(self, node: sympy.Expr) -> Piece:
        if node.is_Symbol:
            return Piece(self.names[Column(node.name)])
        if node.is_Rational and node.q > 1:
            return Piece(self.syntax.number(node.p) + self.syntax.over + self.syntax.number(node.q), PRODUCT)
        if isinstance(node, Reference):
            return self._piece(node.args[0])
        if node.is_Number:
            text = self.syntax.number(float(node))
            return Piece(text, PRODUCT if text.startswith("-") else ATOM)
        if node.is_Add:
            return self._sum(node.args)
        if node.is_Mul or is_inverse(node):
            return self._product(*sympy.Mul.make_args(node))
        if node.is_Pow and node.exp is not sympy.S.Half:
            return self._power(node.base, node.exp)
        if (level := as_level(node)) is not None:
            return Piece(self.names[level])
        return self._call(*as_call(node))

    def _operand(self, node: sympy.Expr, binding: int, copies: int = 1) -> Piece:
        text, own, depth = self._piece(node)
        if len(text) * copies > LONGEST or depth >= DEEPEST:
            return Piece(self.store(text))
        return Piece(text, own, depth) if own >= binding else Piece(f"({text})", ATOM, depth)

    def _chain(self, links: list[tuple[str, Piece]], binding: int) -> Piece:
        """Operands from left to right, each after its operator. The first operator is not written."""
        text = links[0][1].text
        for operator, piece in links[1:]:
            text = (self.store(text) if len(text) + len(piece.text) > LONGEST else text) + operator + piece.text
        return Piece(text, binding, 1 + max(piece.depth for _, piece in links))

    def _sum(self, terms: tuple[sympy.Expr, ...]) -> Piece:
        self._sums += 1
        first, *rest = (self._operand(term, PRODUCT) for term in terms)
        self._sums -= 1
        mark = MAY_BREAK if self._sums else NEXT_TERM
        links = [
            (mark + self.syntax.minus, piece._replace(text=piece.text[1:]))
            if piece.text.startswith("-")
            else (mark + self.syntax.plus, piece)
            for piece in rest
        ]
        return self._chain([("", first), *links], SUM)

    def _product(self, first: sympy.Expr, *rest: sympy.Expr) -> Piece:
        if is_inverse(first):
            first, rest = sympy.S.One, (first, *rest)
        links = [
            (MAY_BREAK + self.syntax.over, self._operand(factor.base, POWER))
            if is_inverse(factor)
            else (MAY_BREAK + self.syntax.times, self._operand(factor, POWER))
            for factor in rest
        ]
        if first is sympy.S.NegativeOne and not is_inverse(rest[0]):
            piece = links.pop(0)[1]
            bare = piece.binding == ATOM or not self.syntax.minus_binds_tightly
            lead = piece._replace(text=f"-{piece.text}" if bare else f"-({piece.text})")
        else:
            lead = self._operand(first, PRODUCT)
        return self._chain([("", lead), *links], PRODUCT)

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Piece:
        whole = self.syntax.whole_power if exponent.is_Number and _is_whole(float(exponent)) else None
        template = whole or self.syntax.power
        is_call = template.endswith(")")
        left, right = (self._operand(node, SUM if is_call else ATOM) for node in (base, exponent))
        power = right.text if whole is None else f"({int(exponent)})" if exponent < 0 else str(int(exponent))
        text = template.format(left.text, MAY_BREAK + power)
        return Piece(text, ATOM if is_call else POWER, 1 + max(left.depth, right.depth))

    def _call(self, name: str, argument: sympy.Expr) -> Piece:
        template = self.syntax.functions.get(name, self.syntax.function)
        copies = template.count("{0}")
        inner = self._operand(argument, SUM if copies == 1 else ATOM, copies)
        return Piece(template.format(MAY_BREAK + inner.text, name=name), ATOM, inner.depth + copies)


def _is_whole(value: float) -> bool:
    return value.is_integer() and abs(value) < LARGEST_WHOLE
