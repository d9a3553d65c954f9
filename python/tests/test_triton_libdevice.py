"""libdevice's functions, beside NumPy, PyTorch and Python's integers."""

import math

import numpy as np
import pytest
import torch

import devices
import tilec.triton as triton
from triton_sources import evaluate

CPU = devices.Device("cpu")
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 10.0, 1000.0, np.inf, -np.inf, np.nan]
both_widths = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def by_torch(function):
    return lambda x: function(torch.from_numpy(x)).numpy()


def sample(dtype, seed=0):
    """Numbers of every size, many more of middling size, and the special ones."""
    random, reach = np.random.default_rng(seed), np.finfo(dtype).maxexp
    sizes = np.concatenate([random.uniform(-reach - 9, reach, 256), random.uniform(-6, 5, 768)])
    x = 2**sizes * random.choice([-1, 1], 1024)
    x[: len(SPECIAL)] = np.roll(SPECIAL, seed)
    return x.astype(dtype)


def check(name, reference, ulps, *operands, floor=0):
    dtype = operands[0].dtype
    names = dict(zip("xyz", operands, strict=False))
    got = evaluate(CPU, f"libdevice.{name}({', '.join(names)})", dtype, **names)
    with np.errstate(all="ignore"):
        expected = reference(*(each.astype(np.float64) for each in operands)).astype(dtype)
    info = np.finfo(dtype)
    least = ulps * (info.smallest_subnormal + floor * info.eps)
    np.testing.assert_allclose(got, expected, rtol=ulps * info.eps, atol=least)


@both_widths
@pytest.mark.parametrize(
    "name, reference, ulps",
    [
        *(
            (f"a{name}", getattr(np, f"arc{name}"), 4)
            for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
        ),
        *(
            (name, getattr(np, name), 3)
            for name in ["cbrt", "log10", "log1p", "expm1", "tanh", "rint", "trunc"]
        ),
        ("exp10", lambda x: 10**x, 2),
        ("round", lambda x: np.where(abs(x) < 2**52, np.trunc(x + np.copysign(0.5, x)), x), 0),
        ("erfc", by_torch(torch.special.erfc), 6),
        ("erfcx", by_torch(torch.special.erfcx), 400),
        ("erfinv", by_torch(torch.special.erfinv), 6),
        ("normcdfinv", by_torch(torch.special.ndtri), 6),
        ("rcp_rn", lambda x: 1 / x, 0),
        (
            "logb",
            lambda x: np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x))),
            0,
        ),
    ],
)
def test_functions_of_one_float(name, reference, ulps, dtype):
    check(name, reference, ulps, sample(dtype))


@both_widths
def test_the_gamma_function_and_half_turns(dtype):
    x = sample(dtype)
    check("lgamma", by_torch(torch.lgamma), 40, x, floor=1)
    middling = x[256:][:512]
    check("tgamma", np.vectorize(math.gamma), 200, middling)
    check("sinpi", lambda x: np.sin(np.pi * np.fmod(x, 2)), 4, middling, floor=1)
    check("cospi", lambda x: np.cos(np.pi * np.fmod(x, 2)), 4, middling, floor=1)


@both_widths
@pytest.mark.parametrize(
    "name, reference, ulps",
    [
        ("hypot", np.hypot, 2),
        ("fmod", np.fmod, 0),
        ("copysign", np.copysign, 0),
        ("pow", np.power, 2),
        ("atan2", np.arctan2, 3),
        ("mul_rn", np.multiply, 0),
        ("sub_rn", np.subtract, 0),
    ],
)
def test_functions_of_two_floats(name, reference, ulps, dtype):
    check(name, reference, ulps, sample(dtype), sample(dtype, 1))


@both_widths
def test_exact_functions_of_bits(device, dtype):
    x, y = sample(dtype), sample(dtype, 1)
    n = np.random.default_rng(0).integers(-3, 3, 1024, np.int32) * np.arange(1024, dtype=np.int32)
    with np.errstate(all="ignore"):
        cases = {"nextafter(x, y)": np.nextafter(x, y), "ldexp(x, n)": np.ldexp(x, n)}
    cases |= {"isinf(x)": np.isinf(x), "signbit(x)": np.signbit(x).astype(np.int32)}
    for call, expected in cases.items():
        got = evaluate(device, f"libdevice.{call}", expected.dtype, x=x, y=y, n=n)
        np.testing.assert_array_equal(got, expected)


def test_remainders_round_to_even():
    x = np.arange(-32, 32) / 2
    check("remainder", np.vectorize(math.remainder), 0, x, np.full(64, 3.0))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_functions_of_integers(dtype):
    info, random = np.iinfo(dtype), np.random.default_rng(0)
    x, y = (
        random.integers(info.min, info.max, (2, 64), dtype)
        >> np.arange(64, dtype=dtype) % info.bits
    )
    digits = [format(each % 2**info.bits, f"0{info.bits}b") for each in x.tolist()]
    pairs = list(zip(x.tolist(), y.tolist(), strict=True))
    for call, result, expected in [
        ("popc(x)", np.int32, [each.count("1") for each in digits]),
        ("clz(x)", np.int32, [info.bits - len(each.lstrip("0")) for each in digits]),
        ("ffs(x)", np.int32, [each[::-1].find("1") + 1 for each in digits]),
        ("brev(x) >> 1 & 0x3fffffff", dtype, [int(each[::-1][-31:-1], 2) for each in digits]),
        ("mulhi(x, y)", dtype, [a * b >> info.bits for a, b in pairs]),
        ("rhadd(x, y)", dtype, [(a + b + 1) >> 1 for a, b in pairs]),
    ]:
        assert evaluate(CPU, f"libdevice.{call}", result, x=x, y=y).tolist() == expected


def test_conversions_round_and_saturate(device):
    x = np.array([-2.5, -0.5, 1.5, 2.5, 3e9, -3e9, np.nan, 7], np.float32)
    ends = [2**31 - 1, -(2**31), 0, 7]
    for mode, start in [("rn", [-2, 0, 2, 2]), ("rd", [-3, -1, 1, 2]), ("ru", [-2, 0, 2, 3])]:
        got = evaluate(device, f"libdevice.float2int_{mode}(x)", np.int32, x=x)
        assert got.tolist() == start + ends


def test_what_is_missing_says_so():
    with pytest.raises(triton.CompilationError, match=r"libdevice\.j0\(\) is not supported"):
        evaluate(CPU, "libdevice.j0(x)", np.float32, x=np.ones(2, np.float32))
