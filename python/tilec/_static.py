"""Runs the expression of a `ct.static_eval`, `ct.static_assert` or `ct.static_iter`."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn

from ._errors import TileError, TileStaticEvalError, TileSyntaxError, TileTypeError

# StaticResult.
_VALUE, _ITEMS, _TEXT = range(3)


class _Scope(dict[str, object]):
    """The globals of one expression, and its way back into the compiler while it runs."""

    get_name: Callable[[str], object]
    get_attribute: Callable[[object, str], Any]
    call: Callable[[str, tuple[object, ...], dict[str, object]], object]

    def __missing__(self, name: str) -> object:
        return _check_running(self).get_name(name)


_running: ContextVar[_Scope | None] = ContextVar("static_eval", default=None)


def is_running() -> bool:
    return _running.get() is not None


def _check_running(scope: _Scope | None) -> _Scope:
    if scope is None or scope is not _running.get():
        raise TileStaticEvalError("a kernel's value is used after its ct.static_eval has ended")
    return scope


def call_builtin(name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """What happens when Python itself calls `ct.<name>`."""
    if (scope := _running.get()) is None:
        raise RuntimeError(f"ct.{name} can be called only in a kernel")
    return scope.call(f"tilec.{name}", args, kwargs)


class StandIn:
    """A value of the kernel that Python has no object for."""

    def __init__(self, index: int) -> None:
        self._index = index
        self._scope = _running.get()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _check_running(self._scope).get_attribute(self, name)

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TileStaticEvalError(f"{self!r} exists only at run time, so Python cannot use it here")

    __bool__ = __index__ = __float__ = __call__ = _refuse

    def __repr__(self) -> str:
        return "<a value of the kernel>"


class _ArrayStandIn(StandIn):
    def __repr__(self) -> str:
        shape = ", ".join(str(n) if isinstance(n, int) else "?" for n in self.shape)
        return f"<array[{self.dtype}, ({shape}{',' * (self.ndim == 1)})]>"


class _TileStandIn(StandIn):
    def __repr__(self) -> str:
        return f"<tile[{self.dtype}, {self.shape}]>"


def _add_operator(method: str, operator: str, is_reflected: bool = False) -> None:
    def apply(self: StandIn, *others: object) -> object:
        operands = (*others, self) if is_reflected else (self, *others)
        return _check_running(self._scope).call(f"operator.{operator}", operands, {})

    setattr(_TileStandIn, f"__{method}__", apply)


for _name in (
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and_",
    "or_",
    "xor",
):
    _add_operator(_name.rstrip("_"), _name)
    _add_operator("r" + _name.rstrip("_"), _name, is_reflected=True)
for _name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "invert"):
    _add_operator(_name, _name)


def make_stand_in(kind: int, index: int) -> StandIn:
    """`kind` is a Proxy::Kind."""
    return (_TileStandIn, _ArrayStandIn, StandIn)[kind](index)


def get_index(stand_in: StandIn) -> int:
    _check_running(stand_in._scope)
    return stand_in._index


def _find_mutable(value: object) -> object:
    """A part of `value` that could change after the kernel has read it, or None."""
    if isinstance(value, tuple):
        return next((part for part in map(_find_mutable, value) if part is not None), None)
    parameters = getattr(type(value), "__dataclass_params__", None)
    return (
        value if isinstance(value, list | set) or (parameters and not parameters.frozen) else None
    )


def _take_items(iterable: Any, limit: int) -> tuple[object, ...]:
    try:
        iterator = iter(iterable)
    except TypeError:
        raise TileTypeError(f"ct.static_iter cannot iterate over {iterable!r}") from None
    items = tuple(itertools.islice(iterator, limit + 1))
    if len(items) > limit:
        raise TileStaticEvalError(f"ct.static_iter takes at most {limit} items")
    return items


def _run(expression: str, wanted: int, limit: int, scope: _Scope) -> object:
    tree = ast.parse(f"({expression}\n)", mode="eval")
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(tree)):
        raise TileSyntaxError("an expression that is evaluated statically cannot have ':='")
    value = eval(compile(tree, "<static expression>", "eval"), scope)
    if wanted == _TEXT:
        return "" if value is None else str(value)
    if wanted == _ITEMS:
        value = _take_items(value, limit)
    if (mutable := _find_mutable(value)) is not None:
        raise (TileStaticEvalError if wanted == _ITEMS else TileTypeError)(
            f"a kernel cannot hold a {type(mutable).__name__}, which can change; "
            "use a tuple or a frozen dataclass"
        )
    return value


def evaluate(
    expression: str,
    wanted: int,
    limit: int,
    get_name: Callable[[str], object],
    get_attribute: Callable[[object, str], Any],
    call: Callable[[str, tuple[object, ...], dict[str, object]], object],
    accept: Callable[[object], None],
) -> None:
    """Hands the result to `accept`. The callbacks are valid only until this returns."""
    scope = _Scope()
    scope.get_name, scope.get_attribute, scope.call = get_name, get_attribute, call
    token = _running.set(scope)
    try:
        accept(_run(expression, wanted, limit, scope))
    except TileError:
        raise
    except Exception as error:
        raise TileStaticEvalError(f"Python raised {type(error).__name__}: {error}") from None
    finally:
        _running.reset(token)
        vars(scope).clear()
