"""A handler of a signal that raises, as Ctrl-C's does, ends any long call.

Each call here would otherwise take minutes, or for ever.
"""

import signal
import sys

import numpy as np
import pytest

import processes
import tilec as ct


@ct.kernel
def endless(x):
    while ct.load(x, 0, ()) == 0:
        ct.store(x, 1, 7)


@ct.kernel
def last_is_endless(x):
    while ct.bid(0) == ct.num_blocks(0) - 1 and ct.load(x, 0, ()) == 0:
        ct.store(x, 1, 7)


@ct.kernel
def deadlocked(x):
    while ct.atomic_add(x, 0, 0) == 0:
        pass


@ct.kernel
def nested(x):
    total = 0.0
    for _ in range(2**30):
        for _ in range(1000):
            total = total * 0.5 + 1.0
    ct.store(x, 1, ct.int32(total))


@ct.kernel
def short(x):
    ct.store(x, 1 + ct.bid(1), 7)


@pytest.fixture
def on_alarm():
    def start(handler):
        signal.signal(signal.SIGALRM, lambda *_: handler())
        signal.setitimer(signal.ITIMER_REAL, 0.2)

    previous = signal.getsignal(signal.SIGALRM)
    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


def interrupt():
    raise KeyboardInterrupt


CASES = {
    "one endless block": (endless, (1,)),
    "an endless block on any thread": (last_is_endless, (64,)),
    "blocks that wait": (deadlocked, (8,)),
    "nested loops": (nested, (4,)),
    "many blocks": (short, (2**31 - 1, 2**15)),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("target", "sanitize"), [("cpu", False), ("cpu", True), ("sm_80", False), ("gfx942", False)]
)
def test_a_launch_ends_and_the_next_one_works(on_alarm, case, target, sanitize):
    kernel, grid = CASES[case]
    if target == "gfx942" and kernel is short:
        grid = (2**20, 2**15)
    x = np.zeros(2, np.int32)
    with ct.simulate(target, sanitize=sanitize):
        ct.launch(None, (0,), kernel, (x,))
        on_alarm(interrupt)
        with pytest.raises(KeyboardInterrupt):
            ct.launch(None, grid, kernel, (x,))
        ct.launch(None, (1,), short, (x,))
    assert x.tolist() == [0, 7]


def test_a_handler_that_returns_lets_the_launch_go_on_and_may_launch(on_alarm):
    @ct.kernel
    def hold(x, flag):
        sums = ct.cumsum(ct.load(x, 0, 256), 0)
        while ct.atomic_add(flag, 0, 0) == 0:
            pass
        ct.store(x, 0, sums)

    def launch_another():
        ct.launch(None, (1,), hold, (np.zeros(256, np.int32), np.ones(1, np.int32)))
        flag[0] = 1

    x, flag = np.ones(256, np.int32), np.zeros(1, np.int32)
    ct.launch(None, (0,), hold, (x, flag))
    on_alarm(launch_another)
    ct.launch(None, (1,), hold, (x, flag))
    assert x.tolist() == list(range(1, 257))


COMPILE = """
    import array, json, signal
    import tilec as ct

    @ct.kernel
    def order(x, out):
        ct.store(out, (0,), ct.argsort(ct.load(x, (0,), (32768,))))

    @ct.kernel
    def fill(x):
        ct.store(x, 0, 7)

    SIGNATURE = "float32[::1]@16, int32[::1]@16"
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    try:
        CALL
    except KeyboardInterrupt:
        x = array.array("i", [0])
        ct.launch(None, (1,), fill, (x,))
        print(json.dumps([x[0], ct.cache.stats()["compiles"]]))
"""


@pytest.mark.parametrize(
    "call",
    [
        "ct.compile(order, SIGNATURE, 'gfx942')",
        "ct.precompile([(order, SIGNATURE)] * 2, ['gfx942', 'gfx90a'], threads=3)",
    ],
)
def test_a_compile_ends_and_the_process_goes_on_and_exits(tmp_path, call):
    script = processes.write(tmp_path / "main.py", COMPILE.replace("CALL", call))
    assert processes.run(script, TILEC_CACHE="memory") == ([7, 1], [])


def test_the_assembler_is_not_waited_for(tmp_path):
    ptxas = tmp_path / "ptxas"
    sleep = f"exec {sys.executable} -c 'import time; time.sleep(20)'"
    ptxas.write_text(f'#!/bin/sh\n[ "$1" = --version ] || {sleep}\n')
    ptxas.chmod(0o755)
    call = "ct.compile(fill, 'int32[:]', 'sm_80')"
    script = processes.write(tmp_path / "main.py", COMPILE.replace("CALL", call))
    assert processes.run(script, TILEC_CACHE="memory", TILEC_PTXAS=ptxas) == ([7, 1], [])
