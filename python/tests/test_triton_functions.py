"""Triton's shapes, reductions, scans, products and random numbers."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e5m2

import devices
import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from triton_sources import evaluate

f16, f32, i8, i32, u8, u32 = np.float16, np.float32, np.int8, np.int32, np.uint8, np.uint32


def draw(shape, dtype=i32, low=-9, high=10, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


@pytest.mark.parametrize(
    "expression, reference",
    [
        ("tl.join(x, -x)", lambda x: np.stack([x, -x], -1)),
        ("tl.interleave(x, -x)", lambda x: np.stack([x, -x], -1).reshape(8, 32)),
        ("tl.split(x.reshape(64, 2))[1]", lambda x: x.reshape(64, 2)[:, 1]),
        ("tl.cat(x.ravel(), -x.ravel(), True)", lambda x: np.concatenate([x, -x]).ravel()),
        (
            "x.reshape([2, 4, 16]).permute(2, 0, 1)",
            lambda x: x.reshape(2, 4, 16).transpose(2, 0, 1),
        ),
        ("tl.expand_dims(x.T, (0, -1))", lambda x: x.T[None, ..., None]),
        ("tl.flip(x, 0) + x.flip()", lambda x: x[::-1] + x[:, ::-1]),
        ("tl.gather(x, x & 15, 1)", lambda x: np.take_along_axis(x, x & 15, 1)),
        (
            "tl.gather(x, (x & 7).sum(0, True) & 7, 0)",
            lambda x: x[(x & 7).sum(0) & 7, range(16)][None],
        ),
        ("tl.sort(x, descending=True)", lambda x: -np.sort(-x)),
        ("tl.topk(x, 4)", lambda x: -np.sort(-x)[:, :4]),
        ("tl.histogram(x.ravel(), 8)", lambda x: np.bincount(x[(x >= 0) & (x < 8)], minlength=8)),
        (
            "tl.histogram(x.ravel() & 63, 64, x.ravel() > 0)",
            lambda x: np.bincount(x[x > 0], minlength=64),
        ),
        (
            "tl.xor_sum(x, 1) + tl.reduce_or(x, 1)",
            lambda x: np.bitwise_xor.reduce(x, 1) + np.bitwise_or.reduce(x, 1),
        ),
        ("tl.argmax(x, 1) + 16 * x.argmin(-1)", lambda x: x.argmax(1) + 16 * x.argmin(1)),
        ("tl.max(x, 0, return_indices=True)[1]", lambda x: x.argmax(0)),
        ("tl.cumsum(x, 1, reverse=True)", lambda x: x[:, ::-1].cumsum(1)[:, ::-1]),
        ("tl.swizzle2d(x & 3, x * 0 + 1, 4, 3, 2)[1]", lambda x: ((x & 3) * 3 + 1) % 6 // 2),
    ],
)
def test_integers(device, expression, reference):
    x = draw((8, 16))
    expected = reference(x)
    np.testing.assert_array_equal(evaluate(device, expression, i32, expected.shape, x=x), expected)


@pytest.mark.parametrize(
    "expression, source, dtype, expected",
    [
        ("tl.sum(x)", i8, i32, 800),
        ("tl.sum(x)", bool, u32, 8),
        ("tl.sum(x, dtype=tl.int8)", i8, i8, 32),
        ("tl.sum(x)", bfloat16, bfloat16, 800),
        ("tl.max(x)", f16, f32, 100),
        ("tl.min(x)", u8, i32, 100),
        ("tl.max(x, 0, True)[0]", f16, f16, 100),
        ("tl.max(tl.cumsum(x))", bfloat16, f32, 800),
        ("tl.sum(tl.softmax(x))", f16, f32, 1),
    ],
)
def test_the_dtypes_of_reductions(expression, source, dtype, expected):
    x = np.full(8, 100).astype(source)
    assert evaluate(devices.Device("cpu"), expression, dtype, (), x=x) == expected


@triton.jit
def is_float(x):
    return (x + tl.zeros((1,), tl.int1)).dtype.is_floating()


@triton.jit
def larger_in_size(x, i, y, j):
    tl.static_assert(is_float(x))
    if tl.abs(x) > tl.abs(y) or (tl.abs(x) == tl.abs(y) and i < j):
        return x, i
    return y, j


@triton.jit
def compose(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def compare(x, y):
    if x < y:
        return -1
    return 1 if x > y else 0


@pytest.mark.parametrize("reverse", [False, True])
def test_a_kernels_own_functions_of_scalars(device, reverse):
    @triton.jit
    def kernel(best, states, signs, x, y, REVERSE: tl.constexpr):
        row, col = tl.arange(0, 4), tl.arange(0, 32)
        at = row[:, None] * 32 + col
        a, b = tl.load(x + at), tl.load(y + at)
        tl.store(best + row, tl.reduce((b, at), 1, larger_in_size)[1])
        tl.store(states + at, tl.associative_scan((a, b), 1, compose, REVERSE)[1])
        tl.store(signs + at, tl.map_elementwise(compare, a, b))

    x, y = draw((4, 32), f32, -1, 2), draw((4, 32), f32, seed=1)
    best, states, signs = np.zeros(4, i32), np.zeros_like(x), np.zeros_like(x)
    device.launch((1,), kernel, (best, states, signs, x, y, reverse))
    np.testing.assert_array_equal(best, abs(y).argmax(1) + 32 * np.arange(4))
    np.testing.assert_array_equal(signs, np.sign(x - y))
    state = 0
    for col in range(32)[:: -1 if reverse else 1]:
        state = state * x[:, col] + y[:, col]
        np.testing.assert_array_equal(states[:, col], state)


@pytest.mark.parametrize(
    "left, right, options, dtype",
    [
        (f16, f16, "", f32),
        (f16, f16, ", out_dtype=tl.float16", f16),
        (bfloat16, bfloat16, "", f32),
        (f32, f32, ", input_precision='tf32x3'", f32),
        (np.float64, np.float64, "", np.float64),
        (i8, i8, "", i32),
        (float8_e4m3fn, float8_e4m3fn, "", f32),
        (float8_e4m3fn, float8_e5m2, ", max_num_imprecise_acc=0", f32),
    ],
)
@pytest.mark.parametrize("batch", [(), (2,)])
def test_products(device, left, right, options, dtype, batch):
    x, y = draw((*batch, 16, 32), left, -3, 4), draw((*batch, 32, 16), right, -3, 4, seed=1)
    got = evaluate(device, f"tl.dot(x, y{options})", dtype, (*batch, 16, 16), x=x, y=y)
    np.testing.assert_array_equal(got, x.astype(f32) @ y.astype(f32))


@pytest.mark.parametrize("options", ["", ", allow_tf32=False", ", input_precision='ieee'"])
def test_float32_is_truncated_to_tf32_only_on_nvidia(device, options):
    x, y = np.full((16, 16), 1 + 2**-10 - 2**-20, f32), np.eye(16, dtype=f32)
    is_truncated = device.name not in ("cpu", "gfx942") and not options
    got = evaluate(device, f"tl.dot(x, y{options})", f32, x=x, y=y)
    np.testing.assert_array_equal(got, np.ones_like(x) if is_truncated else x)


def test_scaled_products(device):
    x, y = draw((16, 64), float8_e4m3fn, -3, 4), draw((32, 16), u8, 0, 256)
    x_scale, y_scale = draw((16, 2), u8, 125, 130), draw((16, 2), u8, 125, 130, seed=1)
    call = "tl.dot_scaled(x, s, 'e4m3', y, t, 'e2m1')"
    got = evaluate(device, call, f32, (16, 16), x=x, s=x_scale, y=y, t=y_scale)
    nibbles = np.stack([y & 15, y >> 4], 1).reshape(64, 16).view(float4_e2m1fn)
    left = x.astype(f32) * np.repeat(2.0 ** (x_scale - 127.0), 32, 1)
    right = nibbles.astype(f32) * np.repeat(2.0 ** (y_scale - 127.0), 32, 1).T
    np.testing.assert_array_equal(got, left @ right)


@pytest.mark.parametrize(
    "dtype, expected",
    [
        (u32, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (
            np.uint64,
            [0x16554D9ECA36314C, 0xDB20FE9D672D0FDC, 0xD7E772CEE186176B, 0x7E68B68AEC7BA23B],
        ),
    ],
)
def test_philox_gives_its_authors_known_answers(dtype, expected):
    cpu, zero = devices.Device("cpu"), np.zeros(1, dtype)
    for word, known in enumerate(expected):
        assert evaluate(cpu, f"tl.philox(0, x, x, x, x)[{word}]", dtype, x=zero)[0] == known


def test_random_floats_are_uniform_and_normal():
    cpu, x = devices.Device("cpu"), np.arange(2**14, dtype=i32)
    uniform, normal = (evaluate(cpu, f"tl.{name}(7, x)", f32, x=x) for name in ("rand", "randn"))
    assert uniform.min() >= 0 and uniform.max() < 1 and abs(uniform.mean() - 0.5) < 0.01
    assert abs(normal.mean()) < 0.03 and abs(normal.std() - 1) < 0.03


def test_inline_ptx_runs_in_a_sanitized_simulation():
    @triton.jit
    def kernel(x):
        at = x + tl.arange(0, 64)
        text = "{ .reg .b32 t; brev.b32 t, $1; shr.u32 $0, t, 26; }"
        flipped = tl.inline_asm_elementwise(text, "=r,r", [tl.load(at)], tl.int32, True, 1)
        tl.store(at, flipped + tl.extra.cuda.smid())

    x = np.arange(64, dtype=np.int32)
    with ct.simulate("sm_90", sanitize=True):
        kernel[(1,)](x)
    assert x.tolist() == [int(f"{i:06b}"[::-1], 2) for i in range(64)]
