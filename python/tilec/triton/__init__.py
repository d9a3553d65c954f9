"""Triton's interface, on tilec: `import tilec.triton as triton`. See docs/triton.md."""

# As in `tilec` itself, nothing is loaded that the first launch does not need.
from __future__ import annotations

from . import language as language
from . import runtime as runtime
from ._lazy import make_getattr
from .runtime.jit import JITFunction as JITFunction
from .runtime.jit import KernelInterface as KernelInterface
from .runtime.jit import MockTensor as MockTensor
from .runtime.jit import TensorWrapper as TensorWrapper
from .runtime.jit import constexpr_function as constexpr_function
from .runtime.jit import jit as jit
from .runtime.jit import reinterpret as reinterpret

# The version of Triton whose language and interface these are.
__version__ = "3.6.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__getattr__ = make_getattr(
    __name__,
    {
        ".runtime.autotuner": "Config autotune heuristics",
        ".runtime.errors": "InterpreterError OutOfResources",
        ".runtime._allocation": "set_allocator",
        ".compiler": "CompilationError compile",
        ".errors": "TritonError",
        ".language.core": "must_use_result",
    },
)


def cdiv(x: Any, y: Any) -> Any:
    """`x / y` rounded up, for a positive `y`."""
    if type(x) is not int or type(y) is not int:
        x, y = language.core._unwrap_if_constexpr((x, y))
    return (x + y - 1) // y


def next_power_of_2(n: Any) -> Any:
    """The least power of two that is at least `n`, or 0 if `n` is not positive."""
    if type(n) is int:
        return 1 << (n - 1).bit_length() if n > 0 else 0
    # Tensors, and the symbolic integers of torch.compile, have only arithmetic.
    below = language.core._unwrap_if_constexpr(n) - 1
    for shift in (1, 2, 4, 8, 16, 32):
        below |= below >> shift
    return below + 1
