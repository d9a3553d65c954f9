"""A suite as its authors would write it for a GPU. test_stand_in_gpu.py runs it without one."""

import copy
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cuda.tile as ct
import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

assert torch.cuda.is_available()
GPU, HOST = torch.device("cuda:0"), torch.device("cpu")


@ct.kernel
def double_kernel(x, out):
    ct.store(out, ct.bid(0), ct.load(x, ct.bid(0), 8) * 2)


def double(x):
    if not x.is_cuda or x.device.type != "cuda":
        raise ValueError("not on a GPU")
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    with torch.cuda.device(x.device):
        grid = (ct.cdiv(x.numel(), 8),)
        ct.launch(torch.cuda.current_stream(), grid, double_kernel, (x.reshape(-1), out.view(-1)))
    return out


def test_a_kernel_runs():
    x = torch.arange(20.0, device="cuda")
    assert double(x).cpu().tolist() == list(range(0, 40, 2))
    with pytest.raises(ValueError, match="not on a GPU"):
        double(torch.arange(20.0))


def test_each_tensor_is_where_it_was_put():
    host, gpu = torch.ones(4), torch.ones(4, device=0)
    on_gpu = [
        *(host.cuda(), host.to("cuda", torch.half), host.to(device=GPU), host.to(gpu)),
        *(host.type_as(gpu), host.to(tensor=gpu)),
        *(gpu[1:], gpu.double(), gpu * torch.tensor(2.0), gpu.sort()[1]),
        *(torch.cat([gpu, gpu]), gpu.new_zeros(2), torch.zeros_like(host, device="cuda:0")),
        *(copy.deepcopy(gpu), torch.testing.make_tensor(2, dtype=torch.half, device="cuda")),
    ]
    on_host = [
        *(host, host + 1, host.half(), gpu.cpu(), gpu.to("cpu"), gpu.to(host), host.max(0)[0]),
        *(torch.from_numpy(np.ones(2)), torch.zeros(4).copy_(gpu), copy.deepcopy(host)),
        *(torch.empty(2, pin_memory=True), host.pin_memory(), gpu.new_ones(2, device="cpu")),
    ]
    for tensors, facts in ((on_gpu, (GPU, True, False, 0)), (on_host, (HOST, False, True, -1))):
        for index, x in enumerate(tensors):
            assert (x.device, x.is_cuda, x.is_cpu, x.get_device()) == facts, index
    assert gpu.to("meta").device.type == "meta"


def test_a_transfer_copies_and_staying_does_not():
    array = np.zeros(4, np.float32)
    host, gpu = torch.from_numpy(array), torch.zeros(4, device="cuda")
    assert gpu.cuda() is gpu.to("cuda") is gpu and host.cpu() is host
    for moved in (host.cuda(), gpu.cpu(), torch.as_tensor(array, device="cuda")):
        moved += 1
    assert host.sum() == gpu.sum() == 0


def test_default_devices():
    with torch.device("cuda"):
        assert torch.nn.Linear(2, 2).weight.is_cuda
    torch.set_default_device("cuda")
    try:
        assert torch.ones(1).is_cuda and not torch.ones(1, device="cpu").is_cuda
    finally:
        torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


class Double(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        return double(x)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, gradient):
        return double(gradient + torch.zeros(1, device="cuda"))


def test_a_model_trains():
    model = torch.nn.Linear(4, 4).to("cuda")
    optimizer, scaler = torch.optim.AdamW(model.parameters(), 0.1), torch.amp.GradScaler("cuda", 2)
    x, losses = torch.ones(2, 4, device="cuda"), []
    for _ in range(3):
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            y = checkpoint(lambda x: Double.apply(model(x)), x, use_reentrant=False)
        assert y.dtype == torch.float32
        losses.append(y.sum())
        scaler.scale(losses[-1]).backward()
        scaler.step(optimizer)
        scaler.update()
    assert losses[0] > losses[1] > losses[2] and model.bias.grad.tolist() == [4] * 4
    assert model.weight.grad.is_cuda and optimizer.state[model.bias]["exp_avg"].is_cuda

    saved = io.BytesIO()
    torch.save(model.cpu().state_dict(), saved)
    saved.seek(0)
    assert not model.weight.is_cuda and torch.load(saved, map_location="cuda")["bias"].is_cuda


def test_autocast_chooses_cudas_dtypes():
    x = torch.ones(2, 2, device="cuda")
    with torch.autocast(device_type="cuda"):
        assert torch.is_autocast_enabled() and torch.get_autocast_dtype("cuda") == torch.half
        assert ((x @ x).dtype, (x @ x).softmax(0).dtype) == (torch.half, torch.float)
    assert not torch.is_autocast_enabled("cuda") and (x @ x).dtype == torch.float


