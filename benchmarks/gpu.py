"""Times one workload on this machine's GPU, in float16, beside Triton and PyTorch.

A process takes only one, because a fault on a GPU ruins it. scripts/gpu_check.py drives it.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

if "--simulate" in sys.argv:
    os.environ["TRITON_INTERPRET"] = "1"

import torch
import triton.testing

import charts
import launches
import tilec as ct
import torch_kernels
import triton_launches
from workloads import CONTESTS, Arrays, Workload

# Of the norm of the error over the norm of PyTorch's result in float32.
TOLERANCE = 2e-3
FINAL_ROUNDS = 3
# The ways in which a kernel with products can use its warps and blocks.
SCHEMES: list[dict[str, int]] = [{}, {"warp_roles": True}, {"num_ctas": 2}]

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

    def run_triton(self, launch: launches.Launch, warps: int | None, stages: int) -> Any:
        launch.kernel[launch.grid](*launch.args, num_warps=warps, num_stages=stages)
        return self.out

    def candidates(self) -> Iterator[Candidate]:
        workload = self.workload
        yield Candidate("PyTorch", "", partial(self.twin, *self.inputs))
        if not workload.flops:
            source = self.out.new_zeros(self.bytes // 2, dtype=torch.uint8)
            yield Candidate("copy", "", partial(torch.empty_like(source).copy_, source))
        for tiles, warps in itertools.product(workload.tiles, workload.warps):
            name = f"{'x'.join(map(str, tiles))} {f'w{warps}' if warps else ''}".strip()
            launch = getattr(launches, workload.kernel)(*self.inputs, self.out, *tiles)
            for scheme in SCHEMES if workload.flops and warps else SCHEMES[:1]:
                kernel = launch.kernel.replace_hints(num_worker_warps=warps, **scheme)
                run = partial(self.run_tilec, launch._replace(kernel=kernel))
                yield Candidate("tilec", " ".join([name, *scheme]), run)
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


def compete(contest: Contest) -> Iterator[Record]:
    """Gives a record for each candidate, and then one marked `best` for each side."""
    best: dict[str, Candidate] = {}
    for candidate in contest.candidates():
        record: Record = {"side": candidate.side, "config": candidate.config}
        try:
            candidate.error = contest.error(candidate)
        except Exception as error:
            yield {**record, "failure": f"{type(error).__name__}: {error}"[:400]}
            continue
        if not candidate.error <= TOLERANCE:
            yield {**record, "failure": f"wrong result: the error is {candidate.error:.3g}"}
            continue
        candidate.microseconds = contest.microseconds(candidate)
        yield {**record, "us": round(candidate.microseconds, 1), "error": candidate.error}
        if candidate.microseconds <= best.get(candidate.side, candidate).microseconds:
            best[candidate.side] = candidate

    # The winners are timed afresh and in turn: the least of many times is biased, and a GPU's
    # clock drifts as it warms.
    rounds = [[contest.microseconds(c) for c in best.values()] for _ in range(FINAL_ROUNDS)]
    for candidate, times in zip(best.values(), zip(*rounds, strict=True), strict=True):
        median = statistics.median(times)
        record = {"side": candidate.side, "config": candidate.config, "best": True}
        yield {**record, "us": round(median, 2), "rate": contest.rate(median)}


def describe_failures(records: list[Record]) -> Iterator[str]:
    """Some of Triton's configurations do not fit, so a peer's is shown only if it has no result."""
    quiet = {record["side"] for record in records if "best" in record}
    for record in records:
        side = record["side"]
        if "failure" in record and (side == "tilec" or side not in quiet):
            quiet.add(side)
            yield f"{side} failed {record['config']}: {record['failure'].splitlines()[0]}"


def describe_winners(records: list[Record]) -> Iterator[str]:
    best = {record["side"]: record for record in records if "best" in record}
    for side, record in best.items():
        line = "{side:<8}{us:>10.1f} us  {rate:<14}{config:<32}".format(**record)
        if side != "tilec" and "tilec" in best:
            line += f"tilec has {record['us'] / best['tilec']['us']:.2f} of this speed"
        yield line.rstrip()


def draw(path: Path, records: list[Record], device: str) -> None:
    best = {(r["workload"], r["side"]): r["us"] for r in records if "best" in r}
    bars = [
        charts.Bar(f"{name}, beside {side}", best[name, "tilec"] / time_of_peer, 1.0)
        for (name, side), time_of_peer in best.items()
        if side != "tilec" and (name, "tilec") in best
    ]
    path.write_text(charts.draw(f"tilec's time over its peer's: {device}", bars))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=CONTESTS)
    parser.add_argument("--no-triton", action="store_true", help="skip Triton's slow sweep")
    parser.add_argument(
        "--default-hints", action="store_true", help="only the first tiles, and without Triton"
    )
    parser.add_argument("--simulate", metavar="TARGET", help="rehearse without a GPU")
    parser.add_argument(
        "--results", type=Path, metavar="FOLDER", help="add to its times.jsonl, and draw times.svg"
    )
    options = parser.parse_args()
    if not options.simulate and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU; to rehearse, add --simulate sm_90")

    workload, records = CONTESTS[options.workload], []
    if options.default_hints:
        workload = replace(workload, tiles=workload.tiles[:1], warps=(None,))
    kind = LaunchContest if options.workload == "launch" else Contest
    times = options.results / "times.jsonl" if options.results else Path(os.devnull)
    for record in compete(
        kind(workload, options.simulate, options.no_triton or options.default_hints)
    ):
        records.append({"workload": options.workload, **record})
        print(json.dumps(records[-1]), flush=True)
        with times.open("a") as file:
            print(json.dumps(records[-1]), file=file)
    if options.results:
        device = "a rehearsal" if options.simulate else torch.cuda.get_device_name()
        so_far = [json.loads(line) for line in times.read_text().splitlines()]
        draw(times.with_suffix(".svg"), so_far, device)
    print("", *describe_failures(records), *describe_winners(records), sep="\n")
    return int(any("failure" in record and record["side"] == "tilec" for record in records))


if __name__ == "__main__":
    sys.exit(main())
