"""Slices, tiled views, raw memory and advanced indexing."""

import numpy as np
import pytest

import tilec as ct

Const = ct.Constant
ZERO = ct.PaddingMode.ZERO


def numbered(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


def test_a_slice_has_bounds_of_its_own(device):
    @ct.kernel
    def window(x, out, start, stop):
        part = x.slice(0, 1, 4).slice(-1, start, stop)
        ct.store(out, (0, 0), ct.load(part, (0, 0), (4, 16), padding_mode=ZERO))
        ct.store(part, (0, 0), ct.full((4, 16), part.shape[1], ct.float32))

    for start, stop in [(3, 14), (5, 5), (6, 2)]:
        x, out = numbered(6, 32), np.ones((4, 16), np.float32)
        expected, part = x.copy(), x[1:4, start:stop].copy()
        expected[1:4, start:stop] = stop - start
        device.launch((1,), window, (x, out, start, stop))
        np.testing.assert_array_equal(out, np.pad(part, ((0, 1), (0, 16 - part.shape[1]))))
        np.testing.assert_array_equal(x, expected)


def test_accesses_keep_their_order_through_slices(device):
    @ct.kernel
    def shift(x, out):
        before = ct.load(x, 0, 1024)
        ct.store(x.slice(0, 3, 1027), 0, before)
        ct.store(out, 0, ct.load(x, 0, 1024) - before)

    x, out = numbered(1027), np.zeros(1024, np.float32)
    device.launch((1,), shift, (x, out))
    np.testing.assert_array_equal(out, [0] * 3 + [-3] * 1021)


def test_a_store_to_a_slice_needs_a_writable_array():
    @ct.kernel
    def clear(x):
        ct.store(x.slice(0, 1, 2), 0, 0.0)

    x = numbered(4)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ct.launch(None, (1,), clear, (x,))


@pytest.mark.parametrize("step", [3, 8, 11])
def test_the_tiles_of_a_view_may_overlap_or_leave_gaps(device, step):
    @ct.kernel
    def unfold(x, out, step: Const[int]):
        source = x.tiled_view((2, 8), padding_mode=ZERO, traversal_steps=(2, step))
        for i in range(source.num_tiles(1)):
            out.tiled_view(source.tile_shape).store((i, 0), source.load((0, i)))

    x = numbered(2, 30)
    padded = np.pad(x, ((0, 0), (0, 8)))
    expected = np.concatenate([padded[:, i : i + 8] for i in range(0, 30, step)])
    out = np.zeros_like(expected)
    device.launch((1,), unfold, (x, out, step))
    np.testing.assert_array_equal(out, expected)


def test_a_view_broadcasts_what_it_stores(device):
    @ct.kernel
    def stripes(x):
        x.tiled_view(4, traversal_steps=6).store(ct.bid(0), ct.bid(0) + 1)

    x = np.zeros(15, np.int32)
    device.launch((3,), stripes, (x,))
    assert x.tolist() == [1, 1, 1, 1, 0, 0, 2, 2, 2, 2, 0, 0, 3, 3, 3]


def test_raw_memory_ignores_the_strides(device):
    @ct.kernel
    def reverse(x, out):
        i = ct.arange(64, dtype=ct.int32)
        values = x.get_raw_memory().load_offset(47 - i, mask=i < 48, padding_value=-1)
        out.get_raw_memory().store_offset(i, values, mask=i < 50)

    x, out = numbered(6, 8), np.zeros(50, np.float32)
    device.launch((1,), reverse, (x.T, out))
    assert out.tolist() == [*range(48, 0, -1), -1, -1]


def test_advanced_indexing_picks_rows_and_a_run_of_columns(device):
    @ct.kernel
    def move(x, rows, picked, out, start):
        where = (ct.load(rows, 0, 4), ct.Slice(start, 8))
        tile = ct.load_advanced_indexing(x, where, padding_mode=ZERO)
        ct.store(picked, (0, 0), tile)
        ct.store_advanced_indexing(out, where, tile)

    x, rows = numbered(6, 10), np.array([5, -1, 2, 6])
    picked, out, expected = np.ones((4, 8), np.float32), np.zeros_like(x), np.zeros_like(x)
    device.launch((1,), move, (x, rows, picked, out, 3))
    expected[[5, 2], 3:] = x[[5, 2], 3:]
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(picked, np.pad(expected, ((0, 1), (0, 1)))[[5, 6, 2, 6], 3:])


def by_gather(x, row, start):
    return ct.gather(x, (row, 1024 * start + ct.arange(1024, dtype=ct.int32)))


def by_wide_gather(x, row, start):
    columns = (start << 10) + ct.arange(1024, dtype=ct.int64)
    return ct.gather(x, (row, columns.astype(ct.int32)), mask=columns < x.shape[1])


def by_promise(x, row, start):
    return ct.gather(x, (row, ct.assume_divisible_by(start, 12) + ct.arange(1024, dtype=ct.int32)))


def by_offset(x, row, start):
    return x.get_raw_memory().load_offset(row * x.strides[0] + ct.arange(1024, dtype=ct.int32))


def by_slice(x, row, start):
    part = x.slice(0, row, row + 1).slice(1, 16 * start, 16 * start + 1024)
    return ct.load(part, (0, 0), (1, 1024)).reshape(1024)


def by_steps(x, row, start):
    return x.tiled_view((1, 1024), traversal_steps=(1, 20)).load((row, start)).reshape(1024)


def by_rows(x, row, start):
    rows = ct.full(1, row, ct.int32)
    return ct.load_advanced_indexing(x, (rows, ct.Slice(4 * start, 1024))).reshape(1024)


@pytest.mark.parametrize("target", ["sm_80", "gfx942"])
@pytest.mark.parametrize(
    "read", [by_gather, by_wide_gather, by_promise, by_offset, by_slice, by_steps, by_rows]
)
def test_runs_of_elements_are_loaded_as_vectors(target, read):
    @ct.kernel
    def copy(x, out, row, start):
        ct.store(out, 0, read(x, row, start))

    x, out = numbered(2, 1024), np.zeros(1024, np.float32)
    with ct.simulate(target) as counters:
        ct.launch(None, (1,), copy, (x, out, 1, 0))
    np.testing.assert_array_equal(out, x[1])
    assert counters["global_loads_16"] > 0
    assert counters["global_loads_4"] == counters["global_loads_8"] == 0


def test_a_slice_that_moves_in_a_loop_sees_the_last_iterations_stores(device):
    @ct.kernel
    def slide(x, steps):
        for step in range(steps):
            window = x.slice(0, step * 33, step * 33 + 512)
            ct.store(window, 0, ct.load(window, 0, 512) + 1)

    x = np.zeros(640, np.int32)
    device.launch((1,), slide, (x, 4))
    starts = np.arange(4)[:, None] * 33
    expected = ((np.arange(640) >= starts) & (np.arange(640) < starts + 512)).sum(0)
    np.testing.assert_array_equal(x, expected)
