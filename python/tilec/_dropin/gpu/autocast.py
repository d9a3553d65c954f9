"""Has the CPU's autocast stand in for CUDA's."""

from __future__ import annotations

import functools
from typing import Any

import torch

_is_enabled = torch.is_autocast_enabled
_get_dtype = torch.get_autocast_dtype


def _to_host(device_type: str) -> str:
    return "cpu" if device_type == "cuda" else device_type


def is_autocast_enabled(device_type: str = "cuda") -> Any:
    return _is_enabled(_to_host(device_type))


def get_autocast_dtype(device_type: str) -> torch.dtype:
    # Outside autocast each has its own default.
    return _get_dtype(_to_host(device_type) if _is_enabled("cpu") else device_type)


def get_autocast_gpu_dtype() -> torch.dtype:
    return get_autocast_dtype("cuda")


def patch() -> None:
    for function in (is_autocast_enabled, get_autocast_dtype, get_autocast_gpu_dtype):
        setattr(torch, function.__name__, function)

    make_autocast = torch.autocast.__init__
    make_scaler = torch.amp.GradScaler.__init__
    decorate_forward = torch.amp.custom_fwd

    @functools.wraps(make_autocast)
    def autocast(self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> None:
        dtype = dtype or get_autocast_dtype(device_type)
        make_autocast(self, _to_host(device_type), dtype, *args, **kwargs)

    @functools.wraps(make_scaler)
    def scaler(self: Any, device: str = "cuda", *args: Any, **kwargs: Any) -> None:
        make_scaler(self, _to_host(device), *args, **kwargs)

    @functools.wraps(decorate_forward)
    def custom_fwd(*args: Any, device_type: str, **kwargs: Any) -> Any:
        return decorate_forward(*args, device_type=_to_host(device_type), **kwargs)

    torch.autocast.__init__ = autocast
    torch.amp.GradScaler.__init__ = scaler
    torch.amp.custom_fwd = torch.amp.autocast_mode.custom_fwd = custom_fwd
