"""What the CPU's fusion, buffer reuse, bounds checks and products could get wrong."""

import ctypes
import itertools
import mmap
import platform

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct
from inference_kernels import histogram
from processors import on_each_processor

pytestmark = on_each_processor

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
DTYPES = [np.bool_, np.int8, np.float16, ml_dtypes.bfloat16, np.float32, np.int64]


def numbers(shape, dtype=np.float32, seed=0):
    """Small whole numbers, so that sums are exact in any order."""
    return np.random.default_rng(seed).integers(0, 4, shape).astype(dtype)


def padded(x, shape):
    return np.pad(x, [(0, to - size) for size, to in zip(x.shape, shape, strict=True)])


LAYOUTS = {
    "rows": lambda x: x,
    "columns": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "stepped": lambda x: np.repeat(x, 3, axis=1)[:, ::3],
}


@ct.kernel
def copy(x, out, M: Int, N: Int):
    at = (ct.bid(0), ct.bid(1))
    ct.store(out, at, ct.load(x, at, (M, N), padding_mode=ZERO))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_edges_are_padded_and_dropped(processor, layout, dtype):
    x = LAYOUTS[layout](numbers((37, 45), dtype))
    out = LAYOUTS[layout](np.ones((50, 70), dtype))
    processor.launch((5, 4), copy, (x, out, 16, 32))
    assert_array_equal(out, padded(x, out.shape))


@pytest.mark.parametrize("tile", [(1, 1), (1, 64), (64, 1), (2, 4), (4, 32), (32, 32)])
@pytest.mark.parametrize("layouts", [("rows", "columns"), ("columns", "rows")], ids="-".join)
def test_any_tile_moves_between_layouts(processor, layouts, tile):
    x = LAYOUTS[layouts[0]](np.arange(70 * 75, dtype=np.float32).reshape(70, 75))
    out = LAYOUTS[layouts[1]](np.zeros(x.shape, x.dtype))
    processor.launch((ct.cdiv(70, tile[0]), ct.cdiv(75, tile[1])), copy, (x, out, *tile))
    assert_array_equal(out, x)


@pytest.mark.parametrize("source", [(1, 40), (40, 1)])
def test_zero_stride_repeats(processor, source):
    x, out = np.broadcast_to(numbers(source), (40, 40)), np.zeros((40, 40), np.float32)
    processor.launch((2, 2), copy, (x, out, 32, 32))
    assert_array_equal(out, x)


def before_a_hole(count, dtype):
    """An array whose last element is followed by memory that faults."""
    pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    hole = ctypes.c_void_p(pages.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(hole, mmap.PAGESIZE, 0) == 0
    return pages[: mmap.PAGESIZE].view(dtype)[-count:]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
def test_nothing_past_the_end_is_touched(processor, dtype):
    @ct.kernel
    def kernel(x, out):
        i = ct.arange(64, dtype=ct.int32)
        ct.store(out, (0,), ct.load(x, (0,), (64,)))
        ct.scatter(out, i, ct.gather(x, i) + ct.gather(out, 2 * i - i))

    x, out = before_a_hole(19, dtype), before_a_hole(19, dtype)
    x[:] = range(19)
    processor.launch((1,), kernel, (x, out))
    assert_array_equal(out, 2 * x)


@pytest.mark.parametrize("index", [-1, 2, 2**31 - 1, -(2**31), 2**28])
def test_tile_wholly_outside_is_masked(processor, index):
    @ct.kernel
    def kernel(x, out, index):
        ct.store(out, (0,), ct.load(x, (index,), (16,), padding_mode=ZERO))
        ct.store(x, (index,), ct.zeros((16,), x.dtype))

    x, out = np.ones(32, np.float32), np.ones(16, np.float32)
    processor.launch((1,), kernel, (x, out, index))
    assert x.all()
    assert not out.any()


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("start", "step"), [(-5, 1), (2**31 - 3, 1), (70, -3), (4, 0)])
def test_gather_pads_and_scatter_drops(processor, start, step, dtype):
    @ct.kernel
    def kernel(x, gathered, scattered, start, STEP: Int):
        lane = ct.arange(64, dtype=ct.int32)
        t = ct.gather(x, start + lane * STEP, mask=lane != 9, padding_value=7)
        ct.store(gathered, (0,), t)
        ct.scatter(scattered, start + lane * STEP, t, mask=lane != 9)

    x = np.arange(1, 51).astype(dtype)
    gathered, scattered = np.zeros(64, dtype), np.zeros(50, dtype)
    processor.launch((1,), kernel, (x, gathered, scattered, start, step))
    index = start + np.arange(64) * step
    taken = (index >= 0) & (index < 50) & (np.arange(64) != 9)
    assert_array_equal(gathered, np.where(taken, x[index % 50], 7))
    assert_array_equal(scattered, np.where(np.isin(np.arange(50), index[taken]), x, 0))


