"""Triton kernels for what the reference kernels leave out: tensor descriptors and 8-bit types."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, out, depth, FLIP_A: tl.constexpr, FLIP_B: tl.constexpr):
    """A flipped operand is stored transposed."""
    BM: tl.constexpr = out.block_shape[0]
    BN: tl.constexpr = out.block_shape[1]
    BK: tl.constexpr = a.block_shape[0 if FLIP_A else 1]
    i, j = tl.program_id(0) * BM, tl.program_id(1) * BN
    acc = tl.zeros((BM, BN), out.dtype)
    for k in range(0, depth, BK):
        left = a.load([k, i]).T if FLIP_A else a.load([i, k])
        right = b.load([j, k]).T if FLIP_B else b.load([k, j])
        acc = tl.dot(left, right, acc, out_dtype=out.dtype)
    out.store([i, j], acc)


@triton.jit
def attention(q, k, v, out, length, scale):
    BM: tl.constexpr = q.block_shape[1]
    BN: tl.constexpr = k.block_shape[1]
    D: tl.constexpr = q.block_shape[2]
    head, i = tl.program_id(1), tl.program_id(0) * BM
    queries = q.load([head, i, 0]).reshape(BM, D)
    peak = tl.full((BM, 1), -float("inf"), tl.float32)
    mass = tl.zeros((BM, 1), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for j in range(0, length, BN):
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
