"""The templates of the page. Whatever they are given is escaped, unless they mark it as safe."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewterms.export.names import shortened
from fewterms.model.text import printable
from fewterms.report.svg import Drawing


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewterms.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(shortened=shortened, printable=printable, drawing=Drawing)
    return environment


def render(template: str, content: dict[str, Any]) -> str:
    return _environment().get_template(template).render(content)
