# mypy: disable-error-code="empty-body"
"""Changing the dtype of a tile, by value or by bits."""

from __future__ import annotations

from .._dtypes import DType
from .._enums import RoundingMode
from .._tile import Tile, TileOrScalar, builtin


@builtin
def astype(x: TileOrScalar, dtype: DType, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """`x` converted: to a float by rounding to nearest even, to an integer by truncating.

    `rounding_mode` is for a conversion from a float, and `float8_e8m0fnu` needs `RZ` or `RP`.
    Floats of 8 bits or fewer saturate at their largest finite value.
    """


@builtin
def bitcast(x: TileOrScalar, /, dtype: DType) -> Tile:
    """The bits of `x`, read as a dtype of the same width."""


@builtin
def pack_to_bytes(x: TileOrScalar, /) -> Tile:
    """The bytes of `x` in row-major order, low bits first, as a `uint8` tile of rank 1."""


@builtin
def unpack_from_bytes(x: Tile, /, dtype: DType) -> Tile:
    """The inverse of `pack_to_bytes`: a `uint8` tile of rank 1, read as elements of `dtype`."""
