"""The cluster of examples/cluster: real nginx, Redis and three nodes."""

import collections
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import processes
from servers import HOST
from services import COMMANDS, ROOT, SOURCE, Endpoint, has_ended, wait_until

CLIENTS, KERNELS = 64, 20

# Each client is a process with no cache but its memory. They start together, and the first kills
# any victim when it is a quarter of the way.
RANKS = f"""
import hashlib, json, multiprocessing, os
{SOURCE}

def build(value):
    compiled = ct.compile(fill, f"int32[:], {{value}}", "sm_80")
    return value, compiled.cache, hashlib.sha256(compiled.binary).hexdigest()

def run(rank):
    barrier.wait()
    results = []
    for step in range({KERNELS}):
        if rank == 0 and step == {KERNELS // 4} and "VICTIM" in os.environ:
            os.kill(int(os.environ["VICTIM"]), 9)
        results.append(build((step + rank % 2 * 3) % {KERNELS}))
    return results

count = int(os.environ["CLIENTS"])
barrier = multiprocessing.Barrier(count)
with multiprocessing.get_context("fork").Pool(count) as pool:
    print(json.dumps(sum(pool.map(run, range(count), 1), [])))
"""


def run_ranks(folder, **settings):
    """The digest of each kernel, and how many came from where. No rank may warn."""
    script = processes.write(folder / "ranks.py", RANKS)
    defaults = {"TILEC_CACHE": "memory", "TILEC_SERVER_TIMEOUT": 120, "no_proxy": HOST}
    results, errors = processes.run(
        script, "-Wignore", **{"CLIENTS": CLIENTS, **defaults, **settings}
    )
    assert errors == []
    digests = {(value, digest) for value, _, digest in results}
    return digests, collections.Counter(cache for _, cache, _ in results)


@pytest.fixture(scope="module")
def local_digests(tmp_path_factory):
    return run_ranks(tmp_path_factory.mktemp("local"), CLIENTS=1)[0]


@pytest.fixture
def cluster(tmp_path):
    """Lists of endpoints, by `redis`, `node` and `nginx`."""
    command = [sys.executable, ROOT / "examples/cluster/start.py", "--port=0", "--workers=1"]
    environment = processes.environment(PATH=f"{COMMANDS}:{os.environ['PATH']}")
    log, members = tmp_path / "cluster.log", collections.defaultdict(list)
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as starter,
    ):
        try:
            while not (line := starter.stdout.readline()).startswith("Ready"):
                assert line, log.read_text()
                name, pid, url = line.split()
                members[name].append(Endpoint(url, pid))
            yield members
        finally:
            starter.terminate()
    assert starter.returncode == 0
    assert all(has_ended(member.pid) for kind in members.values() for member in kind)


def count_compiles(nodes):
    return [node.metric("compiles_total") for node in nodes]


def test_many_clients_cause_one_compile_for_each_kernel(cluster, local_digests, tmp_path):
    digests, sources = run_ranks(tmp_path, TILEC_SERVER=cluster["nginx"][0].url)
    assert (digests, sources) == (local_digests, {"remote": CLIENTS * KERNELS})
    compiles = count_compiles(cluster["node"])
    assert sum(compiles) == KERNELS and max(compiles) < KERNELS


def test_equal_source_meets_on_one_node_whose_work_outlives_it(cluster):
    (front,), nodes = cluster["nginx"], cluster["node"]
    source = SOURCE + "#" * 100_000
    with ThreadPoolExecutor(CLIENTS) as threads:
        values = [*range(KERNELS)] * CLIENTS
        answers = list(threads.map(lambda value: front.compile(value, source=source), values))
    assert {answer.status for answer in answers} == {200}
    assert sum(count_compiles(nodes)) == KERNELS
    assert sum(node.metric('hits_total{cache="remote"}') for node in nodes) == 0

    busiest, *rest = sorted(nodes, key=lambda node: -node.metric("compiles_total"))
    before = count_compiles(rest)
    os.kill(busiest.pid, signal.SIGTERM)
    wait_until(lambda: has_ended(busiest.pid))
    for value in range(KERNELS):
        assert front.compile(value, source=source).body == answers[value].body
    assert count_compiles(rest) == before


@pytest.mark.parametrize("victim", ["node", "redis"])
def test_a_death_in_mid_run_reaches_no_client(cluster, local_digests, tmp_path, victim):
    pid = cluster[victim][0].pid
    digests, sources = run_ranks(tmp_path, TILEC_SERVER=cluster["nginx"][0].url, VICTIM=pid)
    assert has_ended(pid)
    assert (digests, sources) == (local_digests, {"remote": CLIENTS * KERNELS})
