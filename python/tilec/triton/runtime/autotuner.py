"""`autotune` and `heuristics`. _search.py hands a choice to tilec's tuner."""

from __future__ import annotations

from ... import _native
from .errors import AutotunerError
from .errors import OutOfResources as OutOfResources
from .errors import PTXASError as PTXASError
from .jit import JITFunction, KernelInterface

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    Hook = Callable[..., object]

_OPTIONS = ("num_warps", "num_ctas", "num_stages", "maxnreg", "ir_override")


class Config:
    """Values for a kernel's constants, and launch options.

    `pre_hook` is called before each launch with this configuration, with the arguments by name.
    """

    def __init__(
        self,
        kwargs: dict[str, Any],
        num_warps: int = 4,
        num_stages: int = 3,
        num_ctas: int = 1,
        maxnreg: int | None = None,
        pre_hook: Hook | None = None,
        ir_override: str | None = None,
    ) -> None:
        self.kwargs, self.pre_hook = kwargs, pre_hook
        self.num_warps, self.num_stages, self.num_ctas = num_warps, num_stages, num_ctas
        self.maxnreg, self.ir_override = maxnreg, ir_override

    def all_kwargs(self) -> dict[str, Any]:
        keywords, options = self.kwargs.copy(), self.__dict__
        for name in _OPTIONS:
            if (value := options.get(name)) is not None:
                keywords[name] = value
        return keywords

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Config):
            return NotImplemented
        return other.pre_hook == self.pre_hook and other.all_kwargs() == self.all_kwargs()

    def __hash__(self) -> int:
        return hash(frozenset(self.all_kwargs().items()))

    def __str__(self) -> str:
        settings = {**self.kwargs, **{name: getattr(self, name) for name in _OPTIONS[:-1]}}
        return ", ".join(f"{name}: {value}" for name, value in settings.items())

    def __repr__(self) -> str:
        return f"<Config {self}>"


