"""Tests and times tilec on this machine's GPU, with no network. `make gpu-check` packs it.

The steps that say the most come first. Each result is printed and appended to the results folder
as it comes, and the same command goes on from where that folder ends. The exit status is 3 while
there is more to do, and then 1 if anything has failed.
"""

import argparse
import collections
import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = next(x for x in Path(__file__).resolve().parents if (x / "pyproject.toml").exists())
FOLDERS = [str(ROOT / name) for name in ("scripts", "benchmarks", "examples", "python/tests")]
sys.path[:0] = FOLDERS

from gpu_journal import GOOD, Journal, Result  # noqa: E402
from workloads import CONTESTS  # noqa: E402

GROUPS = ("smoke", "quick", "tests", "bench", "memcheck", "racecheck")
SMOKE = (
    *("add", "tma_matmul", "attention", "graph", "assertion", "matmul_assertion"),
    *("roles", "cluster", "dependent_launch"),
)
QUICK = ("matmul", "attention", "softmax")
# Exit statuses: of a step that cannot run here; of pytest if a test failed, or none was left.
SKIPPED, SOME_FAILED, NONE_LEFT = 77, 1, 5
# A hung test costs its worker, which is replaced, after this long.
TEST_SECONDS = 45
# What pytest may take to give its first result, however little of a run's time is left.
START_SECONDS = 240


class Step(NamedTuple):
    name: str
    # None if the step cannot run here.
    command: list[str] | None
    # None for the tests, which stop when this run's time is up and go on in the next.
    seconds: float | None


def pytest_command(options: argparse.Namespace, path: str, *more: str) -> list[str]:
    workers = min(len(os.sched_getaffinity(0)), 8)
    return [
        *(sys.executable, "-m", "pytest", path, "-q", "--tb=short", "-p", "no:cacheprovider"),
        *(f"--devices={options.simulate or 'gpu'}", f"--numprocesses={workers}"),
        *("--maxschedchunk=2", "--max-worker-restart=1000"),
        *("-o", f"faulthandler_timeout={TEST_SECONDS}", "-o", "faulthandler_exit_on_timeout=true"),
        *more,
    ]


def sanitizer_command(options: argparse.Namespace, tool: str) -> list[str] | None:
    sanitizer = shutil.which("compute-sanitizer")
    if options.simulate or not sanitizer:
        return None
    # The tools are slow, so they get only the small cases of 16-bit types.
    tests = pytest_command(options, "python/tests/test_kernels.py", "-k", "not (large or float32)")
    flags = ["--error-exitcode=1", "--print-limit=5", "--target-processes=all"]
    if tool == "memcheck":
        # Libraries probe the driver with calls that are meant to fail.
        flags.append("--report-api-errors=no")
    # With PyTorch's pool of memory, memcheck could not tell where an array ends.
    return ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1", sanitizer, f"--tool={tool}", *flags, *tests]


def list_steps(options: argparse.Namespace, done: Path) -> Iterator[Step]:
    bench = [sys.executable, "benchmarks/gpu.py"]
    bench += ["--simulate", options.simulate] if options.simulate else []
    for name in SMOKE:
        command = [sys.executable, "scripts/gpu_smoke.py", name, options.simulate or "gpu"]
        yield Step(f"smoke {name}", command, 90)
    for name in QUICK:
        yield Step(f"quick {name}", [*bench, name, "--default-hints"], 60)

    plugin = ["-p", "gpu_test_order", f"--journal={options.results}", f"--done={done}"]
    chosen = ["-k", options.k] if options.k else []
    command = pytest_command(options, "python/tests", *plugin, *chosen)
    yield Step(" ".join(["tests", *chosen]), command, None)

    rivals = ["--no-triton"] if options.no_triton else []
    for name in options.kernels:
        command = [*bench, name, *rivals, f"--results={options.results}"]
        yield Step(" ".join(["bench", name, *rivals]), command, 180)
    for tool in ("memcheck", "racecheck"):
        yield Step(tool, sanitizer_command(options, tool), 120)


