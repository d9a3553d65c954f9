"""Times one side's compiles in this process, and prints JSON. benchmarks/run.py drives it.

    compile_time.py cold SIDE TARGET   each of the set, into an empty cache
    compile_time.py start SIDE TARGET  from before the import to holding matmul

A side is tilec, triton, cutile, or tilec.triton for tilec on Triton's source.

Nothing heavy may be imported at the top, since `start` counts the imports.
"""

import io
import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

# All sides are told the same: float16, contiguous, with every address and row a multiple of 16
# bytes, and the same tile sizes.
VECTOR, MATRIX, CUBE = "float16[::1]@16", "float16[:,::1]@16", "float16[:,:,::1]@16"
FLOATS = "float32[::1]@16"
TILEC = {
    "add": f"{VECTOR}, {VECTOR}, {VECTOR}, 1024",
    "softmax": f"{MATRIX}, {MATRIX}, 4096",
    "rms_norm": f"{MATRIX}, {VECTOR}, {MATRIX}, float32, 4096",
    "matmul": f"{MATRIX}, {MATRIX}, {MATRIX}, 128, 128, 64",
    "attention": f"{CUBE}, {CUBE}, {CUBE}, {CUBE}, float32, 128, 64, 64",
    "causal_attention": f"{CUBE}, {CUBE}, {CUBE}, {CUBE}, float32, 128, 64, 128",
    "persistent_matmul": f"{MATRIX}, {MATRIX}, {MATRIX}, 128, 128, 64, 8",
    "layer_norm": f"{MATRIX}, {VECTOR}, {VECTOR}, {FLOATS}, {FLOATS}, {MATRIX}, float32, 4096",
    "layer_norm_backward": f"{MATRIX}, {MATRIX}, {VECTOR}, {f'{FLOATS}, ' * 4}{MATRIX}, 16, 4096",
    "rotary": f"{CUBE}, {MATRIX}, {MATRIX}, {CUBE}, 32, 64",
    "cross_entropy": f"{MATRIX}, int32[::1]@16, {FLOATS}, 4096",
    "warm-up": f"{MATRIX}, {MATRIX}, {MATRIX}, 32, 32, 32",
}
TRITON: dict[str, list[str | int]] = {
    "add": ["*fp16", "*fp16", "*fp16", "i32", 1024],
    "softmax": ["*fp16", "*fp16", "i32", 4096],
    "rms_norm": ["*fp16", "*fp16", "*fp16", "i32", "fp32", 4096],
    "matmul": ["*fp16", "*fp16", "*fp16", "i32", "i32", "i32", 128, 128, 64],
    "attention": ["*fp16", "*fp16", "*fp16", "*fp16", "i32", "fp32", 128, 64, 64],
    "causal_attention": [*["*fp16"] * 4, "i32", "fp32", 128, 64, 128],
    "persistent_matmul": [*["*fp16"] * 3, "i32", "i32", "i32", 128, 128, 64, 8],
    "layer_norm": [*["*fp16"] * 3, "*fp32", "*fp32", "*fp16", "i32", "fp32", 4096],
    "layer_norm_backward": [*["*fp16"] * 3, *["*fp32"] * 4, "*fp16", "i32", "i32", 16, 4096],
    "rotary": [*["*fp16"] * 4, "i32", 32, 64],
    "cross_entropy": ["*fp16", "*i32", "*fp32", "i32", 4096],
    "warm-up": ["*fp16", "*fp16", "*fp16", "i32", "i32", "i32", 32, 32, 32],
}
KERNELS = ("add", "softmax", "rms_norm", "matmul", "attention")
WHOLE_SET = tuple(name for name in TILEC if name != "warm-up")
# Triton's default of 4 would spill, and so take longer.
TRITON_WARPS = {"causal_attention": 8}


def find_kernel(name: str) -> Any:
    return getattr(__import__("kernels" if name in KERNELS else "model_kernels"), name)


def compile_with_tilec(kernel: str, case: str, target: str) -> bytes:
    import tilec as ct

    return bytes(ct.compile(find_kernel(kernel), TILEC[case], target).binary)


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
            if str(item).startswith(("*", "i32"))
        },
    )
    if target.startswith("sm_"):
        gpu = GPUTarget("cuda", int(target.removeprefix("sm_")), 32)
    else:
        gpu = GPUTarget("hip", target, 64)
    return bytes(triton.compile(source, gpu, {"num_warps": TRITON_WARPS.get(case, 4)}).kernel)


def compile_as_triton(kernel: str, case: str, target: str) -> bytes:
    import tilec

    tilec.install()
    return compile_with_triton(kernel, case, target)


def compile_with_cutile(kernel: str, case: str, target: str) -> bytes:
    import cuda.tile as ct
    from cuda.tile import compilation

    def constrain(text: str) -> Any:
        name, _, axes = text.partition("[")
        if not axes:
            return int(name) if name.isdigit() else compilation.ScalarConstraint(getattr(ct, name))
        outer = axes.count(",")
        return compilation.ArrayConstraint(
            getattr(ct, name),
            outer + 1,
            index_dtype=ct.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
            stride_constant=[None] * outer + [1],
            stride_divisible_by=[8] * outer + [1],
            shape_divisible_by=[1] * outer + [16],
            base_addr_divisible_by=16,
        )

    # The kernels' files then run unchanged.
    sys.modules["tilec"] = ct
    parameters = list(map(constrain, TILEC[case].split(", ")))
    convention = compilation.CallingConvention.cutile_python_v1()
    signatures, cubin = [compilation.KernelSignature(parameters, convention)], io.BytesIO()
    compilation.export_kernel(
        find_kernel(kernel), signatures, cubin, gpu_code=target, output_format="cubin"
    )
    return cubin.getvalue()


Compiler = Callable[[str, str, str], bytes]
COMPILERS: dict[str, Compiler] = {
    "tilec": compile_with_tilec,
    "triton": compile_with_triton,
    "tilec.triton": compile_as_triton,
    "cutile": compile_with_cutile,
}


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(compiler: Compiler, kernel: str, target: str) -> dict[str, float]:
    """tilec and Triton have no child but ptxas, whose one thread makes CPU time its share."""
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
        if "triton" not in side:
            import model_kernels  # noqa: F401 (an import is not a compile)
        result = {kernel: timed(compiler, kernel, target) for kernel in WHOLE_SET}
        result["peak bytes"] = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps(result))


if __name__ == "__main__":
    main()
