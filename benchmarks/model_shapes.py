"""Times CPU kernels at the shapes that models have, on so many threads, and prints JSON.

benchmarks/run.py drives it, and docs/performance.md gives the method.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import threadpoolctl
import torch
from torch.nn import functional

import inference_kernels as kernels
import tilec as ct
from corpus.convolution import convolve
from racing import (
    MATMUL_TILES,
    PYTORCH,
    Contestants,
    Problem,
    check,
    compare,
    keep_freed_memory,
    launcher,
    openblas,
    race,
)
from run import Row
from workloads import Sizes

ROWS, ROW_LENGTHS = 4096, (768, 1000, 3072, 5120)
# Every matrix of weights has this many inputs, and as many outputs as make this size.
INPUTS, WEIGHT_BYTES, GROUP = 4096, 128 << 20, 128
THIN_TILES = [(16, 4096), (64, 4096), (16, 1024), (64, 256)]
GPU_TILE = (128, 128, 32)


class Linear:
    """`rows` rows times weights of one `kind`: the types of both, as "activations x weights"."""

    KINDS = (
        "float32 x float32",
        "bfloat16 x bfloat16",
        "int8 x int8",
        "bfloat16 x int8",
        "bfloat16 x int4",
    )

    def __init__(self, kind: str, rows: int) -> None:
        left, right = kind.split(" x ")
        dtype = getattr(torch, left)
        outputs = WEIGHT_BYTES * 8 // INPUTS // int(right.lstrip("bfloatin"))
        self.x = (torch.randn(rows, INPUTS) * 20).to(dtype)
        self.out = torch.empty(rows, outputs, dtype=torch.int32 if left == "int8" else dtype)
        self.kernel: Any = kernels.linear
        self.scales: tuple[torch.Tensor, ...] = ()
        self.constants: Sizes = ()
        if right == "int4":
            weights = self.make_nibbles(outputs)
        elif right == "int8":
            weights = self.make_bytes(outputs)
        else:
            weights = self.make_floats(outputs)
        parts = [self.x.double() @ part.double().T for part in weights.split(1024)]
        self.expected = torch.cat(parts, 1)

    def make_floats(self, outputs: int) -> torch.Tensor:
        self.w = torch.randn(outputs, INPUTS).to(self.x.dtype)
        self.peers: Contestants = {
            "linear": partial(functional.linear, self.x, self.w),
            "mm": partial(torch.mm, self.x, self.w.T.contiguous(), out=self.out),
        }
        return self.w

    def make_bytes(self, outputs: int) -> torch.Tensor:
        self.w = torch.randint(-128, 128, (outputs, INPUTS), dtype=torch.int8)
        if self.x.dtype == torch.int8:
            self.peers = {
                f"_int_mm, {layout}": partial(torch._int_mm, self.x, w, out=self.out)
                for layout, w in {"transposed": self.w.T, "plain": self.w.T.contiguous()}.items()
            }
            return self.w
        self.kernel, self.scales = kernels.linear_bytes, (torch.rand(outputs).to(self.x.dtype),)
        operator = partial(torch._weight_int8pack_mm, self.x, self.w, *self.scales)
        self.peers = {"_weight_int8pack_mm": operator}
        return self.w * self.scales[0][:, None].float()

    def make_nibbles(self, outputs: int) -> torch.Tensor:
        codes = torch.randint(16, (outputs, INPUTS), dtype=torch.uint8)
        steps = torch.rand(outputs, INPUTS // GROUP).to(self.x.dtype)
        self.w = codes[:, ::2] | codes[:, 1::2] << 4
        self.kernel, self.scales, self.constants = kernels.linear_nibbles, (steps,), (GROUP,)
        packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(codes.int(), 1)
        pairs = torch.stack([steps.T, torch.zeros_like(steps.T)], 2)
        operator = torch.ops.aten._weight_int4pack_mm_for_cpu
        self.peers = {
            "_weight_int4pack_mm_for_cpu": partial(operator, self.x, packed, GROUP, pairs)
        }
        return (codes.to(self.x.dtype) - 8) * steps.repeat_interleave(GROUP, 1)

    def ours(self, height: int, tiles: list[tuple[int, int]] = THIN_TILES) -> Contestants:
        contestants = {}
        for width, depth in tiles:
            tile, name = (height, width, depth), f"tiles {height, width, depth}"
            arguments = (self.x, self.w, *self.scales, self.out, *self.constants, *tile)
            launch = (1, len(self.w) // width), self.kernel, arguments
            contestants[name] = launcher(name, launch, self.out, self.expected)
        return contestants

    def readers(self) -> Contestants:
        words = self.w.view(-1).view(torch.int32)
        sums = torch.empty(len(words) >> 16, dtype=torch.int32)
        arguments = (words, sums, 1 << 16)
        return {
            "torch.sum": words.view(torch.float32).sum,
            "torch.max": words.max,
            "a sum in tilec": partial(ct.launch, None, sums.shape, kernels.read_once, arguments),
        }


def rows() -> Iterator[Row]:
    for kernel in ("softmax", "rms_norm", "layer_norm"):
        for dtype in ("float32", "bfloat16"):
            for length in ROW_LENGTHS:
                problem = Problem(kernel, (ROWS, length), dtype)
                eager = {PYTORCH: partial(problem.twin, *problem.inputs)}
                ours, peer = race(problem.ours([()]), eager | problem.compiled())
                yield compare(f"{kernel}, {length}, {dtype}", ours, peer, 0.9)


def thin_products() -> Iterator[Row]:
    for kind in Linear.KINDS:
        for count in (1, 4, 16):
            problem = Linear(kind, count)
            readers = [problem.readers()] if count == 1 else []
            ours, peer, *reader = race(problem.ours(count), problem.peers, *readers)
            yield compare(f"{kind}, {count} rows", ours, peer, 1.0)
            if reader:
                yield compare(f"{kind}, beside a read", ours, reader[0], 1.25)


def tall_tiles() -> Iterator[Row]:
    for kind in Linear.KINDS:
        problem = Linear(kind, 1)
        best, *tall = race(problem.ours(1), problem.ours(64), problem.ours(128))
        slower = max(tall, key=lambda result: result.seconds)
        yield compare(f"{kind}, a row in a tall tile", slower, best, 1.5)


def products() -> Iterator[Row]:
    for side in (1000, 2048, 3072, 4096):
        problem = Problem("matmul", (side, side, side))
        best, small, *peers = race(
            problem.ours(MATMUL_TILES),
            problem.ours([GPU_TILE]),
            {openblas(): partial(np.matmul, *problem.arguments)},
            {PYTORCH: partial(torch.matmul, *problem.inputs, out=problem.out)},
        )
        peer = min(peers, key=lambda result: result.seconds)
        yield compare(f"matmul, {side}^3", best, peer, 1.0)
        yield compare(f"matmul, {side}^3, a GPU's tile", small, peer, 1.15)


def causal_attention() -> Row:
    problem = Problem("causal_attention", (8, 2048, 64))
    peers: Contestants = {"scaled_dot_product_attention": partial(problem.twin, *problem.inputs)}
    ours, peer = race(problem.ours([(64, 64), (128, 64), (128, 128), (256, 64)]), peers)
    return compare("causal attention, 8 x 2048 x 64", ours, peer, 0.8)


def convolution() -> Row:
    """A layer of ResNet, with its bias and ReLU."""
    x, w, bias = torch.randn(16, 28, 28, 128), torch.randn(128, 3, 3, 128), torch.randn(128)
    out = torch.empty_like(x)

    def layer(images: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return functional.conv2d(images, weights, bias, padding=1).relu_()

    last = x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2)
    peers: Contestants = {
        "conv2d, channels last": partial(layer, *last),
        "conv2d, channels first": partial(layer, *(array.contiguous() for array in last)),
    }
    expected, contestants = layer(*last).permute(0, 2, 3, 1), {}
    for tile in [(128, 128, 64), (256, 128, 128), (512, 128, 128)]:
        grid, name = (ct.cdiv(out[..., 0].numel(), tile[0]), 1), f"tiles {tile}"
        launch = grid, convolve, (x, w, bias, out, 1, 1, 3, *tile)
        contestants[name] = launcher(name, launch, out, expected)
    ours, peer = race(contestants, peers)
    return compare("convolution, 16 x 28 x 28 x 128", ours, peer, 1.0)


def histogram() -> Row:
    bins, block = 256, 1024
    values = torch.randint(bins, (1 << 24,), dtype=torch.int32)
    counts = torch.empty(bins, dtype=torch.int32)

    def count() -> None:
        ct.launch(None, (len(values) // block,), kernels.histogram, (values, counts.zero_(), block))

    count()
    check("histogram", counts, values.bincount())
    peers: Contestants = {
        "bincount": values.bincount,
        "histc": partial(values.float().histc, bins, 0, bins),
    }
    ours, peer = race({"atomics": count}, peers)
    return compare("histogram, 2^24 in 256 bins", ours, peer, 1.2)


def layers() -> Iterator[Row]:
    yield from (causal_attention(), convolution(), histogram())


def main() -> None:
    keep_freed_memory()
    parts: list[Callable[[], Iterator[Row]]] = [rows, thin_products, tall_tiles, products, layers]
    (part,) = (part for part in parts if part.__name__ == sys.argv[1])
    threads = os.environ["TILEC_NUM_THREADS"] = sys.argv[2]
    torch.set_num_threads(int(threads))
    with tempfile.TemporaryDirectory() as cache, threadpoolctl.threadpool_limits(int(threads)):
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", cache)
        print(json.dumps(list(part())))


if __name__ == "__main__":
    main()
