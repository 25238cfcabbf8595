"""What a comparison found, as plain data."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from fewterms.model import Model
from fewterms.model.layout import Document, Table
from fewterms.model.text import printable
from fewterms.wording import counted

SCORES = {"rmse": "RMSE", "r2": "R²", "sep": "SEP %"}

Answer = Literal["yes", "probably", "probably not", "no", "unclear"]


class Summary(NamedTuple):
    """One score over a method's runs; NaN where no run has it."""

    mean: float
    sd: float
    best: float
    worst: float


@dataclass(frozen=True)
class Run:
    """One method on one split. The scores are those of the test rows, and NaN if the run failed."""

    rmse: float
    r2: float
    sep: float
    seconds: float  # CPU time of the fit
    size: int | None = None  # fitted numbers, or the leaves of trees
    model: Model | None = None
    failed: bool = False
    undefined: tuple[int, ...] = ()  # positions of the test rows with no prediction, scored as the training mean
    reason: str | None = None  # for the failure, or for the first undefined row


@dataclass(frozen=True)
class MethodResult:
    """The runs of one method, one for each split."""

    name: str
    runs: tuple[Run, ...]
    ignores_weights: bool = False

    @property
    def is_formula(self) -> bool:
        return any(run.model is not None for run in self.runs)

    @property
    def failures(self) -> int:
        return sum(run.failed for run in self.runs)

    @property
    def size(self) -> float:
        """The median size; NaN if it is not known."""
        sizes = [run.size for run in self.runs if run.size is not None]
        return float(np.median(sizes)) if sizes else np.nan

    @property
    def seconds(self) -> float:
        """The median time of a fit, to which loading compiled code at the first run adds nothing."""
        return float(np.median([run.seconds for run in self.runs]))

    def summary(self, score: str = "rmse") -> Summary:
        """The mean, SD, best and worst of "rmse", "r2" or "sep"."""
        values = pd.Series([getattr(run, score) for run in self.runs], dtype=float)
        best, worst = (values.max(), values.min()) if score == "r2" else (values.min(), values.max())
        with np.errstate(over="ignore", invalid="ignore"):
            return Summary(float(values.mean()), float(values.std()), float(best), float(worst))

    @property
    def notes(self) -> list[str]:
        """A sentence for each thing that went wrong."""
        notes, count = [], len(self.runs)
        if failed := [run for run in self.runs if run.failed]:
            rest = ", so it is not tested and its scores are those of the other runs" * (len(failed) < count)
            notes.append(f"{self.name} failed in {len(failed)} of {count} runs{rest}: {failed[0].reason}")
        if partial := [run for run in self.runs if run.undefined]:
            rows = len({row for run in partial for row in run.undefined})
            notes.append(
                f"{self.name} was undefined on {counted(rows, 'test row')} in {len(partial)} of {count} runs, "
                f"and is scored there as if it had given the training mean: {partial[0].reason}"
            )
        if self.ignores_weights:
            notes.append(f"{self.name} takes no weights, so it was fitted without them and scored with them")
        return notes


@dataclass(frozen=True)
class Difference:
    """The test of two methods. `first` is the one whose RMSE is typically the smaller."""

    first: str
    second: str
    ratio: float  # the first's RMSE over the second's, on a typical split
    low: float  # the ratio's 95% interval
    high: float
    test: str
    p: float
    adjusted_p: float  # by Holm's method, over all pairs of methods
    significant: bool


@dataclass(frozen=True)
class Verdict:
    """The answer to "is a formula good enough for this table?", and the reason in a few sentences."""

    answer: Answer
    reason: str
    formula: str | None = None  # the most accurate method that gives a formula
    rival: str | None = None  # the most accurate one that does not

    def __str__(self) -> str:
        return f"Is a formula good enough for this table? {self.answer.capitalize()}. {self.reason}"


@dataclass(frozen=True, repr=False)
class Comparison(Document):
    """Several methods on the same splits of one table. ``result["line"]`` is one method, and `str` gives it all.

    Attributes
    ----------
    target : str
    rows : int
    design : str
        How the table was split, in a sentence.
    methods : tuple of MethodResult
        In the order given.
    differences : tuple of Difference
        One for each pair of methods that never failed.
    verdict : Verdict
    """

    target: str
    rows: int
    design: str
    methods: tuple[MethodResult, ...]
    differences: tuple[Difference, ...]
    verdict: Verdict

    def __getitem__(self, name: str) -> MethodResult:
        return {method.name: method for method in self.methods}[name]

    @property
    def notes(self) -> list[str]:
        """The notes of every method."""
        return [note for method in self.methods for note in method.notes]

    def to_frame(self) -> pd.DataFrame:
        """A row for each method, with columns such as ``rmse_mean``, ``r2_worst``, ``size`` and ``failures``."""
        rows = {
            m.name: {f"{score}_{part}": value for score in SCORES for part, value in m.summary(score)._asdict().items()}
            | {"size": m.size, "seconds": m.seconds, "failures": m.failures}
            | {"undefined": sum(len(run.undefined) for run in m.runs)}
            for m in self.methods
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    def to_dict(self) -> dict[str, Any]:
        """Everything, as lists and dictionaries, with each run's formula as text."""
        methods = [
            {"name": m.name, **{score: m.summary(score)._asdict() for score in SCORES}}
            | {"size": m.size, "seconds": m.seconds, "failures": m.failures, "notes": m.notes}
            | {"runs": [vars(run) | {"model": run.model and str(run.model)} for run in m.runs]}
            for m in self.methods
        ]
        differences = [asdict(difference) for difference in self.differences]
        return vars(self) | {"methods": methods, "differences": differences, "verdict": asdict(self.verdict)}

    def score_table(self) -> Table:
        rows = []
        for m in self.methods:
            whole = printable(m.name), _cell(m.size, ",.0f"), f"{m.seconds:.3f}"
            for index, (score, title) in enumerate(SCORES.items()):
                name, size, seconds = ("", "", "") if index else whole
                rows.append([name, title, *map(_cell, m.summary(score)), size, seconds])
        return Table(["method", "score", "mean", "SD", "best", "worst", "size", "seconds"], rows)

    def difference_table(self) -> Table:
        rows = [
            [
                *(printable(d.first), printable(d.second), f"{d.ratio:.3g}", f"{d.low:.3g} to {d.high:.3g}"),
                *(d.test, f"{d.adjusted_p:.2g}", "yes" if d.significant else "no"),
            ]
            for d in self.differences
        ]
        return Table(["better", "than", "RMSE ratio", "95% interval", "test", "Holm p", "significant"], rows)

    def parts(self) -> Iterator[str | Table]:
        yield printable(self.design)
        yield from (table for table in (self.score_table(), self.difference_table()) if table.rows)
        if self.notes:
            yield "\n".join(map(printable, self.notes))
        yield printable(str(self.verdict))


def _cell(value: float, style: str = ".4g") -> str:
    return "-" if np.isnan(value) else format(value, style)
