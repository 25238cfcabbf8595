from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fewterms as ft


def table(seed, rows=150, columns="abc", low=1.0, high=5.0):
    """Uniform columns, and the generator to draw the noise from."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(low, high, (rows, len(columns))), columns=list(columns)), rng


def search(**settings):
    """A short search. A named loss spares it the quick fits that choose one."""
    return ft.FormulaRegressor(**{"effort": 0.2, "loss": "squared", "random_state": 0} | settings)


def used(model):
    return {column.name for column in model.used}


def numbers(fitted):
    """Every formula of a front, to the last bit."""
    return [(model.expression, model.parameters) for model in [fitted.model_, *fitted.front_]]


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(table=table, search=search, used=used, numbers=numbers)


@pytest.fixture(scope="session")
def rugged():
    """A table that no short formula fits, so that every difference between two searches shows in their fronts."""
    X, rng = table(0, 120)
    return X, (5 + np.sin(X.a * X.b / 4) + np.abs(X.c - 3) + rng.normal(0, 0.02, len(X))).to_numpy()
