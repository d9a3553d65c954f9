"""Attention's backward pass, over (head, token, D).

`lse` is the logarithm to base 2 of each row's sum of exponentials, and `delta` each row's sum of
the output times its gradient.
"""

from typing import NamedTuple

import numpy as np

import tilec as ct

from . import reference
from .cases import Array, Data, Problem, case, wide, zeros
from .tiles import LOG2_E, Int, product, span, tile

SCALE = 0.09


class Gradients(NamedTuple):
    inputs: tuple[Array, ...]
    dq: Array
    dk: Array
    dv: Array


def differentiate(new: Data, heads: int, depth: int, mask: Array, cap: float = 0) -> Gradients:
    """Makes q, k, v, the output's gradient, lse and delta. All heads share their keys."""
    q, k, v, grad = (new.normal(count, len(mask), depth) for count in (heads, 1, 1, heads))
    logits, slope = reference.scores(q, k, SCALE), 1
    if cap:
        logits, slope = cap * np.tanh(logits / cap), np.cosh(logits / cap) ** -2
    weights, lse = reference.softmax(logits, mask)
    dweights = reference.scores(grad, v, 1)
    delta = (weights * dweights).sum(-1)
    dscores = SCALE * slope * weights * (dweights - delta[..., None])
    return Gradients(
        (q, k, v, grad, lse.astype("float32"), delta.astype("float32")),
        dscores @ wide(k),
        (dscores.swapaxes(1, 2) @ wide(q)).sum(0, keepdims=True),
        (weights.swapaxes(1, 2) @ wide(grad)).sum(0, keepdims=True),
    )


def rows_of(array, head, index, count, depth):
    return tile(array, (head, index, 0), (1, count, depth)).reshape((count, depth))


@ct.kernel
def keys_backward(q, k, v, grad, lse, delta, dk, dv, scale: float, G: Int, M: Int, N: Int, D: Int):
    """A tile of keys visits the later queries of each of its G heads. Scores are transposed."""
    j, kv_head = ct.bid(0), ct.bid(1)
    keys, values = rows_of(k, kv_head, j, N, D), rows_of(v, kv_head, j, N, D)
    key_sum, value_sum = ct.zeros((N, D), ct.float32), ct.zeros((N, D), ct.float32)
    for head in range(kv_head * G, (kv_head + 1) * G):
        for i in range(j * N // M, ct.cdiv(q.shape[1], M)):
            queries, g = rows_of(q, head, i, M, D), rows_of(grad, head, i, M, D)
            scores = product(keys, queries.transpose()) * (scale * LOG2_E)
            p = ct.exp2(scores - tile(lse, (head, i), (1, M)), flush_to_zero=True)
            p = ct.where(span(i * M, M)[None, :] >= span(j * N, N)[:, None], p, 0.0)
            value_sum = ct.mma(p.astype(g.dtype), g, value_sum)
            ds = p * (product(values, g.transpose()) - tile(delta, (head, i), (1, M)))
            key_sum = ct.mma(ds.astype(q.dtype), queries, key_sum)
    ct.store(dk, (kv_head, j, 0), (key_sum * scale).astype(dk.dtype).reshape((1, N, D)))
    ct.store(dv, (kv_head, j, 0), value_sum.astype(dv.dtype).reshape((1, N, D)))


@case()
def backward_keys_gqa(new: Data) -> Problem:
    want = differentiate(new, 2, 128, reference.visible(168, 168))
    dk, dv = zeros(*want.dk.shape), zeros(*want.dv.shape)
    args = (*want.inputs, dk, dv, SCALE, 2, 64, 128, 128)
    return Problem(keys_backward, (2, 1), args, [(dk, want.dk), (dv, want.dv)])


@ct.kernel
def queries_backward(
    q, k, v, grad, lse, delta, dq, scale: float, cap: float, window: int, M: Int, N: Int, D: Int
):
    """The queries' gradient, through a sliding window and a soft cap."""
    i, head = ct.bid(0), ct.bid(1)
    kv_head = head // (q.shape[0] // k.shape[0])
    queries, g = rows_of(q, head, i, M, D), rows_of(grad, head, i, M, D)
    sums = tile(lse, (head, i), (1, M)).reshape((M, 1))
    means = tile(delta, (head, i), (1, M)).reshape((M, 1))
    acc = ct.zeros((M, D), ct.float32)
    for j in range(max(i * M - window + 1, 0) // N, ct.cdiv(min((i + 1) * M, k.shape[1]), N)):
        keys, values = rows_of(k, kv_head, j, N, D), rows_of(v, kv_head, j, N, D)
        t = product(queries, keys.transpose()) * (scale / cap)
        t = ct.tanh(t, rounding_mode=ct.RoundingMode.APPROX)
        distance = span(i * M, M)[:, None] - span(j * N, N)[None, :]
        p = ct.exp2(t * (cap * LOG2_E) - sums, flush_to_zero=True)
        p = ct.where((distance >= 0) & (distance < window), p, 0.0)
        ds = p * (product(g, values.transpose()) - means) * (1 - t * t)
        acc = ct.mma(ds.astype(k.dtype), keys, acc)
    ct.store(dq, (head, i, 0), (acc * scale).astype(dq.dtype).reshape((1, M, D)))


@case()
def backward_queries_window_cap(new: Data) -> Problem:
    want = differentiate(new, 2, 128, reference.visible(200, 200, 50), cap=3)
    dq = zeros(*want.dq.shape)
    args = (*want.inputs, dq, SCALE, 3.0, 50, 128, 64, 128)
    return Problem(queries_backward, (2, 2), args, [(dq, want.dq)])


@ct.kernel
def fused_backward(q, k, v, grad, lse, delta, dq, dk, dv, scale: float, M: Int, N: Int, D: Int):
    """All five products in one loop, which adds to the queries' gradient atomically."""
    j, head = ct.bid(0), ct.bid(1)
    keys, values = rows_of(k, head, j, N, D), rows_of(v, head, j, N, D)
    key_sum, value_sum = ct.zeros((N, D), ct.float32), ct.zeros((N, D), ct.float32)
    for i in range(ct.cdiv(q.shape[1], M)):
        queries, g = rows_of(q, head, i, M, D), rows_of(grad, head, i, M, D)
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        p = ct.exp2(scores - tile(lse, (head, i), (1, M)).reshape((M, 1)), flush_to_zero=True)
        value_sum = ct.mma(p.astype(g.dtype).transpose(), g, value_sum)
        dp = product(g, values.transpose()) - tile(delta, (head, i), (1, M)).reshape((M, 1))
        ds = (p * dp * scale).astype(q.dtype)
        key_sum = ct.mma(ds.transpose(), queries, key_sum)
        place = (head, span(i * M, M)[:, None], span(0, D)[None, :])
        ct.atomic_add(dq, place, product(ds, keys), memory_order=ct.MemoryOrder.RELAXED)
    ct.store(dk, (head, j, 0), key_sum.astype(dk.dtype).reshape((1, N, D)))
    ct.store(dv, (head, j, 0), value_sum.astype(dv.dtype).reshape((1, N, D)))


@case()
def backward_fused(new: Data) -> Problem:
    want = differentiate(new, 1, 64, np.ones((168, 168), bool))
    dq, dk, dv = zeros(1, 168, 64, dtype="float32"), zeros(1, 168, 64), zeros(1, 168, 64)
    args = (*want.inputs, dq, dk, dv, SCALE, 64, 128, 64)
    return Problem(fused_backward, (2, 1), args, [(dq, want.dq), (dk, want.dk), (dv, want.dv)])
