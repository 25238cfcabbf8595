"""Paragraphs and tables, as text for a terminal and as HTML for a notebook; and results as data for JSON."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from math import isfinite
from typing import Any, NamedTuple


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(c)}</{tag}>' for c in cells) + "</tr>"

        return f"<table>{line(self.header, 'th')}{''.join(line(row, 'td') for row in self.rows)}</table>"


class Document:
    """Something that shows itself as a run of paragraphs and tables."""

    def parts(self) -> Iterator[str | Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.parts()))

    def _repr_html_(self) -> str:
        body = "".join(
            part.html() if isinstance(part, Table) else f'<p style="white-space:pre-wrap">{escape(part)}</p>'
            for part in self.parts()
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # dollar signs in names stay text


def plain(value: Any) -> Any:
    """Data that strict JSON can hold: lists for tuples and arrays, and None for a number that is not finite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
