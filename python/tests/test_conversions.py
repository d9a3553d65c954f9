"""`astype`, `bitcast` and packing, for every dtype."""

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from devices import Device
from elements import (
    HALVES,
    apply,
    assert_identical,
    every_value,
    random_bits,
    special_values,
)
from tilec import RoundingMode

pytestmark = [pytest.mark.portable, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


def decoded(dtype, count):
    return np.arange(count, dtype=np.uint8).view(dtype).astype(float)


# The value of each code.
E5M3 = [m * 2.0**-17 if e == 0 else (8 + m) * 2.0 ** (e - 18) for e in range(32) for m in range(8)]
BYTE_FLOATS = {
    "float8_e4m3fn": decoded(ml_dtypes.float8_e4m3fn, 256),
    "float8_e5m2": decoded(ml_dtypes.float8_e5m2, 256),
    "float8_e4m3fnuz": decoded(ml_dtypes.float8_e4m3fnuz, 256),
    "float8_e5m2fnuz": decoded(ml_dtypes.float8_e5m2fnuz, 256),
    "float8_e5m3fnu": np.array([*E5M3[:-1], np.nan]),
    "float8_e8m0fnu": decoded(ml_dtypes.float8_e8m0fnu, 256),
    "float4_e2m1fn": decoded(ml_dtypes.float4_e2m1fn, 16),
}


def same(x):
    return x


def ladder(name):
    """The finite values of a dtype that have no sign bit, in the order of their codes."""
    if name == "tfloat32":
        values = (np.arange(1 << 18, dtype=np.uint32) << 13).view(np.float32)
    else:
        values = BYTE_FLOATS[name] if name in BYTE_FLOATS else every_value(np.dtype(name))
    values = values.astype(float)
    return values[np.isfinite(values) & ~np.signbit(values)]


def hard_cases(name, source):
    """Values of the dtype, the ties between them, and the neighbours of both."""
    values = ladder(name)
    steps = np.random.default_rng(0).integers(0, values.size - 1, 300)
    steps = np.arange(values.size - 1) if values.size < 300 else np.append(steps, [0, 1, -2])
    beyond = values[-1] + (values[-1] - values[-2]) / 2
    x = np.array([*values[steps], *(values[steps] + values[steps + 1]) / 2, beyond], source)
    x = np.concatenate([x, np.nextafter(x, source(0)), np.nextafter(x, source(np.inf))])
    return np.concatenate([x, -x, special_values(source), random_bits(source, 500)])


def round_to(name, x, mode):
    """Rounds by searching the dtype's values."""
    values, x = ladder(name), x.astype(float)
    saturates = name in BYTE_FLOATS
    if name.endswith("u"):
        x = np.abs(x)
    if not saturates:
        values = np.append(values, 2 * values[-1] - values[-2])
    size = np.abs(x).clip(values[0], values[-1])
    above = np.searchsorted(values, size).clip(0, values.size - 1)
    below = above - (values[above] != size)
    if not saturates:
        below = np.where(np.isinf(x), below, below.clip(None, values.size - 2))
    tie = (values[below] + values[above]) / 2
    outwards = {
        RoundingMode.RN: (size > tie) | ((size == tie) & (above % 2 == 0)),
        RoundingMode.RA: size >= tie,
        RoundingMode.RZ: False,
        RoundingMode.RP: x > 0,
        RoundingMode.RM: x < 0,
    }[mode]
    if not saturates:
        values[-1] = np.inf
    result = np.copysign(values[np.where(outwards, above, below)], x)
    if name.endswith("uz"):
        result += 0.0  # They have no -0.0.
    return np.where(np.isnan(x), 6 if name == "float4_e2m1fn" else np.nan, result)


CONVERSIONS = [
    *(
        (source, name, "RN")
        for source in (np.float32, np.float64)
        for name in ("float16", "bfloat16", "tfloat32", "float8_e4m3fn")
    ),
    *((np.float32, name, "RN") for name in ("float8_e5m2", "float8_e5m3fnu", "float4_e2m1fn")),
    *((np.float32, name, "RZ") for name in ("float16", "bfloat16", "tfloat32", "float8_e8m0fnu")),
    (np.float32, "float8_e4m3fnuz", "RN"),
    (np.float32, "float8_e5m2fnuz", "RN"),
    (np.float64, "float8_e4m3fnuz", "RN"),
    (np.float64, "float16", "RZ"),
    (np.float32, "tfloat32", "RA"),
    (np.float32, "float8_e8m0fnu", "RP"),
    (np.float64, "float8_e8m0fnu", "RP"),
    (np.float16, "float8_e5m2", "RN"),
    *((ml_dtypes.bfloat16, "float16", mode) for mode in ("RM", "RP", "RA")),
]


@pytest.mark.parametrize(("source", "name", "mode"), CONVERSIONS)
def test_float_is_rounded_once(device, source, name, mode):
    dtype, mode = getattr(ct, name), RoundingMode[mode]

    def convert(x):
        return x.astype(dtype, rounding_mode=mode)

    x = hard_cases(name, source)
    assert_identical(apply(device, convert, x, dtype=np.float32), round_to(name, x, mode))


@pytest.mark.parametrize("mode", ["RN", "RZ", "RM", "RP"])
def test_float64_narrows_in_every_direction(device, mode):
    rounding = RoundingMode[mode]

    def convert(x):
        return x.astype(ct.float32, rounding_mode=rounding)

    single = np.concatenate([special_values(np.float32), random_bits(np.float32, 500)])
    x = np.outer(single, [1, 1 + 1e-12, 1 - 1e-12, 1e-30, 1e30]).ravel()
    nearest = x.astype(np.float32)
    down = np.where(x < nearest, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    up = np.where(x > nearest, np.nextafter(nearest, np.float32(np.inf)), nearest)
    expected = {"RN": nearest, "RM": down, "RP": up, "RZ": np.where(x < 0, up, down)}[mode]
    assert_identical(apply(device, convert, x, dtype=np.float32), expected)


@pytest.mark.parametrize("name", BYTE_FLOATS)
def test_every_code_is_decoded(device, name):
    dtype, expected = getattr(ct, name), BYTE_FLOATS[name]
    x = np.arange(expected.size, dtype=np.uint8)
    x = x[::2] | x[1::2] << 4 if dtype.bitwidth == 4 else x
    length = x.size

    @ct.kernel
    def decode(x, out):
        codes = ct.unpack_from_bytes(ct.load(x, (0,), (length,)), dtype)
        ct.store(out, (0,), codes.astype(ct.float32))

    out = np.empty(expected.size, np.float32)
    device.launch((1,), decode, (x, out))
    assert_identical(out, expected)


@pytest.mark.parametrize("name", [*BYTE_FLOATS, "tfloat32"])
def test_constant_is_rounded_to_a_value_of_its_dtype(name):
    dtype, values = getattr(ct, name), ladder(name)

    @ct.kernel
    def fill(out, value: ct.Constant[float]):
        ct.store(out, (0,), ct.full((2,), value, dtype).astype(ct.float32))

    for value in values[1], values[-1], values[3] * 1.001, values[-2] * 0.9999:
        out = np.zeros(2, np.float32)
        ct.launch(None, (1,), fill, (out, float(value)))
        assert_identical(out, round_to(name, np.full(2, value), RoundingMode.RN))


@pytest.mark.parametrize(
    "dtype",
    [
        ml_dtypes.float8_e4m3fn,
        ml_dtypes.float8_e5m2,
        ml_dtypes.float8_e4m3fnuz,
        ml_dtypes.float8_e5m2fnuz,
    ],
)
def test_float8_arrays_are_moved_compared_and_converted(device, dtype):
    def positive_or_two(x):
        return ct.where(x > 0.0, x, 2.0)

    x = every_value(dtype)
    assert_identical(apply(device, positive_or_two, x), np.where(x > 0, x, dtype(2)))
    whole = np.arange(-7, 8, dtype=np.int32)
    assert_identical(apply(device, same, whole, dtype=dtype), whole)
    assert_identical(apply(device, same, whole.astype(dtype), dtype=np.int8), whole)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        *zip(
            [np.float32, np.float64, *HALVES] * 2,
            ["i1", "u4", "i8", "u8", "u8", "i8", "u1", "i2"],
            strict=True,
        )
    ],
)
def test_floats_and_integers_convert_both_ways(device, source, dtype):
    x = np.arange(-100 if np.iinfo(dtype).min else 0, 100, 0.25).astype(source)
    whole = x.astype(float).astype(dtype)
    np.testing.assert_array_equal(apply(device, same, x, dtype=dtype), whole)
    assert_identical(apply(device, same, whole, dtype=source), whole)


