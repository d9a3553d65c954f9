"""Kernels that travel to other processes, and kernels that have no file."""

import copy
import os
import pickle
import pty
import subprocess
import sys
import textwrap

import cloudpickle
import numpy as np
import pytest

import processes
import tilec as ct


@ct.kernel(occupancy=2)
def bump(x):
    ct.store(x, 0, ct.load(x, 0, 4) + 1)


@ct.autotune([{"occupancy": 1}, {"occupancy": 2}], key=lambda x: 0)
@ct.kernel
def tuned(x):
    pass


def plain(x):
    ct.store(x, 0, ct.load(x, 0, 4) + 1)


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
def test_a_kernel_of_a_module_goes_by_name(pickler):
    for kernel in (bump, tuned, tuned.kernel):
        data = pickler.dumps(kernel)
        assert pickle.loads(data) is copy.copy(kernel) is copy.deepcopy(kernel) is kernel
        assert b"ct.store" not in data


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
@pytest.mark.parametrize("kernel", [bump, ct.kernel(plain, occupancy=2)])
def test_replaced_hints_go_along(pickler, kernel):
    loaded = pickle.loads(pickler.dumps(kernel.replace_hints(opt_level=ct.ByTarget(sm_90=1))))
    assert loaded._hints == {"occupancy": 2, "opt_level": ct.ByTarget(sm_90=1)}
    x = np.zeros(4, np.float32)
    ct.launch(None, (1,), loaded, (x,))
    assert (x == 1).all()


def test_what_an_earlier_release_pickled_still_loads():
    assert pickle.loads(f"c{__name__}\nbump\n.".encode()) is bump


SENDER = """
    from __future__ import annotations

    import contextlib, dataclasses, json, pathlib
    import cloudpickle
    import tilec as ct

    Size = ct.Constant[int]

    def double(t):
        return t * 2

    @contextlib.contextmanager
    def giving(t):
        yield t

    @dataclasses.dataclass(frozen=True)
    class Shift:
        by: int

        def apply(self, t):
            return t + self.by

    STEPS = (double, lambda t: t - 1)

    @ct.kernel
    def work(x, N: Size):
        with giving(ct.load(x, 0, N)) as t:
            ct.store(x, 0, Shift(10).apply(STEPS[1](STEPS[0](t))))

    @ct.autotune([{"N": 4}, {"N": 8}], key=lambda x: 0)
    @ct.kernel
    def tuned(x, N: Size):
        ct.store(x, 0, double(ct.load(x, 0, N)))

    def make(factor):
        @ct.kernel
        def scale(x, N: Size):
            ct.store(x, 0, ct.load(x, 0, N) * factor)
        return scale

    PASSWORD = "no business of the kernels"
    kernels = double, work, work.replace_hints(occupancy=2), make(7), tuned
    pathlib.Path("kernels").write_bytes(cloudpickle.dumps(kernels))
    print("0")
"""
RECEIVER = """
    import json, pathlib, pickle
    import cloudpickle, numpy as np
    import tilec as ct

    kernels = pickle.loads(pathlib.Path("kernels").read_bytes())
    _, *kernels, tuned = pickle.loads(cloudpickle.dumps(kernels))
    x = np.ones((4, 4), np.int32)
    for row, kernel in zip(x, kernels):
        ct.launch(None, (1,), kernel.replace_hints(opt_level=2), (row, 4))
    ct.launch(None, (1,), tuned, (x[3],))
    print(json.dumps([x[:, 0].tolist(), kernels[1]._hints, repr(kernels[0])]))
"""


def test_kernels_of_a_script_run_where_it_is_not(tmp_path):
    script = tmp_path / "main.py"
    processes.run(processes.write(script, SENDER))
    assert b"business" not in (tmp_path / "kernels").read_bytes()
    result, _ = processes.run(processes.write(script, RECEIVER))
    assert result == [[11, 11, 7, 2], {"occupancy": 2}, "<kernel work>"]


TYPED = textwrap.dedent("""\
    from __future__ import annotations
    import numpy as np, tilec as ct
    def shift(t):
        return t + 1

    @ct.kernel(
        occupancy=1
    )
    def work(x):
        t = shift(ct.load(x, 0, 1))
        ct.store(x, 0, halve(t))

    halve = lambda t: t // 2
    old = shift
    def shift(t):
        return old(t) + 80

    x = np.full(1, 3)
    ct.launch(None, (1,), work, (x,))
    print("gave", x.item())
""")


@pytest.mark.parametrize("options", [["-c", TYPED, "argument"], [f"-Bc{TYPED}"]])
def test_a_kernel_on_the_command_line(options):
    output = subprocess.check_output([sys.executable, *options], env=processes.environment())
    assert output == b"gave 42\n"


def test_a_method_on_the_command_line_is_not_taken_for_a_generated_one():
    command = textwrap.dedent("""\
        import dataclasses, numpy as np, tilec as ct
        @dataclasses.dataclass(frozen=True)
        class Box:
            value: int
            def double(self):
                return 2 * self.value
        x = np.zeros(1, np.int32)
        @ct.kernel
        def fill(x):
            ct.store(x, 0, Box(21).double())
        ct.launch(None, (1,), fill, (x,))
        print(x.item())
    """)
    output = subprocess.check_output([sys.executable, "-c", command], env=processes.environment())
    assert output == b"42\n"


def test_a_kernel_typed_at_a_terminal(tmp_path):
    pytest.importorskip("readline")
    settings = processes.environment(HOME=tmp_path, PYTHON_BASIC_REPL=1, TERM="dumb")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable], stdin=theirs, stdout=theirs, stderr=theirs, env=settings
    ) as python:
        os.close(theirs)
        output = b""
        try:
            for line in TYPED.splitlines(keepends=True):
                start = len(output)
                while not output[start:].endswith((b">>> ", b"... ")):
                    output += os.read(ours, 4096)
                os.write(ours, line.encode())
            output += b"\n"
            while not output.endswith(b">>> "):
                output += os.read(ours, 4096)
        finally:
            python.kill()
            os.close(ours)
    assert b"gave 42" in output, output.decode()
