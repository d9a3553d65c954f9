"""Compares the set's GPU code with Triton's, with no GPU, and prints JSON.

    proxies.py TARGET [WORKLOAD...]

Both sides have the same tiles, warps and precision. benchmarks/run.py drives it.
"""

import json
import os
import re
import sys
from typing import Any

os.environ["PRECISE_TWINS"] = "1"

import launches
import tilec as ct
import triton_launches
from machine_code import read_code
from triton_compile import compile_launch, describe, passed_arguments, simulated_code
from workloads import WORKLOADS, Arrays, Workload

COUNTERS = ("sectors", "bank_conflicts", "barriers")


def main_loop(opcodes: list[str], loops: list[range]) -> list[str]:
    """The innermost loop with every product that is in one, or else with every such load."""
    for pattern in (r"\w+MMA|v_mfma", r"LDG|(global|buffer)_load"):
        work = {i for loop in loops for i in loop if re.match(pattern, opcodes[i])}
        if around := [loop for loop in loops if work and all(i in loop for i in work)]:
            return [opcodes[i] for i in min(around, key=len)]
    return opcodes


def measure(binary: bytes, target: str, counters: Any) -> dict[str, int]:
    instructions, loops = read_code(binary, target)
    opcodes = [instruction.opcode for instruction in instructions]
    return {
        "instructions": len(main_loop(opcodes, loops)),
        "spills": sum(bool(re.match("STL|scratch_store", opcode)) for opcode in opcodes),
        **{name: counters[name] for name in COUNTERS},
    }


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
    return {
        "tilec": measure(ours.binary, target, counters),
        "triton": measure(peer.kernel, target, peer_counters),
    }


if __name__ == "__main__":
    names = sys.argv[2:] or WORKLOADS
    print(json.dumps({name: compare(WORKLOADS[name], sys.argv[1]) for name in names}))
