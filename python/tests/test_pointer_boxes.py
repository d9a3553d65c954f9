"""Offsets and masks that describe a box run as one, and give what a gather would."""

import numpy as np
import pytest

import devices
import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from pipelines import assert_copied, integers, launch, nans, product, window

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

TOP = 2**31


@triton.jit
def grouped(a, b, out, M, N, K, am, ak, bk, bn, BM: tl.constexpr, WAY: tl.constexpr):
    """Rows and columns past the end start again at 0, in place of a mask."""
    BN: tl.constexpr = 64
    BK: tl.constexpr = 32
    across = tl.cdiv(N, BN)
    i = tl.program_id(0) // across * BM + tl.arange(0, BM)
    j = tl.program_id(0) % across * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    rows = tl.where(i < M, i, 0) if WAY == "where" else i % M
    columns = tl.where(j < N, j, 0) if WAY == "where" else j % N
    left = a + (rows[:, None] * am + k[None, :] * ak)
    right = b + (k[:, None] * bk + columns[None, :] * bn)
    acc = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(K, BK)):
        x = tl.load(left, k[None, :] < K - step * BK, 0.0)
        y = tl.load(right, k[:, None] < K - step * BK, 0.0)
        acc += tl.dot(x, y)
        left += BK * ak
        right += tl.full((BK, BN), BK, tl.int32) * bk if WAY == "tile" else BK * bk
    if WAY == "unmasked":
        tl.store(out + i[:, None] * (across * BN) + j[None, :], acc)
    else:
        tl.store(out + i[:, None] * N + j[None, :], acc, (i[:, None] < M) & (j[None, :] < N))


