"""The language against NumPy and against Python itself, with one body for every device."""

import math

import ml_dtypes
import numpy as np
import pytest

import tilec as ct

Int = ct.Constant[int]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


def sample(dtype, shape=32, seed=0, low=-9, high=9):
    """Any integer of the dtype, or floats between the bounds."""
    random = np.random.default_rng(seed)
    if dtype == np.bool_:
        return random.integers(0, 2, shape).astype(dtype)
    if dtype in INTEGERS:
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    return random.uniform(low, high, shape).astype(dtype)


def assert_same(actual, expected, ulps=0):
    if actual.dtype in FLOATS:
        limits = ml_dtypes.finfo(actual.dtype)
        np.testing.assert_allclose(
            actual.astype(np.float64),
            np.asarray(expected).astype(np.float64),
            rtol=ulps * float(limits.eps),
            atol=ulps * float(limits.smallest_subnormal),
        )
    else:
        np.testing.assert_array_equal(actual, expected)


def check(device, function, inputs, expected, ulps=0):
    """`function` of one or two whole arrays gives tiles of `expected`'s shapes, dtypes and values.

    The results share one kernel, which keeps the number of compiles small.
    """
    x, y = inputs[0], inputs[-1]
    count, x_shape, y_shape = len(inputs), x.shape, y.shape
    expected = [np.asarray(item) for item in expected]
    types = tuple((item.shape, getattr(ct, item.dtype.name, ct.bool_)) for item in expected)

    def store(integers, floats, results, row):
        if row < len(types):
            result = results[row]
            if (result.shape, result.dtype) != types[row]:
                unexpected_shape_or_dtype(row)  # noqa: F821
            is_float = result.dtype in (ct.float16, ct.bfloat16, ct.float32, ct.float64)
            out = floats if is_float else integers
            ct.store(out, (row, 0), result.astype(out.dtype).reshape((1, -1)))
            store(integers, floats, results, row + 1)

    @ct.kernel
    def apply(x, y, integers, floats):
        tiles = ct.load(x, (0,) * x.ndim, x_shape), ct.load(y, (0,) * y.ndim, y_shape)
        store(integers, floats, function(*tiles[:count]), 0)

    shape = len(expected), max(item.size for item in expected)
    integers, floats = np.zeros(shape, np.int64), np.zeros(shape)
    device.launch((1,), apply, (x, y, integers, floats))
    for row, item in enumerate(expected):
        out = floats if item.dtype in FLOATS else integers
        try:
            assert_same(out[row, : item.size].reshape(item.shape).astype(item.dtype), item, ulps)
        except AssertionError as error:
            error.add_note(f"in result {row}")
            raise


# Control flow. Each function is run by Python too, which gives the expected values.


def classify(n):
    if n < -2:
        kind = 1
    elif n % 3 == 0:
        kind = 2 if n > 4 else 3
    elif not n & 1 and (n < 0 or 4 <= n < 9):
        kind = 4
    else:
        kind = n
    return kind


def collatz_steps(n):
    steps = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


def skip_and_stop(n):
    total = 0
    for i in range(-3, n, 2):
        if i == 1:
            continue
        square = i * i
        if square > 60:
            total -= 1
            break
        total += square
    return total


def return_from_nested_loops(n):
    count = 0
    for i in range(2, n):
        for j in range(2, n):
            count += 1
            if j > i:
                break
            if i * j == n:
                return 100 * count + i
        if i == 7:
            return -count
    return count


def assigned_only_in_an_endless_loop(n):
    while True:
        half = n // 2
        if half % 4 == 3 or half == 0:
            break
        n = half
    return half


def only_returns(n):
    while True:
        n += 5
        if n % 7 == 0:
            return n


def always_leaves_at_once(n):
    for i in range(n):
        return i + 50
    while n < -1:
        n *= 3
        break
    return n


