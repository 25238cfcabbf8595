"""The model file: versioned JSON that holds data only."""

import json
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Final, Literal, get_args

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema

from fewterms.atomic import replacing
from fewterms.model.expression import Expression
from fewterms.model.loss import Loss
from fewterms.model.model import Model
from fewterms.model.parts import Parameter
from fewterms.model.text import printable
from fewterms.model.validity import MOST_DEPTH, check, check_depth

FORMAT: Final = "fewterms model"
VERSION = 1
MOST_BYTES = 200_000_000  # nearly all of a large file is the covariance; this holds that of 2,500 parameters
MOST_OBJECTS = 500_000  # nodes of the formula, columns and parameters together
LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class _Header:
    """What every version of the file has."""

    __pydantic_config__ = ConfigDict(strict=True)

    format: Literal["fewterms model"]
    version: int


@dataclass(frozen=True)
class _File(_Header):
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    model: Model


def _loss(saved: dict[str, Any]) -> Loss:
    """A file marks a penalty by its name, as in ``{"log": true, "huber": true, "threshold": 0.05}``."""
    log, threshold = saved.pop("log", False), saved.pop("threshold", None)
    return replace(Loss.parse("-".join(filter(saved.get, saved)) or "squared"), log=log, threshold=threshold)


_THRESHOLD = core_schema.nullable_schema(core_schema.float_schema(strict=True, allow_inf_nan=False))
_LOSS = core_schema.typed_dict_schema(
    {"threshold": core_schema.typed_dict_field(_THRESHOLD, required=False)},
    extras_schema=core_schema.bool_schema(strict=True),
    extra_behavior="allow",
)


def _adapted(schema: Any) -> Any:
    """A schema that reads a loss, and whose lists stop at their first fault, so that a million take no longer."""
    if isinstance(schema, list):
        return [_adapted(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("cls") is Loss:
        return core_schema.no_info_after_validator_function(_loss, _LOSS)
    parts = {key: _adapted(part) for key, part in schema.items()}
    return parts | {"fail_fast": True} if schema.get("type") == "tuple" else parts


_KINDS = {kind.__name__ for kind in get_args(Expression)}
_HEADER = TypeAdapter(_Header)
_FILE = SchemaValidator(_adapted(TypeAdapter(_File).core_schema))


def save(model: Model, path: str | PathLike[str]) -> None:
    """Write a model, but only as a file that `load` opens."""
    try:
        check_depth(model.body)
        content = json.dumps(_File(FORMAT, VERSION, model), default=_plain, separators=(",", ":")).encode()
        _parse(content)
    except ValueError as error:
        raise ValueError(f"this model cannot be saved: {_line(error)}") from None
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote.

    Raises
    ------
    ValueError
        If the file is not a sound model. The message names the first fault.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fewterms.model import Column, Input
    >>> with TemporaryDirectory() as folder:
    ...     Model("area", (Input("side"),), Column("side") ** 2, ()).save(f"{folder}/area.json")
    ...     load(f"{folder}/area.json")
    <Model area = side**2>
    """
    with Path(path).open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        return _parse(content.removeprefix(b"\xef\xbb\xbf"))  # the mark that some editors put before UTF-8
    except ValueError as error:
        raise ValueError(f"{printable(str(path))} cannot be read as a fewterms model: {_line(error)}") from None


def _parse(content: bytes) -> Model:
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
    if content.count(b"{") > MOST_OBJECTS:
        raise ValueError(f"it has more parts than the limit of {MOST_OBJECTS:,}")
    if (version := _HEADER.validate_json(content).version) > VERSION:
        raise ValueError(f"it is in version {version} of the format, from a newer fewterms; upgrade to read it")
    if version != VERSION:
        raise ValueError(f"the format has no version {version}")
    model = _FILE.validate_json(content).model
    check(model)
    return model


def _plain(value: Any) -> Any:
    """A record as a JSON object, without the fields that have their default."""
    if isinstance(value, np.generic):
        return value.item()
    if not is_dataclass(value):
        raise ValueError(f"it holds a {type(value).__name__}")
    if isinstance(value, Loss):
        marks = {"log": value.log, value.row.name: value.robust, "threshold": value.threshold}
        return {key: mark for key, mark in marks.items() if mark}
    if isinstance(value, Parameter):  # JSON has no infinity, and an infinite bound is none
        low, high = (None if bound in (-np.inf, np.inf) else bound for bound in (value.low, value.high))
        value = replace(value, low=low, high=high)
    pairs = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: item for field, item in pairs if field.default is MISSING or item != field.default}


def _line(error: ValueError) -> str:
    message = str(error)
    if isinstance(error, ValidationError):
        # A node of the formula is tried as each kind in turn, and the attempt that got farthest is the telling one.
        found = error.errors(include_url=False, include_context=False, include_input=False)
        fault = max(found, key=lambda e: (len(e["loc"]), e["type"] not in ("missing", "unexpected_keyword_argument")))
        place = ".".join(str(step) for step in fault["loc"] if step not in _KINDS)
        message = f"{fault['msg']} at {place}" if place else fault["msg"]
        if "recursion" in fault["msg"].lower():
            message = f"it is nested deeper than the limit of {MOST_DEPTH}"
    return printable(message[:LONGEST_MESSAGE])
