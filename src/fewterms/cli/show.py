"""``fewterms show``"""

from fewterms.cli import options
from fewterms.cli.output import say, say_json


def show(model: options.ModelPath, as_json: options.Json = False) -> None:
    """Print a saved formula, how sure each of its numbers is, and what it was fitted on."""
    from fewterms.model.file import load
    from fewterms.model.text import name

    loaded = load(model)
    if loaded.fit is not None and loaded.fit.covariance is not None:
        summary = loaded.summary()
        text, plain = str(summary), summary.to_dict()
    else:  # one that was built by hand has no errors to show
        text, plain = f"{name(loaded.target)} = {loaded}", {"target": loaded.target, "formula": str(loaded)}
    if as_json:
        say_json(plain)
    else:
        say(text)
