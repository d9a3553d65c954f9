"""Mixtures of experts, and other products whose rows come in groups of any size."""

import itertools

import numpy as np

import tilec as ct

from .cases import Array, Data, Problem, case, indices, wide, zeros
from .tiles import ZERO, Int, grouped_order, scalar, span, tile

TOP = 2


def route(new: Data, tokens: int, rows: int) -> tuple[Array, Array, Array]:
    """Sends each token to TOP experts.

    Gives each assignment's expert; the assignments by expert, padded to whole tiles with one that
    does not exist; and each tile's expert.
    """
    chosen = new.integers(0, 2, tokens * TOP)
    lists = [np.flatnonzero(chosen == expert) for expert in range(2)]
    lists = [np.pad(x, (0, -len(x) % rows), constant_values=len(chosen)) for x in lists]
    owners = np.repeat(range(2), [len(x) // rows for x in lists])
    return chosen, indices(*np.concatenate(lists)), indices(*owners)


def by_expert(x: Array, weights: Array, chosen: Array) -> Array:
    return (wide(x) @ wide(weights).swapaxes(1, 2))[chosen, np.arange(len(x))]


@ct.kernel
def expand(x, gate, up, order, owners, out, M: Int, N: Int, K: Int):
    """The first half of an expert: gathers its tokens, and fuses two projections with SwiGLU."""
    i, j = grouped_order(ct.bid(0), owners.shape[0], ct.cdiv(out.shape[1], N))
    slots, expert = ct.load(order, (i,), (M,)), scalar(owners, i)
    g, u = ct.zeros((M, N), ct.float32), ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        rows = ct.gather(x, ((slots // TOP)[:, None], span(k * K, K)[None, :]))
        g = ct.mma(rows, tile(gate, (expert, j, k), (1, N, K)).reshape((N, K)).transpose(), g)
        u = ct.mma(rows, tile(up, (expert, j, k), (1, N, K)).reshape((N, K)).transpose(), u)
    result = (u * g / (1 + ct.exp(-g))).astype(out.dtype)
    ct.scatter(out, (slots[:, None], span(j * N, N)[None, :]), result)


@case()
def moe_gate_up(new: Data) -> Problem:
    x, gate, up = new.normal(70, 272, scale=0.06), new.normal(2, 96, 272), new.normal(2, 96, 272)
    (chosen, order, owners), out = route(new, 70, 128), zeros(70 * TOP, 96)
    g, u = (by_expert(x.repeat(TOP, 0), w, chosen) for w in (gate, up))
    args = (x, gate, up, order, owners, out, 128, 128, 64)
    return Problem(expand, (len(owners),), args, [(out, u * g / (1 + np.exp(-g)))])


@ct.kernel
def contract(x, x_scales, w, w_scales, shares, order, owners, out, M: Int, N: Int, K: Int):
    """The second half, in 8-bit floats with a scale for each K of a row and each tile of `w`."""
    i, j = grouped_order(ct.bid(0), owners.shape[0], ct.cdiv(out.shape[1], N))
    slots, expert = ct.load(order, (i,), (M,)), scalar(owners, i)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        rows = ct.load_advanced_indexing(x, (slots, ct.Slice(k * K, K)), padding_mode=ZERO)
        weights = tile(w, (expert, j, k), (1, N, K)).reshape((N, K))
        scales = ct.gather(x_scales, (slots, k)) * scalar(w_scales, expert, j, k)
        acc += ct.mma(rows, weights.transpose(), ct.zeros((M, N), ct.float32)) * scales[:, None]
    result = (acc * ct.gather(shares, slots)[:, None]).astype(out.dtype)
    ct.store_advanced_indexing(out, (slots, ct.Slice(j * N, N)), result)


@case("fp8")
def moe_down_fp8(new: Data) -> Problem:
    x, w = (new.normal(*shape, 384, dtype="float8_e4m3fn") for shape in ((80,), (2, 128)))
    x_scales, w_scales = new.uniform(0.5, 2, 80, 3), new.uniform(0.5, 2, 2, 1, 3)
    (chosen, order, owners), shares, out = route(new, 40, 64), new.uniform(0, 1, 80), zeros(80, 128)
    scaled = wide(x) * x_scales.repeat(128, -1), wide(w) * w_scales.repeat(128, -1)
    args = (x, x_scales, w, w_scales, shares, order, owners, out, 64, 128, 128)
    expected = by_expert(*scaled, chosen) * shares[:, None]
    return Problem(contract, (len(owners),), args, [(out, expected)])


@ct.kernel(occupancy=4)
def combine(x, w, w_scales, shares, order, owners, out, M: Int, N: Int, K: Int):
    """For a few tokens: 8-bit weights, and each token's experts are summed atomically."""
    i, j = ct.bid(0), ct.bid(1)
    slots, expert = ct.gather(order, span(i * M, M)), scalar(owners, i)
    real, depth = (slots < x.shape[0])[:, None], span(0, K)[None, :]
    acc = ct.zeros((M, N), ct.float32)
    for k in range(x.shape[1] // K):
        rows = ct.gather(x, (slots[:, None], depth), mask=real, check_bounds=False)
        weights = ct.load(w, (expert, k, j), (1, K, N), order=(0, 2, 1)).reshape((K, N))
        acc = ct.mma(rows, weights.astype(x.dtype), acc)
        depth += K
    acc = acc * ct.load(w_scales, (expert, j), (1, N)) * ct.gather(shares, slots)[:, None]
    place = ((slots // TOP)[:, None], span(j * N, N)[None, :])
    ct.atomic_add(out, place, acc, memory_order=ct.MemoryOrder.RELAXED)


@case(few_rows=True)
def moe_decoding_int8(new: Data) -> Problem:
    x, w = new.normal(10, 512), new.integers(-127, 128, 2, 128, 512, dtype="int8")
    w_scales, shares = new.uniform(0.5, 2, 2, 128), new.uniform(0, 1, 10)
    (chosen, order, owners), out = route(new, 5, 16), zeros(5, 128, dtype="float32")
    parts = by_expert(x, w * w_scales[..., None], chosen) * shares[:, None]
    args = (x, w, w_scales, shares, order, owners, out, 16, 64, 128)
    return Problem(combine, (len(owners), 2), args, [(out, parts.reshape(5, TOP, -1).sum(1))])


@ct.kernel
def over_lists(lefts, rights, outs, M: Int, N: Int, K: Int):
    """Products of any sizes. Persistent blocks deal out the tiles of one after another."""
    number, first = ct.bid(0), 0
    for problem in range(len(lefts)):
        a, b, out = lefts[problem], rights[problem], outs[problem]
        columns = ct.cdiv(out.shape[1], N)
        count = ct.cdiv(out.shape[0], M) * columns
        while number < first + count:
            i, j = (number - first) // columns, (number - first) % columns
            acc = ct.zeros((M, N), ct.float32)
            for k in range(ct.cdiv(a.shape[1], K)):
                acc = ct.mma(tile(a, (i, k), (M, K)), tile(b, (k, j), (K, N)), acc)
            ct.store(out, (i, j), acc.astype(out.dtype))
            number += ct.num_blocks(0)
        first += count


@case()
def grouped_lists(new: Data) -> Problem:
    sizes = [(130, 64, 208), (20, 144, 64), (64, 32, 320)]
    lefts, rights = [new.normal(m, k) for m, _, k in sizes], [new.normal(k, n) for _, n, k in sizes]
    outs = [zeros(m, n) for m, n, _ in sizes]
    expected = [(out, wide(a) @ wide(b)) for a, b, out in zip(lefts, rights, outs, strict=True)]
    return Problem(over_lists, (2,), (lefts, rights, outs, 128, 128, 64), expected)


@ct.kernel(num_ctas=ct.ByTarget(sm_100=2))
def ragged(x, w, starts, out, TILES: Int, M: Int, N: Int, K: Int):
    """Rows that are already sorted by group, each of at most TILES tiles. Blocks are persistent."""
    columns = ct.cdiv(out.shape[1], N)
    for number in range(ct.bid(0), w.shape[0] * TILES * columns, ct.num_blocks(0)):
        group, i, j = number // (TILES * columns), number // columns % TILES, number % columns
        start, stop = scalar(starts, group), scalar(starts, group + 1)
        if i * M < stop - start:
            rows = x.slice(0, start, stop)
            acc = ct.zeros((M, N), ct.float32)
            for k in range(ct.cdiv(x.shape[1], K)):
                weights = tile(w, (group, k, j), (1, K, N)).reshape((K, N))
                acc = ct.mma(tile(rows, (i, k), (M, K)), weights, acc)
            ct.store(out.slice(0, start, stop), (i, j), acc.astype(out.dtype))


@case()
def ragged_rows(new: Data) -> Problem:
    x, w, out = new.normal(170, 208), new.normal(3, 208, 160), zeros(170, 160)
    starts = indices(0, 139, 139, 170)
    expected = by_expert(x, w.swapaxes(1, 2), np.repeat(range(3), np.diff(starts)))
    return Problem(ragged, (2,), (x, w, starts, out, 2, 128, 256, 64), [(out, expected)])


@ct.kernel
def ragged_backward(x, grad, starts, dw, M: Int, N: Int, K: Int):
    """Each group's weight gradient, which sums over its own rows. They are gathered with a mask."""
    i, j, group = ct.bid(0), ct.bid(1), ct.bid(2)
    stop = scalar(starts, group + 1)
    acc = ct.zeros((M, N), ct.float32)
    for start in range(scalar(starts, group), stop, K):
        rows = span(start, K)[:, None]
        left = ct.gather(x, (rows, span(i * M, M)[None, :]), mask=rows < stop)
        right = ct.gather(grad, (rows, span(j * N, N)[None, :]), mask=rows < stop)
        acc = ct.mma(left.transpose(), right, acc)
    ct.store(dw, (group, i, j), acc.astype(dw.dtype).reshape((1, M, N)))


@case()
def ragged_weight_gradient(new: Data) -> Problem:
    x, grad, dw = new.normal(330, 112), new.normal(330, 128), zeros(3, 112, 128)
    starts = indices(0, 27, 27, 330)
    expected = np.stack([wide(x[a:b]).T @ wide(grad[a:b]) for a, b in itertools.pairwise(starts)])
    args = (x, grad, starts, dw, 128, 128, 64)
    return Problem(ragged_backward, (1, 1, 3), args, [(dw, expected)])
