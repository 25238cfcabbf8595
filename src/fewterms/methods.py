"""The estimators by the names that the command line gives them."""

from importlib import import_module
from typing import Any

SEARCHES = {
    "formula": "FormulaRegressor",
    "product-units": "ProductUnitRegressor",
    "rbf": "RBFRegressor",
}
CLASSICS = {
    "evolutionary-product-units": "EvolutionaryProductUnitRegressor",
    "multistart-product-units": "MultistartProductUnitRegressor",
    "genetic-rbf": "GeneticRBFRegressor",
    "kmeans-rbf": "KMeansRBFRegressor",
    "rols": "ROLSRegressor",
    "ranekf": "RANEKFRegressor",
}
METHODS = SEARCHES | CLASSICS


def estimator(method: str, **where_accepted: Any) -> Any:
    """A new estimator of this method. It is given those of the keywords, such as `random_state`, that it has."""
    if method not in METHODS:
        raise ValueError(f"there is no method {method!r}; the methods are {', '.join(METHODS)}")
    home = import_module("fewterms.estimators" if method in SEARCHES else "fewterms.classic")
    made = getattr(home, METHODS[method])()
    return made.set_params(**{name: value for name, value in where_accepted.items() if name in made.get_params()})
