"""Attention's forward pass over many queries."""

import itertools

import numpy as np

import tilec as ct

from . import reference
from .cases import Data, Problem, case, indices, wide, zeros
from .tiles import (
    LOG2_E,
    MASKED,
    ZERO,
    Int,
    product,
    scalar,
    span,
    start_softmax,
    step_softmax,
    tile,
)


@ct.kernel(occupancy=2)
def causal(q, k, v, out, lse, scale: float, GROUP: Int, M: Int, N: Int, D: Int):
    """(batch, head, token, D). One loop takes the keys that need no mask, and one the diagonal."""
    i, head, batch = ct.bid(0), ct.bid(1), ct.bid(2)
    queries = tile(q, (batch, head, i, 0), (1, 1, M, D)).reshape((M, D))
    peak, mass, acc = start_softmax(M, D)

    def visit(j, masked, peak, mass, acc):
        keys = ct.load(
            k, (batch, head // GROUP, 0, j), (1, 1, D, N), order=(0, 1, 3, 2), padding_mode=ZERO
        )
        scores = product(queries, keys.reshape((D, N))) * (scale * LOG2_E)
        if masked:
            scores = ct.where(span(i * M, M)[:, None] >= span(j * N, N)[None, :], scores, MASKED)
        values = tile(v, (batch, head // GROUP, j, 0), (1, 1, N, D)).reshape((N, D))
        return step_softmax(scores, values, peak, mass, acc)

    for j in range(i * M // N):
        peak, mass, acc = visit(j, False, peak, mass, acc)
    for j in range(i * M // N, ct.cdiv(min((i + 1) * M, k.shape[2]), N)):
        peak, mass, acc = visit(j, True, peak, mass, acc)
    ct.store(out, (batch, head, i, 0), (acc / mass).astype(out.dtype).reshape((1, 1, M, D)))
    ct.store(lse, (batch, head, i), (peak + ct.log2(mass)).reshape((1, 1, M)))


@case()
def causal_gqa(new: Data) -> Problem:
    q, k, v = new.normal(1, 2, 200, 128), new.normal(1, 1, 200, 128), new.normal(1, 1, 200, 128)
    out, lse = zeros(*q.shape), zeros(1, 2, 200, dtype="float32")
    weights, sums = reference.softmax(reference.scores(q, k, 0.09), reference.visible(200, 200))
    args = (q, k, v, out, lse, 0.09, 2, 128, 128, 128)
    return Problem(causal, (2, 2, 1), args, [(out, weights @ wide(v)), (lse, sums)])


@ct.kernel
def capped(q, k, v, out, scale: float, cap: float, window: int, M: Int, N: Int, D: Int):
    """(batch, token, head, D), with a sliding window and scores that tanh keeps under `cap`."""
    i, head, batch = ct.bid(0), ct.bid(1), ct.bid(2)
    kv_head = head // (q.shape[2] // k.shape[2])
    queries = tile(q, (batch, i, head, 0), (1, M, 1, D)).reshape((M, D))
    peak, mass, acc = start_softmax(M, D)
    for j in range(max(i * M - window + 1, 0) // N, ct.cdiv(min((i + 1) * M, k.shape[1]), N)):
        keys = tile(k, (batch, j, kv_head, 0), (1, N, 1, D)).reshape((N, D))
        scores = product(queries, keys.transpose()) * (scale / cap)
        scores = ct.tanh(scores, rounding_mode=ct.RoundingMode.APPROX) * (cap * LOG2_E)
        distance = span(i * M, M)[:, None] - span(j * N, N)[None, :]
        scores = ct.where((distance >= 0) & (distance < window), scores, MASKED)
        values = tile(v, (batch, j, kv_head, 0), (1, N, 1, D)).reshape((N, D))
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    ct.store(out, (batch, i, head, 0), (acc / mass).astype(out.dtype).reshape((1, M, 1, D)))


def window_and_cap(new: Data, depth: int, rows: int, keys: int) -> Problem:
    q, k, v = (new.normal(1, 200, heads, depth) for heads in (2, 1, 1))
    out = zeros(*q.shape)
    logits = 3 * np.tanh(reference.scores(q.swapaxes(1, 2), k.swapaxes(1, 2), 0.08 / 3))
    weights, _ = reference.softmax(logits, reference.visible(200, 200, 50))
    expected = (weights @ wide(v).swapaxes(1, 2)).swapaxes(1, 2)
    args = (q, k, v, out, 0.08, 3.0, 50, rows, keys, depth)
    return Problem(capped, (ct.cdiv(200, rows), 2, 1), args, [(out, expected)])


@case()
def window_soft_cap(new: Data) -> Problem:
    return window_and_cap(new, 128, 128, 128)


@case()
def window_soft_cap_head_256(new: Data) -> Problem:
    return window_and_cap(new, 256, 128, 64)


@ct.kernel(occupancy=2)
def packed(q, k, v, starts, out, scale: float, M: Int, N: Int, D: Int):
    """(token, head, D), with the sequences end to end. Each is a slice of its own."""
    i, head, sequence = ct.bid(0), ct.bid(1), ct.bid(2)
    start, stop = scalar(starts, sequence), scalar(starts, sequence + 1)
    if i * M >= stop - start:
        return
    own_k, own_v = k.slice(0, start, stop), v.slice(0, start, stop)
    queries = tile(q.slice(0, start, stop), (i, head, 0), (M, 1, D)).reshape((M, D))
    peak, mass, acc = start_softmax(M, D)
    for j in range(ct.cdiv(min((i + 1) * M, stop - start), N)):
        keys = tile(own_k, (j, head, 0), (N, 1, D)).reshape((N, D))
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        if (j + 1) * N > i * M:
            scores = ct.where(span(i * M, M)[:, None] >= span(j * N, N)[None, :], scores, MASKED)
        values = tile(own_v, (j, head, 0), (N, 1, D)).reshape((N, D))
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    result = (acc / mass).astype(out.dtype).reshape((M, 1, D))
    ct.store(out.slice(0, start, stop), (i, head, 0), result)


@case()
def variable_lengths(new: Data) -> Problem:
    starts = indices(0, 37, 37, 187)
    q, k, v = (new.normal(187, 2, 128, dtype="float16") for _ in range(3))
    out, expected = zeros(*q.shape, dtype="float16"), np.zeros(q.shape)
    for start, stop in itertools.pairwise(starts):
        queries, keys, values = (x[start:stop].swapaxes(0, 1) for x in (q, k, v))
        mask = reference.visible(stop - start, stop - start)
        expected[start:stop] = reference.attend(queries, keys, values, 0.09, mask).swapaxes(0, 1)
    return Problem(packed, (2, 2, 3), (q, k, v, starts, out, 0.09, 128, 64, 128), [(out, expected)])


@ct.kernel(occupancy=2)
def biased(q, k, v, bias, out, scale: float, M: Int, N: Int, D: Int):
    """An encoder's attention, with a bias for each pair. The queries are scaled beforehand."""
    i, head = ct.bid(0), ct.bid(1)
    queries = (tile(q, (head, i, 0), (1, M, D)).reshape((M, D)) * scale).astype(q.dtype)
    peak, mass, acc = start_softmax(M, D)
    for j in range(ct.num_tiles(k, 1, (1, N, D))):
        keys = tile(k, (head, j, 0), (1, N, D)).reshape((N, D))
        offsets = ct.load(bias, (head, i, j), (1, M, N), padding_mode=ct.PaddingMode.NEG_INF)
        scores = ct.mma(queries, keys.transpose(), offsets.reshape((M, N)).astype(ct.float32))
        top = ct.maximum(peak, ct.max(scores, 1, keepdims=True))
        weights, fade = ct.exp(scores - top), ct.exp(peak - top)
        values = tile(v, (head, j, 0), (1, N, D)).reshape((N, D))
        acc = acc * fade + product(weights.astype(v.dtype), values)
        peak, mass = top, mass * fade + ct.sum(weights, 1, keepdims=True)
    ct.store(out, (head, i, 0), (acc / mass).astype(out.dtype).reshape((1, M, D)))


@case()
def pair_bias(new: Data) -> Problem:
    q, k, v = (new.normal(2, length, 64, dtype="float16") for length in (100, 200, 200))
    bias, out = new.normal(2, 100, 200, dtype="float16"), zeros(*q.shape, dtype="float16")
    weights, _ = reference.softmax(reference.scores(q, k, 0.125) + wide(bias))
    args = (q, k, v, bias, out, 0.125, 128, 64, 64)
    return Problem(biased, (1, 2), args, [(out, weights @ wide(v))])


@ct.kernel
def with_sinks(q, k, v, sinks, out, scale: float, M: Int, N: Int, D: Int):
    """Ported from pointers: offsets that the loop advances, and masks. A sink takes some weight."""
    i, head, length = ct.bid(0), ct.bid(1), k.shape[1]
    rows, columns, depth = span(i * M, M)[:, None], span(0, N), span(0, D)
    place = head * q.strides[0] + rows * q.strides[1] + depth[None, :]
    queries = q.get_raw_memory().load_offset(place, mask=rows < length, padding_value=0)
    k_at = head * k.strides[0] + columns[None, :] * k.strides[1] + depth[:, None]
    v_at = head * v.strides[0] + columns[:, None] * v.strides[1] + depth[None, :]
    peak = ct.zeros((M, 1), ct.float32) + scalar(sinks, head) * LOG2_E
    mass, acc = ct.ones((M, 1), ct.float32), ct.zeros((M, D), ct.float32)
    for start in range(0, min((i + 1) * M, length), N):
        inside = start + columns < length
        keys = k.get_raw_memory().load_offset(k_at, mask=inside[None, :], padding_value=0)
        values = v.get_raw_memory().load_offset(v_at, mask=inside[:, None], padding_value=0)
        scores = product(queries, keys) * (scale * LOG2_E)
        scores = ct.where(rows >= start + columns[None, :], scores, MASKED)
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
        k_at += N * k.strides[1]
        v_at += N * v.strides[1]
    place = head * out.strides[0] + rows * out.strides[1] + depth[None, :]
    out.get_raw_memory().store_offset(place, (acc / mass).astype(out.dtype), mask=rows < length)


@case()
def sinks_by_offsets(new: Data) -> Problem:
    q, k, v = (new.normal(2, 150, 64) for _ in range(3))
    sinks, out = new.normal(2, dtype="float32"), zeros(*q.shape)
    weights, sums = reference.softmax(reference.scores(q, k, 0.125), reference.visible(150, 150))
    share = 2**sums / (2**sums + np.exp(sinks)[:, None])
    args = (q, k, v, sinks, out, 0.125, 128, 64, 64)
    return Problem(with_sinks, (2, 2), args, [(out, share[..., None] * weights @ wide(v))])


@ct.kernel
def eight_bit(q, k, v, out, scale: float, v_scale: float, M: Int, N: Int, D: Int):
    """All operands are 8-bit floats. The values are stored transposed, and N divides the keys."""
    i, head = ct.bid(0), ct.bid(1)
    queries = tile(q, (head, i, 0), (1, M, D)).reshape((M, D))
    peak, mass, acc = start_softmax(M, D)
    for j in range(k.shape[1] // N):
        keys = ct.load(k, (head, j, 0), (1, N, D)).reshape((N, D))
        values = ct.load(v, (head, 0, j), (1, D, N)).reshape((D, N))
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        peak, mass, acc = step_softmax(scores, values.transpose(), peak, mass, acc)
    ct.store(out, (head, i, 0), (acc * (v_scale / mass)).astype(out.dtype).reshape((1, M, D)))


@case("fp8")
def attention_fp8(new: Data) -> Problem:
    q, k = (new.normal(1, length, 128, dtype="float8_e4m3fn") for length in (100, 384))
    v, out = new.normal(1, 128, 384, dtype="float8_e4m3fn"), zeros(*q.shape)
    expected = 0.5 * reference.attend(q, k, v.swapaxes(1, 2), 0.09)
    args = (q, k, v, out, 0.09, 0.5, 128, 128, 128)
    return Problem(eight_bit, (1, 1), args, [(out, expected)], tolerance=0.06)


@ct.kernel(occupancy=2)
def sparse(q, k, v, starts, blocks, out, scale: float, M: Int, N: Int, D: Int):
    """Each tile of queries sees the tiles of keys that its row of a CSR matrix lists."""
    i, head = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (head, i, 0), (1, M, D)).reshape((M, D))
    peak, mass, acc = start_softmax(M, D)
    for entry in range(scalar(starts, i), scalar(starts, i + 1)):
        j = scalar(blocks, entry)
        keys = ct.load(k, (head, j, 0), (1, N, D), latency=3).reshape((N, D))
        values = ct.load(v, (head, j, 0), (1, N, D), latency=3).reshape((N, D))
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    ct.store(out, (head, i, 0), (acc / mass).astype(out.dtype).reshape((1, M, D)))


@case()
def block_sparse_attention(new: Data) -> Problem:
    q, k, v = (new.normal(1, length, 128) for length in (128, 320, 320))
    kept, out = np.array([[0, 0, 1, 0, 0], [1, 1, 0, 1, 1]], bool), zeros(*q.shape)
    expected = reference.attend(q, k, v, 0.09, kept.repeat(64, 0).repeat(64, 1))
    args = (q, k, v, indices(0, 1, 5), indices(*kept.nonzero()[1]), out, 0.09, 64, 64, 128)
    return Problem(sparse, (2, 1), args, [(out, expected)])


@ct.kernel
def latent_prefill(q, q_rope, k, k_rope, v, out, scale: float, M: Int, N: Int, D: Int, R: Int):
    """Multi-head latent attention before absorption: the heads share a rotary part of the keys."""
    i, head = ct.bid(0), ct.bid(1)
    queries = tile(q, (head, i, 0), (1, M, D)).reshape((M, D))
    turned = tile(q_rope, (head, i, 0), (1, M, R)).reshape((M, R))
    peak, mass, acc = start_softmax(M, D)
    for j in range(ct.cdiv(min((i + 1) * M, k.shape[1]), N)):
        scores = product(queries, tile(k, (head, j, 0), (1, N, D)).reshape((N, D)).transpose())
        scores = ct.mma(turned, tile(k_rope, (j, 0), (N, R)).transpose(), scores)
        if j >= i * M // N:
            scores = ct.where(span(i * M, M)[:, None] >= span(j * N, N)[None, :], scores, MASKED)
        values = tile(v, (head, j, 0), (1, N, D)).reshape((N, D))
        peak, mass, acc = step_softmax(scores * (scale * LOG2_E), values, peak, mass, acc)
    ct.store(out, (head, i, 0), (acc / mass).astype(out.dtype).reshape((1, M, D)))


@case()
def mla_prefill(new: Data) -> Problem:
    q, k, v = (new.normal(1, 200, 128) for _ in range(3))
    q_rope, k_rope, out = new.normal(1, 200, 64), new.normal(200, 64), zeros(*q.shape)
    logits = reference.scores(q, k, 0.07) + reference.scores(q_rope, k_rope, 0.07)
    weights, _ = reference.softmax(logits, reference.visible(200, 200))
    args = (q, q_rope, k, k_rope, v, out, 0.07, 128, 128, 128, 64)
    return Problem(latent_prefill, (2, 1), args, [(out, weights @ wide(v))])
