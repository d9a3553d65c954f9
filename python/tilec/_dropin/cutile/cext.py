"""`cuda.tile._cext` and `cuda.tile._execution`."""

from __future__ import annotations

from types import SimpleNamespace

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
    "default_tile_context",
    "dev_features_enabled",
    "function",
    "get_compute_capability",
    "kernel",
    "launch",
]

TileDispatcher = kernel


class _Config:
    @property
    def compiler_timeout_sec(self) -> float | None:
        seconds = _native.exchange_assembler_timeout(0)
        _native.exchange_assembler_timeout(seconds)
        return seconds or None

    @compiler_timeout_sec.setter
    def compiler_timeout_sec(self, seconds: float | None) -> None:
        _native.exchange_assembler_timeout(seconds or 0)


# Projects that have copied cuTile's first tuner keep its state here.
default_tile_context = SimpleNamespace(config=_Config(), autotune_cache=None)


def dev_features_enabled() -> bool:
    return False


def get_compute_capability(device_id: int = 0) -> tuple[int, int]:
    return (gpu.current or gpu.Model(_native.get_cuda_target(device_id))).capability
