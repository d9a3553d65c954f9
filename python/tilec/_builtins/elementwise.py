# mypy: disable-error-code="empty-body"
"""Arithmetic; operands are promoted and broadcast."""

from __future__ import annotations

from .._enums import RoundingMode
from .._tile import Tile, TileOrScalar, builtin


@builtin
def add(
    x: TileOrScalar,
    y: TileOrScalar,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x + y`."""


@builtin
def sub(
    x: TileOrScalar,
    y: TileOrScalar,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x - y`."""


@builtin
def mul(
    x: TileOrScalar,
    y: TileOrScalar,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x * y`."""


@builtin
def wrapping_add(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x + y` modulo 2^bits, for one integer dtype. A Python int is wrapped to it first."""


@builtin
def wrapping_sub(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x - y`, as for `wrapping_add`."""


@builtin
def wrapping_mul(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x * y`, as for `wrapping_add`."""


@builtin
def truediv(
    x: TileOrScalar,
    y: TileOrScalar,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x / y`; integers give float32."""


@builtin
def floordiv(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x // y`, rounded down as in Python."""


@builtin
def mod(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x % y`, with the sign of `y` as in Python."""


@builtin
def divmod(x: TileOrScalar, y: TileOrScalar, /) -> tuple[Tile, Tile]:
    """`(x // y, x % y)`."""


@builtin
def pow(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x ** y`."""


@builtin
def minimum(
    x: TileOrScalar, y: TileOrScalar, /, *, flush_to_zero: bool = False, propagate_nan: bool = False
) -> Tile:
    """The lesser of each pair; a NaN loses unless `propagate_nan`."""


@builtin
def maximum(
    x: TileOrScalar, y: TileOrScalar, /, *, flush_to_zero: bool = False, propagate_nan: bool = False
) -> Tile:
    """The greater of each pair; a NaN loses unless `propagate_nan`."""


@builtin
def bitwise_and(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x & y`."""


@builtin
def bitwise_or(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x | y`."""


@builtin
def bitwise_xor(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x ^ y`."""


@builtin
def bitwise_lshift(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x << y`."""


@builtin
def bitwise_rshift(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x >> y`."""


@builtin
def bitwise_not(x: TileOrScalar, /) -> Tile:
    """`~x`."""


@builtin
def equal(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x == y`."""


@builtin
def not_equal(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x != y`."""


@builtin
def less(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x < y`."""


@builtin
def less_equal(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x <= y`."""


@builtin
def greater(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x > y`."""


@builtin
def greater_equal(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x >= y`."""


@builtin
def where(cond: TileOrScalar, x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x` where `cond` is true, and `y` elsewhere."""


@builtin
def negative(x: TileOrScalar, /) -> Tile:
    """`-x`."""


@builtin
def abs(x: TileOrScalar, /) -> Tile:
    """The magnitude of `x`."""


@builtin
def isnan(x: TileOrScalar, /) -> Tile:
    """Whether each element is NaN."""


@builtin
def floor(x: TileOrScalar, /) -> Tile:
    """`x` rounded down to a whole number."""


@builtin
def ceil(x: TileOrScalar, /) -> Tile:
    """`x` rounded up to a whole number."""


@builtin
def exp(x: TileOrScalar, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """e to the power `x`. For `float32`, `RoundingMode.APPROX` allows a faster instruction."""


@builtin
def exp2(x: TileOrScalar, /, *, flush_to_zero: bool = False) -> Tile:
    """2 to the power `x`."""


@builtin
def log(x: TileOrScalar, /) -> Tile:
    """The natural logarithm."""


@builtin
def log2(x: TileOrScalar, /) -> Tile:
    """The logarithm to base 2."""


@builtin
def sin(x: TileOrScalar, /) -> Tile:
    """The sine of an angle in radians."""


@builtin
def cos(x: TileOrScalar, /) -> Tile:
    """The cosine of an angle in radians."""


@builtin
def tan(x: TileOrScalar, /) -> Tile:
    """The tangent of an angle in radians."""


@builtin
def atan2(x1: TileOrScalar, x2: TileOrScalar, /) -> Tile:
    """The angle of the point whose y is `x1` and whose x is `x2`, from -pi to pi."""


@builtin
def sinh(x: TileOrScalar, /) -> Tile:
    """The hyperbolic sine."""


@builtin
def cosh(x: TileOrScalar, /) -> Tile:
    """The hyperbolic cosine."""


@builtin
def tanh(x: TileOrScalar, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """The hyperbolic tangent. For `float32`, `RoundingMode.APPROX` allows a faster instruction."""


@builtin
def sqrt(
    x: TileOrScalar, /, *, rounding_mode: RoundingMode | None = None, flush_to_zero: bool = False
) -> Tile:
    """The square root."""


@builtin
def rsqrt(x: TileOrScalar, /, *, flush_to_zero: bool = False) -> Tile:
    """`1 / sqrt(x)`."""
