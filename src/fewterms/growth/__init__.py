"""Microbial growth: Baranyi and Roberts' curve for each culture, then formulas for its numbers in the conditions."""

from fewterms.growth.curve import Curve, fit_curve
from fewterms.growth.secondary import Secondary
from fewterms.growth.study import Study, fit_study

__all__ = ["Curve", "Secondary", "Study", "fit_curve", "fit_study"]
