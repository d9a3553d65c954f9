"""Measures compiles, start-up, the cache and CPU kernels beside peers. See docs/performance.md."""

import argparse
import json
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

from compile_time import KERNELS

HERE = Path(__file__).resolve().parent
SCALE_PROGRAM = HERE.parent / "build" / "bin" / "cache-scale"
UNITS = {"ms": 1e-3, "us": 1e-6, "KiB": 1024, "files": 1}
SIDES = ("tilec", "triton")
# These would hold a peer back, or change what tilec does.
UNSET = re.compile("OPENBLAS_|OMP_|MKL_|TRITON_|TILEC_|PYTHONDONTWRITEBYTECODE")


class Row(NamedTuple):
    measure: str
    ours: float
    peer: float
    goal: float
    detail: str = ""
    unit: str = "ms"


def find_ptxas() -> str:
    path = os.environ.get("TILEC_PTXAS") or shutil.which("ptxas")
    if not path:
        sys.exit("ptxas is not on PATH; `make bench` installs it")
    return path


def run(cache: str, *command: str | Path) -> bytes:
    """Runs `command` with its caches in `cache`, and returns its output."""
    environment = {name: value for name, value in os.environ.items() if not UNSET.match(name)}
    paths = [str(HERE.parent / "examples"), os.environ.get("PYTHONPATH", "")]
    environment |= {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "TILEC_CACHE_DIR": f"{cache}/tilec",
        "TILEC_PTXAS": find_ptxas(),
        "TRITON_CACHE_DIR": f"{cache}/triton",
        "TRITON_PTXAS_PATH": find_ptxas(),
    }
    return subprocess.check_output(command, env=environment)


def measure(cache: str, script: str, *arguments: str) -> Any:
    return json.loads(run(cache, sys.executable, HERE / script, *arguments))


def cold_compiles(repeats: int) -> Iterator[Row]:
    goals = {
        "sm_80": [("without ptxas", " without ptxas", 0.5), ("total", " with ptxas", 0.8)],
        "gfx942": [("total", "", 0.6)],
    }
    for target, rows in goals.items():
        runs: dict[str, list[Any]] = {side: [] for side in SIDES}
        for side in SIDES * repeats:
            with tempfile.TemporaryDirectory() as cache:
                runs[side].append(measure(cache, "compile_time.py", "cold", side, target))
        for part, label, goal in rows:
            ours, peer = (
                [statistics.median(run[kernel][part] for run in runs[side]) for kernel in KERNELS]
                for side in SIDES
            )
            pairs = zip(KERNELS, ours, peer, strict=True)
            detail = ", ".join(f"{name} {1e3 * a:.0f}/{1e3 * b:.0f}" for name, a, b in pairs)
            means = statistics.geometric_mean(ours), statistics.geometric_mean(peer)
            yield Row(f"Cold compile, {target}{label}", *means, goal, f"tilec/Triton: {detail}")


def start_up(repeats: int) -> Iterator[Row]:
    runs: dict[str, list[float]] = {side: [] for side in SIDES}
    with tempfile.TemporaryDirectory() as cache:
        # The first process of each side fills its cache.
        for side in SIDES * (repeats + 1):
            runs[side].append(measure(cache, "compile_time.py", "start", side, "sm_80"))
    ours, peer = (statistics.median(runs[side][1:]) for side in SIDES)
    yield Row("New process to a cached matmul", ours, peer, 0.1, "beside Triton, for sm_80")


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


def cpu_kernels(_: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        yield from (Row(*fields) for fields in measure(cache, "cpu.py"))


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
        "start": start_up,
        "cache": disk_hits,
        "scale": large_cache,
        "cpu": cpu_kernels,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--repeats", type=int, default=5, help="processes for each compile figure")
    options = parser.parse_args()

    print(describe_machine())
    print(f"{'':<36}{'tilec':>10}{'peer':>10}{'':<6}{'ratio':>8}{'goal':>6}")
    for group in options.only:
        for name, ours, peer, goal, detail, unit in groups[group](options.repeats):
            verdict = "met" if ours / peer <= goal else "MISSED"
            print(f"{name:<36}{ours / UNITS[unit]:>10.2f}{peer / UNITS[unit]:>10.2f}", end="")
            print(f" {unit:<5}{ours / peer:>8.2f}{goal:>6.2f}  {verdict}", flush=True)
            if detail:
                print(f"    {detail}", flush=True)


if __name__ == "__main__":
    main()
