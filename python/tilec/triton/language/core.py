"""The names of `triton.language`, and those that libraries import from here."""

# ruff: noqa: F403

from __future__ import annotations

from ._builtins import offer
from ._types import *
from ._types import get_int_dtype as get_int_dtype
from ._values import *
from ._values import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__getattr__ = offer(__name__, "")

TRITON_BUILTIN = "__triton_builtin__"
_unwrap_if_constexpr = unwrap


def builtin(function: Any) -> Any:
    """Has Python run `function` while a kernel that calls it compiles."""
    setattr(function, TRITON_BUILTIN, True)
    return function


extern = builtin


def is_builtin(function: object) -> bool:
    return getattr(function, TRITON_BUILTIN, False) is True


def must_use_result(function: Any, message: object = True) -> Any:
    """Changes nothing. It is a decorator, or with a message alone gives one."""
    return must_use_result if isinstance(function, str) else function
