"""The places where a test's kernels run, behind one call that takes NumPy arrays."""

import ctypes
import dataclasses
import functools
import importlib.util
import os

import numpy as np
import pytest
from numpy.lib.array_utils import byte_bounds

import tilec as ct

SIMULATED = ("sm_80", "sm_90", "gfx942")
# They differ in little but their products, so by default only tests marked `products` use them.
BLACKWELL = ("sm_100", "sm_120")
ALL = ("cpu", *SIMULATED, *BLACKWELL, "gpu")

# The sanitizer doubles the time of these tests, so only `make test-long` has it.
SANITIZES = "SANITIZE_TESTS" in os.environ

# The device's allocator aligns to this, so a copy can keep its address modulo it.
ALIGNMENT = 256


class Device:
    """`cpu`, a simulated target such as `sm_80`, or `gpu` for this machine's real one."""

    def __init__(self, name):
        self.name = name
        self.simulated = name not in ("cpu", "gpu")

    def launch(self, grid, kernel, args):
        """Runs `kernel` to completion; its writes are then in the NumPy arrays of `args`."""
        if self.name == "gpu":
            launch_on_gpu(grid, kernel, args)
        elif self.simulated:
            with ct.simulate(self.name, sanitize=SANITIZES):
                ct.launch(None, grid, kernel, args)
        else:
            ct.launch(None, grid, kernel, args)


@functools.cache
def has_gpu():
    if importlib.util.find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


def gpu_has_faulted():
    """After a fault, every later use of the GPU by the same process fails."""
    import torch

    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def owner(array):
    """The array that holds the memory of a view."""
    base = array
    while (base := getattr(base, "base", None)) is not None:
        if isinstance(base, np.ndarray):
            array = base
    return array


class Mirror:
    """A device copy of all of one host allocation, so views keep their surroundings and aliases."""

    def __init__(self, array):
        import torch

        low, high = byte_bounds(array)
        self.start = low - low % ALIGNMENT
        self.host = torch.from_numpy(
            np.frombuffer((ctypes.c_uint8 * (high - low)).from_address(low), np.uint8)
        )
        words = -(-(high - self.start) // 8)
        self.memory = torch.empty(8 * words, dtype=torch.uint8, device="cuda")
        self.copy = self.memory[low - self.start : high - self.start]
        self.copy.copy_(self.host)

    def view(self, array):
        import torch

        if min(array.strides, default=0) < 0:
            pytest.skip("a PyTorch tensor cannot have a negative stride")
        strides = [stride // array.itemsize for stride in array.strides]
        offset = (array.ctypes.data - self.start) // array.itemsize
        elements = self.memory.view(getattr(torch, array.dtype.name))
        return elements.as_strided(array.shape, strides, offset)

    def download(self):
        self.host.copy_(self.copy)


def launch_on_gpu(grid, kernel, args):
    import torch

    mirrors = {}

    def on_device(arg):
        if isinstance(arg, tuple | list):
            return type(arg)(map(on_device, arg))
        if dataclasses.is_dataclass(arg):
            return type(arg)(*map(on_device, vars(arg).values()))
        if not isinstance(arg, np.ndarray):
            return arg
        whole = owner(arg)
        if id(whole) not in mirrors:
            mirrors[id(whole)] = Mirror(whole)
        return mirrors[id(whole)].view(arg)

    tensors = tuple(map(on_device, args))
    ct.launch(torch.cuda.current_stream(), grid, kernel, tensors)
    torch.cuda.synchronize()
    for mirror in mirrors.values():
        mirror.download()
