"""`ct.autotune` and `ct.tune.exhaustive_search`, within one process."""

import gc
import io
import itertools
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest

import kernels
import tilec as ct
from tilec.tune import _engine, _race

Int = ct.Constant[int]
STEP = 1
BLOCKS = [{"BLOCK": 16}, {"BLOCK": 32}, {"BLOCK": 64}]


@ct.kernel
def increment(x, BLOCK: Int):
    i = ct.bid(0)
    ct.store(x, i, ct.load(x, i, BLOCK) + STEP)


@ct.autotune(BLOCKS)
@ct.kernel
def decorated(x, BLOCK: Int):
    """Its own text."""


def cover(x):
    return lambda config: (ct.cdiv(len(x), config["BLOCK"]),)


def launch(tuned, size=64, dtype=np.float32):
    x = np.zeros(size, dtype)
    ct.launch(None, cover(x), tuned, (x,))
    assert (x == STEP).all()
    return list(tuned.results.values())[-1]


def search(sizes, x, stream=None, quiet=True, **keywords):
    grid, args = lambda size: (ct.cdiv(len(x), size),), lambda size: (x, size)
    return ct.tune.exhaustive_search(sizes, stream, grid, increment, args, quiet=quiet, **keywords)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path):
    ct.cache.configure(directory=tmp_path / "cache")
    yield
    ct.cache.configure()


class Clock:
    """A run of `increment` takes `times[BLOCK]` microseconds, and is noted in `runs`."""

    def __init__(self):
        self.times = {16: 30.0, 32: 10.0, 64: 15.0}
        self.runs = []

    def time(self, code, grid, args):
        self.runs.append(args[-1])
        if isinstance(us := self.times[args[-1]], BaseException):
            raise us
        return us

    def close(self):
        pass


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(_engine._native, "Stopwatch", lambda *_: clock)
    return clock


def test_the_fastest_configuration_is_launched(clock):
    tuned, x, seen = ct.autotune(BLOCKS)(increment), np.zeros(64), []
    for _ in range(2):
        ct.launch(None, lambda config: seen.append(config) or (1,), tuned, (x,))
    assert seen[-2:] == [{"BLOCK": 32}] * 2
    assert x.tolist() == [2] * 32 + [0] * 32


def test_each_class_of_arguments_is_tuned_once(clock):
    tuned = ct.autotune(BLOCKS)(increment)

    def is_timed(*arguments):
        clock.runs.clear()
        launch(tuned, *arguments)
        return bool(clock.runs)

    sizes = [64, 64, 36, 68, 128, 32, 0]
    assert [size for size in sizes if is_timed(size)] == [64, 68, 32, 0]
    assert is_timed(64, np.int32)
    assert next(iter(tuned.results)).startswith("up to 64 for (float32[::1]@16) on ")


def test_a_key_replaces_the_class_of_shapes(clock):
    tuned = ct.autotune(BLOCKS, key=lambda x: (np.int64(len(x) % 3), "a"))(increment)
    for size in (12, 1200, 16):
        launch(tuned, size)
    assert [name.split(" for ")[0] for name in tuned.results] == ['key [0, "a"]', 'key [1, "a"]']
    with pytest.raises(TypeError, match="the key must be made of numbers"):
        launch(ct.autotune(BLOCKS, key=lambda x: object())(increment))


def test_a_result_is_found_whatever_the_order_of_the_candidates(clock):
    first = launch(ct.autotune(BLOCKS)(increment))
    clock.runs.clear()
    second = launch(ct.autotune([*BLOCKS[1:], BLOCKS[0]])(increment))
    assert (first.cache, second.cache, clock.runs) == ("miss", "memory", [])
    assert second.best == first.best
    assert [m.mean_us for m in second.successes] == [10, 15, 30]


def test_other_code_other_candidates_or_another_device_tune_again(clock, monkeypatch):
    tuned = ct.autotune(BLOCKS)(increment)
    launch(tuned)
    assert launch(ct.autotune(BLOCKS[:2])(increment)).cache == "miss"
    with ct.simulate("sm_80"):
        assert launch(tuned).cache == "miss"
    monkeypatch.setitem(globals(), "STEP", 2)
    clock.runs.clear()
    launch(tuned)
    assert set(clock.runs) == {16, 32, 64}


def test_with_the_cache_off_the_kernel_still_remembers(clock):
    ct.cache.configure(mode="off")
    tuned = ct.autotune(BLOCKS)(increment)
    assert launch(tuned).cache == "off"
    clock.runs.clear()
    launch(tuned)
    assert not clock.runs


def test_an_interrupted_search_stores_nothing_and_holds_no_lock(clock):
    tuned = ct.autotune(BLOCKS)(increment)
    clock.times[64] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        launch(tuned)
    clock.times[64] = 1.0
    result = launch(tuned)
    assert (result.cache, result.best.config) == ("miss", {"BLOCK": 64})


