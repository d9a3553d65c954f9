"""Atomics, and the order that they give to other accesses."""

import re

import ml_dtypes
import numpy as np
import pytest

import tilec as ct

Const = ct.Constant
Order, Scope = ct.MemoryOrder, ct.MemoryScope

UPDATES = [
    (ct.atomic_add, np.add, [np.int32, np.uint64, np.float32, np.float64]),
    (ct.atomic_add, np.add, [np.float16, ml_dtypes.bfloat16]),
    (ct.atomic_xchg, lambda _, new: new, [np.int32, np.float64]),
    (ct.atomic_min, np.minimum, [np.int32, np.uint64]),
    (ct.atomic_max, np.maximum, [np.uint32, np.int64]),
    (ct.atomic_and, np.bitwise_and, [np.int32]),
    (ct.atomic_or, np.bitwise_or, [np.uint64]),
    (ct.atomic_xor, np.bitwise_xor, [np.int64]),
]


@pytest.mark.parametrize(
    ("atomic", "reference", "dtype"),
    [
        pytest.param(atomic, reference, dtype, id=f"{atomic.__name__}-{dtype.__name__}")
        for atomic, reference, dtypes in UPDATES
        for dtype in dtypes
    ],
)
def test_an_update_returns_the_old_value(device, atomic, reference, dtype):
    @ct.kernel
    def apply(x, y):
        ct.store(y, 0, atomic(x, ct.arange(16, dtype=ct.int32), ct.load(y, 0, 16)))

    random = np.random.default_rng(0)
    x, y = (random.integers(-99, 99, n).astype(dtype) for n in (13, 16))
    updated, returned = reference(x, y[:13]).copy(), np.concatenate((x, y[13:]))
    device.launch((1,), apply, (x, y))
    assert (x.tolist(), y.tolist()) == (updated.tolist(), returned.tolist())