def guard_clauses(n):
    if n < 0:
        if n < -2:
            return 1
        n = -10 * n
    scaled = n * 2
    if scaled > 30:
        return scaled
    return -scaled


def swap_round_a_loop(n):
    state, i = (0, (1, n)), -1
    for i in range(n):
        a, (b, c) = state
        state = b, (a + b, c - i)
    first, *rest = state
    return first + 1000 * rest[0][-1] + i


def near_the_largest_bound(n):
    count = 0
    for i in range(2**31 - 20 + n, 2**31 - 1, 2**30):
        count += 1
        if i == 0 or count == 3:
            break
    return count


def affine(x, /, scale=2, *extra, shift=0):
    return x * scale + shift + len(extra)


def call_helpers(n):
    pair = divmod(n, -3)
    return affine(n) + affine(n, shift=n, scale=5) * affine(*pair, 7, 8) + max(n, 3, -n) + abs(n)


def use_tuples(n):
    items = (*(n, 2), 5) + (n - 1,) * 2
    return (n in (1, 4)) + 2 * (items[::-2] == (3, 5, 4)) + 4 * min(items[1:]) + len(items[:-9])


@pytest.mark.parametrize(
    "function",
    [
        classify,
        collatz_steps,
        skip_and_stop,
        return_from_nested_loops,
        assigned_only_in_an_endless_loop,
        only_returns,
        always_leaves_at_once,
        guard_clauses,
        swap_round_a_loop,
        near_the_largest_bound,
        call_helpers,
        use_tuples,
    ],
)
def test_control_flow_follows_python(device, function):
    @ct.kernel
    def tabulate(out):
        ct.store(out, ct.bid(0), function(ct.bid(0) - 4))

    out = np.zeros(22, np.int32)
    device.launch((len(out),), tabulate, (out,))
    assert list(out) == [function(n - 4) for n in range(len(out))]


def test_tiles_pass_through_jumps(device):
    @ct.kernel
    def sum_rows(x, out):
        if ct.bid(0) == 1:
            return
        total, largest = ct.zeros((1, 16), x.dtype), ct.zeros((1, 16), x.dtype)
        for i in range(x.shape[0]):
            if i % 3 == ct.bid(0):
                continue
            row = ct.load(x, (i, 0), (1, 16))
            if ct.sum(total) > 100:
                break
            total, largest = total + row, ct.maximum(largest, total)
        ct.store(out, (ct.bid(0), 0), total - largest)

    x = np.random.default_rng(0).integers(0, 4, (12, 16), np.int32)
    out = np.full((3, 16), -1, np.int32)
    device.launch((3,), sum_rows, (x, out))
    for block in (0, 2):
        rows = x[np.arange(12) % 3 != block]
        last = np.argmax(rows.sum(1).cumsum() > 100)
        assert_same(out[block], rows[last])
    assert (out[1] == -1).all()


def test_logical_operators_short_circuit(device):
    def mark(out, i):
        ct.store(out, i, 1)
        return i

    @ct.kernel
    def marks(out, yes: bool):
        yes or mark(out, 0)
        yes and mark(out, 1)
        mark(out, 2) if not yes else mark(out, 3)
        _ = 5 < mark(out, 4) + yes < mark(out, 5)

    out = np.zeros(6, np.int32)
    device.launch((1,), marks, (out, True))
    assert list(out) == [0, 1, 0, 1, 1, 0]


