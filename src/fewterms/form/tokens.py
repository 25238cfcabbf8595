"""Cut the text of a form into words, numbers and signs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fewterms.model.parts import Input
from fewterms.model.text import printable

MOST_CHARACTERS = 20_000

# Signs as they come from a word processor or a paper, and the ones that the grammar knows them by.
_SPELLINGS = {
    "^": "**",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{DOT OPERATOR}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{DIVISION SIGN}": "/",
    "<=": "<",
    "\N{LESS-THAN OR EQUAL TO}": "<",
    ">=": ">",
    "\N{GREATER-THAN OR EQUAL TO}": ">",
    "~": "=",
}
_SIGN = "|".join(map(re.escape, ["**", *_SPELLINGS]))
_LETTER = rf"(?:(?!{_SIGN})[^\x00-/:-@\[-^`{{-\x7f\s²³])"  # anything but a space or a sign, so any script will do
_WORD = rf"(?![0-9]){_LETTER}++"
_QUOTED = r"`(?:[^`]|``)*+`"
_TOKEN = re.compile(
    rf"\[\s*+(?P<column>{_QUOTED}|{_WORD})\s*+==?\s*+(?P<level>{_QUOTED}|[^\[\]`]*+)\s*+\]"
    rf"|(?P<quoted>{_QUOTED})"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+\N{MINUS SIGN}]?[0-9]+)?)"
    rf"|(?:(?:np|numpy|math|Math)\.)?(?P<word>{_WORD})"
    rf"|(?P<sign>{_SIGN}|\S)"
)


class Token(NamedTuple):
    """`kind` is "word", "quoted", "level", "number", "sign" or "end"; `at` counts characters from 0."""

    kind: str
    text: str
    at: int
    level: str = ""


def tokens(text: str, inputs: Sequence[Input]) -> list[Token]:
    """The tokens of a text, and a last one of the kind "end". A column's name comes out as the table spells it."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"the form has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    columns = {spelled(column.name): column for spelled in (printable, str) for column in inputs}
    found = []
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind in ("sign", "number"):
            word = _SPELLINGS.get(match[kind], match[kind]).replace("\N{MINUS SIGN}", "-")
            found.append(Token(kind, word, match.start()))
            continue
        word = _unquoted(match["column" if kind == "level" else kind])
        column = columns.get(word, Input(word))
        found.append(Token(kind, column.name, match.start(), _level(match[kind], column) if kind == "level" else ""))
    return [*found, Token("end", "", len(text))]


def _unquoted(text: str) -> str:
    return text[1:-1].replace("``", "`") if text.startswith("`") else text


def _level(text: str, column: Input) -> str:
    levels = {spelled(level): level for spelled in (printable, str) for level in column.levels or ()}
    text = _unquoted(text.strip())
    return levels.get(text, text.strip("\"'"))
