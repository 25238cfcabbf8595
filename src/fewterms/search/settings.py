"""What a user asks of a search."""

from dataclasses import dataclass

from fewterms.search.constraints import Constraints


@dataclass(frozen=True)
class Settings:
    kinds: tuple[int, ...]  # of factor
    outer: bool  # an outer function may be tried
    max_terms: int
    max_parameters: int
    constraints: Constraints
    effort: float
    seed: int
    threads: int = 1
    device: str = "cpu"
    method: str = "formula"  # the name in the record of the fit
