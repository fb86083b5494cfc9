"""The job's state as JSON, which is read back by its type annotations."""

import json
from collections.abc import Mapping
from dataclasses import fields
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.calibration_file import calibration_from, calibration_text

_types_of = cache(get_type_hints)


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, complex):
        return {"x": value.real, "y": value.imag}
    if isinstance(value, Calibration):
        return calibration_text(value)
    if isinstance(value, Enum):
        return value.name
    return {field.name: getattr(value, field.name) for field in fields(value)}


def typed(kind: Any, value: Any) -> Any:
    """Return a value of this type, given what `json.loads` makes of it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else typed(arguments[0], value)
    if origin is Mapping:
        return {arguments[0](key): typed(arguments[1], each) for key, each in value.items()}
    if origin:
        return (tuple if origin is tuple else list)(typed(arguments[0], each) for each in value)
    if kind is complex:
        return complex(value["x"], value["y"]) if isinstance(value, dict) else complex(value)
    if kind is Calibration:
        return calibration_from(value, "the job file")
    if issubclass(kind, Enum):
        return kind[value]
    if issubclass(kind, tuple):
        return kind(*map(typed, _types_of(kind).values(), value))
    if isinstance(value, dict):
        return kind(**{name: typed(_types_of(kind)[name], each) for name, each in value.items()})
    return kind(value)
