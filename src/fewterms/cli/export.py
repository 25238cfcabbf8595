"""``fewterms export``"""

import sys
from typing import Annotated

from typer import Option

from fewterms.atomic import replacing
from fewterms.cli import options
from fewterms.cli.output import note
from fewterms.cli.overwriting import check_output
from fewterms.cli.parsing import LANGUAGES_HERE


def export(
    model: options.ModelPath,
    language: Annotated[str, Option("--to", metavar="LANGUAGE", help=f"One of {LANGUAGES_HERE}.")],
    out: options.Out = None,
) -> None:
    """Write a saved formula as source code, a spreadsheet formula or LaTeX."""
    from fewterms.export.excel import directions
    from fewterms.model.file import load

    loaded = load(model)
    source = (loaded.export(language).rstrip("\n") + "\n").encode()
    left_side = source[: source.find(b"=") + 1] if language.lower() == "latex" else source  # these carry no comment
    check_output("export", out, model, opening=left_side)
    if out is None:
        sys.stdout.buffer.write(source)
    else:
        with replacing(out) as temporary:
            temporary.write_bytes(source)
    if language.lower() == "excel":
        sys.stdout.flush()
        note(directions(loaded))
