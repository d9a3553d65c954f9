"""The element types of arrays and tiles."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._tile import Tile, TileOrScalar


class DType:
    """The type of the elements of an array or a tile. There is one object for each."""

    name: str
    bitwidth: int

    def __init__(self, name: str, bitwidth: int) -> None:
        self.name = self.__name__ = name
        self.bitwidth = bitwidth

    def __call__(self, value: TileOrScalar, /) -> Tile:
        """In a kernel, `value` as a scalar of this type."""
        raise RuntimeError(f"ct.{self.name} can be called only in a kernel")

    def __reduce__(self) -> str | tuple[object, ...]:
        return self.name

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<DType '{self.name}'>"


bool_ = DType("bool_", 8)
uint8 = DType("uint8", 8)
uint16 = DType("uint16", 16)
uint32 = DType("uint32", 32)
uint64 = DType("uint64", 64)
int8 = DType("int8", 8)
int16 = DType("int16", 16)
int32 = DType("int32", 32)
int64 = DType("int64", 64)
float16 = DType("float16", 16)
float32 = DType("float32", 32)
float64 = DType("float64", 64)
bfloat16 = DType("bfloat16", 16)
tfloat32 = DType("tfloat32", 32)
float8_e4m3fn = DType("float8_e4m3fn", 8)
float8_e5m2 = DType("float8_e5m2", 8)
float8_e4m3fnuz = DType("float8_e4m3fnuz", 8)
float8_e5m2fnuz = DType("float8_e5m2fnuz", 8)
float8_e5m3fnu = DType("float8_e5m3fnu", 8)
float8_e8m0fnu = DType("float8_e8m0fnu", 8)
float4_e2m1fn = DType("float4_e2m1fn", 4)


class _ForeignPointer(DType):
    def __init__(self, pointee: DType) -> None:
        super().__init__(f"foreign_pointer[{pointee}]", 64)
        self._pointee = pointee

    def __reduce__(self) -> tuple[object, ...]:
        return foreign_pointer_dtype, (self._pointee,)


_foreign_pointers: dict[DType, DType] = {}


def foreign_pointer_dtype(pointee_dtype: DType) -> DType:
    """The dtype of the `foreign_pointer` of an array of `pointee_dtype`."""
    if type(pointee_dtype) is not DType:
        raise TypeError(f"expected a dtype such as ct.float32, not {pointee_dtype!r}")
    return _foreign_pointers.setdefault(pointee_dtype, _ForeignPointer(pointee_dtype))
