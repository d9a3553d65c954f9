"""Pointers as values, block pointers, descriptors and atomics."""

import numpy as np
import pytest

import tilec.triton as triton
import tilec.triton.language as tl


def ramp(n, dtype=np.int32):
    return np.arange(n).astype(dtype)


def test_masked_lanes_touch_nothing_and_give_zero(device):
    @triton.jit
    def kernel(out, x, n):
        i = tl.arange(0, 64)
        far = x + (n - 1) - i + tl.where(i < n, 0, 2**30)
        tl.store(out + i, tl.load(far, i < n))
        tl.store(out + 64 + i, tl.load(far, i < n, other=float("-inf")), mask=i % 2 == 0)

    x, out = ramp(5), np.ones(128, np.int32)
    device.launch((1,), kernel, (out, x, 5))
    assert out[:64].tolist() == [4, 3, 2, 1, 0, *[0] * 59]
    assert out[64:72].tolist() == [4, 1, 2, 1, 0, 1, -(2**31), 1]


def test_offsets_wrap_in_their_own_width(device):
    @triton.jit
    def kernel(out, x):
        i = tl.arange(0, 16)
        tl.store(out + i, tl.load(x + 128 + (i.to(tl.int8) + 120)))
        tl.store(out + 16 + i, tl.load(x + (i.to(tl.uint8) + 250)))

    out = np.zeros(32, np.int32)
    device.launch((1,), kernel, (out, ramp(256)))
    assert out.tolist() == [*range(248, 256), *range(8), *range(250, 256), *range(10)]


@pytest.mark.parametrize("trips", [0, 2, 3])
def test_loops_move_and_swap_pointers(device, trips):
    @triton.jit
    def kernel(out, x, y, trips):
        i = tl.arange(0, 8)
        first, second, to = x + i, y + 2 * i, out
        for _ in range(trips):
            tl.store(to + i, tl.load(first))
            first, second, to = second + 1, first + i, to + 8

    x, y, out = ramp(64), -ramp(64), np.zeros((3, 8), np.int32)
    device.launch((1,), kernel, (out, x, y, trips))
    i = np.arange(8)
    np.testing.assert_array_equal(out[:trips], np.array([x[i], y[2 * i + 1], x[2 * i + 1]])[:trips])


@pytest.mark.parametrize("flag", [0, 2])
def test_a_base_that_is_chosen_at_run_time(device, flag):
    @triton.jit
    def kernel(out, x, y, flag):
        i = tl.arange(0, 8)
        tl.store(out + i, tl.load((x if flag else y + 1) + i))
        tl.store(out + 8 + i, tl.load(tl.where(flag > 0, x, y) + i))
        tl.store(out + 16 + i, tl.load(tl.where(i % 2 == 0, x + i, y + 1)))
        tl.store(tl.where(flag > 0, x, y), 99)
        tl.debug_barrier()
        tl.store(out + 24 + i, tl.load(x + i))

    x, y, out = ramp(16), -ramp(16), np.zeros((4, 8), np.int32)
    expected = [x[:8] if flag else y[1:9], (x if flag else y)[:8], np.where(x % 2, -1, x)[:8]]
    expected = np.array([*expected, [99 if flag else 0, *range(1, 8)]])
    device.launch((1,), kernel, (out, x, y, flag))
    np.testing.assert_array_equal(out, expected)


def test_a_loop_follows_a_chain_of_addresses(device):
    @triton.jit
    def kernel(out, nodes, n):
        i = tl.arange(0, 4)
        tl.store(nodes + 2 * i, nodes + 2 * ((i + 3) % 4))
        tl.debug_barrier()
        node = nodes
        for step in range(n):
            tl.store(out + step, tl.load(node + 1))
            node = tl.load(node).to(nodes.dtype)

    out = np.zeros(5, np.int64)
    device.launch((1,), kernel, (out, np.arange(8), 5))
    assert out.tolist() == [1, 7, 5, 3, 1]


@pytest.mark.parametrize("flag", [0, 2])
def test_pointers_are_stored_loaded_and_cast(device, flag):
    @triton.jit
    def kernel(out, table, x, flag):
        i = tl.arange(0, 8)
        tl.store(table + i, x + 2 * i)
        tl.debug_barrier()
        loaded = tl.load(table + i).to(tl.pointer_type(tl.int32))
        if flag:
            loaded = x + i
        tl.store(out + i, tl.load(loaded + 1))
        tl.store(out + 8 + i, tl.load(tl.load(table + 1).to(x.dtype) + i))
        narrow = (x + 1 + i).to(tl.pointer_type(tl.uint8))
        tl.store(out + 16 + i, tl.load(narrow))
        odd = x.to(tl.pointer_type(tl.uint8)) + 1
        tl.store(out + 24 + i, tl.load((odd + (4 * i + 3)).to(x.dtype)))

    x, out, i = ramp(32), np.zeros((4, 8), np.int32), np.arange(8)
    device.launch((1,), kernel, (out, np.zeros(8, np.int64), x, flag))
    np.testing.assert_array_equal(out, [(1 if flag else 2) * i + 1, i + 2, i + 1, i + 1])


