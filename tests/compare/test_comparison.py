import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from typer.testing import CliRunner

from fewterms import FormulaRegressor
from fewterms.cli import app
from fewterms.compare import LineRegressor, compare


def table(rows=60):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(1, 5, rows), "b": rng.uniform(1, 5, rows)})
    return X, (2 * X.a**1.5 / X.b + 0.05 * rng.normal(size=rows)).rename("y")


def timeless(result):
    return [[replace(run, seconds=0, model=str(run.model)) for run in method.runs] for method in result.methods]


class Broken(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of\nluck")

    predict = fit


class Interrupted(LineRegressor):
    def _fit(self, data):
        self.stopped_ = "interrupt"
        return super()._fit(data)


class Gappy(LinearRegression):
    def predict(self, X):
        return np.where(X.a > 4.5, np.nan, super().predict(X))


def test_a_law_is_good_enough_and_the_textbook_stands_beside_it():
    result = compare(*table(), forms={"textbook": "k*a**n/b"}, repeats=4, settings={"effort": 0.3})
    assert [method.name for method in result.methods] == ["formula", "line", "quadratic", "boosting", "textbook"]
    assert result.verdict.answer == "yes"
    assert result["textbook"].size == 2
    assert result["textbook"].summary().mean == pytest.approx(0.05, rel=0.3)
    assert result["formula"].summary().mean < 0.1


def test_a_checkerboard_needs_trees():
    X, _ = table(400)
    y = 1.0 * ((X.a > 2) ^ (X.b > 4))
    result = compare(X, y, ["line", "quadratic", "boosting"])
    assert (result.verdict.answer, result.verdict.rival) == ("no", "boosting")


def test_scores_are_those_of_a_fit_by_hand():
    X, y = table(50)
    weights, test = X.b**2, X.a >= np.sort(X.a)[40]
    predicted = LinearRegression().fit(X[~test], y[~test], weights[~test]).predict(X[test])
    expected = np.average((predicted - y[test]) ** 2, weights=weights[test]) ** 0.5
    methods = {"line": "line", "piped": make_pipeline(StandardScaler(), LinearRegression())}
    result = compare(X, y, methods, split="largest:a", repeats=2, sample_weight=weights)
    assert result.to_frame()["rmse_mean"].tolist() == pytest.approx([expected] * 2)
    assert result.to_frame()["size"].tolist() == [3, 3]
    assert (result.differences[0].test, result.differences[0].significant) == ("no variation", False)


def test_replicates_cannot_be_memorised():
    X, _ = table(40)
    noise = np.random.default_rng(1).normal(size=40)
    result = compare(pd.concat([X] * 4), np.tile(noise, 4), ["line", KNeighborsRegressor(1)])
    assert result["KNeighborsRegressor"].summary("r2").mean < 0
    assert result.verdict.answer == "no"


def test_runs_on_one_split_differ_in_their_seeds_and_get_the_papers_tests():
    result = compare(*table(), {"few": RandomForestRegressor(2, random_state=1), "line": "line"}, split="fixed")
    assert len({run.rmse for run in result["few"].runs}) == 10
    assert result.differences[0].test == "Student's t"


def test_any_regressor_gets_categories_in_a_shape_it_reads():
    X, _ = table()
    X["alloy"] = np.tile(["steel", "brass", "1"], 20)
    encoder = make_column_transformer((OneHotEncoder(), ["alloy"]), remainder="passthrough")
    methods = {"bare": LinearRegression(), "own": make_pipeline(encoder, LinearRegression()), "line": "line"}
    result = compare(X, X.a + 3 * (X.alloy == "brass"), methods, repeats=3)
    assert (result.to_frame()["rmse_worst"] < 1e-9).all()


def test_failures_gaps_and_ignored_weights_are_reported():
    X, y = table()
    methods = ["line", Broken(), Gappy(), KNeighborsRegressor()]
    result = compare(X, y, methods, repeats=5, sample_weight=np.r_[0, np.ones(59)])
    assert result["Broken"].failures == 5
    assert "Broken" not in {name for test in result.differences for name in (test.first, test.second)}
    assert {row for run in result["Gappy"].runs for row in run.undefined} <= set(np.flatnonzero(X.a > 4.5))
    for note in ("failed in 5 of 5 runs: RuntimeError: out of luck", "Gappy was undefined on", "takes no weights"):
        assert note in str(result)


def test_a_level_that_training_never_saw_is_scored_as_the_training_mean():
    X = pd.DataFrame({"x": np.arange(10.0), "kind": [*"ababababa", "rare"]})
    run = compare(X, X.x.rename("y"), "line", split="largest:x", repeats=2)["line"].runs[0]
    assert run.undefined == (9,)
    assert "'rare'" in run.reason
    assert run.rmse == pytest.approx((9 - 3.5) / 2**0.5)


def test_runs_do_not_share_an_estimators_checkpoint(tmp_path):
    result = compare(*table(), FormulaRegressor(effort=0.05, checkpoint=tmp_path / "fit"), repeats=2)
    assert (result.notes, list(tmp_path.iterdir())) == ([], [])


def test_an_interrupted_search_stops_the_comparison():
    with pytest.raises(KeyboardInterrupt):
        compare(*table(), Interrupted())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["lines"]}, "no method 'lines'.*quadratic"),
        ({"methods": [LinearRegression]}, "an instance"),
        ({"methods": ["line", "line"]}, "two methods are called 'line'"),
        ({"methods": []}, "nothing to compare"),
        ({"forms": ["k*q"]}, "uses no column"),
        ({"settings": {"efort": 2}}, "setting 'efort'"),
        ({"settings": {"loss": "cubic"}}, "loss"),
        ({"repeats": 1}, "repeats"),
        ({"test_size": 20}, "test size"),
        ({"margin": -1}, "margin"),
    ],
)
def test_a_mistake_is_refused_before_any_run(options, message):
    with pytest.raises(ValueError, match=message):
        compare(*table(), **options)


