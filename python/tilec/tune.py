"""Times a kernel under each of a list of configurations."""

from __future__ import annotations

import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import _kernel, _native
from ._errors import TileUnsupportedFeatureError

__all__ = ["Measurement", "TuningResult", "exhaustive_search"]

T = TypeVar("T")

# Runs a launch, and returns its microseconds.
_Timer = Callable[[Callable[[], None]], float]

_MIN_SAMPLES, _MAX_SAMPLES = 5, 100
_MAX_TOTAL_US = 1e6
_RELATIVE_MARGIN = 0.01


@dataclass(frozen=True, kw_only=True)
class Measurement(Generic[T]):
    """The time of one configuration. The margin is half of a 95% confidence interval."""

    config: T
    mean_us: float
    num_samples: int
    error_margin_us: float


@dataclass(frozen=True, kw_only=True)
class TuningResult(Generic[T]):
    """`successes` and `failures` are in the search's order. A failure has its class and text."""

    best: Measurement[T]
    successes: Sequence[Measurement[T]]
    failures: Sequence[tuple[T, type[BaseException], str]]

    def summary(self, *, top_k: int = 10, bottom_k: int = 2) -> str:
        """The `top_k` fastest, the `bottom_k` slowest and the failures, a line each."""
        rows = [
            f"{m.mean_us:12.1f} +- {m.error_margin_us:.1f} us  {m.config}"
            for m in sorted(self.successes, key=lambda m: m.mean_us)
        ]
        if len(rows) > top_k + bottom_k:
            rows[top_k : len(rows) - bottom_k] = [f"{'...':>12}"]
        rows += [_describe_failure(*failure) for failure in self.failures]
        return "\n".join([f"{len(self.successes)} succeeded, {len(self.failures)} failed", *rows])

    def __str__(self) -> str:
        return self.summary()


def _describe_failure(config: object, kind: type[BaseException], message: str) -> str:
    first_line = message.partition("\n")[0]
    return f"{'failed':>12}  {config}: {kind.__name__}: {first_line}"


def _make_clock_timer(wait: Callable[[], object]) -> _Timer:
    def measure(launch: Callable[[], None]) -> float:
        wait()
        start = time.perf_counter()
        launch()
        wait()
        return (time.perf_counter() - start) * 1e6

    return measure


def _make_event_timer(torch: Any, stream: Any) -> _Timer:
    size = 2 * torch.cuda.get_device_properties(stream.device).L2_cache_size
    filler = torch.empty(size, dtype=torch.uint8, device=stream.device)

    def measure(launch: Callable[[], None]) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # Empties the cache, and keeps the GPU busy until the launch has been queued.
        with torch.cuda.stream(stream):
            for _ in range(4):
                filler.zero_()
        start.record(stream)
        launch()
        end.record(stream)
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e3

    return measure


def _choose_timer(stream: Any, is_on_gpu: bool) -> _Timer:
    if not is_on_gpu:
        return _make_clock_timer(lambda: None)
    torch = sys.modules.get("torch")
    if torch and isinstance(stream, int):
        stream = torch.cuda.ExternalStream(stream) if stream else torch.cuda.default_stream()
    if torch and isinstance(stream, torch.cuda.Stream):
        return _make_event_timer(torch, stream)
    if wait := getattr(stream, "synchronize", None) or getattr(stream, "sync", None):
        return _make_clock_timer(wait)
    raise TileUnsupportedFeatureError(
        "timing on a GPU is not supported without PyTorch or a stream that has synchronize()"
    )


def _measure(config: T, sample: Callable[[], float], best_us: float) -> Measurement[T]:
    """Samples until the mean is settled, or is clearly no better than `best_us`."""
    samples = [sample()]
    while True:
        samples.append(sample())
        count, mean = len(samples), statistics.fmean(samples)
        margin = 1.96 * statistics.stdev(samples) / math.sqrt(count)
        is_settled = margin <= _RELATIVE_MARGIN * mean or min(samples) - margin > best_us
        is_spent = count == _MAX_SAMPLES or mean * count > _MAX_TOTAL_US
        if is_spent or (count >= _MIN_SAMPLES and is_settled):
            return Measurement(
                config=config, mean_us=mean, num_samples=count, error_margin_us=margin
            )


def exhaustive_search(
    search_space: Sequence[T],
    stream: object,
    grid_fn: Callable[[T], Sequence[int]],
    kernel: _kernel.kernel | Callable[[T], _kernel.kernel],
    args_fn: Callable[[T], Sequence[object]],
    hints_fn: Callable[[T], dict[str, Any]] | None = None,
    *,
    quiet: bool = False,
    single_run_timeout_sec: float | None = None,
) -> TuningResult[T]:
    """Times every configuration. One that raises is a failure; if all do, so does the search.

    The kernel runs many times on what `args_fn` returns, so give it copies of what it updates.
    A run that takes over `single_run_timeout_sec` is a failure, but is not interrupted.
    """
    successes: list[Measurement[T]] = []
    failures: list[tuple[T, type[BaseException], str]] = []

    def try_config(config: T) -> Measurement[T]:
        chosen = kernel if isinstance(kernel, _kernel.kernel) else kernel(config)
        if hints_fn:
            chosen = chosen.replace_hints(**hints_fn(config))
        grid, args = grid_fn(config), args_fn(config)
        timer = _choose_timer(stream, chosen._derive(args)[1])

        def sample() -> float:
            us = timer(lambda: _native.launch(stream, grid, chosen, args))
            if single_run_timeout_sec is not None and us > single_run_timeout_sec * 1e6:
                raise TimeoutError(f"a run took {us / 1e6:.3g} s")
            return us

        _native.launch(stream, grid, chosen, args)  # Compiles, and is not counted.
        return _measure(config, sample, min((m.mean_us for m in successes), default=math.inf))

    for config in search_space:
        try:
            successes.append(try_config(config))
        except Exception as error:
            failures.append((config, type(error), str(error)))
    if not successes:
        lines = ["no configuration ran", *(_describe_failure(*failure) for failure in failures)]
        raise ValueError("\n".join(lines) if failures else "the search space is empty")
    best = min(successes, key=lambda m: m.mean_us)
    result = TuningResult(best=best, successes=tuple(successes), failures=tuple(failures))
    if not quiet:
        print(result)
    return result
