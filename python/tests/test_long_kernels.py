"""A long kernel becomes many functions or blocks, so that its compile time stays in proportion."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct


@ct.kernel
def long_walk(x, out, turns, stop):
    t = ct.load(x, 0, 16)
    count = 0
    for _ in range(turns):
        for i in ct.static_iter(range(80)):
            t = t + ct.load(x, i % 4, 16)
            count = count + 1 if count < 100 else count
            if count > i:
                ct.store(out, i, t + count)
            ct.assert_(count != stop, "stopped")


def test_long_kernel_is_split_into_functions():
    signature = "int32[::1], int32[::1], int32, int32"
    assert ct.compile(long_walk, signature, "x86-64-v3").asm.count("@function") > 8


@pytest.mark.parametrize("stop", [-1, 50])
def test_long_kernel_carries_values_and_stops_between_functions(stop):
    x, out = np.arange(64, dtype=np.int32).reshape(4, 16), np.zeros((80, 16), np.int32)
    t, expected = x[0].copy(), out.copy()
    for step in range(160 if stop < 0 else stop):
        t += x[step % 4]
        expected[step % 80] = t + min(step + 1, 100)
    with pytest.raises(ct.TileDeviceError) if stop > 0 else contextlib.nullcontext():
        ct.launch(None, (1,), long_walk, (x.ravel(), out.ravel(), 2, stop))
    assert_array_equal(out, expected)


@ct.kernel
def long_line(x, out):
    t = ct.zeros((1024,), ct.float32)
    for i in ct.static_iter(range(400)):
        t = ct.maximum(t * 0.5, ct.load(x, i, 1024).astype(ct.float32))
        ct.store(out, i, t.astype(out.dtype))


def test_a_long_line_of_code_carries_values_between_blocks(device):
    x = np.random.default_rng(0).standard_normal((400, 1024)).astype(np.float16)
    t, out, expected = np.zeros(1024, np.float32), np.empty_like(x), np.empty_like(x)
    for i, row in enumerate(x):
        expected[i] = t = np.maximum(t * 0.5, row)
    device.launch((1,), long_line, (x.ravel(), out.ravel()))
    assert_array_equal(out, expected)


@pytest.mark.parametrize("target", ["sm_80", "gfx942"])
def test_a_long_line_of_gpu_code_is_split_into_blocks(target):
    ir = ct.compile(long_line, "float16[::1]@16, float16[::1]@16", target).llvm_ir
    assert max(block.count("\n") for block in ir.split("\n\n")) < 5000
