"""Gathers and scatters whose rows are runs, which the CPU tests against their array once a row."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct
from processors import on_each_processor
from test_cpu import Int, before_a_hole, numbers

ROWS = np.array([3, -1, 0, 5, 4, 2**31 - 1, 1, -(2**31)], np.int32)


def taken(x, rows, start, width, padding=0):
    """What a gather of `rows` finds in `width` columns from `start`."""
    rows, columns = rows.astype(int)[:, None], start + np.arange(width)
    inside = (rows >= 0) & (rows < x.shape[0]) & (columns >= 0) & (columns < x.shape[1])
    return np.where(inside, x[rows % x.shape[0], columns % x.shape[1]], x.dtype.type(padding))


def places(rows, start, M, N):
    return ct.load(rows, (0,), (M,))[:, None], start + ct.arange(N, dtype=ct.int32)[None, :]


@ct.kernel
def move_rows(x, rows, gathered, scattered, start, N: Int):
    t = ct.gather(x, places(rows, start, 8, N), padding_value=7)
    ct.store(gathered, (0, 0), t)
    ct.scatter(scattered, places(rows, start, 8, N), t)


@on_each_processor
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("width", [4, 16, 64])
def test_rows_start_and_end_anywhere(processor, width, dtype):
    x = before_a_hole(5 * 77, dtype).reshape(5, 77)
    x[:] = numbers(x.shape) + 1
    for start in (-70, -9, -1, 0, 13, 14, 21, 61, 76, 77, 2**31 - 3):
        gathered, scattered = np.zeros((8, width), dtype), np.zeros_like(x)
        processor.launch((1,), move_rows, (x, ROWS, gathered, scattered, start, width))
        assert_array_equal(gathered, taken(x, ROWS, start, width, 7))
        columns = np.arange(77) - start
        written = np.isin(np.arange(5), ROWS)[:, None] & (columns >= 0) & (columns < width)
        assert_array_equal(scattered, x * written)


VIEWS = {
    "beside its transposition": lambda t, xp: t + xp.transpose(t),
    "in longer rows": lambda t, xp: xp.reshape(t, (8, 128)),
    "in shorter rows": lambda t, xp: xp.reshape(t, (64, 16)),
    "with each element twice": lambda t, xp: xp.reshape(
        xp.broadcast_to(t[:, :, None], (32, 32, 2)), (32, 64)
    ),
    "with each row twice": lambda t, xp: xp.broadcast_to(t[:, None, :], (32, 2, 32)),
}


@on_each_processor
@pytest.mark.parametrize("name", VIEWS)
def test_gathered_rows_are_padded_under_a_view(processor, name):
    view = VIEWS[name]

    @ct.kernel
    def kernel(x, rows, out, start):
        t = view(ct.gather(x, places(rows, start, 32, 32)), ct)
        ct.store(out, (0,) * out.ndim, t)

    x, rows = numbers((5, 45)) + 1, np.tile(ROWS, 4)
    for start in (-3, 0, 20, 29):
        expected = view(taken(x, rows, start, 32), np)
        out = np.ones(expected.shape, np.float32)
        processor.launch((1,), kernel, (x, rows, out, start))
        assert_array_equal(out, expected)


@on_each_processor
def test_every_other_element_of_gathered_rows_is_padded(processor):
    @ct.kernel
    def kernel(x, rows, out, start, side):
        pairs = ct.gather(x, places(rows, start, 8, 64)).reshape((8, 32, 2))
        ct.store(out, (0, 0), ct.extract(pairs, (0, 0, 1), (8, 32, 1)).reshape((8, 32)))
        ct.store(out, (1, 0), ct.extract(pairs, (0, 0, side), (8, 32, 1)).reshape((8, 32)))

    x = before_a_hole(5 * 77, np.float32).reshape(5, 77)
    x[:] = numbers(x.shape) + 1
    for start in (-3, 0, 14, 45, 46):
        out, expected = np.ones((16, 27), np.float32), taken(x, ROWS, start, 54)
        processor.launch((1,), kernel, (x, ROWS, out, start, 0))
        assert_array_equal(out, np.vstack([expected[:, 1::2], expected[:, ::2]]))


@on_each_processor
@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16, np.float32])
def test_gathered_rows_are_factors(processor, dtype):
    @ct.kernel
    def kernel(x, rows, out, start):
        t = ct.gather(x, places(rows, start, 32, 64))
        acc = ct.zeros((32, 32), out.dtype)
        ct.store(out, (0, 0), ct.mma(t, ct.gather(x, places(rows, 0, 64, 32)), acc))

    x, rows = numbers((5, 77), dtype), np.tile(ROWS, 8)
    right = taken(x, rows, 0, 32).astype(int)
    for start in (-3, 0, 14, 44):
        out = np.ones((32, 32), np.int32 if dtype == np.int8 else np.float32)
        processor.launch((1,), kernel, (x, rows, out, start))
        assert_array_equal(out, taken(x, rows[:32], start, 64).astype(int) @ right)


@pytest.mark.large
def test_index_that_wraps_is_outside_an_array_of_more_elements(device):
    @ct.kernel
    def kernel(x: ct.IndexedWithInt64, rows, out, sums, start):
        ct.store(out, (0, 0), ct.gather(x, places(rows, start, 2, 64)))
        ct.store(sums, (0,), ct.sum(ct.gather(x, places(rows, start + 1, 2, 64)), axis=1))
        ct.scatter(x, places(rows, start, 2, 64), ct.full((2, 64), 2, x.dtype))

    x, start = np.zeros((1, 2**31 + 64), np.int8), 2**31 - 21
    x[0, start:] = 1
    out, sums = np.zeros((2, 64), np.int8), np.zeros(2, np.int8)
    device.launch((1,), kernel, (x, np.array([0, 1], np.int32), out, sums, start))
    assert_array_equal(out, [np.arange(64) < 21, np.zeros(64)])
    assert_array_equal(sums, [20, 0])
    assert_array_equal(x[0, start:], 1 + (np.arange(85) < 21))