def test_gather_follows_loaded_rows(processor):
    @ct.kernel
    def kernel(table, rows, out):
        row = ct.load(rows, (0,), (8,)).reshape((8, 1))
        column = ct.arange(32, dtype=ct.int32).reshape((1, 32))
        ct.store(out, (0, 0), ct.gather(table, (row, column)))

    table, rows = numbers((5, 27)), np.array([4, 0, -1, 2, 5, 1, 1, 2**32], np.int64)
    out = np.ones((8, 32), np.float32)
    processor.launch((1,), kernel, (table, rows, out))
    assert_array_equal(out, padded(table, (6, 32))[[4, 0, 5, 2, 5, 1, 1, 5]])


@pytest.mark.parametrize("shape", [(2, 32, 16), (4, 2, 8)])
@pytest.mark.parametrize("axes", [*itertools.permutations(range(3))], ids=str)
def test_views_compose(processor, axes, shape):
    size = int(np.prod(shape))

    @ct.kernel
    def kernel(x, out):
        t = ct.load(x, (0,), (size,)).reshape(shape)
        column = ct.broadcast_to(ct.sum(t, axis=2, keepdims=True), shape)
        moved = ct.permute(t, axes).reshape((size,)) + column.reshape((size,))
        ct.store(out, (0,), moved * ct.permute(t + column, axes).reshape((size,)))

    x, out = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
    processor.launch((1,), kernel, (x, out))
    t = x.reshape(shape)
    column = np.broadcast_to(t.sum(2, keepdims=True), shape)
    moved = t.transpose(axes).ravel() + column.ravel()
    assert_array_equal(out, moved * (t + column).transpose(axes).ravel())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("rows", [2, 4, 8, 64])
def test_squares_of_each_size_are_transposed(processor, rows, dtype):
    @ct.kernel
    def kernel(x, out):
        ct.store(out, (0, 0), ct.transpose(ct.load(x, (0, 0), (rows, 64))))

    x = np.random.default_rng(0).integers(0, 2 if dtype is np.bool_ else 128, (rows, 64))
    out = np.zeros((64, rows), dtype)
    processor.launch((1,), kernel, (x.astype(dtype), out))
    assert_array_equal(out, x.astype(dtype).T)


@pytest.mark.parametrize("shape", [(4, 8, 256), (8, 2, 1)])
@pytest.mark.parametrize("axis", [0, 1, 2, (0, 2), (0, 1, 2)], ids=str)
@pytest.mark.parametrize(("name", "dtype"), [("sum", np.float32), ("min", np.int8)])
def test_reduction_over_any_axes(processor, name, dtype, axis, shape):
    reduce = getattr(ct, name)

    @ct.kernel
    def kernel(x, out):
        t = ct.load(x, (0, 0, 0), shape, padding_mode=ZERO)
        ct.store(out, (0, 0, 0), reduce(t, axis=axis, keepdims=True))

    x = np.random.default_rng(0).integers(-100, 100, shape).astype(dtype)[:, :, :250]
    expected = getattr(np, name)(padded(x, shape), axis, keepdims=True)
    out = np.zeros_like(expected)
    processor.launch((1,), kernel, (x, out))
    assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_maximum_is_nan_only_if_every_element_is(processor, dtype):
    @ct.kernel
    def kernel(x, out):
        ct.store(out, (0,), ct.max(ct.load(x, (0, 0), (4, 256)), axis=1))

    x, out = np.full((4, 256), np.nan, dtype), np.zeros(4, dtype)
    x[0, 0], x[1, 255], x[2, 100] = -1, 2, -np.inf
    processor.launch((1,), kernel, (x, out))
    assert_array_equal(out.astype(float), [-1, 2, -np.inf, np.nan])


