"""What the user knows beforehand, read from short sentences such as ``"increasing in Re"``."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from fewterms.model import Input

FORMS = (
    "'increasing in COLUMN', 'decreasing in COLUMN', 'exponent of COLUMN = 1/3', '0 <= exponent of COLUMN <= 1', "
    "'-2 <= exponents <= 2', 'whole exponents', 'positive coefficients', 'positive prediction', 'no intercept' "
    "and 'at most 2 inputs per term'"
)
_FLAGS = {
    "whole exponents": "whole_exponents",
    "whole-number exponents": "whole_exponents",
    "positive coefficients": "positive_coefficients",
    "posynomial": "positive_coefficients",
    "positive prediction": "positive_prediction",
    "positive": "positive_prediction",
    "no intercept": "no_intercept",
}
_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d{1,3}|/\d+)?"
_MONOTONE = re.compile(r"(increasing|decreasing)\s+in\s+(.+)", re.IGNORECASE)
_CAP = re.compile(r"at\s+most\s+([1-9]\d*)\s+inputs?\s+(?:per|a)\s+term", re.IGNORECASE)
_EXPONENT = re.compile(
    rf"(?:({_NUMBER})\s*<=?\s*)?(?:exponents|exponent\s+of\s+(.+?))(?:\s*(<=?|>=?|==?)\s*({_NUMBER}))?", re.IGNORECASE
)


@dataclass
class Constraints:
    """Under None, `exponents` has the bounds for every column."""

    whole_exponents: bool = False
    positive_coefficients: bool = False
    positive_prediction: bool = False
    no_intercept: bool = False
    max_inputs: int = 1 << 30
    directions: dict[str, int] = field(default_factory=dict)
    exponents: dict[str | None, tuple[float, float]] = field(default_factory=dict)

    def bounds(self, column: str | None) -> tuple[float, float]:
        own, shared = (self.exponents.get(key, (-math.inf, math.inf)) for key in (column, None))
        return max(own[0], shared[0]), min(own[1], shared[1])

    def powers_only(self, column: str) -> bool:
        """Whether a column must appear as a plain power: any other factor would slip past a rule on exponents."""
        return self.whole_exponents or self.positive_coefficients or not {None, column}.isdisjoint(self.exponents)


def parse(sentences: str | Iterable[str] | None, inputs: Sequence[Input]) -> Constraints:
    """Read constraints, and refuse the first that contradicts the table or those before it."""
    sentences = [sentences] if isinstance(sentences, str) else list(sentences or ())
    constraints = _read(sentences, inputs)
    if reason := _contradiction(constraints, inputs):
        for sentence in list(sentences):  # down to those that the contradiction needs
            others = [other for other in sentences if other != sentence]
            if still := _contradiction(_read(others, inputs), inputs):
                sentences, reason = others, still
        raise ValueError(f"no formula can meet {' and '.join(map(repr, sentences))}: {reason}")
    return constraints


def _read(sentences: Iterable[str], inputs: Sequence[Input]) -> Constraints:
    found = Constraints()
    for sentence in sentences:
        text = sentence.strip() if isinstance(sentence, str) else ""
        if flag := _FLAGS.get(" ".join(text.lower().split())):
            setattr(found, flag, True)
        elif match := _CAP.fullmatch(text):
            found.max_inputs = min(found.max_inputs, int(match[1]))
        elif match := _MONOTONE.fullmatch(text):
            name, direction = _column(match[2], inputs, text), 1 if match[1].lower() == "increasing" else -1
            found.directions[name] = direction if found.directions.get(name, direction) == direction else 0
        elif (match := _EXPONENT.fullmatch(text)) and (match[1] or match[3]):
            key = match[2] and _column(match[2], inputs, text)
            lows = [_number(match[1], text)] if match[1] else []
            highs = []
            if match[3]:
                lows += [_number(match[4], text)] * (match[3][0] != "<")
                highs += [_number(match[4], text)] * (match[3][0] != ">")
            low, high = found.exponents.get(key, (-math.inf, math.inf))
            found.exponents[key] = max([low, *lows]), min([high, *highs])
        else:
            raise ValueError(f"cannot read the constraint {sentence!r}; the forms are {FORMS}")
    return found


def _number(text: str, sentence: str) -> float:
    try:
        return float(Fraction(text))
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} in the constraint {sentence!r} is not a number") from None


def _column(text: str, inputs: Sequence[Input], sentence: str) -> str:
    names = (text, text[1:-1].replace("``", "`")) if text[0] == text[-1] == "`" else (text,)
    fitting = [column for column in inputs if column.name in names]
    fitting = fitting or [column for column in inputs if column.name.casefold() == names[-1].casefold()]
    if len(fitting) != 1:
        known = ", ".join(repr(column.name) for column in inputs[:20])
        raise ValueError(f"the constraint {sentence!r} names {text!r}, which is not one of the inputs: {known}")
    if fitting[0].levels is not None:
        raise ValueError(f"the constraint {sentence!r} needs numbers, and {text!r} holds categories")
    return fitting[0].name


def _contradiction(constraints: Constraints, inputs: Sequence[Input]) -> str | None:
    for column in [None, *inputs]:
        name = None if column is None else column.name
        (low, high), direction = constraints.bounds(name), constraints.directions.get(name or "")
        if direction == 0:
            return f"it cannot both rise and fall with {name!r}"
        if low > high:
            return "no exponent is within the bounds"
        if name not in constraints.exponents and direction is None:
            continue
        least = 1.0 if column is None or column.low is None else column.low
        whole = not math.isfinite(high - low) or any(k for k in (math.ceil(low), math.floor(high)) if low <= k <= high)
        if not whole and constraints.whole_exponents:
            return "no whole number but 0 is within the bounds"
        if not whole and least < 0:
            return f"{name!r} has negative values, so its exponent must be a whole number"
        if high < 0 and least == 0:
            return f"{name!r} reaches zero, so its exponent must be positive"
        if constraints.positive_coefficients and direction and max(direction * low, direction * high) < 0:
            return f"with positive coefficients, such an exponent turns the formula the other way in {name!r}"
    return None
