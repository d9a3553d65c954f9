# mypy: disable-error-code="empty-body"
"""What runs while a kernel compiles."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from .._tile import builtin

T = TypeVar("T")


@builtin
def static_eval(expr: T, /) -> T:
    """The value of `expr`, which Python evaluates while the kernel compiles.

    Constants are Python's own objects there. A tile or an array is a stand-in that has its
    attributes and takes arithmetic, and may be a part of the result.
    """


@builtin
def static_assert(condition: object, message: object = None, /) -> None:
    """Raises `TileStaticAssertionError` unless `condition` is true.

    Both arguments are evaluated as by `static_eval`, and `message` only if it is needed.
    """


@builtin
def static_iter(iterable: Iterable[T]) -> Iterable[T]:
    """Unrolls a `for` over up to 1,000 items. `iterable` is evaluated as by `static_eval`."""


@builtin
def static_exception(exc: BaseException, /) -> BaseException:
    """`raise ct.static_exception(exc)` stops the compile with a `StaticException`.

    `exc` is evaluated as by `static_eval`. Only a constant condition can keep it from being raised.
    """


@builtin
def ensure_constant(value: T, /) -> T:
    """`value`, which must be known while compiling; otherwise `TileStaticAssertionError`."""
