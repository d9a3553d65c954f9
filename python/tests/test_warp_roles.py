"""Warps that have separate roles, clusters of blocks, and launches that start early."""

import numpy as np
import pytest

import launches
import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from corpus import reference
from pipelines import ZERO, Int, assert_copied, integers, launch, nans, product, remarks

pytestmark = pytest.mark.products

on = pytest.mark.parametrize

HINTS = [{"warp_roles": True}, {"num_ctas": 2}, {"num_ctas": 4}]
A, B = integers(300, 456), integers(456, 264)


def matmul(tiles=(256, 128, 64), a=A, **hints):
    grid, kernel, args = launches.matmul(a, B, nans(len(a), 264), *tiles)
    return grid, kernel.replace_hints(**hints), args


def attention(rows, **hints):
    q, k, v = (np.random.default_rng(i).normal(size=(2, 384, 64)).astype("f2") for i in range(3))
    grid, kernel, args = launches.attention(q, k, v, 0.125, np.zeros_like(q), rows, 64)
    return grid, kernel.replace_hints(**hints), args


def code(target, grid, kernel, args):
    return ct.compile(kernel, args, target).asm


@on("hints", HINTS, ids=str)
def test_a_matmul_is_exact(device, hints):
    grid, kernel, args = matmul(**hints)
    device.launch(grid, kernel, args)
    np.testing.assert_array_equal(args[2], product(A, B))


@on("hints", [*HINTS[:2], {"warp_roles": True, "num_worker_warps": 8}], ids=str)
def test_attention(device, hints):
    grid, kernel, args = attention(128, **hints)
    device.launch(grid, kernel, args)
    np.testing.assert_allclose(args[3], reference.attend(*args[:3], 0.125), atol=2e-3)


@on("tiles", [(64, 128, 64), (128, 256, 64)], ids=str)
def test_a_product_may_need_more_registers_than_its_threads_start_with(device, tiles):
    """A load without TMA takes a third role, which leaves each thread fewer."""

    @ct.kernel(warp_roles=True)
    def without_tma(a, b, out, M: Int, N: Int, K: Int):
        acc = ct.zeros((M, N), ct.float32)
        for k in range(ct.cdiv(a.shape[1], K)):
            left = ct.load(a, (0, k), (M, K), padding_mode=ZERO, allow_tma=False)
            acc = ct.mma(left, ct.load(b, (k, 0), (K, N), padding_mode=ZERO), acc)
        ct.store(out, (0, 0), acc)

    out = nans(*tiles[:2])
    launch(device, without_tma, A, B, out, *tiles)
    np.testing.assert_array_equal(out, product(A, B)[: tiles[0], : tiles[1]])


@on("target", ["sm_100", "sm_103", "sm_110"])
def test_products_are_in_tensor_memory(target):
    grid, kernel, args = matmul()
    ptx = code(target, grid, kernel, args)
    assert f".target {target}a" in ptx and "tcgen05.mma" in ptx and "mma.sync" not in ptx
    with ct.simulate(target) as counters:
        ct.launch(None, grid, kernel, args)
    np.testing.assert_array_equal(args[2], product(A, B))
    assert counters.tensor_copies > 0 and counters.async_copies == 0


@on("target", ["sm_120", "sm_121"])
def test_a_ring_fits_the_small_chips(target):
    grid, kernel, args = matmul((128, 256, 64))
    assert 64 * 1024 < ct.compile(kernel, args, target).shared_bytes <= 99 * 1024
    with ct.simulate(target) as counters:
        ct.launch(None, grid, kernel, args)
    np.testing.assert_array_equal(args[2], product(A, B))
    assert counters.tensor_copies > 0 and counters.async_copies == 0


def test_hopper_has_roles_only_if_asked():
    assert "setmaxnreg" not in code("sm_90", *attention(128, num_worker_warps=8))
    ptx = code("sm_90", *attention(128, num_worker_warps=8, warp_roles=True))
    assert "setmaxnreg.inc" in ptx and "bar.arrive" in ptx


