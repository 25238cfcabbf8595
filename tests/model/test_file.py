import json
import os
import re
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms import load
from fewterms.model import Column, Input, Model, Parameter, Symbol, call, file

RNG = np.random.default_rng(1)
X = {"x": RNG.uniform(1, 5, 60), "kind": np.array(["p", "q"] * 30, dtype=object)}
X["twin"] = 2 * X["x"]
Y = X["x"] ** 2 + RNG.normal(0, 0.1, 60)


@pytest.fixture(scope="module")
def model(fitted):
    start = {"a": 1, "b": Parameter("b", 2.0, low=0.0), "c": 1}
    formula = "a*(x + 0.5)**b + c*x*Level('kind', 'q')"
    return fitted(formula, X, Y, groups=np.arange(60) // 5, loss="huber:1", tried=3, **start)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "model.json"


@pytest.fixture(scope="module")
def saved(model, path):
    model.save(path)
    return path.read_text()


def edited(saved, place, value):
    document = json.loads(saved)
    reduce(getitem, place[:-1], document)[place[-1]] = value
    return json.dumps(document)


def places(node, place=()):
    for key, child in node.items() if isinstance(node, dict) else list(enumerate(node))[:3]:
        yield (*place, key)
        if isinstance(child, dict | list):
            yield from places(child, (*place, key))


def works_or_is_refused(path):
    try:
        model = load(path)
    except ValueError as error:
        return type(error) is ValueError and str(path) in str(error) and str(error).isprintable()
    table = {c.name: [c.levels[0]] * 2 if c.levels else [1.5, 40] for c in model.inputs}
    values, faults = model.evaluate(table)
    assert np.isnan(values).nonzero()[0].tolist() == list(faults)
    assert str(model)
    if model.fit and model.fit.covariance and model.fit.region and not faults:
        low, high = model.predict_interval(table)
        assert ((low <= values) & (values <= high)).all()
        assert model.far(table).shape == model.gradient(table).shape[:1]
        assert str(model.summary())
    model.save(path)
    return load(path) == model


def test_a_loaded_model_gives_the_same_answers(model, saved, path):
    path.write_text(saved, encoding="utf-8-sig")
    loaded = load(path)
    assert loaded == model
    assert str(loaded.summary()) == str(model.summary())
    assert np.array_equal(loaded.predict_interval(X), model.predict_interval(X))
    assert loaded.far({"x": [3, 30], "kind": "p"}).tolist() == [False, True]


def test_the_file_holds_no_cell_but_the_ends_of_each_range(saved):
    numbers = np.array(re.findall(r"\d+\.\d+", saved), dtype=float)
    cells = np.r_[np.sort(X["x"])[1:-1], Y]
    assert np.abs(numbers[:, None] / cells - 1).min() > 1e-6


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("version",), 2, "newer fewterms"),
        (("version",), 0, "no version 0"),
        (("format",), "other", "fewterms model"),
        (("model", "code"), "print(1)", "code"),
        (("model", "outer"), "eval", "outer function 'eval'"),
        (("model", "body", "op"), "system", "'system' is unknown"),
        (("model", "body", "op"), "exp", "is given 2"),
        (("model", "body", "args"), [], "is given 0"),
        (("model", "body"), {"parameter": "z"}, "parameter 'z'"),
        (("model", "body"), {"column": "z"}, "column 'z'"),
        (("model", "body"), {"column": "kind"}, "categories of column 'kind'"),
        (("model", "body"), {"column": "kind", "level": "r"}, "no level 'r'"),
        (("model", "body"), {"number": np.inf}, "finite"),
        (("model", "parameters", 0, "value"), np.nan, "finite number at model.parameters.0.value"),
        (("model", "parameters", 0, "name"), "b", "2 parameters called 'b'"),
        (("model", "parameters", 1, "value"), -1, "outside its bounds"),
        (("model", "inputs", 2, "name"), "x", "2 columns called 'x'"),
        (("model", "inputs", 0, "low"), 99, "range of column 'x'"),
        (("model", "fit", "covariance", "root", 1), [1], "3 by 3"),
        (("model", "fit", "noise", "sizes"), [], "wrong shape"),
        (("model", "fit", "region", "lows", 0), [], "wrong shape"),
        (("model", "fit", "loss"), {"tukey": True}, "not 'tukey' at model.fit.loss"),
        (("model", "fit", "loss"), {"huber": 1}, "boolean at model.fit.loss.huber"),
        (("model", "fit", "loss"), {"huber": False, "threshold": 1}, "only a robust loss"),
        (("model", "fit", "snapped", 0, "standard_error"), -1, "snapped exponent"),
        (("model", "fit", "rows"), 0, "out of range"),
    ],
)
def test_each_fault_is_named(saved, path, place, value, message):
    path.write_text(edited(saved, place, value))
    with pytest.raises(ValueError, match=message):
        load(path)


