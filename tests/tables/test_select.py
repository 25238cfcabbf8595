import io

import numpy as np
import pytest

from fewterms.tables import open_table, select

TEXT = """Trial 7
name,Flow Rate,"a,b",kind,rare,site,sd,Yield
Ann,1,5,steel,,A,0.5,10
Bob,2,6,wood,,A,1,20

Cy,NA,7,cork,1,A,1,30
Dan,4,8,steel,,A,2,
Eve,5,9,wood,,A,1,50
Flo,6,1,steel,,A,0.25,60
"""


def table(text=TEXT, **options):
    return open_table(io.StringIO(text), **options)


def test_the_account_names_rows_as_the_file_numbers_them():
    selection = select(table(), "yield")
    assert selection.rows.tolist() == [3, 4, 8, 9]
    assert selection.y.tolist() == [10, 20, 50, 60]
    assert list(selection.X["kind"].cat.categories) == ["steel", "wood"]
    assert selection.to_dict()["left_out"] == {"no Yield": [7], "no Flow Rate": [6]}
    assert selection.set_aside == {"name": "identifiers", "rare": "mostly empty", "site": "constant"}
    assert "Using 4 rows and 4 inputs" in str(selection)


def test_only_the_chosen_columns_cost_rows_and_they_stay_in_table_order():
    selection = select(table(), "Yield", ["kind", "a,b"])
    assert (list(selection.X), len(selection.y)) == (["a,b", "kind"], 5)


def test_a_list_of_names_may_be_one_text():
    assert list(select(table(), "Yield", ["flow  rate, KIND"]).X) == ["Flow Rate", "kind"]


def test_columns_with_another_role_are_no_inputs():
    selection = select(table(), "Yield", ignore=["a,b"], sd="sd", group="kind")
    assert list(selection.X) == ["Flow Rate"]
    np.testing.assert_allclose(selection.weights / selection.weights.iloc[1], [4, 1, 1, 16])
    assert selection.groups.tolist() == ["steel", "wood", "wood", "steel"]


@pytest.mark.parametrize(
    ("text", "target", "roles", "message"),
    [
        (TEXT, "yeild", {}, "did you mean 'Yield'"),
        (TEXT, "flow", {}, "did you mean 'Flow Rate'"),
        (TEXT, "zzz", {}, "the columns are 'name', "),
        (TEXT, "kind", {}, "row 3: column 'kind' holds 'steel'"),
        (TEXT, "Yield", {"inputs": ["yield"]}, "is the target"),
        (TEXT, "Yield", {"weight": "sd", "sd": "sd"}, "not both"),
        ("Ab,AB,y\n1,2,3\n", "ab", {}, "could be the column 'Ab' or 'AB'"),
        ("x,s,y\n1,1,3\n2,0,4\n", "y", {"sd": "s"}, "row 3: column 's' is 0"),
        ("name,y\na,1\nb,2\n", "y", {}, r"no column to predict 'y' from; set aside: 'name' \(identifiers\)"),
        ("a,b,y\n1,,1\n2,,2\n,3,3\n,4,4\n", "y", {}, "no row has a value in every column"),
        ("day,y\n2024-01-01,1\n2024-01-02,2\n", "y", {"inputs": ["day"]}, "turn dates and times into numbers"),
        ("x,y\n" + "".join(f"k{n},1\n" for n in range(1001)), "y", {"inputs": ["x"]}, "limit is 1,000"),
    ],
    ids=range(12),
)
def test_mistakes_are_named(text, target, roles, message):
    with pytest.raises(ValueError, match=message):
        select(table(text), target, **roles)


@pytest.mark.parametrize("missing", [[], [-200]])
def test_air_quality_with_its_mark_for_missing_values(shared_data, missing):
    selection = select(open_table(shared_data / "saved-files/AirQualityUCI.csv", missing=missing), "C6H6(GT)")
    assert selection.set_aside == {"Time": "dates or times", "NMHC(GT)": "mostly empty"}
    assert selection.X.min(axis=None) > -200


def test_what_was_made_of_weights_and_groups_is_said_too():
    text = "rig,w,x,y\nNorth,1,1,2\nnorth,2,2,3\nNorth,-999,3,5\nSouth,1,4,7\n"
    remarks = select(open_table(io.StringIO(text)), "y", weight="w", group="rig").remarks
    assert [remark.partition(";")[0] for remark in remarks] == [
        "In rig, read 'north' as 'North'",
        "In w, read -999 as missing",
    ]
