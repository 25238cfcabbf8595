import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import fewterms as ft
from fewterms.model import Column, Input, Level, Model, Parameter, Symbol


@pytest.fixture
def by_hand(tmp_path):
    """hand.json: y = 2*T**0.5, and 10 more for steel."""
    inputs = (Input("T"), Input("t"), Input("kind", levels=("steel", "wood")))
    body = Symbol("k") * Column("T") ** 0.5 + 10 * Level("kind", "steel")
    Model("y", inputs, body, (Parameter("k", 2.0),)).save(tmp_path / "hand.json")


@pytest.fixture
def fitted(run, lab):
    run("fit lab.csv --target y --form k*a**p/b --out m.json")
    return ft.load("m.json")


def rows(result, **dialect):
    return list(csv.reader(io.StringIO(result.stdout), **dialect))


def test_the_users_rows_columns_and_cells_are_kept(run, by_hand):
    text = 'code;kind;;note;note;T\n007;Steel;x;"a;b";1.10;4,00\n8;wood;;NA;;2,25\n'
    assert rows(run("predict hand.json -", stdin=text), delimiter=";") == [
        ["code", "kind", "", "note", "note", "T", "y_predicted", "why_empty"],
        ["007", "Steel", "x", "a;b", "1.10", "4,00", "14,0", ""],
        ["8", "wood", "", "NA", "", "2,25", "3,0", ""],
    ]


@pytest.mark.parametrize(
    "table", ["m,y\n" + "".join(f"{k} kg,{3 * k}\n" for k in range(1, 9)), "m,y\n[kg],[N]\n1,3\n2,6\n3,9\n4,12\n"]
)
def test_a_column_in_another_unit_is_refused(run, table):
    run("fit - --target y --form k*m --out m.json", stdin=table)
    for same in ("m,n\n5 kg,1\n6 kg,1\n", "m,n\n(kg),s\n5,1\n6,1\n", "m,n\n5,1\n6,1\n"):
        assert [float(row[2]) for row in rows(run("predict m.json -", stdin=same))[1:]] == pytest.approx([15, 18])
    for other in ("m,n\n5000 g,1\n6000 g,1\n", "m,n\ng,s\n5000,1\n6000,1\n"):
        assert "'m' is in 'g', and the formula was fitted in 'kg'" in run("predict m.json -", stdin=other, fails=True)


def test_a_long_file_keeps_its_cells_too(run, by_hand):
    lines = ["T,kind,code", *["4.00,wood,007"] * 1500, "NA,NA,NA", "9.0,wood,"]
    written = rows(run("predict hand.json -", stdin="\n".join(lines)))
    assert [",".join(row[:3]) for row in written] == lines
    assert [row[3] for row in written[-3:]] == ["4.0", "", "6.0"]


def test_an_undefined_row_is_left_empty_with_the_reason(run, by_hand):
    result = run("predict hand.json -", stdin="T,kind\n4,wood\n-1,wood\n,wood\n4,cork\nwarm,wood\n9,steel\n")
    _, *written = rows(result)
    assert [row[2] for row in written] == ["4.0", "", "", "", "", "16.0"]
    for row, word in zip(written[1:], ["negative", "empty", "'cork'", "'warm'"], strict=False):
        assert word in row[3]
    assert "4 rows empty; the first is row 3" in result.stderr


@pytest.mark.parametrize("repeats", [1, 400])
def test_levels_that_the_model_tells_apart_stay_apart(run, repeats):
    body = Symbol("k") * Level("kind", "Wood") + 100 * Level("kind", "NA")
    Model("y", (Input("kind", levels=("NA", "Wood", "wood")),), body, (Parameter("k", 10.0),)).save("m.json")
    text = "T,kind\n" + "1,wood\n1,wood\n1,Wood\n1,NA\n1,WOOD\n1,\n" * repeats
    _, *written = rows(run("predict m.json -", stdin=text))
    assert [row[2] for row in written] == ["0.0", "0.0", "10.0", "100.0", "", ""] * repeats


