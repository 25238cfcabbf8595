import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from fewterms.model import Column, Loss, Model, Parameter, Symbol, call, sample, total
from fewterms.model.assess import assess
from fewterms.model.data import gather
from fewterms.model.refit import refit


def digits(value):
    return len(np.format_float_scientific(abs(value)).split("e")[0].replace(".", ""))


def refitting_without(labels, x, y, weights):
    """The held-out error of a quadratic, the slow way."""
    errors = np.empty(len(y))
    for label in np.unique(labels):
        out = labels == label
        errors[out] = y[out] - np.polyval(np.polyfit(x[~out], y[~out], 2, w=weights[~out] ** 0.5), x[out])
    return np.average(errors**2, weights=weights) ** 0.5


@pytest.mark.parametrize("kind", ["rows", "repeats", "groups"])
def test_held_out_error_is_that_of_refitting_without_each_part(fitted, rng, kind):
    labels = np.arange(60) if kind == "rows" else rng.geometric(0.15, 60)
    x = labels / 10 if kind == "repeats" else rng.uniform(0, 3, 60)
    y, weights = x**2 + rng.normal(size=60), rng.uniform(1, 9, 60)
    fit = fitted("a + b*x + c*x**2", {"x": x}, y, weights, labels if kind == "groups" else None, a=1, b=1, c=1).fit
    assert fit.held_out_error == pytest.approx(refitting_without(labels, x, y, weights), rel=1e-4)
    residuals = y - np.polyval(np.polyfit(x, y, 2, w=weights**0.5), x)
    assert fit.training_error == pytest.approx(np.average(residuals**2, weights=weights) ** 0.5)


def test_a_row_with_a_parameter_of_its_own_is_not_counted_as_held_out(fitted, rng):
    y = rng.normal(size=21)
    model = fitted("a + b*Level('c', 'lone')", {"c": ["lone"] + ["rest"] * 20, "x": np.arange(21)}, y, a=1, b=1)
    assert model.fit.held_out_error == pytest.approx(y[1:].std() * 20 / 19, rel=1e-4)


def test_an_exact_law_prints_its_round_numbers(fitted):
    x = np.linspace(1, 5, 30)
    model = fitted("c + a*x**b", {"x": x}, 3 * x**2, move=False, a=2.9999999999991, b=2.0000000000003, c=4e-13)
    assert str(model) == "0 + 3*x**2"


def test_an_exact_law_keeps_the_digits_of_an_irrational_constant(fitted):
    x = np.linspace(1, 5, 30)
    assert fitted("a*x", {"x": x}, np.pi * x, a=1).predict({"x": x}) == pytest.approx(np.pi * x, rel=3e-13)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("at_minimum", [True, False])
def test_shortening_loses_nothing_that_matters(written, rng, scale, at_minimum):
    X = {"x": rng.uniform(1, 5, 200)}
    y = 1 + 2 * X["x"] ** 1.3 + rng.normal(0, 0.3, 200)
    full = written("c + a*x**b", X, a=np.e, b=2**0.4, c=1 / 3)
    full = refit(full, gather(X, y), Loss()) if at_minimum else full
    full = full.changed({name: scale * full.named[name].value for name in "ac"})
    [short] = assess([full], gather(X, scale * y), Loss(), "form")
    squares = [np.sum((y - model.predict(X) / scale) ** 2) for model in (full, short)]
    assert squares[1] == pytest.approx(squares[0], rel=3e-8)
    assert short.fit.training_error == pytest.approx(scale * (squares[1] / 200) ** 0.5, rel=1e-12, abs=0)
    for before, after in zip(full.parameters, short.summary().parameters, strict=True):
        assert abs(after.value - before.value) <= min(1e-5 * abs(before.value), 1e-3 * after.standard_error)
        assert digits(after.value) <= (7 if at_minimum else 11)


