"""Products in the shapes of loop that the GPUs' pipelines treat differently.

Inputs are small integers, so every result is exact in any order of summation.
"""

import numpy as np
import pytest

import launches
import tilec as ct

pytestmark = pytest.mark.products

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO

on = pytest.mark.parametrize


def integers(*shape, seed=0, dtype=np.float16):
    return np.random.default_rng([seed, *shape]).integers(-2, 3, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def result(device, kernel, inputs, shape, *constants, grid=(1,)):
    out = np.full(shape, np.nan, np.float32)
    device.launch(grid, kernel, (*inputs, out, *constants))
    return out


def check_matmul(device, a, b, tiles, **hints):
    out = np.full((a.shape[0], b.shape[1]), np.nan, np.float32)
    grid, kernel, args = launches.matmul(a, b, out, *tiles)
    device.launch(grid, kernel.replace_hints(**hints), args)
    np.testing.assert_array_equal(out, product(a, b))


@on("orders", ["CC", "CF", "FC", "FF"])
@on("tiles", [(64, 8, 16), (64, 16, 32), (64, 32, 64), (128, 128, 128)], ids=str)
def test_operands_in_either_order(device, tiles, orders):
    m, n, k = tiles
    a = np.asarray(integers(m - 8, 5 * k + 8), order=orders[0])
    b = np.asarray(integers(5 * k + 8, n), order=orders[1])
    check_matmul(device, a, b, tiles)


@on(
    "tiles, warps",
    [((64, 64, 32), 8), ((64, 16, 32), 8), ((128, 256, 32), 8), ((512, 16, 16), 4)]
    + [((32, 32, 32), warps) for warps in (1, 2, 16, 32)],
    ids=str,
)
def test_warps_share_rows_and_columns(device, tiles, warps):
    m, n, k = tiles
    check_matmul(device, integers(m, 6 * k), integers(6 * k, n), tiles, num_worker_warps=warps)


def test_rows_that_repeat_or_run_backwards(device):
    a, b = integers(64, 96), integers(96, 64)
    check_matmul(device, a, np.lib.stride_tricks.as_strided(b, strides=(0, 2)), (64, 64, 32))
    check_matmul(device, a[::-1], b, (64, 64, 32))


@ct.kernel
def over_range(a, b, out, start, stop, STEP: Int):
    acc = ct.full((64, 64), 1, ct.float32)
    for k in range(start, stop, STEP):
        left = ct.load(a, (0, k), (64, 32), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64), padding_mode=ZERO), acc)
    ct.store(out, (0, 0), acc)