@pytest.mark.parametrize(
    "error", [ct.TileDeviceError("out of memory"), MemoryError(), ct.TileCompilerTimeoutError("")]
)
def test_a_failure_that_may_pass_is_not_stored(clock, error):
    clock.times[32] = error
    result = launch(ct.autotune(BLOCKS)(increment))
    assert (result.best.config, result.cache) == ({"BLOCK": 64}, "off")
    assert [failure[1] for failure in result.failures] == [type(error)]
    clock.times[32] = 10.0
    result = launch(ct.autotune(BLOCKS)(increment))
    assert (result.best.config, result.cache) == ({"BLOCK": 32}, "miss")


def test_threads_share_one_search(clock):
    results = []
    work = lambda: results.append(launch(ct.autotune(BLOCKS)(increment)).cache)  # noqa: E731
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(results) == ["memory"] * 3 + ["miss"]


def test_candidates_compile_at_the_same_time(clock, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2})
    together, compile = threading.Barrier(3, timeout=60), _engine.Job.compile

    def meet(job):
        if threading.current_thread() is not threading.main_thread():
            together.wait()
        return compile(job)

    monkeypatch.setattr(_engine.Job, "compile", meet)
    assert not launch(ct.autotune(BLOCKS)(increment)).failures


def test_losers_are_dropped_early():
    samples = {"best": [9, 11], "rival": [9.1, 11.1], "behind": [14, 16], "hopeless": [40, 50]}
    runs = {name: itertools.cycle(times).__next__ for name, times in samples.items()}
    stopped = []
    timings = _race.race(runs, _race.Rules(), lambda: stopped.append(1))
    counts = {name: timing.samples for name, timing in timings.items()}
    assert counts == {"best": 100, "rival": 100, "behind": 5, "hopeless": 2}
    assert len(stopped) == 4


def test_a_run_that_was_interrupted_does_not_count():
    assert _race.summarize([10, 10, 900, 10]) == (4, 10, 0)


@ct.kernel
def scramble(BLOCK: Int, source, parts, pair, count):
    """Does not give the same result twice, and writes through every kind of argument."""
    target, step = pair
    ct.store(target, 0, ct.load(source, 0, 16) * 2 + step)
    ct.store(parts[1], 0, ct.load(parts[0], 0, 16) + ct.load(parts[1], 0, 16))
    ct.atomic_add(count, 0, 1)


def test_tuning_changes_no_result(device):
    def run(kernel, *constants):
        shared, grid, count = np.arange(64.0), np.arange(64.0).reshape(16, 4), np.zeros(1, np.int32)
        parts = [grid[:, 0], grid[:, 2]]
        device.launch((1,), kernel, (*constants, shared[3:35:2], parts, (shared[3:35:2], 1), count))
        return shared.tolist(), grid.tolist(), count.tolist()

    tuned = ct.autotune(BLOCKS[:2])(scramble)
    assert run(tuned) == run(scramble, 16)
    (result,) = tuned.results.values()
    assert [m.mean_us > 0 for m in result.successes] == [True, True]


def test_timing_runs_see_the_launchs_data():
    @ct.kernel
    def check(x, alias, BLOCK: Int):
        ct.assert_(ct.load(x, 0, 4) == ct.arange(4, dtype=ct.int32))
        ct.store(x, 0, ct.full(4, 9, ct.int32))
        ct.assert_(ct.load(alias, 0, 2) == 9)

    x = np.arange(4, dtype=np.int32)[::-1].copy()[::-1]
    tuned = ct.autotune(BLOCKS)(check)
    ct.launch(None, (1,), tuned, (x, x[2:]))
    (result,) = tuned.results.values()
    assert not result.failures and min(m.num_samples for m in result.successes) > 1


def test_timing_runs_are_not_counted_by_the_simulator():
    tuned, x = ct.autotune(BLOCKS)(increment), np.zeros(64, np.float32)
    with ct.simulate("sm_80") as with_tuning:
        ct.launch(None, cover(x), tuned, (x,))
    with ct.simulate("sm_80") as without:
        ct.launch(None, cover(x), tuned, (x,))
    assert dict(with_tuning) == dict(without)


def test_hints_are_candidates_and_what_does_not_fit_is_skipped():
    small = {"BM": 16, "BN": 16, "BK": 16}
    configs = [{**small, "BM": 4096, "BN": 4096}, {**small, "num_worker_warps": 8}]
    a, out = np.ones((16, 16), np.float16), np.zeros((16, 16), np.float16)
    for cache in ("miss", "memory"):
        tuned = ct.autotune(configs)(kernels.matmul)
        with ct.simulate("sm_80"):
            ct.launch(None, (1, 1), tuned, (a, a.copy(), out))
        (result,) = tuned.results.values()
        ((config, kind, reason),) = result.failures
        assert (result.cache, result.best.config, config) == (cache, configs[1], configs[0])
        assert kind is ct.TileUnsupportedFeatureError and "smaller tiles" in reason
    assert (out == 16).all()


