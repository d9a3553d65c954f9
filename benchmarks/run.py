"""Measures compiles, start-up, the cache and CPU kernels beside peers. See docs/performance.md."""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import charts
from compile_time import KERNELS, WHOLE_SET

HERE = Path(__file__).resolve().parent
SCALE_PROGRAM = HERE.parent / "build" / "bin" / "cache-scale"
BUNDLE_PROGRAM = SCALE_PROGRAM.with_name("bundle-bench")
CUTILE = HERE.parent / "build-cutile"
UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "KiB": 1024, "MiB": 1024**2, "files": 1, "": 1}
SIDES = ("tilec", "triton")
THREADS = [str(count) for count in sorted({1, len(os.sched_getaffinity(0))})]
# Long enough for the last contestant's idle threads to stop spinning.
PAUSE_SECONDS = 0.15
# These would hold a peer back, or change what tilec does.
UNSET = re.compile("OPENBLAS_|OMP_|MKL_|TRITON_|TILEC_|PYTHONDONTWRITEBYTECODE")


class Row(NamedTuple):
    measure: str
    ours: float
    peer: float
    goal: float | None
    detail: str = ""
    unit: str = "ms"

    @property
    def ratio(self) -> float:
        return self.ours / self.peer if self.peer else math.inf


def find_ptxas() -> str:
    path = os.environ.get("TILEC_PTXAS") or shutil.which("ptxas")
    if not path:
        sys.exit("ptxas is not on PATH; `make bench` installs it")
    return path


def run(cache: str, *command: str | Path) -> bytes:
    """Runs `command` with its caches in `cache`, and returns its output."""
    environment = {name: value for name, value in os.environ.items() if not UNSET.match(name)}
    paths = [str(HERE.parent / "examples"), os.environ.get("PYTHONPATH", "")]
    if "cutile" in command:
        paths.append(str(CUTILE))
    environment |= {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "CUDA_TILE_CACHE_DIR": f"{cache}/cutile",
        "TILEC_CACHE_DIR": f"{cache}/tilec",
        "TILEC_PTXAS": find_ptxas(),
        "TRITON_CACHE_DIR": f"{cache}/triton",
        "TRITON_PTXAS_PATH": find_ptxas(),
        "TRITON_PTXAS_BLACKWELL_PATH": find_ptxas(),
    }
    # OpenBLAS takes some virtual processors with AVX-512 for a Haswell, at half the speed.
    if "avx512vl" in Path("/proc/cpuinfo").read_text().split():
        environment["OPENBLAS_CORETYPE"] = "SkylakeX"
    return subprocess.check_output(command, env=environment)


def measure(cache: str, script: str, *arguments: str) -> Any:
    return json.loads(run(cache, sys.executable, HERE / script, *arguments))


# For each target: the kernels, the part of the time, the peer and the goal.
COLD_GOALS = {
    "sm_80": [
        (KERNELS, "without ptxas", "triton", 0.5),
        (KERNELS, "total", "triton", 0.8),
        (WHOLE_SET, "without ptxas", "triton", 0.3),
        (WHOLE_SET, "total", "triton", 0.65),
        (WHOLE_SET, "total", "cutile", 0.4),
    ],
    "sm_90": [
        (WHOLE_SET, "without ptxas", "triton", 0.3),
        (WHOLE_SET, "total", "triton", 0.65),
        (WHOLE_SET, "total", "cutile", 0.4),
    ],
    "sm_100": [(WHOLE_SET, "total", "triton", 0.5)],
    "gfx942": [(KERNELS, "total", "triton", 0.6), (WHOLE_SET, "total", "triton", 0.4)],
}
# On these, every warp runs the same main loop.
UNIFORM_TARGETS = ("sm_80", "sm_90", "gfx942")


