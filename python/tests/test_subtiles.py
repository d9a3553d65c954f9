"""Putting tiles together and taking them apart."""

import numpy as np
import pytest

import tilec as ct

Const = ct.Constant

# Between them, the bits that choose a part are in registers, lanes and warps.
PARTS = [
    ((64, 64), (32, 64)),
    ((16, 128), (16, 64)),
    ((128, 2), (128, 1)),
    ((32, 32), (4, 8)),
    ((2, 2048), (1, 1)),
    ((128, 128), (2, 128)),
    ((4, 4), (4, 4)),
]


def numbered(shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


@ct.kernel
def move_part(x, part, changed, i, j, m: Const, n: Const, p: Const, q: Const):
    whole = ct.load(x, (0, 0), (m, n))
    taken = ct.extract(whole, (i, j), (p, q))
    ct.store(part, (0, 0), taken)
    ct.store(changed, (0, 0), whole.insert((0, j), -taken))


@pytest.mark.parametrize(("shape", "small"), PARTS, ids=str)
def test_a_part_is_taken_and_put_at_a_run_time_index(device, shape, small):
    x = numbered(shape)
    (p, q), (i, j) = small, (2 * (a // b) // 3 for a, b in zip(shape, small, strict=True))
    part, changed = np.zeros(small, np.float32), np.zeros_like(x)
    device.launch((1,), move_part, (x, part, changed, i, j, *shape, *small))
    np.testing.assert_array_equal(part, x[i * p : (i + 1) * p, j * q : (j + 1) * q])
    x[:p, j * q : (j + 1) * q] = -part
    np.testing.assert_array_equal(changed, x)


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.float64])
def test_pairs_are_split_and_joined_again(device, dtype):
    @ct.kernel
    def swap(x):
        pairs = ct.load(x, 0, 512).reshape((256, 2))
        first, second = pairs.extract((0, 0), (256, 1)), pairs.extract((0, 1), (256, 1))
        ct.store(x, 0, ct.cat((second, first), -1).reshape(512))

    x = (numbered(512) % 7).astype(dtype)
    expected = x.reshape(-1, 2)[:, ::-1].flatten()
    device.launch((1,), swap, (x,))
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_cat_joins_along_any_axis(device, axis):
    @ct.kernel
    def join(x, out, axis: Const[int]):
        tile = ct.load(x, (0, 0, 0), (4, 8, 32))
        ct.store(out, (0, 0, 0), ct.cat((tile, tile + 0.5), axis))

    x = numbered((4, 8, 32))
    expected = np.concatenate((x, x + 0.5), axis)
    out = np.zeros_like(expected)
    device.launch((1,), join, (x, out, axis))
    np.testing.assert_array_equal(out, expected)


def test_a_loop_can_update_one_element_at_a_time(device):
    @ct.kernel
    def running_sum(x):
        tile = ct.load(x, 0, 64)
        for i in range(1, 64):
            tile = tile.insert(i, tile.extract(i, ()) + tile.extract(i - 1, ()))
        ct.store(x, 0, tile)

    x = numbered(64, np.int32)
    device.launch((1,), running_sum, (x,))
    np.testing.assert_array_equal(x, np.arange(64).cumsum())


def test_astile_takes_constants_and_run_time_scalars(device):
    @ct.kernel
    def spell(out, n):
        ct.store(out, (0, 0), ct.astile(((1, 2.5, n, True), (n * n, 0, -1, 7)), dtype=ct.float32))

    out = np.zeros((2, 4), np.float32)
    device.launch((1,), spell, (out, 3))
    assert out.tolist() == [[1, 2.5, 3, 1], [9, 0, -1, 7]]
