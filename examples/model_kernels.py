"""Kernels of a transformer's training step, beyond the five in kernels.py."""

import math

import tilec as ct

Int = ct.Constant[int]
LOG2_E = math.log2(math.e)
ZERO = ct.PaddingMode.ZERO


@ct.kernel
def causal_attention(q, k, v, out, scale: float, BM: Int, BN: Int, D: Int):
    """Attention in which a query sees no later key. The longest rows go first."""
    i, head = ct.num_blocks(0) - 1 - ct.bid(0), ct.bid(1)
    queries = ct.load(q, (head, i, 0), (1, BM, D), padding_mode=ZERO).reshape((BM, D))
    lead = i * BM + ct.arange(BM, dtype=ct.int32)[:, None] - ct.arange(BN, dtype=ct.int32)[None, :]
    peak = ct.full((BM, 1), -math.inf, ct.float32)
    mass = ct.zeros((BM, 1), ct.float32)
    acc = ct.zeros((BM, D), ct.float32)
    for j in range(ct.cdiv((i + 1) * BM, BN)):
        keys = ct.load(k, (head, j, 0), (1, BN, D), padding_mode=ZERO).reshape((BN, D))
        values = ct.load(v, (head, j, 0), (1, BN, D), padding_mode=ZERO).reshape((BN, D))
        scores = ct.mma(queries, ct.transpose(keys), ct.zeros((BM, BN), ct.float32))
        if (j + 1) * BN > i * BM:
            scores = ct.where(lead >= j * BN, scores, -math.inf)
        new_peak = ct.maximum(peak, ct.max(scores, axis=1, keepdims=True) * (scale * LOG2_E))
        weights = ct.exp2(scores * (scale * LOG2_E) - new_peak, flush_to_zero=True)
        decay = ct.exp2(peak - new_peak, flush_to_zero=True)
        mass = mass * decay + ct.sum(weights, axis=1, keepdims=True)
        acc = ct.mma(weights.astype(v.dtype), values, acc * decay)
        peak = new_peak
    ct.store(out, (head, i, 0), (acc / mass).reshape((1, BM, D)).astype(out.dtype))


@ct.kernel
def persistent_matmul(a, b, out, BM: Int, BN: Int, BK: Int, GROUP: Int):
    """out = a @ b. Each block takes many tiles, going down GROUP rows of them at a time."""
    rows, cols = ct.cdiv(out.shape[0], BM), ct.cdiv(out.shape[1], BN)
    for tile in range(ct.bid(0), rows * cols, ct.num_blocks(0)):
        top, place = tile // (GROUP * cols) * GROUP, tile % (GROUP * cols)
        height = min(rows - top, GROUP)
        i, j = top + place % height, place // height
        acc = ct.zeros((BM, BN), ct.float32)
        for k in range(ct.cdiv(a.shape[1], BK)):
            left = ct.load(a, (i, k), (BM, BK), padding_mode=ZERO)
            acc = ct.mma(left, ct.load(b, (k, j), (BK, BN), padding_mode=ZERO), acc)
        ct.store(out, (i, j), acc.astype(out.dtype))


def load_row(x, row, COLS):
    return ct.load(x, (row, 0), (1, COLS), padding_mode=ZERO).reshape((COLS,)).astype(ct.float32)


def load_vector(x, COLS):
    return ct.load(x, (0,), (COLS,), padding_mode=ZERO).astype(ct.float32)


@ct.kernel
def layer_norm(x, weight, bias, means, scales, out, eps: float, COLS: Int):
    """Normalises each row, and keeps its mean and the reciprocal of its deviation."""
    row, cols = ct.bid(0), x.shape[1]
    t = load_row(x, row, COLS)
    mean = ct.sum(t) / cols
    centred = ct.where(ct.arange(COLS, dtype=ct.int32) < cols, t - mean, 0.0)
    scale = ct.rsqrt(ct.sum(centred * centred) / cols + eps)
    result = centred * scale * load_vector(weight, COLS) + load_vector(bias, COLS)
    ct.store(means, (row,), mean)
    ct.store(scales, (row,), scale)
    ct.store(out, (row, 0), result[None, :].astype(out.dtype))


@ct.kernel
def layer_norm_backward(dy, x, weight, means, scales, dweight, dbias, dx, ROWS: Int, COLS: Int):
    """The gradients of ROWS rows. Those of the weight and the bias are added to their arrays."""
    first, cols = ct.bid(0) * ROWS, x.shape[1]
    w = load_vector(weight, COLS)
    weight_sum, bias_sum = ct.zeros((COLS,), ct.float32), ct.zeros((COLS,), ct.float32)
    for row in range(first, min(first + ROWS, x.shape[0])):
        g, scale = load_row(dy, row, COLS), ct.load(scales, (row,), ())
        normal = (load_row(x, row, COLS) - ct.load(means, (row,), ())) * scale
        weighted = g * w
        along, mean = ct.sum(weighted * normal) / cols, ct.sum(weighted) / cols
        result = (weighted - normal * along - mean) * scale
        ct.store(dx, (row, 0), result[None, :].astype(dx.dtype))
        weight_sum += g * normal
        bias_sum += g
    col = ct.arange(COLS, dtype=ct.int32)
    ct.atomic_add(dweight, col, weight_sum, memory_order=ct.MemoryOrder.RELAXED)
    ct.atomic_add(dbias, col, bias_sum, memory_order=ct.MemoryOrder.RELAXED)


@ct.kernel
def rotary(x, cos, sin, out, HEADS: Int, HALF: Int):
    """Turns each pair (d, d + HALF) of a token's heads by that token's angle for d."""
    token = ct.bid(0)
    c = ct.load(cos, (token, 0), (1, HALF)).astype(ct.float32)
    s = ct.load(sin, (token, 0), (1, HALF)).astype(ct.float32)
    low = ct.load(x, (token, 0, 0), (1, HEADS, HALF)).astype(ct.float32)
    high = ct.load(x, (token, 0, 1), (1, HEADS, HALF)).astype(ct.float32)
    ct.store(out, (token, 0, 0), (low * c - high * s).astype(out.dtype))
    ct.store(out, (token, 0, 1), (high * c + low * s).astype(out.dtype))


@ct.kernel
def cross_entropy(logits, labels, losses, BLOCK: Int):
    """Each row's loss, in one pass over BLOCK classes at a time."""
    row = ct.bid(0)
    peak, mass = ct.full((), -math.inf, ct.float32), ct.zeros((), ct.float32)
    for j in range(ct.cdiv(logits.shape[1], BLOCK)):
        t = ct.load(logits, (row, j), (1, BLOCK), padding_mode=ct.PaddingMode.NEG_INF)
        t = t.astype(ct.float32)
        new_peak = ct.maximum(peak, ct.max(t))
        mass = mass * ct.exp(peak - new_peak) + ct.sum(ct.exp(t - new_peak))
        peak = new_peak
    chosen = ct.load(logits, (row, ct.load(labels, (row,), ())), ()).astype(ct.float32)
    ct.store(losses, (row,), peak + ct.log(mass) - chosen)
