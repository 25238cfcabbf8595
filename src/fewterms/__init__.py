"""Turn a table into a short formula, in its own columns and units."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewterms.model import Model as Model
    from fewterms.model.file import load as load

# Names load on first use, so that `fewterms --help` and a saved model wait for neither Numba nor scikit-learn.
_HOMES = {
    "Model": "model",
    "load": "model.file",
    "FormulaRegressor": "estimators",
    "ProductUnitRegressor": "estimators",
    "RBFRegressor": "estimators",
    "read_table": "tables",
}
_MODULES = ("classic", "compare", "datasets", "growth", "report", "stability")

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"fewterms.{name}")
    if name in _HOMES:
        return getattr(import_module(f"fewterms.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fewterms' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
