"""Small kernels that each differ from a plain matmul, or from plain attention, in one way."""

import math
from typing import Any

import numpy as np

import tilec as ct

from . import reference
from .cases import Data, Problem, case, indices, wide, zeros
from .tiles import Int, tile


@ct.kernel
def linear(x, w, out, M: Int, N: Int, K: Int):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        acc = ct.mma(
            tile(x, (i, k), (M, K)), tile(w, (j, k), (N, K)).astype(x.dtype).transpose(), acc
        )
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def rounded(a, b, out, M: Int, N: Int, K: Int):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(a.shape[1], K)):
        acc = ct.mma(
            tile(a, (i, k), (M, K)).astype(ct.tfloat32),
            tile(b, (k, j), (K, N)).astype(ct.tfloat32),
            acc,
        )
    ct.store(out, (i, j), acc)


@ct.kernel
def gated(x, gate, up, out, M: Int, N: Int, K: Int):
    i, j = ct.bid(0), ct.bid(1)
    g = u = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        t = tile(x, (i, k), (M, K))
        g, u = ct.mma(t, tile(gate, (k, j), (K, N)), g), ct.mma(t, tile(up, (k, j), (K, N)), u)
    ct.store(out, (i, j), (u * g / (1 + ct.exp(-g))).astype(out.dtype))


@ct.kernel
def counted(a, b, out, M: Int, N: Int, K: Int):
    i, j, k = ct.bid(0), ct.bid(1), 0
    acc = ct.zeros((M, N), ct.float32)
    for _ in range(ct.cdiv(a.shape[1], K)):
        acc = ct.mma(tile(a, (i, k), (M, K)), tile(b, (k, j), (K, N)), acc)
        k += 1  # noqa: SIM113
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def split_k(a, b, out, M: Int, N: Int, K: Int):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.bid(2), ct.cdiv(a.shape[1], K), ct.num_blocks(2)):
        acc = ct.mma(tile(a, (i, k), (M, K)), tile(b, (k, j), (K, N)), acc)
    rows, columns = i * M + ct.arange(M, dtype=ct.int32), j * N + ct.arange(N, dtype=ct.int32)
    ct.atomic_add(out, (rows[:, None], columns[None, :]), acc)


