"""Judges from machine code whether a kernel is on a GPU's fast path. docs/performance.md has the
rules. They read nothing that is one compiler's own, so they hold for cuTile's cubins too.
"""

import re
from collections.abc import Iterator

from machine_code import Code, Instruction

MOST_SPILLED_BYTES = 64
# What a thread may load late in one iteration: a few scales, but less than its part of any tile.
MOST_LATE_BYTES = 15

PRODUCT = re.compile(r"[A-Z]+MMA|v_mfma")
LOAD = re.compile(r"LDG?\.E|(global|buffer|flat)_load")
COPY = re.compile("LDGSTS|UTMALDG|UBLKCP")
SHARED_LOAD = re.compile("LDS|LDTM|ds_read")
SHARED_STORE = re.compile("STS|STTM|ds_write")
STORE = re.compile("STG|UTMASTG|RED|ATOMG")
WRITES_NO_REGISTER = re.compile(r"ST|RED|LDGSTS|[A-Z]*SETP|R2UR|ds_write|\w+_store|v_cmp|v_read|s_")

# For each type of operand. A chip with no instruction for 8-bit floats multiplies them as halves.
MMA = {"half": r"HMMA\.16816", "tfloat32": r"HMMA\.1688.*TF32", "int8": r"IMMA\.16832"}
WGMMA = {"half": r"HGMMA\.\d+x\d+x16", "tfloat32": "HGMMA.*TF32", "int8": "IGMMA", "fp8": "QGMMA"}
MFMA = {"half": "v_mfma.*f16", "tfloat32": "v_mfma.*xf32", "int8": "v_mfma_i32"}
TCGEN05 = {"half": "UTCHMMA", "tfloat32": "UTCHMMA", "int8": "UTCIMMA", "fp8": "UTCQMMA"}
# "scaled" operands are floats of 8 or 4 bits with block scales, which older chips widen.
BEST = {
    "sm_80": {**MMA, "fp8": MMA["half"], "scaled": MMA["half"]},
    "sm_90": {**WGMMA, "scaled": WGMMA["half"]},
    "sm_100": {**TCGEN05, "scaled": "UTC[QO]MMA"},
    "sm_120": {**MMA, "fp8": "QMMA", "scaled": r"[QO]MMA\.SF"},
    "gfx942": {**MFMA, "fp8": MFMA["half"], "scaled": MFMA["half"]},
}


def name_registers(operand: str, count: int = 1) -> list[str]:
    """The vector registers in an operand. NVIDIA's names only the first of its `count`."""
    names = []
    for bank, one, first, last in re.findall(r"\b([Rva])(?:(\d+)\b|\[(\d+):(\d+)\])", operand):
        numbers = range(int(one), int(one) + count) if one else range(int(first), int(last) + 1)
        names += [f"{bank}{number}" for number in numbers]
    return names


def count_bytes(opcode: str) -> int:
    """What a thread moves in a load or a store."""
    if re.match("(LD|ST)TM", opcode):
        return 4 * int(words[1]) if (words := re.search(r"\.x(\d+)", opcode)) else 4
    if bits := re.search(r"\.[US]?(8|16|64|128)\b", opcode):
        return int(bits[1]) // 8
    if words := re.search(r"dwordx(\d)", opcode):
        return 4 * int(words[1])
    return 1 if "byte" in opcode else 2 if "short" in opcode else 4


