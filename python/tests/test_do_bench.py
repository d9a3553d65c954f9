"""`tilec.testing.do_bench`, on clocks that the tests control."""

import itertools
import types

import numpy as np
import pytest

import tilec as ct
from test_streams import run  # noqa: F401 (a fixture)
from tilec import testing


@pytest.fixture
def work(monkeypatch):
    """A function whose calls take 1, 2, 3, ... milliseconds."""
    now, lengths = [0], itertools.count(1)
    clock = types.SimpleNamespace(
        perf_counter=lambda: now[0] / 1e3, perf_counter_ns=lambda: now[0] * 10**6
    )
    monkeypatch.setattr(testing, "time", clock)

    def work():
        now[0] += next(lengths)

    return work


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"return_mode": "all"}, [4, 5, 6, 7]),
        ({}, 5.5),
        ({"return_mode": "min"}, 4),
        ({"return_mode": "max"}, 7),
        ({"return_mode": "median"}, 5.5),
        ({"quantiles": [0.5, 0, 0.25, 1]}, [5.5, 4, 4.75, 7]),
        ({"quantiles": [1]}, 7),
    ],
)
def test_only_the_runs_after_the_warm_up_count(work, options, expected):
    assert ct.testing.do_bench(work, warmup=4, rep=20, stream="cpu", **options) == expected


def test_a_kernel_on_the_host_is_timed_by_the_hosts_clock(work):
    @ct.kernel
    def count(x):
        ct.store(x, 0, ct.load(x, 0, ()) + 1)

    x = np.zeros(1, np.int32)

    def launch():
        work()
        ct.launch(None, (1,), count, (x,))

    assert (testing.do_bench(launch, 0, 0), x.item()) == (3, 3)


def test_gradients_are_dropped_before_each_run():
    tensor, seen = types.SimpleNamespace(grad=None), []

    def backward():
        seen.append(tensor.grad)
        tensor.grad = 1

    testing.do_bench(backward, 0, 0, iter([tensor]), stream="cpu")
    assert seen == [None] * 3


@pytest.mark.parametrize(
    "options", [{"return_mode": "mode"}, {"rep": -1}, {"quantiles": [50]}, {"stream": "cuda"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        testing.do_bench(int, **options)


def test_a_gpu_is_timed_by_events_on_the_stream_of_the_launch(run):  # noqa: F811
    body = """
    driver, stream = ctypes.CDLL("libcuda.so.1"), make_stream(128)
    ct.testing._time_on_host = lambda fn: -1000
    launch = lambda: ct.launch(stream, (1,), nothing, ())
    times = [
        ct.testing.do_bench(launch, 0, 0),
        ct.testing.do_bench(int, 0, 0, stream=stream),
        ct.testing.do_bench(launch, 0, 0, stream="cpu"),
        ct.testing.do_bench(int, 0, 0),
    ]
    errors = []
    calls = iter([1, 0])
    for function, capturing in ((lambda: 1 / next(calls), 0), (int, 1)):
        ctypes.c_int.in_dll(driver, "capturing").value = capturing
        try:
            ct.testing.do_bench(function, stream=stream)
        except Exception as error:
            errors.append(type(error).__name__)
    print(json.dumps([[time >= 0 for time in times], errors]))
    """
    assert run(body) == [
        [True, True, False, False],
        ["ZeroDivisionError", "TileUnsupportedFeatureError"],
    ]
