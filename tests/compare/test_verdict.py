import numpy as np
import pytest

from fewterms.compare import MethodResult, Run, rmse
from fewterms.compare.splits import design
from fewterms.compare.verdict import differences, verdict
from fewterms.model import Model, Number
from fewterms.model.data import gather

WOBBLE = np.tile([0.99, 1.01], 5)
FORMULA = Model("y", (), Number(0), ())


def method(name, errors, size=3):
    model = None if name == "trees" else FORMULA
    return MethodResult(name, tuple(Run(e, 0, 0, 0, size, model, failed=bool(np.isnan(e))) for e in errors))


def judged(*methods, mean_error=100.0):
    return verdict(methods, differences(methods, 0.25, 1e-12), mean_error, 1e-12, 0.1)


@pytest.mark.parametrize(
    ("errors", "answer"),
    [
        (0.5 * WOBBLE, "yes"),
        (1.05 * WOBBLE, "yes"),  # significantly worse, but by little
        (WOBBLE**40 * 0.9, "probably"),  # no significant difference is no proof
        (WOBBLE**40 * 1.2, "probably not"),
        (np.r_[[0.01] * 9, 50], "probably not"),
        (1.3 * WOBBLE, "no"),
        (np.r_[[0.5] * 9, np.nan], "unclear"),
    ],
)
def test_the_answer_weighs_the_gap_and_the_evidence(errors, answer):
    assert judged(method("search", errors), method("trees", np.ones(10))).answer == answer


def test_a_formula_that_only_matches_the_mean_is_not_good_enough():
    result = judged(method("search", WOBBLE), method("trees", 1.2 * WOBBLE), mean_error=1.0)
    assert result.answer == "no"
    assert "No other method does better" in result.reason


def test_a_shorter_formula_that_does_as_well_is_pointed_out():
    result = judged(method("long", WOBBLE, 40), method("short", 1.03 * WOBBLE, 2), method("trees", 2 * WOBBLE))
    assert (result.formula, result.rival) == ("long", "trees")
    assert "shorter, is short (2 parameters)" in result.reason


def test_rounding_errors_do_not_differ():
    [test] = differences([method("a", 1e-16 * WOBBLE), method("b", np.zeros(10))], 0.25, 1e-12)
    assert (test.ratio, test.p, test.significant) == (1, 1, False)


def test_a_few_exact_fits_do_not_hide_a_gap():
    [test] = differences([method("a", np.ones(10)), method("b", [1e-9, *[0.3] * 9])], 0.25, 1e-12)
    assert (test.first, test.significant) == ("b", True)
    assert test.low < 0.3 < test.high


def test_every_pair_counts_in_the_adjustment():
    tests = differences([method(f"m{k}", k * WOBBLE**k) for k in (1, 2, 3, 4)], 0.25, 1e-12)
    smallest = min(tests, key=lambda test: test.p)
    assert len(tests) == 6
    assert smallest.adjusted_p / smallest.p == pytest.approx(6)


@pytest.mark.parametrize(("rows", "inputs", "groups"), [(8, 2, 8), (100, 4, 100), (100, 2, 5)])
def test_equally_good_methods_seldom_differ(rows, inputs, groups):
    """Each method is a line on one of several inputs that matter equally. The rows of a group share an error."""
    rng, labels, alarms = np.random.default_rng(0), np.arange(rows) % groups, []
    for _ in range(200):
        *x, noise = (rng.normal(size=(rows, inputs + 1)) + rng.normal(size=(groups, inputs + 1))[labels]).T
        y = sum(x) + noise
        plan = design(gather(np.transpose(x), y, groups=labels), "random", 10, 0.2, rng)
        errors = [[rmse(y[b], v[b] * (v[a] @ y[a]) / (v[a] @ v[a])) for a, b in plan.splits] for v in x]
        tests = differences([method(str(k), own) for k, own in enumerate(errors)], plan.test_to_train, 1e-12)
        alarms.append(any(test.significant for test in tests))
    assert np.mean(alarms) <= 0.07
