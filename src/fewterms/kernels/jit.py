"""Numba, set up once for the whole package."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets them vectorise. NaN and infinity keep their meaning.
_njit: Any = partial(numba.njit, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy", no_cfunc_wrapper=True)


@cache
def digest(folder: Path) -> str:
    """Of the source in a folder and in this one, and of the losses, which are compiled here."""
    here = Path(__file__).parent
    sources = sorted({*folder.glob("*.py"), *here.glob("*.py"), here.parent / "model" / "loss.py"})
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]


def inner(function: Function) -> Function:
    """Compile a function that only other compiled functions call. It allocates nothing, so counts no references."""
    return cast(Function, _njit(function, no_cpython_wrapper=True, _nrt=False))


def fused(function: Function) -> Function:
    """Compile a few operations into the loops that call them."""
    return cast(Function, _njit(function, no_cpython_wrapper=True, _nrt=False, forceinline=True))


def inlined(function: Function) -> Function:
    """Like `fused`, but with the sums in the order written."""
    return cast(Function, _njit(function, no_cpython_wrapper=True, forceinline=True, fastmath={"contract"}))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the interpreter lock and is cached on disk.

    Numba's cache misses a change to a callee in another file, so the cached name carries a digest of the folders
    where callees may live: the function's own and this one.
    """
    function.__qualname__ += f"_{digest(Path(function.__code__.co_filename).parent)}"
    compiled = _njit(function, nogil=True)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
    return cast(Function, compiled)


class _Announcement(event.Listener):
    """Say once why the first fit is slow. Numba sends this event only when its cache has no answer."""

    made = False

    def on_start(self, started: event.Event) -> None:
        if not self.made and started.data["dispatcher"].py_func.__module__.startswith("fewterms."):
            self.made = True
            print("fewterms: compiling for this machine; later runs skip this wait.", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcement())