@ct.kernel
def block_sparse(a, b, keep, out, M: Int, N: Int, K: Int):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(a.shape[1], K)):
        if ct.load(keep, (k,), ()) != 0:
            acc = ct.mma(tile(a, (i, k), (M, K)), tile(b, (k, j), (K, N)), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def checked(a, b, out, M: Int, N: Int, K: Int):
    ct.assert_(a.shape[1] == b.shape[0], "the inner sizes differ")
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(a.shape[1], K)):
        acc = ct.mma(tile(a, (i, k), (M, K)), tile(b, (k, j), (K, N)), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def paged_attention(q, k, v, pages, out, M: Int, N: Int, D: Int):
    i = ct.bid(0)
    rows = tile(q, (i, 0), (M, D))
    acc, total, peak = (
        ct.zeros((M, D), ct.float32),
        ct.zeros((M, 1), ct.float32),
        ct.full((M, 1), -1e30, ct.float32),
    )
    for n in range(pages.shape[0]):
        page = ct.load(pages, (n,), ())
        s = ct.mma(rows, tile(k, (page, 0), (N, D)).transpose(), ct.zeros((M, N), ct.float32))
        top = ct.maximum(peak, ct.max(s, 1, keepdims=True))
        p, fade = ct.exp2(s - top, flush_to_zero=True), ct.exp2(peak - top, flush_to_zero=True)
        acc = ct.mma(p.astype(v.dtype), tile(v, (page, 0), (N, D)), acc * fade)
        total, peak = total * fade + ct.sum(p, 1, keepdims=True), top
    ct.store(out, (i, 0), (acc / total).astype(out.dtype))


@ct.kernel
def key_gradients(q, k, v, grad, dk, dv, M: Int, N: Int, D: Int):
    """The data flow of attention's backward pass: each loaded tile feeds two products."""
    j = ct.bid(0)
    keys, values = tile(k, (j, 0), (N, D)), tile(v, (j, 0), (N, D))
    key_sum = value_sum = ct.zeros((N, D), ct.float32)
    for i in range(ct.cdiv(q.shape[0], M)):
        rows, g = tile(q, (i, 0), (M, D)), tile(grad, (i, 0), (M, D))
        p = ct.exp2(
            ct.mma(keys, rows.transpose(), ct.zeros((N, M), ct.float32)), flush_to_zero=True
        )
        value_sum = ct.mma(p.astype(g.dtype), g, value_sum)
        ds = p * ct.mma(values, g.transpose(), ct.zeros((N, M), ct.float32))
        key_sum = ct.mma(ds.astype(rows.dtype), rows, key_sum)
    ct.store(dk, (j, 0), key_sum.astype(dk.dtype))
    ct.store(dv, (j, 0), value_sum.astype(dv.dtype))


def project(new: Data, tiles: tuple[int, ...], dtype: str = "bfloat16", **hints: int) -> Problem:
    rows, columns, depth = tiles[0] - 1, tiles[1] + 16, 4 * tiles[2] + 16
    x, w = new.normal(rows, depth), new.normal(columns, depth, dtype=dtype, scale=20)
    out, kernel = zeros(rows, columns), linear.replace_hints(**hints)
    return Problem(kernel, (1, 2), (x, w, out, *tiles), [(out, wide(x) @ wide(w).T)])


def multiply(
    new: Data, kernel: Any, depth: int, dtype: str, result: str, splits: int = 1
) -> Problem:
    a, b = new.normal(100, 5 * depth, dtype=dtype), new.normal(5 * depth, 144, dtype=dtype)
    out = zeros(100, 144, dtype=result)
    return Problem(kernel, (1, 2, splits), (a, b, out, 128, 128, depth), [(out, wide(a) @ wide(b))])


def attend(new: Data, rows: int, page: int, **hints: int) -> Problem:
    q, out = new.normal(rows, 128, scale=0.1), zeros(rows, 128)
    k, v, pages = new.normal(5, page, 128), new.normal(5, page, 128), indices(3, 0, 4)
    keys, values = (x[pages].reshape(-1, 128) for x in (k, v))
    args = (q, k.reshape(-1, 128), v.reshape(-1, 128), pages, out, rows, page, 128)
    expected = reference.attend(q, keys, values, math.log(2))
    return Problem(paged_attention.replace_hints(**hints), (1,), args, [(out, expected)])


@case(few_rows=True)
def eight_rows(new: Data) -> Problem:
    return project(new, (8, 64, 128))


@case(few_rows=True)
def int8_weights(new: Data) -> Problem:
    return project(new, (16, 64, 128), "int8")


@case()
def tile_for_a_larger_gpu(new: Data) -> Problem:
    return project(new, (256, 256, 64), num_ctas=2)


@case("tfloat32")
def tfloat32(new: Data) -> Problem:
    return multiply(new, rounded, 32, "float32", "float32")


@case()
def one_load_two_products(new: Data) -> Problem:
    x, gate, up = new.normal(100, 272, scale=0.06), new.normal(272, 80), new.normal(272, 80)
    g, u, out = wide(x) @ wide(gate), wide(x) @ wide(up), zeros(100, 80)
    return Problem(
        gated, (1, 2), (x, gate, up, out, 128, 64, 64), [(out, u * g / (1 + np.exp(-g)))]
    )


@case()
def carried_index(new: Data) -> Problem:
    return multiply(new, counted, 64, "bfloat16", "bfloat16")


@case()
def split_sums(new: Data) -> Problem:
    return multiply(new, split_k, 64, "bfloat16", "float32", splits=2)


@case()
def product_under_a_condition(new: Data) -> Problem:
    a, b, out = new.normal(100, 448), new.normal(448, 112), zeros(100, 112)
    keep = indices(0, 1, 1, 0, 0, 1, 1)
    expected = wide(a) * keep.repeat(64) @ wide(b)
    return Problem(block_sparse, (1, 1), (a, b, keep, out, 128, 128, 64), [(out, expected)])


@case()
def assertion(new: Data) -> Problem:
    return multiply(new, checked, 64, "bfloat16", "bfloat16")


@case(few_rows=True)
def four_queries(new: Data) -> Problem:
    return attend(new, 4, 64)


@case()
def occupancy_that_does_not_fit(new: Data) -> Problem:
    return attend(new, 128, 128, occupancy=2)


@case()
def attention_for_a_larger_gpu(new: Data) -> Problem:
    return attend(new, 256, 128)


@case()
def two_users_of_each_load(new: Data) -> Problem:
    q, k, v, grad = (new.normal(rows, 128, scale=0.3) for rows in (200, 64, 64, 200))
    dk, dv, p = zeros(64, 128), zeros(64, 128), 2 ** reference.scores(k, q, 1)
    expected = [(dk, p * reference.scores(v, grad, 1) @ wide(q)), (dv, p @ wide(grad))]
    return Problem(key_gradients, (1,), (q, k, v, grad, dk, dv, 64, 64, 128), expected)
