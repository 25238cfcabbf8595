"""The formulas that one search may reach, and the charge for each part: settings and constraints, as arrays."""

import math
from dataclasses import replace

import numpy as np

from fewterms.kernels.layout import EXP, IDENTITY, SLOT, Records
from fewterms.search import factors as kinds
from fewterms.search.archive import LINKS
from fewterms.search.constraints import Constraints
from fewterms.search.factors import KINDS
from fewterms.search.features import Features
from fewterms.search.knobs import K, karray
from fewterms.search.moves import Space, moves
from fewterms.search.sample import Sample
from fewterms.search.settings import Settings


def space_of(features: Features, sample: Sample, settings: Settings) -> Space:
    constraints, table = settings.constraints, features.table.copy()
    _constrain(table, features, constraints)
    fit_charge = max(K.get("cmin", 1), K["a"] * math.log(sample.rows) + K["b"])
    pick_charge = K["pick"] * math.log(max(1, len(features.columns))) + K.get("pick0", 0)
    for column, effect in sample.design_effects.items():
        table["surcharge"][table["column"] == features.names.index(column)] += (effect - 1) * (fit_charge + pick_charge)
    radial = 0.0 if not features.axes else K.get("radial", 0.25) if kinds.EXPONENTIAL in settings.kinds else 1.0
    if radial == 1:
        fit_charge = K.get("rfit", 2.0)
    most = min(settings.max_parameters, sample.distinct - 1, 1 + settings.max_terms * (1 + len(table)))
    most = max(most, 1)
    return Space(
        table,
        table["odds"].cumsum(),
        np.zeros(1, np.int64),
        np.zeros(0, SLOT),
        moves(radial == 1),
        settings.max_terms,
        most,
        most + max(most // 2, 12),
        constraints.max_inputs,
        not constraints.no_intercept,
        constraints.positive_coefficients,
        constraints.positive_prediction,
        constraints.whole_exponents,
        float(radial),
        float(fit_charge),
        float(pick_charge),
        karray(),
    )


def links_of(sample: Sample, settings: Settings) -> tuple[int, ...]:
    """The outer functions worth trying. All but the identity give positive values."""
    constraints, rows = settings.constraints, sample.whole
    positive = rows.log or np.average(rows.target > 0, weights=rows.weight**2) > 2 / 3
    if not (settings.outer and positive and K["links"]):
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
        name = features.names[column]
        if kind == kinds.LEVEL:
            continue
        allowed = True
        if constraints.powers_only(name):
            low, high = constraints.bounds(name)
            record["whole"] = constraints.whole_exponents
            if kind == kinds.WHOLE:
                allowed = low <= detail <= high
            else:
                record["low"], record["high"] = max(record["low"], low * record["scale"]), high * record["scale"]
                allowed = kind in (kinds.POWER, kinds.POWER_AT_ZERO) and record["low"] <= record["high"]
                allowed &= not low == high == 0
        if name in constraints.directions:
            rises = KINDS[kind].rises if kind != kinds.WHOLE else int(detail > 0 and detail % 2)
            record["direction"] = rises * constraints.directions[name]
            allowed &= rises != 0
        record["odds"] *= allowed
