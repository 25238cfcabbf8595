"""The diagnosis of a user's own form. On a clean table its quick fits start from the fit that is needed anyway."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from fewterms.diagnosis.rounds import diagnose, without
from fewterms.form import fit_form
from fewterms.model import Loss, Model
from fewterms.model.data import Data
from fewterms.model.refit import refit, total_loss

SHORT_ROWS = 20_000  # past this, a search from many starts on a sample costs less than a wasted fit to every row
RUINED = 4.0  # if a few rows multiply the mean loss by this, they may have drawn the fit to another minimum


def fit_diagnosed_form(text: str, data: Data, asked: str, seed: int) -> Model:
    """`fit_form` under a loss as the user names it. The model records the rows that ``"auto"`` left out."""
    if asked.strip().lower() != "auto":
        return fit_form(text, data, Loss.parse(asked), seed)

    @cache
    def whole(loss: Loss) -> Model:
        return fit_form(text, data, loss, seed)

    def rough(rows: Data, loss: Loss) -> Model:
        fits = []
        with suppress(ValueError):  # a slip may be what leaves the form or the logarithm undefined
            if len(data) <= SHORT_ROWS:
                fits.append(refit(whole(loss), rows, loss))
                mean_loss = total_loss(whole(loss), data, loss) / len(data)
                if RUINED * total_loss(fits[0], rows, loss) / len(rows) >= mean_loss:
                    return fits[0]
        with suppress(ValueError):  # the rows set aside may be all that fixes some constant
            fits.append(fit_form(text, rows, loss, seed))
        if fits:
            return min(fits, key=lambda model: total_loss(model, rows, loss))
        return rough(rows, Loss()) if loss.log else whole(loss)

    loss, outliers = diagnose(data, asked, rough)
    if not outliers:
        return whole(loss)
    kept, positions = without(data, outliers)
    model = fit_form(text, kept, loss, seed)
    return model.changed(fit=model.fit and replace(model.fit, outliers=positions))
