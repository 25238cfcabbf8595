"""The formulas that one search may reach, and the charge for each part: settings and constraints, as arrays."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fewterms.kernels.layout import EXP, IDENTITY, LINKS, NONE, SLOT, Floats, Records
from fewterms.search import factors as kinds
from fewterms.search.constraints import Constraints
from fewterms.search.factors import KINDS
from fewterms.search.features import Features
from fewterms.search.moves import MIXED, WHOLE_UNITS
from fewterms.search.sample import Sample
from fewterms.search.settings import Settings

# Leave-one-out charges a free number about 2 by itself. These come on top, because the search tries so many.
FIT_CHARGE, LEAST_FIT_CHARGE = 0.5, 1.8  # for a free number: a multiple of log(rows), less 1
RADIAL_CHARGE = 2.0  # the same in a radial network, whose numbers are not picked one by one
PICK_CHARGE = 0.5  # for a factor: a multiple of log(columns)
ENTRY_FEE = 4.0  # for any formula but the constant, beside log(columns)
LAWLIKE_SHARE = 0.25  # of the trial units
DIVIDED_SHARE = 0.4  # of the others
RADIAL_SHARE = 0.25  # of the trial units, where radial units are mixed with others


class Space(NamedTuple):
    # What to propose.
    features: Records  # of `features.FEATURE`, by column; then those of divisors, and the radius
    odds: Floats  # running total of each feature's chance
    peaks: Records  # rows where the best formula is furthest off, to place bells at
    donors: Records  # slots of other good formulas, whose units a child may take
    moves: Records
    radial: float  # the share of trial units that are radial
    divided: float  # the share that get a divisor
    lawlike: float  # the share that are products of whole powers
    # What is allowed.
    max_terms: int
    max_parameters: int
    max_slots: int
    max_inputs: int  # in one term
    intercept: bool
    positive_coefficients: bool
    positive_prediction: bool
    whole_exponents: bool
    # What it costs.
    rows: float
    fit_charge: float  # for each free number
    pick_charge: float  # for each choice of a factor
    input_charges: Floats  # for using 0, 1, 2, ... of the columns

    def plain(self) -> "Space":
        """With no new factors but powers and levels. The factors of a single column are few enough as they are."""
        kind, width = self.features["kind"][:, None], len(self.input_charges) - 1
        odds = np.diff(self.odds, prepend=0.0) * (kind == kinds.POWERS).any(axis=1)
        return self._replace(odds=odds.cumsum(), divided=0.0) if width > 1 and odds.any() else self

    def is_empty(self) -> bool:
        return not (self.radial or self.odds.any())


def space_of(features: Features, sample: Sample, settings: Settings) -> Space:
    constraints, table, width = settings.constraints, features.table.copy(), len(features.columns)
    _constrain(table, features, constraints)
    radial = 0.0 if not features.axes else RADIAL_SHARE if kinds.EXPONENTIAL in settings.kinds else 1.0
    fit_charge = RADIAL_CHARGE if radial == 1 else max(LEAST_FIT_CHARGE, FIT_CHARGE * math.log(sample.rows) - 1)
    pick_charge = PICK_CHARGE * math.log(max(1, width))
    for name, effect in sample.design_effects.items():
        table["surcharge"][table["column"] == features.names.index(name)] += (effect - 1) * (fit_charge + pick_charge)
    most = min(settings.max_parameters, sample.most_parameters, 1 + settings.max_terms * (1 + len(table)))
    used = np.minimum(np.arange(width + 1), width / 2)
    subsets = gammaln(width + 1) - gammaln(used + 1) - gammaln(width - used + 1)  # the log of how many there are
    return Space(
        features=table,
        odds=table["odds"].cumsum(),
        peaks=np.zeros(1, np.int64),
        donors=np.zeros(0, SLOT),
        moves=WHOLE_UNITS if radial == 1 else MIXED,
        radial=radial,
        divided=DIVIDED_SHARE * (table["twin"] != NONE).any(),
        lawlike=LAWLIKE_SHARE,
        max_terms=settings.max_terms,
        max_parameters=most,
        max_slots=most + max(most // 2, 12),  # some slots are no number, such as a level
        max_inputs=constraints.max_inputs,
        intercept=not constraints.no_intercept,
        positive_coefficients=constraints.positive_coefficients,
        positive_prediction=constraints.positive_prediction,
        whole_exponents=constraints.whole_exponents,
        rows=sample.rows,
        fit_charge=float(fit_charge),
        pick_charge=float(pick_charge),
        input_charges=2 * subsets + (ENTRY_FEE + math.log(max(1, width))) * (used > 0),
    )


def links_of(sample: Sample, settings: Settings) -> tuple[int, ...]:
    """The outer functions worth trying. All but the identity give positive values."""
    constraints, rows = settings.constraints, sample.whole
    positive = rows.log or np.average(rows.target > 0, weights=rows.weight**2) > 2 / 3
    if not (settings.outer and positive):
        return (IDENTITY,)
    if replace(constraints, directions={}, positive_prediction=False) != Constraints():
        return (IDENTITY,)  # exponents, coefficients and terms mean something else under an outer function
    if constraints.directions or constraints.positive_prediction:
        return (IDENTITY, EXP)  # increasing, and defined everywhere
    return tuple(range(LINKS))


def _constrain(table: Records, features: Features, constraints: Constraints) -> None:
    """Bound the exponents, and give no odds to the factors that could break a constraint."""
    if constraints == Constraints():
        return
    for record, (kind, column, detail) in zip(table, features.factors, strict=True):
        name, allowed = features.names[column], True
        if kind in (kinds.LEVEL, kinds.RATIO, kinds.RADIUS, kinds.KNEE):
            continue
        if constraints.powers_only(name):
            record["twin"] = NONE
            low, high = constraints.bounds(name)
            record["whole"] = constraints.whole_exponents
            if kind == kinds.WHOLE:
                allowed = low <= detail <= high
            elif allowed := kind in (kinds.POWER, kinds.POWER_AT_ZERO) and not low == high == 0:
                record["low"], record["high"] = max(record["low"], low * record["scale"]), high * record["scale"]
                allowed = record["low"] <= record["high"]
        if name in constraints.directions:
            rises = int(detail > 0 and detail % 2) if kind == kinds.WHOLE else KINDS[kind].rises
            record["direction"] = rises * constraints.directions[name] * (-1 if record["under"] else 1)
            allowed &= rises != 0
        record["odds"] *= allowed
