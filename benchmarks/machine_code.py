"""Disassembles a cubin or an hsaco, and finds its loops."""

import importlib.machinery
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple


class Instruction(NamedTuple):
    # With its modifiers, as in LDG.E.128.
    opcode: str
    operands: str
    is_predicated: bool


class Code(NamedTuple):
    """The instructions, without the padding after them, and the span of each loop."""

    instructions: list[Instruction]
    loops: list[range]


def disassemble(binary: bytes, target: str) -> str:
    if target.startswith("sm_"):
        # Triton itself, even where tilec stands in for it.
        triton = importlib.machinery.PathFinder.find_spec("triton")
        if not triton or not triton.origin:
            raise FileNotFoundError("nvdisasm comes with Triton, which `make bench` installs")
        command = [str(Path(triton.origin).parent / "backends/nvidia/bin/nvdisasm"), "-c"]
    else:
        command = ["llvm-objdump-22", "-d", "--symbolize-operands"]
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        return subprocess.check_output([*command, file.name], text=True, stderr=subprocess.PIPE)


# A label in a listing; and an instruction's predicate, opcode and operands.
SYNTAX = {
    "sm_": (r"(\.L_x_\d+):", r"\s+/\*\w+\*/\s+(@\S+ )?([\w.]+)([^;]*)"),
    "gfx": (r"\w+ <(L\d+)>:", r"\t()(\w+)([^/]*)"),
}


def parse(listing: str, target: str) -> Code:
    label, instruction = map(re.compile, SYNTAX[target[:3]])
    code: list[Instruction] = []
    labels: dict[str | None, int] = {}
    branches, dead_ends = {}, set()
    for line in listing.splitlines():
        if match := label.match(line):
            labels[match[1]] = len(code)
        elif match := instruction.match(line):
            to = re.search(r"\.L_x_\d+|\bL\d+", match[3])
            if re.match("BRA|s_c?branch", match[2]) and to:
                branches[len(code)] = to[0]
            if re.search(r"(\*/|^)\s+(BRA `|EXIT|s_branch|s_endpgm)", line):
                dead_ends.add(len(code))
            code.append(Instruction(match[2], match[3].strip(), bool(match[1])))
    while code[-1].opcode in ("NOP", "s_nop", "s_code_end"):
        code.pop()

    def goes_round(span: range) -> bool:
        """A slow path that lies past the end jumps back too, but the span does not lead to it."""
        reached = {span[0]}
        for i in span[:-1]:
            if i in reached:
                reached |= {i if i in dead_ends else i + 1, labels.get(branches.get(i), i)}
        return span[-1] in reached

    spans = [range(labels[to], i + 1) for i, to in branches.items() if labels[to] <= i]
    # Of the branches back to one place, the last ends the loop.
    return Code(code, list({span[0]: span for span in spans if goes_round(span)}.values()))


def read_code(binary: bytes, target: str) -> Code:
    return parse(disassemble(binary, target), target)


def main_loop(opcodes: list[str], loops: list[range]) -> list[str]:
    """The innermost loop with every product that is in one, or else with every such load."""
    for pattern in (r"\w+MMA|v_mfma", r"LDG|(global|buffer)_load"):
        work = {i for loop in loops for i in loop if re.match(pattern, opcodes[i])}
        if around := [loop for loop in loops if work and all(i in loop for i in work)]:
            return [opcodes[i] for i in min(around, key=len)]
    return opcodes


def count_instructions(binary: bytes, target: str) -> dict[str, int]:
    """Those of the main loop, and the stores that spill."""
    instructions, loops = read_code(binary, target)
    opcodes = [instruction.opcode for instruction in instructions]
    return {
        "instructions": len(main_loop(opcodes, loops)),
        "spills": sum(bool(re.match("STL|scratch_store", opcode)) for opcode in opcodes),
    }
