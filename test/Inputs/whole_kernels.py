"""Kernels whose IR the tests follow through every stage."""

import math

import tilec as ct

Int = ct.Constant[int]
LOG2_E = math.log2(math.e)


@ct.kernel
def rms_norm(x, weight, out, eps: float, COLS: Int):
    """Each row over its root mean square, times weight, in the common gather style."""
    row, col = ct.bid(0), ct.arange(COLS, dtype=ct.int32)
    t = ct.gather(x, (row, col)).astype(ct.float32)
    w = ct.gather(weight, col).astype(ct.float32)
    scale = ct.rsqrt(ct.sum(t * t) / x.shape[1] + eps)
    ct.scatter(out, (row, col), (t * scale * w).astype(out.dtype))


@ct.kernel
def matmul(a, b, out, BM: Int, BN: Int, BK: Int):
    """out = a @ b, one output tile a block."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((BM, BN), ct.float32)
    for k in range(ct.cdiv(a.shape[1], BK)):
        left = ct.load(a, (i, k), (BM, BK), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(b, (k, j), (BK, BN), padding_mode=ct.PaddingMode.ZERO)
        acc = ct.mma(left, right, acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def attention(q, k, v, out, scale: float, BM: Int, BN: Int, D: Int):
    """softmax(scale * q @ k.T) @ v over (heads, length, D); BN divides the length."""
    i, head = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (head, i, 0), (1, BM, D)).reshape((BM, D))
    peak = ct.full((BM, 1), -math.inf, ct.float32)
    mass = ct.zeros((BM, 1), ct.float32)
    acc = ct.zeros((BM, D), ct.float32)
    for j in range(k.shape[1] // BN):
        keys = ct.load(k, (head, j, 0), (1, BN, D)).reshape((BN, D))
        values = ct.load(v, (head, j, 0), (1, BN, D)).reshape((BN, D))
        scores = ct.mma(queries, ct.transpose(keys), ct.zeros((BM, BN), ct.float32))
        scores = scores * (scale * LOG2_E)
        new_peak = ct.maximum(peak, ct.max(scores, axis=1, keepdims=True))
        weights = ct.exp2(scores - new_peak, flush_to_zero=True)
        decay = ct.exp2(peak - new_peak, flush_to_zero=True)
        mass = mass * decay + ct.sum(weights, axis=1, keepdims=True)
        acc = ct.mma(weights.astype(v.dtype), values, acc * decay)
        peak = new_peak
    ct.store(out, (head, i, 0), (acc / mass).reshape((1, BM, D)).astype(out.dtype))
