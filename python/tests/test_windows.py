"""Products that load from slices and raw memory, which TMA reaches through windows."""

import numpy as np
import pytest

import tilec as ct
from pipelines import ZERO, assert_copied, integers, launch, nans, product, window

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

# Batch, token, head and depth.
X, W = integers(2, 300, 3, 64), integers(64, 64)


@ct.kernel
def from_slice(x, w, out, batch, start, stop, head, first):
    own = x.slice(1, start, stop)
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(3):
        tile = ct.load(own, (batch, first + k, head, 0), (1, 64, 1, 64), padding_mode=ZERO)
        acc = ct.mma(tile.reshape((64, 64)), ct.load(w, (0, 0), (64, 64)), acc)
    ct.store(out, (0, 0), acc)


def expect(x, batch, start, stop, head, first):
    corners = [(batch, 64 * (first + k), head, 0) for k in range(3)]
    tiles = [window(x[:, start:stop], corner, (1, 64, 1, 64)) for corner in corners]
    return sum(product(tile.reshape(64, 64), W) for tile in tiles)


@on(
    "place",
    [
        (0, 0, 300, 0, 0),
        (0, 0, 5, 0, 0),
        (1, 37, 187, 2, 0),
        (1, 299, 300, 2, 0),
        (1, 40, 40, 1, 0),
        (1, 100, 250, 1, -1),
        (1, 100, 250, 1, 2**26),
        (2, 3, 250, 1, 0),
        (0, 3, 250, -1, 0),
    ],
    ids=str,
)
def test_a_slice_may_end_within_a_tile(device, place):
    out = nans(64, 64)
    counters = launch(device, from_slice, X, W, out, *place)
    np.testing.assert_array_equal(out, expect(X, *place))
    assert_copied(device, counters)


@on("x", [X[:, ::-1], X[::-1], X[:, :0], X[:, ::2, :, :40]], ids=["rows", "batch", "none", "gaps"])
def test_a_slice_of_a_view(device, x):
    out, place = nans(64, 64), (1, 0, min(70, x.shape[1]), 1, 0)
    launch(device, from_slice, x, W, out, *place)
    np.testing.assert_array_equal(out, expect(x, *place))


@ct.kernel
def from_offsets(x, w, out, head, length):
    rows, depth = ct.arange(64, dtype=ct.int32)[:, None], ct.arange(64, dtype=ct.int32)[None, :]
    at = head * x.strides[1] + rows * x.strides[0] + depth
    acc = ct.zeros((64, 64), ct.float32)
    for start in range(0, length, 64):
        tile = x.get_raw_memory().load_offset(at, mask=start + rows < length, padding_value=0)
        acc = ct.mma(tile, ct.load(w, (0, 0), (64, 64)), acc)
        at += 64 * x.strides[0]
    out.get_raw_memory().store_offset(rows * out.strides[0] + depth, acc, mask=rows < 50)


@on("length", [1, 64, 300])
@on("step", [1, -1])
def test_offsets_into_raw_memory(device, length, step):
    x, out = X[1, ::step], nans(64, 64)
    counters = launch(device, from_offsets, x, W, out, 2, length)
    tiles = window(x[:length, 2], (0, 0), (320, 64)).reshape(5, 64, 64)
    np.testing.assert_array_equal(out[:50], product(tiles.sum(0), W)[:50])
    assert np.isnan(out[50:]).all()
    if step == 1:
        assert_copied(device, counters)
