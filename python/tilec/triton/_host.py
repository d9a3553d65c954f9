"""Tells bindings/PythonHost.cpp what the objects that a Triton kernel reads mean to the frontend.

Objects are known by the names of their classes, so those of an installed Triton work too.
"""

from __future__ import annotations

import os

from .. import _host, _interop
from . import knobs as knobs
from ._devices import compiling
from .language import _builtins, _types, _values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FunctionType, ModuleType
    from typing import Any
else:
    FunctionType, ModuleType = _host.FunctionType, _host.ModuleType

_TL = _builtins.PACKAGE

# The frontend's name for each module that it knows.
_MODULES = {
    **{name: name for name in ("triton", _TL, f"{_TL}.math", f"{_TL}.extra")},
    **{f"{_TL}.{name}": _TL for name in ("core", "standard", "random", "_types", "_values")},
    **{f"{_TL}.extra.cuda{name}": f"{_TL}.extra.cuda" for name in ("", ".gdc", ".utils")},
    **{f"{_TL}.extra.{name}libdevice": f"{_TL}.extra.libdevice" for name in ("", "cuda.", "hip.")},
}

_ROLES = {
    "JITFunction": "jit",
    "ConstexprFunction": "static",
    "BoundConstexprFunction": "static",
    "KernelInterface": "decorated",
    "TensorDescriptor": "descriptor",
    "constexpr": "constexpr",
    "pointer_type": "pointer",
    "block_type": None,
    "dtype": "dtype",
    "PropagateNan": "nan",
    "PROPAGATE_NAN": "nan",
}


def _get_module(value: object) -> str:
    return str(getattr(value, "__module__", None)).removeprefix("tilec.")


def get_role(cls: type) -> str | None:
    """What the instances of a class of Triton's are; None for any other class."""
    for base in cls.__mro__:
        if base.__name__ in _ROLES and _get_module(base).startswith("triton."):
            return _ROLES[base.__name__]
    return None


def name_dtype(value: Any) -> str | None:
    """As tilec calls it, for a dtype of any library."""
    if get_role(type(value)) == "dtype":
        return _types.translate(value.name)
    return _interop.name_dtype(value)


def name_symbol(value: Any) -> str | None:
    """The frontend's name for a module, function, class or type of Triton's."""
    if isinstance(value, ModuleType):
        return _MODULES.get(value.__name__.removeprefix("tilec."))
    if isinstance(value, _builtins.Builtin):
        return value.symbol
    role = get_role(type(value))
    if role == "dtype":
        is_only_tritons = value.name in ("fp8e4b15", "void")
        return f"{_TL}.{value.codegen_name()}" if is_only_tritons else f"tilec.{name_dtype(value)}"
    if role == "pointer":
        return f"{_TL}.pointer_type.{name_dtype(value.element_ty)}"
    if role == "nan":
        return f"{_TL}.PropagateNan.{value.name}"
    if role == "constexpr" or not callable(value):
        return None
    if (module := _MODULES.get(_get_module(value))) is None:
        return None
    name = f"{module}.{getattr(value, '__name__', '')}"
    is_known = module == "triton" or _builtins.find(name.removeprefix(f"{_TL}."))
    return name if is_known or isinstance(value, type) else None


def _is_static(value: Any) -> bool:
    return value is _types.get_int_dtype or (
        isinstance(value, FunctionType) and hasattr(value, "__triton_builtin__")
    )


def classify_own(value: Any) -> tuple[str, object] | None:
    """As `tilec._host.classify`, for what is Triton's; None for anything else."""
    if name := name_symbol(value):
        return "symbol", name
    role = "static" if _is_static(value) else get_role(type(value))
    if role in ("jit", "static"):
        return role, value
    if role in ("constexpr", "decorated"):
        return "wrapper", "value" if role == "constexpr" else "fn"
    return None


