"""Tells bindings/PythonHost.cpp what the objects that a kernel reads mean to the frontend."""

from __future__ import annotations

import sys

from ._dtypes import foreign_pointer_dtype
from ._errors import TileTypeError, TileUnsupportedFeatureError
from ._interop import is_enum_member, is_numpy_subclass, name_dtype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CellType, CodeType, FunctionType, MethodType, ModuleType
    from typing import Any
else:
    FunctionType, MethodType, ModuleType = type(name_dtype), type(name_dtype.__get__(0)), type(sys)

# The frontend knows the members of these by name.
_KNOWN_MODULES = (
    "tilec",
    "math",
    "numpy",
    "torch",
    "ml_dtypes",
    "builtins",
    "operator",
    "dataclasses",
)

_ENUM_OPERATIONS: dict[str, Any] = {
    "str": str,
    "repr": repr,
    "==": lambda a, b: a == b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
}


def name_symbol(value: Any) -> str | None:
    """The dotted name of a module, function, class or dtype that the frontend knows by name."""
    if isinstance(value, ModuleType):
        name = value.__name__
        return name if name in _KNOWN_MODULES and name != "builtins" else None
    if dtype := name_dtype(value):
        return f"tilec.{'bool_' if dtype == 'bool' else dtype}"
    if is_enum_member(value):
        owner = name_symbol(type(value))
        return owner and f"{owner}.{value.name}"
    if value is ...:
        return "builtins.Ellipsis"
    if callable(value):
        package = str(getattr(value, "__module__", None)).partition(".")[0].lstrip("_")
        name = str(getattr(value, "__name__", None))
        if package in _KNOWN_MODULES and getattr(sys.modules.get(package), name, None) is value:
            return f"{package}.{name}"
    return None


def find_symbol(name: str) -> Any:
    """The inverse of `name_symbol`."""
    if name.startswith("tilec.foreign_pointer["):
        return foreign_pointer_dtype(find_symbol("tilec." + name.partition("[")[2][:-1]))
    package, *attributes = name.split(".")
    value = __import__(package)
    for attribute in attributes:
        value = getattr(value, "bool_" if name == "tilec.bool" else attribute)
    return value


def classify(value: Any) -> tuple[str, object]:
    """How the frontend is to hold `value`, and its name, its plain value or its parts."""
    static = sys.modules.get("tilec._static")
    if static and isinstance(value, static.StandIn):
        return "proxy", static.get_index(value)
    if name := name_symbol(value):
        return "symbol", name
    if "tilec.triton" in sys.modules:
        from .triton._host import classify_own

        if answer := classify_own(value):
            return answer
    if is_numpy_subclass(type(value), "generic"):
        return "scalar", (value.dtype, value.item())
    if is_enum_member(value) or hasattr(type(value), "_fields"):
        return "object", value
    if value is None or isinstance(value, int | float | str | tuple):
        return "plain", value
    if isinstance(value, slice):
        return "slice", (value.start, value.stop, value.step)
    if isinstance(value, MethodType):
        return "method", (value.__func__, value.__self__)
    # What `ct.static_eval` makes is taken whole; any other dict is read an item at a time.
    if type(value) is dict and static and static.is_running():
        return "dict", list_items(value)
    if hasattr(type(value), "__dataclass_fields__"):
        from ._dataclasses import get_fields

        if (fields := get_fields(value)) is not None:
            return "instance", (type(value), *fields)
    return "object", value


def is_dict(value: object) -> bool:
    """Whether `value` is a dict whose items are what it stores."""
    return isinstance(value, dict) and type(value).__getitem__ is dict.__getitem__


def list_items(value: dict[Any, Any]) -> tuple[object, ...]:
    return tuple(part for item in value.items() for part in item)


def is_fixed(value: object) -> bool:
    """Whether nothing can change `value`, or what is reached through it."""
    kind, parts = classify(value)
    if kind == "symbol":
        return str(parts).partition(".")[0] not in ("numpy", "torch")
    if isinstance(value, tuple):
        return all(map(is_fixed, value))
    if is_enum_member(value):
        return is_fixed(vars(value)["_value_"])
    if kind in ("instance", "slice") and isinstance(parts, tuple):
        return all(map(is_fixed, parts[kind == "instance" :]))
    return kind in ("plain", "scalar", "proxy")


def compose(kind: str, parts: tuple[Any, ...]) -> object:
    """The inverse of `classify`, for what has parts."""
    if kind == "dict":
        return dict(zip(parts[::2], parts[1::2], strict=True))
    if kind == "instance":
        from ._dataclasses import make_instance

        return make_instance(parts[0], parts[1:])
    if kind == "method":
        return MethodType(*parts)
    return slice(*parts) if kind == "slice" else parts[1]


def _compare(value: object, other: object) -> object:
    if type(value).__eq__ is object.__eq__:
        return NotImplemented
    if is_fixed(value) and is_fixed(other):
        return value == other
    raise TileUnsupportedFeatureError(f"{describe(value)} can be compared only in ct.static_eval")


def apply(value: Any, operation: str, operands: tuple[object, ...]) -> object:
    """As HostObject::apply, with NotImplemented for no answer."""
    if operation == "()":
        is_enum = isinstance(value, getattr(sys.modules.get("enum"), "EnumMeta", ()))
        return value(*operands) if is_enum else NotImplemented
    if operation == "==" and not is_enum_member(value):
        return _compare(value, *operands)
    if not is_enum_member(value):
        return NotImplemented
    try:
        return _ENUM_OPERATIONS[operation](value, *operands)
    except TypeError as error:
        raise TileTypeError(str(error)) from None


def unwrap_context_manager(function: Any) -> object:
    """The generator under `contextlib.contextmanager`, or else `function`."""
    contextlib = sys.modules.get("contextlib")
    if contextlib and function.__code__ in contextlib.contextmanager.__code__.co_consts:
        return function.__wrapped__
    return function


def describe(value: Any) -> str:
    if isinstance(value, ModuleType):
        return f"module '{value.__name__}'"
    if isinstance(value, FunctionType):
        return f"function '{value.__name__}'"
    if isinstance(value, type):
        return f"class '{value.__name__}'"
    if is_enum_member(value):
        return f"'{type(value).__name__}.{value.name}'"
    return f"an object of type '{type(value).__name__}'"


def find_cell(function: FunctionType, name: str) -> CellType | None:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return cells.get(name)


def find_default(code: CodeType, defaults: tuple[object, ...], name: str) -> object:
    """The default of a positional parameter."""
    return defaults[code.co_varnames.index(name) - code.co_argcount]
