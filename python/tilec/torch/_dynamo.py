"""Takes a launch through Dynamo, whose graphs hold only tensors, numbers, strings and tuples.

Dynamo follows `pack`, and records a call of `launch_packed`. Any other object travels as its `id`,
which also makes Dynamo trace again when it meets a different object.
"""

from __future__ import annotations

import ctypes
import dataclasses
import enum
from collections.abc import Sequence
from typing import Any

import torch

from .. import _dataclasses
from . import _names, _operator

_PLAIN = (torch.Tensor, torch.dtype, torch.SymInt, torch.SymFloat, int, float, str)

# Keeps each object alive, so that its id stays its own.
_objects: dict[int, Any] = {}


def _find(address: int) -> Any:
    """The first call comes while Dynamo traces, and so while the object is surely there."""
    if address not in _objects:
        _objects[address] = ctypes.cast(address, ctypes.py_object).value
    return _objects[address]


def pack(arg: Any) -> tuple[Any, ...]:
    if isinstance(arg, enum.Enum):
        return "enum", id(type(arg)), arg.name
    if arg is None or isinstance(arg, _PLAIN):
        return "plain", arg
    if isinstance(arg, (tuple, list)):
        return "list" if isinstance(arg, list) else "tuple", [pack(item) for item in arg]
    if hasattr(type(arg), "__dataclass_fields__"):
        fields = [pack(getattr(arg, field.name)) for field in dataclasses.fields(arg)]
        return "dataclass", id(type(arg)), fields
    return "object", id(arg)


def _unpack(packed: Sequence[Any]) -> Any:
    match packed:
        case "enum", cls, name:
            return _find(cls)[name]
        case "plain", value:
            return value
        case "list", items:
            return [_unpack(item) for item in items]
        case "tuple", items:
            return tuple(map(_unpack, items))
        case "dataclass", cls, fields:
            return _dataclasses.make_instance(_find(cls), tuple(map(_unpack, fields)))
    return _find(packed[1])


def launch_packed(address: int, grids: Sequence[object], args: Sequence[Any]) -> None:
    kernel = _find(address)
    name = _names.name(kernel) if torch.compiler.is_exporting() else _names.number(kernel)
    _operator.call(name, kernel, grids, _unpack(args))


torch.compiler.allow_in_graph(launch_packed)
