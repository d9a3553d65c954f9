"""Runs kernels as compiled for each CPU target that this machine can execute."""

import ctypes
import tempfile
from pathlib import Path

import numpy as np
import pytest

import tilec as ct

ARENA_ALIGNMENT = 64


class Host:
    target = "cpu"

    def launch(self, grid, kernel, args):
        ct.launch(None, grid, kernel, args)


class SharedObject:
    """Calls the entry as docs/cpu.md describes it. Run-time scalars must be integers."""

    simulated = False

    def __init__(self, target):
        self.name = self.target = target

    def launch(self, grid, kernel, args):
        compiled = ct.compile(kernel, args, self.target)
        # The entry takes no constants, and in these tests they come last.
        slots = np.array([word for arg in args for word in flatten(arg)], np.int64)
        extents = np.array([*grid, 1, 1][:3], np.int32)

        # All ones is a NaN, so a read of what was never written shows in the result.
        memory = np.full(compiled.shared_bytes + 2 * ARENA_ALIGNMENT, 0xFF, np.uint8)
        arena = memory[-memory.ctypes.data % ARENA_ALIGNMENT :]

        # The loader knows a library by its path, so each needs a new one.
        with tempfile.NamedTemporaryFile(suffix=".so") as file:
            Path(file.name).write_bytes(compiled.binary)
            entry = ctypes.CDLL(file.name)[compiled.entry]
        entry.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_int64] * 2
        entry(slots.ctypes, arena.ctypes, extents.ctypes, 0, extents.prod())
        assert (arena[compiled.shared_bytes :] == 0xFF).all()


def flatten(arg):
    if not isinstance(arg, np.ndarray):
        return [arg]
    return [arg.ctypes.data, *arg.shape, *(stride // arg.itemsize for stride in arg.strides)]


# AVX-512 has code of its own, so a machine that has it also runs the code for AVX2.
OTHERS = []
if "avx512f" in Path("/proc/cpuinfo").read_text().split():
    OTHERS.append(SharedObject("x86-64-v3"))
PROCESSORS = [Host(), *OTHERS]

on_each_processor = pytest.mark.parametrize("processor", PROCESSORS, ids=lambda p: p.target)
