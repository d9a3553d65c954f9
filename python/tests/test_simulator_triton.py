"""The simulator runs Triton's output, which is proven on hardware, and gets NumPy's numbers.

That is the evidence that it reads the vendors' documents as the hardware does. Triton compiles
here, with no GPU.
"""

import functools
import importlib.util
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tilec as ct

triton = pytest.importorskip("triton")

TARGETS = {"sm_80": ("cuda", 80, 32), "gfx942": ("hip", "gfx942", 64)}
TYPE_NAMES = {"float16": "fp16", "bfloat16": "bf16", "float32": "fp32", "int32": "i32"}
TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-3}  # float32 products use tf32.

on_both = pytest.mark.parametrize("target", TARGETS)


@functools.cache
def reference_kernels():
    path = Path(__file__).parents[2] / "benchmarks" / "triton_kernels.py"
    spec = importlib.util.spec_from_file_location("triton_kernels", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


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
        case.out[...] = np.nan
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
        tolerance = TOLERANCES[case.out.dtype.name]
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


def compile_case(case, target, **options):
    """Promises Triton what its own launcher would, the 2 GiB bound for buffer loads included."""
    kernel = getattr(reference_kernels(), case.name)
    signature = dict.fromkeys(kernel.arg_names, "constexpr")
    promises = {}
    for index, arg in enumerate(case.args):
        is_array = isinstance(arg, np.ndarray)
        signature[kernel.arg_names[index]] = "*" * is_array + TYPE_NAMES[arg.dtype.name]
        if is_array or (arg.dtype == np.int32 and arg % 16 == 0):
            promises[(index,)] = [["tt.divisibility", 16]]
        if is_array and target == "gfx942":
            promises[(index,)].append(["tt.pointer_range", 32])
    compiled = triton.compile(
        triton.compiler.ASTSource(kernel, signature, case.constants, promises),
        target=triton.backends.compiler.GPUTarget(*TARGETS[target]),
        options=options,
    )
    code = compiled.asm["ptx" if target == "sm_80" else "llir"]
    threads = compiled.metadata.num_warps * TARGETS[target][2]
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


@on_both
@pytest.mark.parametrize("make_case", [add, softmax, rms_norm, matmul, attention])
def test_reference_kernel_gets_numpys_numbers(make_case, target):
    compile_case(make_case(np.float16), target).run()


@on_both
@pytest.mark.parametrize("dtype", [bfloat16, np.float32])
@pytest.mark.parametrize("make_case", [add, softmax])
def test_other_types_and_odd_sizes(make_case, dtype, target):
    compile_case(make_case(dtype, 1001), target).run()


@on_both
@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
@pytest.mark.parametrize("tiles", [(16, 16, 16), (64, 64, 32)])
def test_every_matrix_instruction(tiles, dtype, target):
    counters = compile_case(matmul(dtype, 48, 80, 96, tiles), target).run()
    assert counters["tensor_instructions"] > 0


def test_counters_of_a_tuned_matmul():
    counters = compile_case(matmul(np.float16, 256, 256, 256), "sm_80").run()
    assert counters["tensor_instructions"] == 256**3 // (16 * 8 * 16)
    assert counters["loop_shared_accesses"] > 0
    assert counters["loop_bank_conflicts"] == 0


@on_both
def test_numbers_do_not_depend_on_the_order_of_warps(target):
    compiled = compile_case(attention(np.float16), target)
    results = []
    for seed in range(3):
        compiled.run(seed)
        results.append(compiled.case.out.tobytes())
    assert len(set(results)) == 1


BARRIERS = {"sm_80": r"bar\.sync\s+0;", "gfx942": r".*call void @llvm\.amdgcn\.s\.barrier\(\).*"}


@on_both
@pytest.mark.parametrize("make_case", [softmax, rms_norm, matmul, attention])
def test_removed_barriers_are_a_fault(make_case, target):
    broken = compile_case(make_case(np.float16), target).edited(BARRIERS[target])
    with pytest.raises(ct.TileSimulationError, match=r"race|missing wait|uninitialized"):
        broken.run()


@on_both
def test_one_removed_barrier_is_a_fault_or_changes_nothing(target):
    """Triton places some barriers that are not needed."""
    compiled = compile_case(matmul(np.float16), target)
    faults = 0
    for barrier in re.finditer(BARRIERS[target], compiled.code):
        code = compiled.code[: barrier.start()] + compiled.code[barrier.end() :]
        try:
            replace(compiled, code=code).run()
        except ct.TileSimulationError:
            faults += 1
    assert faults >= 2


@pytest.mark.parametrize("make_case", [matmul, attention])
@pytest.mark.parametrize("weakened", [False, True], ids=["removed", "weakened"])
def test_missing_wait_for_copies_is_a_fault(make_case, weakened):
    def change(wait):
        return f"cp.async.wait_group {int(wait[1]) + 1};" if weakened else ""

    compiled = compile_case(make_case(np.float16), "sm_80")
    with pytest.raises(ct.TileSimulationError, match="missing wait"):
        compiled.edited(r"cp\.async\.wait_group\s+(\d+);", change).run()


@pytest.mark.parametrize("make_case", [matmul, attention])
def test_missing_wait_for_lds_is_a_fault(make_case):
    compiled = compile_case(make_case(np.float16), "gfx942")
    with pytest.raises(ct.TileSimulationError, match="race"):
        compiled.edited(r".*call void @llvm\.amdgcn\.s\.waitcnt.*").run()