def test_load_sees_memory_as_it_was(processor):
    @ct.kernel
    def swap(x):
        first, second = ct.load(x, (0,), (64,)), ct.load(x, (1,), (64,))
        ct.store(x, (0,), second)
        ct.store(x, (1,), first)
        ct.store(x, (2,), ct.load(x, (1,), (64,)) + 1)

    x = np.arange(192, dtype=np.int32)
    processor.launch((1,), swap, (x,))
    assert_array_equal(x, np.r_[64:128, 0:64, 1:65])


def test_overlapping_arguments_are_read_before_written(processor):
    x = np.arange(65, dtype=np.float32).reshape(1, 65)
    processor.launch((1,), copy, (x[:, :64], x[:, 1:], 1, 64))
    assert_array_equal(x[0], np.r_[0, 0:64])


@pytest.mark.parametrize("turns", [0, 1, 5])
def test_carried_tiles_change_at_once(processor, turns):
    @ct.kernel
    def kernel(x, out, turns):
        a = ct.load(x, (0, 0), (32, 32))
        b, c, d = a + 1, a * a, a
        for _ in range(turns):
            a, b, c, d = b, a + b, ct.transpose(c) + d, ct.mma(d % 2.0, d % 2.0, d) % 5.0
        ct.store(out, (0, 0), a + 2 * b + 3 * c + 4 * d)

    x, out = numbers((32, 32)), np.zeros((32, 32), np.float32)
    processor.launch((1,), kernel, (x, out, turns))
    a, b, c, d = x, x + 1, x * x, x
    for _ in range(turns):
        a, b, c, d = b, a + b, c.T + d, ((d % 2) @ (d % 2) + d) % 5
    assert_array_equal(out, a + 2 * b + 3 * c + 4 * d)


def test_tiles_pass_through_while_and_if(processor):
    @ct.kernel
    def kernel(x, out):
        first = ct.load(x, (ct.bid(0),), (32,)) // 3
        t = first
        while ct.sum(t) < 5000:
            t = t + first + 1 if ct.max(t) % 2 == 0 else t * 3 + 1
        ct.store(out, (ct.bid(0),), t - first)

    x = np.arange(640, dtype=np.int32)
    out = np.zeros_like(x)
    processor.launch((20,), kernel, (x, out))
    for first, actual in zip(x.reshape(20, 32) // 3, out.reshape(20, 32), strict=True):
        t = first
        while t.sum() < 5000:
            t = t + first + 1 if t.max() % 2 == 0 else t * 3 + 1
        assert_array_equal(actual, t - first)


def test_each_block_knows_its_place(processor):
    @ct.kernel
    def kernel(out):
        i, j, k = ct.bid(0), ct.bid(1), ct.bid(2)
        number = (i * ct.num_blocks(1) + j) * ct.num_blocks(2) + k
        ct.store(out, (i, j, k), ct.full((1, 1, 1), number, ct.int32))

    out = np.zeros((3, 5, 7), np.int32)
    processor.launch(out.shape, kernel, (out,))
    assert_array_equal(out.ravel(), range(out.size))


@ct.kernel
def product(a, b, c, M: Int, N: Int, K: Int):
    acc = ct.load(c, (0, 0), (M, N))
    for k in range(ct.cdiv(a.shape[1], K)):
        left = ct.load(a, (0, k), (M, K), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (K, N), padding_mode=ZERO), acc)
    ct.store(c, (0, 0), acc)


