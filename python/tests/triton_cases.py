"""The reference kernels as Triton compiles them, with inputs and NumPy's results."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

import tilec as ct
from launches import Launch

triton = pytest.importorskip("triton")
triton_compile = pytest.importorskip("triton_compile")
triton_kernels = pytest.importorskip("triton_kernels")

TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-3}  # float32 products use tf32.


@dataclass
class Case:
    name: str
    grid: tuple
    args: tuple
    constants: dict
    out: np.ndarray
    expected: np.ndarray


@dataclass
class Compiled:
    case: Case
    code: str
    threads: int
    shared_bytes: int

    def run(self, seed=0):
        case = self.case
        case.out[...] = np.nan if case.out.dtype.kind != "i" else -1
        # Triton appends two scratch pointers, which these kernels do not use.
        counters = ct.simulator.run(
            self.code,
            case.name,
            grid=case.grid,
            block=self.threads,
            shared_bytes=self.shared_bytes,
            args=(*case.args, None, None),
            seed=seed,
        )
        tolerance = TOLERANCES.get(case.out.dtype.name, 0)
        np.testing.assert_allclose(
            case.out.astype(np.float64),
            case.expected,
            rtol=tolerance,
            atol=tolerance * np.abs(case.expected).mean() * 2,
        )
        return counters

    def edited(self, pattern, replacement=""):
        code, count = re.subn(pattern, replacement, self.code)
        assert count, f"Triton's output has no {pattern}"
        return replace(self, code=code)


def compile_case(case, target, module=triton_kernels):
    launch = Launch(case.grid, getattr(module, case.name), (*case.args, *case.constants.values()))
    compiled = triton_compile.compile_launch(launch, target)
    threads = compiled.metadata.num_warps * triton_compile.describe(target).warp_size
    code = triton_compile.simulated_code(compiled, target)
    return Compiled(case, code, threads, compiled.metadata.shared)


def normal(dtype, *shapes):
    """Arrays of `dtype`, followed by the same in float64."""
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(shape).astype(dtype) for shape in shapes]
    return *arrays, *(array.astype(np.float64) for array in arrays)


def softmax_of(scores):
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def add(dtype, n=2992):
    x, y, exact_x, exact_y = normal(dtype, n, n)
    out = np.empty_like(x)
    return Case("add", (3,), (x, y, out, np.int32(n)), {"BLOCK": 1024}, out, exact_x + exact_y)


def softmax(dtype, cols=1008):
    x, exact = normal(dtype, (5, cols))
    out = np.empty_like(x)
    return Case("softmax", (5,), (x, out, np.int32(cols)), {"COLS": 1024}, out, softmax_of(exact))


def rms_norm(dtype, cols=1008):
    x, weight, exact, exact_weight = normal(dtype, (5, cols), cols)
    out = np.empty_like(x)
    expected = exact / np.sqrt((exact**2).mean(1, keepdims=True) + 1e-5) * exact_weight
    args = (x, weight, out, np.int32(cols), np.float32(1e-5))
    return Case("rms_norm", (5,), args, {"COLS": 1024}, out, expected)


def matmul(dtype, m=208, n=144, depth=304, tiles=(128, 128, 64)):
    a, b, exact_a, exact_b = normal(dtype, (m, depth), (depth, n))
    out = np.empty((m, n), dtype)
    grid = (-(-m // tiles[0]), -(-n // tiles[1]))
    args = (a, b, out, np.int32(m), np.int32(n), np.int32(depth))
    constants = dict(zip(("BM", "BN", "BK"), tiles, strict=True))
    return Case("matmul", grid, args, constants, out, exact_a @ exact_b)


def attention(dtype, heads=2, length=256):
    q, k, v, exact_q, exact_k, exact_v = normal(dtype, *[(heads, length, 64)] * 3)
    out = np.empty_like(q)
    expected = softmax_of(exact_q @ exact_k.transpose(0, 2, 1) / 8) @ exact_v
    args = (q, k, v, out, np.int32(length), np.float32(1 / 8))
    constants = {"BM": 128, "BN": 64, "D": 64}
    return Case("attention", (length // 128, heads), args, constants, out, expected)


def compile_with_descriptors(case, boxes, target, constants=(), **options):
    """`case`'s first arguments are arrays, one for each box. Triton passes each as a tensor map,
    its extents and its strides."""
    import triton_extra_kernels

    kernel = getattr(triton_extra_kernels, case.name)
    arrays, scalars = case.args[: len(boxes)], case.args[len(boxes) :]
    types = [
        f"tensordesc<{triton_compile.TYPE_NAMES[array.dtype.name]}{list(box)}>"
        for array, box in zip(arrays, boxes, strict=True)
    ]
    types += [triton_compile.TYPE_NAMES[scalar.dtype.name] for scalar in scalars] + [
        "constexpr"
    ] * len(constants)
    signature = dict(zip(kernel.arg_names, types, strict=True))
    compiled = triton.compile(
        triton.compiler.ASTSource(
            kernel, signature, dict(zip(kernel.arg_names[len(case.args) :], constants, strict=True))
        ),
        target=triton_compile.describe(target),
        options=options,
    )
    args = []
    for array, facts in zip(arrays, compiled.metadata.tensordesc_meta, strict=True):
        swizzle = facts["swizzle"] and 16 << facts["swizzle"]
        args.append(ct.simulator.tensor_map(array, facts["block_size"], swizzle=swizzle))
        args += map(np.int32, array.shape)
        args += (np.int64(stride // array.itemsize) for stride in array.strides)
    metadata = compiled.metadata
    grid = (case.grid[0] * metadata.num_ctas, *case.grid[1:])
    case = Case(case.name, grid, (*args, *scalars), {}, case.out, case.expected)
    return Compiled(case, compiled.asm["ptx"], 32 * metadata.num_warps, metadata.shared)


def described_matmul(
    target, flips=(False, False), tiles=(64, 64, 64), dtype=np.float16, roles=False, **options
):
    case = matmul(dtype, tiles[0] + 16, 96, 304, tiles)
    m, n, k = tiles
    operands, boxes = list(case.args[:2]), [(m, k), (k, n)]
    for i in np.flatnonzero(flips):
        operands[i], boxes[i] = operands[i].T.copy(), boxes[i][::-1]
    case.out = case.out.astype(np.float32)
    case.args = (*operands, case.out, case.args[-1])
    return compile_with_descriptors(case, [*boxes, (m, n)], target, (*flips, roles), **options)


def described_attention(target, rows=128, roles=False):
    case = attention(np.float16)
    case.grid = (256 // rows, 2)
    boxes = [(1, rows, 64), (1, 64, 64), (1, 64, 64), (1, rows, 64)]
    return compile_with_descriptors(case, boxes, target, (roles,))
