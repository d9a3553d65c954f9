"""Programs that import `triton` run on tilec, and so do Inductor's kernels."""

import pytest

import processes

KERNELS = """
    import triton
    import triton.language as tl
    from triton.language.extra.libdevice import pow as power

    @triton.jit
    def square(value):
        return power(value, 2.0)

    @triton.autotune([triton.Config({"N": 4}), triton.Config({"N": 4}, num_warps=8)], [])
    @triton.heuristics({"shift": lambda named: named["N"]})
    @triton.jit
    def kernel(x, shift, N: tl.constexpr):
        i = tl.arange(0, N)
        tl.store(x + i, square(i.to(tl.float32)) + shift)

    def run():
        import numpy
        kernel[(1,)](x := numpy.zeros(4, "float32"))
        return x.tolist()
"""
EXPECTED = [4, 5, 8, 13]


@pytest.fixture
def run(tmp_path):
    processes.write(tmp_path / "kernels.py", KERNELS)

    def run(text):
        script = processes.write(tmp_path / "main.py", text)
        return processes.run(script, TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor")[0]

    return run


def test_triton_is_tilec(run):
    script = """
        import importlib.metadata, json, sys
        import tilec
        tilec.install()
        import kernels, triton.runtime.jit
        from triton.runtime import driver
        from triton.runtime.driver import driver as same

        assert triton is tilec.triton and triton.language.core is tilec.triton.language.core
        assert driver.active is same.active and "triton._C" not in sys.modules
        print(json.dumps([kernels.run(), triton.__version__, importlib.metadata.version("triton")]))
    """
    assert run(script) == [EXPECTED, "3.6.0", "3.6.0"]


def test_kernels_of_an_installed_triton_are_taken_over(run):
    script = """
        import json
        import kernels, tilec
        assert "libtriton" in repr(kernels.triton._C.libtriton)
        tilec.install()
        assert kernels.tl is tilec.triton.language
        print(json.dumps(kernels.run()))
    """
    assert run(script) == EXPECTED


def test_a_kernel_can_call_a_function_of_an_installed_triton(run):
    script = """
        import json, kernels, numpy
        import tilec.triton as triton, tilec.triton.language as tl

        @triton.jit
        def mixed(x):
            tl.store(x, kernels.square(tl.load(x).to(kernels.tl.float32)))

        mixed[(1,)](x := numpy.full(1, 3.0))
        print(json.dumps(x.tolist()))
    """
    assert run(script) == [9]


@pytest.mark.parametrize("first", ["", "import torch._inductor.runtime.triton_heuristics"])
def test_inductors_kernels_run_on_the_cpu(run, first):
    script = f"""
        import torch
        {first}
        import tilec
        tilec.install()

        def f(x, w):
            return (torch.softmax(x * w, -1) + x.tanh()).cumsum(0).square().sum()

        x, w = torch.randn(9, 70, requires_grad=True), torch.randn(70, requires_grad=True)
        found = torch.compile(f, options={{"cpu_backend": "triton"}})(x, w)
        torch.testing.assert_close(found, expected := f(x, w))
        gradients = (torch.autograd.grad(y, (x, w)) for y in (found, expected))
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
        print(sum(tilec.cache.stats()[name] for name in ("compiles", "hits")))
    """
    assert run(script) >= 2


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_torch_compile_traces_a_programs_own_kernel(tmp_path, backend):
    script = """
        import torch, tilec
        tilec.install()
        import triton, triton.language as tl
        from triton.language.extra.libdevice import tanh

        @triton.autotune([triton.Config({"N": 4}), triton.Config({"N": 16})], ["n"])
        @triton.jit
        def squash(x, out, n, N: tl.constexpr):
            i = tl.program_id(0) * N + tl.arange(0, N)
            tl.store(out + i, tanh(tl.load(x + i, i < n)), i < n)

        def f(x):
            out = torch.empty_like(x)
            squash[lambda named: (triton.cdiv(x.numel(), named["N"]),)](x, out, x.numel())
            return out + 1

        compiled = torch.compile(f, fullgraph=True, backend="BACKEND")
        for n in (20, 30):
            torch.testing.assert_close(compiled(x := torch.randn(n)), x.tanh() + 1)
        print(x._version)
    """
    script = processes.write(tmp_path / "main.py", script.replace("BACKEND", backend))
    version, warnings = processes.run(script, TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor")
    assert version == 0 and "every input is mutated" not in "".join(warnings)