def split_operands(instruction: Instruction) -> tuple[list[str], list[str]]:
    """The registers that it writes, and those that it reads, less a product's accumulator."""
    opcode = instruction.opcode
    operands = [x for x in instruction.operands.split(", ") if not re.fullmatch(r"!?U?P[T\d]", x)]
    count = 1
    if opcode.isupper() and re.match("LD|ST", opcode):
        matrices = re.match(r"(?:LD|ST)SM.*\.([24])$", opcode)
        count = int(matrices[1]) if matrices else max(count_bytes(opcode) // 4, 1)
    if WRITES_NO_REGISTER.match(opcode) or not operands:
        return [], [r for x in operands for r in name_registers(x, 1 if "[" in x else count)]
    if not PRODUCT.match(opcode):
        return name_registers(operands[0], count), name_registers(" ".join(operands[1:]))
    if opcode.startswith("v_"):
        return name_registers(operands[0]), name_registers(" ".join(operands[1:3]))
    columns = re.search(r"GMMA\.64x(\d+)", opcode)
    factors = name_registers(operands[1], 4) + ([] if columns else name_registers(operands[2], 2))
    return name_registers(operands[0], int(columns[1]) // 2 if columns else 4), factors


def count_late_bytes(body: list[Instruction], registers_suffice: bool) -> int:
    """The bytes of operands that a thread loads into registers in one iteration of a loop.

    A load is an operand's if its value reaches a product's factor or shared memory without meeting
    a product's result or a value from shared memory, as a bias or a scale would. Where
    `registers_suffice`, it counts only if no product runs between it and its first use.
    """
    # The loads that each register's value comes from, or None if it has met such a value.
    origins: dict[str, frozenset[int] | None] = {}
    fresh: dict[str, int] = {}
    operand_loads, waited_for = set[int](), set[int]()
    # The first turn only finds what goes round the loop.
    for place, instruction in [*enumerate(body)] * 2:
        if place == 0:
            operand_loads.clear()
        opcode = instruction.opcode
        written, read = split_operands(instruction)
        waited_for |= {fresh[register] for register in read if register in fresh}
        sources = [origins.get(register, frozenset()) for register in read]
        loads = frozenset[int]().union(*filter(None, sources))
        if PRODUCT.match(opcode) or SHARED_STORE.match(opcode):
            operand_loads |= loads
        if PRODUCT.match(opcode):
            fresh.clear()
        for register in written:
            fresh.pop(register, None)
            if LOAD.match(opcode):
                origins[register], fresh[register] = frozenset([place]), place
            elif PRODUCT.match(opcode) or SHARED_LOAD.match(opcode) or None in sources:
                origins[register] = None
            else:
                kept = origins.get(register) if instruction.is_predicated else None
                origins[register] = loads | (kept or frozenset())
    late = operand_loads & waited_for if registers_suffice else operand_loads
    return sum(count_bytes(body[place].opcode) for place in late)


def waits_for_own_copies(body: list[Instruction]) -> bool:
    """Whether the loop waits for every cp.async with no product since it started one."""
    started = False
    for opcode, operands, _ in body * 2:
        if started and opcode.startswith("DEPBAR") and operands.startswith("SB0, 0x0"):
            return True
        started = opcode.startswith("LDGSTS") or (started and not PRODUCT.match(opcode))
    return False


def judge_operands(code: Code, target: str) -> Iterator[str]:
    def having(pattern: re.Pattern[str]) -> list[range]:
        places = [i for i, x in enumerate(code.instructions) if pattern.match(x.opcode)]
        return [loop for loop in code.loops if any(i in loop for i in places)]

    def holds(outer: range, inner: range) -> bool:
        return outer != inner and inner[0] in outer and inner[-1] in outer

    multiplying, is_amd = having(PRODUCT), target.startswith("gfx")
    loops = [loop for loop in multiplying if not any(holds(loop, x) for x in multiplying)]
    if not loops:
        return
    if not is_amd:
        # Other warps may do the loading, in a loop of their own. One that stores is an epilogue.
        others = multiplying + having(STORE)
        loops += [loop for loop in having(SHARED_STORE) if loop not in others]
    bodies = [code.instructions[loop.start : loop.stop] for loop in loops]
    if (late := max(count_late_bytes(body, is_amd) for body in bodies)) > MOST_LATE_BYTES:
        yield f"{'waits for' if is_amd else 'plain'} loads {late} B"
    elif not is_amd and not having(COPY):
        yield "no TMA or cp.async"
    elif any(map(waits_for_own_copies, bodies)):
        yield "waits for cp.async"


def judge_instructions(code: Code, target: str, operands: str, few_rows: bool) -> Iterator[str]:
    if operands == "float32":
        return
    best = BEST[target][operands]
    if few_rows and target in ("sm_90", "sm_100"):
        best += f"|QMMA|{BEST['sm_80'][operands]}"
    used = {x.opcode for x in code.instructions if PRODUCT.match(x.opcode)}
    if not used:
        yield "no matrix instruction"
    elif others := sorted(opcode for opcode in used if not re.match(best, opcode)):
        yield f"uses {others[0].partition('.')[0]}"


def count_spilled_bytes(code: Code) -> int:
    """What ptxas reports as spill stores, for a cubin whose report is not to be had."""
    return sum(count_bytes(x.opcode) for x in code.instructions if x.opcode.startswith("STL"))


def is_serialized(code: Code) -> bool:
    """Whether each wgmma is waited for alone, which is what ptxas's C751x warnings announce."""
    products = [x for x in code.instructions if "GMMA" in x.opcode]
    return len(products) > 1 and all("gsb0" in x.operands for x in products)


def judge(
    code: Code, target: str, operands: str, few_rows: bool, spilled: int, warnings: list[str]
) -> list[str]:
    """Why the kernel is not clean; nothing if it is."""
    return [
        *judge_instructions(code, target, operands, few_rows),
        *judge_operands(code, target),
        *[f"spills {spilled} B"] * (spilled > MOST_SPILLED_BYTES),
        *warnings,
    ]
