"""Users' text as identifiers, comments and strings, in a form that no language takes for anything else."""

import json
import re
import unicodedata
from collections.abc import Iterable

from fewterms.model.text import printable

LONGEST_NAME = 32  # leaves room for a suffix within the 63 characters of Fortran and MATLAB, and for two on a line
LONGEST_REMARK = 50


class Names:
    """Hands out distinct ASCII identifiers, none of them `taken` or a match for the pattern `reserved`."""

    def __init__(self, taken: Iterable[str] = (), reserved: str = "", ignore_case: bool = False) -> None:
        self._key = str.lower if ignore_case else str
        self._taken = set(map(self._key, taken))
        self._reserved = re.compile(reserved, re.IGNORECASE if ignore_case else re.NOFLAG)
        self._counts: dict[str, int] = {}

    def claim(self, text: str) -> str:
        """An identifier that resembles this text."""
        name = stem = self._stem(text)
        while self._key(name) in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(self._key(name))
        return name

    def claim_all(self, texts: list[str]) -> dict[str, str]:
        """An identifier for each text. Those that are identifiers already keep their spelling."""
        names = {text: self.claim(text) for text in sorted(texts, key=lambda text: self._stem(text) != text)}
        return {text: names[text] for text in texts}

    def _stem(self, text: str) -> str:
        letters = "".join(greek(c) or c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        stem = re.sub("[^A-Za-z0-9_]+", "_", letters).strip("_")
        stem = (stem if stem[:1].isalpha() else f"x{stem}")[:LONGEST_NAME]
        return f"{stem}_" if self._reserved.fullmatch(stem) else stem


def greek(character: str) -> str | None:
    """The name of a Greek letter, such as ``mu`` or ``Delta``."""
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if found is None:
        return None
    name = found[2].lower().replace("lamda", "lambda")
    return name if found[1] == "SMALL" else name.capitalize()


def shortened(text: str, most: int = LONGEST_REMARK) -> str:
    """Text as one short printable line."""
    text = printable(text)
    return text if len(text) <= most else text[: most - 3] + "..."


def remark(text: str) -> str:
    """Text for a comment: in quotes, so that no backslash ends the line, and unable to close a comment or script."""
    quoted = json.dumps(shortened(text), ensure_ascii=False)
    return re.sub(r"(?<=[*<])(?=[/!])|(?<=/)(?=\*)", r"\\", quoted)


def literals(text: str, size: int) -> list[str]:
    """Text as short string constants, for a language that writes a quote by doubling it."""
    return ['"' + text[start : start + size].replace('"', '""') + '"' for start in range(0, len(text), size)]
