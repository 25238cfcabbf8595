import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fewterms.model import Column, Level, Loss, Model, Parameter, Symbol, call
from fewterms.model.assess import assess
from fewterms.model.data import gather

SPEED, HEAT, KIND = "</script><img src=x onerror=alert(1)>", '$\\frac{ "{{7*7}}" */', "<b>kind</b>"
TARGET, LEVELS = "<!--<script>", ("<i>a</i>", "__proto__", "c\n&amp;")


def _fitted(X, y, formulas, loss=None, outliers=()):
    data = gather(X, y)
    kept = data.take(~np.isin(np.arange(len(data)), outliers))
    models = [
        Model(data.target, data.inputs, body, tuple(Parameter(name, value) for name, value in values.items()))
        for body, values in formulas
    ]
    front = assess(models, kept, loss or Loss(), "form", outliers)
    return SimpleNamespace(model_=front[-1], front_=front, X=X, y=y)


@pytest.fixture(scope="session")
def fitted():
    """Makes what a fitted estimator holds from (formula, values) pairs, so that no test waits for a search."""
    return _fitted


@pytest.fixture(scope="session")
def hostile():
    """A front on two correlated columns and two of categories, all awkwardly named. Row 5 is grossly wrong."""
    rng = np.random.default_rng(0)
    speed = np.exp(rng.uniform(0, 5, 300))
    heat = 10 * np.log(speed) + rng.normal(size=300)
    kind, gear = rng.choice(LEVELS, 300), pd.Categorical(rng.choice([4, 6], 300))
    X = pd.DataFrame({SPEED: speed, "secret": rng.uniform(size=300), HEAT: heat, KIND: kind, "gear": gear})
    y = 2 * speed**0.5 + 3 * np.exp(heat / 40) + 4 * (kind == LEVELS[0]) + (gear == 6) + rng.normal(0, 0.3, 300)
    y[5] = 1e6
    a, b, c, d, e = map(Symbol, "abcde")
    power = a * Column(SPEED) ** b
    whole = power + c * call("exp", Column(HEAT) / 40) + d * Level(KIND, LEVELS[0]) + e * Level("gear", "6")
    values = {"a": 2.0, "b": 0.5, "c": 3.0, "d": 4.0, "e": 1.0}
    formulas = [(a, {"a": 17.0}), (power, {"a": 5.0, "b": 0.4}), (whole, values)]
    return _fitted(X, pd.Series(y, name=TARGET), formulas, outliers=(5,))


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file. The test fails if the page logs anything, raises a dialog or asks for anything."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    path, faults = tmp_path / "report.html", []

    def visit(html):
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert faults == []