def test_a_cluster_shares_its_loads():
    a, b, out = integers(256, 256), integers(256, 128), nans(256, 128)

    def count_sectors(rows, blocks):
        grid, kernel, args = launches.matmul(a, b, out, rows, 128, 64)
        with ct.simulate("sm_90") as counters:
            ct.launch(None, grid, kernel.replace_hints(num_ctas=blocks), args)
        return counters.sectors

    assert "multicast::cluster" in code("sm_90", *matmul(num_ctas=2))
    # Each of four blocks has 64 rows either way, but in a cluster they read `b` once.
    assert count_sectors(64, 1) - count_sectors(256, 4) >= 3 * b.nbytes // 32


def test_a_pair_of_blocks_multiplies_as_one():
    compiled = ct.compile(*matmul(num_ctas=2)[1:], "sm_100")
    assert compiled.cluster_size == 2 and "tcgen05.mma.cta_group::2" in compiled.asm


def test_the_report_of_a_kernel_with_roles():
    assert "tcgen05.mma" in ct.compile(*matmul(num_ctas=2)[1:], "sm_100").report


def test_a_bundle_keeps_a_winners_cluster(tmp_path):
    grid, kernel, args = matmul()
    tuned = ct.autotune([{"num_ctas": 2, "warp_roles": True}])(kernel)
    with ct.bundle.record() as recording, ct.simulate("sm_90"):
        ct.launch(None, grid, tuned, args)
    recording.write(tmp_path / "app.tilepack", targets=["sm_90"])
    args[2].fill(np.nan)
    with ct.simulate("sm_90"):
        ct.launch(None, grid, ct.bundle.load(tmp_path / "app.tilepack")["matmul"], args)
    np.testing.assert_array_equal(args[2], product(A, B))


@on("chip", ["sm_103", "sm_120"])
def test_a_bundle_passes_over_code_for_another_chip(chip, tmp_path):
    grid, kernel, args = matmul((128, 128, 64))
    with ct.bundle.record() as recording:
        ct.launch(None, grid, kernel, args)
    args[2].fill(np.nan)
    recording.write(tmp_path / "one.tilepack", targets=["sm_100"])
    recording.write(tmp_path / "two.tilepack", targets=["sm_100", "sm_80"])
    with ct.simulate(chip):
        with pytest.raises(Exception, match=f"compile it for {chip}"):
            ct.launch(None, grid, ct.bundle.load(tmp_path / "one.tilepack")["matmul"], args)
        ct.launch(None, grid, ct.bundle.load(tmp_path / "two.tilepack")["matmul"], args)
    np.testing.assert_array_equal(args[2], product(A, B))


def test_a_cluster_that_has_nothing_to_share_says_so():
    _, kernel, args = matmul((64, 64, 64), num_ctas=2)
    assert "The hint num_ctas=2 gave way to 1" in remarks(kernel, args, "sm_90")


def test_the_tuner_tries_both_schemes():
    grid, kernel, args = matmul((128, 128, 64), a=A[:128])
    tuned = ct.autotune([{"warp_roles": False}, {"warp_roles": True}, {"num_ctas": 2}])(kernel)
    with ct.simulate("sm_90"):
        ct.launch(None, grid, tuned, args)
    [result] = tuned.results.values()
    assert len(result.successes) == 3
    np.testing.assert_array_equal(args[2], product(A[:128], B))


def multiply_rows(a, b, i, steps, gathers=False):
    acc = ct.zeros((128, 128), ct.float32)
    for k in range(steps):
        if gathers:
            rows = (i * 128 + ct.arange(128, dtype=ct.int32)) ^ 1
            left = ct.gather(a, (rows[:, None], k * 64 + ct.arange(64, dtype=ct.int32)[None, :]))
        else:
            left = ct.load(a, (i, k), (128, 64), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (64, 128), padding_mode=ZERO), acc)
    return acc


@ct.kernel
def takes_tickets(a, b, counter, out, ORDER: ct.Constant, GATHERS: ct.Constant[bool]):
    """No other role can repeat an atomic, so each is told the result."""
    i = ct.atomic_add(counter, 0, 1, memory_order=ORDER)
    while i < ct.cdiv(out.shape[0], 128):
        ct.store(out, (i, 0), multiply_rows(a, b, i, ct.cdiv(a.shape[1], 64), GATHERS))
        i = ct.atomic_add(counter, 0, 1, memory_order=ORDER)