def constants():
    return (
        (-7 // 2, -7 % 2, 7 % -2, 2**10, 2**-1, 7 / 2, -7.5 // 2, -7.5 % 2, 1.0 // 0.1),
        (~5, 1 << 40, -9 >> 1, (True + True) * 3, 2**53 + 1 > 2.0**53, int(-2.7), float("-inf")),
        (math.log(8, 2), math.log2(math.e), math.ceil(2.1), math.prod((2, 3)), ct.cdiv(7, 2)),
    )


def test_constants_fold_as_in_python():
    def store(out, values, i):
        if i < len(values):
            ct.store(out, i, ct.float64(values[i]))
            store(out, values, i + 1)

    @ct.kernel
    def fold(out):
        first, second, third = constants()
        store(out, first + second + third, 0)

    expected = sum(constants(), ())
    out = np.zeros(len(expected))
    ct.launch(None, (1,), fold, (out,))
    assert tuple(out) == expected


# Operators and types.


def compare(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_operators(device, dtype):
    def operators(a, b):
        wrapping = a + b, a - b, a * b, -a, a**3, abs(a), a & b, a | b, a ^ b, ~a
        return (*wrapping, a // b, a % b, a % 8, a << (b & 7), a >> (b & 7), *compare(a, b))

    a, b = sample(dtype), sample(dtype, seed=1) >> (np.iinfo(dtype).bits // 2)
    b[b == 0], a[0] = 3, b[1]
    a[1] = b[1]
    check(device, operators, (a, b), operators(a, b))


@pytest.mark.parametrize("dtype", FLOATS[:3])
def test_float_operators(device, dtype):
    def operators(a, b):
        return (a + b, a - b, a * b, a / b, a // b, a % b, -a, abs(a), *compare(a, b))

    a, b = sample(dtype), sample(dtype, seed=1)
    a[:4], b[:4] = (1, 6, -6, np.nan), (0.1, 6, 3, 1)
    with np.errstate(invalid="ignore"):
        check(device, operators, (a, b), operators(a, b))


def test_powers(device):
    def powers(a):
        return a**0, a**2, a**3, a**-2, a**0.5, a**-0.5, 2**a

    a = sample(np.float32, low=0.1)
    check(device, powers, (a,), powers(a), ulps=3)


def test_named_operators(device):
    def named(a, b):
        return (
            *(ct.add(a, b), ct.sub(a, b), ct.mul(a, b), ct.floordiv(a, b), ct.mod(a, b)),
            *(*ct.divmod(a, b), ct.cdiv(a, b), ct.pow(a, 2), ct.negative(a), ct.abs(a)),
            *(ct.bitwise_and(a, b), ct.bitwise_or(a, b), ct.bitwise_xor(a, b), ct.bitwise_not(a)),
            *(ct.bitwise_lshift(a, 2), ct.bitwise_rshift(a, 2), ct.minimum(a, b), ct.maximum(a, b)),
            *(ct.equal(a, b), ct.not_equal(a, b), ct.less(a, b), ct.less_equal(a, b)),
            *(ct.greater(a, b), ct.greater_equal(a, b), ct.truediv(a, b), ct.where(a > 0, a, 7)),
        )

    a = np.arange(-16, 16, dtype=np.int32)
    b = np.resize(np.int32([3, -3, 5, -13]), 32)
    expected = (
        *(a + b, a - b, a * b, a // b, a % b, *divmod(a, b), -(-a // b), a * a, -a, abs(a)),
        *(a & b, a | b, a ^ b, ~a, a << 2, a >> 2, np.minimum(a, b), np.maximum(a, b)),
        *(*compare(a, b), (a / b).astype(np.float32), np.where(a > 0, a, 7)),
    )
    check(device, named, (a, b), expected)


def test_bool_operators(device):
    def operators(a, b):
        return (a & b, a | b, a ^ b, ~a, *compare(a, b))

    a, b = sample(np.bool_), sample(np.bool_, seed=1)
    check(device, operators, (a, b), operators(a, b))


@pytest.mark.parametrize(
    ("left", "right", "common"),
    [
        (np.bool_, np.int8, np.int8),
        (np.int8, np.int64, np.int64),
        (np.uint8, np.uint32, np.uint32),
        (np.int64, np.float16, np.float16),
        (np.uint8, ml_dtypes.bfloat16, ml_dtypes.bfloat16),
        (ml_dtypes.bfloat16, np.float32, np.float32),
        (np.float16, np.float64, np.float64),
    ],
)
def test_promotion_and_broadcasting(device, left, right, common):
    def add(a, b):
        return a + b, b + a

    a = np.int64([[-100], [0], [1], [127]]).astype(left)
    b = np.arange(8).astype(right)
    check(device, add, (a, b), add(a.astype(common), b.astype(common)))


def test_constants_are_loose(device):
    def mix(half, byte):
        return half * 2.5, half * ct.float32(2.5), byte + 1, byte * 0.5, byte / 512, (byte > 0) + 1

    half, byte = sample(np.float16), sample(np.int8)
    wide = byte.astype(np.float32)
    expected = half * 2.5, half.astype(np.float32) * 2.5, byte + 1, wide / 2, wide / 512
    check(device, mix, (half, byte), (*expected, np.int32(byte > 0) + 1))


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint8, np.int64, np.uint32, *FLOATS])
def test_astype(device, dtype):
    def convert(a):
        integers = a.astype(ct.bool_), a.astype(ct.int16), a.astype(ct.int64), a.astype(np.uint8)
        halves = a.astype(ct.float16), ct.astype(a, ct.bfloat16)
        return (*integers, *halves, a.astype(ct.float32), a.astype(ct.float64))

    a = sample(np.float64, low=0, high=255)
    a = (a if dtype in FLOATS else a.astype(np.int64)).astype(dtype)
    a[0] = 0
    targets = np.bool_, np.int16, np.int64, np.uint8, *FLOATS
    check(device, convert, (a,), [a.astype(target) for target in targets])


def test_bitcast(device):
    def recast(a):
        return ct.bitcast(a, ct.uint32), ct.bitcast(ct.bitcast(a, ct.int32) ^ -(2**31), ct.float32)

    a = sample(np.float32)
    check(device, recast, (a,), (a.view(np.uint32), -a))


@pytest.mark.parametrize("dtype", FLOATS[:3])
def test_math_functions(device, dtype):
    def functions(a, b):
        of_any = ct.exp(a), ct.exp2(a), ct.tanh(a), ct.floor(a), ct.ceil(a)
        return (*of_any, ct.log(b), ct.log2(b), ct.sqrt(b), ct.rsqrt(b))

    a, b = sample(dtype), sample(dtype, low=0.01)
    x, y = a.astype(np.float64), b.astype(np.float64)
    exact = np.exp(x), np.exp2(x), np.tanh(x), np.floor(x), np.ceil(x)
    exact += np.log(y), np.log2(y), np.sqrt(y), y**-0.5
    check(device, functions, (a, b), [item.astype(dtype) for item in exact], ulps=3)


def test_nan_is_ignored_unless_it_is_asked_for(device):
    def extremes(a, b):
        ignoring = ct.minimum(a, b), ct.maximum(a, b), ct.max(a), ct.argmax(a), ct.argmin(a)
        return (
            *(*ignoring, ct.isnan(a), ct.maximum(a, b, propagate_nan=True)),
            *(ct.min(a, propagate_nan=True), ct.argmax(b, propagate_nan=True)),
        )

    a, b = sample(np.float32), sample(np.float32, seed=1)
    a[[0, 9]] = b[[5, 9]] = np.nan
    ignoring = np.fmin(a, b), np.fmax(a, b), np.nanmax(a), np.int32(np.nanargmax(a))
    propagating = np.maximum(a, b), np.min(a), np.int32(5)
    expected = (*ignoring, np.int32(np.nanargmin(a)), np.isnan(a), *propagating)
    check(device, extremes, (a, b), expected)


# Shapes, reductions and products.


def test_making_tiles(device):
    def make(a):
        n = a.item()
        ranges = ct.arange(8, dtype=ct.int8), ct.arange(4, dtype=ct.float32, start=n, step=-0.5)
        filled = ct.full((2, 4), n, ct.float16), ct.full(4, 2.9, ct.int32)
        return (*ranges, *filled, ct.zeros((), ct.int64), ct.ones((1, 2), ct.bool_))

    ranges = np.arange(8, dtype=np.int8), np.float32([5, 4.5, 4, 3.5])
    filled = np.full((2, 4), 5, np.float16), np.full(4, 2, np.int32)
    check(device, make, (np.int32([5]),), (*ranges, *filled, np.int64(0), np.ones((1, 2), bool)))


def test_changing_shapes(device):
    def change(a, b):
        return (
            *(a.reshape((-1, 4)), ct.reshape(a, (64,)), ct.permute(a, (2, 0, 1))),
            *(a.permute((1, -1, 0)), a.transpose(0, 1), ct.transpose(b), ct.expand_dims(b, -2)),
            *(ct.broadcast_to(b, (2, 4, 8)), b[:, None], b[None, ..., None], a + b),
        )

    a, b = sample(np.int16, (2, 4, 8)), sample(np.int16, (4, 1))
    expected = (
        *(a.reshape(-1, 4), a.ravel(), a.transpose(2, 0, 1), a.transpose(1, 2, 0)),
        *(a.swapaxes(0, 1), b.T, b[:, None], np.broadcast_to(b, (2, 4, 8))),
        *(b[:, None], b[None, ..., None], a + b),
    )
    check(device, change, (a, b), expected)


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint32, np.float16, np.float64])
@pytest.mark.parametrize(("axis", "keep"), [(None, False), (0, True), (-1, False), ((2, 0), False)])
def test_reductions(device, dtype, axis, keep):
    def reduce(a):
        sums = ct.sum(a, axis, keepdims=keep), ct.prod(a, axis, keepdims=keep)
        return (*sums, ct.max(a, axis, keepdims=keep), ct.min(a, axis, keepdims=keep))

    # Floats whose sums and products are exact in any order.
    a = np.sign(sample(dtype, (4, 2, 16))) if dtype in FLOATS else sample(dtype, (4, 2, 16))
    kept = np.int32 if dtype == np.bool_ else dtype
    functions = np.sum, np.prod, np.max, np.min
    check(device, reduce, (a,), [f(a, axis, keepdims=keep).astype(kept) for f in functions])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_argmax_takes_the_first_of_a_tie(device, dtype):
    def find(a):
        return ct.argmax(a), ct.argmin(a, keepdims=True), ct.argmax(a, 0), ct.argmin(a, -1)

    a = (np.random.default_rng(0).integers(0, 3, (8, 32)) * 100).astype(dtype)
    expected = a.argmax(), a.argmin(keepdims=True), a.argmax(0), a.argmin(-1)
    check(device, find, (a,), [np.asarray(item, np.int32) for item in expected])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, *FLOATS])
