"""Models that between them hold every operation, kind of unit and kind of awkward name, with rows to try."""

from dataclasses import dataclass

import numpy as np
import pytest

from fewterms.model import Column, Input, Level, Model, Number, Parameter, Symbol, call, product, total
from fewterms.model.operations import OPERATIONS, OUTER

ROWS = 4
NAMES = [
    *[
        "N",
        "E",
        "I",
        "S",
        "lambda",
        "flow rate",
        "flow_rate",
        "T",
        "t",
        "exp",
        "EXP",
        "predict",
        "y",
        "Y",
        "np",
        "part",
    ],
    *["*/", "/* a", "a\nb", "a\r\x00\u2028b", "=1+1", "50%_x", "</script><b>", "ends\\", "??/", '"', "'", "{0}", "$x$"],
    *["μ", "µ", "mu", "Δp (°C)", "größe", "温度", "圧力", "", " ", "450", "_", "x" * 300, "x" * 301, "coding: rot13"],
    *["double", "M_PI", "M_PI_2", "NAN", "end", "function", "if", "TRUE", "NA_real_", "Math", "merge", "any", "pow"],
    *["x1", "x_1", "λ", "a^b~c", "#&", "error", "stop", "float", "len", "result", "real", "arguments", "nargin", "pi"],
]
LEVELS = (
    "a",
    "A",
    "",
    'say "x"',
    "it's",
    "a\nb",
    "back\\",
    "=1+1",
    "*/",
    "??/",
    "größe 温",
    "a\u00a0b",
    "w" * 300,
    "%s",
)


@dataclass
class Case:
    name: str
    model: Model
    columns: dict

    def check(self, values):
        """Agreement with `predict` to 1e-12 of the terms' size."""
        expected = np.broadcast_to(self.model.predict(self.columns), ROWS)
        size = np.abs(expected)
        if self.model.outer == "identity":
            size = np.maximum(size, sum(np.abs(term.predict(self.columns)) for term in self.model.terms))
        assert np.all(np.abs(np.array(values, dtype=float) - expected) <= 1e-12 * size), (self.name, values, expected)


class Numbers(list):
    """Makes a parameter of each number that it is called with."""

    def __call__(self, value, free=True):
        self.append(Parameter(f"p{len(self)}", float(value), free=free))
        return Symbol(self[-1].name)


def case(name, build, columns, outer="identity", levels=None, target="out"):
    p = Numbers()
    body = build(p)
    inputs = [
        Input(key, levels=levels[key]) if key in (levels or {}) else Input(key, min(values), max(values))
        for key, values in columns.items()
    ]
    return Case(name, Model(target, tuple(inputs), body, tuple(p), outer), columns)


