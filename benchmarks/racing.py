"""Times CPU kernels beside their peers. docs/performance.md gives the method."""

import ctypes
import importlib
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import threadpoolctl
import torch

import launches
import tilec as ct
import torch_kernels
from run import PAUSE_SECONDS, Row
from workloads import TRAINING, WORKLOADS, Arrays, Sizes

ROUNDS = 5
# A contestant's turn has this many runs, or fewer once it has taken this long.
RUNS, TURN_SECONDS = 5, 0.5
MATMUL_TILES: list[Sizes] = [(256, 256, 128), (256, 512, 256), (512, 512, 128), (512, 512, 256)]

PYTORCH = f"PyTorch {torch.__version__}"

Action = Callable[[], object]
Contestants = dict[str, Action]


class Result(NamedTuple):
    name: str
    seconds: float


def keep_freed_memory() -> None:
    """Makes malloc reuse its pages, so that a peer that allocates pays for no page fault."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    if not (libc.mallopt(trim_threshold, -1) and libc.mallopt(mmap_max, 0)):
        sys.exit("malloc cannot be told to keep its memory")


def take_turn(action: Action) -> float:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    while len(times) < RUNS and sum(times) < TURN_SECONDS:
        times.append(timeit.timeit(action, number=1))
    return min(times)


def race(*sides: Contestants) -> list[Result]:
    """The fastest of each side. One untimed run and two turns pick it, and are then forgotten."""
    finalists = []
    for side in sides:
        for action in side.values():
            action()
        heats = [{name: take_turn(run) for name, run in side.items()} for _ in range(2)]
        name = min(side, key=lambda name: min(heat[name] for heat in heats))
        finalists.append((name, side[name]))
    rounds = [[take_turn(action) for _, action in finalists] for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    return [Result(name, median) for (name, _), median in zip(finalists, medians, strict=True)]


def compare(measure: str, ours: Result, peer: Result, goal: float) -> Row:
    return Row(f"CPU {measure}", ours.seconds, peer.seconds, goal, f"{ours.name}; {peer.name}")


def as_tensor(array: Any) -> torch.Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def widen(x: Any) -> Any:
    return x.float() if isinstance(x, torch.Tensor) and x.is_floating_point() else x


def check(name: str, out: torch.Tensor, expected: torch.Tensor) -> None:
    """Exits unless `out` is as near as its type allows."""
    tolerance = 4e-3 if out.dtype == torch.bfloat16 else 1e-5 * out.is_floating_point()
    if not (out.double() - expected).norm() <= tolerance * expected.double().norm():
        sys.exit(f"tilec's result is wrong: {name}")


def launcher(name: str, launch: Any, out: torch.Tensor, expected: torch.Tensor) -> Action:
    """Runs `launch`, whose result has been checked."""
    action = partial(ct.launch, None, *launch)
    out.fill_(torch.nan if out.is_floating_point() else -1)
    action()
    check(name, out, expected)
    return action


class Problem:
    """One kernel's arguments, which both sides share."""

    def __init__(self, kernel: str, sizes: Sizes, dtype: str = "float32") -> None:
        self.kernel = kernel
        self.arguments = (WORKLOADS | TRAINING)[kernel].arguments(Arrays(dtype), *sizes)
        *self.inputs, self.out = (
            as_tensor(x) if isinstance(x, np.ndarray) else x for x in self.arguments
        )
        self.twin = getattr(torch_kernels, kernel)

    def ours(self, tiles: list[Sizes], make_launch: Any = None) -> Contestants:
        """A launch for each of `tiles`, whose result has been checked."""
        expected = torch_kernels.first_output(self.twin(*map(widen, self.inputs)))
        contestants: Contestants = {}
        for tile in tiles:
            launch = (make_launch or getattr(launches, self.kernel))(*self.arguments, *tile)
            name = f"tiles {tile}" if tile else "a row a block"
            contestants[name] = launcher(f"{self.kernel}, {name}", launch, self.out, expected)
        return contestants

    def from_triton(self, tiles: list[Sizes]) -> Contestants:
        """The same for the kernel's Triton source."""
        ct.install()
        return self.ours(tiles, getattr(importlib.import_module("triton_launches"), self.kernel))

    def compiled(self) -> Contestants:
        """Inductor's code differs with the output's origin, and either may be the faster."""

        def in_place(out: Any, *inputs: Any) -> Any:
            result = self.twin(*inputs)
            out.copy_(torch_kernels.first_output(result))
            return result[1:] if isinstance(result, tuple) else None

        torch.compiler.reset()
        build = partial(torch.compile, fullgraph=True, dynamic=False)
        return {
            "torch.compile": partial(build(self.twin), *self.inputs),
            "torch.compile, into the same output": partial(build(in_place), self.out, *self.inputs),
        }


def openblas() -> str:
    (pool,) = (p for p in threadpoolctl.threadpool_info() if p["internal_api"] == "openblas")
    return f"OpenBLAS {pool['version']}, {pool['architecture']}, {pool['num_threads']} threads"
