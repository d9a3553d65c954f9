"""sort, argsort, topk, sort_array and roll, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from elements import bits_dtype, special_values

pytestmark = pytest.mark.portable


def apply(device, function, x, *outputs, scalar=0):
    """Fills `outputs` with the tiles that `function` makes of all of `x`, and of a scalar."""
    shape, origin = x.shape, (0,) * x.ndim

    @ct.kernel
    def whole(x, scalar, outputs):
        results = function(ct.load(x, origin, shape), scalar)
        for i in ct.static_iter(range(len(outputs))):
            ct.store(outputs[i], origin, results[i])

    device.launch((1,), whole, (x, scalar, outputs))
    return outputs


def sample(shape, dtype):
    """Values from all over the dtype's range, most of them more than once."""
    rng = np.random.default_rng(0)
    count = max(np.prod(shape) // 3, 2)
    if dtype == np.bool_:
        return rng.random(shape) < 0.5
    values = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    if np.issubdtype(dtype, np.integer):
        edges = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0], dtype)
    else:
        edges = special_values(dtype)
    return rng.choice(np.concatenate([values, edges]), shape)


def stable_order(x, axis, descending):
    """NumPy's order, but that -0.0 is below 0.0."""
    if x.dtype.kind not in "iub":
        with np.errstate(invalid="ignore"):
            x = x.astype(np.float64)
    rank = 2 * np.unique(x, return_inverse=True)[1].reshape(x.shape) - ((x == 0) & np.signbit(x))
    return np.argsort(-rank if descending else rank, axis, kind="stable")


def assert_same_bits(actual, expected):
    """Any NaN equals any other."""
    with np.errstate(invalid="ignore"):
        both_nan = (actual != actual) & (expected != expected)
    bits = bits_dtype(actual.dtype)
    np.testing.assert_array_equal(actual.view(bits)[~both_nan], expected.view(bits)[~both_nan])


def check_sort(device, x, axis, descending):
    def both(t, _):
        return ct.sort(t, axis, descending=descending), ct.argsort(t, axis, descending=descending)

    values, order = apply(device, both, x, np.empty_like(x), np.empty(x.shape, np.int32))
    np.testing.assert_array_equal(order, stable_order(x, axis, descending))
    assert_same_bits(values, np.take_along_axis(x, order, axis))


@pytest.mark.parametrize(
    ("dtype", "descending"),
    [
        (np.bool_, True),
        (np.int8, False),
        (np.uint32, True),
        (np.int64, True),
        (np.uint64, False),
        (np.float16, False),
        (ml_dtypes.bfloat16, True),
        (np.float32, False),
        (np.float64, True),
    ],
)
def test_sort_orders_each_dtype_and_keeps_ties_in_place(device, dtype, descending):
    check_sort(device, sample((16, 8), dtype), -1, descending)


@pytest.mark.parametrize(
    ("shape", "axis"), [((1,), 0), ((2,), 0), ((256,), 0), ((16, 64), 0), ((2, 8, 4), -2)]
)
def test_sort_along_any_axis(device, shape, axis):
    check_sort(device, sample(shape, np.float32), axis, descending=True)


@pytest.mark.parametrize(
    ("shape", "k", "axis", "dtype", "largest"),
    [
        ((1024,), 8, 0, np.float32, True),
        ((32, 8), 2, 1, np.float16, True),
        ((4, 32), 1, -1, np.int32, False),
        ((2, 16, 4), 4, 1, np.float64, False),
        ((4, 256), 32, 1, np.int16, True),
        ((8192,), 64, 0, np.uint64, False),
        ((4, 2048), 4, 1, np.float16, True),
        ((2, 1024, 4), 2, 1, np.bool_, True),
        ((16384,), 1, 0, np.int32, False),
    ],
)
def test_topk_is_the_start_of_the_sorted_axis(device, shape, k, axis, dtype, largest):
    def best(t, _):
        return ct.topk(t, k, axis, largest=largest)

    x = sample(shape, dtype)
    expected = stable_order(x, axis, largest).take(range(k), axis)
    outputs = np.empty(expected.shape, dtype), np.empty(expected.shape, np.int32)
    values, positions = apply(device, best, x, *outputs)
    np.testing.assert_array_equal(positions, expected)
    assert_same_bits(values, np.take_along_axis(x, expected, axis))