@on("hints", HINTS[:2], ids=str)
@on(("order", "gathers"), [("RELAXED", False), ("RELAXED", True), ("ACQ_REL", False)])
def test_every_role_sees_one_ticket(device, hints, order, gathers):
    counter, out = np.zeros(1, np.int32), nans(300, 128)
    args = A, B, counter, out, ct.MemoryOrder[order], gathers
    counters = launch(device, takes_tickets.replace_hints(**hints), *args, grid=(2,))
    np.testing.assert_array_equal(out, product(A, B)[np.arange(300) ^ gathers, :128])
    assert counter[0] == 5
    if order == "RELAXED" and not gathers:
        assert_copied(device, counters)


@ct.kernel
def steered_by_results(a, b, state, out):
    """How far the next loop runs follows from a product, and its rows from a store."""
    steps = 2
    for turn in range(3):
        acc = multiply_rows(a, b, ct.load(state, (turn,), ()), steps)
        ct.store(out, (turn, 0), acc)
        ct.store(state, (turn + 1,), steps % 2)
        steps = ct.max(acc).astype(ct.int32) % 4


@on("hints", HINTS[:2], ids=str)
def test_the_consumers_steer_the_other_roles(device, hints):
    out, steps, row = nans(3 * 128, 128), 2, 1
    launch(device, steered_by_results.replace_hints(**hints), A, B, np.ones(4, np.int32), out)
    for part in np.split(out, 3):
        expected = product(A[128 * row :][:128, : 64 * steps], B[: 64 * steps, :128])
        np.testing.assert_array_equal(part, expected)
        row, steps = steps % 2, int(expected.max()) % 4


@on("depth", [0, 64, 1024])
@on("tile_depth", [64, 256])
def test_sums_start_from_zero_however_often_the_loop_runs(device, depth, tile_depth):
    a, b, out = integers(128, 1024)[:, :depth], integers(1024, 64)[:depth], nans(128, 64)
    device.launch(*launches.matmul(a, b, out, 128, 64, tile_depth))
    np.testing.assert_array_equal(out, product(a, b))


@ct.kernel
def dependent(a, b, out, K: Int):
    ct.grid_dependency_control_wait()
    acc = ct.zeros((128, 128), ct.float32)
    for k in range(ct.cdiv(a.shape[1], K)):
        left = ct.load(a, (0, k), (128, K), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (K, 128), padding_mode=ZERO), acc)
    ct.grid_dependency_control_launch_dependents()
    ct.store(out, (0, 0), acc)


def test_a_kernel_that_waits_for_the_last_launch(device):
    out = nans(128, 128)
    launch(device, dependent, A, B, out, 64)
    np.testing.assert_array_equal(out, product(A, B)[:128, :128])


@on("target", ["sm_90", "sm_100", "sm_120"])
def test_no_load_comes_before_the_wait(target):
    args = A, B, nans(128, 128), 64
    ptx = code(target, None, dependent, args)
    assert ptx.index("griddepcontrol.wait") < ptx.index("cp.async.bulk.tensor")
    assert "griddepcontrol.launch_dependents" in ptx
    with ct.simulate(target):
        ct.launch(None, (1,), dependent, args, programmatic_dependent_launch=True)
    np.testing.assert_array_equal(args[2], product(A, B)[:128, :128])


@triton.jit
def specialized(a, b, out, depth, ROLES: tl.constexpr):
    tl.extra.cuda.gdc_wait()
    i, k = tl.arange(0, 128), tl.arange(0, 64)
    acc = tl.zeros((128, 128), tl.float32)
    for start in tl.range(0, depth, 64, warp_specialize=ROLES):
        left = tl.load(a + i[:, None] * depth + (start + k)[None, :])
        acc = tl.dot(left, tl.load(b + (start + k)[:, None] * 128 + i[None, :]), acc)
    tl.store(out + i[:, None] * 128 + i[None, :], acc)


@on("roles", [False, True])
def test_tritons_spellings(roles):
    a, b, out = integers(128, 256), integers(256, 128), nans(128, 128)
    with ct.simulate("sm_90"):
        compiled = specialized[(1,)](a, b, out, 256, roles, num_warps=8, launch_pdl=True)
    np.testing.assert_array_equal(out, product(a, b))
    assert ("setmaxnreg" in compiled.asm["ptx"]) == roles
    assert "griddepcontrol.wait" in compiled.asm["ptx"]
