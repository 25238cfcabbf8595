"""What the commands may overwrite, and how their outputs point back into the user's file."""

from pathlib import Path

import pytest

import fewterms as ft
from fewterms.export import LANGUAGES

FIT = "fit lab.csv --target y --form k*a^2/b"
CURVE = "t,n\n0,3\n2,3.1\n4,4\n6,5.1\n8,6\n"


@pytest.mark.parametrize(
    "command",
    [
        f"{FIT} --out",
        f"{FIT} --report",
        "predict m.json lab.csv --out",
        "compare lab.csv --target y --methods line,quadratic --repeats 2 --report",
        "growth curve.csv --time t --count n --scale log10 --out",
        *(f"export m.json --to {to} --out" for to in LANGUAGES),
    ],
)
def test_only_an_earlier_output_is_replaced(run, lab, command):
    Path("curve.csv").write_text(CURVE)
    Path("mine.txt").write_text(CURVE)
    run(f"{FIT} --out m.json")
    assert "it exists" in run(command, "mine.txt", fails=True)
    assert Path("mine.txt").read_text() == CURVE
    run(command, "ours.txt")
    run("fit lab.csv --target y --form k*a^p/b --out m.json")
    run(command, "ours.txt")


def test_predictions_that_the_user_has_added_to_are_kept(run, lab):
    run(f"{FIT} --out m.json")
    run("predict m.json lab.csv --out p.csv")
    Path("p.csv").write_text(Path("p.csv").read_text().replace("why_empty", "why_empty,my notes"))
    assert "it exists" in run("predict m.json lab.csv --out p.csv", fails=True)


def test_the_excel_formula_reads_the_cells_of_the_fitted_sheet(run, lab):
    run("fit lab.csv --target y --form k*a^2/b --digits 2 --out m.json --report r.html")
    result = run("export m.json --to excel")
    assert result.stdout == '=IF(COUNT(B3,C3)=2,3*B3^2/C3,NA())+N("B3: a; C3: b")\n'
    assert "into G3" in result.stderr
    assert "B3: a; C3: b" in Path("r.html").read_text(encoding="utf-8")


def test_a_model_that_knows_no_file_says_which_cells_to_fill(run, lab):
    rows = ft.read_table(lab)
    ft.FormulaRegressor(form="k*a^2/b").fit(rows[["b", "decoy", "a"]], rows.y).model_.save("m.json")
    assert run("export m.json --to excel").stderr == "Put 'b' in A2, 'a' in C2. Paste it into E2 and fill down.\n"


def test_the_help_lists_every_export(run):
    assert f"One of {', '.join(LANGUAGES)}." in " ".join(run("export --help").stdout.split())


def test_show_numbers_a_wrong_row_as_the_file_does(run, lab):
    lines = lab.read_text().splitlines()
    lines[11] = lines[11].rpartition(",")[0] + ",5000"
    lab.write_text("\n".join(lines))
    run(f"{FIT} --out m.json")
    assert "grossly wrong: row 12 of the file" in run("show m.json").stdout
