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
    rf"\[\s*+(?P<level>{_QUOTED}|{_WORD})\s*+==? ?"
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
    columns = {printable(column.name): column for column in inputs} | {column.name: column for column in inputs}
    found, at = [], 0
    while match := _TOKEN.search(text, at):
        kind, at, level = str(match.lastgroup), match.end(), ""
        word = match[kind]
        if kind in ("sign", "number"):
            word = _SPELLINGS.get(word, word).replace("\N{MINUS SIGN}", "-")
        else:
            word = word[1:-1].replace("``", "`") if word.startswith("`") else word
            column = columns.get(word, Input(word))
            word = column.name
            if kind == "level":
                level, at = _level(text, at, column.levels or ())
        found.append(Token(kind, word, match.start(), level))
    return [*found, Token("end", "", len(text))]


def _level(text: str, start: int, levels: Sequence[str]) -> tuple[str, int]:
    """The level that stands at `start`, and where its bracket ends. A level such as ``(0, 5]`` holds brackets too."""
    if known := [level for level in levels if text.startswith(printable(level) + "]", start)]:
        level = max(known, key=len)
        return level, start + len(printable(level)) + 1
    end = text.find("]", start)
    if end < 0:
        raise ValueError("the form opens a [column = level] and does not close it")
    return text[start:end].strip().strip("\"'`"), end + 1
