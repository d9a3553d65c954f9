"""Compiles on the nodes of a Ray cluster. Ray schedules and retries.

Nodes are sent tile IR, so they need tilec and none of the caller's modules. Whatever they do not
deliver is left to the caller's own machine.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import ray

from . import _native
from ._errors import TileError
from ._parallel import run_all, show_progress
from ._sweep import Job

K = TypeVar("K", bound=Hashable)

_POLL_SECONDS = 1


def warn(message: str) -> None:
    warnings.warn(f"tilec: {message}", RuntimeWarning, stacklevel=1)


def gather(
    tasks: Mapping[Any, K], is_worth_waiting: Callable[[], bool] = lambda: True
) -> Iterator[tuple[K, Any]]:
    """The label and result of each task that succeeds, as they end. Cancels any that remain."""
    pending = list(tasks)
    try:
        while pending:
            ready, pending = ray.wait(pending, timeout=_POLL_SECONDS)
            if not ready and not is_worth_waiting():
                return
            for task in ready:
                try:
                    yield tasks[task], ray.get(task)
                except ray.exceptions.RayError as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    warn(f"a task on Ray failed, so its work is done locally: {cause}")
    finally:
        for task in pending:
            ray.cancel(task)


def _make_artifacts(ir: str, target: str) -> dict[str, bytes]:
    try:
        return _native.make_artifacts(ir, target)
    except TileError:
        return {}  # The caller has the source, and so makes the better diagnostic.


class _Missed(Exception):
    """Ends a compile at its first miss."""

    def __init__(self, key: str, ir: str) -> None:
        self.key, self.ir = key, ir


def _look_up(job: Job) -> _native.CompiledKernel:
    def stop(key: str, ir: str) -> None:
        raise _Missed(key, ir)

    return _native.call_with_supplier(job.compile, stop)


def compile_on_nodes(
    jobs: Sequence[Job], title: str, quiet: bool, threads: int | None
) -> list[Callable[[], _native.CompiledKernel]]:
    """Has the nodes compile what the cache lacks. Returns how to finish each job here."""
    probes = run_all([partial(_look_up, job) for job in jobs], threads, lambda: None)
    misses = {
        probe.key: (probe.ir, job.target)
        for job, probe in zip(jobs, probes, strict=True)
        if isinstance(probe, _Missed)
    }
    make = ray.remote(_make_artifacts)
    artifacts: dict[str, bytes] = {}
    with show_progress(title, len(misses), quiet) as advance:
        for key, made in gather({make.remote(*miss): key for key, miss in misses.items()}):
            if made and key not in made:
                warn("a node has another tilec, ptxas or processor, so its work is done locally")
            artifacts |= made
            advance()

    def finish(job: Job, probe: object) -> _native.CompiledKernel:
        if isinstance(probe, _native.CompiledKernel):
            return probe
        return _native.call_with_supplier(job.compile, lambda key, ir: artifacts.get(key))

    return [partial(finish, *pair) for pair in zip(jobs, probes, strict=True)]
