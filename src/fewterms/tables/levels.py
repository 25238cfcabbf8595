"""A column's texts as the levels of a category."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fewterms.tables.grid import Cells
from fewterms.tables.spelling import MISSING

FEWEST_LETTERS = 3  # in shorter labels the case carries meaning: Co and CO, aa and AA


def tidy(text: str) -> str:
    """A name or level without what the eye cannot see: stray spaces, and accents stored apart from their letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.split())


def loosely(text: str) -> str:
    """What is left of a name or level however it was typed."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".0").removesuffix(".")


def levels_of(cells: Cells, missing: Collection[str], merge: bool) -> tuple[pd.Categorical, dict[str, str]]:
    """The column as categories. With `merge`, a word typed in several ways is one level; those merged are returned."""
    cells = cells.as_text()
    texts = [tidy(text) for text in cells.texts]
    merged = _spellings(texts, np.bincount(cells.codes + 1)[1:].tolist()) if merge else {}
    absent = {*MISSING, *missing}
    labels = [None if text in absent else merged.get(text, text) for text in texts]
    codes, levels = pd.factorize(np.array(labels, dtype=object), sort=True)
    return pd.Categorical.from_codes(cells.each(codes, -1), list(levels)), merged


def _spellings(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """Each rarer spelling of a word, with the commonest."""
    alike: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for text, count in zip(texts, counts, strict=True):
        key = loosely(text)
        ordinary = text in (text.lower(), text.upper(), text.capitalize(), text.title())  # unlike mPa or AaBb
        if ordinary and (len(set(filter(str.isalpha, key))) >= FEWEST_LETTERS or key == "no"):
            alike[key][text] += count
    commonest = {text: max(group, key=group.__getitem__) for group in alike.values() for text in group}
    return {text: usual for text, usual in commonest.items() if text != usual}


def matched(labels: pd.Series, known: Sequence[str]) -> pd.Series:
    """Labels in the spelling of the `known` levels, where one alone is meant."""
    spelled = {tidy(level): level for level in known}
    alike = defaultdict(list)
    for level in known:
        alike[loosely(level)].append(level)

    def level_of(label: str) -> str:
        rivals = alike[loosely(label)]
        same = len(rivals) == 1 and (
            label.lower() == label.upper() or bool(_spellings([label, tidy(rivals[0])], [1, 1]))
        )
        return spelled.get(label, rivals[0] if same else label)

    return labels.map(level_of, na_action="ignore").astype(object)
