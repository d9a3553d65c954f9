# mypy: disable-error-code="empty-body"
"""Reductions over one axis, several or all, and scans along one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._enums import RoundingMode
from .._tile import Shape, Tile, TileOrScalar, builtin


@builtin
def sum(
    x: TileOrScalar,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The sum, added up in any order."""


@builtin
def prod(
    x: TileOrScalar,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The product, multiplied in any order."""


@builtin
def max(
    x: TileOrScalar,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The greatest element; NaNs are skipped unless `propagate_nan`."""


@builtin
def min(
    x: TileOrScalar,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The least element; NaNs are skipped unless `propagate_nan`."""


@builtin
def argmax(
    x: TileOrScalar,
    /,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The lowest index of the greatest element."""


@builtin
def argmin(
    x: TileOrScalar,
    /,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The lowest index of the least element."""


@builtin
def cumsum(
    x: Tile,
    /,
    axis: int = 0,
    *,
    reverse: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The sum of each element and all before it along `axis`, or after it if `reverse`."""


@builtin
def cumprod(
    x: Tile,
    /,
    axis: int = 0,
    *,
    reverse: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The product of each element and all before it along `axis`, or after it if `reverse`."""


@builtin
def reduce(
    x: Tile | tuple[Tile, ...],
    /,
    axis: int,
    func: Callable[..., Any],
    identity: float | tuple[float, ...],
    *,
    keepdims: bool = False,
) -> Any:
    """Combines the elements along `axis`, in any order, with `func(a, b)` on scalars.

    Given a tuple of N tiles, `func` takes the N scalars of one side and then those of the other,
    and returns N. It cannot branch, loop or access memory at run time.
    """


@builtin
def scan(
    x: Tile | tuple[Tile, ...],
    /,
    axis: int,
    func: Callable[..., Any],
    identity: float | tuple[float, ...],
    *,
    reverse: bool = False,
) -> Any:
    """Each element combined with all before it along `axis`. `func` is as for `reduce`."""
