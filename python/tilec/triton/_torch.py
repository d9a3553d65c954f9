"""Tells torch.compile which tensors a program's own Triton kernel writes.

PyTorch would read that from Triton's IR.
"""

from __future__ import annotations

from typing import Any

import torch

from .._errors import TileError
from ._devices import get_current_target
from ._kernel import Kernel, Reading
from .runtime.autotuner import Autotuner
from .runtime.jit import JITFunction, MockTensor
from .tools.tensor_descriptor import TensorDescriptor


def _make_example(value: Any, descriptor: Any) -> object:
    """For an argument of Dynamo's or of Inductor's. `descriptor` has a block shape, or is None."""
    if _is_tensor(value):
        mock = MockTensor(value.dtype, descriptor and descriptor[1][0])
        return TensorDescriptor.from_tensor(mock, mock.shape) if descriptor else mock
    if isinstance(value, torch.SymBool | torch.SymFloat):
        return True if isinstance(value, torch.SymBool) else 2.0
    return 2 if _is_symbolic(value) else value


def _is_tensor(value: object) -> bool:
    return isinstance(value, torch.Tensor) or type(value).__name__ == "TensorBox"


def _is_symbolic(value: object) -> bool:
    is_torchs = isinstance(value, torch.SymInt | torch.SymBool | torch.SymFloat)
    return is_torchs or type(value).__module__.startswith(("sympy.", "torch.utils._sympy."))


def _find_written(
    function: JITFunction, named: dict[str, Any], descriptors: dict[str, Any]
) -> set[str]:
    """Whatever the values of the arguments that are not constants."""
    named = function._defaults | named
    tensors = [name for name in function.arg_names if _is_tensor(named[name])]
    if any(each.is_constexpr and _is_symbolic(named[each.name]) for each in function.params):
        return set(tensors)
    readings = [Reading(each.name, each.is_constexpr, each._type) for each in function.params]
    examples = [_make_example(named[name], descriptors.get(name)) for name in function.arg_names]
    written: set[str] = set()
    try:
        for target in {"cpu", get_current_target()}:
            flags = Kernel(function, {}, readings)._lower(examples, target)[1]
            written |= {name for name, flag in zip(tensors, flags, strict=True) if flag}
    except TileError:
        return set(tensors)  # It may need a 1 as a constant. The launch reports any real mistake.
    return written


def identify_mutated_tensors(
    kernel: JITFunction | Autotuner, named: dict[str, Any], descriptors: dict[str, Any]
) -> list[str]:
    function: Any = kernel.fn if isinstance(kernel, Autotuner) else kernel
    settings = [each.kwargs for each in kernel.configs] if isinstance(kernel, Autotuner) else [{}]
    written = set().union(
        *(_find_written(function, named | each, descriptors) for each in settings)
    )
    return [name for name in named if name in written]
