"""`cuda.tile._cext` and `cuda.tile._execution`."""

from __future__ import annotations

from ... import _native
from ..._dtypes import DType
from ..._kernel import function, kernel
from ..._native import launch
from ...compilation import CallingConvention
from .. import gpu

__all__ = [
    "CallingConvention",
    "DType",
    "TileDispatcher",
    "dev_features_enabled",
    "function",
    "get_compute_capability",
    "kernel",
    "launch",
]

TileDispatcher = kernel


def dev_features_enabled() -> bool:
    return False


def get_compute_capability(device_id: int = 0) -> tuple[int, int]:
    return (gpu.current or gpu.Model(_native.get_cuda_target(device_id))).capability
