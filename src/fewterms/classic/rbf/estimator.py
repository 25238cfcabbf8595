"""What the RBF estimators share: a table becomes points, and networks become formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from fewterms.base import ModelRegressor
from fewterms.classic.rbf.basis import BASES, Basis
from fewterms.classic.rbf.network import Network, formula
from fewterms.classic.rbf.space import Space, embed
from fewterms.model import Loss, Model
from fewterms.model.assess import assess
from fewterms.model.data import Data


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkRegressor(ModelRegressor):
    """An estimator that trains an RBF network. A subclass implements `_train`."""

    basis: str = "gaussian"
    standardise: bool = True
    random_state: Any = None

    _method: ClassVar[str]
    _supervised: ClassVar[bool] = True  # whether the target has a say in where the units go
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "basis": [StrOptions(set(BASES))],
        "standardise": ["boolean"],
        "random_state": ["random_state"],
    }

    def _train(self, rng: np.random.Generator, basis: Basis, space: Space) -> Network:
        """A network for points and targets that both vary."""
        raise NotImplementedError

    def _embed(self, data: Data) -> Space:
        return embed(data, self.standardise)

    def _fit(self, data: Data) -> tuple[Model, list[Model]]:
        space = self._embed(data)
        if space.axes and space.y.any():
            network = self._train(np.random.default_rng(self._seed()), Basis(self.basis), space)
        else:
            network = Network(space.points[:0], np.ones(1), np.average(space.y, weights=space.weights, keepdims=True))
        front = self._models([network], space, data)
        return front[0], front

    def _models(self, networks: Iterable[Network], space: Space, data: Data) -> list[Model]:
        models = [formula(network, self.basis, space, data) for network in networks]
        tried = len({axis.node.column for axis in space.axes}) if self._supervised else 0
        return assess(models, data, Loss(), self._method, tried=tried)
