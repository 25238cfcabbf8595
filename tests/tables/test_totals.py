"""Rows of statistics are skipped, and measurements that resemble them are not."""

import io

import pytest

from fewterms import read_table

STEEL, TIN = "steel,1,10.5\nsteel,2,31\nsteel,4,20\n", "tin,3,7\ntin,8,9.25\n"


def read(rows):
    return read_table(io.StringIO("kind,x,y\n" + rows))


@pytest.mark.parametrize(
    "rows",
    [
        f"{STEEL}steel Total,7,61.5\n{TIN}tin Total,11,16.25\nGrand Total,18,77.75\n",
        f"{STEEL}Mean,2.33,20.5\nSD,1.53,10.3\n\n{TIN}Mean,5.5,8.125\nSD,3.54,1.59\n",
        f"{STEEL}Subtotal,,61.5\n{TIN}",
    ],
)
def test_statistics_between_the_rows_are_skipped(rows):
    frame = read(rows)
    assert frame["y"].tolist() == [10.5, 31, 20, 7, 9.25]
    assert "Skipped row" in frame.attrs["remarks"][0]


@pytest.mark.parametrize(
    "rows",
    [
        "free,1,2\ntotal,1,5\nfree,2,3\ntotal,2,8\n",
        "Alien,1,2\nMad Max,1,2\nHeat,4,5\nJaws,3,1\n",
        "Fe,1,2\nZn,3,7\nCu,2,1\nSe,5,4\n",
        "a,1,1\na,3,2\na,1,4\na,3,5\na,2,3\n",  # a centre point
    ],
)
def test_measurements_that_resemble_them_are_kept(rows):
    assert len(read(rows)) == rows.count("\n")


@pytest.mark.parametrize("cases", ["min mean max", "min typical max", "typical max"])
def test_cases_named_like_statistics_are_kept_if_there_is_nothing_to_sum_up(cases):
    frame = read("".join(f"{case},{x},{x + 3}\n" for x, case in enumerate(cases.split())))
    assert frame["kind"].tolist() == cases.split()
