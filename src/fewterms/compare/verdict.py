"""From the runs' errors to tests of their differences, and from those to an answer."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from fewterms.compare.result import Answer, Difference, MethodResult, Verdict
from fewterms.compare.significance import LEVEL, corrected_paired_test, holm, independent_test
from fewterms.wording import counted

USEFUL = 0.95  # of the error of the training mean; above this, a method explains under a tenth of the variance


def differences(methods: Sequence[MethodResult], test_to_train: float | None, floor: float) -> tuple[Difference, ...]:
    """Test every pair of methods that never failed. Errors under `floor` are all equally exact.

    The paired test takes the contrast ``(a - b) / (a + b)`` of two errors, because splits differ in difficulty by a
    factor and not by an amount. Unlike a logarithm it is bounded, so one error near zero cannot swamp the others.
    """
    errors = {m.name: np.maximum([run.rmse for run in m.runs], floor) for m in methods if not m.failures}
    tested = []
    for first, second in combinations(errors, 2):
        contrast = np.tanh((np.log(errors[first]) - np.log(errors[second])) / 2)
        if contrast.mean() > 0:
            first, second, contrast = second, first, -contrast
        paired = corrected_paired_test(contrast, np.zeros_like(contrast), test_to_train or 0.0)
        test, p = "corrected paired t", paired.p
        if test_to_train is None:
            _, _, test, p = independent_test(errors[first], errors[second])
        ends = np.clip([paired.mean, paired.low, paired.high], -1, 1)
        with np.errstate(divide="ignore"):
            ratio, low, high = ((1 + ends) / (1 - ends)).tolist()
        tested.append((first, second, ratio, low, high, test, p))
    adjusted = holm([pair[-1] for pair in tested]).tolist()
    return tuple(Difference(*pair, p, p <= LEVEL) for pair, p in zip(tested, adjusted, strict=True))


def verdict(
    methods: Sequence[MethodResult], tests: Sequence[Difference], mean_error: float, floor: float, margin: float
) -> Verdict:
    """Set the best formula against the best other method. `mean_error` is the RMSE of predicting the training mean."""
    errors = {m.name: max(m.summary().mean, floor) for m in methods if not m.failures}
    ranked = sorted((m for m in methods if m.name in errors), key=lambda m: (errors[m.name], m.size))
    formula = next((m for m in ranked if m.is_formula), None)
    rival = next((m.name for m in ranked if not m.is_formula), None)
    if formula is None:
        return Verdict("unclear", "No method that gives a formula finished every run.", None, rival)

    error = errors[formula.name]
    best = f"The best formula, from {_described(formula)},"
    answer: Answer
    if mean_error <= floor:
        answer, reason = "yes", "The target is a constant."
    elif all(run.rmse <= floor for run in formula.runs):
        answer, reason = "yes", f"{best} is exact on every test row."
    elif error > USEFUL * mean_error:
        answer, reason = "no", f"{best} predicts little or no better than the target's mean"
        better = rival is not None and errors[rival] <= USEFUL * mean_error
        reason += f", and {rival} has {errors[str(rival)] / error:.3g} times its error." if better else "."
        reason += " No other method does better." * (rival is not None and not better)
    elif rival is None:
        answer, reason = "unclear", f"{best} has nothing to be measured against: add a method such as boosting."
    else:
        [test] = [test for test in tests if {test.first, test.second} == {formula.name, rival}]
        answer, finding = _against(test, formula.name, error / errors[rival], margin)
        reason = f"{best} has {error / errors[rival]:.3g} times the RMSE of {rival}. {finding}"

    near = [m for m in ranked if m.is_formula and errors[m.name] <= (1 + margin) * error and m.size < formula.size]
    if near and answer != "no":
        reason += f" Within {margin:.0%} of it, and shorter, is {_described(min(near, key=lambda m: m.size))}."
    if any(run.undefined for run in formula.runs):
        reason += f" Some test rows got no prediction from {formula.name}."
    if failed := [m.name for m in methods if m.failures]:
        reason += f" This leaves out {' and '.join(failed)}, which failed."
    return Verdict(answer, reason, formula.name, rival)


def _against(test: Difference, formula: str, ratio: float, margin: float) -> tuple[Answer, str]:
    """Yes needs evidence that the formula is within the margin, which a mere lack of significance is not.

    `ratio` is of the plain means, which one wild fit moves far more than it does the test's typical ratio.
    """
    ahead, limit = test.first == formula, 1 + margin
    with np.errstate(divide="ignore"):
        low, high = (test.low, test.high) if ahead else np.reciprocal([test.high, test.low])
    if high <= limit and ratio <= limit:
        clearly = ahead and test.significant
        bound = f"The 95% interval ends at {high:.3g} times, within the margin of {margin:.0%}."
        return "yes", "It is significantly better." if clearly else bound
    if ratio > limit and test.significant and not ahead:
        return "no", f"The gap is significant, and more than the margin of {margin:.0%}."
    if high <= limit:
        return "probably not", "It usually does as well, but some of its fits are far off."
    if low > limit and ratio > limit:
        return "probably not", f"That is past the margin of {margin:.0%}, but not significant among so many tests."
    room = f"anything from {low:.3g} to {high:.3g} times" if high < np.inf else "a ratio of any size above it"
    doubt = f"the margin of {margin:.0%}, but the runs leave room for {room}."
    return ("probably", f"That is within {doubt}") if ratio <= limit else ("probably not", f"That is past {doubt}")


def _described(method: MethodResult) -> str:
    return f"{method.name} ({counted(round(method.size), 'parameter')})"
