# mypy: disable-error-code="empty-body"
"""The grid, and moving tiles between arrays and the kernel."""

from __future__ import annotations

from .._enums import MemoryOrder, MemoryScope, PaddingMode
from .._tile import Array, Index, Order, Shape, Tile, TileOrScalar, builtin
from .._views import Slice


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


@builtin
def load_advanced_indexing(
    array: Array,
    indices: tuple[Tile | Slice, ...],
    /,
    *,
    padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
    latency: int | None = None,
    allow_tma: bool | None = None,
) -> Tile:
    """The elements that a tile of rank 1 picks along one axis, and a `Slice` along each other."""


@builtin
def store_advanced_indexing(
    array: Array,
    indices: tuple[Tile | Slice, ...],
    tile: TileOrScalar,
    /,
    *,
    latency: int | None = None,
    allow_tma: bool | None = None,
) -> None:
    """Writes `tile` where `load_advanced_indexing` would read."""


@builtin
def assume_divisible_by(x: TileOrScalar, divisor: int) -> Tile:
    """The integer scalar `x`, with a promise that can make accesses wider."""


@builtin
def grid_dependency_control_wait() -> None:
    """Waits for the launch before this one, whose stores can then be seen."""


@builtin
def grid_dependency_control_launch_dependents() -> None:
    """Lets a dependent launch start once every block has got here."""
