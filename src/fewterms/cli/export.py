"""``fewterms export``"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from fewterms.atomic import check_writable, replacing
from fewterms.cli import options

TO_HELP = "python, c, fortran, javascript, matlab, r, excel or latex."


def export(
    model: options.ModelPath,
    language: Annotated[str, Option("--to", metavar="LANGUAGE", help=TO_HELP)],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, and not to standard output.")] = None,
) -> None:
    """Write a saved formula as source code, a spreadsheet formula or LaTeX."""
    from fewterms.model.file import load

    check_writable(out, model)
    source = (load(model).export(language).rstrip("\n") + "\n").encode()
    if out is None:
        sys.stdout.buffer.write(source)
    else:
        with replacing(out) as temporary:
            temporary.write_bytes(source)
