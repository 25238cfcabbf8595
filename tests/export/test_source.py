import inspect
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.model import Column, Input, Level, Model, Number, call, total


def python_function(model):
    namespace = {}
    exec(model.export("python").encode(), namespace)
    return namespace["predict"]


def test_arguments_are_the_used_columns_in_table_order_and_keep_their_names_where_they_can():
    names = ["flow rate", "unused", "lambda", "flow_rate", "N", "Δp (°C)"]
    model = Model("y", tuple(map(Input, names)), total(Column(n) for n in reversed(names) if n != "unused"), ())
    arguments = list(inspect.signature(python_function(model)).parameters)
    assert arguments == ["flow_rate_2", "lambda_", "flow_rate", "N", "Deltap_C"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text(), min_size=3, max_size=5, unique=True))
def test_any_text_works_as_a_name_or_a_level(texts):
    target, category, *names = texts
    levels = tuple(sorted({f"<{text}>" for text in texts}))
    body = Level(category, levels[0]) + total(Column(name) * (k + 2) for k, name in enumerate(names))
    model = Model(target, (Input(category, levels=levels), *map(Input, names)), body, ())
    row = [levels[0], *range(1, len(names) + 1)]
    assert python_function(model)(*row) == model.predict(dict(zip([category, *names], row, strict=True)))


trees = st.recursive(
    st.sampled_from([Column("a"), Column("b"), *map(Number, [-1.0, 1.0, 2.0, -3.0, 0.5, -2.5e-7])]),
    lambda inner: (
        st.builds(call, st.sampled_from(["add", "sub", "mul", "div", "pow"]), inner, inner)
        | st.builds(call, st.sampled_from(["neg", "abs", "sqrt", "atan", "xlogx"]), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(trees)
def test_any_tree_keeps_its_brackets_and_signs(tree):
    model = Model("y", (Input("a"), Input("b")), tree, ())
    row = {"a": 1.3, "b": 0.7}
    expected, faults = model.evaluate(row)
    function = python_function(model)
    assert model.export("latex").count("{") == model.export("latex").count("}")
    if not faults and np.all(np.isfinite(np.hstack(model.program.run(model.program.bind({}), row)))):
        np.testing.assert_allclose(function(*(row[c.name] for c in model.used)), expected, rtol=1e-12, atol=1e-15)


def test_names_close_no_comment_and_no_script(cases):
    for language in ("c", "javascript"):
        assert not re.search(r"\*/|/\*|</|\\$", cases["names"].model.export(language), re.MULTILINE)


def test_spreadsheet_formulas_stay_within_the_limits_of_excel(cases):
    for case in cases.values():
        for formula in case.model.export("excel").split("\t"):
            assert len(formula) <= 8192
            assert all(len(text) <= 255 for text in re.findall(r'"((?:[^"]|"")*)"', formula))
            bare = re.sub(r'"[^"]*"', "", formula)
            assert max(np.cumsum([(c == "(") - (c == ")") for c in bare])) <= 64


def test_spreadsheet_formula_counts_its_numbers_within_the_limit_on_arguments():
    names = [f"x{index}" for index in range(300)]
    formula = Model("y", tuple(map(Input, names)), total(map(Column, names)), ()).export("excel")
    assert [len(cells.split(",")) for cells in re.findall(r"COUNT\((.*?)\)", formula)] == [255, 45]
