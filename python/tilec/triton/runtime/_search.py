"""Has tilec's tuner choose among an Autotuner's configurations, or find its stored choice."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from ..._errors import TileStaticAssertionError
from ...tune import TuningResult
from ...tune._engine import NothingRan, Plan, Search
from .. import knobs
from .._kernel import IGNORED_OPTIONS, Kernel
from .autotuner import Autotuner, Config
from .errors import OutOfResources, PTXASError


class _Launch:
    """One call of a tuned kernel."""

    def __init__(self, tuner: Autotuner, args: Sequence[object], kwargs: dict[str, Any]) -> None:
        self._tuner, self._args, self._kwargs = tuner, args, kwargs
        self._kernels: dict[int, tuple[Kernel, str]] = {}

    def name_arguments(self, config: Config) -> dict[str, Any]:
        positional = dict(zip(self._tuner.arg_names, self._args, strict=False))
        return positional | self._kwargs | config.all_kwargs()

    def _make_plan(self, config: Config) -> Plan:
        named, found = self.name_arguments(config), []

        def make_args() -> Sequence[object]:
            if config.pre_hook:
                config.pre_hook(named)
            return args

        def surround(run: Callable[[], float]) -> float:
            self._tuner.pre_hook(named)
            try:
                microseconds = run()
            except Exception as error:
                self._tuner.post_hook(named, exception=error)
                raise
            self._tuner.post_hook(named, exception=None)
            return microseconds

        # Whatever decorators lie between, the function at the end says what it would launch.
        args = self._args
        keywords = {**self._kwargs, "warmup": lambda *launch: found.append(launch)}
        self._tuner.fn.run(*make_args(), **keywords, **config.all_kwargs())
        if not found:
            raise TypeError("a decorator under @triton.autotune has not passed `warmup` on")
        kernel, grid, args = found[-1]
        if callable(grid):
            grid = grid(dict(zip(kernel._jit.arg_names, args, strict=True)))
        self._kernels[id(config)] = kernel, kernel._describe(args)[1]
        return Plan(kernel, grid, make_args, surround)

    def _describe(self, config: Config) -> str:
        """Is equal for configurations that differ only in options that change nothing."""
        if id(config) not in self._kernels:
            return str(config)
        kernel, target = self._kernels[id(config)]
        settings = {
            name: value
            for name, value in sorted(config.all_kwargs().items())
            if name in kernel._jit.arg_names
            or (name not in IGNORED_OPTIONS and kernel._resolve_hint(name, target) is not None)
        }
        return ", ".join(f"{name}={value!r}" for name, value in settings.items()) or "default"

    def search(self, configs: Sequence[Config], key: object) -> TuningResult[Config]:
        for config in configs:
            if twice := sorted(config.kwargs.keys() & self._kwargs):
                raise ValueError(f"Conflicting meta-parameters: {', '.join(twice)} are tuned")
        try:
            return Search(
                configs=configs,
                describe=self._describe,
                make_plan=self._make_plan,
                stream=None,
                shapes=re.sub(" at 0x[0-9a-f]+", "", f"key {key!r}"),
                shares_arrays=True,
                quiet=False,
            ).run()[0]
        except NothingRan as failure:
            raise failure.errors[0] from None


def _list_timings(result: TuningResult[Config]) -> dict[Config, list[float]]:
    timings = {config: [math.inf] * 3 for config, *_ in result.failures}
    for each in result.successes:
        bounds = (each.mean_us + side * each.error_margin_us for side in (0, -1, 1))
        timings[each.config] = [microseconds / 1000 for microseconds in bounds]
    return timings


def choose(tuner: Any, key: object, args: Sequence[object], kwargs: dict[str, Any]) -> Config:
    start, launch = time.perf_counter(), _Launch(tuner, args, kwargs)
    configs: list[Config] = tuner.prune_configs(kwargs)
    best = configs[0]
    if len(configs) > 1:
        result = launch.search(configs, key)
        best, tuner.configs_timings = result.best.config, _list_timings(result)
    tuner.bench_time = time.perf_counter() - start
    # Triton does this when it meets a key, so programs count on it even if nothing was timed.
    tuner.pre_hook(launch.name_arguments(best), reset_only=True)
    if knobs.autotuning.print:
        print(f"{tuner.base_fn.__name__} for {key}: chose {best} in {tuner.bench_time:.2f} s")
    return best


def time_one(
    tuner: Autotuner, config: Config, args: Sequence[object], kwargs: dict[str, Any]
) -> list[float]:
    launch = _Launch(tuner, args, kwargs)
    key = tuner._classify(launch.name_arguments(config))[1]
    try:
        return _list_timings(launch.search([config], key))[config]
    except (OutOfResources, PTXASError, TileStaticAssertionError):
        return [math.inf] * 3
