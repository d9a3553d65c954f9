"""Runs a function of tiles over whole arrays, and compares floats."""

import ml_dtypes
import numpy as np

import tilec as ct

TILE = 256
HALVES = [np.float16, ml_dtypes.bfloat16]


def apply(device, function, x, y=None, dtype=None):
    """`function` of one or two arrays of one length, as `dtype` or else as the first's."""
    is_unary = y is None

    @ct.kernel
    def elementwise(x, y, out):
        i = (ct.bid(0),)
        if is_unary:
            result = function(ct.load(x, i, (TILE,)))
        else:
            result = function(ct.load(x, i, (TILE,)), ct.load(y, i, (TILE,)))
        ct.store(out, i, result.astype(out.dtype))

    out = np.empty(x.shape, dtype or x.dtype)
    device.launch((ct.cdiv(x.size, TILE),), elementwise, (x, x if is_unary else y, out))
    return out


def bits_dtype(dtype):
    return np.dtype(f"u{np.dtype(dtype).itemsize}")


def every_value(dtype):
    return np.arange(256 ** np.dtype(dtype).itemsize).astype(bits_dtype(dtype)).view(dtype)


def special_values(dtype):
    info = ml_dtypes.finfo(dtype)
    tiny = [info.smallest_subnormal, info.smallest_subnormal * 5, info.smallest_normal]
    values = np.array([0, 0.5, 0.625, 1, 2, 3, np.inf, np.nan, info.max, *tiny], dtype)
    return np.concatenate([values, -values])


def random_bits(dtype, count, seed=0):
    """Values of every exponent. The NaNs are quiet, as those that arithmetic makes are."""
    x = np.random.default_rng(seed).bytes(count * np.dtype(dtype).itemsize)
    x = np.frombuffer(x, dtype).copy()
    x[np.isnan(x)] = np.nan
    return x


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def assert_identical(actual, expected):
    """Equal, with the same sign of zero; any NaN equals any other."""
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    zero = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


def ulp_errors(actual, exact):
    """Checks NaNs, infinities and zeros, and gives the distance of each other result.

    A result that overflows counts as the power of two that follows the largest float.
    """
    info = ml_dtypes.finfo(actual.dtype)
    special = ~np.isfinite(exact) | (exact == 0)
    assert_identical(actual[special], exact[special])
    limit = exact.dtype.type(2) ** info.maxexp
    actual = actual[~special].astype(np.float64).astype(exact.dtype).clip(-limit, limit)
    exact = exact[~special].clip(-limit, limit)
    exponent = (np.frexp(exact)[1] - 1).clip(info.minexp, info.maxexp - 1)
    return np.ldexp(np.abs(actual - exact), info.nmant - exponent)


def assert_within_ulp(actual, exact, bound):
    assert ulp_errors(actual, exact).max() <= bound
