"""Compiles a Triton launch with no GPU, promising what Triton's own launcher would."""

from typing import Any

import numpy as np
import triton

from launches import Launch

TYPE_NAMES = {
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    **{f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
}


def describe(target: str) -> Any:
    if target.startswith("sm_"):
        return triton.backends.compiler.GPUTarget("cuda", int(target.removeprefix("sm_")), 32)
    return triton.backends.compiler.GPUTarget("hip", target, 32 if target[3] == "1" else 64)


def passed_arguments(launch: Launch) -> list[Any]:
    """Those that are not constants, as NumPy's arrays and scalars."""
    types: dict[type, Any] = {int: np.int32, float: np.float32}
    return [
        types[type(arg)](arg) if type(arg) in types else arg
        for arg, parameter in zip(launch.args, launch.kernel.params, strict=True)
        if not parameter.is_constexpr
    ]


def compile_launch(launch: Launch, target: str, **options: Any) -> Any:
    """Constants come last. Arrays are under the 2 GiB that AMD's buffer loads reach."""
    names, passed = launch.kernel.arg_names, passed_arguments(launch)
    signature = dict.fromkeys(names, "constexpr")
    promises: dict[tuple[int], list[Any]] = {}
    for index, arg in enumerate(passed):
        is_array = isinstance(arg, np.ndarray)
        signature[names[index]] = "*" * is_array + TYPE_NAMES[arg.dtype.name]
        if is_array or (arg.dtype == np.int32 and arg % 16 == 0):
            promises[(index,)] = [["tt.divisibility", 16]]
        if is_array and target.startswith("gfx"):
            promises[(index,)].append(["tt.pointer_range", 32])
    constants = dict(list(zip(names, launch.args, strict=True))[len(passed) :])
    source = triton.compiler.ASTSource(launch.kernel, signature, constants, promises)
    return triton.compile(source, target=describe(target), options=options)


def simulated_code(compiled: Any, target: str) -> str:
    """What tilec's simulator runs. It needs AMD's IR to name the processor."""
    if target.startswith("sm_"):
        return str(compiled.asm["ptx"])
    attributes = "attributes #0 = {"
    return str(compiled.asm["llir"]).replace(attributes, f'{attributes} "target-cpu"="{target}"')
