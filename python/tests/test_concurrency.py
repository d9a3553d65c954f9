"""Launching and compiling from several threads, and across fork."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import processes
import tilec as ct


@ct.kernel
def add_constant(x, step: ct.Constant[int]):
    i = ct.bid(0)
    ct.store(x, (i,), ct.load(x, (i,), (64,)) + step)


def test_threads_compile_and_launch_one_kernel_at_once():
    def work(step):
        x = np.zeros(64 * 50, np.int32)
        for _ in range(200):
            ct.launch(None, (50,), add_constant, (x, step))
        return set(x.tolist())

    steps = [1, 2, 3, 1, 2, 3]
    with ThreadPoolExecutor(len(steps)) as pool:
        assert list(pool.map(work, steps)) == [{200 * step} for step in steps]


def test_a_simulation_belongs_to_its_thread():
    def target():
        return ct.compile(add_constant, "int32[:], 1").target

    with ct.simulate("sm_80"), ThreadPoolExecutor(1) as pool:
        assert (target(), pool.submit(target).result()) == ("sm_80", "cpu")


PRELUDE = """
    import array, itertools, json, os, signal, threading
    import tilec as ct

    @ct.kernel
    def fill(out, value: ct.Constant[int]):
        ct.store(out, (ct.bid(0),), ct.full((4,), value, ct.int32))

    def works(value):
        out = array.array("i", bytes(4 * 400))
        ct.launch(None, (100,), fill, (out, value))
        return set(out) == {value}
"""

FORK = """
    def compile_until_done():
        for value in itertools.takewhile(lambda _: not done, itertools.count(1000)):
            assert works(value)

    done, statuses = False, []
    assert works(1)
    thread = threading.Thread(target=compile_until_done)
    thread.start()
    for value in range(2, 10):
        if (child := os.fork()) == 0:
            signal.alarm(120)
            os._exit(0 if works(1) and works(value) else 1)
        statuses.append(os.waitpid(child, 0)[1])
    done = True
    thread.join()
    print(json.dumps(statuses))
"""


def test_a_child_forked_while_a_thread_compiles_can_compile_and_launch(tmp_path):
    script = processes.write(tmp_path / "main.py", PRELUDE + FORK)
    statuses, errors = processes.run(
        script, "-Wignore::DeprecationWarning", TILEC_CACHE="memory", TILEC_NUM_THREADS=3
    )
    assert (statuses, errors) == ([0] * 8, [])


DAEMONS = """
    def repeat(values):
        for value in values:
            works(value)
            started.release()

    started = threading.Semaphore(0)
    for values in (itertools.repeat(1), itertools.count(2)):
        threading.Thread(target=repeat, args=(values,), daemon=True).start()
        started.acquire()
    print(json.dumps(works(0)))
"""


def test_python_exits_cleanly_while_daemon_threads_compile_and_launch(tmp_path):
    script = processes.write(tmp_path / "main.py", PRELUDE + DAEMONS)
    for _ in range(3):
        assert processes.run(script, TILEC_CACHE="memory") == (True, [])


@pytest.mark.parametrize("count", [1, 3])
def test_the_environment_sets_the_number_of_threads(tmp_path, count):
    body = "    print(json.dumps([works(1), len(os.listdir('/proc/self/task'))]))"
    script = processes.write(tmp_path / "main.py", PRELUDE + body)
    assert processes.run(script, TILEC_NUM_THREADS=count)[0] == [True, count]


def test_the_environment_simulates_in_every_thread(tmp_path):
    body = """
    report = lambda: print(json.dumps([works(1), ct.compile(fill, "int32[:], 1").target]))
    threading.Thread(target=report).start()
    """
    script = processes.write(tmp_path / "main.py", PRELUDE + body)
    assert processes.run(script, TILEC_SIMULATE="gfx942")[0] == [True, "gfx942"]


def test_a_target_that_cannot_be_simulated_is_not_left_to_the_cpu(tmp_path):
    body = """
    try:
        works(1)
    except ct.TileArgumentError as error:
        print(json.dumps(str(error)))
    """
    script = processes.write(tmp_path / "main.py", PRELUDE + body)
    assert "cannot simulate 'sm_1'" in processes.run(script, TILEC_SIMULATE="sm_1")[0]


FORK_IN_IMPORT = """
    import sys

    def hold(frame, event, argument):
        if frame.f_globals.get("__name__") == "tilec._host" and not is_importing.is_set():
            is_importing.set()
            has_forked.wait()

    def launch_first():
        sys.setprofile(hold)
        works(1)

    is_importing, has_forked = threading.Event(), threading.Event()
    threading.Thread(target=launch_first).start()
    is_importing.wait()
    if (child := os.fork()) == 0:
        signal.alarm(120)
        os._exit(0 if works(1) else 1)
    has_forked.set()
    print(json.dumps(os.waitpid(child, 0)[1]))
"""


def test_a_child_forked_during_the_first_launch_can_launch(tmp_path):
    script = processes.write(tmp_path / "main.py", PRELUDE + FORK_IN_IMPORT)
    assert processes.run(script, "-Wignore::DeprecationWarning") == (0, [])
