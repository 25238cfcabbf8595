"""What a column's cells mean, and the messages where they mean nothing or two things."""

import gzip
import io

import numpy as np
import pytest

from fewterms import read_table
from fewterms.tables import open_table


def read(text, **options):
    return read_table(io.StringIO(text), **options)


def column(cells, name="x", **options):
    return read(f"{name};y\n" + "".join(f"{cell};{row % 3}\n" for row, cell in enumerate(cells)), **options)


@pytest.mark.parametrize("mark", ["NA", "n/a", "#N/A", "***", "", "#DIV/0!", "-", "nan", "None", "."])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_marks_of_missing_values(mark, position):
    cells, expected = ["1.5", "2"], [1.5, 2]
    cells.insert(position, mark)
    expected.insert(position, np.nan)
    np.testing.assert_array_equal(column(cells)["x"], expected)


def test_a_missing_number_is_missing_however_it_is_spelled():
    frame = column(["-200", "-200,0", "3,5", "bdl"], missing=[-200, "bdl"])
    np.testing.assert_array_equal(frame["x"], [np.nan, np.nan, 3.5, np.nan])


@pytest.mark.parametrize("mark", ["-999", "-9999", "-99,9", "-999,99", "999,9"])
def test_a_row_of_nines_far_from_the_rest_is_missing(mark):
    frame = column([3, mark, 4, 5])
    np.testing.assert_array_equal(frame["x"], [3, np.nan, 4, 5])
    number = mark.replace(",", ".")
    assert frame.attrs["remarks"] == [f"In x, read {number} as missing; --measured {number} keeps it as a number."]
    assert column([3, mark, 4, 5], measured=float(number))["x"][1] == float(number)


def test_a_mark_that_two_columns_show_is_missing_in_all():
    frame = read("a,b,c\n-200,1,900\n-200,2,-200\n3,-200,100\n4,-200,500\n5,3,300\n")
    assert frame.isna().sum().tolist() == [2, 2, 1]


def test_a_doubtful_mark_in_one_column_is_asked_about():
    cells = [-200, 20, 25, -200, 30]
    with pytest.raises(ValueError, match=r"'x' holds -200 in rows 2, 5.*--missing -200.*--measured -200"):
        column(cells)
    assert column(cells, measured=-200)["x"].tolist() == cells
    assert column(cells, missing=-200)["x"].isna().sum() == 2


def test_a_counter_of_runs_is_no_input():
    assert column([1, 2, 3, 4, 5], name="Run").attrs["set_aside"] == {"Run": "identifiers"}


def test_a_real_minimum_is_no_mark():
    assert column([-999, -950, -700, -30]).attrs["remarks"] == []
    assert column([-200, -100, 0, 100, -200]).attrs["remarks"] == []
    assert column([-100, 0, 100, -100, 0]).attrs["remarks"] == []


def test_words_for_nothing_are_levels_among_categories():
    assert list(column(["None", "Na", "-", "NA"] * 3)["x"].cat.categories) == ["-", "Na", "None"]


@pytest.mark.parametrize(
    "text",
    [
        "x;y\n1,234;1\n2,500;2\n",
        'x,y\n"1,234",1\n"2,500",2\n',
        "x;y\n1.234;1\n2.500;2\n",
        "x\ty\n1.234\t1\n987\t2\n",
        "x;y;z\n1,234;1.5;2,5\n2,500;2;3\n",
        "x;y\n1,234;1\n1.21;2\n1.3;3\n1.25;4\n",
    ],
)
def test_a_column_that_reads_two_ways_is_refused_with_the_option(text):
    with pytest.raises(ValueError, match=r"column 'x' reads two ways: '1[.,]234' in row 2 .*--decimal"):
        read(text)


@pytest.mark.parametrize(
    ("text", "decimal", "first"),
    [
        ("x;y\n1,234;1\n", ",", 1.234),
        ("x;y\n1,234;1\n", ".", 1234),
        ("x;y\n1,234;1\n0,500;2\n", None, 1.234),
        ("x;y\n1,234;1\n1,234,567;2\n", None, 1234),
        ("x;y\n1,234;0,5\n", None, 1.234),
        ("x;y\n1,234;0.5\n", None, 1234),
        ("x;y\n1.234;0,5\n", None, 1234),
        ("x,y\n1.234,1\n987,2\n", None, 1.234),
        ("x\ty\n1.234\t1\n2.500\t2\n", None, 1.234),
        ("x\n1,5\n2\n2,25\n", None, 1.5),
        ('x,y\n"12,34,567",1\n', None, 1234567),
    ],
)
def test_the_option_the_column_or_the_file_settles_it(text, decimal, first):
    assert read(text, decimal=decimal)["x"][0] == first


@pytest.mark.parametrize("word", ["about 3", "<0.1", "3 kg", "1.2.3", "10³", "1_000", "2,5", "5%", "O.5", "n.d."])
@pytest.mark.parametrize("position", [0, 2, 4])
def test_a_stray_word_among_numbers_is_named(word, position):
    cells = ["1.5", "2.5", "3.5", "4"]
    cells.insert(position, word)
    with pytest.raises(ValueError, match=f"row {position + 2}: column 'x' holds {word!r}"):
        column(cells)


@pytest.mark.parametrize("word", ["bdl", "<0.1"])
def test_many_stray_words_do_not_make_a_category(word):
    with pytest.raises(ValueError, match="row 2: column 'x' holds"):
        column([word] * 20 + ["1.5", "2.5"])


