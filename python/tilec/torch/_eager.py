"""A launch that nothing traces or records, which needs no operator.

To go through PyTorch's dispatcher would take many times as long as the launch.
"""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import _C
from torch.utils._device import DeviceContext

from .. import _native
from .._dtypes import DType

_TENSORS = frozenset({torch.Tensor, torch.nn.Parameter})
_VALUES = frozenset({int, float, bool, str, type(None)})
_RARER_VALUES = (enum.Enum, DType, torch.dtype, np.bool, np.number)
_is_profiling = _C._autograd._profiler_enabled


def try_launch(grid: Any, kernel: Any, args: Sequence[object]) -> bool:
    """False, with nothing done, if the launch has to be a call of the operator."""
    tensors: list[torch.Tensor] = []
    if (
        _C._len_torch_dispatch_stack()
        or _C._are_functorch_transforms_active()
        or _C._is_tracing()
        or _is_profiling()
        or (_C._is_torch_function_mode_enabled() and not _is_only_default_device_set())
        or not _collect_tensors(args, tensors)
    ):
        return False
    try:
        _native.launch(find_stream(tensors), grid, kernel, args)
    except ValueError:
        # These are refused before anything runs, and are too rare to look for first.
        if any(t.is_meta or t.is_neg() or t._is_zerotensor() for t in tensors):
            return False
        raise
    return True


def _is_only_default_device_set() -> bool:
    """`torch.set_default_device` is a mode, but one that changes only how tensors are made."""
    return _C._len_torch_function_stack() == 1 and (
        type(_C._get_function_stack_at(0)) is DeviceContext
    )


def _collect_tensors(args: Iterable[Any], tensors: list[torch.Tensor]) -> bool:
    """False unless all are constants, numbers, and plain tensors that need no gradient."""
    for arg in args:
        kind = type(arg)
        if kind in _TENSORS:
            if arg.requires_grad and _C.is_grad_enabled():
                return False
            tensors.append(arg)
        elif kind in _VALUES:
            pass
        elif kind is tuple or kind is list:
            if not _collect_tensors(arg, tensors):
                return False
        elif dataclasses.is_dataclass(kind):
            fields = (getattr(arg, field.name) for field in dataclasses.fields(kind))
            if not _collect_tensors(fields, tensors):
                return False
        elif not isinstance(arg, _RARER_VALUES):
            return False
    return True


def find_stream(tensors: list[torch.Tensor]) -> object:
    """The current stream, for `ct.launch`. A handle is had much faster than an object."""
    if tensors and tensors[0].is_cuda:
        return _C._cuda_getCurrentRawStream(tensors[0].get_device())
    if torch.cuda.is_initialized() and (not tensors or any(t.is_pinned() for t in tensors)):
        return torch.cuda.current_stream()
    return None
