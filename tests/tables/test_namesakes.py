"""Max and Min are people's names too."""

import io

import pytest

import fewterms as ft

PEOPLE = "name,age,height\nAda,31,170\nBo,45,182\nCy,28,165\n"


@pytest.mark.parametrize(
    ("foot", "ages"),
    [
        ("Max,39,177", [31, 45, 28, 39]),
        ("Min,52,160\nMax,39,177", [31, 45, 28, 52, 39]),
        ("Max,45,182", [31, 45, 28]),
        ("Total,104,517\nMin,28,165\nMax,45,182", [31, 45, 28]),
        ("Max,39,177\nMean,35.75,173.5", [31, 45, 28, 39]),
    ],
)
def test_a_last_row_is_skipped_only_if_it_holds_the_extremes(foot, ages):
    assert ft.read_table(io.BytesIO((PEOPLE + foot).encode())).age.tolist() == ages
