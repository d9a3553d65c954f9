"""Seeded loops of products, over the types, tiles, orders and hints that choose their lowering.

RANDOM_PRODUCTS sets how many run on each device. Small integers make every result exact.
"""

import os

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e5m2

import devices
import tilec as ct

pytestmark = pytest.mark.products

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
TYPES = [np.float16, np.float16, bfloat16, np.float32, float8_e5m2, np.int8]
SEEDS = range(int(os.environ.get("RANDOM_PRODUCTS", 12)))


@ct.kernel
def product(a, b, out, M: Int, N: Int, K: Int, LATENCY: Int, STYLE: Int):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.int32 if a.dtype == ct.int8 else ct.float32)
    for k in range(ct.cdiv(a.shape[1], K)):
        left = ct.load(a, (i, k), (M, K), padding_mode=ZERO, latency=LATENCY)
        right = ct.load(b, (k, j), (K, N), padding_mode=ZERO, latency=LATENCY, allow_tma=STYLE != 1)
        if a.dtype == ct.float32:
            left, right = left.astype(ct.tfloat32), right.astype(ct.tfloat32)
        if STYLE == 2:
            acc = -ct.mma(left, right, -acc)
        elif STYLE == 3:
            if k != 1:
                acc = ct.mma(left, right, acc)
        else:
            acc = ct.mma(left, right, acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


def check(device, seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def matrix(rows, columns, dtype):
        return random.integers(-2, 3, (rows, columns)).astype(dtype, order=pick("C", "C", "F"))

    dtype, style = pick(*TYPES), pick(0, 0, 1, 2, 3)
    m, n, k = pick(16, 64, 64, 128, 256), pick(8, 16, 32, 64, 128), pick(16, 32, 64, 128)
    rows, columns = (pick(tile, tile + 16, tile - 3) for tile in (m, n))
    depth = pick(1, 2, 5) * k - pick(0, 0, 0, 5)
    a, b = matrix(rows, depth, dtype), matrix(depth, columns, dtype)
    out = matrix(rows, columns, pick(np.float16, np.float32))
    kernel = product.replace_hints(num_worker_warps=pick(None, 4, 8), occupancy=pick(None, 2))
    grid = (ct.cdiv(rows, m), ct.cdiv(columns, n))
    device.launch(grid, kernel, (a, b, out, m, n, k, pick(1, 4, 10), style))

    taken = np.arange(depth) // k != (1 if style == 3 else -1)
    expected = a[:, taken].astype(np.float32) @ b[taken].astype(np.float32)
    np.testing.assert_array_equal(out, -expected if style == 2 else expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_product(device, seed):
    check(device, seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_product_on_other_gpus(seed):
    targets = ("gfx1100", "gfx1201", "gfx90a", "gfx950", "sm_89", "sm_120")
    check(devices.Device(targets[seed % len(targets)]), seed)
