import numpy as np
import pytest

from fewterms.model import Column, Level, Loss, Model, Number, Parameter, Symbol, call
from fewterms.model.assess import assess
from fewterms.model.data import gather
from fewterms.model.refit import refit


def _model(formula, inputs, parameters):
    names = {"Column": Column, "Level": Level, "Number": Number, "call": call}
    names |= {op: lambda arg, op=op: call(op, arg) for op in ("exp", "log", "sqrt")}
    names |= {c.name: Column(c.name) for c in inputs} | {name: Symbol(name) for name in parameters}
    listed = tuple(p if isinstance(p, Parameter) else Parameter(name, float(p)) for name, p in parameters.items())
    return Model("y", inputs, eval(formula, names), listed)


@pytest.fixture(scope="session")
def fitted():
    """Fit a formula, written in Python, from the given starting values."""

    def fit(formula, X, y, weights=None, groups=None, loss="squared", tried=0, move=True, **parameters):
        data, loss = gather(X, y, weights, groups), Loss.parse(loss)
        model = _model(formula, data.inputs, parameters)
        return assess([refit(model, data, loss) if move else model], data, loss, "form", tried=tried)[0]

    return fit


@pytest.fixture(scope="session")
def written():
    """A formula over the columns of a table, with no fit."""

    def write(formula, X, **parameters):
        rows = len(next(iter(X.values())) if isinstance(X, dict) else X)
        return _model(formula, gather(X, np.zeros(rows)).inputs, parameters)

    return write


@pytest.fixture
def rng():
    return np.random.default_rng(0)
