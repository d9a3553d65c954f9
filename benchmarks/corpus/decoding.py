"""Attention against a cache of keys and values. The rows of a product are a group's heads."""

import numpy as np

import tilec as ct

from . import reference
from .cases import Array, Data, Problem, case, indices, wide, zeros
from .tiles import LOG2_E, MASKED, Int, product, scalar, span, start_softmax, step_softmax, tile


def unpage(cache: Array, pages: Array, length: int) -> Array:
    """A sequence's tokens, from a cache whose first axes are the page and the slot in it."""
    return cache[pages].reshape(-1, *cache.shape[2:])[:length]


@ct.kernel(occupancy=2)
def split(q, k, v, lengths, parts, lse, scale: float, SHARE: Int, G: Int, N: Int, D: Int):
    """Each block takes SHARE keys of (batch, head, token, D), for a later kernel to merge."""
    batch, head, part = ct.bid(0), ct.bid(1), ct.bid(2)
    queries = ct.load(q, (batch, head, 0), (1, G, D)).reshape((G, D))
    stop = min((part + 1) * SHARE, scalar(lengths, batch))
    peak, mass, acc = start_softmax(G, D)
    for j in range(part * SHARE // N, ct.cdiv(stop, N)):
        keys = tile(k, (batch, head, j, 0), (1, 1, N, D)).reshape((N, D))
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        if (j + 1) * N > stop:
            scores = ct.where(span(j * N, N)[None, :] < stop, scores, MASKED)
        values = tile(v, (batch, head, j, 0), (1, 1, N, D)).reshape((N, D))
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    ct.store(parts, (batch, part, head, 0), (acc / mass).reshape((1, 1, G, D)))
    ct.store(lse, (batch, part, head), (peak + ct.log2(mass)).reshape((1, 1, G)))


@case(few_rows=True)
def split_decoding(new: Data) -> Problem:
    q, k, v = new.normal(1, 8, 128), new.normal(1, 1, 768, 128), new.normal(1, 1, 768, 128)
    parts, lse = zeros(1, 2, 8, 128, dtype="float32"), zeros(1, 2, 8, dtype="float32")
    token = np.arange(768)
    mask = (token // 512 == np.arange(2)[:, None, None]) & (token < 600)
    weights, sums = reference.softmax(reference.scores(q, k, 0.09), mask)
    args = (q, k, v, indices(600), parts, lse, 0.09, 512, 8, 128, 128)
    return Problem(split, (1, 1, 2), args, [(parts, weights @ wide(v)), (lse, sums)])


@ct.kernel
def small_pages(q, k, v, table, lengths, out, scale: float, PAGE: Int, G: Int, N: Int, D: Int):
    """(page, slot, head, D), where a tile spans several pages, so each token's row is gathered."""
    batch, head = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (batch, head, 0), (1, G, D)).reshape((G, D))
    length = scalar(lengths, batch)
    peak, mass, acc = start_softmax(G, D)
    for start in range(0, length, N):
        tokens = span(start, N)
        inside = tokens < length
        pages = ct.gather(table, (batch, tokens // PAGE), mask=inside)
        place = (pages[:, None], (tokens % PAGE)[:, None], head, span(0, D)[None, :])
        keys = ct.gather(k, place, mask=inside[:, None])
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        scores = ct.where(inside[None, :], scores, MASKED)
        values = ct.gather(v, place, mask=inside[:, None])
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    ct.store(out, (batch, head, 0), (acc / mass).astype(out.dtype).reshape((1, G, D)))


def decode_pages(q: Array, k: Array, v: Array, table: Array, lengths: Array) -> Array:
    results = []
    for queries, pages, length in zip(q, table, lengths, strict=True):
        keys, values = (unpage(x, pages, length).swapaxes(0, 1) for x in (k, v))
        groups = queries.reshape(len(keys), -1, q.shape[-1])
        results.append(reference.attend(groups, keys, values, 0.09).reshape(queries.shape))
    return np.stack(results)


@case(few_rows=True)
def paged_decoding_gathered(new: Data) -> Problem:
    q, k, v = new.normal(2, 8, 128), new.normal(28, 16, 2, 128), new.normal(28, 16, 2, 128)
    table, lengths, out = new.shuffled(2, 14), indices(210, 9), zeros(*q.shape)
    args = (q, k, v, table, lengths, out, 0.09, 16, 4, 64, 128)
    return Problem(small_pages, (2, 2), args, [(out, decode_pages(q, k, v, table, lengths))])


@ct.kernel(occupancy=2)
def whole_pages(q, k, v, table, lengths, out, scale: float, G: Int, N: Int, D: Int):
    """A tile is a page, which is converted if the cache has a narrower type than the queries."""
    batch, head = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (batch, head, 0), (1, G, D)).reshape((G, D))
    length = scalar(lengths, batch)
    peak, mass, acc = start_softmax(G, D)
    for j in range(ct.cdiv(length, N)):
        page = ct.gather(table, (batch, j)).item()
        keys = ct.load(k, (page, 0, head, 0), (1, N, 1, D)).reshape((N, D)).astype(q.dtype)
        values = ct.load(v, (page, 0, head, 0), (1, N, 1, D)).reshape((N, D)).astype(q.dtype)
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        scores = ct.where(span(j * N, N)[None, :] < length, scores, MASKED)
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    ct.store(out, (batch, head, 0), (acc / mass).astype(out.dtype).reshape((1, G, D)))


def decode_whole_pages(new: Data, group: int, dtype: str) -> Problem:
    q = new.normal(2, 2 * group, 128)
    k, v = (new.normal(10, 64, 2, 128, dtype=dtype) for _ in range(2))
    table, lengths, out = new.shuffled(2, 5), indices(300, 9), zeros(*q.shape)
    args = (q, k, v, table, lengths, out, 0.09, group, 64, 128)
    return Problem(whole_pages, (2, 2), args, [(out, decode_pages(q, k, v, table, lengths))])


@case(few_rows=True)
def paged_decoding_fp8_cache(new: Data) -> Problem:
    return decode_whole_pages(new, 16, "float8_e4m3fn")


@case(few_rows=True)
def paged_decoding_one_head(new: Data) -> Problem:
    return decode_whole_pages(new, 1, "bfloat16")


@ct.kernel
def extend(q, k, v, table, starts, lengths, out, scale: float, G: Int, M: Int, N: Int, D: Int):
    """Prefill of a sequence's last tokens. A tile's rows are M tokens times the G heads."""
    i, head, batch = ct.bid(0), ct.bid(1), ct.bid(2)
    start, stop, length = scalar(starts, batch), scalar(starts, batch + 1), scalar(lengths, batch)
    if i * M >= stop - start:
        return
    queries = tile(q.slice(0, start, stop), (i, head, 0), (M, G, D)).reshape((M * G, D))
    first = length - (stop - start) + i * M
    positions = first + span(0, M * G)[:, None] // G
    peak, mass, acc = start_softmax(M * G, D)
    for j in range(ct.cdiv(min(first + M, length), N)):
        page = scalar(table, batch, j)
        keys = ct.load(k, (page, 0, head, 0), (1, N, 1, D)).reshape((N, D))
        scores = product(queries, keys.transpose()) * (scale * LOG2_E)
        scores = ct.where(span(j * N, N)[None, :] <= positions, scores, MASKED)
        values = ct.load(v, (page, 0, head, 0), (1, N, 1, D)).reshape((N, D))
        peak, mass, acc = step_softmax(scores, values, peak, mass, acc)
    result = (acc / mass).astype(out.dtype).reshape((M, G, D))
    ct.store(out.slice(0, start, stop), (i, head, 0), result)


@case()
def paged_prefill(new: Data) -> Problem:
    q, k, v = new.normal(45, 4, 128), new.normal(8, 64, 1, 128), new.normal(8, 64, 1, 128)
    table, starts, lengths = new.shuffled(2, 4), indices(0, 5, 45), indices(250, 70)
    out, expected = zeros(*q.shape), np.zeros(q.shape)
    for pages, start, stop, length in zip(table, starts, starts[1:], lengths, strict=False):
        keys, values = (unpage(x, pages, length)[:, 0] for x in (k, v))
        mask = reference.visible(stop - start, length)
        result = reference.attend(q[start:stop].swapaxes(0, 1), keys, values, 0.09, mask)
        expected[start:stop] = result.swapaxes(0, 1)
    args = (q, k, v, table, starts, lengths, out, 0.09, 4, 32, 64, 128)
    return Problem(extend, (2, 1, 2), args, [(out, expected)])


@ct.kernel
def latent(
    q, q_rope, kv, k_rope, table, lengths, out, scale: float, H: Int, N: Int, D: Int, R: Int
):
    """Multi-head latent attention after absorption: one tile is both the keys and the values."""
    batch, i = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (batch, i, 0), (1, H, D)).reshape((H, D))
    turned = ct.load(q_rope, (batch, i, 0), (1, H, R)).reshape((H, R))
    length = scalar(lengths, batch)
    peak, mass, acc = start_softmax(H, D)
    for j in range(ct.cdiv(length, N)):
        page = scalar(table, batch, j)
        cached = ct.load(kv, (page, 0, 0), (1, N, D)).reshape((N, D))
        rotary = ct.load(k_rope, (page, 0, 0), (1, N, R)).reshape((N, R))
        scores = ct.mma(turned, rotary.transpose(), product(queries, cached.transpose()))
        scores = ct.where(span(j * N, N)[None, :] < length, scores * (scale * LOG2_E), MASKED)
        peak, mass, acc = step_softmax(scores, cached, peak, mass, acc)
    ct.store(out, (batch, i, 0), (acc / mass).astype(out.dtype).reshape((1, H, D)))


def decode_latent(new: Data, heads: int, page: int) -> Problem:
    q, q_rope = new.normal(1, heads, 512), new.normal(1, heads, 64)
    kv, k_rope, table = new.normal(4, page, 512), new.normal(4, page, 64), new.shuffled(1, 4)
    length, out = 3 * page - 5, zeros(*q.shape)
    cached, rotary = (unpage(x, table[0], length) for x in (kv, k_rope))
    logits = reference.scores(q, cached, 0.04) + reference.scores(q_rope, rotary, 0.04)
    args = (q, q_rope, kv, k_rope, table, indices(length), out, 0.04, heads, page, 512, 64)
    return Problem(latent, (1, 1), args, [(out, reference.softmax(logits)[0] @ wide(cached))])


@case()
def mla_decoding(new: Data) -> Problem:
    return decode_latent(new, 64, 64)


@case(few_rows=True)
def mla_decoding_16_heads(new: Data) -> Problem:
    return decode_latent(new, 16, 32)
