"""The one function of `cuda.tile._ir.typing_support` that is about no IR."""

from ... import _dtypes
from ..._interop import name_dtype


def to_dtype(x: object) -> _dtypes.DType:
    """The dtype that stands for one of NumPy's or PyTorch's."""
    name = name_dtype(x)
    dtype = vars(_dtypes).get("bool_" if name == "bool" else name or "")
    if not isinstance(dtype, _dtypes.DType):
        raise TypeError(f"{x!r} is not a dtype that kernels have")
    return dtype
