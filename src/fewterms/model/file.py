"""The model file: versioned JSON that holds data only."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from fewterms.atomic import replacing
from fewterms.model.model import Model


@dataclass(frozen=True)
class _File:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    format: Literal["fewterms model"]
    version: Literal[1]
    model: Model


_ADAPTER = TypeAdapter(_File)


def save(model: Model, path: str | PathLike[str]) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_ADAPTER.dump_json(_File("fewterms model", 1, model), exclude_defaults=True))


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    try:
        return _ADAPTER.validate_json(Path(path).read_bytes()).model
    except ValidationError as error:
        raise ValueError(f"{path} is not a fewterms model file: {error.errors()[0]['msg']}") from None
