# mypy: disable-error-code="empty-body"
"""The signatures of the functions that kernels call; lib/Frontend/Builtins implements them."""

from __future__ import annotations

from ._dtypes import DType
from ._enums import MemoryOrder, MemoryScope, PaddingMode, RoundingMode
from ._tile import Array, Index, Order, Shape, Tile, TileOrScalar, builtin

# The grid and memory.


@builtin
def bid(axis: int) -> int:
    """The index of this block along axis 0, 1 or 2 of the grid."""


@builtin
def num_blocks(axis: int) -> int:
    """The extent of the grid along axis 0, 1 or 2."""


@builtin
def num_tiles(array: Array, /, axis: int, shape: Shape, order: Order = "C") -> int:
    """How many tiles of `shape` cover `array` along `axis`."""


@builtin
def load(
    array: Array,
    /,
    index: Index,
    shape: Shape,
    *,
    order: Order = "C",
    padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
    check_bounds: bool = True,
    latency: int | None = None,
    allow_tma: bool | None = None,
    memory_order: MemoryOrder = MemoryOrder.WEAK,
    memory_scope: MemoryScope = MemoryScope.NONE,
) -> Tile:
    """The tile at `index`, which counts in tiles of `shape`.

    `order` first permutes the array's axes. Elements outside the array follow `padding_mode`.
    """


@builtin
def store(
    array: Array,
    /,
    index: Index,
    tile: TileOrScalar,
    *,
    order: Order = "C",
    check_bounds: bool = True,
    latency: int | None = None,
    allow_tma: bool | None = None,
    memory_order: MemoryOrder = MemoryOrder.WEAK,
    memory_scope: MemoryScope = MemoryScope.NONE,
) -> None:
    """Writes `tile` at `index`, which counts in tiles. Elements outside the array are dropped."""


@builtin
def gather(
    array: Array,
    indices: Index,
    /,
    *,
    mask: TileOrScalar | None = None,
    padding_value: TileOrScalar = 0,
    check_bounds: bool = True,
    latency: int | None = None,
) -> Tile:
    """The elements at `indices`: one integer tile for each axis, broadcast together.

    Where an index is negative or too large, or `mask` is false, gives `padding_value`.
    """


@builtin
def scatter(
    array: Array,
    indices: Index,
    value: TileOrScalar,
    /,
    *,
    mask: TileOrScalar | None = None,
    check_bounds: bool = True,
    latency: int | None = None,
) -> None:
    """Writes `value` at `indices`, except where they are out of bounds or `mask` is false."""


# Making and reshaping tiles.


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
def astype(x: TileOrScalar, dtype: DType, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """`x` converted: to a float by rounding to nearest even, to an integer by truncating."""


@builtin
def bitcast(x: TileOrScalar, /, dtype: DType) -> Tile:
    """The bits of `x`, read as a dtype of the same width."""


# Elementwise; operands are promoted and broadcast.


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
    """e to the power `x`."""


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
def tanh(x: TileOrScalar, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """The hyperbolic tangent."""


@builtin
def sqrt(
    x: TileOrScalar, /, *, rounding_mode: RoundingMode | None = None, flush_to_zero: bool = False
) -> Tile:
    """The square root."""


@builtin
def rsqrt(x: TileOrScalar, /, *, flush_to_zero: bool = False) -> Tile:
    """`1 / sqrt(x)`."""


# Reductions, over one axis, several or all; and matrix products.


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
def mma(x: TileOrScalar, y: TileOrScalar, /, acc: Tile, *, use_fast_acc: bool = False) -> Tile:
    """`x @ y + acc`, in the dtype of `acc`, for tiles of rank 2 or 3."""


@builtin
def matmul(x: TileOrScalar, y: TileOrScalar, /) -> Tile:
    """`x @ y`."""
