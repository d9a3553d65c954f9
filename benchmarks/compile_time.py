"""Times one side's compiles in this process, and prints JSON. benchmarks/run.py drives it.

    compile_time.py cold tilec|triton TARGET   each of the five, into an empty cache
    compile_time.py start tilec|triton TARGET  from before the import to holding matmul

Nothing heavy may be imported at the top, since `start` counts the imports.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

# Both sides are told the same: float16, contiguous, with every address and row a multiple of 16
# bytes, and the same tile sizes.
VECTOR, MATRIX, CUBE = "float16[::1]@16", "float16[:,::1]@16", "float16[:,:,::1]@16"
TILEC = {
    "add": f"{VECTOR}, {VECTOR}, {VECTOR}, 1024",
    "softmax": f"{MATRIX}, {MATRIX}, 4096",
    "rms_norm": f"{MATRIX}, {VECTOR}, {MATRIX}, float32, 4096",
    "matmul": f"{MATRIX}, {MATRIX}, {MATRIX}, 128, 128, 64",
    "attention": f"{CUBE}, {CUBE}, {CUBE}, {CUBE}, float32, 128, 64, 64",
    "warm-up": f"{MATRIX}, {MATRIX}, {MATRIX}, 32, 32, 32",
}
TRITON: dict[str, list[str | int]] = {
    "add": ["*fp16", "*fp16", "*fp16", "i32", 1024],
    "softmax": ["*fp16", "*fp16", "i32", 4096],
    "rms_norm": ["*fp16", "*fp16", "*fp16", "i32", "fp32", 4096],
    "matmul": ["*fp16", "*fp16", "*fp16", "i32", "i32", "i32", 128, 128, 64],
    "attention": ["*fp16", "*fp16", "*fp16", "*fp16", "i32", "fp32", 128, 64, 64],
    "warm-up": ["*fp16", "*fp16", "*fp16", "i32", "i32", "i32", 32, 32, 32],
}
KERNELS = ("add", "softmax", "rms_norm", "matmul", "attention")


def compile_with_tilec(kernel: str, case: str, target: str) -> bytes:
    import kernels
    import tilec as ct

    return bytes(ct.compile(getattr(kernels, kernel), TILEC[case], target).binary)


def compile_with_triton(kernel: str, case: str, target: str) -> bytes:
    import triton
    from triton.backends.compiler import GPUTarget

    import triton_kernels

    function = getattr(triton_kernels, kernel)
    items = dict(zip(function.arg_names, TRITON[case], strict=True))
    source = triton.compiler.ASTSource(
        function,
        {name: item if isinstance(item, str) else "constexpr" for name, item in items.items()},
        {name: item for name, item in items.items() if isinstance(item, int)},
        {
            (index,): [["tt.divisibility", 16]]
            for index, item in enumerate(TRITON[case])
            if item in ("*fp16", "i32")
        },
    )
    if target.startswith("sm_"):
        gpu = GPUTarget("cuda", int(target.removeprefix("sm_")), 32)
    else:
        gpu = GPUTarget("hip", target, 64)
    return bytes(triton.compile(source, gpu).kernel)


Compiler = Callable[[str, str, str], bytes]
COMPILERS: dict[str, Compiler] = {"tilec": compile_with_tilec, "triton": compile_with_triton}


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(compiler: Compiler, kernel: str, target: str) -> dict[str, float]:
    """ptxas is the only child of either side and has one thread, so its share is their CPU time."""
    children, start = child_seconds(), time.perf_counter()
    binary = compiler(kernel, kernel, target)
    total = time.perf_counter() - start
    if not binary.startswith(b"\x7fELF"):
        sys.exit(f"{kernel} was not assembled for {target}")
    return {"total": total, "without ptxas": total - (child_seconds() - children)}


def main() -> None:
    mode, side, target = sys.argv[1:]
    compiler = COMPILERS[side]
    result: Any
    if mode == "start":
        result = timed(compiler, "matmul", target)["total"]
    else:
        # What a process does once belongs to `start`: Triton spends half a second on it.
        compiler("matmul", "warm-up", target)
        result = {kernel: timed(compiler, kernel, target) for kernel in KERNELS}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
