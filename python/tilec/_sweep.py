"""Many compiles at once, on this machine's threads or on a Ray cluster."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar, Token
from typing import NamedTuple

from . import _native
from ._kernel import kernel

is_on_ray = ContextVar("is_on_ray", default=False)


class Job(NamedTuple):
    kernel: kernel
    signature: str
    target: str

    def compile(self) -> _native.CompiledKernel:
        return self.kernel._compile(self.signature, self.target)


class use_ray:
    """In a `with`, this thread's `precompile` and tuning use the cluster that Ray has joined."""

    def __init__(self) -> None:
        self._tokens: list[Token[bool]] = []

    def __enter__(self) -> None:
        ray = sys.modules.get("ray")
        if not (ray and ray.is_initialized()):
            raise RuntimeError("call ray.init() before ct.use_ray(); tilec[ray] installs Ray")
        self._tokens.append(is_on_ray.set(True))

    def __exit__(self, *exception: object) -> None:
        is_on_ray.reset(self._tokens.pop())


def compile_all(
    jobs: Sequence[Job], title: str, quiet: bool, threads: int | None = None
) -> list[_native.CompiledKernel | Exception]:
    """Each job's code or error, in order. The default is a thread for each core."""
    # Slow to import, and a kernel that is already tuned does without it.
    from ._parallel import run_all, show_progress

    works: list[Callable[[], _native.CompiledKernel]] = [job.compile for job in jobs]
    if is_on_ray.get():
        from ._ray import compile_on_nodes

        works = compile_on_nodes(jobs, f"{title} on Ray", quiet, threads)
    with show_progress(title, len(jobs), quiet) as advance:
        return run_all(works, threads, advance)
