"""Past the first rows another parser takes over, and nothing about the result may show it."""

import csv
import io
import traceback

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms import read_table
from fewterms.tables import delimited, grid, open_table, select

QUICK = settings(derandomize=True, deadline=None, max_examples=150, database=None)
CELLS = st.sampled_from(
    ["1", "2", "0.5", "-3e2", "1,5", "1,234", "1.234", "", " ", "NA", "-", "a", "b", "x y", "True", "inf", "007", "5%"]
)


def outcome(content, **options):
    try:
        table = open_table(io.BytesIO(content), **options)
        written = [[cell.strip() for cell in table.verbatim(name).written()] for name in table.names]
        return table.rows.tolist(), written, read_table(io.BytesIO(content), **options).astype(str).to_csv()
    except ValueError as error:
        return type(error)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", "."), (" ", ".")])
def test_every_digit_is_kept(separator, mark):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 2)) * 10.0 ** rng.integers(-200, 200, (3000, 2))
    lines = [separator.join(repr(value).replace(".", mark) for value in row) for row in values.tolist()]
    assert np.array_equal(read_table(io.StringIO("\n".join([f"x{separator}y", *lines]))), values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("oops,1", "row 2502: column 'x' holds 'oops'"),
        ("True,1", "row 2502: column 'x' holds 'True'"),
        ("1,2,3", "row 2502 has more cells"),
        ('"1,2', "row 2502 opens a quotation mark"),
    ],
)
@pytest.mark.parametrize("block", [1, 10_000])
def test_a_fault_far_down_is_named_by_its_row(monkeypatch, line, message, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(grid, "HEAD_ROWS", 2490)
    with pytest.raises(ValueError, match=message):
        read_table(io.StringIO("x,y\n" + "0.5,1\n" * 2000 + "\n" * 500 + f"{line}\n" + "0.5,1\n" * 5))


def test_long_labels_of_groups_stay_distinct():
    lines = "".join(f"{10**18 + row % 7},{row}.5,{row}\n" for row in range(2000))
    assert select(open_table(io.StringIO(f"batch,x,y\n{lines}")), "y", group="batch").groups.nunique() == 7


def test_totals_below_a_long_table_are_skipped():
    frame = read_table(io.StringIO("x,y\n" + "0.5,1\n" * 2000 + "Total,2000\n\nEnd of report\n"))
    assert frame.shape == (2000, 2)


@settings(QUICK, max_examples=60)
@given(st.lists(st.lists(CELLS, max_size=3), max_size=5), st.sampled_from(",;\t"), st.sampled_from(["0.25", "0,25"]))
def test_both_parsers_agree(rows, separator, number):
    file = io.StringIO()
    sound = [[number, "3", "a"]] * 12
    csv.writer(file, delimiter=separator).writerows([["x", "y", "kind"], *sound, *rows, sound[0]])
    content = file.getvalue().encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "HEAD_ROWS", 13)
        quick = outcome(content, separator=separator)
    assert quick == outcome(content, separator=separator)


@QUICK
@given(
    st.binary(max_size=40)
    | st.text(',;\t| \n\r"0129.-e%#:aN\0é', max_size=40).map(str.encode)
    | st.lists(st.lists(CELLS, max_size=4).map(";".join), max_size=6).map(lambda lines: "\n".join(lines).encode()),
    st.sampled_from([None, None, 0, 2]),
)
def test_any_bytes_give_a_table_or_our_own_error(content, header):
    try:
        table = open_table(io.BytesIO(content), header=header)
        assert isinstance(read_table(io.BytesIO(content), header=header), pd.DataFrame)
        selection = select(table, table.names[-1])
        assert str(selection)
        assert not selection.X.isna().any(axis=None)
    except ValueError as error:
        failure = error
    else:
        return
    origin = traceback.extract_tb(failure.__traceback__)[-1]
    assert "fewterms" in origin.filename, failure
    assert origin.line.startswith("raise"), failure


@settings(QUICK, max_examples=60)
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=4),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["", "A title, with a comma\n\n"]),
)
def test_numbers_come_back_as_written_or_are_refused_as_ambiguous(rows, style, title):
    separator, mark = style
    lines = [separator.join(repr(value).replace(".", mark) for value in row) for row in rows]
    result = outcome("\n".join([f"{title}x{separator}y", *lines]).encode())
    if result is ValueError:
        assert all(len(repr(value).partition(".")[2]) in (0, 3) for row in rows for value in row)
    else:
        assert result[2] == pd.DataFrame(rows, columns=["x", "y"]).astype(str).to_csv()
