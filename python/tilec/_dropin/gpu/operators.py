"""Custom operators: the dispatcher sees only the CPU, so the choice of a kernel is made here."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .tensors import find_tensors, is_on_gpu, with_gpu

# The kernels of each operator, under "CPU" and "CUDA".
_kernels: dict[str, dict[str, Callable[..., Any]]] = {}


def _is_torchs_own(namespace: str) -> bool:
    return namespace.startswith("_") or namespace in ("aten", "prims", "inductor", "tilec")


def _dispatch(kernels: dict[str, Callable[..., Any]], /, *args: Any, **kwargs: Any) -> Any:
    key = "CUDA" if any(map(is_on_gpu, find_tensors([*args, *kwargs.values()]))) else "CPU"
    return with_gpu(kernels.get(key) or next(iter(kernels.values())))(*args, **kwargs)


def patch() -> None:
    register = torch.library.Library.impl

    @functools.wraps(register)
    def impl(self: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> None:
        key = dispatch_key or self.dispatch_key
        if _is_torchs_own(self.ns) or fn is torch.library.fallthrough_kernel:
            register(self, op_name, fn, dispatch_key, **options)
        elif key not in ("CPU", "CUDA"):
            register(self, op_name, with_gpu(fn), dispatch_key, **options)
        else:
            name = op_name if isinstance(op_name, str) else op_name.name()
            entry = f"{self.ns}/{name.rpartition('::')[2]}/CPU"
            if entry not in torch.library._impls:
                kernels = _kernels[entry] = {}
                register(self, op_name, functools.partial(_dispatch, kernels), "CPU", **options)
            _kernels.setdefault(entry, {})[key] = fn

    torch.library.Library.impl = impl
