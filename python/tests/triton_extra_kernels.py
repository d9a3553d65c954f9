"""Triton kernels for what the reference kernels leave out: descriptors, narrow types and scales."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, out, depth, FLIP_A: tl.constexpr, FLIP_B: tl.constexpr, ROLES: tl.constexpr):
    """A flipped operand is stored transposed."""
    BM: tl.constexpr = out.block_shape[0]
    BN: tl.constexpr = out.block_shape[1]
    BK: tl.constexpr = a.block_shape[0 if FLIP_A else 1]
    i, j = tl.program_id(0) * BM, tl.program_id(1) * BN
    acc = tl.zeros((BM, BN), out.dtype)
    for k in tl.range(0, depth, BK, warp_specialize=ROLES):
        left = a.load([k, i]).T if FLIP_A else a.load([i, k])
        right = b.load([j, k]).T if FLIP_B else b.load([k, j])
        acc = tl.dot(left, right, acc, out_dtype=out.dtype)
    out.store([i, j], acc)


@triton.jit
def attention(q, k, v, out, length, scale, ROLES: tl.constexpr):
    BM: tl.constexpr = q.block_shape[1]
    BN: tl.constexpr = k.block_shape[1]
    D: tl.constexpr = q.block_shape[2]
    head, i = tl.program_id(1), tl.program_id(0) * BM
    queries = q.load([head, i, 0]).reshape(BM, D)
    peak = tl.full((BM, 1), -float("inf"), tl.float32)
    mass = tl.zeros((BM, 1), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for j in tl.range(0, length, BN, warp_specialize=ROLES):
        scores = tl.dot(queries, k.load([head, j, 0]).reshape(BN, D).T) * scale
        new_peak = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        weights, decay = tl.exp(scores - new_peak), tl.exp(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1, keep_dims=True)
        acc = tl.dot(weights.to(v.dtype), v.load([head, j, 0]).reshape(BN, D), acc * decay)
        peak = new_peak
    out.store([head, i, 0], (acc / mass).to(out.dtype).reshape(1, BM, D))


@triton.jit
def product(a, b, out, K: tl.constexpr):
    """out = a @ b.T, for operands of 64 x K."""
    i = tl.arange(0, 64)
    at = i[:, None] * K + tl.arange(0, K)[None, :]
    tl.store(out + i[:, None] * 64 + i[None, :], tl.dot(tl.load(a + at), tl.load(b + at).T))


@triton.jit
def scaled(a, b, a_scales, b_scales, out, depth, FORMAT: tl.constexpr, BLOCK: tl.constexpr):
    """out = a @ b.T, for 128 rows of each, with a scale for each BLOCK elements of a row."""
    PACKED: tl.constexpr = 2 if FORMAT == "e2m1" else 1
    i = tl.arange(0, 128)[:, None]
    acc = tl.zeros((128, 128), tl.float32)
    for k in range(0, depth, 128):
        at = (i * depth + k) // PACKED + tl.arange(0, 128 // PACKED)
        blocks = (i * depth + k) // BLOCK + tl.arange(0, 128 // BLOCK)
        left, right = tl.load(a_scales + blocks), tl.load(b_scales + blocks)
        acc = tl.dot_scaled(tl.load(a + at), left, FORMAT, tl.load(b + at).T, right, FORMAT, acc)
    tl.store(out + i * 128 + i.T, acc)