@pytest.mark.parametrize(
    "tile", [(1, 1, 1), (1, 128, 8), (64, 1, 16), (4, 8, 1), (8, 4, 4), (16, 32, 8), (64, 256, 32)]
)
@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_product_of_any_shape(processor, layout, tile):
    m, n, _ = tile
    a, b, c = (LAYOUTS[layout](numbers(shape)) for shape in [(m, 70), (70, n), (m, n)])
    expected = c + a @ b
    processor.launch((1,), product, (a, b, c, *tile))
    assert_array_equal(c, expected)


@pytest.mark.parametrize(
    ("left", "right", "accumulator"),
    [
        (np.float16, np.float16, np.float16),
        (np.float16, np.float16, np.float32),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32),
        (np.float64, np.float64, np.float64),
        (np.int8, np.int8, np.int32),
        (np.uint8, np.int8, np.int32),
        (np.uint8, np.uint8, np.int32),
    ],
)
def test_product_of_any_type(processor, left, right, accumulator):
    a = (numbers((30, 40), int) - 2).astype(left)
    b = (numbers((40, 100), int, seed=1) - 2).astype(right)
    c = numbers((30, 100), accumulator)
    expected = c + a.astype(float) @ b.astype(float)
    processor.launch((1,), product, (a, b, c, 32, 128, 16))
    assert_array_equal(c, expected)


def test_product_keeps_an_accumulator_that_is_read_again(processor):
    @ct.kernel
    def kernel(x, out):
        t = ct.load(x, (0, 0), (16, 16))
        square = ct.mma(t, t, t)
        ct.store(out, (0, 0), ct.mma(t, square, ct.transpose(square)) + square)

    x, out = numbers((16, 16)), np.zeros((16, 16), np.float32)
    processor.launch((1,), kernel, (x, out))
    square = x @ x + x
    assert_array_equal(out, x @ square + square.T + square)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("turns", [0, 3])
def test_product_packs_once_what_a_loop_does_not_change(processor, turns, dtype):
    @ct.kernel
    def kernel(x, out, turns):
        fixed = ct.load(x, (0, 0), (128, 128))
        acc = ct.zeros((128, 128), ct.float32)
        for i in range(turns):
            moving = ct.load(x, (i + 1, 0), (128, 128))
            for _ in range(2):
                acc = ct.mma(fixed + 1, moving, ct.mma(moving, ct.transpose(fixed), acc))
        ct.store(out, (0, 0), acc)

    x, out = numbers((512, 128), dtype), np.ones((128, 128), np.float32)
    processor.launch((1,), kernel, (x, out, turns))
    fixed, *moving = x.astype(float).reshape(4, 128, 128)
    total = sum(moving[:turns], np.zeros_like(fixed))
    assert_array_equal(out, 2 * ((fixed + 1) @ total + total @ fixed.T))


@pytest.mark.parametrize("axis", [0, 1])
def test_tile_is_reduced_while_it_is_stored(processor, axis):
    @ct.kernel
    def kernel(x, out, AXIS: Int):
        t = ct.exp2(ct.load(x, (0, 0), (8, 128), padding_mode=ZERO))
        ct.store(out, (0, 0), t)
        ct.store(out, (1, 0), t + ct.sum(t, AXIS, keepdims=True) + ct.max(t))

    x, out = numbers((7, 100)), np.zeros((16, 128), np.float32)
    processor.launch((1,), kernel, (x, out, axis))
    t = 2 ** padded(x, (8, 128))
    assert_array_equal(out, np.vstack([t, t + t.sum(axis, keepdims=True) + t.max()]))


@ct.kernel
def two_stores(x, first, second, place):
    t = ct.load(x, (0,), (64,))
    ct.store(first, (0,), t + 1)
    u = ct.load(x, (1,), (64,), padding_mode=ZERO)
    ct.store(second, (place,), t * 2 + u)


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "starts", [(0, 100, 200), (0, 0, 0), (0, 100, 103), (0, 40, 200), (3, 200, 0)]
)
def test_neighbouring_stores_keep_their_order(processor, starts, place):
    memory = numbers(300)
    expected = memory.copy()
    processor.launch((1,), two_stores, (*(memory[i : i + 100] for i in starts), place))
    x, first, second = (expected[i : i + 100] for i in starts)
    t = x[:64].copy()
    first[:64] = t + 1
    target = second[64 * place :][:64]
    target[:] = (t * 2 + padded(x[64:], (64,)))[: len(target)]
    assert_array_equal(memory, expected)


