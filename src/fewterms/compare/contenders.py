"""The methods of a comparison, as named estimators."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import clone

from fewterms import methods as ours
from fewterms.compare.boosting import BoostingRegressor
from fewterms.compare.surface import LineRegressor, QuadraticSurfaceRegressor

BASELINES = {"line": LineRegressor, "quadratic": QuadraticSurfaceRegressor, "boosting": BoostingRegressor}
DEFAULT_METHODS = ("formula", *BASELINES)


def contenders(methods: Any, forms: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Estimators by name. Ours get those of the `settings` that they have; a user's own is left as it is."""
    named = [(name, _estimator(method, settings)) for name, method in _named(methods)]
    for name, form in _named(forms):
        named.append((name, ours.estimator("formula", **settings).set_params(form=form)))
    if not named:
        raise ValueError("there is nothing to compare: give at least one method or form")
    found: dict[str, Any] = {}
    for name, estimator in named:
        if name in found:
            raise ValueError(f"two methods are called {name!r}; leave one out, or name them with a dictionary")
        found[name] = estimator
    return found


def _named(given: Any) -> list[tuple[str, Any]]:
    """Names and items, from a mapping, a list or a single item."""
    if isinstance(given, Mapping):
        return [(str(name), item) for name, item in given.items()]
    single = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
    items = [given] if single else given
    return [(item if isinstance(item, str) else type(item).__name__, item) for item in items]


def _estimator(method: Any, settings: Mapping[str, Any]) -> Any:
    if not isinstance(method, str):
        if isinstance(method, type) or not all(hasattr(method, name) for name in ("fit", "predict", "get_params")):
            raise ValueError(f"a method is a name or an instance of a scikit-learn regressor, not {method!r}")
        return clone(method)
    if method in BASELINES:
        return BASELINES[method]()
    if method not in ours.METHODS:
        raise ValueError(f"there is no method {method!r}; the methods are {', '.join([*ours.METHODS, *BASELINES])}")
    return ours.estimator(method, **settings)
