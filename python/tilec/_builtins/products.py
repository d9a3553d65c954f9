# mypy: disable-error-code="empty-body"
"""Matrix products."""

from __future__ import annotations

from .._tile import Tile, TileOrScalar, builtin


@builtin
def mma(x: TileOrScalar, y: TileOrScalar, /, acc: Tile, *, use_fast_acc: bool = False) -> Tile:
    """`x @ y + acc`, in the dtype of `acc`, for tiles of rank 2 or 3."""


@builtin
def matmul(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x @ y`."""