@pytest.mark.parametrize("pattern", ["one column", "rising", "equal", "least", "greatest"])
def test_topk_of_a_long_axis_wherever_the_winners_lie(device, pattern):
    def best(t, _):
        return ct.topk(t, 16)

    index, limits = np.arange(16384, dtype=np.int32), np.iinfo(np.int32)
    x = {
        "one column": (index % 2048 == 5) * (index % 7 + 1) + (index % 2048 == 9),
        "rising": index,
        "equal": 0 * index,
        "least": np.full_like(index, limits.min),
        "greatest": np.full_like(index, limits.max),
    }[pattern].astype(np.int32)
    values, positions = apply(device, best, x, np.empty(16, np.int32), np.empty(16, np.int32))
    np.testing.assert_array_equal(positions, stable_order(x, 0, True)[:16])
    np.testing.assert_array_equal(values, x[positions])


@ct.kernel
def sort_in_place(x, positions, DESCENDING: ct.Constant[bool]):
    ct.sort_array(x, positions, descending=DESCENDING)


@pytest.mark.parametrize(
    ("shapes", "dtype", "descending", "position_dtype"),
    [
        ([(0,), (1,), (2047,), (2049,), (9001,)], np.float32, True, np.int32),
        ([(0, 5), (2, 2500)], np.uint64, False, np.int64),
        ([(3,), (4097,)], np.float16, False, None),
        ([(2, 2100)], np.bool_, True, None),
    ],
)
def test_an_array_of_any_length_is_sorted_in_place(
    device, shapes, dtype, descending, position_dtype
):
    for shape in shapes:
        whole = sample((*shape[:-1], shape[-1] + 1), dtype)
        before, x = whole.copy(), whole[..., :-1]
        positions = position_dtype and np.empty(shape, position_dtype)
        order = stable_order(x, -1, descending)
        device.launch((1,), sort_in_place, (x, positions, descending))
        assert_same_bits(x, np.take_along_axis(before, order, -1))
        assert whole[..., -1].tobytes() == before[..., -1].tobytes()
        if position_dtype:
            np.testing.assert_array_equal(positions, order)


def test_an_array_with_64_bit_indices_is_sorted(device):
    @ct.kernel
    def sort_wide(x: ct.IndexedWithInt64, positions):
        ct.sort_array(x, positions)

    x, positions = np.array([[3, 1, 2], [5, 6, 4]], np.int8), np.empty((2, 3), np.int32)
    device.launch((1,), sort_wide, (x, positions))
    assert (x.ravel().tolist(), positions.tolist()) == ([1, 2, 3, 4, 5, 6], [[1, 2, 0], [2, 0, 1]])


@pytest.mark.parametrize(
    ("x", "positions", "message"),
    [
        (np.zeros((2, 2, 2)), None, "rank 1 or 2"),
        (np.zeros(2, ml_dtypes.float8_e5m2), None, "with arithmetic"),
        (np.zeros(2), np.zeros(2), "64-bit integers"),
        (np.zeros(2), np.zeros((2, 2), int), "the same rank"),
        (np.arange(3.0)[::-1], np.zeros(2, int), "positions of the array's shape"),
    ],
)
def test_sort_array_refuses_and_changes_nothing(x, positions, message):
    before = x.tobytes()
    with pytest.raises(ct.TileError, match=message):
        ct.launch(None, (1,), sort_in_place, (x, positions, False))
    assert x.tobytes() == before


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [((512,), 0, np.float32), ((8, 16), -1, np.bool_), ((2, 8, 4), 1, ml_dtypes.float8_e4m3fn)],
)
def test_roll_by_constants_and_at_run_time(device, shape, axis, dtype):
    constants = (0, 1, -3, 4, 2**40 + 6)

    def rolled(t, shift):
        return tuple(ct.roll(t, by, axis) for by in (shift, *constants))

    x = sample(shape, dtype)
    for shift in (0, 5, -1, 1001, -(2**31)):
        outputs = apply(device, rolled, x, *np.empty((6, *shape), dtype), scalar=shift)
        for by, out in zip((shift, *constants), outputs, strict=True):
            assert out.tobytes() == np.roll(x, by, axis).tobytes()
