"""A product is rounded one way wherever it is used, and only tilec decides which."""

import re

import numpy as np
import pytest

import tilec as ct


@ct.kernel
def one_pass(x, out, scale):
    s = ct.load(x, (ct.bid(0), 0), (1, 64)) * scale
    e = ct.exp(s - ct.max(s))
    ct.store(out, (ct.bid(0), 0), e / ct.sum(e))


@ct.kernel
def scaled_peak(x, out, scale):
    t = ct.load(x, (ct.bid(0), 0), (1, 64))
    e = ct.exp(t * scale - ct.max(t) * scale)
    ct.store(out, (ct.bid(0), 0), e / ct.sum(e))


@ct.kernel
def three_passes(x, out, scale):
    row, peak, mass = ct.bid(0), -np.inf, 0.0
    for j in range(x.shape[1] // 16):
        peak = ct.maximum(peak, ct.max(ct.load(x, (row, j), (1, 16)) * scale))
    for j in range(x.shape[1] // 16):
        mass += ct.sum(ct.exp(ct.load(x, (row, j), (1, 16)) * scale - peak))
    for j in range(x.shape[1] // 16):
        ct.store(out, (row, j), ct.exp(ct.load(x, (row, j), (1, 16)) * scale - peak) / mass)


@pytest.mark.parametrize("kernel", [one_pass, scaled_peak, three_passes], ids=lambda k: k.__name__)
def test_a_softmax_of_large_scores_is_finite(device, kernel):
    x = (np.random.default_rng(0).normal(size=(8, 64)) * 1e11).astype(np.float32)
    x[0], x[1] = -1e30, np.finfo(np.float32).min
    out = np.zeros_like(x)
    device.launch((8,), kernel, (x, out, 128**-0.5))
    s = x * np.float32(128**-0.5)
    e = np.exp(s - s.max(1, keepdims=True))
    np.testing.assert_allclose(out, e / e.sum(1, keepdims=True), atol=1e-6)


@ct.kernel
def scaled_scores(q, k, out, scale):
    qk = ct.mma(
        ct.load(q, (0, 0), (64, 16)), ct.load(k, (0, 0), (16, 64)), ct.zeros((64, 64), ct.float32)
    )
    ct.store(out, (0, 0), ct.exp2(qk * scale - ct.max(qk, 1, keepdims=True) * scale))


def test_the_largest_score_of_a_matrix_product_has_the_weight_one(device):
    q, k = (np.random.default_rng(0).normal(size=(2, 64, 16)) * 1.5e4).astype(np.float16)
    out = np.zeros((64, 64), np.float32)
    device.launch((1,), scaled_scores, (q, k.T, out, 1.3))
    np.testing.assert_array_equal(out.max(1), 1)


@ct.kernel
def multiply_add(a, b, c, out):
    ct.store(out, 0, ct.load(a, 0, 256) * ct.load(b, 0, 256) + ct.load(c, 0, 256))


@ct.kernel
def multiply_add_and_keep(a, b, c, out):
    product = ct.load(a, 0, 256) * ct.load(b, 0, 256)
    ct.store(out, 0, product + ct.load(c, 0, 256))
    ct.store(a, 0, product)


def test_only_a_product_with_one_use_is_fused(device):
    a, b = np.random.default_rng(0).normal(size=(2, 256)).astype(np.float32)
    c, out = -(a * b), np.zeros_like(a)
    device.launch((1,), multiply_add, (a, b, c, out))
    np.testing.assert_array_equal(out, a.astype(np.float64) * b + c)
    device.launch((1,), multiply_add_and_keep, (a, b, c, out))
    assert not out.any()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("target", ["x86-64-v3", "aarch64", "sm_80", "sm_90", "gfx942", "gfx1100"])
def test_no_later_tool_can_fuse(target, dtype):
    compiled = ct.compile(multiply_add_and_keep, ", ".join([f"{dtype}[::1]@16"] * 4), target)
    assert " contract " not in compiled.llvm_ir
    assert not re.search(r"\b(vfmadd|fmla|fma\.|v_(pk_)?(fma|mad|mac)\w*_f\d)", compiled.asm)
    # ptxas may fuse only what names no rounding.
    assert not re.search(r"\b(mul|add|sub)(\.ftz)?\.b?f\d", compiled.asm)
