"""Triton's sm_90 output gives NumPy's numbers in the simulator, and a fault once it is broken."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilec as ct
from triton_cases import Case, Compiled, attention, compile_case, matmul, triton, triton_compile

TYPE_NAMES = triton_compile.TYPE_NAMES

on = pytest.mark.parametrize


def compile_with_descriptors(case, boxes, flips=(), **options):
    """`case`'s first arguments are arrays, one for each box. Triton passes each as a tensor map,
    its extents and its strides."""
    import triton_extra_kernels

    kernel = getattr(triton_extra_kernels, case.name)
    arrays, scalars = case.args[: len(boxes)], case.args[len(boxes) :]
    types = [
        f"tensordesc<{TYPE_NAMES[array.dtype.name]}{list(box)}>"
        for array, box in zip(arrays, boxes, strict=True)
    ]
    types += [TYPE_NAMES[scalar.dtype.name] for scalar in scalars] + ["constexpr"] * len(flips)
    signature = dict(zip(kernel.arg_names, types, strict=True))
    compiled = triton.compile(
        triton.compiler.ASTSource(
            kernel, signature, dict(zip(kernel.arg_names[len(case.args) :], flips, strict=True))
        ),
        target=triton_compile.describe("sm_90"),
        options=options,
    )
    args = []
    for array, facts in zip(arrays, compiled.metadata.tensordesc_meta, strict=True):
        swizzle = facts["swizzle"] and 16 << facts["swizzle"]
        args.append(ct.simulator.tensor_map(array, facts["block_size"], swizzle=swizzle))
        args += map(np.int32, array.shape)
        args += (np.int64(stride // array.itemsize) for stride in array.strides)
    case = Case(case.name, case.grid, (*args, *scalars), {}, case.out, case.expected)
    metadata = compiled.metadata
    return Compiled(case, compiled.asm["ptx"], 32 * metadata.num_warps, metadata.shared)


def described_matmul(flips=(False, False), tiles=(64, 64, 64)):
    case = matmul(np.float16, 80, 96, 304, tiles)
    m, n, k = tiles
    operands, boxes = list(case.args[:2]), [(m, k), (k, n)]
    for i in np.flatnonzero(flips):
        operands[i], boxes[i] = operands[i].T.copy(), boxes[i][::-1]
    case.out = case.out.astype(np.float32)
    case.args = (*operands, case.out, case.args[-1])
    return compile_with_descriptors(case, [*boxes, (m, n)], flips)


@on("make_case", [matmul, attention])
def test_kernels_without_descriptors(make_case):
    compiled = compile_case(make_case(np.float16), "sm_90")
    assert "wgmma.mma_async" in compiled.code
    compiled.run()


@on("dtype", [bfloat16, np.float32])
def test_other_types(dtype):
    compiled = compile_case(matmul(dtype, 80, 48, 96, (64, 32, 32)), "sm_90")
    assert "wgmma.mma_async" in compiled.code
    compiled.run()


@on(
    "flips, tiles",
    [((False, False), (64, 64, 64)), ((True, True), (64, 32, 32)), ((False, True), (64, 16, 16))],
    ids=str,
)
def test_matmul_with_descriptors(flips, tiles):
    assert described_matmul(flips, tiles).run()["tensor_copies"] > 0


def test_attention_with_descriptors():
    boxes = [(1, 128, 64), (1, 64, 64), (1, 64, 64), (1, 128, 64)]
    assert compile_with_descriptors(attention(np.float16), boxes).run()["tensor_copies"] > 0


def scaled(factor):
    return lambda match: f"{match[1]}{int(int(match[2]) * factor)};"


EXPECT = r"(mbarrier\.arrive\.expect_tx[^;]*, )(\d+);"
BREAKS = {
    "no proxy fence": (r"fence\.proxy\.async[^;]*;", "", "missing proxy fence"),
    "too few bytes": (EXPECT, scaled(0.5), "wrong byte count"),
    "too many bytes": (EXPECT, scaled(2), "deadlock"),
    "always phase 0": (r"(try_wait\.parity[^;]*, )%r\d+;", r"\g<1>0;", "missing wait|wrong phase"),
    "always phase 1": (r"(try_wait\.parity[^;]*, )%r\d+;", r"\g<1>1;", "missing wait|wrong phase"),
    "no last wait": (r"wgmma\.wait_group\.sync\.aligned 0;", "", "missing wait.*accumulator"),
    "a late wait": (r"(wgmma\.wait_group\.sync\.aligned )(1);", scaled(2), "early refill"),
    "no wgmma fence": (r"wgmma\.fence[^;]*;", "", r"missing wgmma\.fence"),
    "no wait for the store": (r"cp\.async\.bulk\.wait_group[^;]*;", "", "missing wait.*TMA store"),
}


@on("name", BREAKS)
def test_broken_ordering_is_a_fault(name):
    pattern, replacement, message = BREAKS[name]
    with pytest.raises(ct.TileSimulationError, match=message):
        described_matmul().edited(pattern, replacement).run()
