"""Many processes on one root: one compile for each key, and no wrong artifact come what may."""

import os
import signal
import time

import pytest

import processes
from cache_site import find_command

# A wait for the deadline would outlast the test.
PATIENT = {"TILEC_CACHE_LOCK_TIMEOUT": 3600}
HOLD = "while [ -e hold ]; do sleep 0.02; done"


def read_until(process, words):
    assert any(words in line for line in process.stderr), f"it never said '{words}'"


@pytest.fixture
def holder(site):
    """A process that stays in its assembler for as long as the file `hold` is there."""
    hold = site.folder / "hold"
    hold.touch()
    with site.start(**site.with_assembler, ASSEMBLER=HOLD) as process:
        while not (site.folder / "assemblers").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        yield process
        process.kill()


def start_waiters(site, count, **settings):
    waiters = [site.start(**site.with_assembler, TILEC_LOG=1, **settings) for _ in range(count)]
    for waiter in waiters:
        read_until(waiter, "waiting for another process")
    return waiters


def finish_all(site, started):
    reports = (processes.finish(process)[0] for process in started)
    return sorted(site.check(report, site.with_assembler) for report in reports)


def test_16_processes_compile_a_new_kernel_once(site):
    reports = [processes.finish(p) for p in [site.start(**PATIENT) for _ in range(16)]]
    assert sorted(site.check(report, {}) for report, _ in reports) == ["disk"] * 15 + ["miss"]
    assert not any(errors for _, errors in reports)


def test_processes_wait_for_the_one_that_compiles(site, holder):
    started = [holder, *start_waiters(site, 3, **PATIENT)]
    assert site.run(**PATIENT) == "miss", "another key does not wait"
    (site.folder / "hold").unlink()
    assert finish_all(site, started) == ["disk", "disk", "disk", "miss"]
    assert len((site.folder / "assemblers").read_text().split()) == 1


def test_one_waiter_takes_over_from_a_killed_process(site, holder):
    waiters = start_waiters(site, 3, **PATIENT)
    holder.kill()
    assert finish_all(site, waiters) == ["disk", "disk", "miss"]


def test_a_waiter_takes_over_from_a_stopped_process_at_its_deadline(site, holder):
    holder.send_signal(signal.SIGSTOP)
    assert finish_all(site, start_waiters(site, 1, TILEC_CACHE_LOCK_TIMEOUT=2)) == ["miss"]
    (site.folder / "hold").unlink()
    holder.send_signal(signal.SIGCONT)
    assert finish_all(site, [holder]) == ["miss"]
    assert "2 sound, 0 damaged" in site.command("tile-cache", "verify")


FORK = """
thread = threading.Thread(target=obtain)
thread.start()
open("go").read()
warnings.simplefilter("ignore")
if (child := os.fork()) == 0:
    print("forked", file=sys.stderr, flush=True)
    os._exit(obtain()["cache"] not in ("disk", "miss"))
assert os.waitpid(child, 0)[1] == 0
thread.join()
"""


def test_a_process_can_fork_while_a_thread_waits_for_another(site, holder):
    go = site.folder / "go"
    os.mkfifo(go)
    (second,) = start_waiters(site, 1, SETUP=FORK, **PATIENT)
    go.write_text("")
    read_until(second, "forked")
    (site.folder / "hold").unlink()
    assert finish_all(site, [holder, second]) == ["memory", "miss"]


SOAK = """
import random, signal, subprocess, time

SECONDS, CONSTANTS = float(os.environ["SECONDS"]), range(24)
ct.cache.configure(mode="off")
expected = [obtain(constant) for constant in CONSTANTS]
ct.cache.configure(memory_size=0, max_files=16)

def command(*arguments):
    result = subprocess.run([os.environ["COMMAND"], *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result

def work(generator):
    while True:
        constant = int(generator.triangular(0, len(CONSTANTS), 0))
        report = obtain(constant)
        assert {**report, "cache": "off"} == expected[constant]
        os.write(counts, report["cache"][:1].encode())
        if generator.random() < 0.02:
            command(*generator.choice([
                ["clear"], ["verify"], ["export", "export"], ["import", "export"],
                ["clean", "--max-files=8", "--policy=" + generator.choice(["lru", "fifo"])],
            ]))

def start():
    seed = chance.random()
    if (child := os.fork()) == 0:
        os.setpgid(0, 0)
        work(random.Random(seed))
    os.setpgid(child, child)
    return child

def kill(child):
    os.killpg(child, signal.SIGKILL)
    statuses.append(os.waitpid(child, 0)[1])

command("export", "export")
counts = os.open("counts", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
chance, statuses, end = random.Random(3), [], time.monotonic() + SECONDS
children = [start() for _ in range(8)]
while time.monotonic() < end or os.fstat(counts).st_size < 100:
    time.sleep(chance.uniform(0, 0.1))
    kill(children.pop(chance.randrange(8)))
    children.append(start())
    if statuses[-1] != signal.SIGKILL:
        break
for child in children:
    kill(child)
finish = lambda: {"statuses": statuses}
"""


def test_eight_processes_that_read_write_trim_clear_and_are_killed_stay_right(site):
    """`make test-cache-long` runs this for a minute."""
    report = site.report(
        SETUP=SOAK,
        SECONDS=os.environ.get("SOAK_SECONDS", 2),
        COMMAND=find_command("tile-cache"),
        TILEC_NUM_THREADS=1,
        **PATIENT,
    )
    assert set(report["statuses"]) == {signal.SIGKILL}
    assert " 0 damaged" in site.command("tile-cache", "verify")
    counts = (site.folder / "counts").read_text()
    assert set(counts) == {"d", "m"}
    kills = len(report["statuses"])
    print(f"{counts.count('d')} hits, {counts.count('m')} compiles, {kills} kills")
