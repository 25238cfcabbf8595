"""The published algorithms that fewterms grew from. Each is a scikit-learn estimator that yields a `Model`."""

from importlib import import_module
from typing import Any

# Each loads on first use, so that only those with compiled code wait for Numba.
_HOMES = {
    "EvolutionaryProductUnitRegressor": "product_units.evolutionary",
    "MultistartProductUnitRegressor": "product_units.multistart",
    "GeneticRBFRegressor": "rbf.genetic",
    "KMeansRBFRegressor": "rbf.hybrid",
    "ROLSRegressor": "rbf.rols",
    "RANEKFRegressor": "rbf.ranekf",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
