"""The six basis functions of section 2. Training evaluates the very expressions that the formula prints."""

from collections.abc import Callable

import numpy as np

from fewterms.arrays import Floats
from fewterms.model import Column, Expression, call
from fewterms.model.program import Program

TIP = 1e-32  # rounds off the cone of the linear function by less than a float's error, so its centre has a slope

# phi(v), as a function of s = v**2.
BASES: dict[str, Callable[[Expression], Expression]] = {
    "gaussian": lambda s: call("exp", -0.5 * s),
    "linear": lambda s: call("sqrt", s + TIP),
    "cubic": lambda s: s**1.5,
    "thin-plate": lambda s: 0.5 * call("xlogx", s),
    "multiquadric": lambda s: call("sqrt", s + 1),
    "inverse-multiquadric": lambda s: 1 / call("sqrt", s + 1),
}
LOCAL_BASES = ("gaussian", "inverse-multiquadric")  # 1 at the centre, and fading away from it
WIDTHLESS_BASES = ("linear", "cubic")  # powers of v: a width only rescales the weights

_SQUARE = Column("s")


class Basis:
    """One of `BASES`, on arrays of squared distances in widths."""

    def __init__(self, name: str) -> None:
        self._program = Program(BASES[name](_SQUARE))
        self._constants = self._program.bind({})

    def __call__(self, squares: Floats) -> Floats:
        return self._registers(squares)[self._program.result]

    def slope(self, squares: Floats) -> Floats:
        """The derivative by the squared distance."""
        return self._program.derivatives(self._registers(squares), [_SQUARE])[0]

    def _registers(self, squares: Floats) -> list[Floats]:
        with np.errstate(under="ignore"):
            return self._program.run(self._constants, {_SQUARE.column: squares})
