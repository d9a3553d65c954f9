"""Loads that run ahead of their loop: what they may depend on, and what they must not read."""

import numpy as np
import pytest

import tilec as ct
from pipelines import ZERO, Int, assert_copied, integers, launch, nans, product, remarks

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

A, B = integers(128, 256), integers(256, 128)


def left(a, k, row=0):
    return ct.load(a, (row, k), (64, 32), padding_mode=ZERO)


def right(b, k, column=0):
    return ct.load(b, (k, column), (32, 64), padding_mode=ZERO)


def zeros():
    return ct.zeros((64, 64), ct.float32)


def term(i, j=None, row=0, column=0):
    """The product of `left(A, i, row)` and `right(B, j, column)`."""
    j = i if j is None else j
    a = A[64 * row : 64 * row + 64, 32 * i : 32 * i + 32]
    return product(a, B[32 * j : 32 * j + 32, 64 * column : 64 * column + 64])


def total(terms):
    return sum(terms, np.zeros((64, 64), np.float32))


def check(device, kernel, expected, *args):
    out = nans(64, 64)
    counters = launch(device, kernel, A, B, out, *args)
    np.testing.assert_array_equal(out, expected)
    return counters


@ct.kernel
def counted_while(a, b, out, k, n):
    acc = zeros()
    while k < n:
        acc = ct.mma(left(a, k), right(b, k), acc)
        k += 2
    ct.store(out, (0, 0), acc + k)


def test_a_while_loop_that_counts(device):
    for first, n in [(5, 2), (3, 3), (0, 1), (1, 7), (0, 8)]:
        trips = range(first, n, 2)
        expected = total(map(term, trips)) + first + 2 * len(trips)
        counters = check(device, counted_while, expected, first, n)
    assert_copied(device, counters)


@ct.kernel
def wrapping_while(a, b, out, first):
    acc, k = zeros(), ct.int8(first)
    while k < 126:
        acc = ct.mma(left(a, 0), right(b, 0), acc)
        k += 37
    ct.store(out, (0, 0), acc)


def test_a_counter_that_wraps_goes_on(device):
    trips = next(n for n in range(256) if 37 * n % 256 in (126, 127))
    check(device, wrapping_while, trips * term(0), 0)


@ct.kernel
def conditional(a, b, out, chosen, n):
    acc = zeros()
    for k in range(n):
        acc = ct.mma(left(a, k), right(b, k), acc) if chosen >> k & 1 else acc * 2
    ct.store(out, (0, 0), acc)


def test_loads_under_a_condition(device):
    for chosen in (0, 0b1, 0b1000000, 0b1011010):
        expected = total([])
        for k in range(7):
            expected = expected + term(k) if chosen >> k & 1 else expected * 2
        counters = check(device, conditional, expected, chosen, 7)
    assert_copied(device, counters)


@ct.kernel
def branch_gives_tile_and_index(a, b, out, n):
    acc = zeros()
    for k in range(n):
        if k % 3 == 0:
            j = k // 2
            tile = left(a, j)
        else:
            j = 7 - k
            tile = left(a, j, 1)
        acc = ct.mma(tile, right(b, j), acc)
    ct.store(out, (0, 0), acc)


