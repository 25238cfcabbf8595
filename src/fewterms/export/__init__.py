"""A model in other languages. Each export is written from the one SymPy expression."""

from collections.abc import Callable

import sympy

from fewterms.export import excel, languages, typeset
from fewterms.export.symbolic import to_sympy
from fewterms.model import Model

__all__ = ["LANGUAGES", "export", "to_sympy"]

LANGUAGES: dict[str, Callable[[Model, sympy.Expr], str]] = {
    **{name: language.write for name, language in languages.PROGRAMMING.items()},
    "excel": excel.write,
    "latex": typeset.latex,
}


def export(model: Model, language: str) -> str:
    """The formula in one of `LANGUAGES`.

    A programming language gets the source of ``predict``, with one argument for each column that the formula
    uses, in table order. Excel gets a cell formula, and LaTeX an equation with no delimiters.

    Examples
    --------
    >>> from fewterms.model import Column, Input, Parameter, Symbol
    >>> model = Model("A", (Input("r"),), Symbol("b") * Column("r") ** 2, (Parameter("b", 3.14),))
    >>> print(export(model, "excel"))
    =IF(COUNT(A2)=1,3.14*A2^2,NA())+N("A2: r")
    """
    if (write := LANGUAGES.get(str(language).lower())) is None:
        raise ValueError(f"there is no export to {language!r}; the languages are {', '.join(LANGUAGES)}")
    return write(model, to_sympy(model))
