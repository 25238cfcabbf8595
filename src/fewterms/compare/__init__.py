"""Is a formula good enough for this table? Run several methods on the same splits, and test their differences."""

from fewterms.compare.boosting import BoostingRegressor
from fewterms.compare.comparison import compare
from fewterms.compare.result import Comparison, Difference, MethodResult, Run, Summary, Verdict
from fewterms.compare.scores import r2, rmse, sep
from fewterms.compare.significance import corrected_paired_test, holm, independent_test
from fewterms.compare.surface import LineRegressor, QuadraticSurfaceRegressor

__all__ = [
    "BoostingRegressor",
    "Comparison",
    "Difference",
    "LineRegressor",
    "MethodResult",
    "QuadraticSurfaceRegressor",
    "Run",
    "Summary",
    "Verdict",
    "compare",
    "corrected_paired_test",
    "holm",
    "independent_test",
    "r2",
    "rmse",
    "sep",
]
