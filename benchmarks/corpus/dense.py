"""Dense products, and the work that is fused into them. A weight is (outputs, inputs)."""

import numpy as np

import tilec as ct

from .cases import Data, Problem, case, wide, zeros
from .tiles import MASKED, ZERO, Int, grouped_order, span, tile


@ct.kernel(num_ctas=ct.ByTarget(sm_100=2), occupancy=1)
def persistent(x, w, bias, out, M: Int, N: Int, K: Int):
    """gelu(x @ w.T + bias). Each block takes many tiles."""
    rows, columns = ct.cdiv(out.shape[0], M), ct.cdiv(out.shape[1], N)
    for number in range(ct.bid(0), rows * columns, ct.num_blocks(0)):
        i, j = grouped_order(number, rows, columns)
        acc = ct.zeros((M, N), ct.float32)
        for k in range(ct.cdiv(x.shape[1], K)):
            weights = ct.load(w, (k, j), (K, N), order=(1, 0), padding_mode=ZERO)
            acc = ct.mma(tile(x, (i, k), (M, K)), weights, acc)
        acc += tile(bias, (j,), (N,)).astype(ct.float32)[None, :]
        inner = ct.tanh(0.79788 * (acc + 0.044715 * acc * acc * acc))
        ct.store(out, (i, j), (0.5 * acc * (1 + inner)).astype(out.dtype))


@case()
def persistent_gelu(new: Data) -> Problem:
    x, w, bias = new.normal(300, 208, scale=0.07), new.normal(240, 208), new.normal(240)
    out, y = zeros(300, 240), wide(x) @ wide(w).T + wide(bias)
    expected = 0.5 * y * (1 + np.tanh(0.79788 * (y + 0.044715 * y**3)))
    return Problem(persistent, (2,), (x, w, bias, out, 128, 256, 64), [(out, expected)])


@ct.kernel
def by_offsets(a, b, out, M: Int, N: Int, K: Int):
    """Ported from pointers: rows wrap round in place of a mask, and the loop advances offsets."""
    (m, n), depth = out.shape, a.shape[1]
    i, j = grouped_order(ct.bid(0), ct.cdiv(m, M), ct.cdiv(n, N))
    rows, columns, inner = span(i * M, M)[:, None], span(j * N, N)[None, :], span(0, K)
    a_at = rows % m * a.strides[0] + inner[None, :]
    b_at = inner[:, None] * b.strides[0] + columns
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(depth, K)):
        inside = inner < depth - k * K
        left = a.get_raw_memory().load_offset(a_at, mask=inside[None, :], padding_value=0)
        mask = inside[:, None] & (columns < n)
        acc = ct.mma(left, b.get_raw_memory().load_offset(b_at, mask=mask, padding_value=0), acc)
        a_at += K
        b_at += K * b.strides[0]
    place, mask = rows * out.strides[0] + columns, (rows < m) & (columns < n)
    out.get_raw_memory().store_offset(place, acc.astype(out.dtype), mask=mask)


@case()
def matmul_by_offsets(new: Data) -> Problem:
    a, b = new.normal(150, 272, dtype="float16"), new.normal(272, 112, dtype="float16")
    out = zeros(150, 112, dtype="float16")
    return Problem(by_offsets, (2,), (a, b, out, 128, 128, 64), [(out, wide(a) @ wide(b))])


@ct.kernel
def stream(a, b, out, M: Int, N: Int, K: Int):
    """Stream-K: blocks share all steps of all tiles evenly, and add their parts atomically."""
    columns, steps = ct.cdiv(out.shape[1], N), ct.cdiv(a.shape[1], K)
    total = ct.cdiv(out.shape[0], M) * columns * steps
    share = ct.cdiv(total, ct.num_blocks(0))
    at, end = ct.bid(0) * share, min((ct.bid(0) + 1) * share, total)
    while at < end:
        number = at // steps
        i, j, stop = number // columns, number % columns, min(end, (number + 1) * steps)
        acc = ct.zeros((M, N), ct.float32)
        for step in range(at, stop):
            acc = ct.mma(
                tile(a, (i, step % steps), (M, K)), tile(b, (step % steps, j), (K, N)), acc
            )
        out.tiled_view((M, N)).atomic_store_add((i, j), acc)
        at = stop