@on("bounds", [(0, 0, 1), (3, 1, 1), (2, 3, 1), (0, 4, 1), (-2, 12, 1), (1, 10, 2)], ids=str)
def test_any_number_of_iterations(device, bounds):
    a, b = integers(64, 320), integers(320, 64)
    out = np.zeros((64, 64), np.float32)
    device.launch((1,), over_range, (a, b, out, *bounds))
    taken = np.isin(np.arange(320) // 32, range(*bounds))
    np.testing.assert_array_equal(out, 1 + product(a[:, taken], b[taken]))


@on("bounds", [(0, 3, 1), (2**27 - 1, 2**27 + 2, 1), (2**31 - 3, 2**31 - 1, 1)], ids=str)
@on("depth", [0, 32])
def test_tiles_outside_the_array_are_zero(device, depth, bounds):
    a, b = integers(64, 32)[:, :depth], integers(32, 64)[:depth]
    out = np.zeros((64, 64), np.float32)
    device.launch((1,), over_range, (a, b, out, *bounds))
    np.testing.assert_array_equal(out, 1 + product(a, b) * (bounds[0] == 0))


@ct.kernel
def placed(a, b, out, i, j, AGAIN: ct.Constant[bool]):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(a.shape[1] // 32):
        acc = ct.mma(ct.load(a, (0, k), (64, 32)), ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(out, (i, j), acc.astype(ct.float16))
    if AGAIN:
        ct.store(out, (0, 0), -ct.load(out, (2, 2), (32, 32)))


@on("i, j, again", [(1, 1, False), (1, 1, True), (-1, 0, False), (0, 2**26, False)])
def test_a_result_is_stored_only_inside_its_array(device, i, j, again):
    a, b = integers(64, 96), integers(96, 64)
    whole = np.zeros((128, 128), np.float16)
    device.launch((1,), placed, (a, b, whole[:100, :104], i, j, again))
    expected = np.zeros_like(whole)
    expected[64:100, 64:104] = product(a, b)[:36, :40] * (i == j)
    expected[:32, :32] = -expected[64:96, 64:96] * again
    np.testing.assert_array_equal(whole, expected)


@ct.kernel
def persistent(a, b, out):
    for i in range(ct.bid(0), a.shape[0] // 64, ct.num_blocks(0)):
        acc = ct.zeros((64, 64), ct.float32)
        for k in range(a.shape[1] // 32):
            acc = ct.mma(ct.load(a, (i, k), (64, 32)), ct.load(b, (k, 0), (32, 64)), acc)
        ct.store(out, (i, 0), acc.astype(ct.float16).astype(ct.float32))


def test_a_loop_of_loops(device):
    a, b = integers(320, 160), integers(160, 64)
    out = result(device, persistent, (a, b), (320, 64), grid=(2,))
    np.testing.assert_array_equal(out, product(a, b))


@ct.kernel
def gated(a, b, c, out, SHARE: ct.Constant[bool]):
    first, second = ct.zeros((64, 32), ct.float32), ct.zeros((64, 32), ct.float32)
    for k in range(a.shape[1] // 32):
        left = ct.load(a, (0, k), (64, 32))
        first = ct.mma(left, ct.load(b, (k, 0), (32, 32)), first)
        if not SHARE:
            left = ct.load(a, (1, k), (64, 32))
        second = ct.mma(left, ct.load(c, (k, 0), (32, 32)), second)
    ct.store(out, (0, 0), first * second)


@on("share", [True, False])
def test_two_accumulators(device, share):
    a, b, c = integers(128, 192), integers(192, 32), integers(192, 32, seed=1)
    out = result(device, gated, (a, b, c), (64, 32), share)
    np.testing.assert_array_equal(out, product(a[:64], b) * product(a[:64] if share else a[64:], c))


@ct.kernel
def indirect(a, b, rows, pages, out, SCALE: Int):
    row = ct.load(rows, (0,), (64,))[:, None]
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(pages.shape[0]):
        left = ct.gather(a, (row, (32 * k + ct.arange(32, dtype=ct.int32))[None, :]))
        page = ct.load(pages, (k,), ())
        right = ct.load(b, (page, 0, 1, 0), (1, 64, 1, 32), order=(0, 3, 2, 1))
        if SCALE != 1:
            left = left * SCALE
        acc = ct.mma(left, ct.transpose(right.reshape((64, 32))), acc)
    ct.store(out, (0, 0), acc)


@on("scale", [1, 2])
def test_gathered_rows_and_pages(device, scale):
    a, b = integers(80, 192), integers(7, 32, 2, 64)
    rows = np.random.default_rng(0).permutation(80)[:64].astype(np.int32)
    pages = np.array([5, 0, 6, 2, 2, 1], np.int32)
    out = result(device, indirect, (a, b, rows, pages), (64, 64), scale)
    np.testing.assert_array_equal(out, scale * product(a[rows], b[pages, :, 1].reshape(192, 64)))


@ct.kernel
def chained(q, k, v, out, count, M: Int, DECAY: Int):
    queries = ct.load(q, (0, 0), (M, 32))
    acc = ct.zeros((M, 32), ct.float32)
    for j in range(count):
        keys = ct.transpose(ct.load(k, (j, 0), (64, 32)))
        scores = ct.mma(queries, keys, ct.zeros((M, 64), ct.float32))
        if DECAY != 1:
            acc = acc * DECAY
        acc = ct.mma(scores.astype(ct.float16), ct.load(v, (j, 0), (64, 32)), acc)
    ct.store(out, (0, 0), acc)


@on("count", [0, 1, 2, 7])
@on("rows, warps, decay", [(64, 4, 1), (128, 4, -1), (128, 8, -1)])
def test_one_product_feeds_another(device, rows, warps, decay, count):
    q, k, v = integers(rows, 32), integers(448, 32), integers(448, 32, seed=1)
    out = result(
        device,
        chained.replace_hints(num_worker_warps=warps),
        (q, k, v),
        q.shape,
        count,
        rows,
        decay,
    )
    expected = np.zeros(q.shape, np.float32)
    for part in np.split(np.arange(448), 7)[:count]:
        expected = decay * expected + product(product(q, k[part].T), v[part])
    np.testing.assert_array_equal(out, expected)


@ct.kernel
def running(a, b, out):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(a.shape[1] // 32):
        before = acc
        acc = ct.mma(ct.load(a, (0, k), (64, 32)), ct.load(b, (k, 0), (32, 64)), acc)
        ct.store(out, (k, 0), before)


def test_the_old_accumulator_is_read_after_the_product(device):
    a, b = integers(64, 192), integers(192, 64)
    out = result(device, running, (a, b), (384, 64))
    expected = [product(a[:, : 32 * k], b[: 32 * k]) for k in range(6)]
    np.testing.assert_array_equal(out, np.concatenate(expected))
