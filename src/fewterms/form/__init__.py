"""Fit the constants of a formula that the user writes, such as ``2 + a*Re**b*Pr**(1/3)``."""

from fewterms.form.fit import fit_form
from fewterms.form.names import columns_named

__all__ = ["columns_named", "fit_form"]