@pytest.mark.parametrize("size", [1, 8, 1024])
def test_every_element_draws_a_ticket_of_its_own(device, size):
    @ct.kernel
    def draw(counter, tickets, size: Const[int]):
        ct.store(tickets, ct.bid(0), ct.atomic_add(counter, ct.zeros(size, ct.int32), 1))

    counter, tickets = np.zeros(1, np.int32), np.zeros(8 * size, np.int32)
    device.launch((8,), draw, (counter, tickets, size))
    assert (counter[0], sorted(tickets)) == (8 * size, list(range(8 * size)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_no_addition_is_lost(device, dtype):
    @ct.kernel
    def histogram(values, counts):
        ct.atomic_add(counts, ct.load(values, ct.bid(0), 64), 1, memory_order=Order.RELAXED)

    values = np.random.default_rng(0).integers(0, 15, 2048)
    counts = np.zeros(15, dtype)
    device.launch((32,), histogram, (values, counts))
    np.testing.assert_array_equal(counts.astype(int), np.bincount(values))


def test_compare_and_swap_compares_bits(device):
    @ct.kernel
    def swap(x, expected):
        i = ct.arange(8, dtype=ct.int32)
        old = x.get_raw_memory().atomic_cas_offset(i, ct.load(expected, 0, 8), 9, mask=i < 5)
        ct.store(expected, 0, old)

    x = np.array([1, 2, np.nan, 0.0, 5], np.float32)
    expected = np.array([1, 3, np.nan, -0.0, 5, 6, 7, 8], np.float32)
    device.launch((1,), swap, (x, expected))
    np.testing.assert_array_equal(x, [9, 2, 9, 0, 9])
    np.testing.assert_array_equal(expected, [1, 2, np.nan, 0, 5, 6, 7, 8])


@ct.kernel
def add_under_lock(lock, total):
    while ct.atomic_cas(lock, 0, 0, 1, memory_order=Order.ACQUIRE) == 1:
        pass
    seen = ct.load(total, 0, 512)
    ct.store(total, 0, seen + 1)
    ct.atomic_xchg(lock, 0, 0, memory_order=Order.RELEASE)


def test_a_lock_keeps_other_blocks_out(device):
    blocks = 8 if device.simulated else 4000
    lock, total = np.zeros(1, np.int32), np.zeros(512, np.int32)
    device.launch((blocks,), add_under_lock, (lock, total))
    assert (lock[0], set(total)) == (0, {blocks})


def test_a_block_meets_between_its_accesses_and_a_lock():
    @ct.kernel
    def guard(lock, x):
        ct.atomic_add(lock, 0, 1, memory_order=Order.ACQUIRE)
        ct.store(x, 0, ct.load(x, 0, 1024) + 1)
        ct.atomic_add(lock, 0, 1, memory_order=Order.RELEASE, memory_scope=Scope.SYS)

    code = ct.compile(guard, "int32[:], int32[::1]@16", "sm_80").asm
    opcodes = ["atom.relaxed.gpu", "fence", "bar.sync", "ld.global.v4", "st.global", "bar.sync"]
    for opcode in [*opcodes, "fence.acq_rel.sys", "atom.relaxed.sys"]:
        code = code[code.index(opcode) + 1 :]
    assert "fence" not in code


def test_the_last_block_sees_what_the_others_stored(device):
    @ct.kernel
    def finish(count, parts, total):
        ct.store(parts, (ct.bid(0), 0), ct.full((1, 128), ct.bid(0), ct.int32))
        if ct.atomic_add(count, (), 1) == ct.num_blocks(0) - 1:
            ct.store(total, 0, ct.sum(ct.load(parts, (0, 0), (32, 128)), 0))

    total = np.zeros(128, np.int32)
    device.launch((32,), finish, (np.zeros((), np.int32), np.zeros((32, 128), np.int32), total))
    assert set(total) == {sum(range(32))}


@pytest.mark.parametrize("dtype", [np.bool_, np.float16, np.int64])
def test_ordered_loads_and_stores_move_whole_tiles(device, dtype):
    @ct.kernel
    def transpose(x, out):
        tile = ct.load(
            x,
            (0, 0),
            (8, 4),
            order="F",
            padding_mode=ct.PaddingMode.ZERO,
            memory_order=Order.ACQUIRE,
            memory_scope=Scope.DEVICE,
        )
        ct.store(out, (0, 0), tile, memory_order=Order.RELEASE, memory_scope=Scope.BLOCK)

    x, out = np.arange(21).reshape(3, 7).astype(dtype), np.ones((7, 4), dtype)
    x.flags.writeable = device.name == "gpu"
    device.launch((1,), transpose, (x, out))
    np.testing.assert_array_equal(out, np.pad(x.T, ((0, 0), (0, 1))))


def test_a_product_is_split_along_k_through_a_view(device):
    @ct.kernel
    def split_k(a, b, c):
        k = ct.bid(0)
        left, right = ct.load(a, (0, k), (32, 16)), ct.load(b, (k, 0), (16, 32))
        product = ct.mma(left, right, ct.zeros((32, 32), ct.float32))
        c.tiled_view((32, 32)).atomic_store_add((0, 0), product)

    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 4, shape).astype(np.float16) for shape in ((30, 64), (64, 27)))
    c = np.zeros((30, 27), np.float32)
    device.launch((4,), split_k, (a, b, c))
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b)


@ct.kernel
def add_rows(x, total):
    row = ct.load(x, (ct.bid(0), 0), (1, 2048)).reshape((2048,))
    ct.atomic_add(total, ct.arange(2048, dtype=ct.int32), row)


@pytest.mark.parametrize(
    "target, dtype, instruction",
    [
        ("gfx942", np.float16, "pk_add_f16"),
        ("gfx942", ml_dtypes.bfloat16, "pk_add_bf16"),
        ("gfx942", np.float32, "add_f32"),
        ("gfx950", np.float64, "add_f64"),
        ("gfx1201", np.float16, "pk_add_f16"),
        # Their native additions do nothing to fine-grained memory.
        ("gfx90a", np.float32, "cmpswap"),
        ("gfx90a", ml_dtypes.bfloat16, "cmpswap"),
        ("gfx1100", np.float16, "cmpswap_b32"),
    ],
)
def test_amd_adds_floats_natively_where_any_memory_allows(target, dtype, instruction):
    values = np.random.default_rng(0).integers(-9, 9, (3, 2000))
    args = values.astype(dtype), np.ones(2000, dtype)
    used = re.findall(r"global_atomic_(\w+)", ct.compile(add_rows, args, target).asm)
    assert set(used) == {instruction}
    with ct.simulate(target):
        ct.launch(None, (3,), add_rows, args)
    np.testing.assert_array_equal(args[1], 1 + values.sum(0))
