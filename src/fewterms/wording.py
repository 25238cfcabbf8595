"""Counts and lists in a message, which stays short whatever the table."""

from collections.abc import Iterable

MOST_LISTED = 12


def counted(count: int, noun: str) -> str:
    """A count with its noun: ``1 row``, ``1,200 rows``."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[object]) -> str:
    """Items between commas, the last of a long list as a count."""
    texts = [str(item).replace("\n", " ") for item in items]
    if len(texts) <= MOST_LISTED:
        return ", ".join(texts)
    return f"{', '.join(texts[: MOST_LISTED - 2])} and {len(texts) - MOST_LISTED + 2:,} more"


def rows_named(rows: Iterable[object]) -> str:
    """Rows by their numbers: ``row 2``, ``rows 2, 7``."""
    numbers = list(rows)
    return f"row{'s' * (len(numbers) != 1)} {listed(numbers)}"
