"""Fills the cache ahead of the launches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from . import _kernel, _native
from ._sweep import Job, compile_all
from .tune import TunedKernel

Signature = str | Sequence[object]


def _describe(kernel: _native.Dispatcher, signature: Signature) -> tuple[str, str]:
    """Its text and its default target, which only the caller's thread can tell."""
    if isinstance(signature, str):
        return signature, _native.Dispatcher("", [])._describe(())[1]
    text, target, *_ = kernel._describe(signature)
    return text, target


def _list_candidates(item: Any) -> Iterator[tuple[_kernel.kernel, Signature]]:
    match item:
        case (TunedKernel() as tuned, signature):
            yield from tuned._list_candidates(signature)
        case (_kernel.kernel() as kernel, signature):
            yield kernel, signature
        case _:
            raise TypeError(f"precompile takes pairs of a kernel and a signature, not {item!r}")


def precompile(
    kernels: Iterable[tuple[_kernel.kernel | TunedKernel, Signature]],
    targets: str | Iterable[str] | None = None,
    *,
    threads: int | None = None,
    quiet: bool = False,
) -> list[_native.CompiledKernel]:
    """Does `compile` for each pair of a kernel and a signature, and each target, in parallel.

    A tuned kernel stands for those of its candidates that compile. Any other failure is raised
    once all compiles have ended, and the rest are then in the cache.
    """
    if threads is not None and not (isinstance(threads, int) and threads > 0):
        raise ValueError(f"threads must be a positive int, not {threads!r}")
    names = [targets] if targets is None or isinstance(targets, str) else list(targets)
    for name in names:
        if name is not None:
            _native.check_target(str(name))

    groups: list[list[Job]] = []
    for item in kernels:
        candidates = [(k, *_describe(k, signature)) for k, signature in _list_candidates(item)]
        for name in names:
            groups.append([Job(k, text, name or default) for k, text, default in candidates])

    outcomes = iter(compile_all([j for jobs in groups for j in jobs], "compiling", quiet, threads))
    compiled: list[_native.CompiledKernel] = []
    for jobs in groups:
        group = [next(outcomes) for _ in jobs]
        errors = [outcome for outcome in group if isinstance(outcome, Exception)]
        if len(errors) == len(group):
            raise errors[0]
        compiled += (outcome for outcome in group if not isinstance(outcome, Exception))
    return compiled
