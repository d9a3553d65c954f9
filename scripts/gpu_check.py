"""Tests and times tilec on this machine's GPU, with no network. `make gpu-check` packs it.

Every step runs even if one before it fails. All of their output goes to one results file,
and a chart of the times goes beside it.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
STEPS = ("tests", "memcheck", "racecheck", "bench")
TOTAL_SECONDS = 560

DESCRIBE_MACHINE = """
import sys, tilec, torch, triton
gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
print(f"{gpu}; Python {sys.version.split()[0]}, PyTorch {torch.__version__},", end=" ")
print(f"Triton {triton.__version__}")
"""


class Step(NamedTuple):
    name: str
    # None if the step cannot run here.
    command: list[str] | None
    seconds: float


class Outcome(NamedTuple):
    verdict: str
    seconds: float
    output: str


def pytest_command(options: argparse.Namespace, path: str, *filters: str) -> list[str]:
    if options.kernels:
        filters += (" or ".join(options.kernels),)
    if options.k:
        filters += (options.k,)
    workers = min(len(os.sched_getaffinity(0)), 8)
    return [
        *(sys.executable, "-m", "pytest", path, "-q", "--tb=short", "-p", "no:cacheprovider"),
        *(f"--devices={options.simulate or 'gpu'}", f"--numprocesses={workers}"),
        # A hung kernel costs its worker, which is replaced.
        *("-o", "faulthandler_timeout=45", "-o", "faulthandler_exit_on_timeout=true"),
        *("-k", " and ".join(f"({expression})" for expression in filters)),
    ]


def sanitizer_command(options: argparse.Namespace, tool: str) -> list[str] | None:
    sanitizer = shutil.which("compute-sanitizer")
    if options.simulate or not sanitizer:
        return None
    # The tools are slow, so they get only the small cases of 16-bit types.
    tests = pytest_command(options, "python/tests/test_kernels.py", "not large and not float32")
    flags = ["--error-exitcode=1", "--print-limit=5", "--target-processes=all"]
    if tool == "memcheck":
        # Libraries probe the driver with calls that are meant to fail.
        flags.append("--report-api-errors=no")
    return [sanitizer, f"--tool={tool}", *flags, *tests]


def steps(options: argparse.Namespace, site: Path) -> Iterator[Step]:
    install = ["install", "--no-index", "--no-deps", "--no-compile", "--target", str(site)]
    wheels = map(str, HERE.glob("*.whl"))
    yield Step("install", [sys.executable, "-m", "pip", *install, "--quiet", *wheels], 60)
    yield Step("machine", [sys.executable, "-c", DESCRIBE_MACHINE], 60)

    bench = [
        sys.executable,
        "benchmarks/gpu.py",
        "--chart",
        str(options.results.resolve().with_suffix(".svg")),
    ]
    bench += ["--kernels", *options.kernels] if options.kernels else []
    bench += ["--simulate", options.simulate] if options.simulate else []
    bench += ["--no-triton"] if options.no_triton else []
    chosen = [
        Step("tests", pytest_command(options, "python/tests"), 150),
        Step("memcheck", sanitizer_command(options, "memcheck"), 90),
        Step("racecheck", sanitizer_command(options, "racecheck"), 90),
        Step("bench", bench, 200),
    ]
    yield from (step for step in chosen if step.name in options.steps)


def run(command: list[str], seconds: float, environment: dict[str, str]) -> Outcome:
    start = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            command, cwd=HERE, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            verdict = "FAILED" if process.wait(seconds) else "ok"
        except subprocess.TimeoutExpired:
            verdict = "TIMED OUT"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        log.seek(0)
        return Outcome(verdict, time.monotonic() - start, log.read())


def summary(name: str, outcome: Outcome) -> str:
    """The step's verdict, and the lines that end its output."""
    output = outcome.output.rstrip()
    if name == "bench":
        lines = output.rpartition("\n\n")[2].splitlines()[-30:]
    else:
        wanted = 2 if outcome.verdict == "ok" else 12
        lines = [line for line in output.splitlines() if line and line[-2:] != "%]"][-wanted:]
    heading = f"{name}: {outcome.verdict} ({outcome.seconds:.0f} s)"
    return "\n".join([heading, *(f"  {line[:160]}" for line in lines)])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--kernels", nargs="+", help="test and time only these")
    parser.add_argument("-k", metavar="EXPRESSION", help="selects tests, as in pytest")
    parser.add_argument("--no-triton", action="store_true", help="skip Triton's slow sweep")
    parser.add_argument("--simulate", metavar="TARGET", help="rehearse in the simulator")
    parser.add_argument("--results", type=Path, default=Path("gpu-check-results.txt"))
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    deadline = time.monotonic() + TOTAL_SECONDS
    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch, options.results.open("w") as results:
        site = Path(scratch, "site")
        environment = {
            **os.environ,
            "COLUMNS": "160",
            "PYTHONPATH": f"{site}:{HERE / 'examples'}",
            "PYTHONUNBUFFERED": "1",
            "TILEC_CACHE_DIR": f"{scratch}/tilec",
            "TRITON_CACHE_DIR": f"{scratch}/triton",
            # With PyTorch's pool of memory, memcheck could not tell where an array ends.
            "PYTORCH_NO_CUDA_MEMORY_CACHING": "1",
        }
        for name, command, seconds in steps(options, site):
            print(f"Running {name}", flush=True)
            if name == "bench":
                del environment["PYTORCH_NO_CUDA_MEMORY_CACHING"]
            if command is None:
                outcome = Outcome("skipped", 0, "It needs a GPU and compute-sanitizer.")
            else:
                outcome = run(command, min(seconds, deadline - time.monotonic()), environment)
            outcomes[name] = outcome
            print(f"=== {name}: {outcome.verdict}\n{outcome.output}", file=results, flush=True)

        table = "\n".join(summary(name, outcome) for name, outcome in outcomes.items())
        print(f"=== summary\n{table}", file=results)
    print(f"\nThe whole output is in {options.results}.\n\n{table}")
    return 0 if all(outcome.verdict in ("ok", "skipped") for outcome in outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