def test_extreme_numbers_anywhere_give_a_model_that_works_or_a_refusal(saved, path):
    for place in places(json.loads(saved)):
        if isinstance(reduce(getitem, place, json.loads(saved)), int | float):
            for value in (0, -1.7e308, 1.7e308, 5e-324, 10**400):
                path.write_text(edited(saved, place, value))
                assert works_or_is_refused(path), (place, value)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.sampled_from(["x", "a", "mul"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["op", "args", "number", "column"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.data())
def test_any_edit_gives_a_model_that_works_or_a_refusal(saved, path, data):
    path.write_text(edited(saved, data.draw(st.sampled_from(list(places(json.loads(saved))))), data.draw(JSON)))
    assert works_or_is_refused(path)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.floats(0, 1), st.integers(0, 5000), st.binary(max_size=8))
def test_any_bytes_give_a_model_that_works_or_a_refusal(saved, path, where, cut, new):
    start = int(where * len(saved))
    path.write_bytes(saved.encode()[:start] + new + saved.encode()[start + cut :])
    assert works_or_is_refused(path)


def nested(depth):
    return Model("y", (Input("x"),), reduce(lambda inner, _: call("sin", inner), range(depth - 1), Column("x")), ())


def test_save_and_load_have_the_same_limits(model, saved, path, monkeypatch):
    nested(80).save(path)
    assert load(path) == nested(80)
    with pytest.raises(ValueError, match="nested deeper"):
        nested(81).save(path)
    path.write_text('{"model":' + "[" * 100_000)
    with pytest.raises(ValueError, match="nested deeper"):
        load(path)
    path.write_text(saved)
    for limit in ("MOST_OBJECTS", "MOST_BYTES"):
        monkeypatch.setattr(file, limit, 10)
        for action in (load, model.save):
            with pytest.raises(ValueError, match="than the limit"):
                action(path)


def test_numpys_scalars_and_infinite_bounds_are_saved(path):
    parameter = Parameter("a", np.float32(0.5), free=np.True_, low=-np.inf, high=np.int64(3))
    Model("y", (), Symbol("a"), (parameter,)).save(path)
    assert load(path).parameters == (Parameter("a", 0.5, high=3.0),)


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    model.save(path := tmp_path / "m.json")
    with pytest.raises(ValueError, match=r"cannot be saved.*finite"):
        model.changed({"a": np.nan}).save(path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"m\.json"):
        replace(model, target="other").save(path)
    assert (load(path), os.listdir(tmp_path)) == (model, ["m.json"])


def test_a_file_of_version_1_keeps_its_meaning(path):
    model = load(old := Path(__file__).with_name("version_1.json"))
    model.save(path)
    assert (path.read_text(), str(model.fit.loss)) == (old.read_text(), "log-huber:0.05")
    new = {"flow rate": np.array([2, 9]), "T": np.array([25, 10]), "metal": ["tin", "lead"]}
    bell = np.exp(-(((new["T"] - 19.9307) / 15.6365) ** 2))
    expected = np.exp(0.477415 + 0.411697 * np.sqrt(new["flow rate"]) * bell + [0.28737, 0])
    assert model.predict(new) == pytest.approx(expected, rel=1e-14)
    assert np.array(model.predict_interval(new))[:, 0] == pytest.approx([3.424005339, 3.846016400])
    assert model.far(new).tolist() == [False, True]
    assert model.summary().parameters[0].standard_error == pytest.approx(0.0171100102)
