"""The rarer arguments of a Triton kernel; bindings/TritonArguments.cpp has the usual ones."""

from __future__ import annotations

from .._interop import is_enum_member, is_numpy_subclass
from ._host import get_role, name_dtype, name_object, name_symbol
from .language._values import unwrap as unwrap_constexpr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# As Kind.
_NAMED, _WRAPPED, _POINTER, _DESCRIPTOR = range(4)


def classify(value: object) -> int:
    """The answer holds for all objects of this one's type."""
    cls, role = type(value), get_role(type(value))
    is_text = isinstance(value, str) and not is_enum_member(value)
    if role == "constexpr" or is_text or is_numpy_subclass(cls, "generic"):
        return _WRAPPED
    if role == "descriptor":
        return _DESCRIPTOR
    is_tensor = hasattr(value, "data_ptr") or hasattr(cls, "__dlpack__")
    return _POINTER if is_tensor and not isinstance(value, type) else _NAMED


def unwrap(value: Any) -> tuple[object, bool]:
    """What a wrapper holds, and whether that is to be compiled in."""
    if get_role(type(value)) == "constexpr":
        return value.value, True
    if isinstance(value, str):
        return str.__str__(value), True
    if not isinstance(item := value.item(), int | float):
        raise TypeError(f"expected a tensor or a number, not {type(value).__name__!r}")
    return item, False


def is_always_constant(value: object) -> bool:
    """Whether it needs no annotation, though it is no function."""
    return bool(name_dtype(value) or name_symbol(value)) or is_enum_member(value)


def name_constant(value: object) -> tuple[str, str]:
    """Its name as a dtype, which may be empty, and its name as an object."""
    return name_dtype(value) or "", name_object(value)


def split_pointer(value: Any) -> tuple[object, str, int]:
    """The tensor whose memory it is or else None, its dtype, and its address."""
    if (dtype := name_dtype(getattr(value, "dtype", None))) is None:
        raise TypeError(f"{type(value).__name__!r} has a data_ptr, but no known dtype")
    address, base = value.data_ptr(), getattr(value, "base", None)
    is_based = hasattr(base, "data_ptr") and value.base.data_ptr() == address
    return base if is_based else None, dtype, address


def split_descriptor(value: Any) -> tuple[object, list[int], list[int], tuple[int, ...], str]:
    """Its base, shape, strides, block shape and padding, which hooks may have changed."""
    shape, strides, block = (
        [int(unwrap_constexpr(number)) for number in numbers]
        for numbers in (value.shape, value.strides, value.block_shape)
    )
    if not 1 <= len(shape) == len(strides) == len(block) <= 5:
        raise ValueError("a descriptor's shape, strides and block shape need one rank, from 1 to 5")
    if min(shape + strides) < 0:
        raise ValueError(f"a descriptor's shape {shape} and strides {strides} cannot be negative")
    return value.base, shape, strides, tuple(block), value.padding
