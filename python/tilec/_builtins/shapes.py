# mypy: disable-error-code="empty-body"
"""Making tiles and rearranging their elements."""

from __future__ import annotations

from .._dtypes import DType
from .._tile import Index, Shape, Tile, TileOrScalar, builtin


@builtin
def arange(size: int, /, *, dtype: DType, start: TileOrScalar = 0, step: TileOrScalar = 1) -> Tile:
    """The `size` values `start`, `start + step`, and so on."""


@builtin
def full(shape: Shape, fill_value: TileOrScalar, dtype: DType) -> Tile:
    """A tile in which every element is `fill_value`."""


@builtin
def zeros(shape: Shape, dtype: DType) -> Tile:
    """A tile of zeros."""


@builtin
def ones(shape: Shape, dtype: DType) -> Tile:
    """A tile of ones."""


@builtin
def reshape(x: TileOrScalar, /, shape: Shape) -> Tile:
    """The same elements, in row-major order, in another shape. One extent may be -1."""


@builtin
def expand_dims(x: TileOrScalar, /, axis: int) -> Tile:
    """`x` with a new axis of extent 1 at `axis`."""


@builtin
def broadcast_to(x: TileOrScalar, /, shape: Shape) -> Tile:
    """`x` repeated along its unit and missing axes to fill `shape`."""


@builtin
def permute(x: TileOrScalar, /, axes: tuple[int, ...]) -> Tile:
    """The tile whose axis `i` is axis `axes[i]` of `x`."""


@builtin
def transpose(x: TileOrScalar, /, axis0: int | None = None, axis1: int | None = None) -> Tile:
    """`x` with two axes exchanged; for a matrix they need not be named."""


@builtin
def astile(value: TileOrScalar | tuple[object, ...], /, *, dtype: DType) -> Tile:
    """The tile that a scalar, or nested tuples of scalars, spell out."""


@builtin
def cat(tiles: tuple[Tile, ...], /, axis: int) -> Tile:
    """Two tiles of one shape and dtype, side by side along `axis`."""


@builtin
def extract(x: Tile, /, index: Index, shape: Shape) -> Tile:
    """The part of `x` at `index`, which counts in parts of `shape`."""


@builtin
def insert(x: Tile, /, index: Index, value: TileOrScalar) -> Tile:
    """`x` with `value` in place of its part at `index`, which counts in parts of that shape."""
