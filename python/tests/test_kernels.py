"""The five reference kernels against NumPy, with one test body for every device."""

import ml_dtypes
import numpy as np
import pytest

import launches
import reference

DTYPES = [np.float32, np.float16, ml_dtypes.bfloat16]
STORAGES = ["dense", "padded", "offset", "strided", "transposed"]

every_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.__name__)
two_widths = pytest.mark.parametrize("dtype", DTYPES[:2], ids=lambda dtype: dtype.__name__)


def cases(names, values):
    def name(value):
        return "x".join(map(str, value)) if isinstance(value, tuple) else str(value)

    return pytest.mark.parametrize(names, values, ids=name)


def poisoned(shape, dtype, storage):
    """An array of NaN, and the larger allocation of NaN that it is a view of."""
    *outer, last = shape
    if storage == "transposed":
        view, whole = poisoned((*outer[:-1], last, *outer[-1:]), dtype, "dense")
        return (view.swapaxes(-1, -2) if outer else view), whole

    # Where the view starts, its step and the length of the enclosing row.
    start, step, row = {
        "dense": (0, 1, last),
        "padded": (8, 1, 8 * (last // 8) + 24),  # every row stays aligned to 16 bytes
        "offset": (1, 1, last + 3),
        "strided": (0, 2, 2 * last),
    }[storage]
    size = int(np.prod(outer)) * row
    margin = 64
    whole = np.full(size + 3 * margin, np.nan, dtype)
    first = margin + -whole.ctypes.data % 64 // whole.itemsize
    rows = whole[first : first + size].reshape(*outer, row)
    return rows[..., start : start + step * last : step], whole


class Arrays:
    """A test's inputs and its output. Reading or writing beside any of them fails the test."""

    def __init__(self, device, dtype, storages="dense"):
        self.device = device
        self.dtype = dtype
        # The arrays take these in turn, and the last is repeated.
        self.storages = storages.split("+")
        self.rng = np.random.default_rng(0)

    def allocate(self, shape):
        storage = self.storages.pop(0) if len(self.storages) > 1 else self.storages[0]
        return poisoned(shape, self.dtype, storage)

    def input(self, *shape, scale=1.0):
        view, _ = self.allocate(shape)
        view[...] = scale * self.rng.standard_normal(shape, np.float32)
        return view

    def check(self, launch, inputs, tiles, expected, *, relative, absolute=0.0):
        """Allows an error of `relative` times the value, plus `absolute`, in each element."""
        out, whole = self.allocate(expected.shape)
        self.device.launch(*launch(*inputs, out, *tiles))

        actual = out.astype(np.float64)
        allowed = relative * np.abs(expected) + absolute
        allowed += float(ml_dtypes.finfo(self.dtype).smallest_subnormal)
        wrong = np.argwhere(~(np.abs(actual - expected) <= allowed))
        if len(wrong):
            first = tuple(wrong[0].tolist())
            pytest.fail(
                f"{len(wrong)} of {out.size} elements are wrong, from {first} to "
                f"{tuple(wrong[-1].tolist())}; the first is {actual[first]}, not {expected[first]}"
            )

        out[...] = np.nan
        assert np.isnan(whole).all(), "the kernel wrote outside its output"


def rounding(dtype):
    """The relative error of rounding once to `dtype`, with one percent to spare."""
    return 0.505 * float(ml_dtypes.finfo(dtype).eps)


# What float32 arithmetic may lose in a reduction or an exponential.
ARITHMETIC = 1e-5


def check_add(arrays, length, block):
    inputs = arrays.input(length), arrays.input(length)
    expected = reference.add(*inputs)
    arrays.check(launches.add, inputs, (block,), expected, relative=rounding(arrays.dtype))


def check_softmax(arrays, x):
    relative = rounding(arrays.dtype) + ARITHMETIC
    # A device may flush an exponential below float32's normal range to zero.
    arrays.check(
        launches.softmax, (x,), (), reference.softmax(x), relative=relative, absolute=2e-38
    )


def check_rms_norm(arrays, shape, scale=1.0):
    inputs = arrays.input(*shape, scale=scale), arrays.input(shape[1]), 1e-3
    expected = reference.rms_norm(*inputs)
    relative = rounding(arrays.dtype) + ARITHMETIC
    arrays.check(launches.rms_norm, inputs, (), expected, relative=relative)


def check_matmul(arrays, shape, tiles):
    m, n, k = shape
    a, b = arrays.input(m, k), arrays.input(k, n)
    # Tight enough to tell float32 products from tf32, and a float32 sum from a narrower one.
    absolute = 2e-6 * reference.matmul(np.abs(a), np.abs(b))
    expected = reference.matmul(a, b)
    relative = rounding(arrays.dtype)
    arrays.check(launches.matmul, (a, b), tiles, expected, relative=relative, absolute=absolute)


def check_attention(arrays, shape, tiles):
    heads, queries, keys, depth = shape
    q = arrays.input(heads, queries, depth)
    k, v = arrays.input(heads, keys, depth), arrays.input(heads, keys, depth)
    scale = 2 * depth**-0.5
    relative = rounding(arrays.dtype)
    # The kernel rounds each weight to the arrays' dtype.
    absolute = (relative + ARITHMETIC) * reference.attention(q, k, np.abs(v), scale)
    expected = reference.attention(q, k, v, scale)
    inputs = q, k, v, scale
    arrays.check(launches.attention, inputs, tiles, expected, relative=relative, absolute=absolute)


@every_dtype
@cases("length, block", [(4096, 1024), (1000, 256), (4099, 4096), (37, 8), (3, 1)])
def test_add(device, dtype, length, block):
    check_add(Arrays(device, dtype), length, block)


@two_widths
@cases("storages", ["offset", "strided", "dense+offset+padded"])
def test_add_of_views(device, dtype, storages):
    check_add(Arrays(device, dtype, storages), 1000, 512)


def test_add_in_place(device):
    x = Arrays(device, np.float32).input(1000)
    expected = x + x
    device.launch(*launches.add(x, x, x, 256))
    np.testing.assert_array_equal(x, expected)


ROW_SHAPES = [(3, 1024), (2, 4096), (5, 1000), (7, 33), (4, 1)]
ROW_STORAGES = [*STORAGES[1:], "transposed+dense"]


@every_dtype
@cases("shape", ROW_SHAPES)
def test_softmax(device, dtype, shape):
    arrays = Arrays(device, dtype)
    check_softmax(arrays, arrays.input(*shape, scale=2))


@two_widths
@cases("storages", ROW_STORAGES)
def test_softmax_of_views(device, dtype, storages):
    arrays = Arrays(device, dtype, storages)
    check_softmax(arrays, arrays.input(5, 200))


def test_softmax_of_huge_and_masked_values(device):
    arrays = Arrays(device, np.float32)
    x = arrays.input(3, 1000)
    x[0] += 1e4
    x[1] -= 1e4
    x[2, ::3] = -np.inf
    check_softmax(arrays, x)


@every_dtype
@cases("shape", ROW_SHAPES)
def test_rms_norm(device, dtype, shape):
    check_rms_norm(Arrays(device, dtype), shape)


@two_widths
@cases("storages", ROW_STORAGES)
def test_rms_norm_of_views(device, dtype, storages):
    check_rms_norm(Arrays(device, dtype, storages), (5, 200))


@cases("scale", [1e-2, 1e3])
def test_rms_norm_adds_eps_and_squares_in_float32(device, scale):
    check_rms_norm(Arrays(device, np.float16), (2, 1024), scale)


@every_dtype
@cases(
    "shape, tiles",
    [
        ((128, 128, 320), (128, 128, 64)),  # more steps than the copies have stages
        ((136, 72, 104), (64, 64, 32)),  # aligned rows, and partial tiles on every axis
        ((67, 45, 51), (32, 32, 16)),  # no alignment
        ((24, 136, 16), (16, 128, 32)),  # less than one step
        ((9, 10, 11), (4, 8, 2)),  # smaller than any matrix instruction
    ],
)
def test_matmul(device, dtype, shape, tiles):
    check_matmul(Arrays(device, dtype), shape, tiles)


def test_matmul_with_tiles_that_strain_shared_memory(device):
    check_matmul(Arrays(device, np.float16), (128, 256, 192), (128, 256, 64))


@two_widths
@cases("storages", [*STORAGES[1:], "transposed+dense", "dense+transposed+dense"])
def test_matmul_of_views(device, dtype, storages):
    check_matmul(Arrays(device, dtype, storages), (72, 40, 104), (64, 32, 32))


def test_matmul_of_depth_zero_is_zero(device):
    arrays = Arrays(device, np.float16)
    inputs = arrays.input(32, 32)[:, :0], arrays.input(32, 32)[:0]
    arrays.check(launches.matmul, inputs, (32, 32, 32), np.zeros((32, 32)), relative=0)


@every_dtype
@cases(
    "shape, tiles",  # heads, queries, keys, depth
    [
        ((1, 128, 256, 64), (128, 64)),
        ((2, 70, 96, 32), (64, 32)),
        ((1, 40, 32, 128), (32, 32)),
        ((3, 20, 48, 16), (16, 16)),
    ],
)
def test_attention(device, dtype, shape, tiles):
    check_attention(Arrays(device, dtype), shape, tiles)


@two_widths
@cases("storages", [*STORAGES[1:], "dense+transposed+dense"])
def test_attention_of_views(device, dtype, storages):
    check_attention(Arrays(device, dtype, storages), (2, 40, 64, 32), (32, 32))


@pytest.mark.large
@every_dtype
class TestLarge:
    """Enough blocks to fill a machine, which is when races show."""

    def test_add(self, device, dtype):
        check_add(Arrays(device, dtype), 3_000_001, 2048)

    @cases("shape", [(600, 4096), (50, 30_000)])
    def test_softmax(self, device, dtype, shape):
        arrays = Arrays(device, dtype)
        check_softmax(arrays, arrays.input(*shape, scale=2))

    @cases("shape", [(600, 4096), (200, 10_000)])
    def test_rms_norm(self, device, dtype, shape):
        check_rms_norm(Arrays(device, dtype), shape)

    @cases("shape, tiles", [((1536, 1536, 512), (128, 128, 64)), ((999, 1001, 515), (64, 128, 32))])
    def test_matmul(self, device, dtype, shape, tiles):
        check_matmul(Arrays(device, dtype), shape, tiles)

    @cases("shape, tiles", [((16, 1000, 512, 64), (128, 64)), ((8, 512, 512, 128), (64, 64))])
    def test_attention(self, device, dtype, shape, tiles):
        check_attention(Arrays(device, dtype), shape, tiles)
