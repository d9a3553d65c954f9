"""The elementary functions: their error bounds in docs/math.md, and their special values."""

import os
import re
from pathlib import Path

import mpmath
import numpy as np
import pytest

import tilec as ct
from elements import (
    HALVES,
    apply,
    assert_identical,
    assert_within_ulp,
    every_value,
    pairs,
    random_bits,
    special_values,
)

pytestmark = [pytest.mark.portable, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

SAMPLES = int(os.environ.get("MATH_SAMPLES", 1 << 11))


def erf(x):
    """NumPy has none, and Python's has no bits to spare for a float64."""
    with mpmath.workprec(80):
        exact = [mpmath.erf(float(value)) for value in x.clip(-9, 9)]
        return np.copysign(np.array([str(value) for value in exact]).astype(x.dtype), x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# A reference, and the bound for float32 on a CPU, for float32 on a GPU, and for float64.
FUNCTIONS = {
    "exp": (np.exp, 1.1, 3, 1),
    "exp2": (np.exp2, 1, 2.5, 1),
    "expm1": (np.expm1, 1.5, 1.5, 1.5),
    "log1p": (np.log1p, 1.5, 1.5, 1.5),
    "log": (np.log, 1, 1, 1),
    "log2": (np.log2, 0.501, 1.5, 1),
    "sin": (np.sin, 2, 2, 2),
    "cos": (np.cos, 2, 2, 2),
    "tan": (np.tan, 0.501, 4, 4),
    "sinh": (np.sinh, 0.501, 2, 2),
    "cosh": (np.cosh, 0.501, 1.5, 1.5),
    "tanh": (np.tanh, 1.5, 2.5, 2),
    "erf": (erf, 1.5, 2, 1.5),
    "sigmoid": (sigmoid, 3, 7, 3),
    "sqrt": (np.sqrt, 0.5, 0.5, 0.5),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5, 2.2, 1.5),
    "floor": (np.floor, 0, 0, 0),
    "ceil": (np.ceil, 0, 0, 0),
    "round": (np.rint, 0, 0, 0),
    "trunc": (np.trunc, 0, 0, 0),
    "atan2": (np.arctan2, 3, 3, 3),
    "pow": (np.power, 1.5, 1.5, 1.5),
}
BINARY = ("atan2", "pow")
UNARY = [name for name in FUNCTIONS if name not in BINARY]


def get_bound(name, dtype, device):
    is_gpu = device.name.startswith(("sm_", "gfx", "gpu"))
    return FUNCTIONS[name][3 if dtype == np.float64 else 1 + is_gpu]


def widen(x):
    """A long double has eleven bits more than a float64."""
    return x.astype(np.longdouble if x.dtype == np.float64 else np.float64)


def samples(dtype, seed=0):
    rng = np.random.default_rng(seed)
    overflow = np.log(np.finfo(dtype).max)
    quadrants = np.round(2 ** rng.uniform(0, 40, SAMPLES)) * (np.pi / 2)
    parts = [
        special_values(dtype),
        random_bits(dtype, SAMPLES, seed),
        rng.uniform(-2, 2, SAMPLES),
        rng.uniform(-1.7, 1.5, SAMPLES) * overflow,
        rng.uniform(-1, 1, 64) + overflow,
        quadrants,
        # The float32 and the float64 that are nearest to a multiple of pi / 2.
        [16367173 * 2.0**72, 6381956970095103 * 2.0**797],
    ]
    return np.concatenate([np.asarray(part).astype(dtype) for part in parts])


def operands(name, dtype):
    if name in UNARY:
        return (samples(dtype),)
    x, y = samples(dtype), np.random.default_rng(1).permutation(samples(dtype, 1))
    rng = np.random.default_rng(2)
    near = rng.uniform(0.5, 2, 2 * SAMPLES)
    # Exponents that take a power to either end of the range, and points all round the circle.
    other = rng.uniform(-1.1, 1.1, near.size) * np.log(np.finfo(dtype).max) / np.log(near)
    other = other if name == "pow" else rng.uniform(-4, 4, near.size)
    left, right = pairs(special_values(dtype))
    return tuple(
        np.concatenate(parts).astype(dtype)
        for parts in ([x, near, -near, left], [y, other, np.round(other), right])
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_meets_its_bound(device, name, dtype):
    inputs = operands(name, dtype)
    exact = FUNCTIONS[name][0](*map(widen, inputs))
    actual = apply(device, getattr(ct, name), *inputs)
    assert_within_ulp(actual, exact, get_bound(name, dtype, device))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["exp", "log", "sin", "tanh", "rsqrt", "pow", "sigmoid", "round"])
def test_half_function_is_almost_correctly_rounded(device, name, dtype):
    x = every_value(dtype)[:: 7 if device.simulated else 1].copy()
    x[np.isnan(x)] = np.nan
    inputs = (x, np.random.default_rng(0).permutation(x)) if name in BINARY else (x,)
    exact = FUNCTIONS[name][0](*map(widen, inputs))
    assert_within_ulp(apply(device, getattr(ct, name), *inputs), exact, 0.501)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exact_powers_are_exact(device, dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(dtype(1), exponents)
    assert_identical(apply(device, ct.exp2, exponents.astype(dtype)), powers)
    assert_identical(apply(device, ct.log2, powers), exponents)
    x, y = np.repeat(np.arange(-15, 16), 7), np.tile(np.arange(7), 31)
    assert_identical(apply(device, ct.pow, x.astype(dtype), y.astype(dtype)), x**y)


@pytest.mark.parametrize("exponent", [-2, -0.5, 0, 3, 4, 7, 1.5])
def test_constant_exponent(device, exponent):
    def power(x):
        return x**exponent

    x = np.random.default_rng(0).uniform(0.01, 100, 1000).astype(np.float32)
    assert_within_ulp(apply(device, power, x), widen(x) ** exponent, 3)


def test_half_keeps_the_parity_of_an_integer_exponent(device):
    x, y = np.full(2, -1, np.float16), np.array([4097, 4098], np.int32)
    assert_identical(apply(device, ct.pow, x, y), np.array([-1, 1]))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_clip_is_numpys(device, dtype):
    def between(x, y):
        return ct.clip(x, -2, y)

    def one_sided(x, y):
        return ct.clip(x, max=ct.clip(2, 0, 1)) + ct.clip(y, min=1)

    values = np.arange(-4, 5, dtype=dtype) if dtype == np.int32 else special_values(dtype)
    x, y = pairs(values)
    np.testing.assert_array_equal(apply(device, between, x, y), np.clip(x, -2, y))
    np.testing.assert_array_equal(apply(device, one_sided, x, y), x.clip(max=1) + y.clip(min=1))


def test_documented_bounds_are_the_tested_ones():
    page = Path(__file__).parents[2] / "docs" / "math.md"
    rows = re.findall(r"^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", page.read_text(), re.M)
    documented = {
        name: tuple(map(float, bounds))
        for names, *bounds in rows
        for name in re.findall(r"`(\w+)`", names)
    }
    assert documented == {name: row[1:] for name, row in FUNCTIONS.items()}
