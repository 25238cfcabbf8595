"""The rows and columns of a table that a fit can use, and an account of the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewterms.tables.table import Table
from fewterms.wording import counted, listed

FEWEST_FILLED = 0.5  # a column emptier than this costs more rows than it can be worth


@dataclass(frozen=True)
class Selection:
    """Complete rows, ready for ``estimator.fit(X, y, sample_weight=weights, groups=groups)``.

    Frames and series are indexed by the row's number in the file. ``str()`` says in a line or two what was read.
    """

    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    groups: pd.Series | None
    left_out: dict[str, NDArray[np.intp]]  # rows, by the reason
    set_aside: dict[str, str]  # the reason, by column
    remarks: tuple[str, ...]

    @property
    def rows(self) -> NDArray[np.intp]:
        """The number in the file of the row at each position."""
        return self.y.index.to_numpy()

    def to_dict(self) -> dict[str, Any]:
        """The account of ``str()``, in full and as plain data."""
        return {
            "rows": len(self.y),
            "inputs": list(self.X),
            "left_out": {reason: rows.tolist() for reason, rows in self.left_out.items()},
            "set_aside": self.set_aside,
            "remarks": list(self.remarks),
        }

    def __str__(self) -> str:
        lines = [f"Using {counted(len(self.y), 'row')} and {counted(self.X.shape[1], 'input')}: {listed(self.X)}."]
        if self.left_out:
            reasons = listed(f"{len(rows):,} with {reason}" for reason, rows in self.left_out.items())
            lines[0] += f" Left out {counted(sum(map(len, self.left_out.values())), 'row')}: {reasons}."
        columns = defaultdict(list)
        for name, reason in self.set_aside.items():
            columns[reason].append(name)
        if columns:
            lines.append(f"Set aside: {'; '.join(f'{listed(names)} ({why})' for why, names in columns.items())}.")
        return "\n".join([*lines, *self.remarks])


def select(
    table: Table,
    target: str,
    inputs: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] | None = None,
    weight: str | None = None,
    sd: str | None = None,
    group: str | None = None,
) -> Selection:
    """Choose what to fit. Names are found as by `Table.find`, and a row is kept if every chosen column has a value.

    Parameters
    ----------
    inputs : list of str, optional
        By default, every column of numbers or categories that has no other role and is not in `ignore`.
    weight, sd : str, optional
        A column of weights, or of standard deviations, whose weights are ``1 / sd**2``.
    group : str, optional
        A column of any kind that labels rows with a shared error. It is an input only if `inputs` names it.
    """
    if weight is not None and sd is not None:
        raise ValueError("give either --weight or --sd, not both")
    y = table.numbers(table.find(target))
    if y.isna().all():
        raise ValueError(f"column {y.name!r} is empty")
    weighing = [table.find(name) for name in (weight, sd) if name is not None]
    grouping = [] if group is None else [table.find(group)]
    weights = table.numbers(weighing[0]) if weighing else None
    groups = table.labels(grouping[0]) if grouping else None
    roles = [series for series in (y, weights, groups) if series is not None]
    ignored = set(table.find_all(ignore or ()))
    taken = ignored | {series.name for series in roles}
    if inputs:
        named = set(table.find_all(inputs)) - ignored
        if y.name in named:
            raise ValueError(f"column {y.name!r} is the target, so it cannot be an input")
        names, set_aside = [name for name in table.names if name in named], dict[str, str]()
    else:
        names, set_aside = _usable(table, [name for name in table.names if name not in taken], y)
    if not names:
        reasons = listed(f"{name!r} ({reason})" for name, reason in set_aside.items())
        raise ValueError(f"there is no column to predict {y.name!r} from" + (f"; set aside: {reasons}" * bool(reasons)))
    columns = [table.input(name) for name in names]
    keep, left_out = _complete([*roles, *columns], table.rows)
    if weights is not None:
        weights = weights[keep] if sd is None else _inverse_variance(weights[keep])
    return Selection(
        X=pd.DataFrame({series.name: _kept(series, keep) for series in columns}, copy=False),
        y=y[keep],
        weights=weights,
        groups=None if groups is None else _kept(groups, keep),
        left_out=left_out,
        set_aside=set_aside,
        remarks=tuple(table.remarks([str(y.name), *names, *weighing], grouping)),
    )


def _usable(table: Table, candidates: Iterable[str], y: pd.Series) -> tuple[list[str], dict[str, str]]:
    measured = y.notna().to_numpy()
    names, set_aside = [], {}
    for name in candidates:
        column = table.column(name)
        filled = measured & column.filled
        if filled.sum() < FEWEST_FILLED * measured.sum():
            set_aside[name] = "mostly empty" if filled.any() else "empty"
        elif column.unusable:
            set_aside[name] = column.unusable
        elif (values := pd.Series(table.input(name).array[filled])).eq(values[0]).all():
            set_aside[name] = "constant"
        else:
            names.append(name)
    return names, set_aside


def _complete(columns: list[pd.Series], rows: NDArray[np.intp]) -> tuple[Any, dict[str, NDArray[np.intp]]]:
    """Which rows have every value, and the others under the first column that they lack."""
    keep, left_out = np.ones(len(rows), dtype=bool), {}
    for series in columns:
        if (lacking := keep & series.isna().to_numpy()).any():
            left_out[f"no {series.name}"] = rows[lacking]
            keep &= ~lacking
    if not keep.any():
        gaps = listed(f"{len(lost):,} with {reason}" for reason, lost in left_out.items())
        raise ValueError(f"no row has a value in every column ({gaps}); choose fewer columns with --inputs")
    return keep, left_out


def _kept(series: pd.Series, keep: NDArray[np.bool_]) -> pd.Series:
    if keep.all():
        return series
    return series[keep].cat.remove_unused_categories() if series.dtype == "category" else series[keep]


def _inverse_variance(sd: pd.Series) -> pd.Series:
    for row, value in sd[sd <= 0].items():
        raise ValueError(f"row {row}: column {sd.name!r} is {value:g}, and a standard deviation must be positive")
    return (sd.min() / sd) ** 2  # only the ratios matter, and these cannot overflow
