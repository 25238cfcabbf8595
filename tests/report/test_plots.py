import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fewterms import report
from fewterms.model import Column, Loss, Model, Symbol, total
from fewterms.report.plot import DATA, Plot, Scale, Series
from fewterms.report.svg import Drawing

a, x, z = Symbol("a"), Column("x"), Column("z")


def test_figures_show_the_rows_against_predict_and_draw_any_name(hostile):
    figures = report.figures(hostile, hostile.X, hostile.y)
    _, kept, wrong = figures["Predicted against observed"].axes[0].lines
    expected = np.delete(np.column_stack([hostile.y, hostile.model_.predict(hostile.X)]), 5, axis=0)
    assert np.sort(kept.get_xydata(), axis=0) == pytest.approx(np.sort(expected, axis=0))
    assert len(wrong.get_xdata()) == 1
    assert wrong.axes.get_xlim()[1] < 2 * expected.max()
    assert len(figures) == 3 + len(hostile.model_.used)
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="svg")


def test_effect_is_the_inputs_own_term_even_beside_a_correlated_one(hostile):
    speed, _, kind, _ = (column.name for column in hostile.model_.used)
    plots = report.plots(hostile, hostile.X, hostile.y)
    curve, levels = plots[f"Effect of {speed}"].series[1], plots[f"Effect of {kind}"].series[1]
    assert np.ptp(curve.y - 2 * curve.x**0.5) < 1e-9
    assert levels.y - levels.y[1] == pytest.approx([4, 0, 0], abs=1e-9)


def test_effect_stays_where_the_data_are(fitted):
    """Along z = x, the slope of x*z in x is x. Holding z at its mean would give a straight line."""
    values = np.linspace(1, 9, 1000)
    fit = fitted({"x": values, "z": values}, values**2, [(a * x * z, {"a": 1.0})])
    curve = report.plots(fit, fit.X, fit.y)["Effect of x"].series[1]
    assert np.ptp(curve.y - curve.x**2 / 2) < 0.1


def test_loss_on_logarithms_gives_ratios_as_residuals(fitted):
    values = np.geomspace(1, 1e4, 20)
    fit = fitted({"x": values}, 3 * values**2, [(a * x**2, {"a": 2.0})], Loss(log=True))
    plots, slope = report.plots(fit, fit.X, fit.y), fit.model_.named["a"].value
    assert plots["Residuals"].series[1].y == pytest.approx(np.full(20, np.log(3 / slope)))
    curve = plots["Effect of x"].series[1]
    assert curve.y == pytest.approx(slope * curve.x**2, rel=1e-2)


def test_dots_on_the_page_lie_where_the_ticks_say():
    plot = Plot("", Scale("", 0.5, 2000, log=True), Scale("", -1, 11), (Series([100, 1, np.nan], [10, 0, 3], DATA),))
    drawing = Drawing(plot)
    xs, ys = ({text: at for at, text in ticks} for ticks in (drawing.x_ticks, drawing.y_ticks))
    assert drawing.paths(plot.series[0]) == [f"M{xs['1']} {ys['0']}h0", f"M{xs['100']} {ys['10']}h0"]


@pytest.mark.parametrize("scale", [1e-150, 1.0, 1e150])
@pytest.mark.parametrize("values", [[1.0, 2.0], [5.0, 5.0, 5.0], [0.0, 1.0, 1.0], [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 4]])
def test_tiny_constant_and_extreme_tables_get_a_page_with_distinct_ticks(fitted, values, scale):
    fit = fitted({"x": np.array(values)}, scale * np.array(values), [(a * x, {"a": scale})])
    assert not re.search(r'\b(d|x|y|cx|cy)="[^"]*(nan|inf)', report.html(fit, fit.X, fit.y))
    for plot in report.plots(fit, fit.X, fit.y).values():
        assert all(len(set(s.ticks().values())) == len(s.ticks()) > 1 for s in (plot.x, plot.y))


def test_page_holds_no_cell_of_the_table_and_not_the_order_of_its_rows(hostile):
    page = report.html(hostile, hostile.X, hostile.y)
    for values in (*hostile.X.select_dtypes(float).to_numpy().T, hostile.y):
        assert not any(repr(value)[:10] in page for value in np.sort(values)[1:-1].tolist())
    for path in re.findall(r'd="((?:M\d+ \d+h0)+)"', page):
        marks = [tuple(map(int, mark)) for mark in re.findall(r"M(\d+) (\d+)", path)]
        assert marks == sorted(marks)


def test_page_of_a_million_rows_and_a_long_front_stays_small(fitted):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 2, (1_000_000, 10))).add_prefix("x")
    y = X.sum(axis=1) + rng.normal(size=len(X))
    terms = [Symbol(f"b{k}") * Column(f"x{k % 10}") ** (1 + k // 10 / 7) for k in range(60)]
    formulas = [(total(terms[:n]), {f"b{k}": 10 / n for k in range(n)}) for n in range(1, 61)]
    page = report.html(fitted(X[:500], y[:500], formulas), X, y)
    assert len(page.encode()) < 4e6
    assert "2,000 of 1,000,000 rows" in page
    assert "20 of the larger ones are left out" in page


def test_mistakes_are_named_and_an_old_report_survives_them(hostile, tmp_path):
    path, model = tmp_path / "report.html", hostile.model_
    report.save(path, model, hostile.X, hostile.y)
    before = path.read_bytes()
    for arguments, words in [
        ((model,), "needs X and y"),
        ((model, hostile.X[:10], hostile.y[:10]), "of 300 rows, but X has 10"),
        ((Model(model.target, model.inputs, model.body, model.parameters), hostile.X, hostile.y), "no record of a fit"),
        (("text",), "this str is none of them"),
    ]:
        with pytest.raises(ValueError, match=words):
            report.save(path, *arguments)
    assert path.read_bytes() == before


def test_figures_leave_pyplot_alone():
    code = "from fewterms.report.plot import *; import sys; s = Scale('', 0, 1); Plot('', s, s, ()).figure()"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'matplotlib.pyplot' not in sys.modules"], check=True)
