"""Foreign pointers, and the arrays that are made from them."""

import pickle

import numpy as np
import pytest

import tilec as ct

ZERO = ct.PaddingMode.ZERO


def test_an_array_is_made_with_any_shape_and_strides(device):
    @ct.kernel
    def transpose(x, out, rows):
        pointer = x.slice(0, 2, x.shape[0]).foreign_pointer
        view = ct.Array.from_foreign(pointer, (5, rows), (1, ct.int64(5)))
        ct.static_assert(view.dtype == x.dtype and view.ndim == 2)
        ct.store(out, (0, 0), ct.load(view, (0, 0), (8, 4), padding_mode=ZERO))

    x = np.arange(1, 23, dtype=np.float32)
    for rows in (3, 0, -1):
        out, expected = np.ones((8, 4), np.float32), np.zeros((8, 4), np.float32)
        expected[:5, : max(rows, 0)] = x[2:].reshape(4, 5).T[:, : max(rows, 0)]
        device.launch((1,), transpose, (x, out, rows))
        np.testing.assert_array_equal(out, expected)


def test_accesses_through_a_pointer_keep_their_order(device):
    @ct.kernel
    def transpose(x, out):
        turned = ct.Array.from_foreign(x.foreign_pointer, x.shape[::-1], x.strides[::-1])
        ct.store(turned, (0, 0), ct.load(x, (0, 0), (64, 64)))
        ct.store(out, (0, 0), ct.load(x, (0, 0), (64, 64)))

    x = np.arange(4096, dtype=np.int32).reshape(64, 64)
    out, expected = np.zeros_like(x), x.T.copy()
    device.launch((1,), transpose, (x, out))
    np.testing.assert_array_equal([x, out], [expected] * 2)


def test_pointers_are_chosen_at_run_time(device):
    def bump(pointer, amount):
        view = ct.Array.from_foreign(pointer, (2,), (1,))
        ct.store(view, 0, ct.load(view, 0, 2) + amount)

    @ct.kernel
    def choose(x, y, n):
        p, q = x.foreign_pointer, y.foreign_pointer
        bump(ct.where(n > 1, p, q), 1)
        bump(q if n > 1 else p, 10)
        for _ in range(n):
            p, q = q, p
        bump(p, 100)

    for n, expected in [(1, [10, 101]), (2, [101, 10])]:
        x, y = np.zeros(2, np.int32), np.zeros((1, 2), np.int32)
        device.launch((1,), choose, (x, y, n))
        assert [x[1], y[0, 1]] == expected


def test_a_store_through_a_pointer_needs_a_writable_array():
    @ct.kernel
    def clear(x):
        ct.store(ct.Array.from_foreign(x.foreign_pointer, (), ()), (), 0)

    with pytest.raises(ct.TileArgumentError, match="read-only"):
        ct.launch(None, (1,), clear, (np.frombuffer(bytes(4), np.int32),))


@pytest.mark.parametrize("dtype, name", [(np.bool_, "bool_"), (np.float16, "float16")])
def test_a_pointers_dtype_is_the_same_on_the_host(dtype, name):
    expected = ct.foreign_pointer_dtype(getattr(ct, name))
    assert (str(expected), expected.bitwidth) == (f"foreign_pointer[{name}]", 64)
    assert pickle.loads(pickle.dumps(expected)) is expected

    @ct.kernel
    def check(x):
        pointer = x.foreign_pointer
        same = pointer.dtype == ct.foreign_pointer_dtype(x.dtype) == expected != x.dtype
        ct.static_assert(same and pointer.dtype is expected and pointer.shape == ())
        ct.store(x, 0, True)

    x = np.zeros(1, dtype)
    ct.launch(None, (1,), check, (x,))
    assert x[0]


@pytest.mark.parametrize(
    "misuse, message",
    [
        (lambda x, p: ct.Array.from_foreign(x, (1,), (1,)), "the foreign_pointer of an array"),
        (lambda x, p: ct.Array.from_foreign(p, 1, (1,)), "a tuple"),
        (lambda x, p: ct.Array.from_foreign(p, (1,), (1, 1)), "as many items as 'shape'"),
        (lambda x, p: ct.Array.from_foreign(p, (-1,), (1,)), "from 0 up"),
        (lambda x, p: ct.Array.from_foreign(p, (1,), (1.0,)), "signed integer"),
        (lambda x, p: ct.where(True, p, 0), "a foreign pointer to int32"),
        (lambda x, p: p + 1, "foreign_pointer"),
        (lambda x, p: ct.bitcast(p, ct.int64), "foreign_pointer"),
    ],
)
def test_misuse_is_explained(misuse, message):
    @ct.kernel
    def kernel(x):
        misuse(x, x.foreign_pointer)

    with pytest.raises(ct.TileTypeError, match=message):
        ct.compile(kernel, "int32[:]")


def test_multicast_arrays_are_refused():
    @ct.kernel
    def broadcast(x: ct.MulticastArray):
        ct.multicast_store(x, 0, 1)

    for attempt in (
        lambda: ct.compile(broadcast, "int32[:]"),
        lambda: ct.multicast_array_from_torch_symmetric_memory(None, None),
        lambda: ct.compilation.MulticastArrayConstraint(None),
    ):
        with pytest.raises(ct.TileUnsupportedFeatureError, match="multicast arrays are not"):
            attempt()
