"""Options turned into an estimator. What a method cannot honour is refused before any work is done."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from fewterms.methods import estimator

OPTIONS = {"constraints": "--constraint", "n_jobs": "--jobs"}  # the others are named after their parameters
WITH_FORM = ("form", "loss", "n_jobs")
WORDS = {"true": True, "false": False, "none": None}


def configured(method: str, asked: Mapping[str, Any], own: Iterable[str], **defaults: Any) -> Any:
    """The method's estimator, with the parameters `asked` for by options, unless None, and by ``NAME=VALUE`` texts."""
    made = estimator(method, **defaults)
    accepted = made.get_params()
    # One core of the processor is what a method without those parameters uses anyway.
    needless = [("device", "cpu"), *[("n_jobs", 1)] * ("n_jobs" not in accepted)]
    asked = {name: value for name, value in asked.items() if value is not None and (name, value) not in needless}
    if refused := [_option(name) for name in asked if name not in accepted]:
        raise ValueError(f"--method {method} cannot honour {' or '.join(refused)}. {_offer(accepted)}")
    if "form" in asked and (refused := [_option(name) for name in asked if name not in WITH_FORM]):
        raise ValueError(f"with --form there is no search, so {' and '.join(refused)} cannot be honoured")
    if asked.get("n_jobs") == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for all cores")
    for text in own:
        name, equals, value = text.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name not in accepted:
            problem = f"--method {method} has no parameter {name!r}" if equals else f"--set {text} has no value"
            raise ValueError(f"{problem}. {_offer(accepted)}")
        if name in asked:
            raise ValueError(f"{name} is given twice")
        if name == "checkpoint":
            raise ValueError("give the checkpoint with --checkpoint")
        asked[name] = _literal(value.strip())
    try:
        made.set_params(**asked)._validate_params()
    except ValueError as error:
        raise ValueError(
            re.sub(r"^The '(\w+)' parameter of \w+", lambda match: _named(match[1], own), str(error))
        ) from None
    return made


def _option(parameter: str) -> str:
    return OPTIONS.get(parameter, "--" + parameter.replace("_", "-"))


def _named(parameter: str, own: Iterable[str]) -> str:
    return parameter if any(text.replace("-", "_").startswith(parameter) for text in own) else _option(parameter)


def _offer(accepted: Iterable[str]) -> str:
    return f"With --set NAME=VALUE it takes {', '.join(name for name in accepted if name != 'random_state')}"


def _literal(text: str) -> Any:
    """A number, a truth value or a tuple if the text is one, and otherwise the text."""
    try:
        return WORDS[text.lower()] if text.lower() in WORDS else ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError):
        return text
