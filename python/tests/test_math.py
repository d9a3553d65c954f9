"""Elementwise arithmetic on the CPU: error bounds, special values and undefined cases."""

import operator

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from processors import on_each_processor

pytestmark = [on_each_processor, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

TILE = 256
HALVES = [np.float16, ml_dtypes.bfloat16]
SPECIAL = [0.0, 1.0, np.inf, np.nan, 1e-45, 1e-40, 1.1754944e-38, 3.4028235e38, 0.625, 88.72284]


def apply(processor, function, x, dtype=None):
    @ct.kernel
    def unary(x, out):
        ct.store(out, (ct.bid(0),), function(ct.load(x, (ct.bid(0),), (TILE,))).astype(out.dtype))

    out = np.empty(x.shape, dtype or x.dtype)
    processor.launch((ct.cdiv(x.size, TILE),), unary, (x, out))
    return out


def combine(processor, function, x, y):
    @ct.kernel
    def binary(x, y, out):
        i = ct.bid(0)
        ct.store(out, (i,), function(ct.load(x, (i,), (TILE,)), ct.load(y, (i,), (TILE,))))

    out = np.empty_like(x)
    processor.launch((ct.cdiv(x.size, TILE),), binary, (x, y, out))
    return out


def float32_samples(count=1 << 20):
    """Special values, bit patterns of every exponent, and the range where exp is finite."""
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 1 << 32, count, np.uint32).view(np.float32)
    parts = [SPECIAL, np.negative(SPECIAL), bits, rng.uniform(-160, 130, count)]
    return np.concatenate([*parts, rng.uniform(-2, 2, count)]).astype(np.float32)


def every_value(dtype):
    return np.arange(1 << 16, dtype=np.uint16).view(dtype)


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def assert_identical(actual, expected):
    """Equal, with the same sign of zero; any NaN equals any other."""
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    zero = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


def assert_within_ulp(actual, exact, bound):
    info = ml_dtypes.finfo(actual.dtype)
    rounded = exact.astype(actual.dtype)
    special = ~np.isfinite(rounded.astype(np.float64)) | (exact == 0)
    assert_identical(actual[special], rounded[special])
    actual, exact = actual[~special].astype(np.float64), exact[~special]
    ulp = 2.0 ** (np.maximum(np.floor(np.log2(np.abs(exact))), info.minexp) - info.nmant)
    assert np.max(np.abs(actual - exact) / ulp) <= bound


# The bounds of docs/cpu.md.
FUNCTIONS = {
    "exp": (np.exp, 1.1),
    "exp2": (np.exp2, 1.0),
    "log": (np.log, 1.0),
    "log2": (np.log2, 1.5),
    "tanh": (np.tanh, 1.5),
    "sqrt": (np.sqrt, 0.5),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "abs": (np.abs, 0),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_float32_function_meets_its_bound(processor, name):
    reference, bound = FUNCTIONS[name]
    x = float32_samples()
    assert_within_ulp(apply(processor, getattr(ct, name), x), reference(x.astype(float)), bound)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_half_function_is_almost_correctly_rounded(processor, name, dtype):
    x = every_value(dtype)
    exact = FUNCTIONS[name][0](x.astype(float))
    assert_within_ulp(apply(processor, getattr(ct, name), x), exact, 0.501)


def test_powers_of_two_are_exact(processor):
    exponents = np.arange(-149, 128, dtype=np.float32)
    powers = np.ldexp(np.float32(1), exponents.astype(int))
    assert_identical(apply(processor, ct.exp2, exponents), powers)
    assert_identical(apply(processor, ct.log2, powers), exponents)


def test_float64_exp_is_refused(processor):
    with pytest.raises(ct.TileError, match="not supported yet for float64"):
        apply(processor, ct.exp, np.ones(4))


def add(x, y):
    return x + y


def multiply(x, y):
    return x * y


def divide(x, y):
    return x / y


def floor_divide(x, y):
    return x // y


def modulo(x, y):
    return x % y


def shift_left(x, y):
    return x << y


def shift_right(x, y):
    return x >> y


def same(x):
    return x


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("function", [add, multiply, divide])
def test_half_arithmetic_is_correctly_rounded(processor, function, dtype):
    x = every_value(dtype)
    y = np.random.default_rng(0).permutation(x)
    assert_identical(combine(processor, function, x, y), function(x, y))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, *HALVES])
def test_maximum_and_minimum_ignore_nan(processor, dtype):
    x, y = pairs(np.array([-np.inf, -1, 2, np.inf, np.nan], dtype))
    assert_identical(combine(processor, ct.maximum, x, y), np.fmax(x, y))
    assert_identical(combine(processor, ct.minimum, x, y), np.fmin(x, y))


@pytest.mark.parametrize("dtype", [np.float32, *HALVES])
def test_float_remainder_is_exact_for_any_quotient(processor, dtype):
    x, y = pairs(np.abs(float32_samples(128)).astype(dtype))
    expected = np.fmod(x.astype(float), y.astype(float))
    assert_identical(combine(processor, modulo, x, y), expected)


@pytest.mark.parametrize("dtype", HALVES)
def test_float32_narrows_to_nearest_even(processor, dtype):
    values = every_value(dtype).astype(np.float32)
    x = np.concatenate([float32_samples(), values[1:] / 2 + values[:-1] / 2])
    assert_identical(apply(processor, same, x, dtype), x.astype(dtype))


@pytest.mark.parametrize("dtype", HALVES)
def test_float64_is_rounded_once(processor, dtype):
    # Beside a tie, where rounding to float32 first would land on it.
    values = every_value(dtype)[:0x7BFF].astype(float)
    ties = (values[1:] + values[:-1]) / 2
    assert_identical(apply(processor, same, ties * (1 + 1e-12), dtype), values[1:])
    assert_identical(apply(processor, same, ties * (1e-12 - 1), dtype), -values[:-1])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.int64, np.uint64])
def test_integer_division_follows_python_and_never_traps(processor, dtype):
    info = np.iinfo(dtype)
    values = [info.min, info.max, *range(max(info.min, -8), 9)]
    x, y = pairs(np.array(values, dtype))
    for function, reference in (floor_divide, operator.floordiv), (modulo, operator.mod):
        actual = combine(processor, function, x, y)
        np.testing.assert_array_equal(actual[y != 0], reference(x, y)[y != 0])


@pytest.mark.parametrize("divisor", [1, 8, 7, -1, -4])
def test_division_by_a_constant_rounds_down_or_up(processor, divisor):
    def down(x):
        return x // divisor

    def up(x):
        return ct.cdiv(x, divisor)

    x = np.arange(-40, 41, dtype=np.int32)
    np.testing.assert_array_equal(apply(processor, down, x), x // divisor)
    np.testing.assert_array_equal(apply(processor, up, x), -(-x // divisor))


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint64])
@pytest.mark.parametrize("function", [shift_left, shift_right])
def test_overlong_shift_moves_every_bit_out(processor, function, dtype):
    x, y = pairs(np.array([0, 1, 7, 8, 16, 31, 32, 64, 100, -100]).astype(dtype))
    np.testing.assert_array_equal(combine(processor, function, x, y), function(x, y))


@pytest.mark.parametrize("source", [np.float32, np.float64, *HALVES])
@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.uint64])
def test_floats_and_integers_convert_both_ways(processor, source, dtype):
    x = np.arange(-100 if np.iinfo(dtype).min else 0, 100, 0.25).astype(source)
    whole = x.astype(float).astype(dtype)
    np.testing.assert_array_equal(apply(processor, same, x, dtype), whole)
    assert_identical(apply(processor, same, whole, source), whole)
