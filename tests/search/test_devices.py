"""The GPU's path, with a stand-in for CuPy whose arrays, too, mix with NumPy's only through `asarray` and `get`."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from fewterms.kernels import rowpass
from fewterms.search import stages


def inside(value):
    if isinstance(value, np.ndarray | list):
        raise TypeError(f"Unsupported type {type(value)}")
    return tuple(map(inside, value)) if isinstance(value, tuple) else getattr(value, "values", value)


def on_card(function):
    return lambda *args, **options: OnCard(function(*map(inside, args), **{k: inside(v) for k, v in options.items()}))


class OnCard(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, values):
        self.values = np.asarray(values)
        self.shape, self.size = self.values.shape, self.values.size

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, ufunc, method, *args, **options):
        return on_card(getattr(ufunc, method))(*args, **options)

    def __len__(self):
        return len(self.values)

    def __setitem__(self, key, value):
        self.values[inside(key)] = inside(value)

    def get(self):
        return self.values.copy()

    __getitem__, transpose, reshape, sum, copy = (
        on_card(getattr(np.ndarray, name)) for name in ("__getitem__", "transpose", "reshape", "sum", "copy")
    )


@pytest.fixture
def card(monkeypatch):
    names = ["arange", "clip", "exp", "fmin", "log", "minimum", "ones_like", "sqrt", "where", "zeros"]
    cupy = SimpleNamespace(asarray=OnCard, **{name: on_card(getattr(np, name)) for name in names})
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


def no_driver(_):
    raise RuntimeError("cudaErrorInsufficientDriver")


@pytest.mark.parametrize("cupy", [None, SimpleNamespace(zeros=no_driver)], ids=["no CuPy", "no card"])
def test_without_a_gpu_the_request_is_refused(make, rugged, monkeypatch, cupy):
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    with pytest.raises(ValueError, match="needs an NVIDIA GPU and CuPy"):
        make.search(device="cuda").fit(*rugged)


@pytest.mark.parametrize(("loss", "grouped"), [("squared", False), ("log-huber:0.1", True)])
def test_a_whole_fit_runs_on_the_card(make, card, monkeypatch, loss, grouped):
    X, _ = make.table(0, 48, "ab")
    X["kind"] = ["p", "q"] * 24
    y, groups = 2 * X.a**1.5 / X.b + 3 * (X.kind == "p"), np.arange(48) // 16 if grouped else None
    monkeypatch.delattr(rowpass, "normal_equations")
    monkeypatch.delattr(rowpass, "scores")
    search = make.search(device="cuda", loss=loss, effort=0.08, max_parameters=8, n_jobs=2)
    assert any(search.set_params(random_state=seed).fit(X, y, groups=groups).score(X, y) > 0.999 for seed in range(4))


def test_a_long_table_ends_on_the_card_with_the_processors_formula(make, card, monkeypatch):
    monkeypatch.setattr(stages, "FIRST_ROWS", 64)
    monkeypatch.setattr(stages, "MOST_ROWS", 256)
    X, rng = make.table(0, 2000, "ab")
    y = 2 * X.a**0.71 / X.b + rng.normal(0, 0.01, len(X))
    here, there = (make.search(device=name, effort=0.05, max_parameters=3).fit(X, y) for name in ("cpu", "cuda"))
    np.testing.assert_allclose(there.predict(X), here.predict(X), rtol=1e-4)
