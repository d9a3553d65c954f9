"""Tiles that fit neither shared memory nor the usual block, and the order of accesses."""

import numpy as np
import pytest

import tilec as ct

Int = ct.Constant[int]


def whole_numbers(shape, dtype):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)


@ct.kernel
def transpose(x, out, M: Int, N: Int):
    ct.store(out, (0, 0), ct.load(x, (0, 0), (M, N)).transpose())


@pytest.mark.parametrize("shape", [(256, 256), (128, 256), (4096, 4)])
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_transposition_takes_as_many_rounds_as_it_needs(device, shape, dtype):
    x, out = whole_numbers(shape, dtype), np.zeros(shape[::-1], dtype)
    device.launch((1,), transpose, (x, out, *shape))
    np.testing.assert_array_equal(out, x.T)


@ct.kernel
def product(a, b, out, M: Int, N: Int, K: Int):
    acc = ct.zeros((M, N), out.dtype)
    for k in range(a.shape[1] // K):
        acc = ct.mma(ct.load(a, (0, k), (M, K)), ct.load(b, (k, 0), (K, N)), acc)
    ct.store(out, (0, 0), acc)


@pytest.mark.parametrize(
    ("m", "n", "k", "dtype"),
    [(128, 256, 64, np.float16), (64, 64, 1024, np.float16), (32, 64, 512, np.float32)],
)
@pytest.mark.parametrize("trips", [0, 1, 3])
def test_product_gives_up_stages_and_then_splits_k(device, m, n, k, dtype, trips):
    a, b = whole_numbers((m, k * trips), dtype), whole_numbers((k * trips, n), dtype)
    out = np.full((m, n), np.nan, np.float32)
    device.launch((1,), product, (a, b, out, m, n, k))
    np.testing.assert_array_equal(out, a.astype(np.float32) @ b.astype(np.float32))


def test_product_accumulates_in_float16(device):
    a, b = whole_numbers((32, 64), np.float16), whole_numbers((64, 32), np.float16)
    out = np.full((32, 32), np.nan, np.float16)
    device.launch((1,), product, (a, b, out, 32, 32, 32))
    np.testing.assert_array_equal(out, a @ b)


@ct.kernel
def center(x, N: Int):
    row = ct.load(x, (0,), (N,))
    ct.store(x, (0,), row - ct.max(row))


def test_row_may_fill_the_register_file(device):
    x = whole_numbers(65536, np.float32)
    expected = x - x.max()
    device.launch((1,), center, (x, 65536))
    np.testing.assert_array_equal(x, expected)


@ct.kernel
def reverse_and_count(x, y, rounds, N: Int):
    backwards = N - 1 - ct.arange(N, dtype=ct.int32)
    for _ in range(rounds):
        ct.store(y, (0,), ct.gather(x, backwards) + ct.load(x, (0,), (1,)))


@pytest.mark.parametrize("length", [16, 2048])
def test_accesses_keep_program_order_between_threads(device, length):
    x = np.arange(length, dtype=np.int32)
    expected = x.copy()
    for _ in range(3):
        expected = expected[::-1] + expected[0]
    device.launch((1,), reverse_and_count, (x, x, 3, length))
    np.testing.assert_array_equal(x, expected)


@ct.kernel
def power(x, rounds, N: Int):
    for _ in range(rounds):
        tile = ct.load(x, (0, 0), (N, N))
        square = ct.mma(tile, ct.load(x, (0, 0), (N, N)).transpose(), ct.zeros((N, N), ct.float32))
        ct.store(x, (0, 0), (square.astype(ct.int32) % 5).astype(x.dtype))


def test_load_stays_behind_the_store_of_the_last_iteration(device):
    x = whole_numbers((32, 32), np.float16)
    expected = x.astype(np.int32)
    for _ in range(3):
        expected = expected @ expected.T % 5
    device.launch((1,), power, (x, 3, 32))
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("target", ["sm_80", "gfx942"])
def test_tile_past_the_register_budget_is_refused_at_its_line(target):
    with pytest.raises(ct.TileError, match="loop over smaller tiles") as caught:
        ct.compile(center, "float32[::1], 4194304", target)
    assert "row = ct.load(x, (0,), (N,))" in str(caught.value)