@pytest.mark.parametrize(("m", "k", "n"), [(16, 32, 16), (1, 4, 8)])
def test_matrix_products(device, dtype, m, k, n):
    wide = np.int32 if dtype in INTEGERS else np.float64 if dtype == np.float64 else np.float32

    def multiply(a, b):
        row = ct.max(a, 0)
        return ct.mma(a, b, ct.ones((m, n), wide)), a @ b, ct.matmul(row, b), row @ row

    random = np.random.default_rng(0)
    a, b = (random.integers(-2, 3, shape).astype(dtype) for shape in ((m, k), (k, n)))
    x, y = a.astype(wide), b.astype(wide)
    products = x @ y, x.max(0) @ y, x.max(0) @ x.max(0)
    check(device, multiply, (a, b), (x @ y + 1, *(item.astype(dtype) for item in products)))


# The grid and memory.


def test_grid_and_array_attributes(device):
    @ct.kernel
    def describe(x, out):
        block = ct.bid(0), ct.bid(1), ct.bid(2)
        ct.store(out, (*block, 0), ct.num_blocks(0) + 10 * ct.num_blocks(1) + ct.num_blocks(2))
        ct.store(out, (*block, 1), x.shape[0] + 100 * x.strides[0] + 10000 * x.ndim)
        ct.store(out, (*block, 2), ct.num_tiles(x, 0, (4, 2), order="F"))

    out = np.zeros((2, 3, 2, 3), np.int32)
    device.launch((2, 3, 2), describe, (np.zeros((5, 20), np.int8)[:, :9], out))
    assert (out == [34, 22005, 3]).all()