def test_shortening_keeps_bounds_held_values_and_the_domain(fitted, rng):
    X = {"x": np.linspace(2 - 1e-9, 5, 40)}
    y = X["x"] + rng.normal(size=40)
    bound, held = Parameter("a", 0.1234567891, high=0.1234567891), Parameter("b", 1 / 3, free=False)
    a, b = fitted("a*x**b", X, y, a=bound, b=held).parameters
    assert (a.value <= bound.high, b.value) == (True, 1 / 3)
    assert np.isfinite(fitted("x + 1e-9*sqrt(x - c)", X, y, move=False, c=2 - 1e-9).predict(X)).all()


@pytest.mark.parametrize("rows", [40, 30_000])
def test_shortening_never_makes_a_divisor_zero(fitted, rng, rows):
    X = {"x": rng.uniform(1, 5, rows)}
    model = fitted("a*x + 1/(1 + x/k)", X, 3 * X["x"], move=False, a=3, k=1e-18)
    assert model.predict(X) == pytest.approx(3 * X["x"])


def test_a_loss_that_is_undefined_names_the_row(written):
    X = {"x": [3.0, 2.0, -1.0]}
    with pytest.raises(ValueError, match=r"row 2: .*log loss"):
        assess([written("a*x", X, a=1)], gather(X, [1, 2, 3]), Loss(log=True), "form")


@pytest.mark.parametrize("groups", [0, 40, 20_000])
def test_a_sample_of_a_large_table_agrees_with_all_of_it(written, rng, monkeypatch, groups):
    rows = 100_000
    x, labels = rng.uniform(0, 1, rows), rng.integers(0, groups or 1, rows)
    x[rng.choice(rows, 3)] = 300, 600, 900  # nearly all that is known of the slope
    y = 1 + 2 * x + rng.normal(size=rows) + rng.normal(size=groups or 1)[labels]
    data = gather({"x": x}, y, rng.uniform(1, 2, rows), labels)
    model = refit(written("a + b*x", {"x": x}, a=1, b=1), data, Loss())
    [sampled] = assess([model], data, Loss(), "form")
    monkeypatch.setattr(sample, "MOST_ROWS", rows)
    [whole] = assess([model], data, Loss(), "form")
    assert sampled.fit.training_error == pytest.approx(whole.fit.training_error, rel=1e-7)
    assert sampled.fit.held_out_error == pytest.approx(whole.fit.held_out_error, rel=0.01)
    for found, right in list(zip(sampled.summary().parameters, whole.summary().parameters, strict=True))[
        : 2 - bool(groups)
    ]:
        assert found.standard_error == pytest.approx(right.standard_error, rel=0.1)
    assert not sampled.far({"x": x}).any()


def test_a_large_table_needs_less_memory_than_one_of_its_columns(written, rng):
    X = rng.uniform(1, 2, (1_000_000, 2))
    model, data = written("a*x0**b + c*x1", X, a=1, b=2, c=3), gather(X, X[:, 0] ** 2 + 3.1 * X[:, 1])
    tracemalloc.start()
    assess([model], data, Loss(), "form")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.y.nbytes


def test_a_network_with_more_parameters_than_rows_has_honest_answers(rng, tmp_path):
    x = rng.uniform(0, 100, 150)
    data = gather({"x": x}, np.sin(x))
    bells = [
        Symbol(f"b{i}") * call("exp", -(((Column("x") - Symbol(f"c{i}")) / Symbol(f"s{i}")) ** 2)) for i in range(100)
    ]
    values = [Parameter(f"{n}{i}", v) for i in range(100) for n, v in zip("bcs", (rng.normal(), i, 0.7), strict=True)]
    [model] = assess([Model("y", data.inputs, total(bells), tuple(values))], data, Loss(), "network")
    model.save(tmp_path / "m.json")
    assert model.fit.covariance.rank <= 150
    assert sum(p.note == "not determined" for p in model.summary().parameters) > 150


def test_assessing_and_predicting_import_nothing_heavy():
    code = "import sys, fewterms.model.assess, fewterms.model.file; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "sklearn", "numba", "pandas", "sympy"} & set(loaded)
