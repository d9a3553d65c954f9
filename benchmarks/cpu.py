"""Times a launch and the float32 kernels on the CPU beside their peers, and prints JSON.

benchmarks/run.py drives it, and docs/performance.md gives the method.
"""

import json
import os
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import kernels
import launches
import tilec as ct
import tilec.torch
from racing import MATMUL_TILES, PYTORCH, Contestants, Problem, compare, keep_freed_memory, race
from run import Row
from workloads import Sizes

# Short, so that both sides meet the same changes in the machine's speed.
BATCHES, LAUNCHES = 1000, 500
GRAPH_LAUNCHES = 10

ATTENTION_TILES: list[Sizes] = [(128, 64), (256, 64), (256, 128), (512, 64), (512, 128)]
ROW_KERNELS: dict[str, tuple[Sizes, list[Sizes]]] = {
    "softmax": ((4096, 4096), [()]),
    "rms_norm": ((4096, 4096), [()]),
    "layer_norm": ((4096, 4096), [()]),
    "layer_norm_backward": ((4096, 4096), [(64,), (256,), (512,)]),
    "rotary": ((4096, 32, 128), [()]),
    "cross_entropy": ((512, 32000), [(1024,), (2048,), (4096,)]),
}
TRAINING_KERNELS: dict[str, tuple[Sizes, list[Sizes]]] = {
    **dict.fromkeys(
        ("swiglu", "swiglu_backward", "geglu", "add_rms_norm", "softmax_backward"),
        ((4096, 4096), [()]),
    ),
    "rms_norm_backward": ROW_KERNELS["layer_norm_backward"],
    "cross_entropy_gradient": ROW_KERNELS["cross_entropy"],
    "kl_divergence": ROW_KERNELS["cross_entropy"],
    "embedding": ((4096, 4096), [(32, 128), (4, 4096)]),
    "group_norm": ((8, 512, 4096), [(2048,), (4096,)]),
}
TWINS: dict[str, tuple[Sizes, list[Sizes]]] = {
    "add": ((1 << 24,), [(1024,), (4096,)]),
    "matmul": ((2048, 2048, 2048), MATMUL_TILES),
    "advancing_matmul": ((2048, 2048, 2048), MATMUL_TILES),
    "persistent_matmul": ((2048, 2048, 2048), [(*tiles, 8) for tiles in MATMUL_TILES]),
    "attention": ((8, 2048, 64), ATTENTION_TILES),
    "causal_attention": ((8, 2048, 64), ATTENTION_TILES),
    **ROW_KERNELS,
}


def time_launches(*sides: Callable[[], None], batches: int = BATCHES) -> list[float]:
    times = [[timeit.timeit(side, number=1) for side in sides] for _ in range(batches)]
    return [statistics.median(side) / LAUNCHES for side in zip(*times, strict=True)]


def time_beside_add(
    name: str, ours: Callable[[], None], x: torch.Tensor, y: torch.Tensor, out: torch.Tensor
) -> list[float]:
    add = torch.add

    def peer() -> None:
        for _ in range(LAUNCHES):
            add(x, y, out=out)

    ours()
    if out.item() != 2:
        sys.exit(f"{name}'s add is wrong")
    return time_launches(ours, peer)


def warm_launch() -> Iterator[Row]:
    x, y, out = torch.ones(1), torch.ones(1), torch.zeros(1)
    launch, kernel = ct.launch, kernels.add

    def ours() -> None:
        for _ in range(LAUNCHES):
            launch(None, (1,), kernel, (x, y, out, 1))

    first, second = time_beside_add("tilec", ours, x, y, out)
    yield Row("CPU launch of add, warm", first, second, 1.0, f"{PYTORCH}'s add with out=", "us")


def tuned_launch() -> Iterator[Row]:
    x, y, out = torch.ones(1), torch.ones(1), torch.zeros(1)
    launch, kernel = ct.launch, kernels.add
    tuned = ct.autotune([{"BLOCK": 1}], quiet=True)(kernel)

    def ours() -> None:
        for _ in range(LAUNCHES):
            launch(None, (1,), tuned, (x, y, out))

    def peer() -> None:
        for _ in range(LAUNCHES):
            launch(None, (1,), kernel, (x, y, out, 1))

    first, second = time_launches(ours, peer)
    yield Row("CPU launch of add, tuned", first, second, 1.1, "a plain launch", "us")


def triton_launch() -> Iterator[Row]:
    ct.install()
    import triton

    from triton_kernels import add

    x, y, out = torch.ones(1), torch.ones(1), torch.zeros(1)
    launch, kernel = ct.launch, kernels.add
    tuned = triton.autotune([triton.Config({"BLOCK": n}) for n in (1, 2)], ["n"])(add)

    def plain() -> None:
        for _ in range(LAUNCHES):
            add[(1,)](x, y, out, 1, BLOCK=1)

    def with_tuner() -> None:
        for _ in range(LAUNCHES):
            tuned[(1,)](x, y, out, 1)

    def peer() -> None:
        for _ in range(LAUNCHES):
            launch(None, (1,), kernel, (x, y, out, 1))

    plain()
    if out.item() != 2:
        sys.exit("the Triton add is wrong")
    first, second, third = time_launches(plain, with_tuner, peer)
    yield Row("CPU launch of Triton's add, warm", first, third, 1.5, "ct.launch", "us")
    yield Row("The same, under triton.autotune", second, third, None, unit="us")


