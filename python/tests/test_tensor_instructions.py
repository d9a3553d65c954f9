"""Each type of product reaches the matrix instructions of each GPU, and gives exact results."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz

import tilec as ct

pytestmark = pytest.mark.products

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
    "e4m3fnuz": (float8_e4m3fnuz, float8_e4m3fnuz, np.float32, ()),
    "e5m2fnuz": (float8_e5m2fnuz, float8_e5m2fnuz, np.float16, ()),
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
    is_converted = types in ("tfloat32", "e4m3fnuz", "e5m2fnuz")
    is_converted |= target == "sm_80" and types in ("e4m3", "e5m2")
    if target in NVIDIA and not is_converted:
        assert counters.async_copies + counters.tensor_copies > 0


@ct.kernel
def multiply_deep(a, b, out, SIDE: Int, FAST: ct.Constant[bool]):
    acc = ct.load(out, (0, 0), (SIDE, SIDE))
    for k in range(a.shape[1] // 128):
        left, right = ct.load(a, (0, k), (SIDE, 128)), ct.load(b, (k, 0), (128, SIDE))
        acc = ct.mma(left, right, acc, use_fast_acc=FAST)
    ct.store(out, (0, 0), acc)


@on(
    "types, side, instruction",
    [
        ("float16", 64, "v_mfma_f32_32x32x16_f16"),
        ("float16", 32, "v_mfma_f32_16x16x32_f16"),
        ("bfloat16", 64, "v_mfma_f32_32x32x16_bf16"),
        ("int8", 64, "v_mfma_i32_32x32x32_i8"),
        ("int8", 32, "v_mfma_i32_16x16x64_i8"),
        ("e4m3", 64, "v_mfma_f32_32x32x64_f8f6f4"),
        ("e5m2", 32, "v_mfma_f32_16x16x128_f8f6f4"),
    ],
)
def test_gfx950_multiplies_at_double_rate(types, side, instruction):
    a, b = np.random.default_rng(0).integers(-3, 4, (2, side, 256))
    dtype, out = TYPES[types][0], np.zeros((side, side), np.int32 if types == "int8" else "f")
    args = (a.astype(dtype), b.T.astype(dtype), out, side, False)
    assert instruction in ct.compile(multiply_deep, args, "gfx950").asm
    with ct.simulate("gfx950"):
        ct.launch(None, (1,), multiply_deep, args)
    np.testing.assert_array_equal(out, a @ b.T)


@on("types, name", [("e4m3fnuz", "fp8_fp8"), ("e5m2fnuz", "bf8_bf8")])
def test_only_gfx942_multiplies_fnuz_floats_as_they_are(types, name):
    args = check(lambda *launch: ct.launch(None, *launch), types, 64, 64, "F")
    assert f"v_mfma_f32_32x32x16_{name}" in ct.compile(multiply, args, "gfx942").asm
    assert name not in ct.compile(multiply, args, "gfx950").asm


@on("target", ["sm_89", "sm_90", "sm_120", "gfx950"])
@on("is_fast", [False, True])
def test_only_fast_sums_of_8_bit_floats_lose_bits(target, is_fast):
    """An instruction adds 32, which is less than the 13th bit of 2^20."""
    a, out = np.ones((64, 256), float8_e4m3fn), np.full((64, 64), 2**20, np.float32)
    with ct.simulate(target):
        ct.launch(None, (1,), multiply_deep, (a, a.T, out, 64, is_fast))
    is_lost = is_fast and target in ("sm_89", "sm_90")
    assert (out == 2**20 + (0 if is_lost else 256)).all()
