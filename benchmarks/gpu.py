"""Times the benchmark set on this machine's GPU, in float16, beside Triton and PyTorch.

Each workload has a process of its own, because a fault on a GPU ruins its process. The processes
compile and check at the same time, and then take turns to be timed.
"""

import argparse
import contextlib
import fcntl
import itertools
import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import triton.testing

import charts
import launches
import tilec as ct
import torch_kernels
from workloads import WORKLOADS, Arrays, Workload, product

CONTESTS = {**WORKLOADS, "matmul_8192": product("matmul", 8192), "launch": WORKLOADS["add"]}
SIDES = ("tilec", "Triton", "PyTorch", "copy")
OURS = ("tilec", "worker")
# Of the norm of the error over the norm of PyTorch's result in float32.
TOLERANCE = 2e-3
# The longest that a process may hold the GPU, so that a hung kernel cannot stop the others.
TURN_SECONDS = 90
FINAL_ROUNDS = 3

Record = dict[str, Any]


@dataclass
class Candidate:
    side: str
    config: str
    # Returns the output.
    run: Callable[[], Any]
    error: float = math.nan
    microseconds: float = math.nan


class Contest:
    """One workload's arrays, and every way of computing its output."""

    def __init__(self, workload: Workload, simulate: str | None, skip_triton: bool) -> None:
        self.workload = workload
        self.simulate = simulate
        self.skip_triton = skip_triton
        device = "cpu" if simulate else "cuda"
        arguments = workload.arguments(Arrays(), *(workload.small if simulate else workload.sizes))
        *self.inputs, self.out = (
            torch.from_numpy(x).to(device) if hasattr(x, "shape") else x for x in arguments
        )
        self.bytes = sum(getattr(x, "nbytes", 0) for x in arguments)
        self.twin = getattr(torch_kernels, workload.kernel)
        wide = [x.float() if getattr(x, "dtype", None) == torch.half else x for x in self.inputs]
        self.expected = torch_kernels.first_output(self.twin(*wide))

    def run_tilec(self, launch: launches.Launch) -> Any:
        if self.simulate:
            with ct.simulate(self.simulate):
                ct.launch(None, *launch)
        else:
            ct.launch(torch.cuda.current_stream(), *launch)
        return self.out

    def run_triton(self, launch: launches.Launch, warps: int, stages: int) -> Any:
        launch.kernel[launch.grid](*launch.args, num_warps=warps, num_stages=stages)
        return self.out

    def candidates(self) -> Iterator[Candidate]:
        import triton_launches  # Reads TRITON_INTERPRET.

        workload = self.workload
        yield Candidate("PyTorch", "", partial(self.twin, *self.inputs))
        if not workload.flops:
            source = self.out.new_zeros(self.bytes // 2, dtype=torch.uint8)
            yield Candidate("copy", "", partial(torch.empty_like(source).copy_, source))
        for tiles, warps in itertools.product(workload.tiles, workload.warps):
            name = f"{'x'.join(map(str, tiles))} w{warps}".strip()
            launch = getattr(launches, workload.kernel)(*self.inputs, self.out, *tiles)
            launch = launch._replace(kernel=launch.kernel.replace_hints(num_worker_warps=warps))
            yield Candidate("tilec", name, partial(self.run_tilec, launch))
            launch = getattr(triton_launches, workload.kernel)(*self.inputs, self.out, *tiles)
            for stages in () if self.skip_triton else workload.stages:
                run = partial(self.run_triton, launch, warps, stages)
                yield Candidate("Triton", f"{name} s{stages}", run)

    def error(self, candidate: Candidate) -> float:
        if candidate.side == "copy":
            return 0.0
        self.out.fill_(math.nan)
        result = torch_kernels.first_output(candidate.run()).float()
        return float((result - self.expected).norm() / self.expected.norm())

    def microseconds(self, candidate: Candidate) -> float:
        if self.simulate:
            start = time.perf_counter()
            candidate.run()
            return 1e6 * (time.perf_counter() - start)
        # do_bench clears the L2 cache before each run, and times with the device's events.
        return 1e3 * float(triton.testing.do_bench(candidate.run, 10, 50, return_mode="median"))

    def rate(self, microseconds: float) -> str:
        if self.simulate:
            return "rehearsal"
        if self.workload.flops:
            return f"{self.workload.flops / microseconds / 1e6:.0f} TFLOP/s"
        return f"{self.bytes / microseconds / 1e3:.0f} GB/s"


class LaunchContest(Contest):
    """The host's time to queue a kernel that has next to nothing to do."""

    def __init__(self, workload: Workload, simulate: str | None, skip_triton: bool) -> None:
        super().__init__(replace(workload, sizes=(16,), small=(16,)), simulate, skip_triton)

    def candidates(self) -> Iterator[Candidate]:
        import triton_launches

        ours, peer = (
            side.add(*self.inputs, self.out, 1024) for side in (launches, triton_launches)
        )
        stream = None if self.simulate else torch.cuda.current_stream()
        yield Candidate("tilec", "", partial(ct.launch, stream, *ours))
        yield Candidate("Triton", "", partial(peer.kernel[peer.grid], *peer.args))
        yield Candidate("PyTorch", "", partial(torch.add, *self.inputs, out=self.out))

    def error(self, candidate: Candidate) -> float:
        return super().error(replace(candidate, run=lambda: (candidate.run(), self.out)[1]))

    def microseconds(self, candidate: Candidate) -> float:
        if self.simulate:
            return super().microseconds(candidate)
        # A batch is too short to fill the driver's queue.
        batches = timeit.repeat(candidate.run, torch.cuda.synchronize, number=200, repeat=51)
        return 1e6 * statistics.median(batches) / 200

    def rate(self, microseconds: float) -> str:
        return "on the host"


@contextlib.contextmanager
def turn(lock: Path, mode: int) -> Iterator[None]:
    with lock.open("w") as file:
        fcntl.flock(file, mode)
        signal.alarm(TURN_SECONDS)
        yield
        signal.alarm(0)


def compete(name: str, options: argparse.Namespace) -> None:
    """Prints a JSON record for each candidate, and one marked `best` for each side."""

    def report(candidate: Candidate, **facts: Any) -> None:
        record = {"workload": name, "side": candidate.side, "config": candidate.config, **facts}
        print(json.dumps(record), flush=True)

    right = []
    with turn(options.lock, fcntl.LOCK_SH):
        kind = LaunchContest if name == "launch" else Contest
        contest = kind(CONTESTS[name], options.simulate, options.no_triton)
        for candidate in contest.candidates():
            try:
                candidate.error = contest.error(candidate)
            except Exception as error:
                report(candidate, failure=f"{type(error).__name__}: {error}"[:400])
                continue
            if candidate.error <= TOLERANCE:
                right.append(candidate)
            else:
                report(candidate, failure=f"wrong result: the error is {candidate.error:.3g}")

    with turn(options.lock, fcntl.LOCK_EX):
        best: dict[str, Candidate] = {}
        for candidate in right:
            candidate.microseconds = contest.microseconds(candidate)
            report(candidate, us=round(candidate.microseconds, 1), error=candidate.error)
            if candidate.microseconds <= best.get(candidate.side, candidate).microseconds:
                best[candidate.side] = candidate

        # The winners are timed afresh and in turn: the least of many times is biased, and a
        # GPU's clock drifts as it warms.
        rounds = [[contest.microseconds(c) for c in best.values()] for _ in range(FINAL_ROUNDS)]
        for candidate, times in zip(best.values(), zip(*rounds, strict=True), strict=True):
            median = statistics.median(times)
            report(candidate, us=round(median, 2), rate=contest.rate(median), best=True)


def run_all(options: argparse.Namespace) -> list[Record]:
    records: list[Record] = []
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, __file__, *sys.argv[1:], "--lock", f"{scratch}/lock", "--worker"]
        environment = {**os.environ, "TRITON_INTERPRET": "1" if options.simulate else "0"}
        workers = {
            name: subprocess.Popen([*command, name], stdout=subprocess.PIPE, env=environment)
            for name in options.kernels
        }
        for name, worker in workers.items():
            lines = worker.communicate()[0].splitlines()
            records += [json.loads(line) for line in lines if line.startswith(b"{")]
            if worker.returncode:
                failure = f"the process ended with status {worker.returncode}"
                records.append(
                    {"workload": name, "side": "worker", "config": "", "failure": failure}
                )
    return records


