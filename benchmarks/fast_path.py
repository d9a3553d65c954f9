"""Prints which kernels of the corpus are on each GPU's fast path, beside cuTile's compiler.

No GPU is needed. docs/performance.md says what clean means.
"""

import argparse
import inspect
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import verdicts
from machine_code import disassemble, parse
from run import CUTILE, find_ptxas

if "--as-cutile" in sys.argv:
    sys.path.insert(0, str(CUTILE))
    # The kernels' files then run unchanged.
    sys.modules["tilec"] = __import__("cuda.tile").tile

import tilec as ct
from corpus import CASES, Case

PEER_SECONDS = 120


def find_warnings(ptx: str) -> list[str]:
    """ptxas's warnings that it has serialised wgmma, or made the code wait for it."""
    if "wgmma" not in ptx:
        return []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        command = [find_ptxas(), "-v", "-arch=sm_90a", "kernel.ptx"]
        report = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
    return sorted(set(re.findall(r"C751\d", report)))


def judge_tilec(case: Case, target: str, keep: Path | None = None) -> list[str]:
    problem = case.problem()
    try:
        compiled = ct.compile(problem.kernel, problem.args, target)
    except ct.TileError as error:
        return [f"refused: {error.message.splitlines()[0]}"]
    listing = disassemble(compiled.binary, target)
    ptx = compiled.asm if target.startswith("sm_") else ""
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        (keep / f"{case.name}.{target}.s").write_text(listing)
        if ptx:
            (keep / f"{case.name}.{target}.ptx").write_text(ptx)
    code, spilled = parse(listing, target), compiled.spill_bytes or 0
    return verdicts.judge(code, target, case.operands, case.few_rows, spilled, find_warnings(ptx))


def constrain(argument: Any, is_constant: bool = False) -> Any:
    """What a launch with this argument lets cuTile's compiler assume."""
    from cuda.tile import compilation

    if is_constant:
        return argument
    if isinstance(argument, list):
        element = constrain(argument[0])
        return compilation.ListConstraint(element, alias_groups=(), elements_may_alias=False)
    if not isinstance(argument, np.ndarray):
        return compilation.ScalarConstraint(ct.float32 if type(argument) is float else ct.int32)
    axes = range(argument.ndim)
    unit = axes[-1] if argument.flags.c_contiguous else 0
    length, vector = argument.shape[unit], 16 // argument.itemsize
    whole = vector if length % vector == 0 else 1
    return compilation.ArrayConstraint(
        getattr(ct, argument.dtype.name),
        argument.ndim,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=[1 if axis == unit else None for axis in axes],
        stride_divisible_by=[1 if axis == unit else whole for axis in axes],
        shape_divisible_by=[whole if axis == unit else 1 for axis in axes],
        base_addr_divisible_by=16,
    )


def judge_cutile(case: Case, target: str) -> list[str]:
    """Runs in a process in which `tilec` is cuTile."""
    from cuda.tile import compilation

    problem, cubin = case.problem(), io.BytesIO()
    parameters = inspect.signature(problem.kernel._pyfunc).parameters.values()
    constraints = [
        constrain(argument, "Constant" in str(parameter.annotation))
        for argument, parameter in zip(problem.args, parameters, strict=True)
    ]
    convention = compilation.CallingConvention.cutile_python_v1()
    signatures = [compilation.KernelSignature(constraints, convention)]
    try:
        with ct.compiler_timeout(PEER_SECONDS):
            compilation.export_kernel(
                problem.kernel, signatures, cubin, gpu_code=target, output_format="cubin"
            )
    except ct.TileError as error:
        return [f"refused: {error.message.strip().splitlines()[0]}"]
    code = parse(disassemble(cubin.getvalue(), target), target)
    spilled, warnings = verdicts.count_spilled_bytes(code), ["serial wgmma"]
    warnings *= verdicts.is_serialized(code)
    return verdicts.judge(code, target, case.operands, case.few_rows, spilled, warnings)


def ask_cutile(case: Case, target: str) -> list[str]:
    command = [sys.executable, sys.argv[0], case.name, "--as-cutile", "--targets", target]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "CUDA_TILE_CACHE_DIR": cache}
        return list(json.loads(subprocess.check_output(command, env=environment)))


def select(cases: dict[str, Case], words: list[str]) -> Iterator[Case]:
    for word in words:
        if not (found := [x for x in cases.values() if word in (x.name, x.group)]):
            sys.exit(f"{word!r} is neither a case nor a group; the cases are {', '.join(cases)}")
        yield from found


def main(cases: dict[str, Case]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="cases, or their modules (default: all)")
    parser.add_argument("--targets", nargs="+", choices=verdicts.BEST, default=list(verdicts.BEST))
    parser.add_argument("--no-peer", action="store_true", help="leave out cuTile's compiler")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write tilec's code there")
    parser.add_argument("--as-cutile", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = list(select(cases, options.names or list(cases)))
    if options.as_cutile:
        print(json.dumps(judge_cutile(chosen[0], options.targets[0])))
        return
    if not options.no_peer and not CUTILE.exists():
        sys.exit("cuTile is not installed: run `make build-cutile/stamp`, or pass --no-peer")

    # For the patterns and for the other kernels, whether each is clean for a target and compiler.
    totals: dict[tuple[str, str], dict[str, list[bool]]] = {}
    print(f"{'':<30}{'':<8}{'tilec':<50}{'' if options.no_peer else 'cuTile'}".rstrip())
    for case in chosen:
        for target in options.targets:
            reasons = {"tilec": judge_tilec(case, target, options.keep)}
            if target.startswith("sm_") and not options.no_peer:
                reasons["cuTile"] = ask_cutile(case, target)
            cells = "".join(f"{', '.join(x) or 'clean':<48}  " for x in reasons.values())
            print(f"{case.name:<30}{target:<8}{cells}".rstrip(), flush=True)
            kind = "patterns" if case.group == "patterns" else "kernels"
            for side, found in reasons.items():
                totals.setdefault((kind, target), {}).setdefault(side, []).append(not found)
    print()
    for (kind, target), sides in totals.items():
        cells = "".join(f"{f'{sum(x)} of {len(x)}':<50}" for x in sides.values())
        print(f"{f'Clean {kind}':<30}{target:<8}{cells}".rstrip())


if __name__ == "__main__":
    main(CASES)
