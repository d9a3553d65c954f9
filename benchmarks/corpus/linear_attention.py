"""Linear attention over (head, token, depth), a chunk of C tokens at a time.

`gates` holds the logarithm of the decay since the start of a token's chunk.
"""

import numpy as np

import tilec as ct

from .cases import Array, Data, Problem, case, wide, zeros
from .tiles import Int, product, scalar, span, tile

CHUNK = 64


def chunk_of(array, head, chunk, part, rows, columns):
    return tile(array, (head, chunk, part), (1, rows, columns)).reshape((rows, columns))


def recur(k: Array, v: Array, decay: Array) -> Array:
    """One head's state before each token, and after the last."""
    states = [np.zeros((k.shape[1], v.shape[1]))]
    for key, value, factor in zip(wide(k), wide(v), decay, strict=True):
        states.append(factor * states[-1] + np.outer(key, value))
    return np.stack(states)


def make_gated(new: Data, chunks: int, depth: int, width: int) -> tuple[Array, ...]:
    k, v = new.normal(1, chunks * CHUNK, depth), new.normal(1, chunks * CHUNK, width)
    steps = new.uniform(-0.04, 0, chunks, CHUNK)
    return k, v, steps.cumsum(1).reshape(1, -1), recur(k[0], v[0], np.exp(steps.ravel()))


