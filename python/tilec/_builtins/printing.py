"""Looking inside a kernel as it runs."""

from __future__ import annotations

from .._tile import TileOrScalar, builtin


@builtin
def printf(format: str, *args: TileOrScalar) -> None:
    """Prints as C does, once for the block. A conversion applies to each element of a tile."""


@builtin
def assert_(cond: TileOrScalar, /, message: str | None = None) -> None:
    """Prints `message` and ends the launch with an error, unless all of `cond` is true."""


@builtin
def print(*args: object, sep: str = " ", end: str = "\n") -> None:
    """Prints as Python does, once for the block. In an f-string, a format is for each element."""
