"""Decides how often each candidate is timed. It knows nothing of kernels."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from .._native import call_with_check

MIN_SAMPLES, MAX_SAMPLES = 5, 100
MAX_SECONDS = 1.0
RELATIVE_MARGIN = 0.01
# Two samples that are this many times the leader's mean rule a candidate out.
HOPELESS = 2.0


class Timing(NamedTuple):
    samples: int
    mean_us: float
    margin_us: float


class Rules(NamedTuple):
    # A longer run is a failure, and is ended unless it is on a GPU.
    timeout_seconds: float | None = None
    # Each candidate runs just once.
    once: bool = False
    # Each run on a GPU starts with a cold cache.
    flush_l2: bool = True


def summarize(samples: list[float]) -> Timing:
    """Leaves out runs that took over twice the median: something else had the processor."""
    limit = 2 * sorted(samples)[(len(samples) - 1) // 2]
    kept = [sample for sample in samples if sample <= limit]
    mean = sum(kept) / len(kept)
    variance = sum((sample - mean) ** 2 for sample in kept) / max(len(kept) - 1, 1)
    return Timing(len(samples), mean, 1.96 * math.sqrt(variance / len(kept)))


def _run_within(run: Callable[[], float], seconds: float | None) -> float:
    if seconds is None:
        return run()
    start: float | None = None

    def check() -> None:
        """First called once the kernel has run for a while, so making its arguments is free."""
        nonlocal start
        start = start or time.perf_counter()
        if time.perf_counter() - start > seconds:
            raise TimeoutError(f"a run took over {seconds:.3g} s")

    microseconds: float = call_with_check(run, check)
    return microseconds


class _Runner:
    def __init__(self, run: Callable[[], float]) -> None:
        self.run = run
        self.samples: list[float] = []
        self.timing = Timing(0, math.inf, 0.0)
        self.seconds = 0.0

    def sample(self, timeout_seconds: float | None) -> None:
        start = time.perf_counter()
        self.samples.append(_run_within(self.run, timeout_seconds))
        self.seconds += time.perf_counter() - start
        self.timing = summarize(self.samples)
        if timeout_seconds is not None and self.samples[-1] > timeout_seconds * 1e6:
            raise TimeoutError(f"a run took {self.samples[-1] / 1e6:.3g} s")

    def is_done(self, leader: Timing) -> bool:
        count, mean, margin = self.timing
        if count >= MAX_SAMPLES or self.seconds > MAX_SECONDS:
            return True
        if count >= 2 and min(self.samples) > HOPELESS * leader.mean_us:
            return True
        is_behind = mean - margin > leader.mean_us + leader.margin_us
        return count >= MIN_SAMPLES and (is_behind or margin <= RELATIVE_MARGIN * mean)


def race(
    runs: Mapping[str, Callable[[], float]], rules: Rules, advance: Callable[[], object]
) -> dict[str, Timing | Exception]:
    """Each of `runs` launches a candidate, and returns its microseconds.

    The candidates take turns, so that a drift in the machine's speed is the same for all.
    `advance` is called once for each, when it first stops.
    """
    runners = {name: _Runner(run) for name, run in runs.items()}
    failures: dict[str, Exception] = {}
    stopped: set[str] = set()
    due = list(runners)
    while due:
        for name in due:
            try:
                if not rules.once and not runners[name].samples:
                    _run_within(runs[name], rules.timeout_seconds)  # Pages the code in.
                runners[name].sample(rules.timeout_seconds)
            except Exception as error:
                failures[name] = error
                del runners[name]
        if rules.once or not runners:
            due = []
        else:
            # One that had fallen behind runs again if the leader's time has since got worse.
            leader = min((runner.timing for runner in runners.values()), key=lambda t: t.mean_us)
            due = [name for name, runner in runners.items() if not runner.is_done(leader)]
        for name in runs.keys() - stopped - set(due):
            stopped.add(name)
            advance()
    return {**{name: runner.timing for name, runner in runners.items()}, **failures}
