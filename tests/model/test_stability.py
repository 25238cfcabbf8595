import json

import numpy as np
import pandas as pd
import pytest

from fewterms.base import ModelRegressor
from fewterms.model import Column, Model
from fewterms.stability import stability


class MostCorrelated(ModelRegressor):
    """Chooses one column, and notes what it was given."""

    def __init__(self, note=None, checkpoint=None, random_state=None):
        self.note, self.checkpoint, self.random_state = note, checkpoint, random_state

    def _validate_params(self):
        pass

    def _fit(self, data):
        if self.note:
            self.note(self, data)
        best = max(data.columns, key=lambda name: abs(np.corrcoef(data.columns[name], data.y)[0, 1]))
        return Model(data.target, data.inputs, Column(best), ()), []


@pytest.fixture
def table(rng):
    y = rng.normal(size=100)
    noise = rng.normal(0, 0.3, 100)
    noise -= y * (noise @ y) / (y @ y)
    return pd.DataFrame({"idle": rng.normal(size=100), "<p>": y + noise, "q": y - noise}), y


def test_two_columns_that_serve_equally_share_the_choice(table):
    result = stability(MostCorrelated(), *table, resamples=40)
    assert result.inputs == pytest.approx({"<p>": 0.5, "q": 0.5, "idle": 0}, abs=0.25)
    assert result.inputs["idle"] == 0
    assert result.sets == {(name,): result.inputs[name] for name in ("<p>", "q")}
    assert "40 fits" in str(result)
    assert "&lt;p&gt;" in result._repr_html_()
    assert (
        json.loads(json.dumps(result.to_dict()))
        == stability(MostCorrelated(), *table, resamples=40, n_jobs=2).to_dict()
    )


@pytest.mark.parametrize("by", ["groups", "repeats"])
def test_parts_hold_whole_groups_once_and_spare_the_checkpoint(rng, by):
    labels, seen = np.arange(50) // 5, []
    X = rng.normal(size=(50, 2))[labels if by == "repeats" else slice(None)]
    estimator = MostCorrelated(lambda copy, data: seen.append((copy, data)), checkpoint="mine.json")
    stability(estimator, X, rng.normal(size=50), 1 + labels, labels if by == "groups" else None, resamples=4)
    assert len({copy.random_state for copy, _ in seen}) == 4
    for copy, data in seen:
        assert copy.checkpoint is None
        assert sorted(np.bincount(labels[data.positions], minlength=10)) == [0] * 3 + [5] * 7
        assert (data.weights == 1 + labels[data.positions]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"resamples": 0}, "resamples"), ({"share": 1}, "share"), ({"groups": np.arange(100) % 3}, "at least 4 groups")],
)
def test_bad_options_are_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        stability(MostCorrelated(), *table, **options)
