"""What benchmarks/gpu.py times: the inputs, the tile sizes tried, and PyTorch's equivalent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

Shapes = list[tuple[int, ...]]


@dataclass(frozen=True)
class Workload:
    kernel: str
    # Of the inputs; the output is shaped like the first. Together they are beyond any L2 cache.
    shapes: Shapes
    # Shapes small enough for the simulator.
    small_shapes: Shapes
    # Follow the inputs as arguments.
    scalars: tuple[float, ...]
    pytorch: Callable[..., Any]
    # Both tilec and Triton try all of these, and Triton tries each with all warps and stages.
    tiles: Shapes
    warps: tuple[int, ...]
    stages: tuple[int, ...] = (1,)
    # Zero where memory is the limit, so that the rate is given in bytes.
    flops: int = 0


def softmax(x: Any) -> Any:
    return torch.softmax(x, 1)


def rms_norm(x: Any, weight: Any, eps: float) -> Any:
    return functional.rms_norm(x, weight.shape, weight, eps)


def attention(q: Any, k: Any, v: Any, scale: float) -> Any:
    return functional.scaled_dot_product_attention(q[None], k[None], v[None], scale=scale)[0]


def attention_workload(heads: int, length: int, depth: int) -> Workload:
    return Workload(
        "attention",
        shapes=[(heads, length, depth)] * 3,
        small_shapes=[(1, 128, depth)] * 3,
        scalars=(depth**-0.5,),
        pytorch=attention,
        tiles=[(128, 64), (128, 128), (64, 64), (128, 32)],
        warps=(4, 8),
        stages=(2, 3),
        flops=4 * heads * length * length * depth,
    )


WORKLOADS = {
    "add": Workload(
        "add",
        shapes=[(1 << 26,)] * 2,
        small_shapes=[(4096,)] * 2,
        scalars=(),
        pytorch=torch.add,
        tiles=[(1024,), (2048,), (4096,), (8192,)],
        warps=(4, 8),
    ),
    "softmax": Workload(
        "softmax",
        shapes=[(16384, 4096)],
        small_shapes=[(2, 4096)],
        scalars=(),
        pytorch=softmax,
        tiles=[()],
        warps=(2, 4, 8, 16),
    ),
    "rms_norm": Workload(
        "rms_norm",
        shapes=[(16384, 4096), (4096,)],
        small_shapes=[(2, 4096), (4096,)],
        scalars=(1e-5,),
        pytorch=rms_norm,
        tiles=[()],
        warps=(2, 4, 8, 16),
    ),
    "matmul": Workload(
        "matmul",
        shapes=[(4096, 4096)] * 2,
        small_shapes=[(128, 128)] * 2,
        scalars=(),
        pytorch=torch.matmul,
        tiles=[(128, 128, 64), (128, 128, 32), (128, 256, 64), (256, 128, 64), (128, 256, 32)],
        warps=(4, 8),
        stages=(3, 4),
        flops=2 * 4096**3,
    ),
    "attention": attention_workload(64, 4096, 64),
    "attention128": attention_workload(32, 4096, 128),
}