def cold_compiles(repeats: int) -> Iterator[Row]:
    peaks = []
    for target, goals in COLD_GOALS.items():
        runs: dict[str, list[Any]] = {"tilec": [], **{goal[2]: [] for goal in goals}}
        for side in [*runs] * repeats:
            with tempfile.TemporaryDirectory() as cache:
                runs[side].append(measure(cache, "compile_time.py", "cold", side, target))
        for kernels, part, peer_name, goal in goals:
            ours, peer = (
                [statistics.median(run[kernel][part] for run in runs[side]) for kernel in kernels]
                for side in ("tilec", peer_name)
            )
            pairs = zip(kernels, ours, peer, strict=True)
            detail = ", ".join(f"{name} {1e3 * a:.0f}/{1e3 * b:.0f}" for name, a, b in pairs)
            means = statistics.geometric_mean(ours), statistics.geometric_mean(peer)
            label = f"Compile {len(kernels)}, {target}, {part}, beside {peer_name}"
            yield Row(label, *means, goal, detail)
        peaks.append([max(run["peak bytes"] for run in runs[side]) for side in SIDES])
    ours_peak, peer_peak = max(peaks, key=lambda pair: pair[0] / pair[1])
    yield Row("Peak memory, on the worst target", ours_peak, peer_peak, 1.0, unit="MiB")


def long_kernels(repeats: int) -> Iterator[Row]:
    for target in ("cpu", "sm_80", "gfx942"):
        runs: dict[str, list[Any]] = {"1000": [], "100": []}
        for steps in [*runs] * repeats:
            with tempfile.TemporaryDirectory() as cache:
                runs[steps].append(measure(cache, "long_kernel.py", steps, target))
        for part, unit in (("time", "ms"), ("memory", "MiB")):
            long, short = (statistics.median(run[part] for run in each) for each in runs.values())
            yield Row(f"1,000 steps beside 100, {target}, {part}", long, short, None, unit=unit)


def proxies(_: int) -> Iterator[Row]:
    """A row for each kernel's instructions, and one for any other count that exceeds Triton's."""
    for target in UNIFORM_TARGETS:
        with tempfile.TemporaryDirectory() as cache:
            results = measure(cache, "proxies.py", target)
        for kernel, sides in results.items():
            pairs = {name: (sides["tilec"][name], sides["triton"][name]) for name in sides["tilec"]}
            ours, peer = pairs.pop("instructions")
            detail = ", ".join(f"{name} {a}/{b}" for name, (a, b) in pairs.items())
            yield Row(f"Instructions, {target}, {kernel}", ours, peer, 1.1, detail, "")
            for name, (ours, peer) in pairs.items():
                if ours > peer and not (name == "spills" and peer):
                    yield Row(f"{name}, {target}, {kernel}", ours, peer, 1.0, unit="")


