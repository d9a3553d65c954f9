"""The rules by which benchmarks/fast_path.py judges machine code, on small listings."""

import pytest

import machine_code
import verdicts

MMA = "HMMA.16816.F32 R20, R8, R12, R20"
MFMA = "v_mfma_f32_32x32x8_f16 v[20:35], v[8:9], v[12:13], v[20:35]"
COPY, WAIT = "LDGSTS.E.128 [R1], [R2.64]", "DEPBAR.LE SB0, 0x0"
LOAD, AMD_LOAD = "LDG.E.128 R4, [R2.64]", "global_load_dwordx4 v[4:7], v[2:3], off"


def judge(target, body, few_rows=False, spilled=0):
    """The verdict on one loop."""
    if target.startswith("sm_"):
        lines = [f"  /*0010*/  {line} ;" for line in (*body, "@P0 BRA `(.L_x_0)", "EXIT")]
        listing = "\n".join([".L_x_0:", *lines])
    else:
        listing = "\n\t".join(["0010 <L0>:", *body, "s_cbranch_scc1 L0", "s_endpgm"])
    return verdicts.judge(
        machine_code.parse(listing, target), target, "half", few_rows, spilled, []
    )


@pytest.mark.parametrize(
    "body, reasons",
    [
        ([WAIT, COPY, MMA], []),
        ([COPY, WAIT, MMA], ["waits for cp.async"]),
        ([MMA], ["no TMA or cp.async"]),
        ([COPY, "FFMA R20, R8, R12, R20"], ["no matrix instruction"]),
        ([COPY, LOAD, "STS.128 [R1], R4", MMA], ["plain loads 16 B"]),
        ([COPY, "PRMT R9, R7, 0x10, RZ", MMA, LOAD], ["plain loads 16 B"]),
        # A bias, a scale of what came through shared memory, and one word.
        ([COPY, LOAD, "FADD R8, R21, R5", MMA], []),
        ([COPY, LOAD, "LDS R8, [R1]", "HMUL2 R8, R8, R5", MMA], []),
        ([COPY, "LDG.E R4, [R2.64]", "STS [R1], R4", MMA], []),
    ],
)
def test_operands_on_nvidia(body, reasons):
    assert judge("sm_80", body) == reasons


def test_operands_on_amd_may_wait_in_registers():
    write = "ds_write_b128 v1, v[4:7]"
    assert judge("gfx942", [write, AMD_LOAD, MFMA]) == []
    assert judge("gfx942", [write, MFMA, AMD_LOAD]) == ["waits for loads 16 B"]


def test_hopper_needs_wgmma_unless_the_rows_are_few():
    assert judge("sm_90", [COPY, MMA]) == ["uses HMMA"]
    assert judge("sm_90", [COPY, MMA], few_rows=True) == []
    assert judge("sm_90", [COPY, "HGMMA.64x128x16.F32 R24, gdesc[UR4], R24, gsb0"]) == []


def test_a_few_spills_are_allowed():
    assert judge("sm_80", [COPY, MMA], spilled=64) == []
    assert judge("sm_80", [COPY, MMA], spilled=68) == ["spills 68 B"]
