# mypy: disable-error-code="empty-body"
"""cuTile's stores to all the GPUs of an NVLink group. Each is refused."""

from __future__ import annotations

from typing import NoReturn

from .._enums import MemoryOrder
from .._errors import TileUnsupportedFeatureError
from .._tile import Index, TileOrScalar, builtin
from .._views import MulticastArray


def multicast_array_from_torch_symmetric_memory(tensor: object, group: object) -> NoReturn:
    """Not supported."""
    raise TileUnsupportedFeatureError(
        "multicast arrays are not supported; pass each peer's buffer, and store to them in turn"
    )


@builtin
def multicast_store(
    array: MulticastArray,
    index: Index,
    tile: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_add(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_min(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_max(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_and(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_or(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""


@builtin
def multicast_atomic_store_xor(
    array: MulticastArray,
    index: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.RELAXED,
) -> None:
    """Not supported."""
