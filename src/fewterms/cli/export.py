"""``fewterms export``"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from fewterms.atomic import replacing
from fewterms.cli import options
from fewterms.cli.files import check_output
from fewterms.cli.output import note

TO_HELP = "python, c, fortran, javascript, matlab, r, excel or latex."


def export(
    model: options.ModelPath,
    language: Annotated[str, Option("--to", metavar="LANGUAGE", help=TO_HELP)],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, and not to standard output.")] = None,
) -> None:
    """Write a saved formula as source code, a spreadsheet formula or LaTeX."""
    from fewterms.export.excel import home_of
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
        note(f"Paste it into {home_of(loaded)}, beside the first row of the table that was fitted, and fill down.")
