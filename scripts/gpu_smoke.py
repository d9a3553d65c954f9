"""One of the first checks of a GPU, which ends with what it saw. gpu_check.py drives it.

gpu_smoke.py CHECK gpu|TARGET
"""

import contextlib
import ctypes
import os
import sys
import tempfile
from typing import Any

import numpy as np
import torch

import launches
import tilec as ct
from corpus import reference
from devices import Device
from workloads import Arrays

SKIPPED = 77


def compare(actual: Any, expected: Any) -> str:
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    if not error < 2e-3:
        sys.exit(f"wrong result: the relative error is {error:.3g}")
    return f"the relative error is {error:.1e}"


def add(device: Device) -> str:
    x, y, out = (Arrays("float32").normal(5000) for _ in range(3))
    device.launch(*launches.add(x, y, out, 1024))
    name = f"simulated {device.name}" if device.simulated else torch.cuda.get_device_name()
    versions = f"Python {sys.version.split()[0]}, PyTorch {torch.__version__}"
    return f"{name}, {versions}: {compare(out, x + y)}"


def run_checked(device: Device, launch: launches.Launch, mark: str, **hints: int) -> None:
    """On Hopper, the code must have the instruction `mark`."""
    kernel, target = launch.kernel.replace_hints(**hints), device.name
    if not device.simulated:
        target = "sm_{}{}".format(*torch.cuda.get_device_capability())
    if target == "sm_90" and mark not in ct.compile(kernel, launch.args, target).asm:
        sys.exit(f"the kernel has no {mark}")
    device.launch(launch.grid, kernel, launch.args)


def tma_matmul(device: Device, mark: str = "cp.async.bulk.tensor", **hints: int) -> str:
    a, b, out = (Arrays().normal(*shape) for shape in ((200, 512), (512, 256), (200, 256)))
    run_checked(device, launches.matmul(a, b, out, 128, 128, 64), mark, **hints)
    return compare(out, np.float32(a) @ b)


def attention(device: Device, mark: str = "wgmma", **hints: int) -> str:
    q, k, v, out = (Arrays().normal(2, 384, 64) for _ in range(4))
    run_checked(device, launches.attention(q, k, v, 0.125, out, 128, 64), mark, **hints)
    return compare(out, reference.attend(q, k, v, 0.125))


def roles(device: Device) -> str:
    tma_matmul(device, "setmaxnreg", warp_roles=True, num_worker_warps=8)
    return attention(device, "bar.arrive", warp_roles=True, num_worker_warps=8)


def cluster(device: Device) -> str:
    return tma_matmul(device, "multicast::cluster", num_ctas=2)


@ct.kernel
def pass_on(x: ct.Array, out: ct.Array) -> None:
    ct.grid_dependency_control_launch_dependents()
    ct.grid_dependency_control_wait()
    ct.store(out, (ct.bid(0),), ct.load(x, (ct.num_blocks(0) - 1 - ct.bid(0),), (1024,)) + 1)


def dependent_launch(device: Device) -> str:
    """Each launch of a chain reads what other blocks of the last one have written."""
    blocks, launch_count = (4, 4) if device.simulated else (1024, 100)
    x, y = torch.zeros(2, blocks * 1024, device="cpu" if device.simulated else "cuda")
    with ct.simulate(device.name) if device.simulated else contextlib.nullcontext():
        stream = None if device.simulated else torch.cuda.current_stream()
        for _ in range(launch_count):
            ct.launch(stream, (blocks,), pass_on, (x, y), programmatic_dependent_launch=True)
            x, y = y, x
    if not (x == launch_count).all():
        sys.exit("a launch did not wait for the one before it")
    return f"{launch_count} launches ran in order"


def graph(device: Device) -> str:
    """Captures the first launch of the process, and replays it on other values."""
    if device.simulated:
        print("the simulator has no graphs")
        sys.exit(SKIPPED)
    a, out = (torch.zeros(256, 256, dtype=torch.float16, device="cuda") for _ in range(2))
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        ct.launch(torch.cuda.current_stream(), *launches.matmul(a, a, out, 128, 128, 64))
    a.normal_()
    captured.replay()
    return compare(out.float().cpu().numpy(), (a.float() @ a.float()).cpu().numpy())


@ct.kernel
def require_zeros(x: ct.Array) -> None:
    ct.assert_(ct.load(x, (0,), (128,)) == 0, "an element is not zero")


def expect_failure(device: Device, launch: tuple[Any, ...], message: str) -> str:
    """The launch must stop, and print `message` once."""
    with tempfile.TemporaryFile() as output:
        original = os.dup(1)
        os.dup2(output.fileno(), 1)
        try:
            device.launch(*launch)
        except (RuntimeError, ct.TileSimulationError) as error:
            reason = str(error).splitlines()[0]
        else:
            sys.exit("the launch did not fail")
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(original, 1)
        output.seek(0)
        printed = output.read().decode()
    if printed.count(message) != 1:
        sys.exit(f"the launch failed ({reason}), but printed {printed!r}")
    return reason


def assertion(device: Device) -> str:
    device.launch((1,), require_zeros, (np.zeros(128, np.int32),))
    launch = (1,), require_zeros, (np.arange(128, dtype=np.int32),)
    return expect_failure(device, launch, "an element is not zero")


@ct.kernel
def square(a: ct.Array, out: ct.Array, refused: int) -> None:
    ct.assert_(ct.bid(0) != refused, "refused")
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        acc = ct.mma(ct.load(a, (ct.bid(0), k), (64, 64)), ct.load(a, (k, 0), (64, 64)), acc)
    ct.store(out, (ct.bid(0), 0), acc)


def matmul_assertion(device: Device) -> str:
    """With wgmma or on AMD, it reports through host memory, pinned here during a capture."""
    a, out = np.ones((256, 256), np.float16), np.zeros((256, 64), np.float32)
    if not device.simulated:
        tensors = (torch.from_numpy(array).cuda() for array in (a, out))
        arguments = (*tensors, -3)
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            ct.launch(torch.cuda.current_stream(), (4,), square, arguments)
    device.launch((4,), square, (a, out, -3))
    compare(out, np.full(out.shape, 256))
    message = "square, block (3, 0, 0): assertion failed: refused"
    return expect_failure(device, ((4,), square, (a, out, 3)), message)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Device(sys.argv[2])))
