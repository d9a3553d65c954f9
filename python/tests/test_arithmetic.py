"""The operators: their special values, and the cases that hardware leaves undefined."""

import operator

import numpy as np
import pytest

import tilec as ct
from elements import (
    HALVES,
    apply,
    assert_identical,
    every_value,
    pairs,
    random_bits,
    special_values,
)

pytestmark = [pytest.mark.portable, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["add", "mul", "truediv"])
def test_half_arithmetic_is_correctly_rounded(device, name, dtype):
    x = every_value(dtype)[:: 7 if device.simulated else 1].copy()
    y = np.random.default_rng(0).permutation(x)
    assert_identical(apply(device, getattr(ct, name), x, y), getattr(operator, name)(x, y))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, *HALVES])
def test_maximum_and_minimum_ignore_nan(device, dtype):
    x, y = pairs(np.array([-np.inf, -1, 2, np.inf, np.nan], dtype))
    assert_identical(apply(device, ct.maximum, x, y), np.fmax(x, y))
    assert_identical(apply(device, ct.minimum, x, y), np.fmin(x, y))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, *HALVES])
def test_float_remainder_is_pythons_for_any_quotient(device, dtype):
    x, y = pairs(np.concatenate([special_values(dtype), random_bits(dtype, 40)]))
    expected = (x.astype(float) % y.astype(float)).astype(dtype)
    assert_identical(apply(device, ct.mod, x, y), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_floor_division_is_pythons(device, dtype):
    values = np.array([0, 0.1, 0.3, 1, 2.5, 7, 1000.1], dtype)
    x, y = pairs(np.concatenate([values, -values]))
    assert_identical(apply(device, ct.floordiv, x, y)[y != 0], (x // y)[y != 0])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.int64, np.uint64])
def test_integer_division_follows_python_and_never_traps(device, dtype):
    info = np.iinfo(dtype)
    x, y = pairs(np.array([info.min, info.max, *range(max(info.min, -8), 9)], dtype))
    for name in "floordiv", "mod":
        actual = apply(device, getattr(ct, name), x, y)
        np.testing.assert_array_equal(actual[y != 0], getattr(operator, name)(x, y)[y != 0])


@pytest.mark.parametrize("divisor", [1, 8, 7, -1, -4])
def test_division_by_a_constant_rounds_down_or_up(device, divisor):
    def down(x):
        return x // divisor

    def up(x):
        return ct.cdiv(x, divisor)

    x = np.arange(-40, 41, dtype=np.int32)
    np.testing.assert_array_equal(apply(device, down, x), x // divisor)
    np.testing.assert_array_equal(apply(device, up, x), -(-x // divisor))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64])
def test_integer_power_wraps(device, dtype):
    def expect(base, exponent):
        if exponent < 0:
            return base ** (exponent % 2) if abs(base) == 1 else 0
        return pow(base, exponent, 1 << 64)

    info = np.iinfo(dtype)
    x, y = pairs(np.array([info.min, info.max, *range(max(info.min, -3), 12)], dtype))
    expected = [expect(*pair) % (1 << 64) for pair in zip(x.tolist(), y.tolist(), strict=True)]
    expected = np.array(expected, np.uint64).astype(dtype)
    np.testing.assert_array_equal(apply(device, ct.pow, x, y), expected)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint64])
@pytest.mark.parametrize("name", ["lshift", "rshift"])
def test_overlong_shift_moves_every_bit_out(device, name, dtype):
    x, y = pairs(np.array([0, 1, 7, 8, 16, 31, 32, 64, 100, -100]).astype(dtype))
    actual = apply(device, getattr(ct, f"bitwise_{name}"), x, y)
    np.testing.assert_array_equal(actual, getattr(operator, name)(x, y))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint64])
def test_wrapping_operations_wrap_their_constants_too(device, dtype):
    def mix(x, y):
        typed = ct.wrapping_mul(x.dtype(100), 1000)
        mixed = ct.wrapping_mul(ct.wrapping_add(x, -1), ct.wrapping_sub(0x9E3779B97F4A7C15, y))
        return ct.wrapping_add(mixed, typed)

    x, y = np.random.default_rng(0).integers(0, 2**64, (2, 64), np.uint64)
    expected = (x - 1) * (0x9E3779B97F4A7C15 - y) + 100_000
    assert_identical(apply(device, mix, x.astype(dtype), y.astype(dtype)), expected.astype(dtype))
