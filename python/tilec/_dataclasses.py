"""Dataclasses, as kernels see them: the compiler holds the fields of an instance itself."""

from __future__ import annotations

import dataclasses
import sys
from types import FunctionType
from typing import Any

from ._errors import TileTypeError
from ._interop import name_class

# HostClass::Member::Kind.
_PLAIN, _METHOD, _PROPERTY = range(3)


def _find_in_class(cls: type, name: str) -> tuple[Any] | None:
    """An attribute, before any descriptor has run. Those of `object` are left out."""
    return next(((vars(base)[name],) for base in cls.__mro__[:-1] if name in vars(base)), None)


def _is_generated(method: object) -> bool:
    method = getattr(method, "__wrapped__", method)
    if not isinstance(method, FunctionType):
        return False
    # The file's name does not tell: `python -c` has the same one, and cloudpickle drops it.
    code = method.__code__
    if sys.version_info >= (3, 11):
        return code.co_qualname.startswith("__create_fn__.")
    return code.co_filename.startswith("<") and code.co_firstlineno == 2


def _is_given(default: object) -> bool:
    """A class that has been pickled by value has a copy of `MISSING`."""
    return not isinstance(default, type(dataclasses.MISSING))


def _has_generated(cls: type, name: str) -> bool:
    return _is_generated(getattr(cls, name))


def _find_objection(cls: Any) -> str:
    """Why the fields alone are not what calling `cls` would give; empty if they are."""
    fields = dataclasses.fields(cls)
    if "__dataclass_fields__" not in vars(cls):
        return "it only inherits from a dataclass"
    if not cls.__dataclass_params__.frozen:
        return "it is not frozen"
    if _find_in_class(cls, "__new__"):
        return "it has a __new__"
    if "__init__" not in vars(cls) or not _has_generated(cls, "__init__"):
        return "its __init__ is not the generated one"
    if any(_is_given(field.default_factory) for field in fields):
        return "a field has a default_factory"
    code = cls.__init__.__code__
    if set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]) != {
        field.name for field in fields
    }:
        return "its __init__ does not take exactly its fields"
    return ""


def _describe_named_tuple(cls: Any) -> type:
    """A dataclass with the same fields."""
    fields: list[Any] = [
        (
            name,
            object,
            dataclasses.field(default=cls._field_defaults.get(name, dataclasses.MISSING)),
        )
        for name in cls._fields
    ]
    return dataclasses.make_dataclass(cls.__name__, fields, frozen=True)


class Layout:
    """What HostClass::Layout is filled from."""

    def __init__(self, cls: Any) -> None:
        if issubclass(cls, tuple):
            cls = _describe_named_tuple(cls)
        self.fields = dataclasses.fields(cls)
        self.defaults = {f.name: f.default for f in self.fields if _is_given(f.default)}
        self.shows_fields = _has_generated(cls, "__repr__")
        self.objection = _find_objection(cls)


def find_member(cls: type, name: str) -> tuple[int, object] | None:
    found = _find_in_class(cls, name)
    if found is None or _is_generated(found[0]):
        return None
    if isinstance(found[0], FunctionType):
        return _METHOD, found[0]
    if isinstance(found[0], property):
        return _PROPERTY, found[0].fget
    return _PLAIN, getattr(cls, name)


def get_fields(instance: Any) -> tuple[object, ...] | None:
    """None if the instance can change, or holds more than its fields."""
    names = [field.name for field in dataclasses.fields(instance)]
    if not instance.__dataclass_params__.frozen or {*getattr(instance, "__dict__", names)} != {
        *names
    }:
        return None
    return tuple(getattr(instance, name) for name in names)


def make_instance(cls: Any, values: tuple[object, ...]) -> object:
    if issubclass(cls, tuple):
        return tuple.__new__(cls, values)
    instance: object = object.__new__(cls)
    for field, value in zip(dataclasses.fields(cls), values, strict=True):
        object.__setattr__(instance, field.name, value)
    return instance


def split_argument(instance: Any) -> tuple[str, tuple[object, ...]]:
    """The name of its class in a signature, and its fields."""
    fields = get_fields(instance)
    if fields is None:
        raise TileTypeError(
            f"a kernel cannot take a {type(instance).__name__}: a dataclass must be frozen, "
            "and hold only its fields"
        )
    return name_class(type(instance)), fields
