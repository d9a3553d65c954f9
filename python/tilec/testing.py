"""Times a function on the device where it does its work."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ._native import Clock

__all__ = ["do_bench"]

_SUMMARIES: dict[str, Callable[[list[float]], Any]] = {
    "min": min,
    "max": max,
    "mean": statistics.fmean,
    "median": statistics.median,
    "all": list,
}


def _finish(fn: Callable[[], object]) -> None:
    """JAX computes after its functions return, on streams that no caller can name."""
    result = fn()
    if jax := sys.modules.get("jax"):
        jax.block_until_ready(result)


def _time_on_host(fn: Callable[[], object]) -> float:
    """In microseconds."""
    start = time.perf_counter_ns()
    _finish(fn)
    return (time.perf_counter_ns() - start) / 1e3


def _find_gpu_clock(fn: Callable[[], object], stream: object) -> Clock | None:
    """Calls `fn` once, which also compiles its kernels."""
    clock = Clock.of_launches(partial(_finish, fn))
    torch = sys.modules.get("torch")
    if stream == "cpu":
        return None
    if stream is not None:
        clock = Clock.of_stream(stream)
        if not clock.is_on_gpu:
            raise ValueError(f"stream is a GPU's stream, 'cpu' or None, not {stream!r}")
    elif clock is None and torch and torch.cuda.is_initialized():
        clock = Clock.of_stream(torch.cuda.current_stream())
    return clock if clock and clock.is_on_gpu else None


def _repeat(run: Callable[[], float], milliseconds: float) -> list[float]:
    end = time.perf_counter() + milliseconds / 1e3
    results = [run()]
    while time.perf_counter() < end:
        results.append(run())
    return results


def _find_quantile(ordered: list[float], share: float) -> float:
    index, rest = divmod(share * (len(ordered) - 1), 1)
    neighbours = ordered[int(index) : int(index) + 2]
    return neighbours[0] + rest * (neighbours[-1] - neighbours[0])


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    *,
    stream: object = None,
) -> Any:
    """The milliseconds that `fn()` takes. The arguments are those of Triton's `do_bench`.

    `fn` is called once, then for `warmup` milliseconds, and then timed for `rep` milliseconds.
    `return_mode` is `min`, `max`, `mean`, `median` or `all`. With `quantiles`, the result is a
    list of those, or the only one. The tensors of `grad_to_none` lose their gradients before
    each run.

    A GPU's work is timed by events, from a cold cache, on the stream where `fn` launches its
    kernels, or with no launch on PyTorch's current stream. Any other work is timed by the host's
    clock. `stream` overrides that: a GPU's stream, or `"cpu"` for the host's clock.
    """
    if return_mode not in _SUMMARIES:
        raise ValueError(f"return_mode is one of {', '.join(_SUMMARIES)}, not {return_mode!r}")
    if not (0 <= warmup < float("inf") and 0 <= rep < float("inf")):
        raise ValueError(f"warmup and rep are milliseconds, not {warmup!r} and {rep!r}")
    if quantiles is not None and not all(0 <= share <= 1 for share in quantiles):
        raise ValueError(f"quantiles are from 0 to 1, not {quantiles!r}")
    tensors = [] if grad_to_none is None else list(grad_to_none)
    clock = _find_gpu_clock(fn, stream)

    def run() -> float:
        for tensor in tensors:
            tensor.grad = None
        return (clock.time(fn) if clock else _time_on_host(fn)) / 1e3

    try:
        _repeat(run, warmup)
        times = _repeat(run, rep)
    finally:
        if clock:
            clock.close()
    if quantiles is None:
        return _SUMMARIES[return_mode](times)
    times.sort()
    found = [_find_quantile(times, share) for share in quantiles]
    return found[0] if len(found) == 1 else found
