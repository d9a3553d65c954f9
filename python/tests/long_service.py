"""What takes too long for every run of the service's tests: generated requests and kernels."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import processes
import tilec as ct
from servers import HOST
from services import serving
from test_random_kernels import Program

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,negative_data_rejection,"
    "unsupported_method"
)


def test_no_request_gets_a_5xx_or_an_answer_that_is_not_described(tmp_path):
    with serving(tmp_path, TILEC_SERVER_TOKEN="hush") as service:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *("--checks", CHECKS, "--header", "Authorization: Bearer hush", "--max-examples=1000"),
        ]
        subprocess.run(command, cwd=tmp_path, env=processes.environment(no_proxy=HOST), check=True)
        assert '"status":200,"cache"' in service.log.read_text()


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_random_kernels_come_back_with_the_local_bytes(tmp_path, monkeypatch, target):
    """The service compiles IR that it has parsed, and a client IR that it has built."""
    monkeypatch.setenv("TILEC_CACHE", "off")
    monkeypatch.setenv("TILEC_PTXAS", "none")
    monkeypatch.setenv("TILEC_SERVER_TIMEOUT", "120")
    monkeypatch.setenv("no_proxy", HOST)
    with serving(tmp_path) as service:
        for seed in range(100):
            program = Program(seed)
            file = processes.write(tmp_path / f"kernel_{seed}.py", program.source())
            arguments = runpy.run_path(str(file))["kernel"], tuple(program.arrays), target
            monkeypatch.setenv("TILEC_SERVER", service.url)
            served = ct.compile(*arguments)
            monkeypatch.delenv("TILEC_SERVER")
            assert served.cache == "remote", seed
            assert served.binary == ct.compile(*arguments).binary, seed
