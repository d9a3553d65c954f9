"""Operations that PyTorch computes differently on a GPU, or only there.

A test holds its kernels to these, with tolerances that were chosen on a GPU.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

_HALVES = (torch.float16, torch.bfloat16)

# A GPU sums these in float32. On the CPU that is also many times faster than 16 bits.
_SUMMED_IN_FLOAT32 = """
    __matmul__ addmm baddbmm bmm conv1d conv2d conv3d cross_entropy einsum layer_norm linear matmul
    mm
""".split()  # noqa: SIM905

# CUDA's autocast runs these in float32. The CPU's, which stands in for it, does not.
_AUTOCAST_TO_FLOAT32 = """
    __pow__ __rdiv__ __rpow__ __rtruediv__ acos asin cosh cosine_similarity cumprod cumsum dist
    erfinv exp expm1 group_norm layer_norm log log10 log1p log2 log_softmax logsumexp norm normalize
    pow reciprocal rsqrt sinh softmax softmin softplus sum tan
""".split()  # noqa: SIM905


def _call_in(dtype: torch.dtype, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Calls `func` with its narrower floats widened to `dtype`."""

    def widen(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(widen, value))
        is_narrow = isinstance(value, torch.Tensor) and value.dtype in (*_HALVES, torch.float32)
        return value.to(dtype) if is_narrow else value

    return func(*widen(args), **{name: widen(value) for name, value in kwargs.items()})


def _sum_in(wide: torch.dtype, dtype: torch.dtype, func: Any, args: Any, kwargs: Any) -> Any:
    out = kwargs.pop("out", None)
    with torch.autocast("cpu", enabled=False):
        result = _call_in(wide, func, args, kwargs).to(dtype)
    return result if out is None else out.resize_(result.shape).copy_(result)


def call(func: Any, args: Any, kwargs: dict[str, Any], inputs: list[torch.Tensor]) -> Any:
    """`inputs` are the tensors among the arguments."""
    name = getattr(func, "__name__", "")
    if name in _SUMMED_IN_FLOAT32:
        dtype, *others = {each.dtype for each in inputs if each.is_floating_point()} or {None}
        if out_dtype := kwargs.pop("out_dtype", None):
            return _sum_in(torch.float32, out_dtype, func, args, kwargs)
        if dtype in _HALVES and not others and not torch.is_autocast_enabled("cpu"):
            return _sum_in(torch.float32, dtype, func, args, kwargs)
        if dtype == torch.float32 and not others and kwargs.get("label_smoothing"):
            # The CPU adds up a row's equal gradients in order, which loses two digits.
            return _sum_in(torch.float64, dtype, func, args, kwargs)
    if not inputs or kwargs.get("out") is not None:
        return func(*args, **kwargs)

    if name in _AUTOCAST_TO_FLOAT32 and torch.is_autocast_enabled("cpu"):
        return _call_in(torch.float32, func, args, kwargs)
    if name == "scaled_dot_product_attention":
        # The program may have allowed only the GPU's implementations.
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
            return func(*args, **kwargs)
    elif name == "sqrt" and torch.result_type(inputs[0], 1.0) == torch.float32:
        # A GPU's is correctly rounded.
        return inputs[0].double().sqrt().float()
    elif name == "histc" and args and not args[0].is_floating_point():
        return func(args[0].double(), *args[1:], **kwargs).to(args[0].dtype)
    elif name in ("abs", "__abs__") and inputs[0].dtype == torch.bool:
        return inputs[0].clone()
    return func(*args, **kwargs)