def test_a_fault_in_a_column_that_is_not_asked_for_stops_nothing():
    assert list(column(["1", "two", "3"], columns=["Y"])) == ["y"]


def test_declared_categories_keep_their_spelling():
    frame = column(["1.10", "1.1", "3+", "Wood", "wood"], categories=["x"])
    assert frame["x"].tolist() == ["1.10", "1.1", "3+", "Wood", "wood"]


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["CO", "Co"], ["MPa", "mPa"]])
def test_case_that_carries_meaning_is_kept(levels):
    assert list(column(levels * 3)["x"].cat.categories) == levels


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["12%", "7,1 %"], [0.12, 0.071]), (["$1,200.50", "-$3"], [1200.5, -3]), (["5 kg", "7.5 kg"], [5, 7.5])],
)
def test_a_sign_or_unit_on_every_number_is_read_and_remarked(cells, values):
    frame = column(cells)
    assert frame["x"].tolist() == values
    assert frame.attrs["remarks"]


def test_mixed_units_are_never_read_as_one():
    with pytest.raises(ValueError, match="row 3: column 'x' holds '700 g'"):
        column(["5 kg", "700 g", "5 kg", "5 kg", "6 kg", "6 kg"])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", ["Io", "Moon", "Rhea", "Titan"], "identifiers"),
        ("Sample ID", [101, 102, 103, 104], "identifiers"),
        ("x", ["2024-01-31", "2024-01-31", "2024-02-01 10:00", "2024-02-01"], "dates or times"),
        ("x", ["31.01.2024"] * 4, "dates or times"),
        ("x", ["18.00.00", "19.00.00"] * 2, "dates or times"),
        ("date", [45322, 45323, 45323, 45330], "dates or times"),
        ("x", ["the sample was dropped on the way in", "the sample came a day late this time"] * 2, "free text"),
        ("", [0, 1, 2, 3], "no name"),
        ("x", [0, 1, 2, 3], None),
        ("Reynolds number", [1000, 2000, 3000, 4000], None),
        ("pipe ID", [25, 50, 25, 100], None),
        ("acid", [1, 2, 3, 4], None),
        ("month", ["May", "June"] * 2, None),
    ],
)
def test_what_is_no_input(name, cells, reason):
    assert list(column(cells, name).attrs["set_aside"].values()) == ([reason] if reason else [])


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2\n3,4\n", ["column1", "column2"], [1, 2]),
        ("# t y\n1 2\n3 4\n", ["t", "y"], [2, 3]),
        ("sample,400,410,fat\na,1,2,3\nb,4,5,6\n", ["sample", "400", "410", "fat"], [2, 3]),
        ("Title\n400,410,fat\n1,2,3\n4,5,6\n", ["400", "410", "fat"], [3, 4]),
        ("Operator,Lee\nload,sag\n1,2\n3,4\n", ["load", "sag"], [3, 4]),
        ("t,V\ns,mV\n1,2\n3,4\n", ["t", "V"], [3, 4]),
        ("m,s\n1,2\n3,4\n", ["m", "s"], [2, 3]),
        ("x,x,y\n1,2,3\n", ["x (column 1)", "x (column 2)", "y"], [2]),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n', ["column1", "x", "y"], [2, 3]),
        ("a,b,c\n1,,\nNA,NA,NA\n\n4,5,6\n7,8,9\n", ["a", "b", "c"], [2, 3, 5, 6]),
        ("tags,x,y\na;b,1,2\nc;d,3,4\n", ["tags", "x", "y"], [2, 3]),
        ('note,x\n"one, two\nthree, four",1\nfive,2\n', ["note", "x"], [2, 3]),
        ("kind,x\nTotal,1\nPart,2\nTotal,3\n", ["kind", "x"], [2, 3, 4]),
        ("body,a\nIo,1\nMoon,2\nPluto,\n", ["body", "a"], [2, 3, 4]),
        ("kind\nsteel\nwood\n", ["kind"], [2, 3]),
    ],
)
def test_header_and_rows(text, names, rows):
    table = open_table(io.StringIO(text))
    assert (table.names, table.rows.tolist()) == (names, rows)


def test_the_header_can_be_given():
    assert read("2019,2020\n1,2\n", header=1).to_dict("list") == {"2019": [1], "2020": [2]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,2\n3,4,5\n6,7\n", "row 3 has more cells"),
        (b"x,y\n1,5,2\n2,5,3\n", "row 2 has more cells"),
        (b"x y z\n1 2 3\n4 6\n7 8 9\n", "row 3 has fewer cells"),
        (b'x,y,note\n1,2,"a\n3,4,b\n5,6,c\n', "row 2 opens a quotation mark"),
        (b'n,x,y\na,1,2\n",3,4\n",5,6\nb,7,8\n', "row 3 opens a quotation mark"),
        (b"x,y\n1,2\nx,y\n3,4\n", "row 3: column 'x' holds 'x'"),
        (b"x,y\n1,bad\n2,3\n4,5\n", "row 2: column 'y' holds 'bad'"),
        (b"kind,y\nsteel,bad\nwood,3\nsteel,5\n", "row 2: column 'y' holds 'bad'"),
        (b"name,y\nIo,bad\nMoon,3\nRhea,5\n", "row 2: column 'y' holds 'bad'"),
        (b"x,y\n1,2\n3,4\nbad,worse\n5,6\n", "row 4: column 'x' holds 'bad'"),
        (gzip.compress(b"x,y\n1,2\n", mtime=0), "--encoding"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b",".join([b"1"] * 20_001), "limit is 20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gets_the_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read_table(io.BytesIO(content))
