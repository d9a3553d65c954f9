"""Streams, graphs and threads, which only a real GPU has."""

import threading

import pytest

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