def test_tiles_of_pointers_change_shape(device):
    @triton.jit
    def kernel(out, x):
        pointers = (x + tl.arange(0, 16)).reshape(4, 4).T
        even, _ = tl.split(pointers.reshape(8, 2))
        tl.store(out[None] + tl.arange(0, 8), tl.load(even) + tl.load(x[None, None]).item())

    out = np.zeros(8, np.int32)
    device.launch((1,), kernel, (out, ramp(16) + 1))
    np.testing.assert_array_equal(out, ramp(16).reshape(4, 4).T.reshape(8, 2)[:, 0] + 2)


@pytest.mark.parametrize("padding", ["zero", "nan"])
def test_block_pointers_check_only_the_axes_named(device, padding):
    @triton.jit
    def kernel(out, x, cols, PADDING: tl.constexpr):
        # The rows past this shape's two are there all the same.
        source = tl.make_block_ptr(x, (2, cols), (cols, 1), (1, -3), (4, 8), (1, 0))
        for step in range(2):
            block = tl.load(source, boundary_check=(1,), padding_option=PADDING)
            to = tl.make_block_ptr(out, (3, 16), (16, 1), (0, 8 * step), (4, 8), (1, 0))
            tl.store(to, block, boundary_check=(0, 1))
            source = tl.advance(source, (0, 8))

    x, out = ramp(50, np.float32).reshape(5, 10), np.ones((4, 16), np.float32)
    device.launch((1,), kernel, (out, x, 10, padding))
    padded = np.pad(x[1:4], ((0, 0), (3, 3)), constant_values=np.nan if padding == "nan" else 0)
    np.testing.assert_array_equal(out, [*padded, np.ones(16)])


def test_descriptors(device):
    @triton.jit
    def kernel(out, x, rows, cols):
        source = tl.make_tensor_descriptor(x, [rows, cols], [cols, 1], [4, 16])
        to = tl.make_tensor_descriptor(out, [4, 16], [16, 1], source.block_shape)
        for step in range(2):
            to.atomic_add([0, 0], source.load([source.shape[0] - 3, 8]))
            to = tl.make_tensor_descriptor(out + 64 * (step + 1), [4, 16], [16, 1], [4, 16])
        one_row = tl.make_tensor_descriptor(x, [rows, cols], [cols, 1], [1, 16])
        to.store([0, 0], one_row.gather(tl.arange(0, 4) * 2, 4))

    x, out = ramp(80).reshape(5, 16), np.ones((3, 4, 16), np.int32)
    device.launch((1,), kernel, (out, x, 5, 16))
    padded = np.pad(x, ((0, 4), (0, 16)))
    np.testing.assert_array_equal(out, [padded[2:6, 8:24] + 1] * 2 + [padded[:8:2, 4:20]])


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("name", ["min", "max", "add"])
def test_atomics(device, name, dtype):
    @triton.jit
    def kernel(out, x, ATOMIC: tl.constexpr):
        i = tl.arange(0, 16)
        ATOMIC(out + i, tl.load(x + 16 * tl.program_id(0) + i), i != 3, sem="relaxed")

    x = np.random.default_rng(0).integers(-9, 9, (6, 16)).astype(dtype)
    out, expected = x[5].copy(), getattr(np, name.replace("add", "sum"))(x, 0)
    expected[3] = out[3]
    device.launch((5,), kernel, (out, x, getattr(tl, f"atomic_{name}")))
    np.testing.assert_array_equal(out, expected)


def test_a_lock_and_a_flag(device):
    @triton.jit
    def kernel(data, lock, count):
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        pointers = data + tl.arange(0, 128)
        tl.store(pointers, tl.load(pointers) + 1)
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)
        tl.atomic_add(count, 1)
        while tl.load(count, volatile=True) < tl.num_programs(0):
            pass

    data, lock, count = np.zeros(128, np.float32), np.zeros(1, np.int32), np.zeros(1, np.int32)
    device.launch((4,), kernel, (data, lock, count))
    assert (data == 4).all() and lock[0] == 0


def test_a_store_of_more_values_than_pointers_is_refused():
    @triton.jit
    def kernel(out):
        tl.store(out, tl.arange(0, 4))

    with pytest.raises(triton.CompilationError, match=r"stored value has the shape \(4,\)"):
        kernel[(1,)](ramp(4))
