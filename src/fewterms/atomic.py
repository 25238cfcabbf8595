"""Write a file whole or not at all, and learn beforehand whether it can be written."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` if the block succeeds."""
    final = Path(path)
    if final.exists() and not final.is_file():  # a pipe or a device must be written to, never replaced
        yield final
        return
    if final.exists() and not os.access(final, os.W_OK):  # renaming over it would succeed
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    final = final.resolve()
    temporary = final.with_name(f".{uuid.uuid4().hex}{final.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, temporary)
        temporary.replace(final)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(out: Path | None, *others: str | Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the `others` in use."""
    if out is None:
        return
    if out.is_dir():
        raise ValueError(f"cannot write {out}: it is a folder")
    if out.exists() and not out.is_file():
        return  # a pipe or a device
    if any(_same(out, other) for other in others if other is not None):
        raise ValueError(f"cannot write {out}: this command also uses that file, and would overwrite it")
    if out.exists() and not os.access(out, os.W_OK):
        raise ValueError(f"cannot write {out}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=out.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {out}: {error.strerror}") from None


def _same(out: Path, other: str | Path) -> bool:
    try:
        return os.path.samestat(out.stat(), os.stat(0 if other == "-" else other))
    except OSError:
        return out.resolve() == Path(other).resolve()
