"""Blocks that wait for each other finish, for any grid that a GPU would hold at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct


@ct.function
def await_count(counts, index, wanted):
    while ct.atomic_add(counts, index, 0) < wanted:
        pass


@ct.kernel
def rotate(x, arrived, steps):
    """Each step moves every row up by one, between two barriers across the grid."""
    i, n = ct.bid(0), ct.num_blocks(0)
    for step in range(steps):
        row = ct.load(x, ((i + 1) % n, 0), (1, 64))
        ct.atomic_add(arrived, 0, 1)
        await_count(arrived, 0, (2 * step + 1) * n)
        ct.store(x, (i, 0), row)
        ct.atomic_add(arrived, 0, 1)
        await_count(arrived, 0, (2 * step + 2) * n)


@ct.kernel
def scan(x, out, sums, is_ready, BACKWARDS: ct.Constant[bool]):
    """In one pass: each block waits for the sum of those before it."""
    i = ct.num_blocks(0) - 1 - ct.bid(0) if BACKWARDS else ct.bid(0)
    tile = ct.load(x, i, 64)
    before = 0
    if i > 0:
        await_count(is_ready, i - 1, 1)
        before = ct.load(sums, i - 1, ())
    ct.store(sums, i, before + ct.sum(tile))
    ct.atomic_xchg(is_ready, i, 1)
    ct.store(out, i, before + ct.cumsum(tile, 0))


def check_rotation(launch, blocks):
    x = np.arange(blocks * 64, dtype=np.int32).reshape(blocks, 64)
    expected = np.roll(x, -3, 0)
    launch((blocks,), rotate, (x, np.zeros(1, np.int32), 3))
    assert_array_equal(x, expected)


def check_scan(launch, blocks, backwards):
    x = np.random.default_rng(0).integers(0, 9, blocks * 64, np.int32)
    out, sums, is_ready = np.zeros_like(x), np.zeros(blocks, np.int32), np.zeros(blocks, np.int32)
    launch((blocks,), scan, (x, out, sums, is_ready, backwards))
    assert_array_equal(out, np.cumsum(x))


def launch_here(grid, kernel, args):
    ct.launch(None, grid, kernel, args)


@pytest.mark.parametrize("blocks", [1, 2, 37])
def test_blocks_meet_at_a_barrier(device, blocks):
    check_rotation(device.launch, blocks)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_block_waits_for_its_neighbour(device, backwards):
    check_scan(device.launch, 50, backwards)


def test_the_first_block_of_a_product_gathers_the_sums_of_the_others(device):
    @ct.kernel
    def stream_k(a, b, partial, arrived, out, steps):
        i, n = ct.bid(0), ct.num_blocks(0)
        sums = ct.zeros((64, 64), ct.float32)
        for k in range(i * steps, (i + 1) * steps):
            sums = ct.mma(ct.load(a, (0, k), (64, 32)), ct.load(b, (k, 0), (32, 64)), sums)
        if i > 0:
            ct.store(partial, (i, 0), sums)
            ct.atomic_xchg(arrived, i, 1)
        else:
            for other in range(1, n):
                await_count(arrived, other, 1)
                sums += ct.load(partial, (other, 0), (64, 64))
            ct.store(out, (0, 0), sums)

    a = np.random.default_rng(0).integers(-3, 4, (64, 6 * 3 * 32)).astype(np.float16)
    partial, out = np.zeros((6 * 64, 64), np.float32), np.zeros((64, 64), np.float32)
    device.launch((6,), stream_k, (a, a.T.copy(), partial, np.zeros(6, np.int32), out, 3))
    assert_array_equal(out, a.astype(np.float32) @ a.T.astype(np.float32))


@ct.kernel
def relay(flags, ORDER: ct.Constant, SCOPE: ct.Constant):
    """Each block waits for the next with loads, and not with atomics."""
    i = ct.bid(0)
    while ct.load(flags, i + 1, (), memory_order=ORDER, memory_scope=SCOPE) == 0:
        pass
    ct.atomic_xchg(flags, i, 1)


def test_a_block_may_wait_with_loads_that_acquire(device):
    flags = np.array([0] * 9 + [1], np.int32)
    device.launch((9,), relay, (flags, ct.MemoryOrder.ACQUIRE, ct.MemoryScope.DEVICE))
    assert flags.all()


def test_waiting_with_plain_loads_is_a_race_and_no_hang():
    args = np.array([0] * 9 + [1], np.int32), ct.MemoryOrder.WEAK, ct.MemoryScope.NONE
    with ct.simulate("sm_80"), pytest.raises(ct.TileSimulationError, match="race"):
        launch_here((9,), relay, args)
    launch_here((9,), relay, args)
    assert args[0].all()


def test_the_cpu_holds_as_many_blocks_as_any_gpu():
    check_rotation(launch_here, 9728)
    check_scan(launch_here, 9728, backwards=True)


@pytest.mark.parametrize(("target", "blocks"), [("cpu", 100_000), ("sm_80", 1000)])
def test_blocks_that_wait_for_earlier_ones_may_be_any_number(target, blocks):
    with ct.simulate(target, sanitize=False):
        check_scan(launch_here, blocks, backwards=False)


@pytest.mark.parametrize("target", ["cpu", "sm_90"])
def test_the_sanitizer_follows_blocks_that_wait(target):
    @ct.kernel
    def late_mistake(x, arrived):
        ct.atomic_add(arrived, 0, 1)
        await_count(arrived, 0, ct.num_blocks(0))
        ct.scatter(x, ct.bid(0), 1, check_bounds=False)

    with ct.simulate(target):
        check_rotation(launch_here, 5)
        check_scan(launch_here, 5, backwards=True)
        with pytest.raises(ct.TileSimulationError, match=r"reaches x\[4\]"):
            launch_here((5,), late_mistake, (np.zeros(4, np.int32), np.zeros(1, np.int32)))


def test_a_block_that_fails_ends_those_that_wait_for_it():
    @ct.kernel
    def never_arrives(arrived):
        ct.assert_(ct.bid(0) != 7, "no seven")
        ct.atomic_add(arrived, 0, 1)
        await_count(arrived, 0, ct.num_blocks(0))

    with pytest.raises(ct.TileDeviceError, match="no seven"):
        launch_here((20,), never_arrives, (np.zeros(1, np.int32),))
