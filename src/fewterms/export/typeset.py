"""A SymPy expression as typeset mathematics, with its terms in the model's order and its numbers in full."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import sympy

from fewterms.export.names import Names
from fewterms.export.notations import GREEK, LATEX, MATHML, Notation
from fewterms.export.symbolic import Reference, as_call, as_level, is_inverse, negative
from fewterms.model import Model
from fewterms.model.text import ATOM, POWER, PRODUCT, SUM, number, printable

WIDEST = 90  # characters of the plain formula that fill about one line of a page
MOST_ABOVE = 3  # factors over one fraction bar, which no line can break
FUNCTIONS = {"log": "ln", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}


def latex(model: Model, expression: sympy.Expr) -> str:
    """An equation with no delimiters. A long one has a line for each term."""
    equations = _Typesetter(LATEX, model).equations(expression)
    if len(equations) == 1 and len(str(model)) <= WIDEST:
        return "".join(equations[0])
    lines = [f"{left} &" + " \\\\\n&\\quad".join(terms) for left, *terms in equations]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def mathml(model: Model, expression: sympy.Expr) -> list[list[str]]:
    """Equations, each as a row of terms. A browser breaks no line within a ``math`` element, so a term is several."""
    equations = _Typesetter(MATHML, model).equations(expression)
    return [
        [f"<span>{''.join(_factors(term))}</span>" for term in (left + first, *rest)]
        for left, first, *rest in equations
    ]


def _factors(term: str) -> Iterator[str]:
    """A ``math`` element for each factor that stands in no bracket, fraction, exponent or root."""
    parts, depth = [], 0
    for part in re.split(f"(?={MATHML.space})", term):
        parts.append(part)
        depth += len(re.findall("<m(row|sqrt)>", part)) - len(re.findall("</m(row|sqrt)>", part))
        if depth == 0:
            yield f'<math displaystyle="true">{"".join(parts)}</math>'
            parts = []


def _is_negative(node: sympy.Expr) -> bool:
    lead = node.args[0] if node.is_Mul else node
    return bool(lead.is_Number and lead < 0)


def _is_one(node: sympy.Expr) -> bool:
    return bool(node.is_Number and float(node) == 1)


def _shape(name: str) -> tuple[str, str] | None:
    """The letter and the subscript of a name such as ``x``, ``theta1`` or ``T_in``."""
    found = re.fullmatch(r"([^\W\d_]+)(?:(\d+)|_([^\W_]+))?", name)
    if found is None or len(letter := GREEK.get(found[1], found[1])) > 1:
        return None
    return letter, found[2] or found[3] or ""


class _Typesetter:
    def __init__(self, notation: Notation, model: Model) -> None:
        self.to, self.model = notation, model
        self.names = {model.target, *(column.name for column in model.used)}
        self.shapes = Counter(map(_shape, self.names))

    def equations(self, expression: sympy.Expr) -> list[list[str]]:
        """Each is a left side and its terms. A long sum inside the outer function gets an equation of its own."""
        inner = expression
        while not inner.is_Add and len(parts := [arg for arg in inner.args if not arg.is_Number]) == 1:
            inner = parts[0]
        if inner is expression or not inner.is_Add or len(str(self.model)) <= WIDEST:
            return [self._equation(self.model.target, expression)]
        name = Names(self.names).claim("s")
        self.shapes[_shape(name)] += 1
        with sympy.evaluate(False):
            outer = expression.xreplace({inner: sympy.Symbol(name)})
        return [self._equation(self.model.target, outer), self._equation(name, inner)]

    def _equation(self, name: str, expression: sympy.Expr) -> list[str]:
        first, *rest = self._terms(sympy.Add.make_args(expression))
        return [self._name(name), self.to.equals + first, *rest]

    def _terms(self, terms: Iterable[sympy.Expr]) -> list[str]:
        first, *rest = terms
        return [self._within(first, SUM)] + [
            self.to.minus + self._within(negative(term), PRODUCT)
            if _is_negative(term)
            else self.to.plus + self._within(term, PRODUCT)
            for term in rest
        ]

    def _within(self, node: sympy.Expr, binding: int) -> str:
        text, own = self._piece(node)
        return text if own >= binding else self.to.brackets(text)

    def _piece(self, node: sympy.Expr) -> tuple[str, int]:
        if node.is_Symbol:
            return self._name(node.name), ATOM
        if _is_negative(node):
            return self.to.negative % self._within(negative(node), PRODUCT), SUM
        if node.is_Rational and node.q > 1:
            return self.to.fraction % (self.to.number % node.p, self.to.number % node.q), POWER
        if isinstance(node, Reference):
            return self._piece(node.args[0])
        if node.is_Number:
            return self._number(float(node))
        if node.is_Add:
            return "".join(self._terms(node.args)), SUM
        if node.is_Mul or is_inverse(node):
            return self._product(sympy.Mul.make_args(node))
        if node.is_Pow and node.exp is not sympy.S.Half:
            return self.to.power % (self._within(node.base, ATOM), self._exponent(node.exp)), POWER
        if (level := as_level(node)) is not None:
            test = self._name(level.column) + self.to.equals + self.to.word(printable(level.level))
            return self.to.square_brackets % test, ATOM
        return self._call(*as_call(node))

    def _name(self, name: str) -> str:
        shape = _shape(name)
        if shape is None or (self.shapes[shape] > 1 and len(name) > 1):
            # Quotes keep a name such as "a+b" or "450" from reading as mathematics.
            return self.to.word(name if name.isidentifier() else f"“{printable(name)}”")
        letter, index = shape
        return self.to.subscript % (self.to.letter(letter), self.to.word(index)) if index else self.to.letter(letter)

    def _number(self, value: float) -> tuple[str, int]:
        digits, _, power = number(value).partition("e")
        if not power:
            return self.to.number % digits, ATOM
        scale = self.to.power % (self.to.number % 10, self._exponent(sympy.Integer(power)))
        return self.to.number % digits + self.to.cross + scale, PRODUCT

    def _exponent(self, node: sympy.Expr) -> str:
        if node.is_Rational and node.q > 1:
            text = self.to.number % f"{abs(node.p)}/{node.q}"
            return self.to.negative % text if node < 0 else text
        return self._within(node, SUM)

    def _product(self, factors: tuple[sympy.Expr, ...]) -> tuple[str, int]:
        top = [factor for factor in factors if not is_inverse(factor) and not _is_one(factor)] or [sympy.S.One]
        bottom = [factor.base for factor in factors if is_inverse(factor)]
        if not bottom:
            return self._piece(top[0]) if len(top) == 1 else (self._row(top), PRODUCT)
        if len(top) > MOST_ABOVE:
            *inverses, last = filter(is_inverse, factors)
            if last.base.is_Add and top[-1] in sympy.Mul.make_args(last.base.args[0]):  # x/(x + d) is read as one
                last = sympy.Mul(top.pop(), last, evaluate=False)
            return self._row([*top, *inverses, last]), PRODUCT
        return self.to.fraction % (self._row(top), self._row(bottom)), POWER

    def _row(self, factors: list[sympy.Expr]) -> str:
        """Factors side by side, with a dot before any that could run into a number: a digit or a fraction."""
        first, *rest = factors
        return self._within(first, PRODUCT if rest else SUM) + "".join(
            (self.to.dot if _starts_with_number(factor) or _is_fraction(factor) else self.to.space)
            + self._within(factor, PRODUCT)
            for factor in rest
        )

    def _call(self, name: str, argument: sympy.Expr) -> tuple[str, int]:
        inner = self._within(argument, SUM)
        match name:
            case "sqrt":
                return self.to.root % inner, POWER
            case "abs":
                return self.to.bars % inner, ATOM
            case "log10":
                log10 = self.to.subscript % (self.to.function % "log", self.to.number % 10)
                return log10 + self.to.brackets(inner), POWER
            case "xlogx":
                return self._within(argument, POWER) + self.to.space + self._applied("log", inner), PRODUCT
        return self._applied(name, inner), POWER

    def _applied(self, name: str, inner: str) -> str:
        return self.to.function % FUNCTIONS.get(name, name) + self.to.brackets(inner)


def _is_fraction(node: sympy.Expr) -> bool:
    return any(map(is_inverse, sympy.Mul.make_args(node)))


def _starts_with_number(node: sympy.Expr) -> bool:
    return bool(node.is_Number or ((node.is_Mul or node.is_Pow) and _starts_with_number(node.args[0])))
