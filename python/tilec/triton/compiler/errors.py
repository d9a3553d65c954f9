"""The errors of a compile. Each is both one of tilec's and one of Triton's.

bindings/Errors.cpp finds them here under tilec's names.
"""

from __future__ import annotations

import re
from typing import Any

from ... import _errors
from ..errors import TritonError
from ..runtime.errors import OutOfResources, PTXASError


class CompilationError(_errors.TileError, TritonError):
    """A mistake in a kernel."""

    @property
    def error_message(self) -> str:
        return self.message


class CompileTimeAssertionFailure(_errors.TileStaticAssertionError, CompilationError):
    """A `tl.static_assert` is false."""


class UnsupportedLanguageConstruct(_errors.TileSyntaxError, CompilationError):
    """A kernel contains Python that kernels may not."""


class TileTypeError(_errors.TileTypeError, CompilationError):
    pass


class TileValueError(_errors.TileValueError, CompilationError):
    pass


class TileRecursionError(_errors.TileRecursionError, CompilationError):
    pass


class TileStaticEvalError(_errors.TileStaticEvalError, CompilationError):
    pass


class TileUnsupportedFeatureError(_errors.TileUnsupportedFeatureError, CompilationError):
    def __new__(cls, message: str, *place: Any) -> Any:
        if sizes := re.search(r"(\d+) bytes of shared memory, and the target has (\d+)", message):
            return OutOfResources(int(sizes[1]), int(sizes[2]), "shared memory", *place)
        return super().__new__(cls, message, *place)


TileStaticAssertionError = CompileTimeAssertionFailure
TileSyntaxError = UnsupportedLanguageConstruct
TileCompilerExecutionError = PTXASError


def __getattr__(name: str) -> Any:
    """The other errors are not the kernel's."""
    if not name.startswith("Tile"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_errors, name)