def eager_operator() -> Iterator[Row]:
    x, y, out = torch.ones(1), torch.ones(1), torch.zeros(1)
    launch, kernel = tilec.torch.launch, kernels.add

    def ours() -> None:
        for _ in range(LAUNCHES):
            launch((1,), kernel, (x, y, out, 1))

    first, second = time_beside_add("tilec.torch", ours, x, y, out)
    detail = f"{PYTORCH}'s add with out="
    yield Row("tilec.torch.launch of add, eager", first, second, 3.0, detail, "us")


def compiled_operator() -> Iterator[Row]:
    """The peer is the faster of the two ways to write an operator: returning, and writing."""

    def ours(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        tilec.torch.launch((1,), kernels.add, (x, y, out, 1))
        return out

    def returning(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        out = torch.empty_like(x)
        ct.launch(None, (1,), kernels.add, (x, y, out, 1))
        return out

    def write(x: torch.Tensor, y: torch.Tensor, out: torch.Tensor) -> None:
        ct.launch(None, (1,), kernels.add, (x, y, out, 1))

    returner = torch.library.custom_op("bench::returning", returning, mutates_args=())
    returner.register_fake(lambda x, y: torch.empty_like(x))
    writer = torch.library.custom_op("bench::write", write, mutates_args=["out"])

    def writing(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        writer(x, y, out := torch.empty_like(x))
        return out

    def prepare(add: Callable[..., Any]) -> Callable[[], None]:
        def chain(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            for _ in range(GRAPH_LAUNCHES):
                x = add(x, y)
            return x

        # Dynamo keeps its graphs with the code, where the sides would check each other's guards.
        chain.__code__ = chain.__code__.replace(co_name=f"chain_{id(add)}")
        compiled, one = torch.compile(chain, fullgraph=True), torch.ones(1)
        inputs = one, one.clone()
        if compiled(*inputs).item() != 1 + GRAPH_LAUNCHES:
            sys.exit("a compiled add is wrong")

        def run() -> None:
            for _ in range(LAUNCHES // GRAPH_LAUNCHES):
                compiled(*inputs)

        return run

    first, *peers = time_launches(*map(prepare, (ours, returner, writing)), batches=200)
    detail = "a custom_op around ct.launch that returns ({:.1f}) or writes ({:.1f})"
    detail = detail.format(*(1e6 * seconds for seconds in peers))
    yield Row("tilec.torch.launch of add, compiled", first, min(peers), 1.0, detail, "us")


def attention() -> Iterator[Row]:
    problem = Problem("attention", (8, 2048, 64))
    sdpa = f"{PYTORCH}'s scaled_dot_product_attention"
    ours, peer = race(problem.ours(ATTENTION_TILES), {sdpa: partial(problem.twin, *problem.inputs)})
    yield compare("attention, 8 x 2048 x 64", ours, peer, 1.0)


def softmax() -> Iterator[Row]:
    problem = Problem("softmax", (4096, 4096))
    eager = partial(torch.softmax, *problem.inputs, 1, out=problem.out)
    ours, peer = race(problem.ours([()]), {f"{PYTORCH} with out=": eager})
    yield compare("softmax, 4096^2", ours, peer, 1.0)


def rms_norm() -> Iterator[Row]:
    problem = Problem("rms_norm", (4096, 4096))
    x, *_, out = problem.arguments
    copies: Contestants = {
        "NumPy's copy, on one core": partial(np.copyto, out, x),
        "PyTorch's copy, on all cores": partial(problem.out.copy_, problem.inputs[0]),
    }
    ours, peer = race(problem.ours([()]), copies)
    yield compare("rms_norm, 4096^2", ours, peer, 2.0)


def beside_inductor(
    measure: str,
    cases: dict[str, tuple[Sizes, list[Sizes]]],
    prepare: Callable[[Problem, list[Sizes]], Contestants],
) -> Row:
    seconds = {}
    for kernel, (sizes, tiles) in cases.items():
        problem = Problem(kernel, sizes)
        sides = prepare(problem, tiles), problem.compiled()
        seconds[kernel] = [best.seconds for best in race(*sides)]
    ours, peer = map(statistics.geometric_mean, zip(*seconds.values(), strict=True))
    detail = ", ".join(f"{name} {1e3 * a:.1f}/{1e3 * b:.1f}" for name, (a, b) in seconds.items())
    return Row(f"CPU {measure}, geometric mean", ours, peer, 0.9, f"tilec/torch.compile: {detail}")


def row_kernels() -> Iterator[Row]:
    yield beside_inductor("row kernels", ROW_KERNELS, Problem.ours)


def triton_row_kernels() -> Iterator[Row]:
    cases = ROW_KERNELS | TRAINING_KERNELS
    yield beside_inductor("row kernels in Triton", cases, Problem.from_triton)


def triton_twins() -> Iterator[Row]:
    for kernel, (sizes, tiles) in TWINS.items():
        problem = Problem(kernel, sizes)
        twin = getattr(launches, kernel.removeprefix("advancing_"))
        ours, peer = race(problem.from_triton(tiles), problem.ours(tiles, twin))
        yield compare(f"{kernel} in Triton, beside cuTile's", ours, peer, 1.15)


def main() -> None:
    keep_freed_memory()
    calls = (warm_launch, tuned_launch, triton_launch, eager_operator, compiled_operator)
    from_triton = (triton_twins, triton_row_kernels)
    parts = (*calls, attention, softmax, rms_norm, row_kernels, *from_triton)
    (part,) = (part for part in parts if part.__name__ == sys.argv[1])
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", cache)
        print(json.dumps(list(part())))


if __name__ == "__main__":
    main()
