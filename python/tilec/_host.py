"""Tells bindings/PythonHost.cpp what the objects that a kernel reads mean to the frontend."""

from __future__ import annotations

import sys

from ._interop import is_numpy_subclass, name_dtype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CellType, CodeType, FunctionType, ModuleType
    from typing import Any
else:
    FunctionType, ModuleType = type(name_dtype), type(sys)

# The frontend knows the members of these by name.
_KNOWN_MODULES = ("tilec", "math", "numpy", "torch", "ml_dtypes", "builtins")


def _is_enum_member(value: object) -> bool:
    return "enum" in sys.modules and isinstance(value, sys.modules["enum"].Enum)


def name_symbol(value: Any) -> str | None:
    """The dotted name of a module, function, class or dtype that the frontend knows by name."""
    if isinstance(value, ModuleType):
        name = value.__name__
        return name if name in _KNOWN_MODULES and name != "builtins" else None
    if dtype := name_dtype(value):
        return f"tilec.{'bool_' if dtype == 'bool' else dtype}"
    if _is_enum_member(value):
        owner = name_symbol(type(value))
        return owner and f"{owner}.{value.name}"
    if callable(value):
        package = str(getattr(value, "__module__", None)).partition(".")[0]
        name = str(getattr(value, "__name__", None))
        if package in _KNOWN_MODULES and getattr(sys.modules.get(package), name, None) is value:
            return f"{package}.{name}"
    return None


def simplify(value: Any) -> object:
    """Turns NumPy's scalars, and subclasses of Python's plain types, into those types."""
    if is_numpy_subclass(type(value), "generic"):
        return value.item()
    if isinstance(value, bool) or _is_enum_member(value) or hasattr(type(value), "_fields"):
        return value
    plain: Any = next((t for t in (int, float, str, tuple) if isinstance(value, t)), None)
    return plain(value) if plain else value


def describe(value: Any) -> str:
    if isinstance(value, ModuleType):
        return f"module '{value.__name__}'"
    if isinstance(value, FunctionType):
        return f"function '{value.__name__}'"
    if isinstance(value, type):
        return f"class '{value.__name__}'"
    return f"an object of type '{type(value).__name__}'"


def find_cell(function: FunctionType, name: str) -> CellType | None:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return cells.get(name)


def find_default(code: CodeType, defaults: tuple[object, ...], name: str) -> object:
    """The default of a positional parameter."""
    return defaults[code.co_varnames.index(name) - code.co_argcount]
