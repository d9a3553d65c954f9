"""Runs kernels as compiled for each CPU target that this machine can execute or emulate."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.array_utils import byte_bounds

import avx512
import devices
import tilec as ct

ARENA_ALIGNMENT = 64


class Host:
    target = "cpu"

    def launch(self, grid, kernel, args):
        ct.launch(None, grid, kernel, args)


class SharedObject:
    """Calls the entry as TileToCPU.h describes it. Run-time scalars must be integers."""

    simulated = False

    def __init__(self, target):
        self.name = self.target = target

    def build(self, compiled):
        return compiled.binary

    def launch(self, grid, kernel, args):
        compiled = ct.compile(kernel, args, self.target)
        # The entry takes no constants, and in these tests they come last.
        slots = np.array([word for arg in leaves(args) for word in flatten(arg)], np.int64)
        extents = np.array([*grid, 1, 1][:3], np.int32)

        # All ones is a NaN, so a read of what was never written shows in the result.
        memory = np.full(compiled.shared_bytes + 2 * ARENA_ALIGNMENT, 0xFF, np.uint8)
        arena = memory[-memory.ctypes.data % ARENA_ALIGNMENT :]

        # The loader knows a library by its path, so each needs a new one.
        with tempfile.NamedTemporaryFile(suffix=".so") as file:
            Path(file.name).write_bytes(self.build(compiled))
            entry = ctypes.CDLL(file.name)[compiled.entry]
        entry.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_int64] * 2 + [ctypes.c_void_p]
        entry(slots.ctypes, arena.ctypes, extents.ctypes, 0, extents.prod(), None)
        assert (arena[compiled.shared_bytes :] == 0xFF).all()


class Narrowed(SharedObject):
    """Runs the code for AVX-512 without it."""

    def build(self, compiled):
        return avx512.build_for_avx2(compiled.llvm_ir)


class Emulated(SharedObject):
    """Runs run_entry.c, by `command`, on a file that holds a copy of the arrays."""

    ADDRESS = 1 << 33

    def __init__(self, target, command):
        super().__init__(target)
        self.command = shlex.split(command)

    def launch(self, grid, kernel, args):
        compiled = ct.compile(kernel, args, self.target)
        memory = bytearray(24)

        def place(data, like=0):
            memory.extend(bytes((like - len(memory)) % ARENA_ALIGNMENT))
            memory.extend(data)
            return self.ADDRESS + len(memory) - len(data)

        args, copies, slots = leaves(args), {}, []
        for arg in args:
            words = flatten(arg)
            if isinstance(arg, np.ndarray):
                low, high = shared_bounds(arg, args)
                if (low, high) not in copies:
                    copies[low, high] = place(ctypes.string_at(low, high - low), low)
                words[0] += copies[low, high] - low
            slots += words
        extents = np.array([*grid, 1, 1][:3], np.int32)
        parts = (
            np.array(slots, np.int64).tobytes(),
            b"\xff" * compiled.shared_bytes,
            extents.tobytes(),
        )
        memory[:24] = np.array(list(map(place, parts)), np.int64).tobytes()

        with tempfile.TemporaryDirectory() as folder:
            library, file = Path(folder, "kernel.so"), Path(folder, "memory")
            library.write_bytes(compiled.binary)
            file.write_bytes(memory)
            subprocess.check_call([*self.command, library, compiled.entry, file, str(self.ADDRESS)])
            after = file.read_bytes()
        for (low, high), address in copies.items():
            ctypes.memmove(low, after[address - self.ADDRESS :], high - low)


def shared_bounds(array, args):
    """The bytes that `array` and the other views of its allocation span."""
    views = [
        x for x in args if isinstance(x, np.ndarray) and devices.owner(x) is devices.owner(array)
    ]
    lows, highs = zip(*map(byte_bounds, views), strict=True)
    return min(lows), max(highs)


def leaves(arg):
    return [leaf for item in arg for leaf in leaves(item)] if isinstance(arg, tuple) else [arg]


def flatten(arg):
    if not isinstance(arg, np.ndarray):
        return [] if arg is None else [arg]
    return [arg.ctypes.data, *arg.shape, *(stride // arg.itemsize for stride in arg.strides)]


# AVX-512 has code of its own, so a machine that has it also runs the code for AVX2.
OTHERS = []
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text().split()
if HAS_AVX512:
    OTHERS.append(SharedObject("x86-64-v3"))
# `make test-processors-long` adds the rest.
if "RUN_AARCH64" in os.environ:
    OTHERS += [Emulated(name, os.environ["RUN_AARCH64"]) for name in ("aarch64", "aarch64-dotprod")]
    OTHERS.append((SharedObject if HAS_AVX512 else Narrowed)("x86-64-v4"))
PROCESSORS = [Host(), *OTHERS]

on_each_processor = pytest.mark.parametrize("processor", PROCESSORS, ids=lambda p: p.target)
