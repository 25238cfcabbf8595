"""Which of a form's names are columns, and which of the others look like a column mistyped."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise

from fewterms.form.tokens import Token, tokens
from fewterms.model.parts import Input
from fewterms.model.text import name as written

NEAR = 0.75  # one wrong letter in four, or two that changed places
SHORTEST_NEAR = 4  # any two short names are nearly alike
MOST_LISTED = 12


def columns_named(text: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a form reads, in their own order.

    Raises
    ------
    ValueError
        If the form reads none of them, or has a name that looks like one of them mistyped.

    Examples
    --------
    >>> columns_named("Nu = a*Re^b * `wall ratio`^0.14", ["Nu", "Re", "Pr", "wall ratio"])
    ['Re', 'wall ratio']
    """
    names = list(names)
    _, body, clauses = sections(tokens(text, [Input(name) for name in names]))
    return checked_columns(text, body, clauses, names)


def sections(found: list[Token]) -> tuple[list[Token], list[Token], list[list[Token]]]:
    """What stands left of the equals sign, the formula, and each clause after a semicolon.

    The formula and the clauses each close with a token of the kind "end".
    """
    parts: list[list[Token]] = [[]]
    for token in found:
        closes = token.kind == "end" or token[:2] == ("sign", ";")
        parts[-1].append(token._replace(kind="end") if closes else token)
        parts += [[]] * closes
    first = parts[0]
    equals = next((index for index, token in enumerate(first) if token[:2] == ("sign", "=")), -1)
    return first[: max(equals, 0)], first[equals + 1 :], [part for part in parts[1:] if len(part) > 1]


def checked_columns(text: str, body: list[Token], clauses: list[list[Token]], names: Sequence[str]) -> list[str]:
    """The columns in a formula. A name that a clause mentions is meant as a constant, whatever it looks like."""
    pairs = pairwise(body)
    named = [t for t, after in pairs if t.kind in ("quoted", "level") or (t.kind == "word" and after.text != "(")]
    known, words = set(names), {token.text for token in named}
    declared = {token.text for clause in clauses for token in clause}
    used = [name for name in names if name in words]
    unused = [name for name in names if name not in words]
    for name in unused:
        _refuse_unquoted(text, name, [token for token in body if token.kind == "word" and token.text not in known])
    for kind, word in dict.fromkeys(token[:2] for token in named if token.text not in known):
        if kind != "word":
            raise ValueError(f"the form names the column {word!r}, which the table lacks. {_listing(word, names)}")
        if word not in declared and (meant := _mistyped(word, used, unused)):
            raise ValueError(
                f"{word!r} in the form is not a column, but {meant!r} is. Write {written(meant)}, "
                f"or add '; {written(word)}' to the form if it is a constant to fit"
            )
    if not used:
        raise ValueError(f"the form uses no column, so all of its names would be constants. {_listing('', names)}")
    return used


def _refuse_unquoted(text: str, name: str, constants: list[Token]) -> None:
    """A column such as ``flow-rate`` without its backticks would read as one constant less another."""
    if not name.isidentifier() and name.strip() and name in text:
        for token in constants:
            inside = name.find(token.text)
            if 0 <= inside <= token.at and name.strip() != token.text and text.startswith(name, token.at - inside):
                raise ValueError(f"the column {name!r} needs backticks in a form: {written(name)}")


def _mistyped(word: str, used: Collection[str], unused: Collection[str]) -> str | None:
    # Beside a column that the form does read, a*A and Temp - Temp0 are ordinary notation.
    alike = {_plain(name): name for name in [*(used if len(word) > 1 else ()), *unused]}
    if _plain(word) in alike:
        return alike[_plain(word)]
    others = {_plain(name): name for name in unused if len(name) >= SHORTEST_NEAR}
    near = get_close_matches(_plain(word), others, 1, NEAR) if len(word) >= SHORTEST_NEAR else []
    return others[near[0]] if near else None


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _listing(word: str, names: Sequence[str]) -> str:
    shown = names if len(names) <= MOST_LISTED else get_close_matches(word, names, MOST_LISTED, 0)
    return f"The columns {'are' if shown is names else 'include'} {', '.join(map(written, shown))}"
