"""The page in headless Chromium. Every visit also checks that it logs nothing and requests nothing."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from fewterms import report
from fewterms.cli import app
from fewterms.compare import LineRegressor, compare
from fewterms.export import LANGUAGES
from fewterms.growth import fit_study

ENTER = """rows => rows.map(row => {
    const controls = document.querySelectorAll("#fields input[type=number], #fields select");
    row.forEach((value, place) => {
        controls[place][controls[place].options ? "selectedIndex" : "value"] = value;
        controls[place].dispatchEvent(new Event("input", {bubbles: true}));
    });
    const {value, state} = document.getElementById("answer").dataset;
    return [Number(value), state];
})"""


@pytest.fixture(scope="module")
def fit_html(hostile):
    return report.html(hostile, hostile.X, hostile.y)


def assert_sound(page):
    """No name became an element, and on a telephone none is cut short and the page needs no sideways scrolling."""
    assert page.locator("img, b, i").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.querySelectorAll('mtext')].every(name => name.scrollHeight < 40)")


def test_hostile_names_stay_text(visit, fit_html, hostile):
    page = visit(fit_html)
    assert page.title() == page.inner_text("h1") == f"A formula for {hostile.y.name}"
    names = [column.name for column in hostile.model_.used]
    assert page.locator("#fields label > span").all_text_contents() == names
    assert all(name in page.text_content("#formula") for name in names)
    assert_sound(page)


def test_calculator_equals_predict_and_marks_what_the_model_calls_far(visit, fit_html, hostile):
    page, rng, used = visit(fit_html), np.random.default_rng(1), hostile.model_.used
    entries = {
        c.name: rng.integers(len(c.levels), size=80) if c.levels else rng.uniform(c.low, c.high, 80) for c in used
    }
    table = {c.name: np.array(c.levels)[entries[c.name]] if c.levels else entries[c.name] for c in used}
    rows = list(map(list, zip(*(values.tolist() for values in entries.values()), strict=True)))
    assert page.get_attribute("#answer", "data-state") == "near"
    for index, model in enumerate(hostile.front_):
        page.click(f"nav [data-show='{index}']")
        values, states = zip(*page.evaluate(ENTER, rows), strict=True)
        assert values == pytest.approx(model.predict(table), rel=1e-12)
        assert list(states) == np.where(model.far(table), "far", "near").tolist()
    assert set(states) == {"far", "near"}


@pytest.mark.parametrize(
    ("typed", "words"), [("1e4", "Outside the data"), ("-1", "undefined here"), ("", "Enter a number")]
)
def test_calculator_says_why_an_answer_is_doubtful_or_missing(visit, fit_html, typed, words):
    page = visit(fit_html)
    page.locator("#fields input[type=number]").first.fill(typed)
    assert words in page.inner_text("#answer")
    assert page.inner_text("#answer output")[0].isdigit() == (typed == "1e4")


def test_a_logarithmic_slider_goes_to_its_low_end_for_a_value_with_no_logarithm(visit, fit_html):
    speed = visit(fit_html).locator("#fields label").first
    for typed in ("0", "-1"):
        speed.locator("[type=number]").fill(typed)
        assert speed.locator("[type=range]").input_value() == "0"


def test_click_on_the_front_shows_that_formula_and_its_exports_copy_exactly(visit, fit_html, hostile):
    page, smaller = visit(fit_html), hostile.front_[1]
    page.click("circle[data-show='1']")
    assert page.locator("#parameters table:visible").first.locator("tbody tr").count() == smaller.n_parameters
    assert page.locator("#effects figure:visible").count() == page.locator("#fields label:visible").count() == 1
    for language in LANGUAGES:
        page.click(f"[data-pick={language}]")
        assert page.text_content("#exports pre:visible") == smaller.export(language)
    page.click(".copy")
    page.wait_for_selector(".copy:has-text('Copied')")
    assert page.evaluate("navigator.clipboard.readText()") == smaller.export(language)


def test_comparison_shows_the_verdict_and_every_method(visit, hostile):
    result = compare(
        hostile.X.drop(5), hostile.y.drop(5), {"<b>line</b>": LineRegressor(), "q": "quadratic"}, repeats=3
    )
    page = visit(report.html(result))
    assert result.verdict.reason in page.inner_text(".card")
    assert {"<b>line</b>", "q"} <= set(page.locator("figure svg text").all_text_contents())
    assert f"{result['q'].summary().mean:.4g}" in page.inner_text("table")
    assert_sound(page)


def test_growth_shows_each_curve_and_then_the_secondary_models(visit):
    rng, hours = np.random.default_rng(0), np.arange(0.0, 40, 3)
    rates = {f"<b>{heat}</b>": (heat, 0.02 * heat) for heat in (15, 18, 21, 24, 27)} | {"<i>cold</i>": (2, 0.0)}
    table = pd.concat(
        pd.DataFrame({"flask": flask, "<img>": heat, "h": hours, "n": np.clip(3 + rate * (hours - 6), 3, 9)})
        for flask, (heat, rate) in rates.items()
    )
    table["n"] += rng.normal(0, 0.03, len(table))
    study = fit_study(table, time="h", count="n", scale="log10", by="flask", conditions="<img>", effort=0.02)
    page = visit(report.html(study))
    assert page.locator("#curves figure").count() == 6
    assert f"rate\xa0{study.curves[0].rate:.3g}" in page.locator("#curves figure").first.text_content()
    assert "no growth" in page.locator("#curves figure").last.text_content()
    assert f"{study.secondary['rate'].sep:.3g}%" in page.inner_text("#secondary")
    assert {"1. flask <b>15</b>, <img> 15", "rate: Predicted against observed"} <= set(report.plots(study))
    assert_sound(page)


def test_fit_command_reports_the_formula_that_it_prints_and_never_overwrites_its_table(visit, tmp_path):
    table, path = tmp_path / "table.csv", tmp_path / "out.html"
    table.write_text(cells := "x,y\n1,3.1\n2,12.6\n3,28.2\n4,50.3\n5,78.4\n")
    command = ["fit", str(table), "--target", "y", "--form", "a*x**b", "--digits", "2", "--json", "--report"]
    done = CliRunner().invoke(app, [*command, str(path)])
    assert visit(path.read_text("utf-8")).text_content("#exports pre:visible") == json.loads(done.stdout)["formula"]
    assert CliRunner().invoke(app, [*command, str(table)]).exit_code == 1
    assert table.read_text() == cells