def classify(value: Any) -> tuple[str, object]:
    if isinstance(value, _values.tensor):
        return "proxy", value._index
    cls = value if isinstance(value, type) else type(value)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return ("class", cls) if value is cls else ("instance", (cls, *value))
    return ("list", value) if isinstance(value, list) else _host.classify(value)


def make_stand_in(kind: int, index: int) -> _values.tensor:
    return _values.tensor(index)


def find_symbol(name: str) -> Any:
    """The inverse of `name_symbol`. A dtype becomes Triton's."""
    owner, _, last = name.rpartition(".")
    if owner == "tilec" and last in _types.BY_NAME:
        return _types.BY_NAME[last]
    if owner == f"{_TL}.pointer_type":
        return _types.pointer_type(_types.BY_NAME[last])
    is_tritons = name.partition(".")[0] == "triton"
    return _host.find_symbol(f"tilec.{name}" if is_tritons else name)


# The instances that signatures name. They are kept, since compiled code stays under those names.
_instances: dict[str, object] = {}
_instance_names: dict[tuple[type, object], str] = {}


def name_object(value: Any) -> str:
    """What a signature calls `value`. Instances that are equal have one name."""
    if name := name_symbol(value):
        return name
    if isinstance(value, type | FunctionType) or get_role(type(value)) in ("jit", "static"):
        return _interop.name_class(value)
    if _interop.is_enum_member(value) and value.name in type(value).__members__:
        return f"{_interop.name_class(type(value))}.{value.name}"
    fresh = f"{_interop.name_class(type(value))}#{id(value)}"
    name = _instance_names.setdefault((type(value), value), fresh)
    _instances.setdefault(name, value)
    return name


def find_class(name: str) -> object:
    """The inverse of `name_object`. None if there is no such object."""
    if name in _instances:
        return _instances[name]
    if name.partition(".")[0] != "triton":
        return _interop.find_class(name)
    try:
        return find_symbol(name)
    except (AttributeError, KeyError):
        return _interop.find_class(name)


def get_dot_precision() -> str:
    return knobs.language.fp32_default or ""


def place_source(function: Any, code: CodeType, text: str) -> tuple[bytes, int, bytes]:
    """As `_source.find_source`, for the text that has replaced a function's own."""
    line = code.co_firstlineno
    return os.fsencode(f"<{code.co_name}, edited from {code.co_filename}:{line}>"), 1, text.encode()


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from _list_names(constant)


def list_globals(function: Any) -> list[tuple[dict[str, object], str]]:
    """The globals that a static function and its module's helpers read, for a launch to watch."""
    reads: list[tuple[dict[str, object], str]] = []
    pending, seen = [function], set()
    while pending:
        function = getattr(pending[-1], "__func__", pending.pop())
        function = getattr(function, "fn", function)
        if function in seen or _get_module(function).partition(".")[0] == "triton":
            continue
        seen.add(function)
        scope = function.__globals__
        for name in scope.keys() & _list_names(function.__code__):
            reads.append((scope, name))
            is_own = isinstance(scope[name], FunctionType) and scope[name].__globals__ is scope
            if is_own or get_role(type(scope[name])) == "static":
                pending.append(scope[name])
    return reads


def call(function: Any, args: tuple[object, ...], kwargs: dict[str, object], target: str) -> object:
    """Runs a static function, for a kernel that is being compiled for `target`."""
    if hasattr(function, "__triton_builtin__"):
        # A builtin is given constants as `constexpr`, and may ask for Triton's own compiler.
        def wrap(value: object) -> object:
            return value if isinstance(value, _values.tensor) else _values.constexpr(value)

        args, kwargs = tuple(map(wrap, args)), {key: wrap(value) for key, value in kwargs.items()}
        code = function.__code__
        if "_semantic" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            kwargs["_semantic"] = None
    outer, compiling.target = compiling.target, target
    try:
        return _values.unwrap(function(*args, **kwargs))
    finally:
        compiling.target = outer
