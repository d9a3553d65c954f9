"""The types of the language, as the host sees them."""

from __future__ import annotations

__all__ = [
    "bfloat16",
    "block_type",
    "const",
    "dtype",
    "float8e4b8",
    "float8e4b15",
    "float8e4nv",
    "float8e5",
    "float8e5b16",
    "float16",
    "float32",
    "float64",
    "int1",
    "int8",
    "int16",
    "int32",
    "int64",
    "pi32_t",
    "pointer_type",
    "str_to_ty",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "void",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

# For each of Triton's floats: tilec's name, the bits, those of the mantissa, and the bias.
_FLOATS = {
    "fp8e4b15": ("float8e4b15", 8, 3, 15),
    "fp8e4nv": ("float8_e4m3fn", 8, 3, 7),
    "fp8e4b8": ("float8_e4m3fnuz", 8, 3, 8),
    "fp8e5": ("float8_e5m2", 8, 2, 15),
    "fp8e5b16": ("float8_e5m2fnuz", 8, 2, 16),
    "fp16": ("float16", 16, 10, 15),
    "bf16": ("bfloat16", 16, 7, 127),
    "fp32": ("float32", 32, 23, 127),
    "fp64": ("float64", 64, 52, 1023),
}


def translate(name: str) -> str:
    """What tilec calls the dtype that Triton calls `name`."""
    return _FLOATS[name][0] if name in _FLOATS else "bool_" if name == "int1" else name


class Member:
    """Of an enumeration, for which `enum` would take longer to import than the compiler."""

    def __init__(self, name: str, value: int) -> None:
        self.name, self.value = name, value

    @classmethod
    def define(cls, names: str) -> None:
        for value, name in enumerate(names.split()):
            setattr(cls, name, cls(name, value))

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (type(self), self.name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class const:
    """As an annotation, marks a pointer that the kernel only reads through."""


class dtype:
    """The type of the elements of a tensor."""

    SINT_TYPES = ("int8", "int16", "int32", "int64")
    UINT_TYPES = ("int1", "uint8", "uint16", "uint32", "uint64")
    FP_TYPES = tuple(_FLOATS)
    STANDARD_FP_TYPES = FP_TYPES[-4:]
    OTHER_TYPES = ("void",)

    class SIGNEDNESS(Member):
        SIGNED: Member
        UNSIGNED: Member

    class KIND(Member):
        BOOLEAN: Member
        INTEGRAL: Member
        FLOATING: Member

    def __init__(self, name: str) -> None:
        self.name = name = getattr(name, "value", name)
        if not self.is_dtype(name):
            raise ValueError(f"{name!r} is not a dtype")
        bits = 0
        if self.is_floating():
            _, bits, self.fp_mantissa_width, self.exponent_bias = _FLOATS[name]
        elif self.is_int():
            bits = self.int_bitwidth = int(name.lstrip("uint"))
            signs = dtype.SIGNEDNESS
            self.int_signedness = signs.SIGNED if self.is_int_signed() else signs.UNSIGNED
        self.primitive_bitwidth = bits
        self.itemsize = bits // 8

    @staticmethod
    def is_dtype(name: object) -> bool:
        return name in dtype.SINT_TYPES + dtype.UINT_TYPES + dtype.FP_TYPES + dtype.OTHER_TYPES

    def is_fp8(self) -> bool:
        return self.name.startswith("fp8")

    def is_floating(self) -> bool:
        return self.name in _FLOATS

    def is_standard_floating(self) -> bool:
        return self.name in self.STANDARD_FP_TYPES

    def is_int_signed(self) -> bool:
        return self.name in self.SINT_TYPES

    def is_int_unsigned(self) -> bool:
        return self.name in self.UINT_TYPES

    def is_int(self) -> bool:
        return self.is_int_signed() or self.is_int_unsigned()

    def is_bool(self) -> bool:
        return self.name == "int1"

    def is_ptr(self) -> bool:
        return isinstance(self, pointer_type)

    def is_block(self) -> bool:
        return isinstance(self, block_type)

    def is_const(self) -> bool:
        return bool(getattr(self, "const", False))

    def kind(self) -> Member:
        if self.is_int():
            return self.KIND.BOOLEAN if self.is_bool() else self.KIND.INTEGRAL
        return self.KIND.FLOATING

    def get_int_min_value(self) -> int:
        return -(1 << self.int_bitwidth - 1) if self.is_int_signed() else 0

    def get_int_max_value(self) -> int:
        return self.get_int_min_value() + (1 << self.int_bitwidth) - 1

    @property
    def scalar(self) -> dtype:
        return self

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return element_ty

    def codegen_name(self) -> str:
        """Its name in `tl`."""
        return self.name.replace("fp", "float").replace("bf", "bfloat")

    def __eq__(self, other: object) -> bool:
        other = getattr(other, "value", other)
        return isinstance(other, dtype) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{__package__.removeprefix('tilec.')}.{self.codegen_name()}"


def _make_test(name: str) -> Callable[[dtype], bool]:
    return lambda self: self.name == name


for _name in dtype.SINT_TYPES + dtype.UINT_TYPES + dtype.FP_TYPES + dtype.OTHER_TYPES:
    setattr(dtype, f"is_{_name}", _make_test(_name))
dtype.SIGNEDNESS.define("SIGNED UNSIGNED")
dtype.KIND.define("BOOLEAN INTEGRAL FLOATING")


class pointer_type(dtype):
    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        self.element_ty: dtype = getattr(element_ty, "value", element_ty)
        if not isinstance(self.element_ty, dtype):
            raise TypeError(f"a pointer needs a dtype, not {type(self.element_ty).__name__!r}")
        self.address_space, self.const = address_space, const
        self.name = f"{'const_' * const}pointer<{self.element_ty}>"

    def __repr__(self) -> str:
        return self.name


class block_type(dtype):
    def __init__(self, element_ty: dtype, shape: Sequence[int]) -> None:
        self.element_ty, self.shape = element_ty, tuple(map(int, shape))
        self.numel = 1
        for extent in self.shape:
            self.numel *= extent
        self.name = f"<{self.shape}, {element_ty}>"

    @property
    def scalar(self) -> dtype:
        return self.element_ty

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return block_type(element_ty, self.shape)

    def __repr__(self) -> str:
        return self.name


void = dtype("void")
int1, uint8, uint16, uint32, uint64 = map(dtype, dtype.UINT_TYPES)
int8, int16, int32, int64 = map(dtype, dtype.SINT_TYPES)
float8e4b15, float8e4nv, float8e4b8, float8e5, float8e5b16 = map(dtype, dtype.FP_TYPES[:5])
float16, bfloat16, float32, float64 = map(dtype, dtype.STANDARD_FP_TYPES)
pi32_t = pointer_type(int32)


def shorten(element: dtype) -> str:
    """As a signature of `triton.compile` spells it."""
    if not element.is_int():
        return element.name
    return f"{'i' if element.is_int_signed() else 'u'}{element.int_bitwidth}"


_ALL = [value for value in tuple(globals().values()) if type(value) is dtype]

# By each of the names that Triton, tilec, PyTorch and a signature have for it.
BY_NAME: dict[str, dtype] = {
    "bool": int1,
    "B": int1,
    "i1": int1,
    "uint1": int1,
    "half": float16,
    "float": float32,
    "double": float64,
    "int": int32,
    **{
        name: each
        for each in _ALL
        for name in (each.name, shorten(each), each.codegen_name(), translate(each.name))
    },
}


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    if bitwidth not in (1, 8, 16, 32, 64):
        raise ValueError(f"no integer has {bitwidth} bits")
    return BY_NAME[f"{'i' if signed else 'u'}{bitwidth}"]


def str_to_ty(name: str, constant: Any = None) -> dtype:
    """The type that a signature of `triton.compile` spells `fp16`, `*fp16` or `*kfp16`."""
    if name.startswith("*"):
        return pointer_type(str_to_ty(name[1:].removeprefix("k")), const=name.startswith("*k"))
    if name not in BY_NAME:
        raise ValueError(f"{name!r} is not a type")
    return BY_NAME[name]
