"""What the user said, or the file as a whole shows, about the spelling of its cells."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from fewterms.tables.grid import Cells
from fewterms.tables.numerals import Numerals

SAMPLE_TEXTS = 2_000  # enough to tell dates and names from numbers, and to see a decimal mark


@dataclass(frozen=True)
class Conventions:
    """All that one column may know of the others. They are consulted only where its own cells leave a doubt."""

    decimal: str | None
    missing: Collection[str]
    measured: Collection[float]  # never taken for marks of missing values
    separator: str | None
    columns: Collection[Cells]
    shared_placeholders: Callable[[], set[float]]

    @cached_property
    def marks_shown(self) -> set[str]:
        """The decimal marks in the columns that are mostly numbers."""
        samples = (Numerals([text.strip() for text in cells.texts[:SAMPLE_TEXTS]], ()) for cells in self.columns)
        return {mark for sample in samples if 2 * sample.words.sum() < len(sample.texts) for mark in sample.marks}

    @property
    def mark_to_write(self) -> str:
        """The decimal mark for numbers that are to stand beside this table's."""
        if self.separator is None:
            return "."
        shown = self.marks_shown - ({"."} if self.separator == ";" else set())
        return self.decimal or ("," if shown == {","} else ".")
