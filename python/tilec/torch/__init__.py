"""Launches as operators of PyTorch, for `torch.compile`, `torch.export` and autograd."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

from .._errors import TileArgumentError
from .._kernel import kernel as Kernel
from ..tune import TunedKernel
from . import _names, _operator
from ._dynamo import launch_packed, pack
from ._eager import try_launch

__all__ = ["custom_op", "launch"]


def launch(
    grid: Sequence[int] | Callable[[dict[str, Any]], Sequence[int]],
    kernel: Kernel | TunedKernel,
    args: Sequence[object],
) -> None:
    """`ct.launch` on the current stream, which PyTorch sees as the operator `tilec::launch`.

    PyTorch is told that it changes the tensors that the kernel may write, and no others.
    """
    if not isinstance(kernel, (Kernel, TunedKernel)):
        raise TypeError(
            f"launch takes a function decorated with @ct.kernel, not {type(kernel).__name__!r}"
        )
    if not isinstance(args, (tuple, list)):
        raise TypeError(f"a kernel's arguments must be a tuple, not {type(args).__name__!r}")
    # Dynamo would check a module named here at each call of the graph, and in Python.
    is_compiling = is_dynamo_compiling()
    if not is_compiling and try_launch(grid, kernel, args):
        return
    # A graph cannot hold a function, so it holds the grid of each configuration.
    grids: list[object] = [grid]
    if isinstance(kernel, TunedKernel) and callable(grid):
        grids = [grid(config) for config in kernel.configs]
    if is_compiling:
        launch_packed(id(kernel), grids, pack(tuple(args)))
    else:
        _operator.call(_names.name(kernel), kernel, grids, args)


def custom_op(name: str, *, mutates_args: Iterable[str] = ()) -> Callable[[Any], Any]:
    """`torch.library.custom_op` for a function that allocates tensors and calls `launch`.

    The function is also the operator's fake implementation. Tracing it is an error if a kernel may
    write an argument that `mutates_args` leaves out.
    """
    mutated = tuple(mutates_args)

    def define(function: Callable[..., Any]) -> Any:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def fake(*args: Any, **kwargs: Any) -> Any:
            with _operator.record_writes() as written:
                result = function(*args, **kwargs)
            for parameter, value in signature.bind(*args, **kwargs).arguments.items():
                if parameter not in mutated and _shares_memory(value, written):
                    raise TileArgumentError(
                        f"a kernel may write the argument {parameter!r} of {name}; "
                        "add it to mutates_args"
                    )
            return result

        operator = torch.library.custom_op(name, function, mutates_args=mutated)
        operator.register_fake(fake)
        return operator

    return define


def _shares_memory(value: Any, tensors: Sequence[torch.Tensor]) -> bool:
    if isinstance(value, list | tuple):
        return any(_shares_memory(item, tensors) for item in value)
    return isinstance(value, torch.Tensor) and any(
        value.untyped_storage() is tensor.untyped_storage() for tensor in tensors
    )
