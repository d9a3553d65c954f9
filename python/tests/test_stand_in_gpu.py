"""Programs that ask PyTorch for a GPU run without one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import processes


def run_pytest(folder, *words):
    command = [sys.executable, "-m", "pytest", "-rs", *words]
    return subprocess.run(
        command, env=processes.environment(), cwd=folder, capture_output=True, text=True
    )


def test_a_suite_for_a_gpu_passes_on_the_cpu(tmp_path):
    shutil.copy(Path(__file__).with_name("gpu_suite.py"), tmp_path / "test_suite.py")
    processes.write(tmp_path / "conftest.py", "import cuda.tile, torch; torch.ones(1).cuda()")
    result = run_pytest(tmp_path, "-p", "tilec.pytest_plugin", "--tilec-device=cpu")
    assert result.returncode == 0, result.stdout + result.stderr
    assert " passed, 1 skipped" in result.stdout and "CUDA graphs need a real GPU" in result.stdout


def test_a_conftest_can_name_the_plugin(tmp_path):
    processes.write(tmp_path / "conftest.py", "pytest_plugins = ['tilec.pytest_plugin']")
    test = """
        from cuda.tile._compile import get_sm_arch

        def test_it():
            assert get_sm_arch() == "sm_100"
    """
    processes.write(tmp_path / "test_it.py", test)
    assert (
        "1 passed" in run_pytest(tmp_path, "--tilec-device=cpu", "--tilec-capability=10.0").stdout
    )
    assert "tilec: the device must be" in run_pytest(tmp_path, "--tilec-device=tpu").stderr


@pytest.mark.parametrize(
    "name, facts", [("sm_86", [[8, 6], 32, False]), ("gfx90a", [[9, 0], 64, True])]
)
def test_a_gpus_name_describes_it_and_simulates_it(tmp_path, name, facts):
    script = f"""
        import json
        import torch
        import tilec

        tilec.install({name!r})
        import cuda.tile as ct

        @ct.kernel
        def overrun(x):
            x.get_raw_memory().store_offset(100, 1.0)

        x = torch.zeros(4, device="cuda")
        try:
            ct.launch(torch.cuda.current_stream(), (1,), overrun, (x,))
        except ct.TileSimulationError:
            lanes = torch.cuda.get_device_properties(x.device).warp_size
            facts = [torch.cuda.get_device_capability(), lanes, torch.version.hip is not None]
            print(json.dumps([ct.compile(overrun, (x,)).target, *facts]))
    """
    assert processes.run(processes.write(tmp_path / "main.py", script))[0] == [name, *facts]
