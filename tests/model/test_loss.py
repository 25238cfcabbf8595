import numba
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import least_squares
from scipy.stats import norm

from fewterms import load
from fewterms.form import fit_form
from fewterms.model import Loss, loss
from fewterms.model.data import gather
from fewterms.model.loss import PENALTIES, Penalty

CAUCHY = Penalty(
    "cauchy", lambda size, t: t * t * np.log1p((size / t) ** 2), lambda size, t: 1 / (1 + (size / t) ** 2), 2.385
)
SIZES = np.geomspace(1e-3, 1e3, 20)
each_penalty = pytest.mark.parametrize("penalty", [*PENALTIES, CAUCHY], ids=lambda penalty: penalty.name)


@each_penalty
def test_a_penalty_starts_as_the_square_and_its_weight_is_its_slope(penalty):
    slopes = (penalty.value(SIZES * (1 + 1e-6), 0.7) - penalty.value(SIZES * (1 - 1e-6), 0.7)) / (2e-6 * SIZES)
    assert 2 * SIZES * penalty.weight(SIZES, 0.7) == pytest.approx(slopes, rel=1e-7)
    assert (penalty.value(1e-6, 0.7) * 1e12, penalty.weight(0.0, 0.7)) == pytest.approx((1, 1))
    assert penalty.value(3 * SIZES, 2.1) == pytest.approx(9 * penalty.value(SIZES, 0.7))


@each_penalty
def test_a_penalty_compiles_for_scalars(penalty):
    for function in (penalty.value, penalty.weight):
        compiled = np.vectorize(numba.njit("float64(float64, float64)")(function))
        assert compiled(SIZES, 0.7) == pytest.approx(function(SIZES, 0.7), rel=1e-14)


@pytest.mark.parametrize("penalty", [*PENALTIES[1:], CAUCHY], ids=lambda penalty: penalty.name)
def test_the_default_threshold_keeps_95_percent_of_the_efficiency(penalty):
    def mean(power):
        return 2 * quad(lambda e: e * e * penalty.weight(e, penalty.spreads) ** power * norm.pdf(e), 0, 10)[0]

    assert mean(1) ** 2 / mean(2) == pytest.approx(0.95, abs=1e-3)


def test_one_more_row_makes_a_loss_that_is_fitted_assessed_and_saved(monkeypatch, rng, tmp_path):
    monkeypatch.setattr(loss, "PENALTIES", (*PENALTIES, CAUCHY))
    x = np.linspace(1, 10, 200)
    y = 2 * x**1.5 + 0.1 * rng.standard_t(2, 200)
    model = fit_form("a*x**b", gather({"x": x}, y), Loss.parse("cauchy:0.3"))
    fit = least_squares(lambda p: p[0] * x ** p[1] - y, [2, 1.5], loss="cauchy", f_scale=0.3, ftol=1e-15)
    assert [p.value for p in model.parameters] == pytest.approx(fit.x, rel=1e-5)

    (a, b), u = fit.x, (fit.fun / 0.3) ** 2
    variance = (0.3**2 * u / (1 + u) ** 2).sum() / 198 / np.mean((1 - u) / (1 + u) ** 2) ** 2
    slopes = np.array([x**b, a * x**b * np.log(x)])
    expected = np.sqrt(variance * np.diag(np.linalg.inv(slopes @ slopes.T)))
    assert [p.standard_error for p in model.summary().parameters] == pytest.approx(expected, rel=1e-3)

    model.save(tmp_path / "model.json")
    assert str(load(tmp_path / "model.json").fit.loss) == "cauchy:0.3"


@pytest.mark.parametrize("text", ["squared", "log", "huber", "log-huber:0.00123456789", "huber:10"])
def test_a_loss_reads_back_from_its_text(text):
    assert str(Loss.parse(text)) == text


@pytest.mark.parametrize("text", ["absolute", "log:1", "huber:0", "huber:nan", "huber:x", None])
def test_an_unknown_loss_is_refused(text):
    with pytest.raises(ValueError, match="loss"):
        Loss.parse(text)
