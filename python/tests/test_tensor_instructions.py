"""Each type of product reaches the matrix instructions of each GPU, and gives exact results."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

import tilec as ct

Int = ct.Constant[int]
CDNA = ("gfx90a", "gfx942", "gfx950")
RDNA = ("gfx1100", "gfx1201")
NVIDIA = ("sm_80", "sm_89", "sm_90", "sm_120")

# The two operands' arrays and the accumulator, and the targets that have no instruction for them.
TYPES = {
    "float16": (np.float16, np.float16, np.float32, ()),
    "float16 sums": (np.float16, np.float16, np.float16, ()),
    "bfloat16": (bfloat16, bfloat16, np.float32, ()),
    "tfloat32": (np.float32, np.float32, np.float32, RDNA),
    "float32": (np.float32, np.float32, np.float32, NVIDIA + RDNA),
    "e4m3": (float8_e4m3fn, float8_e4m3fn, np.float32, ()),
    "e5m2": (float8_e5m2, float8_e5m2, np.float16, ()),
    "int8": (np.int8, np.int8, np.int32, ()),
    "uint8": (np.uint8, np.int8, np.int32, CDNA),
}

on = pytest.mark.parametrize


@ct.kernel
def multiply(a, b, out, M: Int, N: Int, TF32: ct.Constant[bool]):
    acc = ct.zeros((M, N), out.dtype)
    for k in range(a.shape[1] // 32):
        left, right = ct.load(a, (0, k), (M, 32)), ct.load(b, (k, 0), (32, N))
        if TF32:
            left, right = left.astype(ct.tfloat32), right.astype(ct.tfloat32)
        acc = ct.mma(left, right, acc)
    ct.store(out, (0, 0), acc)


def check(launch, types, m, n, order):
    """Returns the arguments."""
    left, right, sums, _ = TYPES[types]
    random = np.random.default_rng(0)
    a, b = random.integers(-3, 4, (m, 96)).astype(left), random.integers(-3, 4, (96, n))
    out = np.zeros((m, n), sums)
    args = (a, b.astype(right, order=order), out, m, n, types == "tfloat32")
    launch((1,), multiply, args)
    np.testing.assert_array_equal(out, a.astype(np.int64) @ b)
    return args


@on("types", TYPES)
@on("m, n, order", [(16, 16, "C"), (64, 32, "C"), (128, 64, "F")])
def test_results(device, types, m, n, order):
    check(device.launch, types, m, n, order)


@on("target", NVIDIA + CDNA + RDNA)
@on("types", TYPES)
def test_instructions(types, target):
    with ct.simulate(target) as counters:
        check(lambda *launch: ct.launch(None, *launch), types, 64, 64, "F")
    assert (counters.tensor_instructions > 0) == (target not in TYPES[types][3])
    # An operand that is converted on its way passes through registers.
    is_converted = types == "tfloat32" or (target == "sm_80" and types in ("e4m3", "e5m2"))
    if target in NVIDIA and not is_converted:
        assert counters.async_copies + counters.tensor_copies > 0
