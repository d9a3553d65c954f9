"""Compares the set's GPU code with Triton's, with no GPU, and prints JSON.

    proxies.py TARGET [WORKLOAD...]

Both sides have the same tiles, warps and precision. benchmarks/run.py drives it.
"""

import json
import os
import sys
from typing import Any

os.environ["PRECISE_TWINS"] = "1"

import launches
import tilec as ct
import triton_launches
from machine_code import count_instructions
from triton_compile import compile_launch, describe, passed_arguments, simulated_code
from workloads import WORKLOADS, Arrays, Workload

COUNTERS = ("sectors", "bank_conflicts", "barriers")


def compare(workload: Workload, target: str) -> dict[str, dict[str, int]]:
    arguments = (*workload.arguments(Arrays(), *workload.small), *workload.tiles[0])
    launch = getattr(launches, workload.kernel)(*arguments)
    ours = ct.compile(launch.kernel, launch.args, target)
    with ct.simulate(target) as counters:
        ct.launch(None, *launch)

    launch = getattr(triton_launches, workload.kernel)(*arguments)
    # tilec keeps denormals in the row kernels, and flushes them in attention's exp2.
    options = {"enable_reflect_ftz": bool(workload.flops)} if target.startswith("sm_") else {}
    warps = ours.threads // describe(target).warp_size
    peer = compile_launch(launch, target, num_warps=warps, **options)
    peer_counters = ct.simulator.run(
        simulated_code(peer, target),
        workload.kernel,
        grid=launch.grid,
        block=ours.threads,
        shared_bytes=peer.metadata.shared,
        # Triton appends two scratch pointers, which these kernels do not use.
        args=[*passed_arguments(launch), None, None],
    )
    sides: dict[str, tuple[bytes, Any]] = {
        "tilec": (ours.binary, counters),
        "triton": (peer.kernel, peer_counters),
    }
    return {
        side: count_instructions(binary, target) | {name: counts[name] for name in COUNTERS}
        for side, (binary, counts) in sides.items()
    }


if __name__ == "__main__":
    names = sys.argv[2:] or WORKLOADS
    print(json.dumps({name: compare(WORKLOADS[name], sys.argv[1]) for name in names}))
