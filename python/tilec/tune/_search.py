"""cuTile's interface to tuning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from .. import _kernel
from ._engine import Plan, Search
from ._results import TuningResult

T = TypeVar("T")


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
    flush_l2: bool = True,
) -> TuningResult[T]:
    """Times every configuration. One that raises is a failure; if all do, so does the search.

    The kernel runs many times on what `args_fn` returns, so give it copies of what it updates.
    It does not run at all if the cache has the result of the same search.
    A run that takes over `single_run_timeout_sec` is a failure, and on the CPU is interrupted.
    With `flush_l2`, each run on a GPU starts with a cold cache.
    """
    configs = list(search_space)
    if not configs:
        raise ValueError("the search space is empty")

    def make_plan(config: T) -> Plan:
        chosen = kernel if isinstance(kernel, _kernel.kernel) else kernel(config)
        if not isinstance(chosen, _kernel.kernel):
            raise TypeError(f"expected a @ct.kernel, not {type(chosen).__name__!r}")
        if hints_fn:
            chosen = chosen.replace_hints(**hints_fn(config))
        return Plan(chosen, grid_fn(config), partial(args_fn, config))

    result, _ = Search(
        configs=configs,
        describe=repr,
        make_plan=make_plan,
        stream=stream,
        shapes=None,
        shares_arrays=False,
        quiet=quiet,
        timeout_seconds=single_run_timeout_sec,
        flush_l2=bool(flush_l2),
    ).run()
    if not quiet:
        print(result)
    return result
