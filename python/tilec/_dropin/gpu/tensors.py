"""Keeps "cuda" tensors on the host, and tells them from the tensors that a program put there.

The storage of a true host tensor carries a mark. One with no mark counts as the GPU's, so those
that no Python call has made, such as gradients, are fit for a kernel.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import DeviceContext, _device_constructors

from ..imports import after_import
from . import is_called_by_program, numerics

GPU = torch.device("cuda", 0)
# Where PyTorch's own code is told that the GPU's tensors are. It is known again by its identity.
HIDDEN = torch.device("cpu")

_Base = torch._C.TensorBase
_OPERATORS = (torch._ops.OpOverload, torch._ops.OpOverloadPacket)


def _find_storage(tensor: torch.Tensor) -> Any:
    with torch._C.DisableTorchFunction(), contextlib.suppress(RuntimeError):
        return _Base.untyped_storage(tensor)
    return None  # It is sparse, or wraps another.


def _find_true_device(tensor: torch.Tensor) -> torch.device:
    with torch._C.DisableTorchFunction():
        return _Base.device.__get__(tensor)


def _is_marked(tensor: torch.Tensor) -> bool:
    return hasattr(_find_storage(tensor), "_tilec_on_host")


def is_on_gpu(tensor: torch.Tensor) -> bool:
    return _find_true_device(tensor).type == "cpu" and not _is_marked(tensor)


def _mark(tensor: torch.Tensor) -> torch.Tensor:
    if (storage := _find_storage(tensor)) is not None:
        storage._tilec_on_host = True
    return tensor


def find_tensors(values: Iterable[Any]) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor):
            yield from find_tensors(value)


def get_kind(device: Any) -> str | None:
    """`cuda`, `cpu`, `meta` and so on, for each way to name a device. None for anything else."""
    if device is HIDDEN or type(device) is int:
        return "cuda"
    if isinstance(device, torch.Tensor):
        return "cuda" if is_on_gpu(device) else get_kind(_find_true_device(device))
    return str(device).partition(":")[0] if isinstance(device, str | torch.device) else None


def _move(tensor: torch.Tensor, /, *args: Any, **kwargs: Any) -> torch.Tensor:
    """`Tensor.to`. A transfer makes a copy."""
    if "tensor" in kwargs:
        args = (kwargs.pop("tensor"), *args)
    kind = get_kind(kwargs["device"] if "device" in kwargs else args[0] if args else None)
    if kind == "cuda" and "device" in kwargs:
        kwargs["device"] = "cpu"
    elif kind == "cuda" and not isinstance(args[0], torch.Tensor):
        args = ("cpu", *args[1:])
    moved = tensor.to(*args, **kwargs)
    source = get_kind(tensor)
    if moved is tensor and kind not in (None, source):
        moved = tensor.clone()
    return _mark(moved) if (kind or source) == "cpu" else moved


def _move_to_gpu(
    tensor: torch.Tensor, device: object = None, non_blocking: bool = False, **kwargs: Any
) -> torch.Tensor:
    return _move(tensor, GPU, **kwargs)


def _name_device(*args: Any, **kwargs: Any) -> torch.device:
    if len(args) == 1 and args[0] is HIDDEN:
        return HIDDEN
    is_ordinal = len(args) == 1 and type(args[0]) is int
    return torch.device("cuda", *args) if is_ordinal else torch.device(*args, **kwargs)


_REPLACEMENTS: dict[object, Callable[..., Any]] = {
    torch.device: _name_device,
    torch._C._nn._parse_to: torch._C._nn._parse_to,
    torch.Tensor.to: _move,
    torch.Tensor.cuda: _move_to_gpu,
    torch.Tensor.cpu: lambda tensor, **kwargs: _move(tensor, "cpu", **kwargs),
    torch.Tensor.type_as: lambda tensor, other: _move(tensor, other),
    torch.Tensor.pin_memory: lambda tensor, device=None: _mark(tensor.clone()),
}


def _find_default_device() -> torch.device | None:
    """That of `set_default_device`, whose mode is under this one."""
    modes = torch.overrides._get_current_function_mode_stack()
    return next((mode.device for mode in modes if isinstance(mode, DeviceContext)), None)


class OnHost(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, func: Any, types: object, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func in _REPLACEMENTS:
            return _REPLACEMENTS[func](*args, **kwargs)

        device = kwargs.get("device")
        if device is None and func in _device_constructors():
            device = _find_default_device()
        inputs = list(find_tensors([*args, *kwargs.values()]))
        kind = get_kind(device) or ("cpu" if all(map(_is_marked, inputs)) else "cuda")
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"] = False
        if device is not None and kind == "cuda":
            kwargs["device"] = "cpu"

        result = (
            numerics.call(func, args, kwargs, inputs) if kind == "cuda" else func(*args, **kwargs)
        )
        # These two share their argument's memory where they can, and no transfer does.
        if device is not None and func in (torch.as_tensor, torch.asarray):
            stays = get_kind(inputs[0]) == kind if inputs else kind != "cuda"
            result = result if stays else result.clone()
        # An operator's kernel has placed its own results.
        if kind == "cpu" and not isinstance(func, _OPERATORS):
            for output in find_tensors([result]):
                if not any(output is each for each in inputs):
                    _mark(output)
        return result


def with_gpu(function: Callable[..., Any]) -> Callable[..., Any]:
    """For what runs the program's code where no mode is on: in a new thread, or inside an op."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        modes = torch.overrides._get_current_function_mode_stack()
        is_on = any(isinstance(mode, OnHost) for mode in modes)
        with contextlib.nullcontext() if is_on else OnHost():
            return function(*args, **kwargs)

    return call


def _get_device(tensor: torch.Tensor) -> torch.device:
    if not is_on_gpu(tensor):
        return _find_true_device(tensor)
    return GPU if is_called_by_program() else HIDDEN


def _is_cuda(tensor: torch.Tensor) -> bool:
    return _find_true_device(tensor).type == "cuda" or (
        is_called_by_program() and is_on_gpu(tensor)
    )


def _is_cpu(tensor: torch.Tensor) -> bool:
    is_cpu = _find_true_device(tensor).type == "cpu"
    return is_cpu and (not is_called_by_program() or _is_marked(tensor))


def _get_ordinal(tensor: torch.Tensor) -> int:
    return 0 if is_called_by_program() and is_on_gpu(tensor) else -1


def patch() -> None:
    torch.Tensor.device = property(_get_device)
    torch.Tensor.is_cuda = property(_is_cuda)
    torch.Tensor.is_cpu = property(_is_cpu)
    torch.Tensor.get_device = _get_ordinal
    torch.Tensor.record_stream = lambda tensor, stream: None

    from_numpy = torch.from_numpy
    torch.from_numpy = functools.wraps(from_numpy)(lambda array: _mark(from_numpy(array)))
    torch.serialization.register_package(
        0, lambda storage: None, lambda storage, tag: storage if get_kind(tag) == "cuda" else None
    )

    torch.autograd._engine_run_backward = with_gpu(torch.autograd._engine_run_backward)
    thread: Any = threading.Thread
    thread._bootstrap_inner = with_gpu(thread._bootstrap_inner)
    # Dynamo works out a tensor's device by itself, and would find the host.
    after_import("torch._dynamo", lambda: torch.compiler.set_stance("force_eager"))
    OnHost().__enter__()
