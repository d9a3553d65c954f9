"""The benchmark set: each kernel's arguments, its sizes on a GPU, and the tiles that are tried.

A kernel has one name in examples/launches.py, triton_launches.py and torch_kernels.py. Those of
`TRAINING` are written only in Triton.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Arrays:
    """Makes random NumPy arrays that are aligned as a GPU's are."""

    dtype: str = "float16"

    def normal(self, *shape: int, dtype: str | None = None) -> Any:
        return self.place(self.random.standard_normal(shape, np.float32), dtype or self.dtype)

    def labels(self, count: int, classes: int) -> Any:
        return self.place(self.random.integers(classes, size=count), "int32")

    def place(self, values: Any, dtype: str) -> Any:
        size = values.size * np.dtype(dtype).itemsize
        memory = np.empty(size + 128, np.uint8)
        array = memory[-memory.ctypes.data % 128 :][:size].view(dtype).reshape(values.shape)
        array[...] = values
        return array

    random = np.random.default_rng(0)


@dataclass(frozen=True)
class Workload:
    kernel: str
    # From an `Arrays` and the sizes to a launch's arguments, which end with its output.
    arguments: Callable[..., tuple[Any, ...]]
    # Beyond any L2 cache; and small enough for the simulator.
    sizes: Sizes
    small: Sizes
    # tilec and Triton try all of these with each number of warps, and Triton with each of stages.
    # Compile times and proxies are for the first.
    tiles: list[Sizes]
    warps: tuple[int | None, ...] = (4, 8)
    stages: Sizes = (1,)
    # Zero where memory is the limit, so that the rate is given in bytes.
    flops: int = 0


def vectors(new: Arrays, length: int) -> tuple[Any, ...]:
    return new.normal(length), new.normal(length), new.normal(length)


