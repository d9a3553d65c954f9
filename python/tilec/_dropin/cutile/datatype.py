"""`cuda.tile._datatype`: the dtypes, and questions about them."""

# ruff: noqa: F403, F405

from ..._dtypes import *

default_int_type = int32
default_float_type = float32
unsigned_integral_dtypes = [uint64, uint32, uint16, uint8]
signed_integral_dtypes = [int64, int32, int16, int8]

_UNSIGNED = tuple(unsigned_integral_dtypes)
_SIGNED = tuple(signed_integral_dtypes)
_FLOATS = (float16, bfloat16, float32, float64)
_RESTRICTED = tuple(
    each
    for each in list(globals().values())
    if isinstance(each, DType) and "float" in each.name and each not in _FLOATS
)


def is_boolean(t: DType, /) -> bool:
    return t == bool_


def is_integral(t: DType, /) -> bool:
    return t in _SIGNED or t in _UNSIGNED


def is_unrestricted_float(t: DType, /) -> bool:
    return t in _FLOATS


def is_restricted_float(t: DType, /) -> bool:
    """Whether `t` is a float with no arithmetic of its own."""
    return t in _RESTRICTED


def is_float(t: DType, /) -> bool:
    return is_unrestricted_float(t) or is_restricted_float(t)


def is_arithmetic(t: DType, /) -> bool:
    return is_boolean(t) or is_integral(t) or is_unrestricted_float(t)


def is_numeric(t: DType, /) -> bool:
    return is_arithmetic(t) or is_restricted_float(t)


def is_signed(t: DType, /) -> bool:
    return t in _SIGNED or is_float(t)
