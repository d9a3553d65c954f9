"""The exceptions, under cuTile's names."""

from __future__ import annotations


class Loc:
    """A place in a kernel's source. As in cuTile, `line` counts from 1 and `col` from 0."""

    def __init__(self, line: int = 0, col: int = 0, filename: str | None = None) -> None:
        self.line = line
        self.col = col
        self.filename = filename

    def is_unknown(self) -> bool:
        return self.filename is None

    def __str__(self) -> str:
        """`file:line:column`, with the column counted from 1, as editors expect."""
        return "<unknown>" if self.is_unknown() else f"{self.filename}:{self.line}:{self.col + 1}"

    def __repr__(self) -> str:
        return f"Loc({self.line}, {self.col}, {self.filename!r})"


class TileError(Exception):
    """The base of tilec's exceptions. `message` is the cause alone, and `loc` its place."""

    def __init__(self, message: str, loc: Loc | None = None, details: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.loc = loc or Loc()
        self.details = details

    def __str__(self) -> str:
        head = self.message if self.loc.is_unknown() else f"{self.loc}: error: {self.message}"
        return f"{head}\n{self.details}".rstrip("\n")


class TileSyntaxError(TileError):
    """A kernel contains Python that kernels may not."""


class TileTypeError(TileError):
    """An operand in a kernel has the wrong type or shape."""


class TileValueError(TileError):
    """A constant in a kernel has a value that cannot be used."""


class TileRecursionError(TileError):
    """Helpers are nested past the limit."""


class TileUnsupportedFeatureError(TileError):
    """A kernel is valid, but tilec cannot yet compile it for this target."""


class TileStaticEvalError(TileError):
    """An expression could not be evaluated at compile time, or a kernel has raised then."""


StaticException = TileStaticEvalError


class TileStaticAssertionError(TileError):
    """A compile-time assertion is false."""


class TileInternalError(TileError):
    """A fault of tilec's own."""


class TileCompilerExecutionError(TileInternalError):
    """The assembler or the linker failed."""


class TileCompilerTimeoutError(TileInternalError):
    """The assembler did not finish in time."""


class TileArgumentError(TileError, ValueError):
    """A signature, a target, a grid or an argument does not suit the kernel."""


class TileDeviceError(TileError, RuntimeError):
    """A GPU's driver is missing or refused a call, or a kernel could not be loaded."""


class TileSimulationError(TileError):
    """The simulator found a fault in the code that it ran."""

    def __str__(self) -> str:
        import linecache

        head, newline, rest = super().__str__().partition("\n")
        source = linecache.getline(self.loc.filename or "", self.loc.line).rstrip()
        return head + (source and f"\n{source}") + newline + rest
