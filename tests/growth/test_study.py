import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewterms.estimators import FormulaRegressor
from fewterms.growth import fit_study

EXAMPLES = Path(__file__).parents[2] / "examples"
SIMULATION = runpy.run_path(str(EXAMPLES / "simulate_growth.py"))
TABLE = pd.read_csv(EXAMPLES / "simulated_growth.csv")
FACTORS = list(SIMULATION["RANGES"])
ROLES = {"time": "hours", "count": "log10_cfu", "scale": "log10", "by": "curve"}
SMALL = TABLE[TABLE.curve <= 3]


@pytest.fixture(scope="module")
def study():
    return fit_study(TABLE, **ROLES, conditions=FACTORS, effort=0.5)


def test_the_example_is_what_its_script_writes():
    pd.testing.assert_frame_equal(TABLE, SIMULATION["simulate"](), atol=0.011)
    assert (TABLE.curve.nunique(), len(TABLE[FACTORS].drop_duplicates())) == (210, 30)


@pytest.mark.parametrize(
    ("name", "inputs", "tolerance"),
    [
        ("ln_lag", ["temperature", "nitrite"], {"abs": 0.1}),
        ("rate", ["temperature", "pH", "salt"], {"rel": 0.05}),
        ("y_end", ["pH", "salt"], {"abs": 0.05}),
    ],
)
def test_the_simulated_study_gives_back_its_laws(study, name, inputs, tolerance):
    rng, model = np.random.default_rng(1), study.secondary[name].model
    new = {factor: rng.uniform(*ends, 200) for factor, ends in SIMULATION["RANGES"].items()}
    assert [column.name for column in model.used] == inputs
    assert model.predict(new) == pytest.approx(SIMULATION["laws"](**new)[name], **tolerance)


def test_sep_on_conditions_left_out_is_close_to_that_of_the_true_laws(study):
    for name, secondary in study.secondary.items():
        errors = secondary.observed - SIMULATION["laws"](**secondary.conditions)[name]
        floor = 100 * np.sqrt(np.mean(errors**2)) / secondary.observed.mean()
        assert 0.95 * floor < secondary.sep < 1.4 * floor


def test_a_whole_curve_is_predicted_for_new_conditions(study):
    new, hours = {"temperature": 15, "pH": 6.2, "salt": 3, "nitrite": 80}, np.linspace(0, 80, 30)
    law, curve = SIMULATION["laws"](**new), study.predict(new, y_start=2)
    expected = SIMULATION["baranyi"](hours, np.exp(law["ln_lag"]), law["rate"], 2, law["y_end"])
    assert curve.predict(hours) == pytest.approx(expected, abs=0.1)
    assert study.predict(new).y_start == pytest.approx(3, abs=0.05)
    assert study.predict(SMALL.iloc[0]).reasons == ()
    assert "far from" in study.predict(new | {"temperature": 60}).reasons[0]
    assert "no growth" in study.predict(new, y_start=11).reasons[0]


def test_replicates_are_left_out_together(monkeypatch):
    seen, fit = [], FormulaRegressor.fit

    def recorded(self, X, y, groups):
        seen.append((X.temperature.value_counts(), len(set(groups))))
        return fit(self, X, y, groups=groups)

    monkeypatch.setattr(FormulaRegressor, "fit", recorded)
    table = TABLE[(TABLE.curve <= 28) & TABLE.curve.mod(7).isin([1, 2])]
    fit_study(table, **ROLES, conditions="temperature", effort=0.05)
    assert [(set(counts), len(counts), groups) for counts, groups in seen] == 3 * [*[({2}, 3, 3)] * 4, ({2}, 4, 4)]


def test_too_few_conditions_get_a_reason():
    found = fit_study(SMALL, **ROLES, conditions=FACTORS)
    assert (found.secondary, list(found.reasons)) == ({}, ["ln_lag", "rate", "y_end"])
    with pytest.raises(ValueError, match="a formula needs 4"):
        found.predict(SMALL.iloc[0])


def test_order_gaps_and_the_kind_of_frame_do_not_matter():
    expected = fit_study(SMALL, **ROLES, conditions="pH").table()
    gaps = pd.DataFrame({"curve": [1, 4, np.nan], "hours": [5, 1, np.nan]})
    messy = pd.concat([SMALL.assign(pH=SMALL.pH.where(SMALL.hours == 0)), gaps]).sample(frac=1, random_state=0)
    found = fit_study(pl.from_pandas(messy), **ROLES, conditions="pH").table().sort_values("curve", ignore_index=True)
    pd.testing.assert_frame_equal(found[:3], expected, check_dtype=False, rtol=1e-4)
    assert found.reason[3].startswith("too few points")


def test_a_label_may_share_its_name_with_a_result():
    found = fit_study(SMALL.rename(columns={"curve": "rate"}), **ROLES | {"by": "rate"}).table()
    assert list(found["rate (label)"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        (SMALL, {"count": "cfu"}, "no column 'cfu'"),
        (SMALL, {"by": "hours"}, "no other role"),
        (SMALL[:0], {}, "no rows"),
        (TABLE, {"by": (), "conditions": "pH"}, "row 112: 'pH' changes within a curve"),
        (SMALL.assign(hours=np.inf), {}, "row 0: column 'hours' is infinite"),
        (SMALL.assign(curve=SMALL.curve.where(SMALL.index != 4)), {}, "row 4.*no curve"),
    ],
)
def test_bad_input_is_named(table, changes, message):
    with pytest.raises(ValueError, match=message):
        fit_study(table, **ROLES | changes)
