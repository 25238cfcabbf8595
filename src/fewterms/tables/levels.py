"""A column's texts as the levels of a category."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.tables.grid import Cells
from fewterms.tables.names import loosely, tidy
from fewterms.tables.spelling import MISSING

FEWEST_LETTERS = 3  # in shorter labels the case carries meaning: Co and CO, aa and AA


def levels_of(cells: Cells, missing: Collection[str], merge: bool) -> tuple[pd.Categorical, dict[str, str]]:
    """The column as categories. With `merge`, a word typed in several ways is one level; those merged are returned."""
    texts = [tidy(text) for text in cells.texts]
    absent, counts = {*MISSING, *missing}, np.bincount(cells.codes + 1)[1:].tolist()
    merged = _spellings([(t, n) for t, n in zip(texts, counts, strict=True) if t not in absent]) if merge else {}
    labels = [None if text in absent else merged.get(text, text) for text in texts]
    codes, levels = pd.factorize(np.array(labels, dtype=object), sort=True)
    return pd.Categorical.from_codes(cells.each(codes, -1), list(levels)), merged


def _word(text: str) -> str:
    """What the ordinary spellings of a word share: Steel, STEEL and steel, but not mPa and MPa."""
    key = loosely(text)
    letters = set(filter(str.isalpha, key))
    ordinary = text in (text.lower(), text.upper(), text.capitalize(), text.title())
    return key if ordinary and (len(letters) >= FEWEST_LETTERS or key == "no") else text.removesuffix(".0")


def _spellings(counted: Sequence[tuple[str, int]]) -> dict[str, str]:
    """Each rarer spelling of a word, with the commonest."""
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counted:
        alike[_word(text)][text] += count
    commonest = {text: max(group, key=group.__getitem__) for group in alike.values() for text in group}
    return {text: usual for text, usual in commonest.items() if text != usual}


def matched(cells: Cells, known: Sequence[str], missing: Collection[str]) -> NDArray[np.object_]:
    """Cells in the spelling of the `known` levels, where one alone is meant; None where they are missing.

    Each is matched by itself, since the levels may include both Wood and wood, or NA for North America.
    """
    exact = {tidy(level): level for level in known}
    alike = defaultdict(list)
    for level in known:
        alike[_word(tidy(level))].append(level)

    def level_of(text: str) -> str | None:
        if text in missing or (text in MISSING and text not in exact):
            return None
        rivals = alike[_word(text)]
        return exact.get(text, rivals[0] if len(rivals) == 1 else text)

    return cells.each([level_of(tidy(text)) for text in cells.texts], None)
