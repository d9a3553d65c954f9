"""Triton's sm_90 output gives NumPy's numbers in the simulator, and a fault once it is broken."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilec as ct
from triton_cases import attention, compile_case, described_attention, described_matmul, matmul

on = pytest.mark.parametrize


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
    assert described_matmul("sm_90", flips, tiles).run()["tensor_copies"] > 0


def test_attention_with_descriptors():
    assert described_attention("sm_90").run()["tensor_copies"] > 0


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
        described_matmul("sm_90").edited(pattern, replacement).run()
