import json
from pathlib import Path

import numpy as np
import pytest

import fewterms as ft
from fewterms.methods import METHODS

ORBITS = Path(__file__).parents[2] / "examples" / "orbits.csv"
FIT = "fit lab.csv --target y --jobs 1"
QUICK = f"{FIT} --effort 0.2 --max-terms 2"
SMALL = {
    "formula": "--effort 0.1 --max-terms 2",
    "product-units": "--effort 0.1 --max-terms 2",
    "rbf": "--effort 0.1 --max-terms 2",
    "evolutionary-product-units": "--set population_size=20 --set generations=5 --max-terms 2",
    "multistart-product-units": "--set starts=3",
    "genetic-rbf": "--set population-size=10 --set generations=3",
    "kmeans-rbf": "--set n_centres=4 --set basis=gaussian --set standardise=false",
}


def change(path, row, column, text):
    lines = [line.split(",") for line in path.read_text().splitlines()]
    lines[row - 1][lines[1].index(column)] = text
    path.write_text("".join(",".join(line) + "\n" for line in lines))


def test_the_orbits_give_keplers_third_law(run):
    printed = run("fit --target period_s --out m.json", ORBITS).stdout
    model = ft.load("m.json")
    assert f"\nperiod_s = {model}\n" in printed
    assert "body (identifiers)" in printed
    assert len(model.terms) == 1
    assert "semi_major_axis_m**(3/2)" in printed
    period = model.predict({"semi_major_axis_m": [1e9, 4e9, 1e9], "central_mass_kg": [1e27, 1e27, 4e27]})
    np.testing.assert_allclose(period / period[0], [1, 8, 0.5])
    assert period[0] == pytest.approx(2 * np.pi / np.sqrt(6.6743e-11), rel=0.01)


def test_text_and_json_tell_the_same_result(run, lab):
    printed, result = run(QUICK).stdout, json.loads(run(QUICK, "--json").stdout)
    assert f"\ny = {result['formula']}\n" in printed
    assert result["inputs"] == ["a", "b"]
    [chosen] = [entry for entry in result["front"] if entry["chosen"]]
    [marked] = [line for line in printed.splitlines() if line.startswith("*")]
    assert marked.split()[1] == str(chosen["parameters"])
    assert f"Held-out error: {result['held_out_error']:.4g}" in printed
    assert result["held_out_error"] > result["training_error"]


def test_the_held_out_error_is_that_of_refitting_without_each_group(run, lab):
    result = json.loads(run(FIT, "--form", "p*a + q", "--loss", "squared", "--group", "batch", "--json").stdout)
    rows = ft.read_table(lab)
    errors = [
        np.polyval(np.polyfit(rows.a.drop(out.index), rows.y.drop(out.index), 1), out.a) - out.y
        for _, out in rows.groupby("batch")
    ]
    assert result["held_out"] == "leave-one-group-out"
    assert result["held_out_error"] == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)), rel=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_saves_the_formula_that_it_prints(run, lab, method):
    printed = run(f"{FIT} --inputs a b --method {method} {SMALL.get(method, '')} --out m.json").stdout
    assert f"\ny = {ft.load('m.json')}\n" in printed
    assert [column.name for column in ft.load("m.json").inputs] == ["a", "b"]


def test_a_file_saved_another_way_and_piped_gives_the_same_formula(run, lab):
    german = lab.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-16")
    piped = run(QUICK.replace("lab.csv", "-").replace("target y", "target Y"), stdin=german)
    assert piped.stdout == run(QUICK).stdout


def test_a_grossly_wrong_row_is_named_by_its_number_in_the_file(run, lab):
    change(lab, 5, "a", "NA")
    change(lab, 20, "y", "90")
    result = json.loads(run(f"{FIT} --inputs a,b --effort 0.2 --max-terms 1 --json").stdout)
    assert (result["outliers"], result["table"]["left_out"]) == ([20], {"no a": [5]})


def test_an_error_in_a_row_is_named_by_its_number_in_the_file(run, lab):
    change(lab, 5, "a", "NA")
    change(lab, 20, "y", "-1")
    assert run(FIT, "--loss", "log", fails=True).startswith("error: row 20: 'y' is -1")


