"""Triton's output for Blackwell gives NumPy's numbers in the simulator, and a fault once broken."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e8m0fnu

import tilec as ct
from triton_cases import Case, compile_case, described_attention, described_matmul, matmul

on = pytest.mark.parametrize


def run(compiled, *instructions):
    for instruction in instructions:
        assert instruction in compiled.code
    compiled.run()


@on(
    "flips, tiles, dtype",
    [
        ((False, False), (128, 128, 64), np.float16),
        ((True, True), (64, 32, 32), bfloat16),
        ((False, True), (128, 16, 16), np.float16),
        ((True, False), (128, 64, 64), float8_e4m3fn),
    ],
    ids=str,
)
def test_matmul_with_descriptors(flips, tiles, dtype):
    run(described_matmul("sm_100", flips, tiles, dtype), "tcgen05.mma")


def test_matmul_of_tfloat32_through_pointers():
    run(compile_case(matmul(np.float32, 80, 48, 96, (64, 32, 32)), "sm_100"), "kind::tf32")


def test_matmul_with_warp_roles():
    run(described_matmul("sm_100", tiles=(128, 64, 64), roles=True), "setmaxnreg")


def test_matmul_across_a_pair_of_blocks():
    compiled = described_matmul("sm_100", tiles=(256, 128, 64), num_ctas=2)
    run(compiled, "tcgen05.mma.cta_group::2", "multicast::cluster", "barrier.cluster")
    with pytest.raises(ct.TileSimulationError, match=r"missing wait|wrong barrier|race"):
        compiled.edited(r"barrier\.cluster[^;]*;").run()


@on("rows, roles", [(128, False), (64, False), (128, True)])
def test_attention(rows, roles):
    run(described_attention("sm_100", rows, roles), "tcgen05.st", *["setmaxnreg"] * roles)


def scaled(format, block):
    random = np.random.default_rng(0)
    scales = random.uniform(0.3, 4, (2, 128, 256 // block))
    scales = scales.astype(float8_e8m0fnu if block == 32 else float8_e4m3fn)
    values = random.standard_normal((2, 128, 256))
    values = operands = values.astype(float4_e2m1fn if format == "e2m1" else float8_e4m3fn)
    if format == "e2m1":
        operands = values.view(np.uint8)[..., ::2] | values.view(np.uint8)[..., 1::2] << 4
    a, b = values.astype(float) * scales.astype(float).repeat(block, 2)
    out = np.empty((128, 128), np.float32)
    args = (*operands, *(scales.view(np.uint8) if block == 32 else scales), out, np.int32(256))
    return Case("scaled", (1,), args, {"FORMAT": format, "BLOCK": block}, out, a @ b.T)


@on(
    "target, format, block",
    [
        (target, format, block)
        for target in ("sm_100", "sm_120", "gfx950")
        for format, block in (("e4m3", 32), ("e2m1", 32), ("e2m1", 16))
        if (target, block) != ("gfx950", 16)
    ],
)
def test_block_scaled_products(target, format, block):
    import triton_extra_kernels

    compiled = compile_case(scaled(format, block), target, triton_extra_kernels)
    run(compiled, "mfma.scale" if target == "gfx950" else "block_scale")


BREAKS = {
    "no commit": (r"@%p\d+ tcgen05\.commit[^;]*;", "", "deadlock"),
    "an arrival for a commit": (
        r"tcgen05\.commit[^[]*(\[[^;]*);",
        r"mbarrier.arrive.shared.b64 _, \1;",
        "early refill.*tcgen05|missing wait.*commit",
    ),
    "no wait for the store": (r"tcgen05\.wait::st[^;]*;", "", "missing wait.*tcgen05.st"),
    "no wait for the load": (r"tcgen05\.wait::ld[^;]*;", "", "missing wait.*tcgen05.ld"),
    "never freed": (r"@%p\d+ tcgen05\.dealloc[^;]*;", "", "leak"),
    "too few columns": (r"(tcgen05\.(?:de)?alloc[^;]*, )64;", r"\g<1>32;", "out-of-bounds"),
    "an odd number of columns": (r"(tcgen05\.alloc[^;]*, )64;", r"\g<1>96;", "wrong allocation"),
    "only one kind of fence": (
        r"tcgen05\.wait::st[^;]*;",
        r"\g<0> tcgen05.fence::before_thread_sync;",
        "missing tcgen05.fence",
    ),
    "only the other kind": (
        r"bar\.sync[^;]*;",
        r"\g<0> tcgen05.fence::after_thread_sync;",
        "race.*before_thread_sync",
    ),
    "another chip": (r"\.target sm_100a", ".target sm_120a", "needs the target"),
}


@on("name", BREAKS)
def test_broken_ordering_is_a_fault(name):
    pattern, replacement, message = BREAKS[name]
    with pytest.raises(ct.TileSimulationError, match=message):
        described_matmul("sm_100", tiles=(128, 64, 64)).edited(pattern, replacement).run()


@on(
    "pattern, replacement, message",
    [
        (r"setmaxnreg\.dec[^;]*;", "", "wrong warpgroup|deadlock"),
        (r"setmaxnreg\.inc(\S*\s+)\d+;", r"setmaxnreg.inc\g<1>24;", "wrong warpgroup"),
    ],
)
def test_registers_that_do_not_add_up_are_a_fault(pattern, replacement, message):
    with pytest.raises(ct.TileSimulationError, match=message):
        described_attention("sm_100", roles=True).edited(pattern, replacement).run()
