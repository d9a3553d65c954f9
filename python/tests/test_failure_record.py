"""Assertions that report through host memory: in kernels with wgmma, and on AMD."""

import os
import re

import numpy as np
import pytest

import tilec as ct
from devices import Device


def make_checked_matmul(text):
    @ct.kernel
    def product(a, b, out, allowed):
        i, j = ct.bid(0), ct.bid(1)
        ct.assert_(a.shape[1] == b.shape[0], "the inner sizes differ")
        acc = ct.zeros((64, 64), ct.float32)
        for k in range(ct.cdiv(a.shape[1], 64)):
            ct.assert_(k < ct.load(allowed, (i, j), ()), text)
            acc = ct.mma(ct.load(a, (i, k), (64, 64)), ct.load(b, (k, j), (64, 64)), acc)
        ct.store(out, (i, j), acc)

    return product


TEXT = "100% of the trips are used up, naïvely"
product = make_checked_matmul(TEXT)


def make_arguments():
    a, b = np.ones((192, 256), np.float16), np.ones((256, 128), np.float16)
    return a, b, np.zeros((192, 128), np.float32), np.full((3, 2), 4, np.int32)


def launch_to_fail(args, kernel=product):
    with pytest.raises(ct.TileSimulationError, match="trapped"):
        Device("sm_90").launch((3, 2), kernel, args)


def test_assertions_leave_wgmma_asynchronous():
    compiled = ct.compile(product, make_arguments(), "sm_90")
    assert "wgmma" in compiled.asm
    assert "cp.async.bulk.tensor" in compiled.asm
    assert not re.search(r"\bcall\b", compiled.asm)
    assert "C751" not in str(compiled.remarks)


def test_assertions_that_hold_are_silent(printed):
    args = make_arguments()
    Device("sm_90").launch((3, 2), product, args)
    assert (set(args[2].flat), printed()) == ({256}, "")


def test_each_failed_launch_prints_its_own_block_and_text(printed):
    a, b, out, allowed = make_arguments()
    allowed[2, 1] = 2
    launch_to_fail((a, b, out, allowed))
    assert printed() == f"product, block (2, 1, 0): assertion failed: {TEXT}\n"

    launch_to_fail((a, b[:128], out, allowed))
    line = r"product, block \(\d, \d, 0\): assertion failed: the inner sizes differ\n"
    assert re.fullmatch(line, printed())


@pytest.mark.parametrize("length", [3900, 5000])
def test_a_long_message_is_printed_whole(printed, length):
    args = make_arguments()
    args[3][1, 0] = 0
    launch_to_fail(args, make_checked_matmul("x" * length))
    assert printed() == f"product, block (1, 0, 0): assertion failed: {'x' * length}\n"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_prints_only_its_own_failure(printed):
    args = make_arguments()
    args[3][0, 1] = 1
    launch_to_fail(args)
    line = printed()
    if (child := os.fork()) == 0:
        try:
            launch_to_fail(args)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert printed() == line != ""


def test_an_exported_kernel_prints_without_the_loader():
    cc = ct.compilation
    signature = cc.KernelSignature.from_kernel_args(
        product, make_arguments(), cc.CallingConvention.cutile_python_v1()
    )
    asm = product._compile(str(signature), "sm_90", "exported").asm
    assert "wgmma" in asm
    assert "vprintf" in asm
    assert "tilec$failure" not in asm


# The words of a record, and then a count and a list of the blocks that have started.
PATIENCE, IS_PRINTED, IS_CLAIMED, IS_WRITTEN, BLOCK, FORMAT, STARTS = 0, 1, 2, 3, 4, 10, 1024


@ct.kernel
def refuse(words):
    earlier = ct.atomic_add(words, STARTS, 1)
    ct.store(words, STARTS + 1 + earlier, ct.bid(0))
    ct.assert_(earlier < 0, "no")


def run_without_the_loader(patience, *, is_printed=False, is_connected=True):
    """Four blocks that all fail. Gives the record, and the blocks in the order of their starts."""
    words = np.zeros(STARTS + 5, np.int32)
    words[[PATIENCE, IS_PRINTED]] = patience, is_printed
    compiled = ct.compile(refuse, "int32[::1]", "gfx942")
    address = words.ctypes.data if is_connected else 0
    code = compiled.llvm_ir.replace("global i64 0", f"global i64 {address}")
    args = words, np.int32(words.size), np.int32(1)
    with pytest.raises(ct.TileSimulationError, match="trapped"):
        ct.simulator.run(code, compiled.entry, grid=4, block=compiled.threads, args=args, seed=1)
    return words[:STARTS], list(words[STARTS + 1 :][: words[STARTS]])


def test_blocks_wait_for_the_host_and_only_the_first_writes():
    record, starts = run_without_the_loader(200)
    assert len(starts) > 1
    assert list(record[IS_CLAIMED : BLOCK + 1]) == [1, 1, starts[0]]
    assert record[FORMAT:].tobytes().rstrip(b"\0").endswith(b"assertion failed: no\n")


def test_a_block_traps_as_soon_as_the_host_has_printed():
    assert len(run_without_the_loader(200, is_printed=True)[1]) == 1


def test_a_kernel_with_no_record_still_traps():
    record, starts = run_without_the_loader(200, is_connected=False)
    assert (record[IS_WRITTEN], len(starts)) == (0, 1)