def all_cases():
    rng = np.random.default_rng(0)
    x, z, u, year = Column("x"), Column("z"), Column("u"), Column("calendar year")
    table = {"x": [0.11, 0.35, 0.5, 0.93], "unused": [1.0] * 4, "z": [1.5, 2.0, 7.25, 0.3], "u": [-2.0, -0.5, 0.7, 3.0]}
    years = {"calendar year": [1990.0, 1999.0, 2003.0, 2010.0]}
    wide = {f"x{index}": rng.normal(size=ROWS).tolist() for index in range(25)}

    def network(p):
        def radius():
            return total(((Column(name) - p(rng.normal())) / 1.7) ** 2 for name in wide)

        return total([p(1), *(p(rng.normal()) * call("exp", -(radius() / p(30 + rng.random()))) for _ in range(40))])

    def nested(p):
        node = x
        for _ in range(40):
            node = call("tanh", p(1.5) * (node + p(0.1)))
        return node

    formulas = {
        "constant": lambda p: p(-2.5),
        "negated power": lambda p: call("exp", -(u**2)) + -(z ** p(0.5)) * x - (-u) ** 2 + (-(u**2)) / z,
        "fractions": lambda p: x ** p(1.5, False) + z ** p(-1 / 3, False) + z ** (Number(1.0) / 3) + p(0.5, False) * u,
        "inverses": lambda p: x * z ** p(-1, False) + 1 / x - 1 / z / u + x / (z / u) + x / (z * u) + -(1 / x) * z,
        "whole powers": lambda p: u ** p(3, False) + u ** p(-2.0) + u ** p(2.0) + Number(2.0) ** -3 + Number(7.0) / 2,
        "towers": lambda p: (x**z) ** u + x ** (z**x) + z ** (-x) * Number(2.0) ** (x * z) + Number(-2.0) ** 2 * x,
        "signs": lambda p: x - (z - u) - (p(-2) * x) + -(x + z) * p(-3) - call("neg", -u) + x * -z + x / p(-4) - p(-1),
        "all digits": lambda p: p(0.1 + 0.2) * x ** p(1 / 3) + p(1e20, False) * p(1.2345678901234567e-21) * z,
        "spline at its centre": lambda p: p(2) * call("xlogx", (x - p(0.5)) ** 2 + (z - p(7.25)) ** 2),
        "saturation": lambda p: p(-2) * u * call("exp", p(0.3) * z) * x ** (w := p(2.6)) / (x**w + p(0.2)),
        "step": lambda p: p(1) + p(-5) * z / (1 + p(0.9) * call("exp", p(-4) * (u - 1))),
        "nested": nested,
        "many terms": lambda p: total(p(k) * x for k in range(1, 700)),
    }
    cases = [case(name, build, table) for name, build in formulas.items()]
    for op, operation in OPERATIONS.items():
        args = (x * 0.9 + 0.01, z)[: len(operation.partials)]
        cases.append(case(op, lambda p, op=op, args=args: p(-1.5) / call(op, *args) ** 2 * call(op, *args), table))
    cases += [case(f"outer {g}", lambda p: p(0.5) + p(1.25) * x ** p(-0.3) * z, table, g) for g in OUTER]
    hostile = {name: rng.uniform(1, 2, ROWS).tolist() for name in NAMES}
    kinds = {"kind": LEVELS, "cylinders": ("-1", "2.5", "4")}
    mixed = {"kind": None, "x": table["x"], "cylinders": [4.0, -1.0, 2.5, 4.0]}

    def levels(p):
        return total([*(p(k + 1) * Level("kind", v) * x for k, v in enumerate(LEVELS)), -Level("cylinders", "4")])

    return [
        *cases,
        case("power of years", lambda p: p(3) * (year / 2000) ** p(148.3), years),
        case("growth over years", lambda p: p(3) * call("exp", p(0.5) * (year - 2000)), years),
        case("steep Arrhenius", lambda p: call("exp", p(-2e6) * (1 / year - 1 / Number(2000.0))), years),
        case("network", network, wide),
        case("long product", lambda p: product(call("exp", p(0.01) * Column(n)) for n in wide), wide),
        case(
            "names",
            lambda p: total(call("exp", p(0.01 * k) * Column(name) ** p(0.5)) for k, name in enumerate(NAMES, 1)),
            hostile,
            target="coding: x */\n<b>\\",
        ),
        *(
            case(f"levels from {k}", levels, mixed | {"kind": list((LEVELS * 2)[k : k + ROWS])}, levels=kinds)
            for k in range(0, len(LEVELS), ROWS)
        ),
    ]


@pytest.fixture(scope="session")
def cases():
    return {one.name: one for one in all_cases()}


@pytest.fixture(scope="session")
def unseen(cases):
    """Rows with a level that the fit never saw, of text and of numbers."""
    known = cases["levels from 0"]
    return [
        Case("unseen text", known.model, known.columns | {"kind": ["b"] * ROWS}),
        Case("unseen number", known.model, known.columns | {"cylinders": [5.0] * ROWS}),
    ]
