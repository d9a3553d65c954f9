"""Products of tiles that have axes before those of their matrices."""

import numpy as np
import pytest

import tilec as ct

pytestmark = pytest.mark.products

SHAPES = [
    ((1, 16, 16), (1, 16, 8)),
    ((4, 8, 16), (16, 8)),
    ((4, 16), (2, 16, 8)),
    ((4, 16, 16), (4, 16, 8)),
    ((16, 2, 4), (16, 4, 2)),
    ((2, 1, 16, 16), (4, 16, 16)),
    ((16,), (2, 16, 8)),
]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("x_shape", "y_shape"), SHAPES, ids=str)
def test_batches_broadcast_as_in_numpy(device, x_shape, y_shape, dtype):
    @ct.kernel
    def multiply(x, y, out):
        left, right = ct.load(x, (0,) * x.ndim, x_shape), ct.load(y, (0,) * y.ndim, y_shape)
        product = (left @ right).astype(ct.float32)
        if left.ndim > 1:
            product = ct.mma(left, right, product)
        ct.store(out, (0,) * out.ndim, product)

    random = np.random.default_rng(0)
    x, y = (random.integers(-4, 5, shape).astype(dtype) for shape in (x_shape, y_shape))
    expected = (x @ y).astype(np.float32) * min(x.ndim, 2)
    out = np.zeros_like(expected)
    device.launch((1,), multiply, (x, y, out))
    np.testing.assert_array_equal(out, expected)
