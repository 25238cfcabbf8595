import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import fewterms as ft
from fewterms.cli import app

HOURS = np.arange(0, 49, 3.0)
ROLES = "--time hours --count cfu --by flask"


def counts(rate, lag=6):
    grown = 10 ** (rate * (HOURS - lag)) + 1 - 10 ** (-rate * lag)
    return 1e9 / (1 + (1e6 - 1) / grown)


@pytest.fixture(autouse=True)
def curves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = [pd.DataFrame({"flask": f"F{t}", "T": t, "Hours": HOURS, "cfu": counts(t / 50)}) for t in range(10, 26, 2)]
    parts.append(pd.DataFrame({"flask": "=1+1", "T": 2, "Hours": HOURS, "cfu": [np.nan] + [1000] * 16}))
    pd.concat(parts).to_csv("curves.csv", index=False)


def run(options):
    return CliRunner().invoke(app, ["growth", "curves.csv", *options.split()])


def test_each_curve_gets_numbers_with_units_or_a_reason():
    result = run(f"{ROLES} --scale count")
    assert "the rate in log10 per unit of Hours" in result.stdout
    assert re.search(r"F10 +6 \(.*\) +0\.2 \(.*\) +3 \(.*\) +9 \(", result.stdout)
    assert re.search(r"=1\+1 +no growth", result.stdout)
    assert "Left out 1 of 153 rows" in result.stderr


def test_the_written_table_has_gaps_for_gaps_and_text_for_text():
    assert run(f"{ROLES} --scale count --out fits.csv").exit_code == 0
    fits = pd.read_csv("fits.csv")
    assert list(fits.rate) == pytest.approx([*np.arange(10, 26, 2) / 50, np.nan], nan_ok=True)
    assert fits.flask[8] == "'=1+1"


def test_conditions_give_formulas_that_are_saved_and_predict_a_curve():
    options = f"{ROLES} --scale count --conditions t --predict T=15 --effort 0.1 --jobs 1"
    found = json.loads(run(f"{options} --models m --report page.html --json").stdout)
    (predicted,) = found["predictions"]
    grown = 10 ** (0.3 * (np.array(predicted["time"]) - 6)) + 1 - 10**-1.8
    assert predicted["log_count"] == pytest.approx(9 - np.log10(1 + (1e6 - 1) / grown), abs=1e-3)
    assert (found["curves"][8]["rate"], found["secondary"]["rate"]["curves"]) == (None, 8)
    assert ft.load("m-rate.json").predict({"T": 15}) == pytest.approx([0.3])
    assert "F10" in Path("page.html").read_text(encoding="utf-8")
    assert re.search(r"rate = .*T.*\n  SEP 0\.00% on conditions left out.*lag 6; rate 0\.3;", run(options).stdout, re.S)


def test_saved_formulas_are_all_of_one_study():
    options = f"{ROLES} --scale count --conditions T --effort 0.05 --jobs 1 --models m"
    run(options)
    assert Path("m-y_end.json").exists()
    pd.read_csv("curves.csv").query("cfu < 1e7").to_csv("curves.csv", index=False)  # no plateau
    assert "Removed m-y_end.json" in run(options).stderr
    assert sorted(path.name for path in Path().glob("m-*")) == ["m-ln_lag.json", "m-rate.json"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--scale count, log10, ln or od"),
        ("--scale log10", "row 2: 'cfu' is 1000, too large"),
        ("--scale count --out curves.csv", "would overwrite"),
        ("--scale count --out a.csv --report a.csv", "would overwrite"),
        ("--scale count --out a.xlsx", "written as text"),
        ("--scale count --predict T=3", "need --conditions"),
        ("--scale count --conditions T --predict T=warm", "a number for 'T'"),
        ("--scale count --conditions T,flask --predict T=3", "lacks a value for 'flask'"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(options, message):
    before, result = Path("curves.csv").read_bytes(), run(f"{ROLES} {options}")
    assert (result.exit_code, Path("curves.csv").read_bytes()) == (1, before)
    assert message in result.stderr.splitlines()[-1]