@pytest.mark.parametrize(
    ("mode", "value"),
    [("ZERO", 0.0), ("NEG_ZERO", -0.0), ("NAN", np.nan), ("POS_INF", np.inf), ("NEG_INF", -np.inf)],
)
def test_loads_pad_and_stores_drop(device, mode, value):
    padding = getattr(ct.PaddingMode, mode)

    @ct.kernel
    def copy(x, out):
        tile = ct.load(x, 1, 8, padding_mode=padding, latency=3, allow_tma=False)
        ct.store(out, 0, tile, latency=1)

    x, out = sample(np.float32, 11), np.ones(8, np.float32)
    device.launch((1,), copy, (x, out[:6]))
    assert out.tobytes() == np.float32([*x[8:], value, value, value, 1, 1]).tobytes()


def test_order_permutes_the_array(device):
    @ct.kernel
    def move(x, out, back, LAST: Int):
        index = ct.bid(0), 1, 0
        tile = ct.load(x, index, (2, 4, LAST), order=(2, 0, 1))
        ct.store(out, index, tile)
        ct.store(back, index, tile, order=(2, 0, 1))

    x = sample(np.float32, (8, 8, 6))
    out, back = np.zeros((6, 8, 8), np.float32), np.zeros_like(x)
    device.launch((3,), move, (x, out, back, 8))
    x[:4] = 0
    assert_same(out, x.transpose(2, 0, 1))
    assert_same(back, x)


