"""Gathers, scatters and slices that move a box of their array, wherever it starts and ends."""

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from pipelines import ZERO, Int, assert_copied, integers, launch, nans, product, window

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

TOP = 2**31
ORIGINS = [(0, 0), (3, 8), (-5, -8), (-63, -24), (-64, 0), (70, 96), (TOP - 9, 0), (-TOP, 8)]
ORIGINS += [(0, TOP - 104), (0, -TOP)]


def count(n, dtype=ct.int32):
    return ct.arange(n, dtype=dtype)


@ct.kernel
def from_origin(a, b, out, row, column, ALIGN: Int, WIDE: Int):
    dtype = ct.int64 if WIDE else ct.int32
    column = ct.assume_divisible_by(column, ALIGN)
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(3):
        rows, columns = row + count(64, dtype), column + k * 32 + count(32, dtype)
        left = ct.gather(a, (rows[:, None], columns[None, :]))
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(out, (0, 0), acc)


@on("wide", [0, 1], ids=["int32", "int64"])
@on("align", [8, 2, 1])
def test_an_operand_starts_at_any_element(device, align, wide):
    a, b = integers(80, 112), integers(96, 64)
    for row, column in ORIGINS:
        column += align % 8
        out = nans(64, 64)
        counters = launch(device, from_origin, a, b, out, row, column, align, wide)
        np.testing.assert_array_equal(out, product(window(a, (row, column), (64, 96)), b))
    if align > 1 and not wide:
        assert_copied(device, counters, tma=align == 8)


@ct.kernel
def transposed(a, b, out, row):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(3):
        left = ct.gather(a, (row + k * 32 + count(32)[None, :], count(64)[:, None]))
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(out, (0, 0), acc)


def test_a_box_is_transposed(device):
    a, b = integers(90, 56), integers(96, 64)
    for row in (0, -7, 13):
        out = nans(64, 64)
        counters = launch(device, transposed, a, b, out, row)
        np.testing.assert_array_equal(out, product(window(a, (row, 0), (96, 64)).T, b))
    assert_copied(device, counters)


@ct.kernel
def masked(a, b, out, first, rows, columns, PADDING: Int):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(3):
        r, c = count(64)[:, None], k * 32 + count(32)[None, :]
        mask = (r < rows) & (columns > c)
        left = ct.gather(a, (first + r, c), mask=mask, padding_value=PADDING)
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(out, (0, 0), acc)


@on("padding", [0, 3])
def test_a_mask_ends_within_a_vector(device, padding):
    a, b = integers(80, 88), integers(96, 64)
    cases = [(0, 64, 96), (5, 17, 43), (-9, 30, 1), (40, 63, 87), (3, 0, 9), (3, -TOP, 9)]
    for first, rows, columns in [*cases, (3, 9, -TOP), (TOP - 3, 9, 9), (1, TOP - 1, TOP - 1)]:
        out = nans(64, 64)
        counters = launch(device, masked, a, b, out, first, rows, columns, padding)
        left = window(a, (first, 0), (64, 96), padding)
        left[max(rows, 0) :] = left[:, max(columns, 0) :] = padding
        np.testing.assert_array_equal(out, product(left, b))
    assert_copied(device, counters, tma=False)
    if device.name == "sm_80":
        assert counters.global_loads_2 == 0


@ct.kernel
def move(x, y, source, target, end, ALIGN: Int):
    source, target = ct.assume_divisible_by(source, ALIGN), ct.assume_divisible_by(target, ALIGN)
    r, c = count(16)[:, None], count(32)[None, :]
    tile = ct.gather(x, (source + r, source + c), padding_value=7)
    ct.scatter(y, (target + c, target + r), tile, mask=target + c < end)


