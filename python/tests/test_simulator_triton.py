"""The simulator runs Triton's output, which is proven on hardware, and gets NumPy's numbers.

That is the evidence that it reads the vendors' documents as the hardware does. Triton compiles
here, with no GPU.
"""

import re
from dataclasses import replace

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

import tilec as ct
from triton_cases import Case, add, attention, compile_case, matmul, rms_norm, softmax

on_both = pytest.mark.parametrize("target", ["sm_80", "gfx942"])


@on_both
@pytest.mark.parametrize("make_case", [add, softmax, rms_norm, matmul, attention])
def test_reference_kernel_gets_numpys_numbers(make_case, target):
    compile_case(make_case(np.float16), target).run()


@on_both
@pytest.mark.parametrize("dtype", [bfloat16, np.float32])
@pytest.mark.parametrize("make_case", [add, softmax])
def test_other_types_and_odd_sizes(make_case, dtype, target):
    compile_case(make_case(dtype, 1001), target).run()


@on_both
@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
@pytest.mark.parametrize("tiles", [(16, 16, 16), (64, 64, 32)])
def test_every_matrix_instruction(tiles, dtype, target):
    counters = compile_case(matmul(dtype, 48, 80, 96, tiles), target).run()
    assert counters["tensor_instructions"] > 0


@pytest.mark.parametrize(
    "target, dtype, instruction",
    [
        ("sm_80", np.int8, "m16n8k32"),
        ("sm_89", float8_e4m3fn, "m16n8k32"),
        ("sm_90", np.int8, "k32.s32.s8.s8"),
        ("sm_90", float8_e5m2, "k32.f32.e5m2.e5m2"),
        ("gfx90a", np.int8, "32x32x8i8"),
        ("gfx942", np.int8, "32x32x16.i8"),
        ("gfx950", float8_e4m3fn, "32x32x16.fp8.fp8"),
        ("gfx950", float8_e5m2, "32x32x64.f8f6f4"),
        ("gfx950", np.int8, "32x32x32.i8"),
        ("gfx950", bfloat16, "32x32x16.bf16"),
        ("gfx1100", np.float16, "wmma.f32.16x16x16.f16"),
        ("gfx1100", np.int8, "wmma.i32.16x16x16.iu8"),
        ("gfx1201", bfloat16, "wmma.f32.16x16x16.bf16"),
        ("gfx1201", float8_e5m2, "wmma.f32.16x16x16.bf8.bf8"),
    ],
)
def test_instructions_of_other_types_and_targets(target, dtype, instruction):
    import triton_extra_kernels

    depth = 64 if "x64" in instruction else 32
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 64, depth))
    out = np.empty((64, 64), np.int32 if dtype is np.int8 else np.float32)
    case = Case(
        "product", (1,), (a.astype(dtype), b.astype(dtype), out), {"K": depth}, out, a @ b.T
    )
    compiled = compile_case(case, target, triton_extra_kernels)
    assert instruction in compiled.code
    compiled.run()


def test_counters_of_a_tuned_matmul():
    counters = compile_case(matmul(np.float16, 256, 256, 256), "sm_80").run()
    assert counters["tensor_instructions"] == 256**3 // (16 * 8 * 16)
    assert counters["loop_shared_accesses"] > 0
    assert counters["loop_bank_conflicts"] == 0


@on_both
def test_numbers_do_not_depend_on_the_order_of_warps(target):
    compiled = compile_case(attention(np.float16), target)
    results = []
    for seed in range(3):
        compiled.run(seed)
        results.append(compiled.case.out.tobytes())
    assert len(set(results)) == 1


BARRIERS = {"sm_80": r"bar\.sync\s+0;", "gfx942": r".*call void @llvm\.amdgcn\.s\.barrier\(\).*"}


@on_both
@pytest.mark.parametrize("make_case", [softmax, rms_norm, matmul, attention])
def test_removed_barriers_are_a_fault(make_case, target):
    broken = compile_case(make_case(np.float16), target).edited(BARRIERS[target])
    with pytest.raises(ct.TileSimulationError, match=r"race|missing wait|uninitialized"):
        broken.run()


@on_both
def test_one_removed_barrier_is_a_fault_or_changes_nothing(target):
    """Triton places some barriers that are not needed."""
    compiled = compile_case(matmul(np.float16), target)
    faults = 0
    for barrier in re.finditer(BARRIERS[target], compiled.code):
        code = compiled.code[: barrier.start()] + compiled.code[barrier.end() :]
        try:
            replace(compiled, code=code).run()
        except ct.TileSimulationError:
            faults += 1
    assert faults >= 2


@pytest.mark.parametrize("make_case", [matmul, attention])
@pytest.mark.parametrize("weakened", [False, True], ids=["removed", "weakened"])
def test_missing_wait_for_copies_is_a_fault(make_case, weakened):
    def change(wait):
        return f"cp.async.wait_group {int(wait[1]) + 1};" if weakened else ""

    compiled = compile_case(make_case(np.float16), "sm_80")
    with pytest.raises(ct.TileSimulationError, match="missing wait"):
        compiled.edited(r"cp\.async\.wait_group\s+(\d+);", change).run()


@pytest.mark.parametrize("make_case", [matmul, attention])
def test_missing_wait_for_lds_is_a_fault(make_case):
    compiled = compile_case(make_case(np.float16), "gfx942")
    with pytest.raises(ct.TileSimulationError, match="race"):
        compiled.edited(r".*call void @llvm\.amdgcn\.s\.waitcnt.*").run()