@pytest.mark.parametrize("step", [0, 1])
def test_stores_to_one_array_keep_their_order(processor, step):
    @ct.kernel
    def kernel(x, out, row):
        t = ct.load(x, (0, 0), (2, 64))
        ct.store(out, (0, 0), t + 1)
        ct.store(out, (row, 0), t + 2)

    x, out = numbers((2, 64)), np.zeros((4, 64), np.float32)
    processor.launch((1,), kernel, (x, out, step))
    assert_array_equal(out, np.vstack([x + 1, x + 2] if step else [x + 2, 0 * x]))


@ct.kernel
def scatter_rows(x, out, shift, N: Int):
    row, col = ct.bid(0), ct.arange(N, dtype=ct.int32)
    ct.scatter(out, (row, col + shift), ct.gather(x, (row, col)))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("offset", [0, 4, 16])
def test_array_beyond_the_cache_is_streamed(processor, offset, dtype):
    size, x = 32 << 20, numbers((4, 4096), dtype)
    memory = np.frombuffer(mmap.mmap(-1, size + offset), dtype, offset=offset)
    out = memory.reshape(-1, 4096)
    processor.launch((2, 2), copy, (x, out, 2, 2048))
    assert_array_equal(out[:5], padded(x, (5, 4096)))
    for shift in (3, 48):
        out[:4] = 0
        processor.launch((4,), scatter_rows, (x, out, shift, 4096))
        assert_array_equal(out[:5], np.pad(x[:, :-shift], [(0, 1), (shift, 0)]))


def test_only_what_is_not_read_is_streamed(processor):
    def streams(x, out):
        return "!nontemporal" in ct.compile(copy, (x, out, 1, 64), processor.target).llvm_ir

    x = numbers((4, 64))
    assert streams(x, x.copy()) == (
        platform.machine() == "x86_64" and "aarch64" not in processor.target
    )
    assert not streams(x, x)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize(("bins", "step"), [(7, 1), (300, 3), (300, -1), (100_000, 1)])
def test_counts_that_each_thread_keeps_reach_the_array(processor, bins, step, dtype):
    values = np.random.default_rng(0).integers(-5, bins + 5, 50_000, np.int32)
    memory = np.ones(bins * abs(step), dtype)
    expected = memory.copy()
    np.add.at(expected[::step], values[(values >= 0) & (values < bins)], 1)
    processor.launch((ct.cdiv(len(values), 256),), histogram, (values, memory[::step], 256))
    assert_array_equal(memory, expected)


@ct.kernel
def exponentials(x, out, sums, N: Int):
    i, j = ct.bid(0), ct.bid(1)
    tile = ct.load(x, (i, j), (1, N), padding_mode=ct.PaddingMode.NEG_INF).astype(ct.float32)
    ct.store(out, (i, j), ct.exp(tile))
    ct.store(sums, (i, j), ct.sum(ct.exp2(tile), axis=1, keepdims=True))


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_a_function_gives_the_same_bits_in_vectors_of_any_length(processor, dtype):
    x = np.random.default_rng(0).integers(-8, 8, (3, 128)).astype(dtype)
    expected = np.zeros(x.shape, np.float32)
    processor.launch(x.shape, exponentials, (x, expected, expected.copy(), 1))
    for length in (1, 7, 8, 9, 15, 16, 17, 24, 31, 100, 128):
        out, sums = np.zeros_like(expected), np.zeros((3, 1), np.float32)
        processor.launch((3,), exponentials, (x[:, :length], out[:, :length], sums, 128))
        assert_array_equal(out, np.where(np.arange(128) < length, expected, 0))
        assert_array_equal(sums[:, 0], np.exp2(x[:, :length].astype(float)).sum(1))
