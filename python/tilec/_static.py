"""Runs the expression of a `ct.static_eval` or of one of its kin."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Protocol

from ._errors import TileStaticEvalError, TileSyntaxError, TileTypeError

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType

# StaticResult.
_VALUE, _ITEMS, _TEXT = range(3)


class Frontend(NamedTuple):
    """The way back into the compiler, which is open only while it waits for one expression."""

    # Raises KeyError for a name that is neither the kernel's nor a global.
    get_name: Callable[[str], object]
    get_attribute: Callable[[object, str], object]
    call: Callable[[str, tuple[object, ...], dict[str, object]], object]
    accept: Callable[[object], None]
    # Reads an item of a dict, or else an attribute, so that a launch notices when it is rebound.
    # Gives a tuple of the value, or an empty one.
    watch: Callable[[object, str], tuple[object, ...]]


class Scope(Protocol):
    """Whoever answers for the kernel while an expression runs."""

    # The stand-ins that were made for this object are those that can be used.
    owner: object

    def ask(self, question: str, *operands: Any) -> Any:
        """`question` is the name of a field of Frontend."""


_running: ContextVar[Scope | None] = ContextVar("static_eval", default=None)


@contextmanager
def running(scope: Scope) -> Iterator[None]:
    token = _running.set(scope)
    try:
        yield
    finally:
        _running.reset(token)


def is_running() -> bool:
    return _running.get() is not None


def _get_scope(owner: object) -> Scope:
    scope = _running.get()
    if scope is None or scope.owner is not owner:
        raise TileStaticEvalError("a kernel's value is used after its ct.static_eval has ended")
    return scope


class _Globals(dict[str, object]):
    owner: object

    def __missing__(self, name: str) -> object:
        return _get_scope(self.owner).ask("get_name", name)


def call_builtin(name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """What happens when Python itself calls `ct.<name>`."""
    if (scope := _running.get()) is None:
        raise RuntimeError(f"ct.{name} can be called only in a kernel")
    return scope.ask("call", f"tilec.{name}", args, kwargs)


class StandIn:
    """A value of the kernel that Python has no object for."""

    def __init__(self, index: int) -> None:
        self._index = index
        self._owner = getattr(_running.get(), "owner", None)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _get_scope(self._owner).ask("get_attribute", self, name)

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
        return _get_scope(self._owner).ask("call", f"operator.{operator}", operands, {})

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
    _get_scope(stand_in._owner)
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


def parse(expression: str) -> CodeType:
    tree = ast.parse(f"({expression}\n)", mode="eval")
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(tree)):
        raise TileSyntaxError("an expression that is evaluated statically cannot have ':='")
    return compile(tree, "<static expression>", "eval")


def run(code: CodeType, wanted: int, limit: int, owner: object) -> object:
    """Call it while a Scope of `owner` is running. `limit` is the most items to take."""
    names = _Globals()
    names.owner = owner
    value = eval(code, names)
    if wanted == _TEXT and isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}".removesuffix(": ")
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