@on("align", [1, 4, 32])
def test_a_scatter_writes_its_box_and_no_more(device, align):
    x = np.arange(48 * 64, dtype=np.float32).reshape(48, 64)
    cases = [(0, 0, 99), (1, -1, 13), (-1, 1, 37), (3, 1, 0), (0, TOP // align - 1, TOP - 1)]
    for source, target, end in [*cases, (0, -TOP // align, 9), (TOP // align - 1, 0, 9)]:
        source, target = source * align, target * align
        y = nans(48, 48)
        launch(device, move, x, y, source, target, end, align)
        tile = window(x, (source, source), (16, 32), 7)
        expected = window(tile.T, (-target, -target), y.shape, np.nan)
        expected[end:] = np.nan
        np.testing.assert_array_equal(y, expected)


@ct.kernel
def wrapping_mask(x, y, shift, end):
    i = count(64)
    ct.store(y, (0,), ct.gather(x, (i,), mask=shift + i < end, padding_value=-1))


def test_a_mask_that_wraps_is_true_again(device):
    x = np.arange(64, dtype=np.float32)
    for shift, end in [(TOP - 20, TOP - 10), (3, 10), (-TOP, TOP - 1)]:
        y = nans(64)
        launch(device, wrapping_mask, x, y, shift, end)
        kept = np.int32(shift) + np.arange(64, dtype=np.int32) < end
        np.testing.assert_array_equal(y, np.where(kept, x, -1))


@ct.kernel
def carried(a, b, out, first, step, n):
    acc = ct.zeros((64, 64), ct.float32)
    rows = first + count(32)
    for k in range(n):
        right = ct.gather(b, (rows[:, None], count(64)[None, :]))
        acc = ct.mma(ct.load(a, (0, k), (64, 32)), right, acc)
        rows += step
    ct.store(out, (0, 0), acc + ct.sum(rows))


def test_a_tile_of_indices_is_carried(device):
    a, b = integers(64, 160), integers(100, 64)
    for first, step, n in [(3, 32, 0), (-40, 32, 5), (90, -27, 5)]:
        out = nans(64, 64)
        counters = launch(device, carried, a, b, out, first, step, n)
        expected = np.full((64, 64), np.sum(first + n * step + np.arange(32)))
        for k in range(n):
            right = window(b, (first + k * step, 0), (32, 64))
            expected = expected + product(a[:, 32 * k : 32 * k + 32], right)
        np.testing.assert_array_equal(out, expected)
    assert_copied(device, counters)


@ct.kernel
def sliced(a, b, out, start, stop, ALIGN: Int):
    start, stop = ct.assume_divisible_by(start, ALIGN), ct.assume_divisible_by(stop, ALIGN)
    a, b = a.slice(1, start, stop), b.slice(0, start, stop)
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(-1, 4):
        left = ct.load(a, (0, k), (64, 32), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64), padding_mode=ZERO) + 1, acc)
    ct.store(out, (0, 0), acc)


@on("align", [32, 8, 1])
def test_nothing_beside_a_slice_is_read(device, align):
    for start, stop in [(1, 1), (0, 4), (3, 4), (1, 128 // align - 1)]:
        start, stop = start * align, stop * align
        a, b = np.full((64, 128), np.nan, np.float16), np.full((128, 64), np.nan, np.float16)
        a[:, start:stop], b[start:stop] = integers(64, stop - start), integers(stop - start, 64)
        out = nans(64, 64)
        counters = launch(device, sliced, a, b, out, start, stop, align)
        np.testing.assert_array_equal(out, product(a[:, start:stop], b[start:stop] + 1))
    assert_copied(device, counters)


@ct.kernel
def pads_with_infinity(a, b, out, first):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(first, first + 4):
        left = ct.load(a, (0, k), (64, 32), padding_mode=ct.PaddingMode.NEG_INF)
        acc = ct.mma(ct.maximum(left, -3), ct.load(b, (k - first, 0), (32, 64)), acc)
    ct.store(out, (0, 0), acc)


def test_padding_other_than_zero(device):
    a, b = integers(50, 72), integers(128, 64)
    for first in (0, -2, 2**27 - 1, -(2**27), TOP - 5):
        out = nans(64, 64)
        counters = launch(device, pads_with_infinity, a, b, out, first)
        np.testing.assert_array_equal(out, product(window(a, (0, 32 * first), (64, 128), -3), b))
    assert_copied(device, counters)


@ct.kernel
def rows_of_a_table(a, b, table, out, depth):
    rows = ct.load(table, (0,), (64,))[:, None]
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(3):
        c = k * 32 + count(32)[None, :]
        left = ct.gather(a, (rows, c), mask=(c < depth) & (rows % 3 != 0), padding_value=1)
        acc = ct.mma(left, ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(out, (0, 0), acc)


def test_gathered_rows_end_within_a_vector(device):
    a, b = integers(40, 96), integers(96, 64)
    table = np.random.default_rng(0).integers(-3, 44, 64, np.int32)
    for depth in (-1, 0, 5, 67, 200):
        out = nans(64, 64)
        counters = launch(device, rows_of_a_table, a, b, table, out, depth)
        left = window(a, (-3, 0), (47, 96), 1)[table + 3]
        left[table % 3 == 0] = left[:, max(depth, 0) :] = 1
        np.testing.assert_array_equal(out, product(left, b))
    assert_copied(device, counters, tma=False)


@ct.kernel
def add_box(x, y, row, column, end):
    r = row + count(16)[:, None]
    c = ct.assume_divisible_by(column, 8) + count(64)[None, :]
    ct.atomic_add(y, (r, c), ct.load(x, (0, 0), (16, 64)))
    ct.atomic_add(y.slice(1, 0, end), (r, c), ct.load(x, (0, 0), (16, 64)))


@on("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_atomic_sums_of_vectors(device, dtype):
    x = integers(16, 64, dtype=dtype)
    for row, column, end in [(0, 0, 80), (-3, -8, 21), (9, 40, 43)]:
        y = np.zeros((20, 80), dtype)
        launch(device, add_box, x, y, row, column, end, grid=(2,))
        expected = 2 * window(x, (-row, -column), y.shape).astype(np.float32)
        expected[:, :end] *= 2
        np.testing.assert_array_equal(y.astype(np.float32), expected)
