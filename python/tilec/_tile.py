# mypy: disable-error-code="empty-body"
"""The values of a kernel, for editors and annotations. No instance exists in host code."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from ._dtypes import DType
from ._enums import PaddingMode, RoundingMode
from ._static import call_builtin

if TYPE_CHECKING:
    from ._views import RawArrayMemory, TiledView

__all__ = ["Array", "Scalar", "Tile"]

Function = TypeVar("Function", bound=Callable[..., Any])


def builtin(stub: Function) -> Function:
    """Marks a function whose meaning is in the compiler, and whose body never runs."""

    @functools.wraps(stub)
    def forward(*args: object, **kwargs: object) -> object:
        return call_builtin(stub.__qualname__, args, kwargs)

    return cast(Function, forward)


class Array:
    """An array argument: memory that a kernel loads tiles from and stores tiles to."""

    dtype: DType
    ndim: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    foreign_pointer: Tile
    """The address of the first element, for `from_foreign`."""

    @staticmethod
    @builtin
    def from_foreign(
        pointer: Tile, shape: tuple[Scalar, ...], strides: tuple[Scalar, ...]
    ) -> Array:
        """The memory at `pointer` as an array. Nothing checks that it has that many elements."""

    @builtin
    def slice(self, axis: int, start: Scalar, stop: Scalar) -> Array:
        """The same memory, from `start` up to `stop` along `axis`. Both are clamped to it."""

    @builtin
    def tiled_view(
        self,
        tile_shape: Shape,
        *,
        padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
        traversal_steps: Shape | None = None,
    ) -> TiledView:
        """The array as tiles that start `traversal_steps` apart; by default they abut."""

    @builtin
    def get_raw_memory(self) -> RawArrayMemory:
        """The array's memory, for access by offset."""


class Tile:
    """An immutable block of values, whose extents are constant powers of two."""

    dtype: DType
    ndim: int
    shape: tuple[int, ...]

    @builtin
    def item(self) -> Tile:
        """The only element, as a scalar."""

    @builtin
    def extract(self, index: Index, shape: Shape) -> Tile:
        """`ct.extract` of this tile."""

    @builtin
    def insert(self, index: Index, value: TileOrScalar) -> Tile:
        """`ct.insert` into this tile."""

    @builtin
    def reshape(self, shape: Shape) -> Tile:
        """`ct.reshape` of this tile."""

    @builtin
    def permute(self, axes: tuple[int, ...]) -> Tile:
        """`ct.permute` of this tile."""

    @builtin
    def transpose(self, axis0: int | None = None, axis1: int | None = None) -> Tile:
        """`ct.transpose` of this tile."""

    @builtin
    def astype(self, dtype: DType, *, rounding_mode: RoundingMode | None = None) -> Tile:
        """`ct.astype` of this tile."""

    if TYPE_CHECKING:

        def __index__(self) -> int: ...
        def __getitem__(self, index: object) -> Tile: ...
        def __neg__(self) -> Tile: ...
        def __add__(self, other: TileOrScalar) -> Tile: ...
        def __eq__(self, other: object) -> Tile: ...  # type: ignore[override]
        def __ne__(self, other: object) -> Tile: ...  # type: ignore[override]

        __invert__ = __neg__
        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __rpow__ = __add__
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __add__
        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __matmul__ = __add__
        __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __add__
        __lt__ = __le__ = __gt__ = __ge__ = __add__


Scalar: TypeAlias = int | float | Tile
TileOrScalar: TypeAlias = Scalar
Shape: TypeAlias = int | tuple[int, ...]
Index: TypeAlias = int | Tile | tuple[int | Tile, ...]
Order: TypeAlias = str | tuple[int, ...]
