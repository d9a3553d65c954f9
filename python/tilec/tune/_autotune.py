"""Kernels that choose their constants and hints at the first launch."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from .. import _kernel, _native
from .._annotations import Parameter
from .._pickling import reduce_tuned
from ._engine import Launch, NothingRan, Plan, Search
from ._results import TuningResult

Config = dict[str, Any]


def _check_configs(name: str, parameters: list[Parameter], configs: list[Config]) -> set[str]:
    """Returns the names of the parameters that the configurations set."""
    by_name = {parameter.name: parameter for parameter in parameters}
    tuned = configs[0].keys() & by_name
    for config in configs:
        for key, value in config.items():
            if key in by_name and not by_name[key].is_constant:
                raise TypeError(f"parameter {key!r} of kernel {name!r} is not a ct.Constant")
            if key not in by_name and key not in _kernel._HINT_VALUES:
                raise TypeError(f"{key!r} is neither a parameter of kernel {name!r} nor a hint")
            if key not in by_name:
                _kernel._check_hint(key, value)
        if config.keys() & by_name != tuned:
            raise ValueError(f"{configs[0]} and {config} do not set the same parameters")
    return tuned


def _describe_config(config: Config) -> str:
    return ", ".join(f"{key}={config[key]!r}" for key in sorted(config)) or "default"


class TunedKernel(_native.TunedDispatcher):
    """What `autotune` makes of a kernel. `ct.launch` takes it, without the tuned arguments.

    `kernel` and `configs` are as given. `results` has an item for each class of arguments and
    model of device that this process has launched on.
    """

    def __init__(
        self,
        kernel: _kernel.kernel,
        configs: list[Config],
        key: Callable[..., object] | None,
        quiet: bool,
    ) -> None:
        if not isinstance(kernel, _kernel.kernel):
            raise TypeError(f"@ct.autotune goes above @ct.kernel, not on {type(kernel).__name__!r}")
        name = kernel._pyfunc.__code__.co_name
        parameters = kernel._parameters
        tuned = _check_configs(name, parameters, configs)
        passed = [parameter for parameter in parameters if parameter.name not in tuned]
        super().__init__(name, passed, key)
        self.kernel = kernel
        self.configs = tuple(configs)
        self.results: dict[str, TuningResult[Config]] = {}
        self._key = key
        self._quiet = quiet
        self._names = [parameter.name for parameter in parameters]
        self._reader = _native.Dispatcher(name, passed)
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, attribute, getattr(kernel, attribute))

    def _with_hints(self, config: Config) -> _kernel.kernel:
        hints = {key: value for key, value in config.items() if key not in self._names}
        return self.kernel.replace_hints(**hints) if hints else self.kernel

    def _apply(self, config: Config, args: Iterable[Any]) -> tuple[_kernel.kernel, list[Any]]:
        """The kernel with `config`'s hints, and all of its arguments."""
        rest = iter(args)
        return (
            self._with_hints(config),
            [config[name] if name in config else next(rest) for name in self._names],
        )

    def _list_candidates(
        self, signature: str | Sequence[object]
    ) -> Iterator[tuple[_kernel.kernel, str | Sequence[object]]]:
        """Each configuration's kernel, and `signature` with its constants put in."""
        if not isinstance(signature, str):
            self._reader._describe(signature)  # Refuses what a launch would.
            yield from (self._apply(config, signature) for config in self.configs)
            return
        name, parameters = self.kernel._pyfunc.__name__, self.kernel._parameters
        tuned = [parameter for parameter in parameters if parameter.name in self.configs[0]]
        given, wanted = _native.split_signature(signature), len(parameters) - len(tuned)
        if len(given) != wanted:
            raise TypeError(
                f"tuned kernel {name!r} takes {wanted} "
                f"argument{'s' * (wanted != 1)}, not {len(given)}"
            )
        for config in self.configs:
            texts = {
                p.name: _native.Dispatcher(name, [p])._describe([config[p.name]])[0] for p in tuned
            }
            yield self._with_hints(config), ", ".join(self._apply(texts, given)[1])

    def _classify(self, launch: Launch, args: Sequence[object]) -> str:
        if self._key is None:
            classes = (map(_native.get_extent_class, shape) for shape in launch.shapes)
            shapes = ("x".join(map(str, extents)) or "1" for extents in classes)
            return f"up to {', '.join(shapes)} for ({launch.signature})"
        value = self._key(*args)
        try:
            return f"key {json.dumps(value, default=operator.index)} for ({launch.signature})"
        except TypeError:
            raise TypeError(
                f"the key must be made of numbers, strings and tuples, not {value!r}"
            ) from None

    def _choose(
        self, stream: object, grid: Any, args: Sequence[object]
    ) -> tuple[Config, _native.CompiledKernel]:
        """Called by a launch whose class of arguments is new to this object."""
        launch = Launch(*self._reader._describe(args, stream))
        shapes = self._classify(launch, args)

        def make_plan(config: Config) -> Plan:
            kernel, complete = self._apply(config, args)
            return Plan(kernel, grid(config) if callable(grid) else grid, lambda: complete)

        try:
            result, winner = Search(
                configs=self.configs,
                describe=_describe_config,
                make_plan=make_plan,
                stream=stream,
                shapes=shapes,
                shares_arrays=True,
                quiet=self._quiet,
            ).run()
        except NothingRan as failure:
            # A mistake that no configuration has a part in is raised as a plain launch would.
            if len({(type(error), str(error)) for error in failure.errors}) == 1:
                raise failure.errors[0] from None
            raise
        self.results[f"{shapes} on {launch.device}"] = result
        return result.best.config, winner.job.compile()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.kernel(*args, **kwargs)

    @property
    def _carrier(self) -> object:
        return self.kernel._carrier

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_tuned(self)

    def __copy__(self) -> TunedKernel:
        return self

    def __deepcopy__(self, memo: object) -> TunedKernel:
        return self

    def __repr__(self) -> str:
        return f"<kernel {self.kernel._pyfunc.__qualname__}, tuned over {len(self.configs)}>"


def autotune(
    configs: Iterable[Mapping[str, Any]],
    *,
    key: Callable[..., object] | None = None,
    quiet: bool = False,
) -> Callable[[_kernel.kernel], TunedKernel]:
    """Has a kernel use the fastest of `configs`, for each class of arguments and each device.

    A configuration maps the names of constant parameters and of hints to values. A launch leaves
    those parameters out, and its grid may be a function of the configuration. `key` takes the
    launch's arguments and gives their class; by default extents are rounded up to powers of two.
    """
    if isinstance(configs, Mapping) or not isinstance(configs, Iterable):
        raise TypeError("autotune takes a list of configurations, such as [{'BLOCK': 64}, ...]")
    configs = list(configs)
    for config in configs:
        if not isinstance(config, Mapping):
            raise TypeError(f"a configuration is a dict, not {type(config).__name__!r}")
    if not configs:
        raise ValueError("there are no configurations")
    if key is not None and not callable(key):
        raise TypeError(f"key must be a function of the launch's arguments, not {key!r}")
    copies = [dict(config) for config in configs]
    return lambda kernel: TunedKernel(kernel, copies, key, quiet)
