"""The quality of the GPU code for the five kernels, on aligned float16 arrays."""

import re
import subprocess

import numpy as np
import pytest

import devices
import launches
import tilec as ct

OBJDUMP = "llvm-objdump-22"

AMD = [target for target in devices.SIMULATED if target.startswith("gfx")]
PRODUCTS = ["matmul", "attention"]
KERNELS = ["add", "softmax", "rms_norm", *PRODUCTS]

on = pytest.mark.parametrize


def aligned(*shape):
    size = int(np.prod(shape))
    memory = np.random.default_rng(0).standard_normal(size + 64).astype(np.float16)
    first = -memory.ctypes.data % 128 // 2
    return memory[first : first + size].reshape(shape)


def launch_of(kernel, depth=320):
    a = aligned
    return {
        "add": launches.add(a(2048), a(2048), a(2048), 1024),
        "softmax": launches.softmax(a(2, 4096), a(2, 4096)),
        "rms_norm": launches.rms_norm(a(2, 4096), a(4096), 1e-5, a(2, 4096)),
        "matmul": launches.matmul(a(128, depth), a(depth, 128), a(128, 128), 128, 128, 64),
        "attention": launches.attention(
            a(1, 128, 64), a(1, depth, 64), a(1, depth, 64), 0.125, a(1, 128, 64), 128, 64
        ),
    }[kernel]


def counted(kernel, target, **sizes):
    with ct.simulate(target) as counters:
        ct.launch(None, *launch_of(kernel, **sizes))
    return counters


def compiled(kernel, target):
    launch = launch_of(kernel)
    return ct.compile(launch.kernel, launch.args, target)


def opcodes(hsaco, folder):
    path = folder / "kernel.hsaco"
    path.write_bytes(hsaco)
    listing = subprocess.check_output([OBJDUMP, "--disassemble", path], text=True)
    return set(re.findall(r"^\t(\S+)", listing, re.MULTILINE))


@on("target", devices.SIMULATED)
@on("kernel", KERNELS)
def test_every_global_load_is_16_bytes(kernel, target):
    counters = counted(kernel, target)
    widths = [width for width in (1, 2, 4, 8, 16) if counters[f"global_loads_{width}"]]
    assert widths == [16] or (not widths and counters.tensor_copies > 0)


@on("target", devices.SIMULATED)
@on("kernel", PRODUCTS)
def test_products_use_tensor_instructions(kernel, target):
    assert counted(kernel, target).tensor_instructions > 0


@on("kernel", PRODUCTS)
def test_main_loops_copy_asynchronously_and_have_no_bank_conflict(kernel):
    counters = counted(kernel, "sm_80")
    assert counters.async_copies > 0
    assert counters.loop_shared_accesses > 0
    assert counters.loop_bank_conflicts == 0


@on("kernel", PRODUCTS)
def test_hoppers_main_loops_leave_shared_memory_to_tma_and_wgmma(kernel):
    counters = counted(kernel, "sm_90")
    assert counters.tensor_copies > 0
    assert counters.async_copies == counters.loop_shared_accesses == 0
    assert counters.barriers == counted(kernel, "sm_90", depth=64).barriers


