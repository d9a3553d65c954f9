"""Products with fewer rows or columns than a matrix instruction, and operands of every width."""

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from pipelines import Int, integers, launch, product

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

DTYPES = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "tfloat32": np.float32,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "int8": np.int8,
}


@ct.kernel
def matmul(a, b, out, sums, M: Int, N: Int, DTYPE: ct.Constant):
    acc = ct.load(out, (0, 0), (M, N))
    for k in range(a.shape[1] // 64):
        left, right = ct.load(a, (0, k), (M, 64)), ct.load(b, (k, 0), (64, N))
        acc = ct.mma(left.astype(DTYPE), right.astype(DTYPE), acc)
    ct.store(out, (0, 0), acc)
    # Copies of an element must not count twice.
    ct.atomic_add(sums, (ct.arange(N, dtype=ct.int32),), ct.sum(acc, axis=0))


def check(device, name, m, n, orders="CC"):
    if name.startswith("float8") and device.name == "sm_80":
        pytest.skip("sm_80 has no float8")
    a = np.asarray(integers(m, 192, dtype=DTYPES[name]), order=orders[0])
    b = np.asarray(integers(192, n, dtype=DTYPES[name]), order=orders[1])
    out = integers(m, n, dtype=np.int32 if name == "int8" else np.float32)
    expected, sums = out + product(a, b), np.zeros(n, out.dtype)
    counters = launch(device, matmul, a, b, out, sums, m, n, getattr(ct, name))
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(sums, expected.sum(axis=0))
    assert not device.simulated or counters.tensor_instructions > 0
    return counters


@on("m, n", [(1, 64), (2, 16), (8, 128), (64, 1), (16, 4)])
@on("name", DTYPES)
def test_few_rows_or_columns_fill_an_instruction(device, name, m, n):
    check(device, name, m, n)


@on("orders", ["CC", "CF", "FC", "FF"])
@on("name", ["int8", "tfloat32"])
def test_bytes_and_words_in_either_order(device, name, orders):
    counters = check(device, name, 32, 64, orders)
    if device.name == "sm_80" and orders == "CF":
        assert counters.async_copies > 0 and counters.loop_bank_conflicts == 0
