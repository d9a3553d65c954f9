"""Compares the set's GPU code with Triton's, with no GPU, and prints JSON.

    proxies.py TARGET [WORKLOAD...]

Both sides have the same tiles, warps and precision. benchmarks/run.py drives it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["PRECISE_TWINS"] = "1"

import triton

import launches
import tilec as ct
import triton_launches
from triton_compile import compile_launch, describe, passed_arguments, simulated_code
from workloads import WORKLOADS, Arrays, Workload

COUNTERS = ("sectors", "bank_conflicts", "barriers")
NVDISASM = Path(triton.__file__).parent / "backends" / "nvidia" / "bin" / "nvdisasm"
# A disassembler; a label in its output; and an instruction with its operands.
LISTINGS: dict[str, tuple[list[Any], str, str]] = {
    "sm_": ([NVDISASM, "-c"], r"(\.L_x_\d+):", r"\s+/\*\w+\*/\s+(?:@\S+ )?(\w+)(.*)"),
    "gfx": (["llvm-objdump-22", "-d", "--symbolize-operands"], r"\w+ <(L\d+)>:", r"\t(\w+)(.*)"),
}


def read_code(binary: bytes, target: str) -> tuple[list[str], list[range]]:
    """The opcodes, without the padding after them, and the span of each loop."""
    command, label, instruction = LISTINGS[target[:3]]
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        listing = subprocess.run([*command, file.name], capture_output=True, text=True, check=True)
    opcodes: list[str] = []
    labels, branches, dead_ends = {}, {}, set()
    for line in listing.stdout.splitlines():
        if match := re.match(label, line):
            labels[match[1]] = len(opcodes)
        elif match := re.match(instruction, line):
            to = re.search(r"\.L_x_\d+|\bL\d+", match[2])
            if re.match("BRA|s_c?branch", match[1]) and to:
                branches[len(opcodes)] = to[0]
            if re.search(r"(\*/|^)\s+(BRA `|EXIT|s_branch|s_endpgm)", line):
                dead_ends.add(len(opcodes))
            opcodes.append(match[1])
    while opcodes[-1] in ("NOP", "s_nop", "s_code_end"):
        opcodes.pop()

    def goes_round(span: range) -> bool:
        """A slow path that lies past the end jumps back too, but the span does not lead to it."""
        reached = {span[0]}
        for i in span[:-1]:
            if i in reached:
                reached |= {i if i in dead_ends else i + 1, labels.get(branches.get(i), i)}
        return span[-1] in reached

    spans = [range(labels[to], i + 1) for i, to in branches.items() if labels[to] <= i]
    return opcodes, [*filter(goes_round, spans)]


def main_loop(opcodes: list[str], loops: list[range]) -> list[str]:
    """The innermost loop with every product that is in one, or else with every such load."""
    for pattern in (r"\w+MMA|v_mfma", r"LDG|(global|buffer)_load"):
        work = {i for loop in loops for i in loop if re.match(pattern, opcodes[i])}
        if around := [loop for loop in loops if work and all(i in loop for i in work)]:
            shortest = min(around, key=len)
            return [opcodes[i] for i in max((x for x in around if x[0] == shortest[0]), key=len)]
    return opcodes


def measure(binary: bytes, target: str, counters: Any) -> dict[str, int]:
    opcodes, loops = read_code(binary, target)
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
    options = {"enable_reflect_ftz": False} if target.startswith("sm_") else {}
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
