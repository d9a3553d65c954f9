"""Scans, and reductions by a function of the kernel's."""

import numpy as np
import pytest

import tilec as ct

Const = ct.Constant


@ct.kernel
def running_sums(x, out, m: Const, n: Const, axis: Const, reverse: Const):
    tile = ct.load(x, (0, 0), (m, n), padding_mode=ct.PaddingMode.ZERO)
    ct.store(out, (0, 0), ct.cumsum(tile, axis, reverse=reverse))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1, 4096), 1), ((64, 32), 0), ((16, 64), -1), ((128, 1), 0), ((2, 2), 1), ((1, 8), 0)],
    ids=str,
)
def test_cumsum_is_inclusive(device, shape, axis, reverse):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int32)
    out = np.zeros_like(x)
    device.launch((1,), running_sums, (x, out, *shape, axis, reverse))
    flip = (lambda a: np.flip(a, axis)) if reverse else np.asarray
    np.testing.assert_array_equal(out, flip(flip(x).cumsum(axis)))


@pytest.mark.parametrize(
    ("dtype", "result"), [(np.bool_, np.int32), (np.int8, np.int8), (np.float16, np.float16)]
)
def test_cumsum_keeps_the_dtype_but_for_bools(device, dtype, result):
    x = np.random.default_rng(0).integers(0, 4, (3, 200)).astype(dtype)
    out = np.zeros(x.shape, result)
    device.launch((1,), running_sums, (x, out, 4, 256, 1, False))
    np.testing.assert_array_equal(out, x.cumsum(1, result))


def test_cumprod(device):
    @ct.kernel
    def running_products(x):
        ct.store(x, 0, ct.cumprod(ct.load(x, 0, 256)))

    x = np.random.default_rng(0).uniform(-1.5, 1.5, 256)
    expected = x.cumprod()
    device.launch((1,), running_products, (x,))
    np.testing.assert_allclose(x, expected, rtol=1e-12)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_custom_scan_keeps_the_order_of_its_operands(device, reverse):
    def compose(a1, b1, a2, b2):
        return a1 * a2, b1 * a2 + b2

    @ct.kernel
    def recur(decay, x, out):
        tiles = ct.load(decay, 0, 256), ct.load(x, (0, 0), (4, 256))
        ct.store(out, (0, 0), ct.scan(tiles, 1, compose, (1, 0), reverse=reverse)[1])

    random = np.random.default_rng(0)
    decay, x = random.integers(-1, 2, 256, np.int32), random.integers(-9, 9, (4, 256), np.int32)
    out, expected, state = np.zeros_like(x), np.zeros_like(x), 0
    for t in range(256)[:: -1 if reverse else 1]:
        state = expected[:, t] = decay[t] * state + x[:, t]
    device.launch((1,), recur, (decay, x, out))
    np.testing.assert_array_equal(out, expected)


def test_a_custom_reduction_reads_scalars_from_around_it(device):
    @ct.kernel
    def fold(x, modulus, out):
        def combine(sum1, bits1, sum2, bits2):
            return (sum1 + sum2) % modulus, bits1 ^ bits2

        t = ct.load(x, (0, 0), (64, 8))
        total, bits = ct.reduce((t, t), 0, combine, (0, 0), keepdims=True)
        ct.store(out, (0, 0), total)
        ct.store(out, (1, 0), bits)
        ct.store(out, (2, 0), ct.reduce(t, -2, ct.maximum, 0)[None, :])

    x = np.random.default_rng(0).integers(0, 1000, (64, 8), np.int32)
    out = np.zeros((3, 8), np.int32)
    device.launch((1,), fold, (x, 97, out))
    np.testing.assert_array_equal(out, [x.sum(0) % 97, np.bitwise_xor.reduce(x), x.max(0)])


@pytest.mark.parametrize("dtype", [ct.float16, ct.bfloat16], ids=str)
def test_long_sums_of_halves_are_rounded_once(device, dtype):
    @ct.kernel
    def count(x, out):
        ones = ct.load(x, 0, 8192).astype(dtype)
        ct.store(out, 0, ct.sum(ones))
        ct.store(out, 1, ct.max(ct.cumsum(ones)))

    out = np.zeros(2, np.float32)
    device.launch((1,), count, (np.ones(8192, np.float32), out))
    assert out.tolist() == [8192, 8192]