@ct.kernel(occupancy=2)
def carry_states(k, v, gates, states, last, C: Int, K: Int, V: Int):
    """Writes the state before each chunk, and carries it on."""
    i, j, head = ct.bid(0), ct.bid(1), ct.bid(2)
    state = ct.zeros((K, V), ct.float32)
    for n in range(k.shape[1] // C):
        ct.store(states, (head, n, i, j), state.astype(states.dtype).reshape((1, 1, K, V)))
        end = scalar(gates, head, n * C + C - 1)
        remaining = ct.exp(end - ct.load(gates, (head, n), (1, C))).reshape((C, 1))
        values = (chunk_of(v, head, n, j, C, V) * remaining).astype(v.dtype)
        state = ct.mma(chunk_of(k, head, n, i, C, K).transpose(), values, state * ct.exp(end))
    ct.store(last, (head, i, j), state.reshape((1, K, V)))


@case()
def chunk_states(new: Data) -> Problem:
    k, v, gates, want = make_gated(new, 4, 128, 64)
    states, last = zeros(1, 4, 128, 64), zeros(1, 128, 64, dtype="float32")
    expected = [(states, want[None, :-1:CHUNK]), (last, want[-1:])]
    return Problem(carry_states, (2, 1, 1), (k, v, gates, states, last, CHUNK, 64, 64), expected)


@ct.kernel(occupancy=2)
def read_states(q, k, v, gates, states, out, C: Int, K: Int, V: Int):
    """A chunk's output, from the state before it and from its own tokens."""
    j, n, head = ct.bid(0), ct.bid(1), ct.bid(2)
    acc, scores = ct.zeros((C, V), ct.float32), ct.zeros((C, C), ct.float32)
    for i in range(ct.cdiv(q.shape[2], K)):
        queries = chunk_of(q, head, n, i, C, K)
        acc = ct.mma(queries, tile(states, (head, n, i, j), (1, 1, K, V)).reshape((K, V)), acc)
        scores = ct.mma(queries, chunk_of(k, head, n, i, C, K).transpose(), scores)
    gate = ct.load(gates, (head, n), (1, C)).reshape((C,))
    scores = scores * ct.exp(gate[:, None] - gate[None, :])
    scores = ct.where(span(0, C)[:, None] >= span(0, C)[None, :], scores, 0.0)
    acc = ct.mma(scores.astype(v.dtype), chunk_of(v, head, n, j, C, V), acc * ct.exp(gate)[:, None])
    ct.store(out, (head, n, j), acc.astype(out.dtype).reshape((1, C, V)))


@case()
def chunk_outputs(new: Data) -> Problem:
    k, v, gates, want = make_gated(new, 2, 192, 128)
    q, states, out = new.normal(*k.shape), want[None, :-1:CHUNK].astype("bfloat16"), zeros(*v.shape)
    expected = np.einsum("htk,tkv->htv", wide(q), want[1:])
    args = (q, k, v, gates, states, out, CHUNK, 64, 128)
    return Problem(read_states, (1, 2, 1), args, [(out, expected)])


@ct.kernel
def retain(q, k, v, rates, out, C: Int, K: Int, V: Int):
    """Outputs and states in one loop, with a fixed decay for each head."""
    j, head = ct.bid(0), ct.bid(1)
    rate, place = scalar(rates, head), span(0, C).astype(ct.float32)
    distance = place[:, None] - place[None, :]
    within = ct.where(distance >= 0, ct.exp2(distance * rate), 0.0)
    before, after = ct.exp2((place + 1) * rate)[:, None], ct.exp2((C - 1 - place) * rate)[:, None]
    state = ct.zeros((K, V), ct.float32)
    for n in range(ct.cdiv(q.shape[1], C)):
        queries, keys = chunk_of(q, head, n, 0, C, K), chunk_of(k, head, n, 0, C, K)
        values = chunk_of(v, head, n, j, C, V)
        scores = product(queries, keys.transpose()) * within
        acc = product(queries, state.astype(q.dtype)) * before
        acc = ct.mma(scores.astype(v.dtype), values, acc)
        ct.store(out, (head, n, j), acc.astype(out.dtype).reshape((1, C, V)))
        faded = (values * after).astype(v.dtype)
        state = ct.mma(keys.transpose(), faded, state * ct.exp2(C * rate))


@case()
def fused_retention(new: Data) -> Problem:
    q, k, v = new.normal(1, 230, 128), new.normal(1, 230, 128), new.normal(1, 230, 64)
    rates, out = new.uniform(-0.03, -0.02, 1), zeros(*v.shape)
    expected = np.einsum("htk,tkv->htv", wide(q), recur(k[0], v[0], np.full(230, 2**rates))[1:])
    return Problem(retain, (1, 1), (q, k, v, rates, out, CHUNK, 128, 64), [(out, expected)])


@ct.kernel
def correct(k, w, u, states, corrected, C: Int, K: Int, V: Int):
    """The delta rule's states: each chunk's values are u - w @ state, which feeds the state."""
    j, head = ct.bid(0), ct.bid(1)
    state = ct.zeros((K, V), ct.float32)
    for n in range(k.shape[1] // C):
        rounded = state.astype(states.dtype)
        ct.store(states, (head, n, 0, j), rounded.reshape((1, 1, K, V)))
        values = chunk_of(u, head, n, j, C, V) - product(chunk_of(w, head, n, 0, C, K), rounded)
        values = values.astype(corrected.dtype)
        ct.store(corrected, (head, n, j), values.reshape((1, C, V)))
        state = ct.mma(chunk_of(k, head, n, 0, C, K).transpose(), values, state)


@case()
def delta_rule_states(new: Data) -> Problem:
    k, w = (new.normal(1, 4 * CHUNK, 128, scale=0.09) for _ in range(2))
    u, states, corrected = new.normal(1, 4 * CHUNK, 64), zeros(1, 4, 128, 64), zeros(1, 256, 64)
    want, values = [np.zeros((128, 64))], []
    for keys, weights, plain in zip(*(np.split(wide(x[0]), 4) for x in (k, w, u)), strict=True):
        values.append(plain - weights @ want[-1])
        want.append(want[-1] + keys.T @ values[-1])
    expected = [(states, np.stack(want[:-1])[None]), (corrected, np.concatenate(values)[None])]
    return Problem(correct, (1, 1), (k, w, u, states, corrected, CHUNK, 128, 64), expected)