def remarks(records: list[Record]) -> Iterator[str]:
    """tilec's times for every tile size, and the failures that matter."""
    for name, group in itertools.groupby(records, lambda record: record["workload"]):
        mine = list(group)
        tried = [r for r in mine if r["side"] == "tilec" and "error" in r and r["config"]]
        if tried:
            yield f"tilec's {name} in us: " + ", ".join(f"{r['config']} {r['us']}" for r in tried)
        # Some of Triton's configurations are expected not to fit, so a peer's failure is shown
        # only if it has no result, and only once.
        quiet = {record["side"] for record in mine if "best" in record}
        for record in mine:
            side = record["side"]
            if "failure" in record and (side in OURS or side not in quiet):
                quiet.add(side)
                reason = record["failure"].splitlines()[0]
                yield f"{side} failed {name} {record['config']}: {reason}"


def table(records: list[Record]) -> Iterator[str]:
    yield f"{'':<21}" + "".join(f"{side:<42}" for side in SIDES).rstrip()
    for name, group in itertools.groupby(records, lambda record: record["workload"]):
        best = {record["side"]: record for record in group if "best" in record}
        cells = [
            "{us:.1f} us, {rate}  {config}".format(**best[side]) if side in best else "-"
            for side in SIDES
        ]
        yield (f"{name:<21}" + "".join(f"{cell:<42}" for cell in cells)).rstrip()


def bars(records: list[Record]) -> Iterator[charts.Bar]:
    best = {(r["workload"], r["side"]): r["us"] for r in records if "best" in r}
    for (name, side), time_of_peer in best.items():
        if side != "tilec" and (name, "tilec") in best:
            yield charts.Bar(f"{name}, beside {side}", best[name, "tilec"] / time_of_peer, 1.0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--no-triton", action="store_true", help="skip Triton's slow sweep")
    parser.add_argument("--simulate", metavar="TARGET", help="rehearse without a GPU")
    parser.add_argument("--chart", type=Path, default=Path("gpu-check-results.svg"))
    parser.add_argument("--lock", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        compete(options.worker, options)
        return 0
    if not options.simulate and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU; to rehearse, add --simulate sm_90")

    records = run_all(options)
    device = "a rehearsal" if options.simulate else torch.cuda.get_device_name()
    options.chart.write_text(
        charts.draw(f"tilec's time over its peer's: {device}", [*bars(records)])
    )
    for record in records:
        print(json.dumps(record))
    print()
    print("\n".join([*remarks(records), *table(records)]))
    return 1 if any("failure" in r and r["side"] in OURS for r in records) else 0


if __name__ == "__main__":
    sys.exit(main())
