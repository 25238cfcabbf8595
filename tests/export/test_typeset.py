import html
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from fewterms.export.typeset import mathml
from fewterms.model import Column, Input, Level, Model, Parameter, Symbol, call
from fewterms.model.expression import columns_in

x, a, b = Column("x"), Symbol("a"), Symbol("b")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (a * Column("Re") ** 0.8 * x**b, r"-2.5 \times 10^{-7}\,\mathrm{Re}^{0.8}\,x^{3/2}"),
        (x - a * x - (x - 1), r"x + 2.5 \times 10^{-7}\,x - \left(x - 1\right)"),
        (call("exp", -(((x - 3) / 2) ** 2)), r"\exp\left(-\left(\frac{x - 3}{2}\right)^{2}\right)"),
        ((x**2) ** x * 3, r"\left(x^{2}\right)^{x} \cdot 3"),
        (1 / call("sqrt", x) * x, r"\frac{x}{\sqrt{x}}"),
        (2 * Column("u") * x / (x + 3), r"\frac{2\,u\,x}{x + 3}"),
        (2 * Column("u") * Column("v") * x**2 / (x**2 + 3), r"2\,u\,v \cdot \frac{x^{2}}{x^{2} + 3}"),
        (2 * Column("u") * Column("v") * Column("w") / (x + 3), r"2\,u\,v\,w \cdot \frac{1}{x + 3}"),
        (call("log10", Column("theta1")), r"\log_{10}\left({\theta}_{\mathrm{1}}\right)"),
        (Column("x1") + Column("x_1"), r"\mathrm{x1} + \mathrm{x\_1}"),
        (Column("50%_x") ** 2, r"\mathrm{\text{“}50\%\_x\text{”}}^{2}"),
        (Symbol("one") * x**2 + Symbol("minus") * x, r"x^{2} - x"),
        (Symbol("minus") * (x + 2), r"-\left(x + 2\right)"),
        (Level("sex", "M") * x, r"\left[\mathrm{sex} = \mathrm{M}\right]\,x"),
    ],
)
def test_latex_is_the_formula_as_a_person_would_write_it(body, expected):
    inputs = tuple(Input(name, levels=("M",) if name == "sex" else None) for name in columns_in(body))
    ones = Parameter("one", 1.0), Parameter("minus", -1.0)
    model = Model("y", inputs, body, (Parameter("a", -2.5e-7), Parameter("b", 1.5, free=False), *ones))
    assert model.export("latex") == f"y = {expected}"


def test_long_sum_inside_an_outer_function_gets_its_own_lines(cases):
    lines = replace(cases["many terms"].model, outer="exp").export("latex").splitlines()
    assert lines[1:4] == [r"\mathrm{out} & = \exp\left(s\right) \\", r"s & = x \\", r"&\quad + 2\,x \\"]


def test_mathml_is_well_formed_and_names_stay_text(cases):
    for case in cases.values():
        for equation in mathml(case.model, case.model.to_sympy()):
            parts = (re.sub("&(minus|sdot|times);", lambda found: html.unescape(found[0]), part) for part in equation)
            assert all(node.tag[0] == "m" for part in parts for node in ElementTree.fromstring(part).iterfind(".//*"))


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")
def test_latex_compiles(cases, tmp_path):
    equations = "\n".join(f"${case.model.export('latex')}$\n" for case in cases.values() if case.name != "many terms")
    latin = re.sub("[\u4e00-\u9fff]", "?", equations)  # Chinese needs a font that pdfTeX lacks
    page = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{latin}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1000:]
