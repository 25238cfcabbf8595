import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fewterms.model import Input
from fewterms.model.data import gather

TABLE = {"n": [1, 2, 3], "kind": ["b", "a", "b"], "on": [True, False, True]}
Y = [0.5, 1.5, 2.5]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("y", [Y, np.float32(Y), pd.Series(Y), pl.Series(Y), pd.DataFrame(Y), np.c_[Y]])
def test_every_kind_of_table_and_target_gives_the_same_data(kind, y):
    data = gather(kind(TABLE), y)
    assert data.inputs == (Input("n", 1, 3), Input("kind", levels=("a", "b")), Input("on", 0, 1))
    assert (data.y.tolist(), data.y.dtype, data.columns["n"].dtype) == (Y, np.float64, np.float64)


def test_rows_of_zero_weight_are_left_out_and_the_rest_keep_their_positions():
    data = gather(TABLE, Y, [1, 0, 2])
    assert (data.inputs[1].levels, data.position(slice(None)).tolist()) == (("b",), [0, 2])
    assert gather(TABLE, Y).take([-1, 0]).take(np.array([True, False])).position([0]).tolist() == [2]


@pytest.mark.parametrize(
    "groups",
    [["p", "q", "p"], [1.5, 2, 1.5], pd.Series(pd.to_datetime([0, 1, 0])), pd.Series([2**60, 2**60 + 1, 2**60])],
)
def test_groups_may_be_any_labels(groups):
    assert gather(TABLE, Y, groups=groups).groups.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": {"n": [1, np.nan, 3]}}, "row 1: column 'n' is empty"),
        ({"X": {"n": [1, 2, -np.inf]}}, "row 2: column 'n' is infinite"),
        ({"X": np.ma.array([[1], [2], [3]], mask=[0, 1, 0])}, "row 1: column 'x0' is empty"),
        ({"X": np.array([["a"], [pd.NA], ["b"]], dtype=object)}, "row 1: column 'x0' is empty"),
        ({"X": {"kind": ["a", np.nan, "b"]}}, "row 1: column 'kind' is empty"),
        ({"X": pd.DataFrame({"n": ["1", "2", "three"]})}, "row 2: column 'n' holds 'three'"),
        ({"X": {"n": [1, 2, 3], "m": [1, 2]}}, "'m' has the shape"),
        ({"X": {1: [1, 2, 3], "1": [1, 2, 3]}}, "distinct names"),
        ({"X": [1, 2, 3]}, "rows and columns"),
        ({"X": np.empty((0, 2)), "y": []}, "no rows"),
        ({"X": {"id": [f"k{i}" for i in range(1001)]}, "y": np.ones(1001)}, "limit is 1,000"),
        ({"y": pd.Series([1, None, 3], name="load")}, "row 1: column 'load' is empty"),
        ({"y": np.ma.array(Y, mask=[0, 0, 1])}, "row 2: column 'y' is empty"),
        ({"y": [1, 2]}, "each of the 3 rows"),
        ({"sample_weight": [1, -1, 1]}, "row 1: .*negative"),
        ({"sample_weight": [0, 0, 0]}, "weight is zero"),
        ({"groups": [1, np.nan, 2]}, "row 1: column 'groups' is empty"),
        ({"groups": pd.Series([1, None, 2], dtype="Int64")}, "row 1: column 'groups' is empty"),
    ],
)
def test_bad_data_gets_an_error_that_names_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        gather(**{"X": TABLE, "y": Y} | change)