def test_with_a_form_other_columns_cost_no_row(run, lab):
    change(lab, 5, "decoy", "")
    change(lab, 6, "decoy", "oops")
    assert "Using 40 rows and 2 inputs" in run(FIT, "--form", "k*a**p/b").stdout


def test_standard_deviations_weigh_by_their_inverse_square(run, lab):
    run(FIT, "--form", "k*a", "--sd", "b", "--loss", "squared", "--out", "m.json")
    rows = ft.read_table(lab)
    slope = (rows.a * rows.y / rows.b**2).sum() / (rows.a**2 / rows.b**2).sum()
    assert ft.load("m.json").named["k"].value == pytest.approx(slope, rel=1e-3)


def test_another_size_and_fewer_digits(run, lab):
    run(QUICK, "--size", 1, "--digits", 2, "--out", "m.json")
    [constant] = ft.load("m.json").parameters
    assert constant.value == float(f"{constant.value:.2g}")


def test_stability_counts_the_inputs(run, lab):
    result = json.loads(run(f"{FIT} --effort 0.05 --max-terms 1 --inputs a,b --stability --json").stdout)
    assert result["stability"]["inputs"] == {"a": 1, "b": 1}


def test_names_stay_text_on_the_terminal(run, lab):
    lab.write_text(lab.read_text().replace(",a,", ",[red]\x1b[2Ja,", 1))
    printed = run(QUICK).stdout
    assert "\x1b" not in printed
    assert "`[red]\\x1b[2Ja`" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method rols --loss log --effort 2", "--method rols cannot honour --effort or --loss"),
        ("--method rbf --form a*x", "cannot honour --form"),
        ("--method rols --set depth=3", "no parameter 'depth'"),
        ("--method kmeans-rbf --set n_centres=many", "n_centres must be"),
        ("--method forest", "no method 'forest'"),
        ("--form k*a --constraint positive", "--constraint cannot be honoured"),
        ("--max-terms 0", "--max-terms must be"),
        ("--max-terms few", "--max-terms"),
        ("--efort 2", "--effort"),
        ("--out nowhere/m.json", "cannot write nowhere"),
        ("--out .", "it is a folder"),
        ("--out ./lab.csv", "would overwrite it"),
        ("--checkpoint lab.csv", "would overwrite it"),
        ("--out m.json --checkpoint m.json", "would overwrite it"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_table_is_read(run, options, message):
    assert message in run(f"{FIT} {options}", fails=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target y", "absent.csv: No such file"),
        ("fit lab.csv", "--target"),
        ("fit lab.csv --target decoi", "did you mean 'decoy'"),
        (f"{FIT} --loss absolute", "'absolute'"),
        (f"{FIT} --constraint smooth", "'smooth'"),
        (f"{FIT} --form k*a*b --inputs a", "column 'b'"),
    ],
)
def test_a_mistake_gets_one_line(run, lab, line, message):
    assert message in run(line, fails=True)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("AirQualityUCI.csv", "C6H6(GT)"),
        ("Concrete_Data.xls", "Concrete compressive strength(MPa, megapascals) "),
        ("ENB2012_data.xlsx", "Y1"),
        ("GLB.Ts+dSST.csv", "J-D"),
        ("ecoli.csv", "logN"),
        ("penguins_raw.csv", "Body Mass (g)"),
        ("winequality-red.csv", "quality"),
    ],
)
def test_saved_files_fit_and_predict_unedited(run, shared_data, name, target):
    path = shared_data / "saved-files" / name
    run("fit --effort 0.05 --max-terms 2 --loss squared --jobs 1 --out m.json --target", target, path)
    run("predict m.json --out p.csv", path)
    before, after = ft.read_table(path), ft.read_table("p.csv")
    assert after[list(before)].equals(before)
    assert after[target.strip()].corr(after[f"{target.strip()}_predicted"]) > 0.4


@pytest.mark.parametrize("option", ["--radial", "--set radial=true"])
def test_radial_units_can_be_asked_for_but_not_with_a_form(run, lab, option):
    assert "radial units take only" in run(f"{QUICK} {option} --constraint", "increasing in a", fails=True)
    assert "radial cannot be honoured" in run(f"{FIT} {option} --form k*a", fails=True)