def test_a_mistake_that_all_candidates_share_is_raised_as_it_is():
    tuned, x = ct.autotune(BLOCKS)(increment), np.zeros(64)
    x.flags.writeable = False
    with pytest.raises(ct.TileArgumentError, match="read-only"):
        ct.launch(None, cover(x), tuned, (x,))
    with pytest.raises(TypeError, match="takes 1 argument, not 2"):
        ct.launch(None, (1,), tuned, (x, 16))
    with pytest.raises(ValueError, match=r"(?s)no configuration ran.* 24 .* 48 "):
        launch(ct.autotune([{"BLOCK": 24}, {"BLOCK": 48}])(increment))


@pytest.mark.parametrize(
    ("configs", "message"),
    [
        ([], "no configurations"),
        ({"BLOCK": 16}, "list of configurations"),
        (increment, "list of configurations"),
        ([16], "is a dict"),
        ([{"BLOK": 16}], "neither a parameter of kernel 'increment' nor a hint"),
        ([{"x": 16}], "not a ct.Constant"),
        ([{"BLOCK": 16, "occupancy": 99}], "occupancy must be"),
        ([{"BLOCK": 16}, {}], "do not set the same parameters"),
    ],
)
def test_wrong_configurations_are_refused_at_once(configs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ct.autotune(configs)(increment)


def test_a_tuned_kernel_is_an_ordinary_object(clock):
    assert pickle.loads(pickle.dumps(decorated)) is decorated
    assert (decorated.__name__, decorated.__doc__) == ("decorated", "Its own text.")
    cycle = []
    tuned = ct.autotune(BLOCKS, key=lambda x, cycle=cycle: 0)(increment)
    cycle.append(tuned)
    launch(tuned)
    alive = weakref.ref(tuned)
    del tuned, cycle
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(("is_terminal", "quiet"), [(True, False), (True, True), (False, False)])
def test_only_a_terminal_shows_progress(is_terminal, quiet, clock, monkeypatch):
    pytest.importorskip("tqdm")
    output = io.StringIO()
    output.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", output)
    launch(ct.autotune(BLOCKS, quiet=quiet)(increment))
    if is_terminal and not quiet:
        assert "compiling increment" in output.getvalue()
        assert "timing increment" in output.getvalue()
    else:
        assert output.getvalue() == ""


def test_a_search_picks_the_fastest_and_keeps_its_failures(clock):
    result = search([16, 24, 32, 64], np.zeros(64), hints_fn=lambda size: {"occupancy": 2})
    assert (result.best.config, result.best.mean_us, result.best.num_samples) == (32, 10.0, 5)
    assert [m.config for m in result.successes] == [16, 32, 64]
    assert [failure[:2] for failure in result.failures] == [(24, ct.TileTypeError)]
    assert result.summary(top_k=1, bottom_k=0).splitlines()[:3] == [
        "3 succeeded, 1 failed",
        "        10.0 +- 0.0 us  32",
        "         ...",
    ]


def test_a_search_is_remembered_for_the_same_launches_only(clock):
    sizes = [64, 64, 62]
    assert [search([16, 32], np.zeros(n)).cache for n in sizes] == ["miss", "memory", "miss"]


def test_configurations_need_no_useful_repr(clock):
    class Size:
        def __init__(self, value):
            self.value = value

    x = np.zeros(64)
    for values, cache in (((16, 32, 16), "miss"), ((32, 16), "memory")):
        result = ct.tune.exhaustive_search(
            [Size(value) for value in values],
            None,
            lambda _: (1,),
            increment,
            lambda s: (x, s.value),
        )
        assert (result.best.config.value, result.cache) == (32, cache)
        assert len(result.successes) == len(values)


def test_a_search_with_no_success_raises(clock):
    clock.times[16] = 2e6
    with pytest.raises(ValueError, match="16: TimeoutError: a run took 2 s"):
        search([16], np.zeros(64), single_run_timeout_sec=1)
    with pytest.raises(ValueError, match="is empty"):
        search([], np.zeros(64))


@pytest.mark.large
def test_a_search_runs_the_kernel_in_place(device):
    x, stream = np.zeros(64), None
    if device.name == "gpu":
        import torch

        x, stream = torch.zeros(64, device="cuda"), torch.cuda.current_stream()
    result = search([16, 64], x, stream)
    assert result.best.mean_us > 0
    assert x.tolist() == [sum(1 + m.num_samples for m in result.successes)] * 64


def test_a_run_that_hangs_is_ended_at_the_timeout():
    @ct.kernel
    def await_value(x, VALUE: ct.Constant[int]):
        while ct.atomic_add(x, 0, 0) != VALUE:
            pass

    def make_args(value):
        return np.zeros(1, np.int32), value

    result = ct.tune.exhaustive_search(
        [1, 0], None, lambda _: (2,), await_value, make_args, quiet=True, single_run_timeout_sec=0.5
    )
    assert result.best.config == 0
    assert [failure[:2] for failure in result.failures] == [(1, TimeoutError)]


def test_a_search_with_a_warm_cache_is_another_search(clock, monkeypatch):
    flushes = []
    monkeypatch.setattr(_engine._native, "Stopwatch", lambda *a: flushes.append(a[2]) or clock)
    caches = [search([16, 32], np.zeros(64), flush_l2=flag).cache for flag in (True, False, False)]
    assert (caches, flushes) == (["miss", "miss", "memory"], [True, False])
