# mypy: disable-error-code="empty-body"
"""Other ways to see an array, for editors and annotations. No instance exists in host code."""

from __future__ import annotations

from ._dtypes import DType
from ._enums import MemoryOrder, MemoryScope
from ._tile import Index, Scalar, Tile, TileOrScalar, builtin

__all__ = ["MulticastArray", "RawArrayMemory", "Slice", "TiledView"]


class MulticastArray:
    """cuTile's array in NVLink multicast memory, which tilec does not support."""

    dtype: DType
    ndim: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Slice:
    """`length` consecutive indices from `start` on, for advanced indexing.

    `length` is a constant power of two.
    """

    start: Scalar
    length: int

    @builtin
    def __init__(self, start: Scalar, length: int, /) -> None:
        """Only a kernel can make one."""


class TiledView:
    """An array cut into tiles of one shape, from `Array.tiled_view`."""

    dtype: DType
    tile_shape: tuple[int, ...]
    traversal_steps: tuple[int, ...]
    """From the start of one tile to that of the next, in elements."""

    @builtin
    def num_tiles(self, axis: int) -> int:
        """How many tiles start inside the array along `axis`."""

    @builtin
    def load(
        self,
        index: Index,
        *,
        check_bounds: bool = True,
        latency: int | None = None,
        allow_tma: bool | None = None,
    ) -> Tile:
        """The tile at `index`, padded as the view says."""

    @builtin
    def store(
        self,
        index: Index,
        tile: TileOrScalar,
        *,
        check_bounds: bool = True,
        latency: int | None = None,
        allow_tma: bool | None = None,
    ) -> None:
        """Writes `tile`, broadcast to the view's shape, at `index`."""

    @builtin
    def atomic_store_add(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_add` on the tile at `index`, relaxed and with no result."""

    @builtin
    def atomic_store_min(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_min` on the tile at `index`, relaxed and with no result."""

    @builtin
    def atomic_store_max(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_max` on the tile at `index`, relaxed and with no result."""

    @builtin
    def atomic_store_and(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_and` on the tile at `index`, relaxed and with no result."""

    @builtin
    def atomic_store_or(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_or` on the tile at `index`, relaxed and with no result."""

    @builtin
    def atomic_store_xor(self, index: Index, update: TileOrScalar, /) -> None:
        """`ct.atomic_xor` on the tile at `index`, relaxed and with no result."""


class RawArrayMemory:
    """An array's memory, from `Array.get_raw_memory`.

    Offsets count elements from the array's first. They ignore its strides and are not checked.
    """

    dtype: DType

    @builtin
    def load_offset(
        self,
        offset: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        padding_value: TileOrScalar = 0,
        latency: int | None = None,
    ) -> Tile:
        """The elements at `offset`, or `padding_value` where `mask` is false."""

    @builtin
    def store_offset(
        self,
        offset: TileOrScalar,
        value: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        latency: int | None = None,
    ) -> None:
        """Writes `value` at `offset`, where `mask` is true."""

    @builtin
    def atomic_cas_offset(
        self,
        offset: TileOrScalar,
        expected: TileOrScalar,
        desired: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_cas` at `offset`, where `mask` is true."""

    @builtin
    def atomic_xchg_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_xchg` at `offset`, where `mask` is true."""

    @builtin
    def atomic_add_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_add` at `offset`, where `mask` is true."""

    @builtin
    def atomic_min_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_min` at `offset`, where `mask` is true."""

    @builtin
    def atomic_max_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_max` at `offset`, where `mask` is true."""

    @builtin
    def atomic_and_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_and` at `offset`, where `mask` is true."""

    @builtin
    def atomic_or_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_or` at `offset`, where `mask` is true."""

    @builtin
    def atomic_xor_offset(
        self,
        offset: TileOrScalar,
        update: TileOrScalar,
        /,
        *,
        mask: Tile | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        """`ct.atomic_xor` at `offset`, where `mask` is true."""
