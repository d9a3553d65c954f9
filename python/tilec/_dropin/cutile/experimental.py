"""`cuda.tile_experimental`: the tuner that came before `exhaustive_search`."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ... import _kernel, _native
from ...tune import exhaustive_search

__all__ = ["TunedResult", "autotune_launch", "clear_autotune_cache"]

# A search space may have no end.
_MOST_CONFIGS = 10_000


@dataclass
class TunedResult:
    tuned_config: Any
    grid: Sequence[int]
    kernel: _kernel.kernel
    tuning_record: Sequence[tuple[Any, float]]
    """Each configuration that ran, and its milliseconds."""
    cache_hit: bool


_results: dict[object, dict[Hashable, TunedResult]] = {}


def _classify(argument: Any) -> Hashable:
    if not (hasattr(argument, "shape") and hasattr(argument, "dtype")):
        return type(argument).__name__
    strides = argument.stride() if hasattr(argument, "stride") else getattr(argument, "strides", 0)
    return tuple(argument.shape), argument.dtype, strides


def autotune_launch(
    stream: object,
    grid_fn: Callable[[Any], Sequence[int]],
    kernel: _kernel.kernel,
    args_fn: Callable[[Any], Sequence[object]],
    launch_args_fn: Callable[[Any], Sequence[object]] | None = None,
    hints_fn: Callable[[Any], dict[str, Any]] | None = None,
    *,
    search_space: Iterable[Any] | Callable[[], Iterable[Any]],
    key: Hashable = None,
    max_iter: int = 60,
    compiler_time_limit_sec: float = 10,
    seed: int | None = None,
    force_retune: bool = False,
) -> TunedResult:
    """Launches the fastest of up to `max_iter` configurations, which is remembered under `key`.

    The search runs on what `args_fn` gives, and the launch on what `launch_args_fn` gives, if there
    is one. The default key is the shapes, dtypes and strides of the arrays.
    """
    space = search_space() if callable(search_space) else search_space
    configs = list(itertools.islice(space, _MOST_CONFIGS))
    if not configs:
        raise ValueError("the search space is empty")
    if key is None:
        key = tuple(map(_classify, args_fn(configs[0])))

    known = _results.setdefault(kernel._pyfunc, {})
    if key in known and not force_retune:
        result = replace(known[key], cache_hit=True)
    else:
        if len(configs) > max_iter:
            # The same sample in every process finds the search that another has stored.
            configs = random.Random(seed or 0).sample(configs, max_iter)
        with _kernel.compiler_timeout(compiler_time_limit_sec):
            found = exhaustive_search(
                configs, stream, grid_fn, kernel, args_fn, hints_fn, quiet=True
            )
        best = found.best.config
        result = known[key] = TunedResult(
            tuned_config=best,
            grid=grid_fn(best),
            kernel=kernel.replace_hints(**hints_fn(best)) if hints_fn else kernel,
            tuning_record=[(each.config, each.mean_us / 1000) for each in found.successes],
            cache_hit=False,
        )
    # Launches that share a key need not share a size.
    result.grid = grid_fn(result.tuned_config)
    arguments = (launch_args_fn or args_fn)(result.tuned_config)
    _native.launch(stream, result.grid, result.kernel, arguments)
    return result


def clear_autotune_cache(*, kernel: _kernel.kernel | None = None, key: Hashable = None) -> None:
    """Forgets the choices of every kernel, those of `kernel`, or its choice under `key`."""
    if kernel is None and key is not None:
        raise ValueError("a key needs a kernel")
    if kernel is None:
        _results.clear()
    elif key is None:
        _results.pop(kernel._pyfunc, None)
    else:
        _results.get(kernel._pyfunc, {}).pop(key, None)
