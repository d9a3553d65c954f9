"""Tiles too large for a block, which it works through in halves where it may."""

import numpy as np
import pytest

import tilec as ct
from pipelines import ZERO, integers, launch, nans, product, remarks, window

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

SIDE = 256
A, B = integers(SIDE, 64), integers(64, SIDE)


def multiply(a, b, i=0):
    acc = ct.zeros((SIDE, SIDE), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 32)):
        left = ct.load(a, (i, k), (SIDE, 32), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (32, SIDE), padding_mode=ZERO), acc)
    return acc


def count():
    return ct.arange(SIDE, dtype=ct.int32)


def run(device, kernel, *args, is_split=True):
    launch(device, kernel, *args)
    if device.name == "sm_90":
        assert ("works through its tiles in" in remarks(kernel, args, "sm_90")) == is_split


@ct.kernel
def in_place(a, b, c, i):
    ct.store(c, (i, 0), ct.load(c, (i, 0), (SIDE, SIDE)) + multiply(a, b, i))


def test_a_product_is_added_in_place(device):
    c = integers(200, SIDE, dtype=np.float32)
    expected = c + product(A[:200], B)
    run(device, in_place, A[:200], B, c, 0)
    np.testing.assert_array_equal(c, expected)
    # Twice this number is 0 in 32 bits.
    launch(device, in_place, A[:200], B, c, -(2**31))
    np.testing.assert_array_equal(c, expected)


@ct.kernel
def add_to(a, b, c, out):
    ct.store(out, (0, 0), ct.load(c, (0, 0), (SIDE, SIDE)) + multiply(a, b))


def test_arrays_that_overlap_are_not_split(device):
    memory = integers(SIDE + 8, SIDE + 8, dtype=np.float32)
    c, out = memory[:SIDE, :SIDE], memory[8:, 8:]
    expected = c + product(A, B)
    run(device, add_to, A, B, c, out, is_split=False)
    np.testing.assert_array_equal(out, expected)


@ct.kernel
def transposes_in_place(a, b, c):
    ct.store(c, (0, 0), ct.load(c, (0, 0), (SIDE, SIDE)).transpose() + multiply(a, b))


def test_a_half_that_reads_the_other_is_not_split(device):
    c = integers(SIDE, SIDE, dtype=np.float32)
    expected = c.T + product(A, B)
    run(device, transposes_in_place, A, B, c, is_split=False)
    np.testing.assert_array_equal(c, expected)


@ct.kernel
def scatters(a, b, rows, out, sums, first):
    acc = multiply(a, b) + count()[:, None] * 2 - count()[None, :]
    ct.scatter(out, (ct.load(rows, (0,), (SIDE,))[:, None], count()[None, :]), acc)
    ct.scatter(sums, (first + count(),), ct.sum(acc, axis=1))


def test_halves_scatter_their_own_rows(device):
    rows = np.random.default_rng(0).permutation(SIDE).astype(np.int32)
    out, sums = nans(SIDE, SIDE), nans(SIDE)
    run(device, scatters, A, B, rows, out, sums, -3)
    expected = product(A, B) + np.arange(SIDE)[:, None] * 2 - np.arange(SIDE)
    np.testing.assert_array_equal(out[rows], expected)
    np.testing.assert_array_equal(sums, [*expected.sum(axis=1)[3:], *[np.nan] * 3])


@ct.kernel
def adds(a, b, out):
    ct.atomic_add(out, (count()[:, None], count()[None, :]), multiply(a, b))


@ct.kernel
def adds_and_counts(a, b, out, blocks):
    ct.store(out, (0, 0), multiply(a, b))
    ct.atomic_add(blocks, (0,), 1)


def test_each_atomic_happens_once(device):
    out, blocks = np.ones((SIDE, SIDE), np.float32), np.zeros(1, np.int32)
    run(device, adds, A, B, out)
    np.testing.assert_array_equal(out, 1 + product(A, B))
    run(device, adds_and_counts, A, B, out, blocks, is_split=False)
    np.testing.assert_array_equal(out, product(A, B))
    assert blocks == 1


@ct.kernel
def softmax(a, b, out, AXIS: ct.Constant[int]):
    scores = multiply(a, b) / 8
    weights = ct.exp(scores - ct.max(scores, axis=AXIS, keepdims=True))
    ct.store(out, (0, 0), weights / ct.sum(weights, axis=AXIS, keepdims=True))


@on("axis", [0, 1])
def test_the_split_is_across_a_reduction(device, axis):
    out = nans(SIDE, SIDE)
    run(device, softmax, A, B, out, axis)
    weights = np.exp(product(A, B) / 8)
    np.testing.assert_allclose(out, weights / weights.sum(axis, keepdims=True), rtol=1e-5)


@ct.kernel
def persistent(a, b, out, n):
    row = 0
    for t in range(n):
        ct.store(out, (0, row), ct.cumsum(multiply(a, b, t), axis=1).transpose())
        row = 1 - row


def test_each_tile_of_a_persistent_loop_is_split(device):
    a, out = integers(SIDE + 40, 32), nans(SIDE, SIDE + 40)
    run(device, persistent, a, B[:32], out, 2)
    np.testing.assert_array_equal(out, product(a, B[:32]).cumsum(axis=1).T)


DEPTH = 1024


@ct.kernel
def deep(a, b, out, first, n):
    acc, column = ct.zeros((64, 64), ct.float32), -8
    scale = ct.arange(DEPTH, dtype=ct.int32)[:, None] % 3
    for k in range(first, n, 2):
        columns = column + ct.arange(DEPTH, dtype=ct.int32)[None, :]
        left = ct.gather(a, (ct.arange(64, dtype=ct.int32)[:, None], columns))
        right = ct.load(b, (k, 0), (DEPTH, 64), padding_mode=ZERO)
        acc = ct.mma(left, right * scale.astype(ct.float16), acc)
        column += DEPTH // 4
    ct.store(out, (0, 0), acc + column)


def test_deep_tiles_are_split_along_k(device):
    a, b = integers(64, DEPTH + 200), integers(2 * DEPTH + 600, 64)
    scale = np.arange(DEPTH)[:, None] % 3
    for first, n in [(3, 1), (-2, 3), (2**31 - 2, 2**31 - 1)]:
        out, trips = nans(64, 64), range(first, n, 2)
        run(device, deep, a, b, out, first, n)
        expected = np.full((64, 64), len(trips) * DEPTH / 4 - 8)
        for i, k in enumerate(trips):
            left = window(a, (0, i * DEPTH // 4 - 8), (64, DEPTH))
            expected += product(left, window(b, (k * DEPTH, 0), (DEPTH, 64)) * scale)
        np.testing.assert_array_equal(out, expected)
