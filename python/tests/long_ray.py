"""Sweeps on a real Ray cluster of two nodes, for `make test-ray-long`.

Ray's processes listen on every interface, so the cluster lives in namespaces of its own: it has
no network but loopback, and its processes end with the script.
"""

import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

import processes

ISOLATED = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc"

PRELUDE = """
    import fcntl, glob, os, socket, struct, threading, time, warnings

    SIOCSIFFLAGS, IFF_UP = 0x8914, 1
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

    import numpy as np
    import ray
    from ray.cluster_utils import Cluster

    import tilec as ct
    from tilec.tune import _cluster
    from tilec.tune._engine import Entrant

    @ct.kernel
    def scale(x, parts, SIZE: ct.Constant[int], FACTOR: ct.Constant[int]):
        i = ct.bid(0)
        ct.assert_(ct.load(parts[1], 0, 2) == 5)
        ct.store(x, i, ct.load(x, i, SIZE) * FACTOR)

    def start(*settings):
        \"""A head that only schedules, and a node for each of `settings`.\"""
        cluster = Cluster()
        common = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 << 20, "num_gpus": 0}
        cluster.add_node(num_cpus=0, include_dashboard=False, **common)
        nodes, original = [], dict(os.environ)
        for index, variables in enumerate(settings):
            os.environ.update(TILEC_CACHE_DIR=os.path.abspath(f"node{index}"), **variables)
            nodes.append(cluster.add_node(num_cpus=1, **common))
            os.environ.clear()
            os.environ.update(original)
        ray.init(cluster.address, _node_ip_address="127.0.0.1")
        return cluster, nodes

    def count_entries(index):
        return len(glob.glob(f"node{index}/*/*.tilec"))

    def tune(factor):
        tuned = ct.autotune([{"SIZE": size} for size in (1, 24, 256, 1024)])(scale)
        x, parts = np.ones(1 << 16), [np.zeros(2), np.full(4, 5.0)[::2]]
        with ct.use_ray():
            ct.launch(None, lambda config: (len(x) // config["SIZE"],), tuned, (x, parts, factor))
        assert (x == factor).all()
        (result,) = tuned.results.values()
        assert [config["SIZE"] for config, _, _ in result.failures] == [24], result
        return result

    EXAMPLE = np.ones(64), [np.ones(2)], 64
    TARGETS = ["cpu", "sm_90", "gfx942"]
    warnings.filterwarnings("error", "tilec")
"""


def run(steps):
    if subprocess.run([*ISOLATED.split(), "true"], capture_output=True).returncode != 0:
        pytest.skip("user namespaces are not allowed")
    # Not under tmp_path, which is too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "main.py")
        script.write_text(textwrap.dedent(PRELUDE) + textwrap.dedent(steps))
        settings = processes.environment(
            TILEC_CACHE_DIR=f"{folder}/caller",
            TILEC_NUM_THREADS=1,
            HOME=folder,  # Ray keeps a token there.
            RAY_TMPDIR=folder,
            RAY_USAGE_STATS_ENABLED=0,
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0,  # Keeps Ray from looking for a route outside.
        )
        command = [*ISOLATED.split(), sys.executable, script]
        subprocess.run(command, env=settings, cwd=folder, check=True, timeout=600)


def test_a_sweep_gives_the_bytes_of_a_local_one_and_outlives_a_node():
    run("""
        cluster, nodes = start({}, {})
        pairs = [(scale, (*EXAMPLE, factor)) for factor in range(60)]
        entries_at_kill = []

        def kill():
            while count_entries(1) < 3:
                time.sleep(0.01)
            cluster.remove_node(nodes[1], allow_graceful=False)
            entries_at_kill.append(count_entries(0) + count_entries(1))

        threading.Thread(target=kill, daemon=True).start()
        with ct.use_ray():
            swept = ct.precompile(pairs, TARGETS)
            assert {c.cache for c in ct.precompile(pairs, TARGETS)} == {"memory"}
            try:
                ct.precompile([(scale, (*EXAMPLE[:2], 1 << 22, 1))], "sm_80")
                raise AssertionError("a tile that does not fit has compiled")
            except ct.TileUnsupportedFeatureError as error:
                assert error.loc.filename.endswith("main.py")
        assert entries_at_kill[0] < len(swept)
        assert {c.cache for c in swept} == {"remote"} and ct.cache.stats()["compiles"] == 0

        ct.cache.configure()
        assert {c.cache for c in ct.precompile(pairs, TARGETS)} == {"disk"}
        ct.cache.configure(mode="off")
        assert [c.binary for c in ct.precompile(pairs, TARGETS)] == [c.binary for c in swept]
    """)


def test_candidates_are_timed_on_the_nodes_that_have_the_device():
    run("""
        @ray.remote(num_cpus=1)
        class Holder:
            pass

        cluster, nodes = start({}, {}, {"TILEC_NUM_THREADS": "3"})
        time_here, Entrant.time = Entrant.time, None
        assert tune(2).cache == "miss" and ct.cache.stats()["compiles"] == 0
        ct.cache.configure()
        assert tune(2).cache == "disk"

        x, parts = np.ones(64), [np.zeros(2), np.full(2, 5.0)]
        arguments = lambda value: (x, [parts[0], np.full(2, value)], 64, 2)
        with ct.use_ray():
            result = ct.tune.exhaustive_search([5.0, 6.0], None, lambda _: (1,), scale, arguments)
        assert result.best.config == 5 and result.failures[0][:2] == (6, ct.TileDeviceError)

        cluster.remove_node(nodes[0], allow_graceful=False)
        assert tune(3).cache == "miss"

        # Other work takes the second node. The third has more threads, and so another device.
        holder = Holder.options(label_selector={"ray.io/node-id": nodes[1].node_id}).remote()
        ray.get(holder.__ray_ready__.remote())
        Entrant.time, _cluster._ANSWER_SECONDS = time_here, 3
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert tune(4).cache == "miss"
        assert any("no free node" in str(warning.message) for warning in caught)
    """)
