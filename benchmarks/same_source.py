"""Compiles the Triton kernels into an empty cache, and prints JSON of each one's time and code.

    same_source.py triton|tilec TARGET [WORKLOAD...]

benchmarks/run.py drives it.
"""

import json
import sys
import time

import tilec

if sys.argv[1] == "tilec":
    tilec.install()

import triton_launches
from compile_time import TRITON_WARPS, child_seconds
from machine_code import count_instructions
from triton_compile import compile_launch
from workloads import TRAINING, WORKLOADS, Arrays, Sizes, Workload


def measure(workload: Workload, tiles: Sizes, target: str) -> dict[str, float]:
    arguments = workload.arguments(Arrays(), *workload.small)
    launch = getattr(triton_launches, workload.kernel)(*arguments, *tiles)
    children, start = child_seconds(), time.perf_counter()
    compiled = compile_launch(launch, target, num_warps=TRITON_WARPS.get(workload.kernel, 4))
    binary, total = compiled.kernel, time.perf_counter() - start
    return {
        "total": total,
        "without ptxas": total - (child_seconds() - children),
        "warps": compiled.metadata.num_warps,
        **count_instructions(binary, target),
    }


def main() -> None:
    target, workloads = sys.argv[2], WORKLOADS | TRAINING
    # What a process does only once is left out.
    measure(workloads["matmul"], (32, 32, 32), target)
    chosen = [workloads[name] for name in sys.argv[3:] or workloads]
    print(json.dumps({one.kernel: measure(one, one.tiles[0], target) for one in chosen}))


if __name__ == "__main__":
    main()
