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
