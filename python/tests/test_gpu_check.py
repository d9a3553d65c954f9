"""scripts/gpu_check.py keeps every result and goes on from them. Its steps here are stand-ins."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import processes

ROOT = Path(__file__).parents[2]

SMOKE = """
    import sys
    print("checked", sys.argv[1])
    sys.exit({"attention": 1, "graph": 77}.get(sys.argv[1], 0))
"""
CONFTEST = """
    def pytest_addoption(parser):
        parser.addoption("--devices")
"""
TESTS = """
    import os, pathlib, time

    def test_wrong():
        assert os.path.exists("mended"), "the sum is wrong"

    def test_crash():
        if not os.path.exists("mended"):
            os._exit(1)

    def test_slow():
        while not os.path.exists("released"):
            time.sleep(0.05)
"""


@pytest.fixture
def pack(tmp_path):
    for folder in ("scripts", "benchmarks", "python/tests"):
        (tmp_path / folder).mkdir(parents=True)
    for path in (*ROOT.glob("scripts/gpu_*.py"), ROOT / "benchmarks/workloads.py"):
        shutil.copy(path, tmp_path / path.relative_to(ROOT))
    (tmp_path / "pyproject.toml").write_text("[tool.pytest.ini_options]")
    processes.write(tmp_path / "scripts/gpu_smoke.py", SMOKE)
    processes.write(tmp_path / "python/tests/conftest.py", CONFTEST)
    processes.write(tmp_path / "python/tests/test_kernels.py", TESTS)
    return tmp_path


def check(pack, *options):
    command = [sys.executable, "scripts/gpu_check.py", "--results=out", *options]
    return subprocess.run(command, cwd=pack, capture_output=True, text=True)


def recorded(pack):
    records = map(json.loads, (pack / "out/results.jsonl").read_text().split("\n")[1:])
    return [(record["name"].split("::")[-1], record["verdict"]) for record in records]


def test_each_run_goes_on_from_the_last(pack):
    assert check(pack, "--steps", "smoke", "--seconds=0").returncode == 3
    assert recorded(pack) == [("smoke add", "ok")]

    second = check(pack, "--steps", "smoke")
    assert second.returncode == 1
    assert "checked add" not in second.stdout
    assert "FAILED: smoke attention" in second.stdout
    assert [verdict for _, verdict in recorded(pack)] == [
        "ok",
        "ok",
        "FAILED",
        "skipped",
        *["ok"] * 5,
    ]


def test_failures_keep_their_names_when_time_runs_out(pack):
    first = check(pack, "--steps", "tests", "--seconds=0", "-k", "wrong or slow")
    assert first.returncode == 3
    assert "the sum is wrong" in first.stdout
    assert "the sum is wrong" in (pack / "out/results.txt").read_text()
    assert recorded(pack) == [("test_wrong", "FAILED")]

    (pack / "released").touch()
    assert check(pack, "--steps", "tests").returncode == 1
    rest = [("test_crash", "FAILED"), ("test_slow", "ok"), ("tests", "ok")]
    assert sorted(recorded(pack)[1:]) == rest

    (pack / "mended").touch()
    assert check(pack, "--steps", "tests", "--retry").returncode == 0
    assert sorted(recorded(pack)[4:]) == [("test_crash", "ok"), ("test_wrong", "ok"), rest[-1]]


def test_results_of_two_devices_are_not_mixed(pack):
    check(pack, "--steps", "smoke", "--seconds=0")
    assert "another wheel or device" in check(pack, "--simulate=sm_90").stderr
    assert len(recorded(pack)) == 1
