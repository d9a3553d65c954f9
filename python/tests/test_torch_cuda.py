"""Streams, graphs and threads, which only a real GPU has."""

import threading
from pathlib import Path

import pytest

import kernels
import processes
import tilec as ct

pytestmark = pytest.mark.hardware


@ct.kernel
def increment(x):
    i = ct.bid(0)
    ct.store(x, (i,), ct.load(x, (i,), (128,)) + 1)


@pytest.fixture
def torch(device):
    return pytest.importorskip("torch")


def test_a_launch_is_ordered_on_its_stream(torch):
    x = torch.zeros(1024, device="cuda")
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for handle in (stream, stream.cuda_stream):
            torch.cuda._sleep(10**7)
            x *= 3
            ct.launch(handle, (8,), increment, (x,))
        assert (x == 4).all()


def test_a_graph_replays_a_launch_after_its_kernel_is_gone(torch):
    x = torch.zeros(1024, device="cuda")
    kernel = increment.replace_hints()
    ct.launch(torch.cuda.current_stream(), (8,), kernel, (x,))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        ct.launch(torch.cuda.current_stream(), (8,), kernel, (x,))
    del kernel
    graph.replay()
    graph.replay()
    assert (x == 3).all()


FIRST_LAUNCH = """
    import json, torch
    import tilec as ct
    from kernels import matmul

    a = torch.ones(256, 256, dtype=torch.float16, device="cuda")
    out = torch.zeros_like(a)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        ct.launch(torch.cuda.current_stream(), (2, 2), matmul, (a, a, out, 128, 128, 64))
    before = out.max().item()
    a *= 2
    graph.replay()
    print(json.dumps([before, out.unique().tolist()]))
"""


def test_the_first_launch_of_a_process_can_be_captured(torch, tmp_path):
    """It opens the driver, compiles, loads, asks for shared memory, and on sm_90 encodes maps."""
    script = processes.write(tmp_path / "main.py", FIRST_LAUNCH)
    path = f"{processes.PACKAGE_PARENT}:{Path(kernels.__file__).parent}"
    assert processes.run(script, PYTHONPATH=path)[0] == [0, [1024]]


def test_a_capture_can_use_a_stored_tuning_but_cannot_tune(torch):
    def launch_new_tuned_kernel():
        tuned = ct.autotune([{"occupancy": 1}, {"occupancy": 2}], quiet=True)(increment)
        ct.launch(torch.cuda.current_stream(), (8,), tuned, (x,))

    x = torch.zeros(1024, device="cuda")
    untuned, tuned = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(untuned):
        x += 10
        with pytest.raises(ct.TileUnsupportedFeatureError, match="launch it once before"):
            launch_new_tuned_kernel()
    launch_new_tuned_kernel()
    with torch.cuda.graph(tuned):
        launch_new_tuned_kernel()
    for graph in (untuned, tuned, tuned):
        graph.replay()
    assert (x == 13).all()


def test_the_operator_is_captured_from_the_current_stream(torch):
    from tilec.torch import launch

    x = torch.zeros(1024, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch((8,), increment, (x,))
    graph.replay()
    graph.replay()
    assert (x == 2).all()


def test_a_thread_without_a_context_can_launch(torch):
    x = torch.zeros(1024, device="cuda", requires_grad=True)
    thread = threading.Thread(target=ct.launch, args=(0, (8,), increment, (x,)))
    thread.start()
    thread.join()
    assert (x == 1).all()


def test_host_and_gpu_arrays_do_not_mix(torch):
    @ct.kernel
    def two(a, b):
        pass

    with pytest.raises(ValueError, match="on the host, but the arrays before it are on"):
        ct.launch(0, (1,), two, (torch.zeros(1, device="cuda"), torch.zeros(1)))
