"""Kernels, their tuning, and the device."""

from .._lazy import make_getattr

__getattr__ = make_getattr(
    __name__,
    {
        ".autotuner": "Autotuner Config Heuristics autotune heuristics",
        ".errors": "InterpreterError OutOfResources",
        ".jit": "JITFunction KernelInterface MockTensor TensorWrapper reinterpret",
    },
)