TO_WHOLE = {
    "RN": np.rint,
    "RA": lambda x: np.trunc(x) + np.trunc(2 * (x - np.trunc(x))),
    "RZ": np.trunc,
    "RZI": np.trunc,
    "RM": np.floor,
    "RP": np.ceil,
}


@pytest.mark.parametrize(
    ("source", "mode"),
    [
        *((np.float32, mode) for mode in TO_WHOLE),
        (np.float64, "RA"),
        (np.float16, "RA"),
        (ml_dtypes.float8_e4m3fn, "RN"),
    ],
)
def test_float_rounds_to_an_integer_in_every_way(device, source, mode):
    rounding = RoundingMode[mode]

    def convert(x):
        return x.astype(ct.int64, rounding_mode=rounding)

    def convert_constant(x):
        return ct.full(x.shape, ct.astype(-2.5, ct.int64, rounding_mode=rounding), ct.int64)

    last_tie = 2.0 ** ml_dtypes.finfo(source).nmant - 0.5
    x = np.array([*np.arange(0, 6, 0.25), last_tie, last_tie + 1.5]).astype(source)
    x = np.concatenate([x, np.nextafter(x, source(0)), np.nextafter(x, source(9))])
    x = np.concatenate([x, -x])
    expected = TO_WHOLE[mode](x.astype(float))
    np.testing.assert_array_equal(apply(device, convert, x, dtype=np.int64), expected)
    assert apply(device, convert_constant, x, dtype=np.int64)[0] == TO_WHOLE[mode](-2.5)


