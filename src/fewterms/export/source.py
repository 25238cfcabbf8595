"""The source of a function ``predict`` in a programming language, from that language's templates."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import sympy

from fewterms.export.infix import MAY_BREAK, NEXT_TERM, Arithmetic, Printer
from fewterms.export.names import Names, remark
from fewterms.model import Column, Input, Level, Model
from fewterms.model.columns import is_number
from fewterms.model.operations import OPERATIONS

WIDTH = 96  # with a continuation mark and closing brackets, well within Fortran's 132 columns
MOST_TERM_LINES = 100  # then lines are filled, to stay within Fortran's 255 continuations
INDENT = "    "


@dataclass(frozen=True)
class Kind:
    """How a language handles an argument of numbers, or one of text. Templates are for `str.format`."""

    equals: str  # 1 if the argument is this value, and 0 if not
    parameter: str = "{name}"
    declare: str = ""
    prepare: str = ""


@dataclass(frozen=True)
class Language:
    """A programming language. Templates are for `str.format`."""

    arithmetic: Arithmetic
    string: Callable[[str], str]
    numbers: Kind
    text: Kind
    comment: str
    header: str
    footer: str
    assign: str
    result: str
    refuse: str  # stop, or give NaN, unless `count` is 1
    reserved: str  # patterns, between spaces, for the names that would break the code
    declare: str = ""
    preamble: str = ""
    no_parameters: str = ""
    continuation: str | None = ""  # what ends a line that goes on; None where only brackets can hold it open
    ignore_case: bool = False

    def write(self, model: Model, expression: sympy.Expr) -> str:
        return _Function(self, model).source(expression)


def holds_numbers(column: Input) -> bool:
    """Whether the argument is a number, as it is for categories such as 4, 6 and 8 cylinders."""
    return all(
        is_number(level) and level == repr(float(level)).removesuffix(".0") and level[-1].isdigit()
        for level in column.levels or ()
    )


class _Function:
    def __init__(self, language: Language, model: Model) -> None:
        self.language, self.model = language, model
        reserved = "|".join(["predict", *language.reserved.split(), *OPERATIONS])
        self.names = Names(reserved=reserved, ignore_case=language.ignore_case)
        self.arguments = self.names.claim_all([column.name for column in model.used])
        self.result = self.names.claim("y")
        self.leaves: dict[Column | Level, str] = {Column(column): name for column, name in self.arguments.items()}
        self.printer = Printer(language.arithmetic, self.leaves, self._store)
        self.parameters: list[str] = []
        self.declarations: list[str] = []
        self.statements: list[str] = []

    def source(self, expression: sympy.Expr) -> str:
        for column in self.model.used:
            self._receive(column)
        self._state(self.language.result, self.printer.write(expression), name=self.result)
        parameters = f", {MAY_BREAK}".join(self.parameters) or self.language.no_parameters
        header = self.language.header.format(parameters=parameters, result=self.result)
        body = "\n".join(filter(None, [*self.declarations, *self.statements]))
        lines = [*header.split("\n"), *(INDENT + line for line in body.split("\n")), self.language.footer]
        return (
            "\n".join([*self._comments(), self.language.preamble + "\n".join(map(self._wrapped, lines))]).rstrip()
            + "\n"
        )

    def _comments(self) -> list[str]:
        """The first two lines hold none of the user's text, since Python reads an encoding from them."""
        lines = ["A formula from fewterms.", "", f"Returns {remark(self.model.target)}."]
        for column in self.model.used:
            name = self.arguments[column.name]
            facts = [] if name == column.name else [remark(column.name)]
            if column.levels is not None:
                facts.append(f"a category, as {'a number' if holds_numbers(column) else 'text'}")
            elif column.low is not None and column.high is not None:
                facts.append(f"fitted from {column.low:.6g} to {column.high:.6g}")
            lines.append(f"  {name}: {', '.join(facts)}".removesuffix(": "))
        return [f"{self.language.comment} {line}".rstrip() for line in lines]

    def _receive(self, column: Input) -> None:
        """Take a column as an argument. A category becomes one indicator for each level, of which one must be 1."""
        name, numeric = self.arguments[column.name], holds_numbers(column)
        kind = self.language.numbers if numeric else self.language.text
        self.parameters.append(kind.parameter.format(name=name))
        self.declarations.append(kind.declare.format(name=name))
        self.statements.append(kind.prepare.format(name=name))
        if column.levels is None:
            return
        for level in column.levels:
            value = self.language.arithmetic.number(float(level)) if numeric else self.language.string(level)
            test = kind.equals.format(name, MAY_BREAK + value)
            self.leaves[Level(column.name, level)] = self._store(test, f"{name} is {level}")
        count = self.printer.total(self.leaves[Level(column.name, level)] for level in column.levels)
        message = f'{MAY_BREAK}"{name} has a level the fit never saw"'
        self.statements.append(
            self.language.refuse.format(count=self._store(count, f"{name} known"), message=message, result=self.result)
        )

    def _store(self, text: str, meaning: str = "part") -> str:
        name = self.names.claim(meaning)
        self.declarations.append(self.language.declare.format(name=name))
        self._state(self.language.assign, text, name)
        return name

    def _state(self, template: str, value: str, name: str) -> None:
        statement = template.format(name=name, value=value)
        if self.language.continuation is None and "\n" in self._wrapped(INDENT + statement):
            statement = template.format(name=name, value=f"({value})")
        self.statements.append(statement)

    def _wrapped(self, statement: str) -> str:
        """A statement within the width: on one line if it fits, and otherwise with each term on a new one."""
        flat = statement.replace(MAY_BREAK, "").replace(NEXT_TERM, "")
        if len(flat) <= WIDTH:
            return flat
        first, *rest = re.split(f"(?=[{MAY_BREAK}{NEXT_TERM}])", statement)
        lines = [first]
        for part in rest:
            if part[0] == NEXT_TERM and len(lines) < MOST_TERM_LINES:
                lines.append(2 * INDENT + part[1:].lstrip())
            elif len(lines[-1]) + len(part) > WIDTH:
                lines.append(3 * INDENT + part[1:].lstrip())
            else:
                lines[-1] += part[1:]
        return f"{self.language.continuation or ''}\n".join(line.rstrip() for line in lines)
