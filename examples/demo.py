"""Compiles the five kernels for every kind of target, runs them, and checks them against NumPy."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

import launches
import reference
import tilec as ct

T = TypeVar("T")

GPU_TARGETS = ("sm_80", "sm_90", "gfx942")
ROW = "{:<10} {:<7} {:<18} {:>13} {:>10} {:>10}  {:<8} {}"


class Problem(NamedTuple):
    name: str
    size: str
    launch: launches.Launch
    out: reference.Array
    expected: reference.Result


def problems(dtype: type[np.floating[Any]], rows: int, cols: int) -> Iterator[Problem]:
    rng = np.random.default_rng(0)

    def random(*shape: int) -> reference.Array:
        return rng.standard_normal(shape).astype(dtype)

    def problem(name: str, inputs: tuple[Any, ...], *tiles: int) -> Problem:
        expected = getattr(reference, name)(*inputs)
        out = np.full(expected.shape, np.nan, dtype)
        size = f"{out.dtype} {'x'.join(map(str, out.shape))}"
        return Problem(name, size, getattr(launches, name)(*inputs, out, *tiles), out, expected)

    yield problem("add", (random(rows * cols), random(rows * cols)), 1024)
    yield problem("softmax", (random(rows, 1024),))
    yield problem("rms_norm", (random(rows, 1024), random(1024), 1e-5))
    yield problem("matmul", (random(rows, cols), random(cols, cols)), 128, 128, 64)
    q, k, v = random(2, rows, 64), random(2, cols, 64), random(2, cols, 64)
    yield problem("attention", (q, k, v, 0.125), 128, 64)


def timed(action: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = action()
    return result, time.perf_counter() - start


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.2f} ms"


def matches_numpy(problem: Problem) -> bool:
    error = np.linalg.norm(reference.wide(problem.out) - problem.expected)
    tolerance = 1e-5 if problem.out.dtype == np.float32 else 1e-3
    return bool(error <= tolerance * np.linalg.norm(problem.expected))


def write_binary(compiled: Any, stem: Path, target: str) -> Path:
    if target.startswith("gfx"):
        suffix = "hsaco"
    else:
        suffix = "cubin" if compiled.binary.startswith(b"\x7fELF") else "ptx"
    path = Path(f"{stem}.{target}.{suffix}")
    path.write_bytes(compiled.binary)
    return path


def show(problem: Problem, target: str, folder: Path) -> bool:
    """Compiles and runs one problem, prints its row, and returns whether it was right."""
    _, kernel, args = problem.launch
    compiled, first = timed(lambda: ct.compile(kernel, args, target))
    _, again = timed(lambda: ct.compile(kernel, args, target))
    cold = milliseconds(first) if compiled.cache in ("miss", "off") else f"({compiled.cache} hit)"
    hit = "-" if compiled.cache == "off" else milliseconds(again)

    if target == "cpu":
        run = milliseconds(
            min(timed(lambda: ct.launch(None, *problem.launch))[1] for _ in range(5))
        )
        written = ""
    else:
        with ct.simulate(target):
            ct.launch(None, *problem.launch)
        run = "simulated"
        written = write_binary(compiled, folder / problem.name, target).name

    right = matches_numpy(problem)
    verdict = "matches" if right else "DIFFERS"
    print(ROW.format(problem.name, target, problem.size, cold, hit, run, verdict, written).rstrip())
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("demo"), help="where the binaries go")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)

    print(
        ROW.format(
            "kernel", "target", "result", "cold compile", "cache hit", "run", "NumPy", "file"
        )
    )
    results = [show(problem, "cpu", folder) for problem in problems(np.float32, 1000, 1024)]
    for target in GPU_TARGETS:
        results += [show(problem, target, folder) for problem in problems(np.float16, 40, 192)]

    print(f"\n{sum(results)} of {len(results)} results match NumPy. The binaries are in {folder}.")
    print(f"This run compiled {ct.cache.stats()['compiles']} kernels.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