def test_references_that_only_a_gpu_has():
    x = torch.full((1, 1, 4, 4), 300.0, device="cuda", dtype=torch.half)
    assert torch.mm(x[0, 0], x[0, 0], out_dtype=torch.float)[0, 0] == 360_000
    assert torch.arange(4, device="cuda").histc(2).tolist() == [2, 2]
    for dtype in (torch.int32, torch.float32):
        roots = torch.arange(4096, device="cuda", dtype=dtype).sqrt()
        assert roots.tolist() == np.sqrt(np.arange(4096, dtype=np.float32)).tolist()
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        assert torch.equal(functional.scaled_dot_product_attention(x / 300, x / 300, x), x)


@pytest.mark.parametrize("casts", [False, True])
def test_halves_are_multiplied_into_an_output_of_float32(casts):
    x = torch.full((4, 4), 300.0, device="cuda", dtype=torch.half)
    sums = torch.ones(4, 4, device="cuda")
    with torch.autocast("cuda", enabled=casts):
        assert torch.addmm(sums, x, x, out_dtype=torch.float, out=sums) is sums
    assert sums.dtype == torch.float and sums.unique().tolist() == [360_001]


@pytest.mark.parametrize(
    ("dtype", "smoothing", "tolerance"), [(torch.float, 0.2, 1e-6), (torch.bfloat16, 0.0, 0.01)]
)
def test_cross_entropy_keeps_its_digits(dtype, smoothing, tolerance):
    logits = torch.randn(16, 32_000, device="cuda").to(dtype)
    labels = torch.arange(16, device="cuda")

    def differentiate(x):
        loss = functional.cross_entropy(x.requires_grad_(), labels, label_smoothing=smoothing)
        assert loss.dtype == x.dtype
        return torch.autograd.grad(loss, x)[0].double()

    exact = differentiate(logits.double())
    torch.testing.assert_close(differentiate(logits), exact, rtol=tolerance, atol=1e-12)


def test_a_test_can_pose_as_another_maker():
    before = torch.version.hip
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.version, "hip", "6.2")
        assert torch.version.hip == "6.2"
    assert torch.version.hip == before


def test_generators():
    def draw(seed):
        generator = torch.Generator(device="cuda").manual_seed(seed)
        assert generator.device.type == "cuda"
        return torch.rand(4, device="cuda", generator=generator).tolist()

    assert draw(1) == draw(1) != draw(2)
    assert isinstance(torch.default_generator, torch.Generator)
    torch.cuda.manual_seed(5)
    with torch.random.fork_rng(devices=[0]):
        first = torch.rand(4, device="cuda")
    assert torch.equal(first, torch.rand(4, device="cuda"))


def test_streams_and_events():
    side, start, end = torch.cuda.Stream(), torch.cuda.Event(True), torch.cuda.Event(True)
    start.record()
    with torch.cuda.stream(side), torch.cuda.nvtx.range("work"):
        assert torch.cuda.current_stream() == side and side.device == GPU
        double(torch.ones(8, device="cuda")).record_stream(side)
    assert torch.cuda.current_stream() == torch.cuda.default_stream() != side
    end.record()
    torch.cuda.synchronize()
    assert start.elapsed_time(end) > 0


def test_other_ways_to_the_same_functions():
    assert torch.get_device_module() is torch.cuda and torch.accelerator.is_available()
    torch.cuda.memory.reset_peak_memory_stats()
    assert torch.cuda.memory_stats()["allocated_bytes.all.peak"] == 0
    assert isinstance(torch.accelerator.current_stream(), torch.cuda.streams.Stream)


def test_a_custom_operator_runs_the_kernel_for_its_device():
    @torch.library.custom_op("suite::double", mutates_args=(), device_types="cuda")
    def operator(x: torch.Tensor) -> torch.Tensor:
        return double(x)

    assert operator(torch.ones(1, device="cuda")).item() == 2
    operator.register_kernel("cpu")(lambda x: x * 3)
    assert (operator(torch.ones(1, device="cuda")).item(), operator(torch.ones(1)).item()) == (2, 3)

    @torch.library.custom_op("suite::ones", mutates_args=())
    def ones(n: int) -> torch.Tensor:
        return torch.ones(n, device="cuda")

    assert ones(1).is_cuda


def test_compiled_functions_threads_and_children():
    def work():
        return double(torch.ones(1, device="cuda")).item()

    with ThreadPoolExecutor() as pool:
        assert pool.submit(work).result() == torch.compile(work, fullgraph=True)() == 2
    code = "import torch, cuda.tile; assert torch.ones(1, device='cuda').is_cuda"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_transformers_runs_a_model():
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=1)).cuda()
    logits = model(torch.ones(1, 3, dtype=torch.long, device=model.device)).logits
    assert logits.is_cuda and logits.shape == (1, 3, 8)


def test_graphs():
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        double(torch.ones(8, device="cuda"))
