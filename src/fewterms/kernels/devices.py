"""Where the row pass runs: compiled on the processor, or as array code on a GPU."""

from types import ModuleType
from typing import Any

from fewterms.kernels import arrays, rowpass
from fewterms.kernels.layout import Rows


def backend(device: str) -> ModuleType:
    """The module whose `normal_equations` and `scores` take rows on this device."""
    return rowpass if device == "cpu" else arrays


def place(rows: Rows, device: str) -> Rows:
    """These rows in the device's memory, where they stay for all the passes over them."""
    if device == "cpu":
        return rows
    move = gpu().asarray
    return rows._replace(features=move(rows.features), target=move(rows.target), weight=move(rows.weight))


def gpu() -> Any:
    """CuPy, if it has a card to run on."""
    try:
        import cupy

        cupy.zeros(1)
    except (ImportError, RuntimeError) as error:
        raise ValueError(
            f"device='cuda' needs an NVIDIA GPU and CuPy, which the 'cuda' extra installs ({error})"
        ) from None
    return cupy
