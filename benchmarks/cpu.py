"""Times three float32 kernels on the CPU beside their peers, and prints JSON.

benchmarks/run.py drives it.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import threadpoolctl
import torch

import launches
import reference
import tilec as ct

ROUNDS = 5
RUNS = 5
# Long enough for the last contestant's idle threads to stop spinning.
PAUSE_SECONDS = 0.25
MATMUL_TILES = [(128, 128, 64), (256, 256, 64), (256, 256, 128), (256, 256, 256), (512, 512, 128)]

Contestants = dict[str, Callable[[], object]]


def best_of_runs(action: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def race(ours: Contestants, peers: Contestants, out: Any, expected: Any) -> dict[str, Any]:
    """The name and seconds of each side's fastest, once our results have been checked."""
    for name, action in ours.items():
        out[...] = np.nan
        action()
        if not np.linalg.norm(out - expected) <= 1e-5 * np.linalg.norm(expected):
            sys.exit(f"tilec's result is wrong with {name}")

    everyone = ours | peers
    rounds = [{name: best_of_runs(run) for name, run in everyone.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in everyone}
    winners = [min(side, key=seconds.__getitem__) for side in (ours, peers)]
    return {name: seconds[name] for name in winners}


def runner(launch: launches.Launch) -> Callable[[], object]:
    return partial(ct.launch, None, *launch)


def openblas() -> str:
    (pool,) = (p for p in threadpoolctl.threadpool_info() if p["internal_api"] == "openblas")
    return f"OpenBLAS {pool['version']}, {pool['architecture']}, {pool['num_threads']} threads"


def main() -> None:
    rng = np.random.default_rng(0)
    results = {}

    a, b, product = rng.standard_normal((3, 2048, 2048), np.float32)
    results["matmul"] = race(
        {
            f"tiles {tiles}": runner(launches.matmul(a, b, product, *tiles))
            for tiles in MATMUL_TILES
        },
        {openblas(): partial(np.matmul, a, b, out=product)},
        product,
        reference.matmul(a, b),
    )

    x, out = rng.standard_normal((2, 4096, 4096), np.float32)
    x_tensor, out_tensor = torch.from_numpy(x), torch.from_numpy(out)
    results["softmax"] = race(
        {"a row a block": runner(launches.softmax(x, out))},
        {f"PyTorch {torch.__version__}": partial(torch.softmax, x_tensor, 1, out=out_tensor)},
        out,
        reference.softmax(x),
    )

    weight = rng.standard_normal(4096, np.float32)
    results["rms_norm"] = race(
        {"a row a block": runner(launches.rms_norm(x, weight, 1e-5, out))},
        {
            "NumPy's copy, on one core": partial(np.copyto, out, x),
            "PyTorch's copy, on all cores": partial(out_tensor.copy_, x_tensor),
        },
        out,
        reference.rms_norm(x, weight, 1e-5),
    )
    rows = []
    goals = [("matmul", "2048^3", 1.5), ("softmax", "4096^2", 1.0), ("rms_norm", "4096^2", 2.0)]
    for kernel, size, goal in goals:
        (config, ours), (name, peer) = results[kernel].items()
        rows.append((f"CPU {kernel}, float32 {size}", ours, peer, goal, f"{config}; beside {name}"))
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