def test_text_stays_text_in_a_spreadsheet(run, by_hand):
    cells = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-2.5", "-"]
    header, *written = rows(run("predict hand.json -", stdin="=cmd,T,kind\n" + "".join(f"{c},4,wood\n" for c in cells)))
    assert [header[0], *(row[0] for row in written)] == ["'=cmd", "'=1+1", "'@SUM(A1)", "'+A1", "'-2+3", "-2.5", "-"]


def test_a_file_from_excel_goes_back_with_the_mark_that_excel_needs(run, by_hand):
    run("predict hand.json - --out p.csv", stdin="T,kind,Größe\n4,wood,1\n".encode("cp1252"))
    assert Path("p.csv").read_bytes().startswith("T,kind,Größe,".encode("utf-8-sig"))


def test_columns_already_there_are_not_replaced(run, by_hand):
    again = run("predict hand.json -", stdin=run("predict hand.json -", stdin="T,kind\n4,wood\n").stdout)
    assert rows(again)[0] == ["T", "kind", "y_predicted", "why_empty", "y_predicted_2", "why_empty_2"]


def test_one_training_column_is_never_taken_for_another(run, by_hand):
    assert "needs the column 'T'" in run("predict hand.json -", stdin="t,kind\n4,wood\n", fails=True)


def test_intervals_slopes_and_far_rows(run, fitted):
    text = "b,a\n3,3\n,2\n3,300\n"
    run("predict m.json - --interval 0.8 --gradient --elasticity --out p.csv", stdin=text)
    written = ft.read_table("p.csv").drop(index=1)
    k, p = fitted.named["k"].value, fitted.named["p"].value
    np.testing.assert_allclose(written["y_predicted"], k * written.a**p / 3)
    np.testing.assert_allclose(written["gradient_b"], -k * written.a**p / 9)
    np.testing.assert_allclose(written["elasticity_a"], p)
    np.testing.assert_array_equal(written[["y_low", "y_high"]].T, fitted.predict_interval(written, 0.8))
    assert written["far_from_data"].tolist() == ["no", "yes"]


def test_a_table_with_no_sound_row_is_still_written(run, fitted):
    [_, row] = rows(run("predict m.json - --interval 0.9 --gradient", stdin="a,b\n1,0\n"))
    assert row[2:-1] == [""] * 6
    assert "divides by zero" in row[-1]


def test_a_constant_formula_fills_every_row(run):
    Model("y", (Input("x"),), Symbol("c"), (Parameter("c", 2.5),)).save("c.json")
    assert [row[1] for row in rows(run("predict c.json -", stdin="z\n1\n2\n"))] == ["y_predicted", "2.5", "2.5"]


@pytest.mark.parametrize("out", ["lab.csv", "link.csv", "m.json", "p.xlsx"])
def test_no_input_is_overwritten_and_no_name_lies(run, fitted, lab, out):
    Path("link.csv").symlink_to(lab)
    before = lab.read_bytes()
    assert "cannot write" in run(f"predict m.json lab.csv --out {out}", fails=True)
    assert (lab.read_bytes(), ft.load("m.json")) == (before, fitted)


def test_show(run, fitted, by_hand):
    assert run("show m.json").stdout == f"{fitted.summary()}\n"
    assert json.loads(run("show m.json --json").stdout)["formula"] == str(fitted)
    assert run("show hand.json").stdout == "y = 2*T**0.5 + 10*[kind = steel]\n"


def test_export_writes_source_that_runs(run, fitted):
    run("export m.json --to python --out formula.py")
    assert Path("formula.py").read_text(encoding="utf-8") == run("export m.json --to python").stdout
    scope = {}
    exec(Path("formula.py").read_text(encoding="utf-8"), scope)
    assert scope["predict"](2.0, 3.0) == pytest.approx(fitted.predict({"a": 2, "b": 3})[0], rel=1e-12)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("show lab.csv", "fewterms model"),
        ("export m.json --to cobol", "'cobol'"),
        ("export m.json --to c --out m.json", "would overwrite"),
        ("predict m.json lab.csv --interval 90", "such as 0.9"),
    ],
)
def test_a_mistake_gets_one_line(run, fitted, line, message):
    assert message in run(line, fails=True)