@case()
def stream_k(new: Data) -> Problem:
    a, b, out = new.normal(150, 336), new.normal(336, 112), zeros(150, 112, dtype="float32")
    return Problem(stream, (3,), (a, b, out, 128, 128, 64), [(out, wide(a) @ wide(b))])


@ct.kernel
def fused_loss(x, w, labels, losses, M: Int, N: Int, K: Int):
    """The cross entropy of x @ w.T, whose logits never reach memory."""
    i = ct.bid(0)
    wanted = tile(labels, (i,), (M,))[:, None]
    peak = ct.full((M,), MASKED, ct.float32)
    mass, chosen = ct.zeros((M,), ct.float32), ct.zeros((M,), ct.float32)
    for j in range(ct.cdiv(w.shape[0], N)):
        logits = ct.zeros((M, N), ct.float32)
        for k in range(ct.cdiv(x.shape[1], K)):
            logits = ct.mma(tile(x, (i, k), (M, K)), tile(w, (j, k), (N, K)).transpose(), logits)
        classes = span(j * N, N)[None, :]
        logits = ct.where(classes < w.shape[0], logits, MASKED)
        chosen += ct.sum(ct.where(classes == wanted, logits, 0.0), 1)
        top = ct.maximum(peak, ct.max(logits, 1))
        peak, mass = top, mass * ct.exp(peak - top) + ct.sum(ct.exp(logits - top[:, None]), 1)
    ct.store(losses, (i,), peak + ct.log(mass) - chosen)


@case()
def linear_cross_entropy(new: Data) -> Problem:
    x, w, labels = new.normal(100, 208, scale=0.1), new.normal(300, 208), new.integers(0, 300, 100)
    losses, logits = zeros(100, dtype="float32"), wide(x) @ wide(w).T
    expected = np.log(np.exp(logits).sum(1)) - logits[range(100), labels]
    return Problem(fused_loss, (1,), (x, w, labels, losses, 128, 128, 64), [(losses, expected)])


@ct.kernel
def adapted(x, w, down, up, out, scale: float, M: Int, N: Int, K: Int, RANK: Int):
    """A linear layer with a low-rank adapter, whose first product shares the loop."""
    i, j = ct.bid(0), ct.bid(1)
    acc, low = ct.zeros((M, N), ct.float32), ct.zeros((M, RANK), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        rows = tile(x, (i, k), (M, K))
        acc = ct.mma(rows, tile(w, (j, k), (N, K)).transpose(), acc)
        low = ct.mma(rows, tile(down, (0, k), (RANK, K)).transpose(), low)
    acc = ct.mma((low * scale).astype(x.dtype), tile(up, (j, 0), (N, RANK)).transpose(), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@case()
def lora(new: Data) -> Problem:
    x, w, out = new.normal(100, 272), new.normal(144, 272), zeros(100, 144)
    down, up = new.normal(16, 272), new.normal(144, 16)
    expected = wide(x) @ (wide(w) + 0.25 * wide(up) @ wide(down)).T
    return Problem(
        adapted, (1, 2), (x, w, down, up, out, 0.25, 128, 128, 64, 16), [(out, expected)]
    )


@ct.kernel
def normed(x, gain, w, out, eps: float, M: Int, N: Int, K: Int):
    """RMS norm and a projection. Each tile of x is summed, and scaled on its way to the product."""
    i, j = ct.bid(0), ct.bid(1)
    acc, squares = ct.zeros((M, N), ct.float32), ct.zeros((M,), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        rows = tile(x, (i, k), (M, K)).astype(ct.float32)
        squares += ct.sum(rows * rows, 1)
        rows = (rows * tile(gain, (k,), (K,))[None, :]).astype(x.dtype)
        acc = ct.mma(rows, tile(w, (j, k), (N, K)).transpose(), acc)
    ct.store(out, (i, j), (acc * ct.rsqrt(squares / x.shape[1] + eps)[:, None]).astype(out.dtype))


@case()
def norm_then_linear(new: Data) -> Problem:
    x, gain, w, out = new.normal(100, 272), new.normal(272), new.normal(144, 272), zeros(100, 144)
    unit = wide(x) / np.sqrt((wide(x) ** 2).mean(1, keepdims=True) + 1e-5)
    args = (x, gain, w, out, 1e-5, 128, 128, 64)
    return Problem(normed, (1, 2), args, [(out, unit * wide(gain) @ wide(w).T)])
