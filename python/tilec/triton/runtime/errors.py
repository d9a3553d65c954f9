"""The errors of a launch."""

from __future__ import annotations

from ..._errors import Loc, TileCompilerExecutionError, TileUnsupportedFeatureError
from ..errors import TritonError


class OutOfResources(TileUnsupportedFeatureError, TritonError):
    """The kernel needs more of something than the GPU has."""

    def __init__(
        self, required: int, limit: int, name: str, loc: Loc | None = None, details: str = ""
    ) -> None:
        cause = f"out of resource: {name}; the kernel needs {required}, and the limit is {limit}"
        super().__init__(f"{cause}; use smaller blocks", loc, details)
        self.required, self.limit, self.name = required, limit, name

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.required, self.limit, self.name, self.loc, self.details)


class PTXASError(TileCompilerExecutionError, TritonError):
    """The assembler or the linker failed."""


class AutotunerError(TritonError):
    pass


class InterpreterError(TritonError):
    """Never raised, since tilec always compiles."""
