"""tilec shares a process with PyTorch and Triton, each of which brings an LLVM of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

SCRIPT = """
import {first}, {second}, torch
import compile_time, launches

for target in ("sm_80", "gfx942"):
    for side in ("{first}", "{second}"):
        assert getattr(compile_time, "compile_with_" + side)("add", "add", target)

x, out = torch.randn(4, 100), torch.empty(4, 100)
tilec.launch(None, *launches.softmax(x, out))
torch.testing.assert_close(out, x.softmax(1))
"""


@pytest.mark.parametrize("first, second", [("tilec", "triton"), ("triton", "tilec")])
def test_both_compile_whichever_is_loaded_first(first, second, tmp_path):
    paths = [ROOT / "examples", ROOT / "benchmarks", *sys.path]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "TILEC_CACHE": "off",
        "TRITON_CACHE_DIR": str(tmp_path),
    }
    script = SCRIPT.format(first=first, second=second)
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
