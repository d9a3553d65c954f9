"""Operands that the CPU packs band by band, or keeps from one block to the next."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct
from processors import on_each_processor

pytestmark = on_each_processor

ZERO = ct.PaddingMode.ZERO
M, N, K = 32, 64, 32
# Enough for each thread to run some in a row.
BLOCKS = 200


def whole(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def tile(array, index, shape):
    return ct.load(array, index, shape, padding_mode=ZERO)


def multiply(x, w, i, j, steps):
    acc = ct.zeros((M, N), ct.float32)
    for k in range(steps):
        acc = ct.mma(tile(x, (i, k), (M, K)), tile(w, (k, j), (K, N)), acc)
    return acc


@ct.kernel
def by_axes(x, w, out):
    i, j = ct.bid(0), ct.bid(1)
    ct.store(out, (i, j), multiply(x, w, i, j, ct.cdiv(x.shape[1], K)))


@ct.kernel
def in_groups(x, w, out):
    """Three blocks in a row share their columns."""
    columns = ct.cdiv(out.shape[1], N)
    i, j = ct.bid(0) // (3 * columns) * 3 + ct.bid(0) % 3, ct.bid(0) // 3 % columns
    ct.store(out, (i, j), multiply(x, w, i, j, ct.cdiv(x.shape[1], K)))


@ct.kernel
def persistent(x, w, out):
    rows = ct.cdiv(out.shape[0], M)
    for turn in range(ct.bid(0), rows * ct.cdiv(out.shape[1], N), ct.num_blocks(0)):
        i, j = turn % rows, turn // rows
        ct.store(out, (i, j), multiply(x, w, i, j, ct.cdiv(x.shape[1], K)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("kernel", "grid"), [(by_axes, (66, 3)), (in_groups, (198,)), (persistent, (2,))]
)
def test_each_launch_sees_the_weights_of_its_own(processor, kernel, grid, order, dtype):
    x, w = whole(65 * M + 7, 100, dtype=dtype), np.empty((100, 150), dtype, order)
    out = np.empty((len(x), 150), np.float32)
    for seed in range(2):
        w[:] = whole(100, 150, seed=seed)
        processor.launch(grid, kernel, (x, w, out))
        assert_array_equal(out, x.astype(np.float32) @ w)


def test_a_loop_may_have_more_turns_than_there_are_slots(processor):
    x, w = whole(3 * M, 600 * K), whole(600 * K, 2 * N)
    out = np.empty((3 * M, 2 * N), np.float32)
    processor.launch((1,), persistent, (x, w, out))
    assert_array_equal(out, x @ w)


def test_blocks_may_choose_their_weights_and_how_many(processor):
    @ct.kernel
    def routed(x, w, plans, out):
        i = ct.bid(0)
        expert, first, end = (ct.load(plans, (i, n), ()) for n in (0, 1, 2))
        acc = ct.zeros((M, N), ct.float32)
        for k in range(first, end):
            if k != expert:
                weights = tile(w, (expert, k, 0), (1, K, N)).reshape((K, N))
                acc = ct.mma(tile(x, (i, k), (M, K)), weights, acc)
        ct.store(out, (i, 0), acc)

    x, w = whole(BLOCKS * M, 4 * K), whole(3, 4 * K, N)
    plans = np.random.default_rng(0).integers((0, 0, 2), (3, 2, 5), (BLOCKS, 3), np.int32)
    out = np.empty((BLOCKS * M, N), np.float32)
    processor.launch((BLOCKS,), routed, (x, w, plans, out))
    steps = np.arange(4 * K) // K
    for rows, result, (expert, first, end) in zip(
        np.split(x, BLOCKS), np.split(out, BLOCKS), plans, strict=True
    ):
        assert_array_equal(
            result, rows * ((steps >= first) & (steps < end) & (steps != expert)) @ w[expert]
        )


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_a_scale_or_a_slice_that_differs_is_not_shared(processor, dtype):
    @ct.kernel
    def scaled(x, w, scales, out):
        i = ct.bid(0)
        weights = tile(w.slice(0, 0, K - i // 3 % 2), (0, 0), (K, N)) * ct.load(scales, (i,), ())
        ct.store(out, (i, 0), ct.matmul(tile(x, (i, 0), (M, K)), weights))

    x, w, scales = whole(BLOCKS * M, K), whole(K, N), whole(BLOCKS // 2, dtype=dtype).repeat(2)
    out = np.empty((BLOCKS * M, N), np.float32)
    processor.launch((BLOCKS,), scaled, (x, w, scales, out))
    x[np.arange(len(x)) // M // 3 % 2 == 1, -1] = 0
    assert_array_equal(out, x @ w * scales.repeat(M)[:, None])


def test_weights_that_the_kernel_writes_are_read_again(processor):
    @ct.kernel
    def learn(x, w, same, out, turns):
        for turn in range(turns):
            ct.store(out, (turn, 0), multiply(x, w, 0, 0, ct.cdiv(x.shape[1], K)))
            ct.store(same, (1, 0), tile(same, (1, 0), (K, N)) + 1)

    x, w, out = whole(M, 2 * K), whole(2 * K, N), np.empty((3 * M, N), np.float32)
    expected = [x @ (w + turn * (np.arange(2 * K) >= K)[:, None]) for turn in range(3)]
    processor.launch((1,), learn, (x, w, w, out, 3))
    assert_array_equal(out, np.concatenate(expected))


def test_rows_may_be_made_from_the_sums_that_they_are_added_to(processor):
    @ct.kernel
    def recur(x, w, out, turns):
        acc = tile(x, (0, 0), (N, N))
        for _ in range(turns):
            first = ct.extract(acc, (0, 0), (1, N))
            acc = ct.mma(acc - first, tile(w, (0, 0), (N, N)), acc)
        ct.store(out, (0, 0), acc)

    x, w, out = whole(N, N), whole(N, N, seed=1), np.empty((N, N), np.float32)
    processor.launch((1,), recur, (x, w, out, 2))
    for _ in range(2):
        x = (x - x[0]) @ w + x
    assert_array_equal(out, x)


@pytest.mark.parametrize("rows", [1, 2, 15, 17, 21, 22, 23, 31, 32])
def test_bands_end_at_any_row(processor, rows):
    x, w, out = whole(rows, 70), whole(70, 70), np.empty((rows, 70), np.float32)
    processor.launch((1, 2), by_axes, (x, w, out))
    assert_array_equal(out, x @ w)