class Runner:
    def __init__(self, folder: Path, environment: dict[str, str], seconds: float) -> None:
        self.folder, self.environment, self.journal = folder, environment, Journal(folder)
        self.deadline = time.monotonic() + seconds
        self.shown = len(self.journal.read())

    def show_news(self) -> None:
        results = self.journal.read()
        for number, result in enumerate(results[self.shown :], self.shown):
            if not result.is_test or result.verdict not in GOOD:
                print(result, flush=True)
            elif number % 200 == 0:
                print(f"  {number} results so far, now in {result.name.split('::')[0]}", flush=True)
        self.shown = len(results)

    def wait(self, command: list[str], log: Path, end: Callable[[], float]) -> int | None:
        """Returns the exit status, or None if the command was stopped at the time `end()`."""
        with log.open("ab") as output:
            process = subprocess.Popen(
                command,
                cwd=ROOT,
                env=self.environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while time.monotonic() < end():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return process.wait(1)
                self.show_news()
            return None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def run(self, step: Step) -> Result | None:
        """Returns None if the step is to go on in the next run."""
        if step.command is None:
            return Result(step.name, "skipped", 0, "it needs a GPU and compute-sanitizer")
        start, log = time.monotonic(), self.folder / f"{re.sub(r'[^a-z0-9_]+', '-', step.name)}.log"
        earlier = log.stat().st_size if log.exists() else 0
        if limit := step.seconds:
            status = self.wait(step.command, log, lambda: start + limit)
        else:
            is_resumed = any(result.is_test for result in self.journal.read())
            shown, latest = self.shown, start + START_SECONDS
            status = self.wait(
                step.command, log, lambda: self.deadline if self.shown > shown else latest
            )
            self.show_news()
            if status is None and self.shown > shown:
                return None
            # Each failed test is a result of its own.
            if (status == SOME_FAILED and self.shown > shown) or (
                status == NONE_LEFT and is_resumed
            ):
                status = 0
        verdict = {0: "ok", SKIPPED: "skipped", None: "TIMED OUT"}.get(status, "FAILED")
        output = log.read_bytes()[earlier:].decode(errors="replace")
        # A step that ends well sums itself up in its last paragraph.
        if verdict in GOOD:
            output = output.rstrip().rpartition("\n\n")[2]
        lines = [x for x in output.splitlines() if x and not x.endswith("%]")][-12:]
        return Result(step.name, verdict, time.monotonic() - start, "\n".join(lines))


def install(folder: Path, site: Path, simulate: str | None) -> None:
    """Installs the packed wheel in `site`. In a checkout there is none, and its build is used."""
    wheels = sorted(ROOT.glob("*.whl"))
    subject = " ".join(
        [simulate or "gpu", *(hashlib.sha256(x.read_bytes()).hexdigest() for x in wheels)]
    )
    stamp = folder / "subject.txt"
    if stamp.exists() and stamp.read_text() != subject:
        sys.exit(
            f"{folder} has the results of another wheel or device; give --results a new folder"
        )
    stamp.write_text(subject)
    if wheels:
        flags = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--target", str(site)]
        subprocess.run([sys.executable, "-m", "pip", "install", *flags, *wheels], check=True)


def summarize(results: dict[str, Result], steps: list[Step]) -> int:
    """Prints the totals and every failure's name, and returns the exit status."""
    print()
    for label, is_test in (("Steps", False), ("Tests", True)):
        counts = collections.Counter(x.verdict for x in results.values() if x.is_test == is_test)
        print(f"{label}: {', '.join(f'{n} {verdict}' for verdict, n in counts.items()) or 'none'}")
    failures = [result for result in results.values() if result.verdict not in GOOD]
    for result in failures:
        print(f"{result.verdict}: {result.name}")
    if left := [step.name for step in steps if step.name not in results]:
        print(f"Run this again for the {len(left)} steps that are left, from '{left[0]}' on.")
    return 3 if left else 1 if failures else 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default="gpu-check-results", metavar="FOLDER")
    parser.add_argument("--seconds", type=float, default=240, help="start no step after this long")
    parser.add_argument("--steps", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--retry", action="store_true", help="run what has failed again")
    parser.add_argument("-k", metavar="EXPRESSION", help="selects tests, as in pytest")
    parser.add_argument(
        "--kernels", nargs="+", choices=CONTESTS, default=CONTESTS, help="selects benchmarks"
    )
    parser.add_argument("--no-triton", action="store_true", help="skip Triton's slow sweep")
    parser.add_argument("--simulate", metavar="TARGET", help="rehearse in the simulator")
    options = parser.parse_args()
    options.results = options.results.resolve()
    if options.results.is_file():
        parser.error(f"--results takes a folder, and {options.results} is a file")
    return options


def main() -> int:
    options = parse_options()
    options.results.mkdir(parents=True, exist_ok=True)
    # So that a step's processes are stopped too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory() as scratch:
        site, done = Path(scratch, "site"), Path(scratch, "done.json")
        environment = {
            **os.environ,
            "COLUMNS": "160",
            "PYTHONPATH": os.pathsep.join([str(site), *FOLDERS]),
            "PYTHONUNBUFFERED": "1",
            "TILEC_CACHE_DIR": f"{scratch}/tilec",
            "TRITON_CACHE_DIR": f"{scratch}/triton",
        }
        runner = Runner(options.results, environment, options.seconds)
        install(options.results, site, options.simulate)

        before = runner.journal.latest()
        settled = {name for name, x in before.items() if x.verdict in GOOD or not options.retry}
        done.write_text(json.dumps(list(settled)))
        steps = [x for x in list_steps(options, done) if x.name.split()[0] in options.steps]
        retries_tests = any(before[name].is_test for name in before.keys() - settled)
        for step in steps:
            if step.name in settled and not (retries_tests and step.seconds is None):
                continue
            if result := runner.run(step):
                runner.journal.add(result)
            runner.show_news()
            if not result or time.monotonic() > runner.deadline:
                break
    status = summarize(runner.journal.latest(), steps)
    print(f"The results are in {options.results}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
