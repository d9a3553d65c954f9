"""`rounding_mode` and `flush_to_zero` in arithmetic."""

import functools
import operator
from fractions import Fraction

import numpy as np
import pytest

import tilec as ct
from devices import Device
from elements import (
    HALVES,
    apply,
    assert_identical,
    assert_within_ulp,
    pairs,
    random_bits,
    special_values,
)
from tilec import RoundingMode

pytestmark = [pytest.mark.portable, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

DIRECTED = [RoundingMode.RZ, RoundingMode.RM, RoundingMode.RP]
REFERENCES = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "truediv": operator.truediv,
    "minimum": np.fmin,
    "maximum": np.fmax,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp2": np.exp2,
}
UNARY = ("sqrt", "rsqrt", "exp", "exp2", "tanh")


def apply_with(device, name, x, y=None, mode=None, flush=None):
    function = getattr(ct, name)

    def call(*operands):
        if mode is None:
            return function(*operands, flush_to_zero=flush)
        if flush is None:
            return function(*operands, rounding_mode=mode)
        return function(*operands, rounding_mode=mode, flush_to_zero=flush)

    return apply(device, call, x, None if name in UNARY else y)


def compare_exactly(name, x, y, nearest):
    """The sign of the exact result less `nearest`."""
    if not np.isfinite([x, y]).all() or np.isnan(nearest) or (name == "truediv" and y == 0):
        return 0
    if np.isinf(nearest):
        return -np.sign(nearest)
    x, y, nearest = map(Fraction, (x, y, nearest))
    error = x - nearest**2 if name == "sqrt" else REFERENCES[name](x, y) - nearest
    return (error > 0) - (error < 0)


@functools.cache
def directed_case(name, dtype):
    """Operands, and the result in each direction."""
    close = np.random.default_rng(0).uniform(-2, 2, 8).astype(dtype)
    x, y = pairs(np.concatenate([special_values(dtype), random_bits(dtype, 16), close]))
    y = x if name == "sqrt" else y
    nearest = np.sqrt(x) if name == "sqrt" else REFERENCES[name](x, y)
    columns = (part.astype(float).tolist() for part in (x, y, nearest))
    sign = np.array([compare_exactly(name, *row) for row in zip(*columns, strict=True)])
    down = np.where(sign < 0, np.nextafter(nearest, dtype(-np.inf)), nearest)
    up = np.where(sign > 0, np.nextafter(nearest, dtype(np.inf)), nearest)
    zero = np.where(np.signbit(nearest), up, down)
    if name in ("add", "sub"):
        down = np.where(nearest == 0, -REFERENCES[name](-x, -y), down)
    return x, y, dict(zip(DIRECTED, (zero, down, up), strict=True))


@pytest.mark.parametrize(
    ("dtype", "mode"),
    [(np.float32, mode) for mode in DIRECTED]
    + [*zip([*HALVES, np.float64], DIRECTED, strict=True)],
)
@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "sqrt"])
def test_directed_rounding_is_exact(device, name, dtype, mode):
    x, y, expected = directed_case(name, dtype)
    assert_identical(apply_with(device, name, x, y, mode), expected[mode])


def flush(x):
    return np.where(np.abs(x) < np.finfo(np.float32).smallest_normal, np.copysign(0, x), x)


@pytest.mark.parametrize("name", REFERENCES)
def test_flush_to_zero_flushes_inputs_and_results(device, name):
    values = np.array([1e-40, -3e-39, 2e-38, -1.5e-38, 1e-20, 4, -130, np.inf], np.float32)
    x, y = pairs(values)
    inputs = [flush(part.astype(float)) for part in ((x,) if name in UNARY else (x, y))]
    actual, exact = apply_with(device, name, x, y, flush=True), flush(REFERENCES[name](*inputs))
    # Of two zeros, either may be the larger.
    if name in ("minimum", "maximum"):
        actual, exact = actual + 0, exact + 0
    assert_within_ulp(actual, exact, 2.5 if name in ("rsqrt", "exp2") else 0.5)


@pytest.mark.parametrize("flushes", [False, True])
@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("truediv", RoundingMode.APPROX),
        ("truediv", RoundingMode.FULL),
        ("sqrt", RoundingMode.APPROX),
    ],
)
def test_approximate_quotient_and_root(device, name, mode, flushes):
    x, y = (2 ** np.random.default_rng(0).uniform(-60, 60, (2, 4096))).astype(np.float32)
    exact = np.sqrt(x.astype(float)) if name == "sqrt" else x.astype(float) / y
    assert_within_ulp(apply_with(device, name, x, y, mode, flushes), exact, 2.5)


def test_approximate_exp_and_tanh(device):
    x = np.linspace(-87, 88, 4096, dtype=np.float32)
    exact = np.exp(x.astype(float))
    error = np.abs(apply_with(device, "exp", x, mode=RoundingMode.APPROX) - exact)
    assert (error <= (3 + 1.25 * np.abs(x)) * np.spacing(exact.astype(np.float32))).all()
    x /= 16
    actual = apply_with(device, "tanh", x, mode=RoundingMode.APPROX)
    np.testing.assert_allclose(actual, np.tanh(x), rtol=2**-11)


def test_sum_rounds_every_step(device):
    @ct.kernel
    def bounds(x, out):
        tile = ct.load(x, (0,), (1024,))
        ct.store(out, (0,), ct.sum(tile, rounding_mode=RoundingMode.RM))
        ct.store(out, (1,), ct.sum(tile, rounding_mode=RoundingMode.RP))

    x, out = np.full(1024, 1e-12, np.float32), np.zeros(2, np.float32)
    x[5] = 1
    device.launch((1,), bounds, (x, out))
    assert out[0] == 1 < out[1] < 1.0002


@ct.kernel
def fast_softmax_terms(x):
    tile = ct.load(x, (0,), (128,))
    powers = ct.exp2(tile, flush_to_zero=True) + ct.exp(tile, rounding_mode=RoundingMode.APPROX)
    quotient = ct.truediv(powers, tile, rounding_mode=RoundingMode.APPROX, flush_to_zero=True)
    ct.store(x, (0,), quotient)


@pytest.mark.parametrize(
    ("target", "wanted", "unwanted"),
    [
        ("sm_80", ["ex2.approx.ftz.f32", "div.approx.ftz.f32"], ["ex2.approx.f32", "div.rn"]),
        ("gfx942", ["v_exp_f32", "v_rcp_f32"], ["v_ldexp", "v_div_scale"]),
    ],
)
def test_approximations_are_single_instructions(target, wanted, unwanted):
    code = ct.compile(fast_softmax_terms, "float32[::1]", target).asm
    assert [name for name in wanted + unwanted if name in code] == wanted


@pytest.mark.parametrize(
    ("name", "dtype", "mode", "flushes", "message"),
    [
        ("add", np.float32, RoundingMode.APPROX, None, "no rounding mode APPROX"),
        ("add", np.float32, RoundingMode.RZI, None, "a mode that gives a float"),
        ("exp", np.float32, RoundingMode.RN, None, "no rounding mode RN"),
        ("mul", np.int32, RoundingMode.RN, None, "needs floats, not int32"),
        ("truediv", np.float16, RoundingMode.FULL, None, "needs float32, not float16"),
        ("maximum", np.float64, None, True, "flush_to_zero needs float32, not float64"),
    ],
)
def test_mode_that_does_not_apply_is_refused(name, dtype, mode, flushes, message):
    with pytest.raises(ct.TileTypeError, match=message):
        apply_with(Device("cpu"), name, np.ones(1, dtype), np.ones(1, dtype), mode, flushes)
