"""The methods of a comparison, as named estimators."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import clone

from fewterms import methods as ours
from fewterms.base import ModelRegressor
from fewterms.compare.boosting import BoostingRegressor
from fewterms.compare.surface import LineRegressor, QuadraticSurfaceRegressor
from fewterms.form.parse import parse
from fewterms.model import Loss
from fewterms.model.data import Data

BASELINES = {"line": LineRegressor, "quadratic": QuadraticSurfaceRegressor, "boosting": BoostingRegressor}
DEFAULT_METHODS = ("formula", *BASELINES)


def contenders(methods: Any, forms: Any, settings: Mapping[str, Any], data: Data) -> dict[str, Any]:
    """Estimators by name. A mistake in one of ours is refused here, and not found again in every run."""
    given = _named(methods)
    named = [(name, _estimator(method, settings)) for name, method in given]
    set_up = [made for (_, method), (_, made) in zip(given, named, strict=True) if isinstance(method, str)]
    for name, form in _named(forms):
        set_up.append(ours.estimator("formula", form=form, loss=settings.get("loss", "auto")))
        named.append((name, set_up[-1]))
    if not named:
        raise ValueError("there is nothing to compare: give at least one method or form")
    for setting, value in settings.items():
        if not any(made.get_params().get(setting) is value for made in set_up):
            raise ValueError(f"none of the methods given by name takes the setting {setting!r}")
    found: dict[str, Any] = {}
    for name, estimator in named:
        if name in found:
            raise ValueError(f"two methods are called {name!r}; leave one out, or name them with a dictionary")
        if isinstance(estimator, ModelRegressor):
            _check(estimator, data)
        found[name] = estimator
    return found


def _check(estimator: ModelRegressor, data: Data) -> None:
    estimator._validate_params()
    parameters = estimator.get_params()
    if parameters.get("form") is not None:
        parse(parameters["form"], data.inputs, data.target)
    if parameters.get("loss", "auto") != "auto" and Loss.parse(parameters["loss"]).log:
        data.require_positive_target()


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