@ct.kernel
def hinted(a, b, out, LATENCY: ct.Constant[int], TMA: ct.Constant[bool]):
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(a.shape[1] // 64):
        left = ct.load(a, (0, k), (64, 64), latency=LATENCY, allow_tma=TMA)
        acc = ct.mma(left, ct.load(b, (k, 0), (64, 64), latency=LATENCY, allow_tma=TMA), acc)
    ct.store(out, (0, 0), acc.astype(out.dtype))


@on("target, tma", [("sm_80", True), ("sm_90", True), ("sm_90", False)])
@on("latency, occupancy, stages", [(1, 1, 2), (6, 1, 4), (10, 1, 6), (10, 3, None)])
def test_hints_shape_the_ring(target, tma, latency, occupancy, stages):
    a, b, out = aligned(64, 512), aligned(512, 64), aligned(64, 64)
    kernel, args = hinted.replace_hints(occupancy=occupancy), (a, b, out, latency, tma)
    with ct.simulate(target) as counters:
        ct.launch(None, (1,), kernel, args)
    np.testing.assert_allclose(out, a.astype(np.float32) @ b, rtol=1e-3, atol=1e-3)
    assert (counters.tensor_copies > 0) == (target == "sm_90" and tma)
    shared_bytes = ct.compile(kernel, args, target).shared_bytes
    assert shared_bytes // 16384 == (stages or {"sm_80": 3, "sm_90": 4}[target])


@ct.kernel
def paged(a, b, rows, out):
    """A gathered operand, and one of rank 5 that is permuted and reshaped."""
    row = ct.load(rows, (0,), (64,))[:, None]
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(b.shape[1]):
        left = ct.gather(a, (row, (32 * k + ct.arange(32, dtype=ct.int32))[None, :]))
        right = ct.load(b, (0, k, 1, 0, 0), (1, 1, 1, 32, 64), order=(0, 1, 3, 4, 2))
        acc = ct.mma(left, right.reshape((32, 64)), acc)
    ct.store(out, (0, 0), acc.astype(out.dtype))


@on("target", ["sm_80", "sm_90"])
def test_gathers_and_views_are_copied_asynchronously(target):
    a, b, out = aligned(64, 128), aligned(1, 4, 64, 2, 32), aligned(64, 64)
    rows = np.arange(64, dtype=np.int32)[::-1].copy()
    with ct.simulate(target) as counters:
        ct.launch(None, (1,), paged, (a, b, rows, out))
    expected = a[rows].astype(np.float32) @ b[0, :, :, 1].transpose(0, 2, 1).reshape(128, 64)
    np.testing.assert_allclose(out, expected, rtol=1e-3, atol=1e-3)
    assert counters.tensor_instructions > 0
    assert counters.async_copies > 0
    assert (counters.tensor_copies > 0) == (target == "sm_90")
    assert counters.global_loads_2 == 0


@ct.kernel
def divide(out, offset, SHIFT: ct.Constant[bool]):
    i = ct.arange(128, dtype=ct.int32) + offset if SHIFT else ct.arange(128, dtype=ct.int32)
    n = out.shape[0]
    ct.store(out, (ct.bid(0) // n,), i // n + i % n + ct.bid(0) % n)


@on("shift", [False, True])
def test_only_what_may_be_negative_is_divided_with_a_sign(shift):
    ptx = ct.compile(divide, (np.zeros(128, np.int32), 0, shift), "sm_80").asm
    assert bool(re.search(r"(div|rem)\.s32", ptx)) == shift


@ct.kernel
def join_halves(x, out, SECOND: ct.Constant[int]):
    first, second = ct.load(x, (ct.bid(0), 0), (16, 64)), ct.load(x, (ct.bid(0), SECOND), (16, 64))
    ct.store(out, (ct.bid(0), 0), first + second)


def test_tiles_at_constant_numbers_share_an_address():
    ptx = ct.compile(join_halves, (aligned(16, 128), aligned(16, 64), 1), "sm_80").asm
    assert ptx.count("mad.wide.s32") == 2


@ct.kernel
def load_at(x, out, NUMBER: ct.Constant[int]):
    ct.store(out, (0, 0), ct.load(x, (0, NUMBER), (16, 64), padding_mode=ct.PaddingMode.ZERO))


@on("number", [1, 2, -1, 2**25, 2**26, 2**26 + 1, -(2**31)])
def test_a_constant_number_does_not_wrap_into_the_array(device, number):
    x, out = aligned(16, 128), aligned(16, 64)
    device.launch((1,), load_at, (x, out, number))
    np.testing.assert_array_equal(out, x[:, 64:] * (number == 1))


@on("target", devices.SIMULATED)
@on("kernel", KERNELS)
def test_nothing_spills(kernel, target):
    assert counted(kernel, target).local_accesses == 0
    result = compiled(kernel, target)
    if not result.binary.startswith(b"\x7fELF"):
        pytest.skip("only ptxas knows what spills")
    assert result.registers > 0
    assert result.spill_bytes == 0


@on("target", AMD)
@on("kernel", KERNELS)
def test_selected_amd_instructions(kernel, target, tmp_path):
    """The simulator runs LLVM IR, so only this sees what was selected from it."""
    used = opcodes(compiled(kernel, target).binary, tmp_path)
    assert "s_endpgm" in used
    assert "<unknown>" not in used
    loads = {name for name in used if re.match("(global|buffer|flat)_load", name)}
    assert loads == {
        "buffer_load_dwordx4" if kernel in ("add", "softmax", "rms_norm") else "global_load_dwordx4"
    }
    assert any(name.endswith("_dpp") for name in used) == (kernel in ("softmax", "rms_norm"))
    assert not any(name.startswith(("scratch_", "flat_")) for name in used)
    assert any(name.startswith("v_mfma_f32") for name in used) == (kernel in PRODUCTS)


@pytest.mark.parametrize("warps", [1, 2, 16, 32])
def test_a_block_has_as_many_warps_as_it_asks_for(device, warps):
    @ct.kernel(num_worker_warps=warps)
    def share(x, out):
        t = ct.load(x, (0, 0), (4, 512))
        ct.store(out, (0, 0), ct.cumsum(t, 1) - ct.sum(t, 1, keepdims=True))

    x = np.arange(2048, dtype=np.int32).reshape(4, 512)
    out = np.zeros_like(x)
    device.launch((1,), share, (x, out))
    np.testing.assert_array_equal(out, x.cumsum(1) - x.sum(1, keepdims=True))
    assert ct.compile(share, (x, out), "sm_90").threads == 32 * warps
