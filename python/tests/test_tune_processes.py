"""Tunings that outlive a process, and processes that tune at once."""

import json
import os

import pytest

import cache_site
import processes
import servers

# With FAVOURITE, a process finds that block the fastest, and waits until RIVALS have all timed.
MAIN = """
    import array, json, os, time
    import tilec as ct
    import tilec._host, tilec._language, tilec._parallel  # Another user may not read them.
    from tilec.tune._engine import Entrant

    @ct.autotune([{"BLOCK": 2**n} for n in range(8)])
    @ct.kernel
    def increment(x, BLOCK: ct.Constant[int]):
        ct.store(x, ct.bid(0), ct.load(x, ct.bid(0), BLOCK) + 1)

    runs, measure = [], Entrant.time

    def spy(entrant, watch):
        runs.append(measure(entrant, watch))
        if "FAVOURITE" not in os.environ:
            return runs[-1]
        open(f"timing/{os.getpid()}", "w").close()
        while len(os.listdir("timing")) < int(os.environ["RIVALS"]):
            time.sleep(0.01)
        return 1.0 if entrant.make_args()[-1] == int(os.environ["FAVOURITE"]) else 9.0

    Entrant.time = spy

    def become(user):
        os.setgid(user)
        os.setuid(user)

    exec(os.environ.get("SETUP", ""))
    found = []
    for kernel in (increment, ct.autotune(increment.configs)(increment.kernel)):
        x = array.array("i", [0] * 256)
        ct.launch(None, lambda config: (256 // config["BLOCK"],), kernel, (x,))
        assert set(x) == {1}
        found += kernel.results.values()
    assert found[0].best == found[1].best
    print(json.dumps({
        "winner": found[0].best.config["BLOCK"],
        "cache": [result.cache for result in found],
        "runs": len(runs),
        "compiles": ct.cache.stats()["compiles"],
    }))
"""


@pytest.fixture
def site(site):
    processes.write(site.script, MAIN)
    site.make_folder("timing", 0o777)
    return site


def run_rivals(site, count, waits_for, settings=lambda index: {}):
    started = [
        site.start(FAVOURITE=2**index, RIVALS=waits_for, **settings(index))
        for index in range(count)
    ]
    return [processes.finish(process)[0] for process in started]


def test_a_second_process_neither_compiles_nor_times(site):
    first, second = site.report(), site.report()
    assert (first["cache"], first["compiles"]) == (["miss", "memory"], 8)
    assert second == {**first, "cache": ["disk", "memory"], "runs": 0, "compiles": 0}

    (tuning,) = json.loads(site.command("tile-cache", "tunings", "--json"))
    assert tuning["winner"] == f"BLOCK={first['winner']}"
    assert len([c for c in tuning["candidates"] if c["mean_us"] > 0]) == 8
    assert f"  * {tuning['winner']}: " in site.command("tile-cache", "tunings")
    assert "(new)" not in site.command("tile-cache", "explain", tuning["key"])

    site.command("tile-cache", "export", "export")
    third = site.report(TILEC_CACHE_DIR=site.folder / "empty", TILEC_CACHE_LAYERS="export")
    assert third == {**second, "cache": ["layer", "memory"]}
    assert site.report(TILEC_NUM_THREADS=len(os.sched_getaffinity(0)) + 7)["runs"] > 0


def test_with_nowhere_to_write_a_process_tunes_once(site):
    locked = site.make_folder("locked", 0o555)
    settings = {"HOME": locked, "TMPDIR": locked, "TILEC_CACHE_DIR": None}
    report = site.report(warnings=1, SETUP=cache_site.unprivileged(), **settings)
    assert (report["cache"], report["compiles"]) == (["miss", "memory"], 8)
    assert not list(locked.iterdir())


def test_of_eight_processes_one_tunes(site):
    reports = run_rivals(site, 8, waits_for=1)
    assert len({report["winner"] for report in reports}) == 1
    assert sum(report["runs"] > 0 for report in reports) == 1


def test_processes_that_tire_of_waiting_still_agree(site):
    reports = run_rivals(site, 4, 4, lambda index: {"TILEC_CACHE_LOCK_TIMEOUT": 0.01})
    assert len({report["winner"] for report in reports}) == 1
    assert sorted(report["cache"][0] for report in reports) == ["disk"] * 3 + ["miss"]


def test_eight_machines_agree_through_redis(site, redis):
    def settings(index):
        return {
            "TILEC_CACHE_DIR": site.folder / f"root{index}",
            "TILEC_CACHE_REMOTE": f"redis://{servers.HOST}:{redis.port}",
            "TILEC_CACHE_REMOTE_TIMEOUT": 60,
        }

    reports = run_rivals(site, 8, 8, settings)
    (winner,) = {report["winner"] for report in reports}
    assert sorted(report["cache"][0] for report in reports) == ["miss"] + ["remote"] * 7
    for index in range(8):
        (tuning,) = json.loads(site.command("tile-cache", "tunings", "--json", **settings(index)))
        assert tuning["winner"] == f"BLOCK={winner}"

    redis.call("SET", f"tilec:{tuning['key']}", "damaged")
    assert [site.report(**settings(index))["cache"][0] for index in (8, 9)] == ["miss", "remote"]
