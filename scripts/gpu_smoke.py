"""One of the first checks of a GPU, which ends with what it saw. gpu_check.py drives it.

gpu_smoke.py CHECK gpu|TARGET
"""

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


def tma_matmul(device: Device) -> str:
    a, b, out = (Arrays().normal(*shape) for shape in ((200, 512), (512, 256), (200, 256)))
    launch = launches.matmul(a, b, out, 128, 128, 64)
    device.launch(*launch)
    target = device.name
    if not device.simulated:
        target = "sm_{}{}".format(*torch.cuda.get_device_capability())
    if target != "sm_90":
        return f"{compare(out, np.float32(a) @ b)}, without TMA on this GPU"
    if "cp.async.bulk.tensor" not in ct.compile(launch.kernel, launch.args, target).asm:
        sys.exit("the kernel does not use TMA")
    return compare(out, np.float32(a) @ b)


def attention(device: Device) -> str:
    q, k, v, out = (Arrays().normal(2, 384, 64) for _ in range(4))
    device.launch(*launches.attention(q, k, v, 0.125, out, 128, 64))
    return compare(out, reference.attend(q, k, v, 0.125))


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


def assertion(device: Device) -> str:
    """It must stop the launch; and on NVIDIA, print its message from the device."""
    device.launch((1,), require_zeros, (np.zeros(128, np.int32),))
    with tempfile.TemporaryFile() as output:
        original = os.dup(1)
        os.dup2(output.fileno(), 1)
        try:
            device.launch((1,), require_zeros, (np.arange(128, dtype=np.int32),))
        except (RuntimeError, ct.TileSimulationError) as error:
            reason = str(error).splitlines()[0]
        else:
            sys.exit("the launch did not fail")
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(original, 1)
        output.seek(0)
        is_amd = device.name.startswith("gfx") or torch.version.hip
        if b"an element is not zero" not in output.read() and not is_amd:
            sys.exit(f"the launch failed ({reason}), but printed no message")
    return reason


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Device(sys.argv[2])))
