"""The tests of tilec.torch under Inductor, and what its caches on disk must not do."""

import subprocess
import sys
from pathlib import Path

import pytest

import processes
from test_torch_operators import *  # noqa: F403

MODEL = """
    import json, torch
    import tilec as ct
    from tilec.torch import custom_op, launch
    from torch._dynamo.utils import counters

    @ct.kernel
    def scale(x, out):
        ct.store(out, (0,), FACTOR * ct.load(x, (0,), (16,)))

    def scaled(x: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        launch((1,), scale, (x, out))
        return out

    operator = custom_op("tests::scaled")(scaled)
    operator.register_autograd(lambda ctx, grad: scaled(grad))
    x = torch.ones(16, requires_grad=True)
    y = torch.compile(operator, fullgraph=True)(x)
    y.backward(torch.ones(16))
    z = torch.compile(scaled, fullgraph=True)(x.detach())
    hits = counters["aot_autograd"]["autograd_cache_hit"], counters["inductor"]["fxgraph_cache_hit"]
    print(json.dumps([y[0].item(), x.grad[0].item(), z[0].item(), hits]))
"""


@pytest.fixture
def backend(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    return "inductor"


def test_a_cached_graph_runs_the_kernel_as_it_is_now_written(tmp_path):
    def run(factor):
        script = processes.write(tmp_path / "main.py", MODEL.replace("FACTOR", str(factor)))
        return processes.run(script, TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor")[0]

    assert run(2) == [2, 2, 2, [0, 0]]
    assert run(5) == [5, 5, 5, [1, 3]]


def test_the_example_runs(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "swiglu.py"
    environment = processes.environment(TORCHINDUCTOR_CACHE_DIR=tmp_path)
    output = subprocess.check_output([sys.executable, example], env=environment, text=True)
    assert "is PyTorch's" in output