def softmax(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    return new.normal(rows, cols), new.normal(rows, cols)


def rms_norm(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    return new.normal(rows, cols), new.normal(cols), 1e-5, new.normal(rows, cols)


def matrices(new: Arrays, m: int, n: int, k: int) -> tuple[Any, ...]:
    return new.normal(m, k), new.normal(k, n), new.normal(m, n)


def heads(new: Arrays, *shape: int) -> tuple[Any, ...]:
    q, k, v, out = (new.normal(*shape) for _ in range(4))
    return q, k, v, shape[-1] ** -0.5, out


def layer_norm(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    x, out = softmax(new, rows, cols)
    means, scales = (new.normal(rows, dtype="float32") for _ in range(2))
    return x, new.normal(cols), new.normal(cols), means, scales, 1e-5, out


def layer_norm_backward(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    x, weight, _, means, scales, _, dx = layer_norm(new, rows, cols)
    dweight, dbias = (new.normal(cols, dtype="float32") for _ in range(2))
    return new.normal(rows, cols), x, weight, means, scales, dweight, dbias, dx


def rotary(new: Arrays, tokens: int, count: int, depth: int) -> tuple[Any, ...]:
    cos, sin = (new.normal(tokens, depth // 2) for _ in range(2))
    return new.normal(tokens, count, depth), cos, sin, new.normal(tokens, count, depth)


def cross_entropy(new: Arrays, rows: int, classes: int) -> tuple[Any, ...]:
    return new.normal(rows, classes), new.labels(rows, classes), new.normal(rows, dtype="float32")


def alike(count: int) -> Callable[..., tuple[Any, ...]]:
    return lambda new, *shape: tuple(new.normal(*shape) for _ in range(count))


def add_rms_norm(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    x, residual, sums, out = alike(4)(new, rows, cols)
    return x, residual, new.normal(cols), sums, 1e-5, out


def rms_norm_backward(new: Arrays, rows: int, cols: int) -> tuple[Any, ...]:
    dy, x, dx = alike(3)(new, rows, cols)
    # A row for each block, of which none has fewer than 16 rows.
    dweight = new.normal(-(-rows // 16), cols, dtype="float32")
    return dy, x, new.normal(cols), new.normal(rows, dtype="float32"), dweight, dx


def cross_entropy_gradient(new: Arrays, rows: int, classes: int) -> tuple[Any, ...]:
    return new.normal(rows, classes), new.labels(rows, classes), new.normal(rows, classes)


def kl_divergence(new: Arrays, rows: int, classes: int) -> tuple[Any, ...]:
    return *alike(2)(new, rows, classes), new.normal(rows, dtype="float32")


def embedding(new: Arrays, count: int, cols: int) -> tuple[Any, ...]:
    return new.normal(count, cols), new.labels(count, count), new.normal(count, cols)


def group_norm(new: Arrays, batch: int, channels: int, length: int) -> tuple[Any, ...]:
    x, out = alike(2)(new, batch, channels, length)
    return x, new.normal(channels), new.normal(channels), channels // 4, 1e-5, out


def over_rows(kernel: str, arguments: Callable[..., tuple[Any, ...]]) -> Workload:
    return Workload(kernel, arguments, (16384, 4096), (2, 4096), [()])


def product(kernel: str, side: int, *more: int) -> Workload:
    tiles = [(128, 128, 64, *more), (128, 256, 64, *more), (256, 128, 64, *more)]
    sizes = (side, side, side)
    return Workload(kernel, matrices, sizes, (128, 128, 320), tiles, (4, 8), (3, 4), 2 * side**3)


def attention(kernel: str, count: int, depth: int, share: float = 1) -> Workload:
    tiles: list[Sizes] = [(128, 64), (128, 128), (64, 64), (64, 128)]
    flops = int(share * 4 * count * 4096**2 * depth)
    return Workload(
        kernel, heads, (count, 4096, depth), (1, 256, depth), tiles, (4, 8), (2, 3), flops
    )


# The multiprocessors of an H100.
WORKERS = 132

WORKLOADS = {
    "add": Workload("add", vectors, (1 << 26,), (4096,), [(1024,), (2048,), (4096,)]),
    "softmax": over_rows("softmax", softmax),
    "rms_norm": over_rows("rms_norm", rms_norm),
    "matmul": product("matmul", 4096),
    "attention": attention("attention", 64, 64),
    "causal_attention": attention("causal_attention", 32, 128, share=0.5),
    "persistent_matmul": product("persistent_matmul", 8192, WORKERS),
    "layer_norm": over_rows("layer_norm", layer_norm),
    "layer_norm_backward": Workload(
        "layer_norm_backward", layer_norm_backward, (16384, 4096), (16, 4096), [(16,), (32,), (64,)]
    ),
    "rotary": Workload("rotary", rotary, (16384, 32, 128), (2, 32, 128), [()]),
    "cross_entropy": Workload(
        "cross_entropy", cross_entropy, (4096, 32000), (2, 12000), [(4096,), (2048,), (8192,)]
    ),
}

TRAINING = {
    workload.kernel: workload
    for workload in (
        over_rows("swiglu", alike(3)),
        over_rows("swiglu_backward", alike(5)),
        over_rows("geglu", alike(3)),
        over_rows("add_rms_norm", add_rms_norm),
        Workload("rms_norm_backward", rms_norm_backward, (16384, 4096), (32, 4096), [(16,)]),
        over_rows("softmax_backward", alike(3)),
        Workload(
            "cross_entropy_gradient", cross_entropy_gradient, (4096, 32000), (2, 12000), [(4096,)]
        ),
        Workload("kl_divergence", kl_divergence, (4096, 32000), (2, 12000), [(4096,)]),
        Workload("embedding", embedding, (16384, 4096), (48, 272), [(32, 128)]),
        Workload("group_norm", group_norm, (32, 512, 4096), (2, 8, 4112), [(2048,)]),
        product("advancing_matmul", 4096),
    )
}

# What is timed on a GPU. `launch` is the host's time to queue a kernel.
CONTESTS = {**WORKLOADS, "matmul_8192": product("matmul", 8192), "launch": WORKLOADS["add"]}
