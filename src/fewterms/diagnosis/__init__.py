"""Learn from quick fits what a table's errors are like: absolute or relative, how large, and which rows are wild."""

from fewterms.diagnosis.forms import fit_diagnosed_form
from fewterms.diagnosis.rounds import diagnose, without

__all__ = ["diagnose", "fit_diagnosed_form", "without"]
