"""A formula as text, in Python's notation. Every number is printed in full, so the text is the model."""

import keyword
from collections.abc import Mapping
from fractions import Fraction

from fewterms.model.expression import Apply, Column, Expression, Level, Number, Symbol
from fewterms.model.operations import OPERATIONS
from fewterms.model.parts import Parameter

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece of text binds
LARGEST_DENOMINATOR = 12


def number(value: float) -> str:
    """The shortest text that reads back as this number."""
    text = repr(float(value)).removesuffix(".0")
    if abs(value) >= 1e6:
        scientific = next(t for digits in range(17) if float(t := f"{value:.{digits}e}") == value)
        text = scientific if len(scientific) <= len(text) + 2 else text
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def name(column: str) -> str:
    """A column's name, in backticks unless it can be read as nothing else."""
    if column.isidentifier() and not keyword.iskeyword(column) and column not in OPERATIONS:
        return column
    return _quoted(column)


def _level(level: str) -> str:
    bare = level and level == level.strip() and level.isprintable() and not {*level} & {*"[]`"}
    return level if bare else _quoted(level)


def _quoted(text: str) -> str:
    return "`" + printable(text).replace("`", "``") + "`"


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it stays text on a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def fraction(node: Expression, parameters: Mapping[str, Parameter]) -> Fraction | None:
    """The simple fraction that a parameter is held at, if it is one."""
    if isinstance(node, Symbol) and not (parameter := parameters[node.parameter]).free:
        simple = Fraction(parameter.value).limit_denominator(LARGEST_DENOMINATOR)
        return simple if float(simple) == parameter.value and simple.denominator not in (5, 10) else None
    return None


def _divides(factors: str) -> bool:
    return factors.startswith("/")


def write(expression: Expression, parameters: Mapping[str, Parameter], *, symbolic: bool = False) -> str:
    """The text of an expression; `symbolic` shows the names of free parameters in place of their values."""

    def within(node: Expression, binding: int) -> str:
        text, own = piece(node)
        return text if own >= binding else f"({text})"

    def piece(node: Expression) -> tuple[str, int]:
        match node:
            case Column(column):
                return name(column), ATOM
            case Level(column, level):
                return f"[{name(column)} = {_level(level)}]", ATOM
            case Symbol(parameter) if symbolic and parameters[parameter].free:
                return name(parameter), ATOM
            case Symbol(parameter):
                return piece(Number(parameters[parameter].value))
            case Number(value):
                return number(value), ATOM if value >= 0 else PRODUCT
            case Apply("add" | "sub" as op, (first, *rest)):
                return within(first, SUM) + "".join(summand(within(arg, PRODUCT), op) for arg in rest), SUM
            case Apply("mul", (first, *rest)):
                lead, others = within(first, PRODUCT), "".join(sorted(map(factor, rest), key=_divides))
                unsaid = lead in ("1", "-1") and not _divides(others)
                return lead[:-1] + others[1:] if unsaid else lead + others, PRODUCT
            case Apply("div", (top, bottom)):
                return f"{within(top, PRODUCT)}/{within(bottom, POWER)}", PRODUCT
            case Apply("neg", (arg,)):
                text = within(arg, PRODUCT)
                return text[1:] if text.startswith("-") else f"-{text}", PRODUCT
            case Apply("pow", (base, exponent)):
                simple = fraction(exponent, parameters)
                if simple is not None and simple.denominator > 1:
                    return f"{within(base, ATOM)}**({simple})", POWER
                return f"{within(base, ATOM)}**{within(exponent, ATOM)}", POWER
            case _:
                return f"{node.op}({', '.join(within(arg, SUM) for arg in node.args)})", ATOM

    def summand(text: str, op: str) -> str:
        return f" {'-' if text.startswith('-') != (op == 'sub') else '+'} {text.removeprefix('-')}"

    def factor(node: Expression) -> str:
        if isinstance(node, Apply) and node.op == "pow" and fraction(node.args[1], parameters) == -1:
            return "/" + within(node.args[0], POWER)
        return "*" + within(node, POWER)

    return within(expression, SUM)