@pytest.mark.parametrize("name", ["float8_e4m3fnuz", "float8_e5m2fnuz"])
def test_pytorch_lends_fnuz_tensors(name):
    torch = pytest.importorskip("torch")

    @ct.kernel
    def negate(x):
        ct.store(x, 0, (-ct.load(x, 0, 8).astype(ct.float32)).astype(x.dtype))

    x = torch.arange(-4, 4).to(getattr(torch, name))
    ct.launch(None, (1,), negate, (x,))
    assert x.float().tolist() == [4, 3, 2, 1, 0, -1, -2, -3]


def test_tfloat32_has_the_bits_of_a_float32(device):
    def through(x):
        return ct.bitcast(ct.bitcast(x, ct.tfloat32), ct.uint32)

    x = np.linspace(-9, 9, 100, dtype=np.float32).view(np.uint32)
    np.testing.assert_array_equal(apply(device, through, x), x >> 13 << 13)


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16, np.float32, np.int64])
def test_packing_is_little_endian_and_row_major(device, dtype):
    @ct.kernel
    def repack(x, packed, out):
        data = ct.pack_to_bytes(ct.load(x, (0, 0), (8, 32)))
        ct.store(packed, (0,), data)
        ct.store(out, (0,), ct.unpack_from_bytes(data, out.dtype))

    x = np.arange(-128, 128).reshape(8, 32).astype(dtype)
    packed, out = np.zeros(x.nbytes, np.uint8), np.zeros(x.nbytes // 4, np.int32)
    device.launch((1,), repack, (x, packed, out))
    assert packed.tobytes() == out.tobytes() == x.tobytes()


def test_float4_packs_low_half_first(device):
    @ct.kernel
    def pack(x, out):
        ct.store(out, (0,), ct.pack_to_bytes(ct.load(x, (0,), (16,)).astype(ct.float4_e2m1fn)))

    out = np.zeros(8, np.uint8)
    device.launch((1,), pack, (BYTE_FLOATS["float4_e2m1fn"], out))
    assert out.tobytes().hex() == "1032547698badcfe"


def add_float8(x):
    return x.astype(ct.float8_e5m2) + 1.0


def mix_float8(x):
    return ct.where(x > 0, x.astype(ct.float8_e5m2), x)


def round_scale_to_nearest(x):
    return x.astype(ct.float8_e8m0fnu)


def negative_scale(x):
    return ct.full((2,), -1.0, ct.float8_e8m0fnu)


def float4_nan(x):
    return ct.full((2,), float("nan"), ct.float4_e2m1fn)


def round_roughly(x):
    return x.astype(ct.int32, rounding_mode=RoundingMode.APPROX)


def unpack_too_little(x):
    return ct.unpack_from_bytes(ct.zeros((2,), ct.uint8), ct.float32)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (add_float8, ct.TileTypeError, "float8_e5m2 has no arithmetic"),
        (mix_float8, ct.TileTypeError, "no common dtype"),
        (round_scale_to_nearest, ct.TileTypeError, "use RZ or RP"),
        (negative_scale, ct.TileValueError, "-1.0 cannot be converted"),
        (float4_nan, ct.TileValueError, "nan cannot be converted"),
        (round_roughly, ct.TileTypeError, "a mode that gives an integer"),
        (unpack_too_little, ct.TileTypeError, "too few bits"),
    ],
)
def test_misuse_is_refused(function, error, message):
    with pytest.raises(error, match=message):
        apply(Device("cpu"), function, np.ones(1, np.float32))
