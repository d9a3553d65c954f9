"""Block-scaled products, which some chips have instructions for. All values are exact."""

import re

import numpy as np
import pytest
from ml_dtypes import float4_e2m1fn, float8_e4m3fn, float8_e5m2, float8_e8m0fnu

import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from pipelines import Int, integers, nans, remarks

on = pytest.mark.parametrize

DEPTH = 1024
# The elements, their scales, and how many share one.
FORMATS = {
    "mxfp8": (float8_e4m3fn, float8_e8m0fnu, 32),
    "mxbf8": (float8_e5m2, float8_e8m0fnu, 32),
    "mxfp4": (float4_e2m1fn, float8_e8m0fnu, 32),
    "nvfp4": (float4_e2m1fn, float8_e4m3fn, 16),
}
INSTRUCTIONS = {
    **dict.fromkeys(["sm_100", "sm_103"], r"tcgen05\.mma\S*block_scale"),
    **dict.fromkeys(["sm_120", "sm_121"], r"mma\.sync\S*block_scale"),
    "gfx950": "v_mfma_scale",
}
TARGETS = ["cpu", "sm_90", *INSTRUCTIONS]


def make_operand(name, rows, seed):
    """The array as it is stored, its scales, and what the two stand for."""
    element, scale, block = FORMATS[name]
    values = integers(rows, DEPTH, seed=seed, dtype=np.float32)
    scales = 2.0 ** integers(rows, DEPTH // block, seed=seed, dtype=np.float32)
    stored = values.astype(element)
    if element is float4_e2m1fn:
        stored = stored.view(np.uint8)[:, ::2] | stored.view(np.uint8)[:, 1::2] << 4
    return stored, scales.astype(scale), values * scales.repeat(block, 1)


def load_operand(array, k, rows, depth):
    if array.dtype != ct.uint8:
        return ct.load(array, (0, k), (rows, depth))
    packed = ct.load(array, (0, k), (rows, depth // 2)).reshape((rows * depth // 2,))
    return ct.unpack_from_bytes(packed, ct.float4_e2m1fn).reshape((rows, depth))


@ct.kernel
def scaled(a, a_scales, b, b_scales, out, BLOCK: Int, M: Int, N: Int, K: Int):
    acc = ct.zeros((M, N), ct.float32)
    for k in range(DEPTH // K):
        left = ct.load(a_scales, (0, k), (M, K // BLOCK))
        right = ct.load(b_scales, (0, k), (N, K // BLOCK)).transpose()
        acc = ct.mma_scaled(
            load_operand(a, k, M, K), left, load_operand(b, k, N, K).transpose(), right, acc
        )
    ct.store(out, (0, 0), acc)


def run(name, target, tiles):
    (*left, a), (*right, b) = make_operand(name, tiles[0], 1), make_operand(name, tiles[1], 2)
    args = *left, *right, nans(*tiles[:2]), FORMATS[name][2], *tiles
    with ct.simulate(target):
        ct.launch(None, (1,), scaled, args)
    np.testing.assert_array_equal(args[4], a @ b.T)
    return args


def check_instruction(name, target, code):
    if target in INSTRUCTIONS and (name, target) != ("nvfp4", "gfx950"):
        assert re.search(INSTRUCTIONS[target], code)


@on("target", TARGETS)
@on("name", FORMATS)
def test_mma_scaled(name, target):
    args = run(name, target, (128, 128, 128))
    check_instruction(name, target, ct.compile(scaled, args, target).asm)


@on("target", ["sm_100", "sm_120", "gfx950"])
@on("tiles", [(128, 256, 256), (256, 128, 128), (128, 128, 512), (32, 16, 64)], ids=str)
@on("name", ["mxfp8", "nvfp4"])
def test_other_tiles(name, tiles, target):
    run(name, target, tiles)


def test_small_tiles_say_why_they_are_widened():
    assert "widens its operands" in remarks(scaled, run("mxfp8", "sm_100", (32, 16, 64)), "sm_100")


@on("target", ["cpu", "sm_90", "sm_100", "sm_120"])
def test_a_scale_has_no_sign(target):
    (a, a_scales, x), (*right, y) = make_operand("nvfp4", 128, 1), make_operand("nvfp4", 128, 2)
    out = nans(128, 128)
    with ct.simulate(target):
        ct.launch(None, (1,), scaled, (a, -a_scales, *right, out, 16, 128, 128, 128))
    np.testing.assert_array_equal(out, x @ y.T)


@triton.jit
def dot_scaled(a, a_scales, b, b_scales, out, depth, FORMAT: tl.constexpr, BLOCK: tl.constexpr):
    PACKED: tl.constexpr = 2 if FORMAT == "e2m1" else 1
    i = tl.arange(0, 128)[:, None]
    acc = tl.zeros((128, 128), tl.float32)
    for k in range(depth // 128):
        at = i * (depth // PACKED) + k * (128 // PACKED) + tl.arange(0, 128 // PACKED)
        blocks = i * (depth // BLOCK) + k * (128 // BLOCK) + tl.arange(0, 128 // BLOCK)
        left, right = tl.load(a_scales + blocks), tl.load(b_scales + blocks)
        acc = tl.dot_scaled(tl.load(a + at), left, FORMAT, tl.load(b + at).T, right, FORMAT, acc)
    tl.store(out + i * 128 + i.T, acc)


@on("target", ["sm_100", "sm_120", "gfx950"])
@on("name", FORMATS)
def test_dot_scaled(name, target):
    (a, a_scales, x), (b, b_scales, y) = make_operand(name, 128, 1), make_operand(name, 128, 2)
    if name != "nvfp4":
        a_scales, b_scales = a_scales.view(np.uint8), b_scales.view(np.uint8)
    out, form = nans(128, 128), {"mxfp8": "e4m3", "mxbf8": "e5m2"}.get(name, "e2m1")
    with ct.simulate(target):
        compiled = dot_scaled[(1,)](a, a_scales, b, b_scales, out, DEPTH, form, FORMATS[name][2])
    np.testing.assert_array_equal(out, x @ y.T)
    check_instruction(name, target, compiled.asm["amdgcn" if target == "gfx950" else "ptx"])