class Autotuner(KernelInterface):
    """Launches `fn` with the fastest configuration for the values of `key` and the dtypes.

    `cache` maps those to the winners, on the device of the first launch. `best_config` is that of
    the last launch.
    """

    def __init__(
        self,
        fn: Any,
        arg_names: Sequence[str],
        configs: list[Config],
        key: Sequence[str],
        reset_to_zero: Iterable[str] | None = None,
        restore_value: Iterable[str] | None = None,
        pre_hook: Hook | None = None,
        post_hook: Hook | None = None,
        prune_configs_by: dict[str, Any] | None = None,
        warmup: float | None = None,
        rep: float | None = None,
        use_cuda_graph: bool = False,
        do_bench: Callable[..., Any] | None = None,
        cache_results: bool = False,
    ) -> None:
        self.fn, self.arg_names, self.keys = fn, arg_names, key
        self.configs = configs or [Config({})]
        self.reset_to_zero, self.restore_value = (
            list(reset_to_zero or ()),
            list(restore_value or ()),
        )
        self.user_defined_pre_hook, self.user_defined_post_hook = bool(pre_hook), bool(post_hook)
        self.pre_hook: Hook = pre_hook or self._prepare_tensors
        self.post_hook: Hook = post_hook or self._restore_tensors
        pruning = prune_configs_by or {}
        self.early_config_prune = pruning.get("early_config_prune")
        self.perf_model, self.configs_top_k = pruning.get("perf_model"), pruning.get("top_k", 1.0)
        self.num_warmups, self.num_reps, self.use_cuda_graph = warmup, rep, use_cuda_graph
        self._do_bench, self.cache_results = do_bench, cache_results
        self.base_fn = fn
        while hasattr(self.base_fn, "fn"):
            if isinstance(self.base_fn, JITFunction):
                self.base_fn._tuned_names.update(self.configs[0].kwargs.keys() & arg_names)
            self.base_fn = self.base_fn.fn
        self.cache: dict[tuple[object, ...], Config] = {}
        self.nargs: dict[str, Any] = {}
        self.restore_copies: dict[str, Any] = {}
        self._first_place: object = None
        self._other_caches: dict[object, dict[tuple[object, ...], Config]] = {}

    def _prepare_tensors(self, named: dict[str, Any], reset_only: bool = False) -> None:
        for name in self.reset_to_zero:
            if named[name] is not None:
                _fill(named[name], 0)
        if not reset_only:
            kept = [name for name in self.restore_value if named[name] is not None]
            self.restore_copies = {name: _copy(named[name]) for name in kept}

    def _restore_tensors(self, named: dict[str, Any], exception: object = None) -> None:
        while self.restore_copies:
            name, copy = self.restore_copies.popitem()
            _fill(named[name], copy)

    def _classify(self, named: dict[str, Any]) -> tuple[dict[Any, Config], tuple[object, ...]]:
        """The cache of the launch's device, and its key there."""
        key, place = _native.classify_for_tuning(named, self.keys)
        if place == self._first_place:
            return self.cache, key
        if self._first_place is None:
            self._first_place = place
            return self.cache, key
        return self._other_caches.setdefault(place, {}), key

    def _choose(self, key: object, args: Sequence[object], kwargs: dict[str, Any]) -> Config:
        from ._search import choose

        self.nargs = _native.name_arguments(self.arg_names, args, {})
        try:
            if kwargs.get("warmup") is True:
                return self.prune_configs(kwargs)[0]
            return choose(self, key, args, kwargs)
        finally:
            self.nargs = {}

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named, config = _native.name_arguments(self.arg_names, args, kwargs), self.configs[0]
        if len(self.configs) > 1:
            cache, key = self._classify(named)
            if (winner := cache.get(key)) is None:
                winner = self._choose(key, args, kwargs)
                if kwargs.get("warmup") is not True:
                    cache[key] = winner
            config = winner
        self.best_config = config
        settings = config.all_kwargs()
        if config.pre_hook:
            config.pre_hook(named | settings)
        return self.fn.run(*args, **kwargs, **settings)

    def prune_configs(self, kwargs: dict[str, Any]) -> list[Config]:
        """Those that are worth timing for `self.nargs` and `kwargs`."""
        configs, named = self.configs, self.nargs
        if self.early_config_prune:
            configs = list(self.early_config_prune(configs, named, **kwargs) or ())
            if not configs:
                raise AutotunerError("early_config_prune has left no configuration")
        if (model := self.perf_model) is None:
            return configs
        count = self.configs_top_k
        if isinstance(count, float) and count <= 1:
            count = max(int(count * len(self.configs)), 1)
        if not isinstance(count, int):
            raise TypeError(f"top_k is an int, or a share of at most 1.0, not {count!r}")
        if len(configs) <= count:
            return configs
        return sorted(configs, key=lambda c: model(**named, **kwargs, **c.all_kwargs()))[:count]

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Compiles each configuration."""
        self.nargs = _native.name_arguments(self.arg_names, args, {})
        try:
            configs = self.prune_configs(kwargs)
        finally:
            self.nargs = {}
        return [self.fn.warmup(*args, **kwargs, **config.all_kwargs()) for config in configs]

    def _bench(self, *args: Any, config: Config, **kwargs: Any) -> list[float]:
        """For a subclass with a search of its own: milliseconds, and their two bounds."""
        from ._search import time_one

        return time_one(self, config, args, kwargs)

    def check_disk_cache(self, key: object, configs: object, bench: Callable[[], object]) -> bool:
        """For such a subclass too. `_bench` finds each stored time by itself."""
        bench()
        return False

    @property
    def do_bench(self) -> Callable[..., Any]:
        from ...testing import do_bench

        return self._do_bench or do_bench


def _copy(tensor: Any) -> Any:
    return tensor.clone() if hasattr(tensor, "clone") else tensor.copy()


def _fill(tensor: Any, value: Any) -> None:
    """As a kernel would: autograd does not see it."""
    if hasattr(tensor, "data_ptr"):
        tensor, value = tensor.data, getattr(value, "data", value)
    tensor[...] = value


def autotune(
    configs: list[Config],
    key: Sequence[str],
    prune_configs_by: dict[str, Any] | None = None,
    reset_to_zero: Iterable[str] | None = None,
    restore_value: Iterable[str] | None = None,
    pre_hook: Hook | None = None,
    post_hook: Hook | None = None,
    warmup: float | None = None,
    rep: float | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool = False,
) -> Callable[[Any], Autotuner]:
    """Has a kernel use the fastest of `configs`, for each value of the arguments in `key`."""
    options: dict[str, Any] = dict(locals())
    return lambda fn: Autotuner(fn, fn.arg_names, **options)


class Heuristics(KernelInterface):
    """Launches `fn` with more arguments, each computed from those before it by name."""

    def __init__(
        self, fn: Any, arg_names: Sequence[str], values: dict[str, Callable[[Any], object]]
    ) -> None:
        self.fn, self.arg_names, self.values = fn, arg_names, values

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named = _native.name_arguments(self.arg_names, args, kwargs)
        for name, compute in self.values.items():
            named[name] = kwargs[name] = compute(named)
        return self.fn.run(*args, **kwargs)


def heuristics(values: dict[str, Callable[[Any], object]]) -> Callable[[Any], Heuristics]:
    """Sets each of these arguments to what its function makes of the others."""
    return lambda fn: Heuristics(fn, fn.arg_names, values)