def test_single_elements(device):
    @ct.kernel
    def move(x, scalar):
        ct.store(x, (0, 1), ct.load(x, (1, 2), ()) + ct.load(scalar, (), ()))
        ct.scatter(x, (1, 0), ct.gather(x, (0, 2)) + ct.gather(x, (0, 3), padding_value=100))
        ct.store(scalar, (), 9)

    x, scalar = np.arange(6, dtype=np.int32).reshape(2, 3), np.array(10, np.int32)
    device.launch((1,), move, (x, scalar))
    assert (x.tolist(), scalar) == ([[0, 15, 2], [102, 4, 5]], 9)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64])
def test_gather_and_scatter_mask_and_check_bounds(device, dtype):
    @ct.kernel
    def move(x, rows, gathered, scattered):
        row, column = ct.load(rows, 0, 4)[:, None], ct.arange(8, dtype=ct.int32)
        tile = ct.gather(x, (row, column), mask=column != 2, padding_value=-column)
        ct.store(gathered, (0, 0), tile)
        ct.scatter(scattered, (row, column), column + 1, mask=column > 0)
        ct.scatter(scattered, (1, column % 2), 9, check_bounds=False)

    x, rows = sample(np.float32, (200, 6)), np.int64([3, -1, 0, 130]).astype(dtype)
    gathered, scattered = np.zeros((4, 8), np.float32), np.zeros_like(x)
    device.launch((1,), move, (x, rows, gathered, scattered))

    inside = (rows >= 0) & (rows.astype(np.int64) < 200)
    expected, columns = np.tile(-np.arange(8.0), (4, 1)), [0, 1, 3, 4, 5]
    expected[np.ix_(inside, columns)] = x[np.ix_(rows[inside], columns)]
    assert_same(gathered, expected)
    expected = np.zeros_like(x)
    expected[rows[inside], 1:], expected[1, :2] = np.arange(2, 7), 9
    assert_same(scattered, expected)
