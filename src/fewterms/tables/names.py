"""The names of columns: as the file gives them, and as a user types them."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection

from fewterms.wording import listed


def tidy(text: str) -> str:
    """A name or level without what the eye cannot see: stray spaces, and accents stored apart from their letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.split())


def loosely(text: str) -> str:
    """What is left of a name or level however it was typed."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".0").removesuffix(".")


def distinct(given: dict[int, str]) -> list[str]:
    """A name for each column; one that is blank or repeated gets its column's number."""
    counts, names = Counter(given.values()), []
    for index, name in given.items():
        while not name or counts[name] > (name == given[index]):
            name = f"{name} (column {index + 1})" if name else f"column{index + 1}"
        names.append(name)
    return names


def find(name: str, names: Collection[str]) -> str:
    """The one of `names` that a user means: letter case and spacing do not matter, if only one fits."""
    if name in names:
        return name
    typed = loosely(name)
    fitting = [own for own in names if own == tidy(name)] or [
        own for own in names if typed in (loosely(own), loosely(own.removeprefix("# ")))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise ValueError(f"{name!r} could be the column {' or '.join(map(repr, fitting))}")
    keys = {loosely(own): own for own in names}
    near = [key for key in keys if key.startswith((f"{typed} ", f"{typed}_", f"{typed}("))]
    if near := near[:3] or difflib.get_close_matches(typed, keys):
        raise ValueError(f"there is no column {name!r}; did you mean {' or '.join(repr(keys[key]) for key in near)}?")
    raise ValueError(
        f"there is no column {name!r}; the columns are {listed(repr(own[:60]) for own in names)} "
        "(if these are not their names, give --header or --separator)"
    )
