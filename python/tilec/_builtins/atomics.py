# mypy: disable-error-code="empty-body"
"""Accesses that are atomic for each element.

They name elements as `gather` does, and return what each held before. One that is out of bounds
is left out, and returns `update` or `expected`.
"""

from __future__ import annotations

from .._enums import MemoryOrder, MemoryScope
from .._tile import Array, Index, Tile, TileOrScalar, builtin


@builtin
def atomic_cas(
    array: Array,
    indices: Index,
    expected: TileOrScalar,
    desired: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Stores `desired` in each element that has the bits of `expected`; returns the old values."""


@builtin
def atomic_xchg(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Replaces each element with `update`, atomically; returns the old values."""


@builtin
def atomic_add(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Adds `update` to each element, atomically; returns the old values."""


@builtin
def atomic_min(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Lowers each element to at most `update`, atomically; returns the old values."""


@builtin
def atomic_max(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Raises each element to at least `update`, atomically; returns the old values."""


@builtin
def atomic_and(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Clears the bits that `update` lacks, atomically; returns the old values."""


@builtin
def atomic_or(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Sets the bits that `update` has, atomically; returns the old values."""


@builtin
def atomic_xor(
    array: Array,
    indices: Index,
    update: TileOrScalar,
    /,
    *,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Flips the bits that `update` has, atomically; returns the old values."""
