"""The examples' matmul and attention in Triton's language, with the tensor descriptors and the
warp specialisation that Triton needs to be at its best on Blackwell.
"""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, out, depth, ROLES: tl.constexpr):
    BM: tl.constexpr = out.block_shape[0]
    BN: tl.constexpr = out.block_shape[1]
    i, j = tl.program_id(0) * BM, tl.program_id(1) * BN
    acc = tl.zeros((BM, BN), tl.float32)
    for k in tl.range(0, depth, a.block_shape[1], warp_specialize=ROLES):
        acc = tl.dot(a.load([i, k]), b.load([k, j]), acc)
    out.store([i, j], acc.to(out.dtype))


@triton.jit
def attention(q, k, v, out, length, scale, ROLES: tl.constexpr):
    BM: tl.constexpr = q.block_shape[0]
    D: tl.constexpr = q.block_shape[1]
    top = tl.program_id(1) * length
    i = top + tl.program_id(0) * BM
    queries = q.load([i, 0])
    peak = tl.full((BM,), -float("inf"), tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for j in tl.range(0, length, k.block_shape[0], warp_specialize=ROLES):
        scores = tl.dot(queries, k.load([top + j, 0]).T) * (scale * 1.4426950408889634)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        acc = tl.dot(weights.to(v.dtype), v.load([top + j, 0]), acc * decay[:, None])
        peak = new_peak
    out.store([i, 0], tl.div_rn(acc, mass[:, None]).to(out.dtype))