def test_a_branch_gives_one_operand_and_the_place_of_the_other(device):
    terms = [term(k // 2) if k % 3 == 0 else term(7 - k, row=1) for k in range(7)]
    check(device, branch_gives_tile_and_index, total(terms), 7)


@ct.kernel
def linked(a, b, out, links, n):
    acc, k = zeros(), 0
    for _ in range(n):
        acc = ct.mma(left(a, k), right(b, k), acc)
        k = ct.load(links, (k,), ()).item()
    ct.store(out, (0, 0), acc + k)


def test_a_linked_list_of_tiles(device):
    links = np.array([3, 7, 0, 6, 2, 4, 1, 5], np.int32)
    order = [0, 3, 6, 1, 7, 5, 4, 2]
    for n in (0, 1, 2, 7):
        counters = check(device, linked, total(map(term, order[:n])) + order[n], links, n)
    assert_copied(device, counters)


@ct.kernel
def previous_tile(a, b, out, n):
    acc, before = zeros(), ct.zeros((64, 32), ct.float16)
    for k in range(n):
        now = left(a, k)
        acc = ct.mma(before, right(b, k), ct.mma(now, right(b, k), acc))
        before = now
    ct.store(out, (0, 0), acc + ct.sum(before, axis=1, keepdims=True))


def test_a_loaded_tile_is_used_again_in_the_next_iteration(device):
    expected = total(map(term, range(6))) + total(term(k - 1, k) for k in range(1, 6))
    expected += A[:64, 160:192].sum(axis=1, keepdims=True)
    assert_copied(device, check(device, previous_tile, expected, 6))


@ct.kernel
def unpacks(a, b, out, packed, n):
    acc, shifts = zeros(), 4 * ct.arange(2, dtype=ct.int8)[None, :, None]
    for k in range(n):
        nibbles = ct.load(packed, (k, 0), (16, 64))[:, None, :] >> shifts & 15
        weights = nibbles.reshape((32, 64)).astype(ct.float16)
        acc = ct.mma(left(a, k, 1), weights, ct.mma(left(a, k), weights, acc))
    ct.store(out, (0, 0), acc)


def test_two_products_share_an_unpacked_operand(device):
    packed = np.random.default_rng(0).integers(-128, 128, (96, 64), np.int8)
    weights = np.stack([packed & 15, packed >> 4 & 15], axis=1).reshape(192, 64)
    expected = product(A[:64, :192] + A[64:, :192], weights)
    counters = check(device, unpacks, expected, packed, 6)
    assert not device.simulated or counters.global_loads_1 == 0


@ct.kernel
def gathers_from_slices(a, b, out, first, n):
    acc = zeros()
    r, c = ct.arange(32, dtype=ct.int32)[:, None], ct.arange(64, dtype=ct.int32)[None, :]
    for k in range(first, n):
        acc = ct.mma(left(a, k), ct.gather(b.slice(0, k * 32, k * 32 + 32), (r, c)), acc)
    ct.store(out, (0, 0), acc)


@ct.kernel
def loads_from_slices(a, b, out, first, n):
    acc = zeros()
    for k in range(first, n):
        acc = ct.mma(left(a, k), right(b.slice(0, k * 32, k * 32 + 32), 0) * 1, acc)
    ct.store(out, (0, 0), acc)


@ct.kernel
def unchecked(a, b, out, first, n):
    acc = zeros()
    r, c = ct.arange(32, dtype=ct.int32)[:, None], ct.arange(64, dtype=ct.int32)[None, :]
    for k in range(first, n):
        tile = ct.gather(b, (k * 32 + (r ^ 1 ^ (n // 9 + 1)), c), check_bounds=False)
        acc = ct.mma(left(a, k), tile, acc)
    ct.store(out, (0, 0), acc)


@on("kernel", [gathers_from_slices, loads_from_slices, unchecked], ids=lambda k: k.__name__)
def test_nothing_is_read_for_an_iteration_that_does_not_run(device, kernel):
    """The simulator faults on any read outside the arrays."""
    for first in (8, 7, 0):
        counters = check(device, kernel, total(map(term, range(first, 8))), first, 8)
    if device.name == "sm_80":
        assert_copied(device, counters)


@ct.kernel
def writes_its_next_operand(a, b, out, n):
    acc = zeros()
    for k in range(n):
        tile = left(a, k)
        acc = ct.mma(tile, right(b, k), acc)
        ct.store(a, (0, k + 1), -tile)
    ct.store(out, (0, 0), acc)


def test_a_load_stays_behind_a_store_to_its_array(device):
    args = A.copy(), B, nans(64, 64), 5
    launch(device, writes_its_next_operand, *args)
    np.testing.assert_array_equal(args[2], total((-1) ** k * term(0, k) for k in range(5)))
    if device.simulated:
        assert "the loop may write a" in remarks(writes_its_next_operand, args, device.name)


@ct.kernel
def persistent(a, b, out, depths, tiles, TMA: Int):
    for t in range(ct.bid(0), tiles, ct.num_blocks(0)):
        acc = ct.full((64, 64), 1, ct.float32)
        for k in range(ct.load(depths, (t,), ()).item()):
            x = ct.load(a, (t % 2, k), (64, 32), allow_tma=bool(TMA))
            acc = ct.mma(x, ct.load(b, (k, t // 3), (32, 64), allow_tma=bool(TMA)), acc)
        ct.store(out, (t, 0), acc)


@on("tma", [0, 1])
def test_a_persistent_loop(device, tma):
    depths = np.array([5, 0, 0, 1, 8, 2], np.int32)
    for blocks, tiles in [(2, 0), (3, 2), (3, 4), (2, 6)]:
        out = nans(6, 64, 64)
        args = A, B, out.reshape(-1, 64), depths, tiles, tma
        counters = launch(device, persistent, *args, grid=(blocks,))
        for t in range(tiles):
            terms = [term(k, k, t % 2, t // 3) for k in range(depths[t])]
            np.testing.assert_array_equal(out[t], 1 + total(terms))
        assert np.isnan(out[tiles:]).all()
    assert_copied(device, counters, tma)
    if device.simulated:
        assert "next operands" not in remarks(persistent, args, device.name)


@ct.kernel
def two_inner_loops(a, b, out, n):
    acc, start = zeros(), 0
    for t in range(n):
        for k in range(start, start + t):
            acc = ct.mma(left(a, k), right(b, k), acc)
        acc = ct.mma(left(a, t, 1), right(b, t, 1), acc)
        for k in range(3 - t):
            acc = ct.mma(left(a, k, 1), right(b, t), acc)
        start += t
    ct.store(out, (0, 0), acc)


def test_pipelines_within_a_pipeline(device):
    terms = [term(k) for k in range(6)] + [term(t, t, 1, 1) for t in range(4)]
    terms += [term(k, t, 1) for t in range(4) for k in range(3 - t)]
    assert_copied(device, check(device, two_inner_loops, total(terms), 4))


@ct.kernel
def chain(a, b, out, n, LATENCY: Int, TMA: Int):
    q, acc = left(a, 0), zeros()
    for k in range(n):
        keys = ct.load(b, (k, 0), (32, 64), latency=LATENCY, allow_tma=bool(TMA))
        weights = ct.mma(q, keys, zeros()) % 3
        values = ct.load(a, (1, k), (64, 64), latency=LATENCY, allow_tma=bool(TMA))
        acc = ct.mma(weights.astype(ct.float16), values, -acc)
    ct.store(out, (0, 0), acc)


@on("latency, tma", [(1, 0), (1, 1), (10, 0), (10, 1)])
def test_a_chain_with_few_and_many_stages(device, latency, tma):
    expected = total([])
    for n in range(5):
        counters = check(device, chain, expected, n, latency, tma)
        if n < 4:
            expected = product(term(0, n) % 3, A[64:, 64 * n : 64 * n + 64]) - expected
    assert_copied(device, counters, tma)


@ct.kernel
def deep_tiles(a, b, out, n, K: Int):
    """A loop that only added products could be split along k, into more stages."""
    x = y = ct.zeros((64, 32), ct.float32)
    for k in range(n):
        x = ct.mma(ct.load(a, (0, k), (64, K)), ct.load(b, (k, 0), (K, 32)), x)
        y = ct.mma(ct.load(a, (1, k), (64, K)), ct.load(b, (k, 1), (K, 32)), -y)
    ct.store(out, (0, 0), x - y)


@pytest.mark.parametrize("target, depth", [("sm_86", 256), ("sm_90", 512)])
def test_stages_that_fit_only_once(target, depth):
    a, b = integers(128, 3 * depth), integers(3 * depth, 64)
    for n in (0, 1, 3):
        out = nans(64, 32)
        with ct.simulate(target) as counters:
            ct.launch(None, (1,), deep_tiles, (a, b, out, n, depth))
        x = y = np.zeros((64, 32))
        for part in map(slice, range(0, n * depth, depth), range(depth, 4 * depth, depth)):
            x, y = x + product(a[:64, part], b[part, :32]), product(a[64:, part], b[part, 32:]) - y
        np.testing.assert_array_equal(out, x - y)
    assert counters.async_copies + counters.tensor_copies > 0
    compiled = ct.compile(deep_tiles, (a, b, out, n, depth), target)
    assert compiled.shared_bytes < 2 * (a[:, :depth].nbytes + b[:depth].nbytes)


def reset(k, x, y, first, second):
    if k == 2:
        y, x = x, x * 0
    return first(x), y


def state(k, x, y, first, second):
    y = first(y)
    return second(y), y


def cross(k, x, y, first, second):
    return first(y), second(x)


def swap(k, x, y, first, second):
    return y, first(x)


@on("step", [reset, state, cross, swap], ids=lambda step: step.__name__)
def test_no_accumulator_is_copied_in_flight(device, step):
    @ct.kernel
    def accumulate(a, b, out, n):
        x = y = zeros()
        for k in range(n):
            x, y = step(
                k,
                x,
                y,
                lambda acc: ct.mma(left(a, k), right(b, k), acc),  # noqa: B023
                lambda acc: ct.mma(left(a, k, 1), right(b, k, 1), acc),  # noqa: B023
            )
        ct.store(out, (0, 0), x + 3 * y)

    x = y = total([])
    for n in range(5):
        counters = check(device, accumulate, x + 3 * y, n)
        x, y = step(n, x, y, term(n).__add__, term(n, n, 1, 1).__add__)
    assert_copied(device, counters)


def test_a_left_operand_in_flight_is_partly_constant(device):
    @ct.kernel
    def chained(a, b, out, n):
        acc, rows = ct.zeros((64, 64), ct.float32), ct.load(a, (0, 0), (64, 64))
        for k in range(n):
            columns = ct.load(b, (k, 0), (64, 64))
            scores = ct.mma(rows, columns, ct.zeros((64, 64), ct.float32)).astype(ct.float16)
            mixed = ct.where(ct.arange(64, dtype=ct.int32)[None, :] < 32, scores, 1)
            acc = ct.mma(mixed, columns, acc)
        ct.store(out, (0, 0), acc)

    out, parts = nans(64, 64), np.split(B[:, :64], 4)
    launch(device, chained, A, B, out, 4)
    mixed = [np.where(np.arange(64) < 32, product(A[:64, :64], part), 1) for part in parts]
    np.testing.assert_array_equal(out, sum(map(product, mixed, parts)))
