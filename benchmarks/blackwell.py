"""Counts the instructions of one iteration of matmul and attention on sm_100, over all warps.

    blackwell.py SIDE

A side is tilec, cutile, triton, or triton-roles with warp specialisation. In place of a side,
`corpus` says which kernels of the corpus have tcgen05 and TMA. It prints JSON, and
benchmarks/run.py drives it.
"""

import json
import re
import sys

import compile_time
from machine_code import read_code
from verdicts import MOST_SPILLED_BYTES

TARGET = "sm_100"
GROUP_WARPS = 4
WORK = re.compile("UTC.MMA|UTMALDG|LDTM")
# The blocks of Triton's descriptors, which are compile_time's tiles, and its other parameters.
DESCRIPTORS = {
    "matmul": ([[128, 64], [64, 128], [128, 128]], ["i32"]),
    "attention": ([[128, 64], [64, 64], [64, 64], [128, 64]], ["i32", "fp32"]),
}


def compile_with_descriptors(kernel: str, has_roles: bool) -> bytes:
    import triton

    import descriptor_kernels
    from triton_compile import describe

    function, (blocks, scalars) = getattr(descriptor_kernels, kernel), DESCRIPTORS[kernel]
    types = [*(f"tensordesc<fp16{block}>" for block in blocks), *scalars, "constexpr"]
    signature = dict(zip(function.arg_names, types, strict=True))
    source = triton.compiler.ASTSource(function, signature, {"ROLES": has_roles})
    return bytes(triton.compile(source, describe(TARGET)).kernel)


def count_over_warps(binary: bytes, group: int = GROUP_WARPS) -> int:
    """A `group` of warps runs a kernel's only loop, or one that reads tensor memory, and one warp
    any other. That is exact for tilec, and the least that a peer can have.
    """
    instructions, loops = read_code(binary, TARGET)
    working = [loop for loop in loops if any(WORK.match(instructions[i].opcode) for i in loop)]
    inner = [loop for loop in working if not any(set(other) < set(loop) for other in working)]

    def count_warps(loop: range) -> int:
        reads = any(instructions[i].opcode.startswith("LDTM") for i in loop)
        return group if reads or len(inner) == 1 else 1

    return sum(len(loop) * count_warps(loop) for loop in inner)


def count(side: str, kernel: str) -> int:
    if side == "cutile":
        return count_over_warps(compile_time.compile_with_cutile(kernel, kernel, TARGET))
    if side != "tilec":
        return count_over_warps(compile_with_descriptors(kernel, side == "triton-roles"))
    import tilec as ct

    ours = ct.compile(compile_time.find_kernel(kernel), compile_time.TILEC[kernel], TARGET)
    return count_over_warps(bytes(ours.binary), ours.threads // 32 - GROUP_WARPS)


def judge_corpus() -> dict[str, bool]:
    """Of those whose products have 64 rows or more."""
    import tilec as ct
    from corpus import CASES

    def is_fast(compiled: ct.CompiledKernel) -> bool:
        opcodes = " ".join(x.opcode for x in read_code(compiled.binary, TARGET).instructions)
        has_both = bool(re.search("UTC.MMA", opcodes)) and "UTMALDG" in opcodes
        return has_both and (compiled.spill_bytes or 0) <= MOST_SPILLED_BYTES

    problems = {name: case.problem() for name, case in CASES.items() if not case.few_rows}
    return {name: is_fast(ct.compile(x.kernel, x.args, TARGET)) for name, x in problems.items()}


if __name__ == "__main__":
    side = sys.argv[1]
    results = judge_corpus() if side == "corpus" else {x: count(side, x) for x in DESCRIPTORS}
    print(json.dumps(results))