def blackwell(_: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        ours = measure(cache, "blackwell.py", "tilec")
        names = ("cutile", "triton", "triton-roles")
        peers = {name: measure(cache, "blackwell.py", name) for name in names}
        verdicts = measure(cache, "blackwell.py", "corpus")
    slow = [name for name, is_fast in verdicts.items() if not is_fast]
    label = "Kernels without tcgen05 or TMA, or that spill"
    yield Row(label, len(slow), len(verdicts), 0.1, ", ".join(slow), "")
    for kernel, count in ours.items():
        best = min(peer[kernel] for peer in peers.values())
        detail = ", ".join(f"{name} {peer[kernel]}" for name, peer in peers.items())
        yield Row(f"Instructions of all warps, sm_100, {kernel}", count, best, 1.1, detail, "")


def same_source(repeats: int) -> Iterator[Row]:
    """Triton's kernels, compiled by both sides. Only sm_90's times have a goal."""

    def compare(label: str, pairs: dict[str, list[float]], goal: float | None, unit: str) -> Row:
        ours, peer = map(statistics.geometric_mean, zip(*pairs.values(), strict=True))
        scaled = ((name, a / UNITS[unit], b / UNITS[unit]) for name, (a, b) in pairs.items())
        detail = ", ".join(f"{name} {a:.0f}/{b:.0f}" for name, a, b in scaled)
        return Row(f"Triton's source, {label}", ours, peer, goal, detail, unit)

    for target in UNIFORM_TARGETS:
        runs: dict[str, list[Any]] = {side: [] for side in SIDES}
        for side in SIDES * (repeats if target == "sm_90" else 1):
            with tempfile.TemporaryDirectory() as cache:
                runs[side].append(measure(cache, "same_source.py", side, target))
        ours, peer = (runs[side][0] for side in SIDES)
        for part, goal in (
            {"without ptxas": 0.15, "total": 0.5}.items() if target == "sm_90" else ()
        ):
            times = {
                name: [statistics.median(run[name][part] for run in runs[side]) for side in SIDES]
                for name in ours
            }
            yield compare(f"{target}, compile, {part}", times, goal, "ms")
        # tilec may take another number of warps, and each of them runs the loop.
        counts = {
            name: [
                side[name]["instructions"] * side[name]["warps"] / peer[name]["warps"]
                for side in (ours, peer)
            ]
            for name in ours
        }
        yield compare(f"{target}, instructions", counts, 1.05, "")
        for name in ours:
            if ours[name]["spills"] and not peer[name]["spills"]:
                yield Row(f"spills, {target}, {name}", ours[name]["spills"], 0, 1.0, unit="")


def start_up(repeats: int) -> Iterator[Row]:
    runs: dict[str, list[float]] = {side: [] for side in (*SIDES, "tilec.triton")}
    with tempfile.TemporaryDirectory() as cache:
        # The first process of each side fills its cache.
        for side in [*runs] * (repeats + 1):
            runs[side].append(measure(cache, "compile_time.py", "start", side, "sm_80"))
    ours, peer, same_source = (statistics.median(times[1:]) for times in runs.values())
    yield Row("New process to a cached matmul", ours, peer, 0.1, "beside Triton, for sm_80")
    yield Row("The same, through tilec.triton", same_source, peer, 0.05)


def disk_hits(repeats: int) -> Iterator[Row]:
    runs: dict[str, list[Any]] = {side: [] for side in SIDES}
    with tempfile.TemporaryDirectory() as cache:
        ours, peer = (measure(cache, "cache.py", "fill", side) for side in SIDES)
        for side in SIDES * repeats:
            runs[side].append(measure(cache, "cache.py", "hit", side))
    for kernel in KERNELS:
        hit, peer_hit = (
            statistics.median(result[kernel]["seconds"] for result in runs[side]) for side in SIDES
        )
        yield Row(f"Disk hit, {kernel}", hit, peer_hit, 1.0)
    for kernel in KERNELS:
        sizes = ours[kernel]["bytes"], peer[kernel]["bytes"]
        yield Row(f"On disk, {kernel}", *sizes, 0.1, unit="KiB")
    files, peer_files = (max(side[kernel]["files"] for kernel in KERNELS) for side in (ours, peer))
    yield Row("On disk, most for a kernel", files, peer_files, 2 / peer_files, unit="files")


def large_cache(_: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        lines = run(cache, SCALE_PROGRAM, cache, "100000", "1000").splitlines()
    large, small = map(json.loads, lines)
    for name in large:
        detail = "beside tilec with 1,000"
        yield Row(f"100,000 entries, {name}", large[name], small[name], 1.5, detail, "us")


def bundles(repeats: int) -> Iterator[Row]:
    def compile_steps(cache: str, name: str, count: int) -> None:
        arrays = "float32[::1], " * 3
        kernels = [f"--kernel=step({arrays}{n})" for n in range(1, count + 1)]
        target = "aarch64" if os.uname().machine == "aarch64" else "x86-64-v3"
        options = [f"--target={target}", "-o", f"{cache}/{name}"]
        run(cache, SCALE_PROGRAM.with_name("tile-compile"), HERE / "steps.py", *kernels, *options)

    with tempfile.TemporaryDirectory() as cache:
        runs: dict[int, list[float]] = {1000: [], 10: []}
        for count in runs:
            compile_steps(cache, f"{count}.tilepack", count)
        compile_steps(cache, "step.so", 1)
        for count in [*runs] * 20 * repeats:
            first = run(cache, BUNDLE_PROGRAM, "first", f"{cache}/{count}.tilepack", str(count))
            runs[count].append(float(first))
        warm = run(cache, BUNDLE_PROGRAM, "warm", f"{cache}/1000.tilepack", f"{cache}/step.so")
    large, small = map(statistics.median, runs.values())
    yield Row("Open and first launch, 1,000 variants", large, small, 2.0, "beside 10", "us")
    launch, call = map(float, warm.split())
    detail = f"beside a direct call; the overhead is {(launch - call) * 1e9:.0f} ns"
    yield Row("Warm launch from C", launch, call, None, detail, "ns")


def cpu_kernels(_: int) -> Iterator[Row]:
    """A process for each part, so that no peer inherits the heap that another has left."""
    launches = (
        "warm_launch",
        "tuned_launch",
        "triton_launch",
        "eager_operator",
        "compiled_operator",
    )
    for part in (*launches, "attention", "softmax", "rms_norm", "row_kernels"):
        with tempfile.TemporaryDirectory() as cache:
            yield from (Row(*fields) for fields in measure(cache, "cpu.py", part))


def on_threads(threads: str, results: list[Any]) -> Iterator[Row]:
    label = "1 thread" if threads == "1" else f"{threads} threads"
    for name, *fields in results:
        yield Row(f"{label}: {name.removeprefix('CPU ')}", *fields)


def model_shapes(_: int) -> Iterator[Row]:
    for threads in THREADS:
        for part in ("rows", "thin_products", "tall_tiles", "products", "layers"):
            with tempfile.TemporaryDirectory() as cache:
                results = measure(cache, "model_shapes.py", part, threads)
            yield from on_threads(threads, results)


def triton_on_the_cpu(_: int) -> Iterator[Row]:
    for part in ("triton_twins", "triton_row_kernels"):
        with tempfile.TemporaryDirectory() as cache:
            yield from (Row(*fields) for fields in measure(cache, "cpu.py", part))


def generation(_: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        yield Row(*measure(cache, "generation.py"))
        for threads in THREADS:
            yield from on_threads(threads, measure(cache, "llama.py", threads))


def service(_: int) -> Iterator[Row]:
    for part in ("hits", "cold", "memory"):
        with tempfile.TemporaryDirectory() as cache:
            yield from (Row(*fields) for fields in measure(cache, "service.py", part))


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    release = re.search(r"V[\d.]+", subprocess.check_output([find_ptxas(), "--version"], text=True))
    return (
        f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores, "
        f"load {os.getloadavg()[0]:.2f}; ptxas {release[0] if release else 'of unknown version'}"
    )


def main() -> None:
    groups = {
        "compile": cold_compiles,
        "long": long_kernels,
        "start": start_up,
        "cache": disk_hits,
        "scale": large_cache,
        "bundle": bundles,
        "service": service,
        "cpu": cpu_kernels,
        "shapes": model_shapes,
        "gpt2": generation,
        "proxies": proxies,
        "blackwell": blackwell,
        "triton": same_source,
        "triton-cpu": triton_on_the_cpu,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--repeats", type=int, default=5, help="processes for each compile figure")
    parser.add_argument("--chart", type=Path, default=Path("build/bench.svg"))
    options = parser.parse_args()

    machine, bars = describe_machine(), []
    print(machine)
    print(f"{'':<52}{'tilec':>10}{'peer':>10}{'':<6}{'ratio':>8}{'goal':>6}")
    for group in options.only:
        for row in groups[group](options.repeats):
            ours, peer = row.ours / UNITS[row.unit], row.peer / UNITS[row.unit]
            print(f"{row.measure:<52}{ours:>10.2f}{peer:>10.2f} {row.unit:<5}", end="")
            verdict = ""
            if row.goal is not None:
                verdict = f"{row.goal:>6.2f}  {'met' if row.ratio <= row.goal else 'MISSED'}"
                bars.append(charts.Bar(row.measure, row.ratio, row.goal))
            print(f"{row.ratio:>8.2f}{verdict}", flush=True)
            if row.detail:
                print(f"    {row.detail}", flush=True)
    options.chart.write_text(charts.draw(f"tilec over its peer, on {machine}", bars))
    print(f"The chart is in {options.chart}.")


if __name__ == "__main__":
    main()
