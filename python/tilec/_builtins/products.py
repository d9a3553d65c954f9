# mypy: disable-error-code="empty-body"
"""Matrix products."""

from __future__ import annotations

from .._tile import Tile, TileOrScalar, builtin


@builtin
def mma(x: TileOrScalar, y: TileOrScalar, /, acc: Tile, *, use_fast_acc: bool = False) -> Tile:
    """`x @ y + acc`, in the dtype of `acc`, for tiles of rank 2 or 3."""


@builtin
def mma_scaled(x: Tile, x_scale: Tile, y: Tile, y_scale: Tile, /, acc: Tile) -> Tile:
    """`(x * x_scale) @ (y * y_scale) + acc`, for 8-bit or 4-bit floats and a `float32` `acc`.

    Each scale covers 16 or 32 neighbouring elements of the axis that the product sums over.
    """


@builtin
def matmul(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x @ y`."""
