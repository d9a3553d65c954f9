"""Pickles a kernel as the pickler in use would pickle its function.

`pickle` stores a function's name. `cloudpickle` does so only if another process could import it,
and otherwise stores its code, its attributes and what it reads. A kernel is compiled from text,
so the text of its function and of each helper goes along in an attribute of the function.
"""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from . import _source

Source = tuple[bytes, int, bytes]


def _look_up(function: FunctionType, name: str) -> Any:
    found: Any = sys.modules.get(function.__module__)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _list_parts(value: Any) -> Iterable[object]:
    """What a kernel may reach through `value`."""
    if isinstance(value, FunctionType):
        parts = [value.__globals__.get(name) for name in _list_names(value.__code__)]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # It is empty.
                parts.append(cell.cell_contents)
        return [*parts, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, tuple | list):
        return [type(value), *value]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__]
    if hasattr(type(value), "__dataclass_fields__"):
        return [type(value), *(getattr(value, name, None) for name in value.__dataclass_fields__)]
    return []


def _cut_out(source: Source) -> Source:
    """The rest of the file is not the function's to give away."""
    filename, line, text = source
    block = inspect.getblock([each.decode(errors="replace") for each in text.splitlines(True)])
    return filename, line, "".join(block).encode()


def _list_sources(root: FunctionType) -> Iterator[tuple[CodeType, Source]]:
    """Of `root`, and of the functions that it reaches which may be pickled by value with it."""
    packages = {"__main__", str(root.__module__).partition(".")[0]}
    pending: list[object] = [root]
    seen: dict[int, object] = {}
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, FunctionType | type):
            is_wrapper = isinstance(value, FunctionType) and hasattr(value, "__wrapped__")
            is_near = str(value.__module__).partition(".")[0] in packages
            if not (is_near or is_wrapper or "<" in value.__qualname__):
                continue
        if isinstance(value, FunctionType):
            found = _source.find_source(value.__code__, value)
            if not isinstance(found, str):
                yield value.__code__, _cut_out(found)
        pending += _list_parts(value)


def make_carrier(kernel: Any) -> FunctionType:
    """The kernel's function, named as the attribute `_carrier` of the kernel that has its name.

    Its annotations are left out. They have been read, and may name what it does not take along.
    """
    function = kernel._pyfunc
    carrier = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    carrier.__kwdefaults__ = function.__kwdefaults__
    carrier.__module__, carrier.__doc__ = function.__module__, function.__doc__
    carrier.__qualname__ = f"{function.__qualname__}._carrier"
    vars(carrier).update(vars(function))
    return carrier


def _prepare_carrier(kernel: Any) -> FunctionType:
    function = kernel._pyfunc
    owner = _look_up(function, function.__qualname__)
    is_related = getattr(getattr(owner, "kernel", owner), "_pyfunc", None) is function
    holder = owner if is_related else kernel
    carrier: FunctionType = function if owner is function else holder._carrier
    vars(carrier)["_tilec_sources"] = list(_list_sources(carrier))
    return carrier


def reduce_kernel(kernel: Any) -> tuple[Any, ...]:
    carrier = _prepare_carrier(kernel)
    return _restore_kernel, (type(kernel), carrier, kernel._parameters, kernel._hints)


def _find_owner(carrier: FunctionType) -> Any:
    """The kernel, tuned or not, if `carrier` was pickled by name."""
    if _look_up(carrier, carrier.__qualname__) is not carrier:
        return None
    return _look_up(carrier, carrier.__qualname__.removesuffix("._carrier"))


def _restore_kernel(cls: Any, carrier: FunctionType, parameters: Any, hints: dict[str, Any]) -> Any:
    owner = _find_owner(carrier)
    if isinstance(owner := getattr(owner, "kernel", owner), cls):
        return owner if owner._hints == hints else cls._make(owner._pyfunc, parameters, hints)
    if _look_up(carrier, carrier.__qualname__) is not carrier:
        for code, source in vars(carrier).pop("_tilec_sources", ()):
            _source.received[id(code)] = source
            weakref.finalize(code, _source.received.pop, id(code), None)
    carrier.__qualname__ = carrier.__qualname__.removesuffix("._carrier")
    return cls._make(carrier, parameters, hints)


def reduce_tuned(tuned: Any) -> tuple[Any, ...]:
    function = tuned.kernel._pyfunc
    settings = list(tuned.configs), tuned._key, tuned._quiet
    if _look_up(function, function.__qualname__) is not tuned:
        return type(tuned), (tuned.kernel, *settings)
    # By name there is no need for the settings, whose key may be a lambda. As attributes of the
    # function they are stored only if it is.
    carrier = _prepare_carrier(tuned.kernel)
    vars(carrier)["_tilec_tuning"] = settings
    return _restore_tuned, (type(tuned), carrier, tuned.kernel)


def _restore_tuned(cls: Any, carrier: FunctionType, kernel: Any) -> Any:
    return _find_owner(carrier) or cls(kernel, *vars(carrier).pop("_tilec_tuning"))
