"""Which PyTorch tensors a kernel can take, and what autograd is told of its writes.

This is imported by the first launch on a tensor. bindings/Tensors.cpp has the usual cases.
"""

from __future__ import annotations

from typing import NoReturn

import torch
from torch._C import _functorch
from torch.autograd import forward_ad


def find_implementation(tensor: torch.Tensor) -> int | None:
    """The address of its TensorImpl; None if its class answers questions in its own way."""
    cls = type(tensor)
    inherited = (torch.Tensor.__torch_function__.__func__, torch.nn.Parameter.__torch_function__)
    is_plain = cls.__torch_dispatch__ is torch.Tensor.__torch_dispatch__ and (
        getattr(cls.__torch_function__, "__func__", cls.__torch_function__) in inherited
    )
    return tensor._cdata if is_plain else None


def requires_grad(tensor: torch.Tensor) -> bool:
    """For autograd, or for any of the transforms of torch.func that are running."""
    while not tensor.requires_grad and _functorch.is_functorch_wrapped_tensor(tensor):
        tensor = _functorch.get_unwrapped(tensor)
    return bool(tensor.requires_grad)


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0 and torch._C._is_fwd_grad_enabled())


def check_no_tangent(tensor: torch.Tensor, subject: str = "it") -> None:
    if not is_in_forward_mode() or torch.is_inference_mode_enabled():
        return
    # An operator cannot see its tensors' tangents, and PyTorch takes its own to be zero.
    autograd = torch._C.DispatchKey.AutogradFunctionality
    is_hidden = torch._C._dispatch_tls_is_dispatch_key_excluded(autograd)
    # Nor can a transform see those of a jvp around it.
    outer = (_functorch.get_interpreter_stack() or [])[:-1]
    is_hidden |= any(transform.key() == _functorch.TransformType.Jvp for transform in outer)
    if is_hidden or forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError(
            f"{subject} {'may have' if is_hidden else 'has'} a forward-mode tangent, but a launch "
            "has no derivative; launch in a torch.autograd.Function with a jvp"
        )


def _count_bytes(tensor: torch.Tensor) -> int:
    """Those of its storage that exist."""
    with torch._C.DisableTorchFunctionSubclass():
        try:
            storage = tensor.untyped_storage()
            return storage.nbytes() if storage.device.type != "meta" and storage.data_ptr() else 0
        except RuntimeError:  # Subclasses and transforms that wrap other tensors.
            return 0


def measure_storage(tensor: torch.Tensor) -> tuple[int, int]:
    """How many elements into its storage it starts, and the bytes of that."""
    return int(tensor.storage_offset()), _count_bytes(tensor)


def check(tensor: torch.Tensor) -> None:
    """Its memory must be its values. The message goes on from the argument's name."""
    if tensor.is_nested or tensor.layout != torch.strided or tensor.is_quantized:
        kind = "nested" if tensor.is_nested else "quantized" if tensor.is_quantized else None
        raise ValueError(f"it is a {kind or tensor.layout} tensor, and not a dense one")
    if isinstance(tensor, torch.masked.MaskedTensor):
        raise ValueError("it is masked; pass its data and its mask apart")
    if tensor.is_neg():
        raise ValueError(
            "it is a negated view, whose memory has the opposite sign; call resolve_neg() first"
        )
    if tensor.is_meta:
        raise ValueError("it is on the meta device, and has no memory")
    if tensor.numel():
        axes = zip(tensor.shape, tensor.stride(), strict=True)
        last = tensor.storage_offset() + sum((extent - 1) * stride for extent, stride in axes)
        needed, found = (last + 1) * tensor.element_size(), _count_bytes(tensor)
        if not found:
            raise ValueError(f"it has no memory: {_explain_absence(tensor)}")
        if found < needed:
            raise ValueError(f"its storage has {found} bytes, but it spans {needed}")
    check_no_tangent(tensor)


def _explain_absence(tensor: torch.Tensor) -> str:
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return f"its class is {type(tensor).__name__}; pass a plain tensor"
    if _functorch.is_functorch_wrapped_tensor(tensor):
        return "it belongs to a transform of torch.func"
    return "its storage has been freed, or was never allocated"


def _refuse_gradient(gradient: torch.Tensor) -> NoReturn:
    raise RuntimeError(
        "a kernel has overwritten a tensor that this gradient flows through, and a launch has no "
        "derivative; launch in a tilec.torch.custom_op or a torch.autograd.Function"
    )


def note_write(tensor: torch.Tensor) -> None:
    """Makes each backward pass fail that the write would have made wrong."""
    torch.autograd.graph.increment_version(tensor)
    whole = tensor if tensor._base is None else tensor._base
    if torch.is_grad_enabled() and whole.grad_fn is not None:
        hooks = whole._backward_hooks or {}
        if _refuse_gradient not in hooks.values():
            whole.register_hook(_refuse_gradient)
