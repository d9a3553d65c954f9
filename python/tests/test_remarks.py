"""What the passes and ptxas say of a kernel, from Python and from the command line."""

import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest

import launches
import tilec as ct
from cache_site import find_command
from inference_kernels import linear
from pipelines import integers, launch, nans, product

on = pytest.mark.parametrize


@on("hint, value", [("num_worker_warps", 4), ("occupancy", 8)])
def test_a_hint_that_would_spill_is_dropped(device, hint, value):
    a, b, out = integers(128, 64), integers(64, 256), nans(128, 256)
    _, kernel, args = launches.matmul(a, b, out, 128, 256, 32)
    kernel = kernel.replace_hints(**{hint: value})
    launch(device, kernel, *args)
    np.testing.assert_array_equal(out, product(a, b))
    if device.name in ("sm_80", "sm_90"):
        compiled = ct.compile(kernel, args, device.name)
        (remark,) = compiled.remarks
        assert f"remark: The hint {hint}={value} gave way to" in remark
        assert not compiled.spill_bytes


@on("target", ["sm_80", "sm_90", "gfx942"])
def test_a_clean_kernel_has_none(target):
    _, kernel, args = launches.matmul(*[integers(128, 128, seed=i) for i in range(3)], 128, 128, 32)
    assert ct.compile(kernel, args, target).remarks == []


FAR_DOWN = (
    "import tilec as ct"
    + "\n" * 200
    + """\
@ct.kernel
def far(x, y):
    state = ct.zeros((4, 16, 1), ct.float32)
    for k in range(ct.cdiv(x.shape[1], 64)):
        rows = ct.load(x, (0, k), (4, 64))[:, None, :]
        for i in ct.static_iter(range(2)):
            sums = ct.cumsum(rows * ct.load(x, (i, k), (16, 64))[None], axis=2) + state
            state = ct.extract(sums, (0, 0, 63), (4, 16, 1))
        ct.store(y, (0, k), ct.sum(sums, axis=1))
"""
)
PARAMETERS = "float32[:,:], float32[:,::1]@16"


@pytest.fixture
def far_down(tmp_path):
    path = tmp_path / "far.py"
    path.write_text(FAR_DOWN)
    return path


def compile_file(path, *options):
    options = ["--kernel", f"far({PARAMETERS})", "--remarks", *options]
    command = [find_command("tile-compile"), path, *options]
    return subprocess.run(command, check=True, capture_output=True, text=True)


@on("target", ["cpu", "sm_90", "gfx942"])
def test_each_cause_is_named_once_at_its_line(far_down, target):
    compiled = ct.compile(runpy.run_path(str(far_down))["far"], PARAMETERS, target)
    lines = [int(re.match(r".*far\.py:(\d+): remark: ", text)[1]) for text in compiled.remarks]
    assert all(201 <= line <= 209 for line in lines)
    assert re.findall(r":(\d+): .*no stride of x", "\n".join(compiled.remarks)) == ["205", "207"]
    assert [int(line) for line in re.findall(r"<b>Line (\d+)</b>", compiled.report)] == lines
    assert compile_file(far_down, "--target", target).stderr.splitlines() == compiled.remarks


ASSEMBLER = """\
#!/bin/sh
[ "$1" = --version ] && exit
echo "ptxas info    : (C7510) Potential Performance Loss: serialized" >&2
echo "ptxas warning : made up" >&2
exec {} "$@"
"""


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_the_warnings_of_ptxas_join_them(far_down, tmp_path, monkeypatch):
    assembler = tmp_path / "ptxas"
    assembler.write_text(ASSEMBLER.format(shutil.which("ptxas")))
    assembler.chmod(0o755)
    monkeypatch.setenv("TILEC_PTXAS", str(assembler))
    # The second compile comes from the cache.
    for _ in range(2):
        said = re.findall("ptxas says: (.*)", compile_file(far_down, "--target", "sm_90").stderr)
        assert said == ["(C7510) Potential Performance Loss: serialized", "made up"]


@ct.kernel
def count_and_read(values, counts):
    ct.atomic_add(counts, ct.load(values, 0, 64), 1)
    ct.store(values, 0, ct.load(counts, 0, 64))


MATRICES = "float32[:,::1], " * 3


@on(
    "kernel, parameters, remark",
    [
        (count_and_read, "int32[::1], int32[::1]", "another access to the memory of counts"),
        (linear, MATRICES + "16, 64, 32", "packs its right operand because it has too few terms"),
        (linear, MATRICES + "1024, 1024, 32", "more than a core's cache holds"),
    ],
)
def test_the_cpu_says_what_slows_a_kernel(kernel, parameters, remark):
    (said,) = ct.compile(kernel, parameters, "x86-64-v4").remarks
    assert remark in said