def multiply(device, a, b, out, way="scalar"):
    (m, k), n = a.shape, b.shape[1]
    strides = [stride // a.itemsize for stride in (*a.strides, *b.strides)]
    grid = (triton.cdiv(m, 64) * triton.cdiv(n, 64),)
    return launch(device, grouped, a, b, out, m, n, k, *strides, 64, way, grid=grid)


@on("way", ["scalar", "tile", "where"])
@on("order", ["CC", "CF", "FC"])
def test_the_usual_product_is_copied_ahead(device, way, order):
    a, b = (
        np.asarray(integers(80, 112), order=order[0]),
        np.asarray(integers(112, 96), order=order[1]),
    )
    out = nans(80, 96)
    counters = multiply(device, a, b, out, way)
    np.testing.assert_array_equal(out, product(a, b))
    assert_copied(device, counters)


def test_floats_reach_the_product_as_they_are(device):
    a, b = integers(80, 112, dtype=np.float32), integers(96, 112, dtype=np.float32).T
    out = nans(80, 96)
    counters = multiply(device, a, b, out)
    np.testing.assert_array_equal(out, product(a, b))
    assert_copied(device, counters)


@on("m, n, k", [(1, 1, 1), (67, 70, 45), (67, 80, 48), (64, 64, 0)])
def test_a_product_of_any_size(device, m, n, k):
    a, b, out = integers(m, k + 16)[:, :k], integers(k + 1, n)[:k], nans(m, n)
    multiply(device, a, b, out)
    np.testing.assert_array_equal(out, product(a, b))


def test_a_product_with_a_negative_stride(device):
    a, b, out = integers(80, 112)[::-1], integers(112, 96)[::-1], nans(80, 96)
    multiply(device, a, b, out)
    np.testing.assert_array_equal(out, product(a, b))


def test_rows_that_start_again_are_kept_if_they_are_stored(device):
    a, b, out = integers(80, 112), integers(112, 96), nans(128, 128)
    counters = multiply(device, a, b, out, "unmasked")
    np.testing.assert_array_equal(out, product(a[np.arange(128) % 80], b[:, np.arange(128) % 96]))
    assert_copied(device, counters, tma=False)


@triton.jit
def from_row(a, b, out, first, rows, depth):
    i, j = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    acc = tl.zeros((64, 64), tl.float32)
    for start in range(0, depth, 64):
        x = tl.load(a + (first + i) * depth + start + j, (i < rows) & (start + j < depth))
        acc = tl.dot(x, tl.load(b + (start + i) * 64 + j, start + i < depth), acc)
    tl.store(out + i * 64 + j, acc)


@on("first, rows", [(3, 41), (-21, 70), (-21, -5), (0, 0)])
def test_an_operand_starts_and_ends_at_any_row(device, first, rows):
    whole, b, out = integers(96, 80), integers(80, 64), nans(64, 64)
    counters = launch(device, from_row, whole[24:], b, out, first, rows, 80)
    expected = product(whole[24 + first :][:64], b)
    expected[max(rows, 0) :] = 0
    np.testing.assert_array_equal(out, expected)
    assert_copied(device, counters)


@triton.jit
def modulo(a, out, tile, rows):
    i, j = (tile * 16 + tl.arange(0, 16)) % rows, tl.arange(0, 16)
    acc = tl.zeros((16, 16), tl.float32)
    for _ in range(rows):
        x = tl.load(a + i[:, None] * 16 + j[None, :])
        acc = tl.dot(x, x, acc)
    tl.store(out + j[:, None] * 16 + j[None, :], acc)


def test_a_negative_index_before_an_operands_remainder_fails():
    with pytest.raises(ct.TileError, match=r"test_pointer_boxes.py:\d+: .* is negative before"):
        modulo[(1,)](integers(32, 16)[16:], nans(16, 16), -1, 3)


@triton.jit
def bounded(x, out, first, bound, RELATION: tl.constexpr, ALIGN: tl.constexpr, TYPE: tl.constexpr):
    i = tl.arange(0, 32)
    position, bound = (first * ALIGN + i).to(TYPE), bound.to(TYPE)
    if RELATION == "<":
        mask = position < bound
    elif RELATION == "<=":
        mask = bound >= position
    else:
        mask = position >= bound
    tl.store(out + i, tl.load(x + i, mask, -1))
    tl.store(out + 32 + i, i, mask)


@on("dtype", ["int32", "uint32", "int64"])
@on("align", [32, 3])
@on("relation", ["<", "<=", ">="])
def test_a_mask_at_the_ends_of_its_type(device, relation, align, dtype):
    x = np.arange(32, dtype=np.int32)
    compare = {"<": np.less, "<=": np.less_equal, ">=": np.greater_equal}[relation]
    for first in (2, -2, (TOP - 1) // align, -TOP // align + 1):
        position = (first * align + np.arange(32)).astype(np.int32).astype(dtype)
        for bound in (-TOP + 3, -50, 7, 70, TOP - 1):
            out = np.full(64, -1, np.int32)
            args = (x, out, first, bound, relation, align, getattr(tl, dtype))
            device.launch((1,), bounded, args)
            mask = compare(position, np.array(bound).astype(dtype))
            np.testing.assert_array_equal(out, np.tile(np.where(mask, x, -1), 2))


@triton.jit
def strided(x, out, first, stride):
    i = tl.arange(0, 32)
    tl.store(out + i, tl.load(x + (first + i * stride)))


@pytest.mark.large
@on("first, stride", [(TOP - 9, 1), (5, TOP - 1), (TOP - 40, 3)])
def test_offsets_wrap_in_a_large_array(device, first, stride):
    if device.name != "cpu":
        pytest.skip("a GPU would need a copy of all 4 GiB")
    memory, out = np.zeros(2 * TOP, np.uint8), np.zeros(32, np.uint8)
    at = TOP + (first + np.arange(32) * stride).astype(np.int32).astype(np.int64)
    memory[at] = np.arange(1, 33)
    device.launch((1,), strided, (memory[TOP:], out, first, stride))
    np.testing.assert_array_equal(out, np.arange(1, 33))


@triton.jit
def far_and_back(x, out, first, scale):
    """Each of the two terms is far outside, and the first wraps on the way."""
    i = tl.arange(0, 32)
    tl.store(out + i, tl.load(x + (first + i * scale * scale) + (i * 2 - first)))


def test_terms_that_wrap_apart(device):
    x, out = np.arange(64, dtype=np.int32), np.zeros(32, np.int32)
    device.launch((1,), far_and_back, (x, out, TOP - 7, 2**16))
    np.testing.assert_array_equal(out, x[::2])


@triton.jit
def rotated(x, out, first, n):
    i = tl.arange(0, 64)
    tl.store(out + (i + 5) % 64, tl.load(x + (first + i) % n))


@on("first, n", [(3, 100), (70, 100), (-40, 23), (TOP - 20, 50)])
def test_a_run_that_a_remainder_may_break(device, first, n):
    x, out = np.arange(200, dtype=np.float32), nans(64)
    device.launch((1,), rotated, (x[100:], out, first, n))
    at = np.fmod((first + np.arange(64)).astype(np.int32), n)
    np.testing.assert_array_equal(out, np.roll(x[100 + at], 5))


@triton.jit
def described(a, b, out, m, depth, row, batch):
    left = tl.make_block_ptr(
        a + batch * m * depth, (m, depth), (depth, 1), (row, 0), (64, 32), (1, 0)
    )
    right = tl.make_tensor_descriptor(b, [depth, 64], [64, 1], [32, 64])
    acc = tl.zeros((64, 64), tl.float32)
    for k in range(0, depth, 32):
        x = tl.load(left, boundary_check=(0, 1), padding_option="zero")
        acc = tl.dot(x, right.load([k, 0]), acc)
        left = tl.advance(left, (0, 32))
    tl.store(out + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], acc)


@on("row", [-7, 5, 60])
def test_block_pointers_and_descriptors_are_copied_ahead(device, row):
    a, b, out = integers(3, 50, 80), integers(80, 64), nans(64, 64)
    counters = launch(device, described, a, b, out, 50, 80, row, 2)
    np.testing.assert_array_equal(out, product(window(a[2], (row, 0), (64, 80)), b))
    assert_copied(device, counters)


@triton.jit
def exchange(x, old, expected):
    i = tl.arange(0, 256)
    value = i.to(x.dtype.element_ty)
    tl.store(old + i, tl.atomic_xchg(x + i, value))
    tl.atomic_cas(x + i, tl.load(expected + i), value + 1)


@on("dtype", [np.int16, np.float16])
def test_16_bits_are_exchanged(device, dtype):
    x, old = np.full(256, 9, dtype), np.zeros(256, dtype)
    device.launch((1,), exchange, (x, old, np.arange(256).astype(dtype) // 2 * 2))
    np.testing.assert_array_equal(old, 9)
    np.testing.assert_array_equal(x, np.arange(256) | 1)


@on("warps", [1, 2, 16, 32])
def test_any_number_of_warps(device, warps):
    if not device.simulated:
        pytest.skip("only the simulator takes a host array with options")
    a, b, out = integers(96, 80), integers(80, 64), nans(64, 64)
    with ct.simulate(device.name, sanitize=devices.SANITIZES):
        from_row[(1,)](a, b, out, 2, 64, 80, num_warps=warps)
    np.testing.assert_array_equal(out, product(a[2:66], b))


@triton.jit
def twice(x, out, stride: tl.constexpr, SHIFT: tl.constexpr):
    at = tl.arange(0, 4)[:, None] * stride + tl.arange(0, 32)[None, :]
    value = tl.load(x + at)
    tl.store(out + 64 + at, value + 1)
    tl.store(out + 64 + SHIFT + at, value * 2)


@on("stride", [48, 64])
@on("shift", [-32, -16, 16, 32, 48, 64])
def test_the_later_of_two_stores_wins(device, shift, stride):
    x, out = np.arange(400, dtype=np.int32), np.zeros(400, np.int32)
    device.launch((1,), twice, (x, out, stride, shift))
    at, expected = np.arange(4)[:, None] * stride + np.arange(32), np.zeros_like(out)
    expected[64 + at], expected[64 + shift + at] = at + 1, at * 2
    np.testing.assert_array_equal(out, expected)