@pytest.fixture
def csv(tmp_path):
    X, y = table()
    X.assign(y=y, batch=np.arange(60) // 10, kind=["rare", *"ab" * 29, "a"]).to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def command(csv, *arguments):
    return CliRunner().invoke(app, ["compare", csv, "--target", "y", "--jobs", "1", *arguments])


def test_the_command_ends_with_the_verdict(csv):
    done = command(csv, "--inputs", "a,b", "--methods", "line,boosting", "--form", "k*a^n/b", "--split", "largest:A")
    assert done.exit_code == 0, done.output
    assert done.stdout.splitlines()[-1].startswith("Is a formula good enough for this table? Yes.")


def test_the_command_writes_a_report_but_never_over_its_table(csv, tmp_path):
    command(csv, "--methods", "line", "--report", str(tmp_path / "page.html"))
    assert "10 random splits" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "would overwrite it" in command(csv, "--methods", "line", "--report", csv).stderr


def test_the_command_prints_json_with_the_files_row_numbers(csv):
    result = json.loads(command(csv, "--methods", "line", "--group", "batch", "--json").stdout)
    assert result["design"] == "6 random splits, each tested on 1 of the 6 groups."
    assert [row for run in result["methods"][0]["runs"] for row in run["undefined"]] == [2]


def test_a_cluster_gives_the_same_result_and_each_worker_gets_the_table_once(csv):
    distributed = pytest.importorskip("distributed")

    class Witness(RegressorMixin, BaseEstimator):
        """Fails with the identity of its process and of the table that its run was given."""

        def fit(self, X, y):
            import inspect

            shared = next(f.frame.f_locals["table"] for f in inspect.stack(0) if f.function == "run")
            vars(inspect).setdefault("tables_seen", []).append(shared)  # kept alive, so that no id is reused
            raise RuntimeError(f"{os.getpid()} {id(shared)}")

        predict = fit

    X, y = table(200)
    methods = ["quadratic", "boosting", RandomForestRegressor(3)]
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
    ):
        with parallel_config(backend="dask"):
            remote = compare(X, y, methods, repeats=4)
            seen = {run.reason for run in compare(X, y, Witness(), repeats=40)["Witness"].runs}
        sent = command(csv, "--methods", "line,quadratic", "--scheduler", cluster.scheduler_address)
    local = compare(X, y, methods, repeats=4)
    assert (timeless(remote), remote.differences) == (timeless(local), local.differences)
    processes = {int(reason.split()[1]) for reason in seen}
    assert os.getpid() not in processes
    assert len(seen) == len(processes)
    assert sent.exit_code == 0, sent.output
    assert sent.stdout.splitlines()[-4:] == command(csv, "--methods", "line,quadratic").stdout.splitlines()[-4:]
