"""Read a form into a tree of plain data. Nothing in the text is ever executed.

form    = [name "="] sum {";" clause}
sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = {"+" | "-"} atom ["**" signed]
atom    = number | name | "[" column "=" level "]" | [function] "(" sum ")"
clause  = constant ["=" number] | [number "<"] constant ["<" number], or the same with ">"
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

from fewterms.form.names import checked_columns, sections
from fewterms.form.tokens import Token, tokens
from fewterms.model import Apply, Column, Expression, Input, Level, Model, Number, Parameter, Symbol, call, total
from fewterms.model.expression import depth, walk
from fewterms.model.operations import OPERATIONS
from fewterms.model.text import name as written

MOST_DEPTH = 40
MOST_CONSTANTS = 60

_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_FUNCTIONS = [op for op, row in OPERATIONS.items() if len(row.partials) == 1 and op != "neg"]
_DERIVED: dict[str, Callable[[Expression], Expression]] = {"log2": lambda x: call("log", x) / call("log", 2)}
_CLOSERS = {"(": ")", "[": "]"}


def parse(text: str, inputs: Sequence[Input], target: str) -> Model:
    """A form as a `Model` whose parameters hold their bounds, and their starting values or NaN."""
    left, body, clauses = sections(tokens(text, inputs))
    if len(body) == 1:
        raise ValueError("the form is empty; write a formula such as 'a*x**b'")
    columns = {column.name: column for column in inputs}
    _check_left(left, columns, target)
    if target not in columns and any(token[:2] in (("word", target), ("quoted", target)) for token in body):
        raise ValueError(f"{target!r} is what the form predicts, so it cannot stand in the formula")
    checked_columns(text, body, clauses, list(columns))
    expression = _Reader(body, columns).whole()
    names = dict.fromkeys(node.parameter for node in walk(expression) if isinstance(node, Symbol))
    if len(names) > MOST_CONSTANTS:
        raise ValueError(f"the form has {len(names)} constants, and the limit is {MOST_CONSTANTS}")
    parameters = {name: Parameter(name, math.nan) for name in names}
    for clause in clauses:
        _Reader(clause, columns).amend(parameters)
    return Model(target, tuple(inputs), expression, tuple(map(_settled, parameters.values())))


def _check_left(left: list[Token], columns: dict[str, Input], target: str) -> None:
    if len(left) > 1 or (left and left[0].kind not in ("word", "quoted")):
        raise ValueError(
            "only the target's name can stand left of '=' in a form, and starting values follow a semicolon. "
            "Write log(y) = ... as y = exp(...), with the loss 'log'"
        )
    if left and left[0].text in columns and left[0].text != target:
        raise ValueError(f"the form gives {left[0].text!r}, which is an input; the target is {target!r}")


def _settled(parameter: Parameter) -> Parameter:
    low, high = parameter.bounds
    if low > high:
        raise ValueError(f"the bounds of {parameter.name!r} contradict each other: above {low:g} and below {high:g}")
    if parameter.value < low or parameter.value > high:
        raise ValueError(f"{parameter.name!r} starts at {parameter.value:g}, outside its bounds")
    return replace(parameter, value=low, free=False) if low == high else parameter


def _negated(node: Expression) -> Expression:
    return Number(-node.number) if isinstance(node, Number) else -node


class _Reader:
    """Recursive descent: a method for each rule of the grammar."""

    def __init__(self, found: list[Token], columns: dict[str, Input]) -> None:
        self.ahead, self.columns, self.depth = found[::-1], columns, 0

    def take(self, *signs: str) -> str | None:
        """The next token's text, if it is one of these signs."""
        return self.ahead.pop().text if self.ahead[-1].kind == "sign" and self.ahead[-1].text in signs else None

    def expected(self, what: str) -> NoReturn:
        token = self.ahead[-1]
        if token.kind == "end":
            raise ValueError(f"the form ends at character {token.at}, where {what} should come")
        raise ValueError(f"the form has {token.text!r} at character {token.at + 1}, where {what} should come")

    def whole(self) -> Expression:
        expression = self.sum()
        if self.ahead[-1].kind != "end":
            self.expected("an operator such as *")
        self.limit(depth(expression))
        return expression

    def limit(self, nesting: int) -> None:
        if nesting > MOST_DEPTH:
            raise ValueError(f"the form is nested more than {MOST_DEPTH} deep, which is the limit")

    def sum(self) -> Expression:
        parts = [self.product()]
        while sign := self.take("+", "-"):
            parts.append(self.product() if sign == "+" else _negated(self.product()))
        return total(parts)

    def product(self) -> Expression:
        node = self.signed()
        while sign := self.take("*", "/"):
            node = call("mul" if sign == "*" else "div", node, self.signed())
        return node

    def signed(self) -> Expression:
        self.depth += 1
        self.limit(self.depth)
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        node = self.atom()
        if raised := self.take("²", "³"):
            node = node ** int(raised.translate(str.maketrans("²³", "23")))
        elif self.take("**"):
            node = call("exp", self.signed()) if node == Symbol("e") else node ** self.signed()
        self.depth -= 1
        return _negated(node) if negative else node

    def atom(self) -> Expression:
        if opener := self.take(*_CLOSERS):
            return self.closed(opener)
        if self.ahead[-1].kind in ("sign", "end"):
            self.expected("a number, a name or a bracket")
        token = self.ahead.pop()
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                raise ValueError(f"the number at character {token.at + 1} of the form is too large")
            return Number(float(token.text))
        if token.kind == "word" and (opener := self.take(*_CLOSERS)):
            return self.function(token.text, opener)
        return self.column(token) if token.text in self.columns else self.constant(token.text)

    def closed(self, opener: str) -> Expression:
        node = self.sum()
        if not self.take(_CLOSERS[opener]):
            self.expected(f"an operator or {_CLOSERS[opener]!r}")
        return node

    def function(self, word: str, opener: str) -> Expression:
        if word == "LOG":
            raise ValueError("LOG is to base 10 in a spreadsheet and natural elsewhere; write ln or log10")
        op = _ALIASES.get(word.lower(), word.lower())
        if op in _DERIVED:
            return _DERIVED[op](self.closed(opener))
        if op in _FUNCTIONS:
            return call(op, self.closed(opener))
        raise ValueError(
            f"{word!r} in the form is not a function. For a product write {written(word)}*(...); "
            f"the functions are {', '.join(sorted([*_FUNCTIONS, *_DERIVED, 'ln']))}"
        )

    def column(self, token: Token) -> Expression:
        name, levels = token.text, self.columns[token.text].levels
        if levels is None and token.kind == "level":
            raise ValueError(
                f"column {name!r} holds numbers, not categories, so [{written(name)} = ...] cannot be used"
            )
        if levels is None:
            return Column(name)
        if token.kind != "level":
            raise ValueError(f"column {name!r} holds categories; name one, as in [{written(name)} = level]")
        if token.level not in levels:
            raise ValueError(f"column {name!r} has no level {token.level!r}; it has {str(levels[:12])[1:-1]}")
        return Level(name, token.level)

    def constant(self, word: str) -> Expression:
        if word in ("pi", "π"):
            return Number(math.pi)
        if not word.isidentifier() or word in _FUNCTIONS or word in _ALIASES:
            raise ValueError(f"{word!r} in the form cannot be the name of a constant; a function needs brackets")
        return Symbol(word)

    def amend(self, parameters: dict[str, Parameter]) -> None:
        """Read a clause into the parameter that it speaks of."""
        number = None if self.ahead[-1].kind == "word" and self.ahead[-1].text != "pi" else self.number()
        before = None if number is None else self.take("<", ">") or self.expected("< or >")
        token = self.ahead[-1]
        if token.kind != "word":
            self.expected("the name of a constant")
        if token.text not in parameters:
            known = ", ".join(parameters) or "none"
            raise ValueError(f"{token.text!r} follows a semicolon but is not a constant of the form, which has {known}")
        self.ahead.pop()
        settings = [] if number is None else [("low" if before == "<" else "high", number)]
        if after := self.take("=", "<", ">"):
            settings.append(({"=": "value", "<": "high", ">": "low"}[after], self.number()))
        if self.ahead[-1].kind != "end":
            self.expected("a semicolon")
        for field, value in settings:
            parameter = parameters[token.text]
            if (given := getattr(parameter, field)) is not None and not math.isnan(given):
                what = {"value": "starting values", "low": "lower bounds", "high": "upper bounds"}[field]
                raise ValueError(f"the form gives {token.text!r} two {what}")
            parameters[token.text] = replace(parameter, **{field: value})  # type: ignore[arg-type]

    def number(self) -> float:
        """A number, or arithmetic on numbers such as ``1/3``."""
        at, expression = self.ahead[-1].at, self.sum()
        self.limit(depth(expression))
        plain = all(isinstance(node, Number | Apply) for node in walk(expression))
        if plain and math.isfinite(value := Model("", (), expression, ()).evaluate({})[0][0]):
            return float(value)
        raise ValueError(f"a starting value or a bound must be a finite number, unlike that at character {at + 1}")
