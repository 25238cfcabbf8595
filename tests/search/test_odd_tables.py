"""Tables of odd shapes and sizes. With NUMBA_BOUNDSCHECK=1 and an empty cache, these also check every index."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import fewterms as ft

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
PLAIN = rng.uniform(1, 5, (40, 2))
TABLES = {
    "one row": PLAIN[:1],
    "two rows": PLAIN[:2],
    "three rows": PLAIN[:3],
    "wide": rng.uniform(-1, 5, (15, 60)),
    "constant columns": np.ones((20, 3)),
    "many levels": pd.DataFrame({"x": rng.normal(size=300), "level": [f"v{k % 150}" for k in range(300)]}),
    "one huge cell": np.vstack([PLAIN, [1e300, 1]]),
    "hundreds of decades": 10 ** rng.uniform(-150, 150, (40, 2)),
    "huge of both signs": 1e200 * rng.normal(size=(40, 2)),
    "tiny": 1e-300 * PLAIN,
}
ESTIMATORS = {
    "mixed": partial(ft.FormulaRegressor, radial=True),
    "powers": ft.ProductUnitRegressor,
    "radial": ft.RBFRegressor,
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("table", TABLES)
def test_every_formula_is_defined_on_its_own_rows(table, estimator):
    X = TABLES[table]
    y = pd.DataFrame(X).iloc[:, 0].rank().to_numpy() + np.arange(len(X)) % 2
    for model in ESTIMATORS[estimator](effort=0.02, loss="squared", random_state=0).fit(X, y).front_:
        assert np.isfinite(model.predict(X)).all()
        assert model.n_parameters <= len(X)


def test_weights_whose_ratio_underflows_are_taken(make):
    X, weights = np.tile(PLAIN, (2, 1)), np.tile([1e-200, 1e200], 40)
    fitted = make.search(effort=0.05).fit(X, 2 * X[:, 0], sample_weight=weights)
    np.testing.assert_allclose(fitted.predict(X), 2 * X[:, 0])
