"""The CPU's forms of a product: few rows, pairs for dot products, and weights of 4 bits."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inference_kernels as kernels
import tilec as ct
from processors import on_each_processor

pytestmark = on_each_processor

Int = ct.Constant[int]
BFLOAT = ml_dtypes.bfloat16
# The rows that there are, and the tile. Each has a form of its own.
FORMS = [
    (1, (1, 16, 512)),
    (1, (1, 2, 2048)),
    (2, (2, 4, 256)),
    (3, (4, 64, 128)),
    (1, (16, 8, 256)),
    (13, (16, 32, 4096)),
    (1, (64, 64, 64)),
    (5, (64, 64, 64)),
    (70, (64, 64, 128)),
]
on_each_form = pytest.mark.parametrize(("rows", "tile"), FORMS, ids=str)


def whole(low, high, shape, dtype):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def multiply(processor, kernel, x, w, tile, *more, dtype=np.float32):
    out = np.full((len(x), len(w)), 7, dtype)
    arrays = [array for array in more if isinstance(array, np.ndarray)]
    grid = ct.cdiv(len(x), tile[0]), ct.cdiv(len(w), tile[1])
    processor.launch(grid, kernel, (x, w, *arrays, out, *more[len(arrays) :], *tile))
    return out


@on_each_form
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT, np.int8])
def test_any_number_of_rows_up_to_any_edge(processor, rows, tile, order, dtype):
    high, sums = (128, np.int32) if dtype == np.int8 else (9, np.float32)
    x, w = (whole(-high, high, (count, 2500), dtype) for count in (rows, 70))
    out = multiply(processor, kernels.linear, x, w.copy(order), tile, dtype=sums)
    assert_array_equal(out, x.astype(np.int64) @ w.astype(np.int64).T)


@pytest.mark.parametrize("rows", [1, 16, 64])
@pytest.mark.parametrize("left", [np.int8, np.uint8])
@pytest.mark.parametrize("right", [np.int8, np.uint8])
def test_the_largest_bytes_do_not_saturate(processor, rows, left, right):
    @ct.kernel
    def product(x, w, out, M: Int, N: Int, K: Int):
        factors = ct.load(x, (0, 0), (M, K)), ct.load(w, (0, 0), (N, K)).transpose()
        ct.store(out, (0, 0), ct.mma(*factors, ct.zeros((M, N), ct.int32)))

    x, w = (
        np.full((count, 256), -128 if dtype == np.int8 else 255, dtype)
        for count, dtype in ((rows, left), (16, right))
    )
    out = multiply(processor, product, x, w, (rows, 16, 256), dtype=np.int32)
    assert_array_equal(out, x.astype(np.int32) @ w.astype(np.int32).T)


@ct.kernel
def byte_product(x, w, out, M: Int, N: Int, K: Int):
    sums = ct.zeros((M, N), ct.int32)
    for k in range(ct.cdiv(x.shape[1], K)):
        left = ct.load(x, (0, k), (M, K), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(w, (0, k), (N, K), padding_mode=ct.PaddingMode.ZERO)
        sums = ct.mma(left, right.transpose(), sums)
    ct.store(out, (0, 0), sums)


@pytest.mark.parametrize("tile", [(1, 4, 8), (4, 32, 4), (8, 16, 64), (32, 4, 16)], ids=str)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtypes", ["bb", "BB", "bB"])
def test_a_group_of_bytes_may_straddle_the_edge(processor, tile, order, dtypes):
    x = whole(0, 256, (tile[0], 67), dtypes[0]).copy(order)
    w = whole(0, 256, (tile[1] - 1, 67), dtypes[1]).copy(order)
    out = multiply(processor, byte_product, x, w, tile, dtype=np.int32)
    assert_array_equal(out, x.astype(np.int32) @ w.astype(np.int32).T)


@on_each_form
@pytest.mark.parametrize("exponents", [(-130, 100), (100, -130), (-70, -70)], ids=str)
def test_subnormal_factors_and_sums_are_kept(processor, rows, tile, exponents):
    x, w = (whole(-3, 4, (count, 640), np.float64) for count in (rows, 70))
    x, w = np.ldexp(x, exponents[0]), np.ldexp(w, exponents[1])
    out = multiply(processor, kernels.linear, x.astype(BFLOAT), w.astype(BFLOAT), tile)
    assert_array_equal(out, x @ w.T)


@pytest.mark.parametrize("rows", [16, 64])
def test_a_subnormal_accumulator_is_kept(processor, rows):
    @ct.kernel
    def add_nothing(x, out, M: Int):
        ones = ct.load(x, (0, 0), (64, 64)).transpose()
        zeros = ct.zeros((M, 64), ct.bfloat16)
        ct.store(out, (0, 0), ct.mma(zeros, ones, ct.load(out, (0, 0), (M, 64))))

    out = np.full((rows, 64), 1e-40, np.float32)
    processor.launch((1,), add_nothing, (np.ones((64, 64), BFLOAT), out, rows))
    assert_array_equal(out, np.float32(1e-40))


@pytest.mark.parametrize(("rows", "tile"), [form for form in FORMS if form[1][2] > 64], ids=str)
@pytest.mark.parametrize(
    ("dtype", "exponent"), [(np.float32, 0), (np.float16, 0), (BFLOAT, 0), (BFLOAT, -132)]
)
def test_weights_of_four_bits(processor, rows, tile, dtype, exponent):
    x, codes = whole(-3, 4, (rows, 1664), dtype), whole(0, 16, (70, 1664), np.uint8)
    steps = np.ldexp(whole(1, 200, (70, 1664 // 32), np.float64), exponent).astype(dtype)
    packed = codes[:, ::2] | codes[:, 1::2] << 4
    out = multiply(processor, kernels.linear_nibbles, x, packed, tile, steps, 32)
    weights = (codes.astype(dtype) - dtype(8)) * steps.repeat(32, 1)
    assert_array_equal(out, x.astype(np.float64) @ weights.astype(np.float64).T)


@ct.kernel
def unpack(words, scales, out, WIDTH: Int):
    """Signed codes in the lowest and the highest 4 bits of each word."""
    t = ct.load(words, (0, 0), (8, 64), padding_mode=ct.PaddingMode.ZERO)[:, :, None]
    codes = ct.cat(((t << WIDTH - 4) >> WIDTH - 4, t >> WIDTH - 4), 2).reshape((8, 128))
    wide = codes.astype(out.dtype)
    ct.store(out, (0, 0), (wide * wide + wide) / ct.load(scales, (0, 0), (8, 1)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("word", [np.int8, np.int32])
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT])
def test_a_table_gives_the_bits_of_the_arithmetic(processor, order, word, dtype):
    width = np.iinfo(word).bits
    words = whole(np.iinfo(word).min, np.iinfo(word).max, (7, 50), word)
    scales, out = whole(1, 50, (8, 1), dtype), np.zeros((7, 100), dtype, order)
    processor.launch((1,), unpack, (words.copy(order), scales, out, width))
    codes = np.stack([words << width - 4 >> width - 4, words >> width - 4], 2).astype(dtype)
    assert_array_equal(out, (codes * codes + codes).reshape(7, 100) / scales[:7])


@on_each_form
@pytest.mark.parametrize("byte", [np.int8, np.uint8])
def test_every_byte_is_exact_as_a_weight(processor, rows, tile, byte):
    x, w = whole(-3, 4, (rows, 700), BFLOAT), whole(0, 256, (70, 700), byte)
    out = multiply(processor, kernels.linear_bytes, x, w, tile, np.ones(70, np.float32))
    assert_array_equal(out, x.astype(np.int64) @ w.astype(np.int64).T)


@ct.kernel
def unpack_halves(x, w, scales, out, LOW: Int, M: Int, N: Int, K: Int):
    """The low halves of LOW bytes come first, and then their high halves."""
    pairs = ct.load(w, (ct.bid(1), 0), (N, K // 2)).reshape((N, K // 2 // LOW, LOW))
    codes = ct.cat((pairs & 15, pairs >> 4), 2).reshape((N, K))
    weights = (codes.astype(x.dtype) - 8) * ct.load(scales, (ct.bid(1), 0), (N, 1))
    left = ct.load(x, (0, 0), (M, K), padding_mode=ct.PaddingMode.ZERO)
    ct.store(out, (0, ct.bid(1)), ct.mma(left, weights.transpose(), ct.zeros((M, N), ct.float32)))


@pytest.mark.parametrize("rows", [1, 8, 32])
@pytest.mark.parametrize("low", [2, 16, 64])
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT])
def test_four_bits_in_any_layout(processor, rows, low, dtype):
    x, packed = whole(-3, 4, (rows, 256), dtype), whole(0, 256, (16, 128), np.uint8)
    steps = whole(1, 250, (16, 1), dtype)
    out = multiply(processor, unpack_halves, x, packed, (rows, 8, 256), steps, low)
    runs = packed.reshape(16, -1, low)
    codes = np.concatenate([runs & 15, runs >> 4], 2).reshape(16, 256)
    weights = (codes.astype(dtype) - dtype(8)) * steps
    assert_array_equal(out, x.astype(np.float64) @ weights.astype(np.float64).T)
