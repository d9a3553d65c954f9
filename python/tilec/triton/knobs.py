"""Triton's settings. docs/triton.md lists those that have an effect; any other can be set too."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

propagate_env = True


class _Knob:
    """A setting that follows an environment variable until it is assigned."""

    def __init__(self, key: str, default: object = None) -> None:
        self.key, self._default = key, default

    def __get__(self, group: object, owner: object = None) -> Any:
        text = os.environ.get(self.key)
        if text is None or not isinstance(self._default, bool):
            return self._default if text is None else text
        return text.lower() in ("1", "true", "on", "yes", "y")


class _Scope:
    def __init__(self, group: base_knobs) -> None:
        self._values = vars(group)

    def __enter__(self) -> None:
        self._saved = dict(self._values)

    def __exit__(self, *exception: object) -> None:
        for name in self._values.keys() - self._saved:
            del self._values[name]
        self._values.update(self._saved)


class base_knobs:
    def __init__(self) -> None:
        self.reset()

    @property
    def knob_descriptors(self) -> dict[str, _Knob]:
        return {name: knob for name, knob in vars(type(self)).items() if isinstance(knob, _Knob)}

    def reset(self) -> Self:
        vars(self).clear()
        return self

    def copy(self) -> Self:
        twin = type(self)()
        vars(twin).update(vars(self))
        return twin

    def scope(self) -> _Scope:
        """A context manager that undoes what is assigned inside it."""
        return _Scope(self)


class _Hooks:
    """Of a launch or a load. It is false, since tilec calls none."""

    def add(self, hook: object) -> None:
        raise NotImplementedError("tilec calls no hooks around a launch or a load")

    def __bool__(self) -> bool:
        return False


class runtime_knobs(base_knobs):
    interpret = False
    _debug = _Knob("TRITON_DEBUG", False)
    override_arch = jit_cache_hook = jit_post_compile_hook = None
    launch_enter_hook = launch_exit_hook = kernel_load_start_hook = kernel_load_end_hook = _Hooks()

    def reset(self) -> Self:
        # Each launch watches it in the instance's dict.
        super().reset().debug = self._debug
        return self

    debug: bool


class autotuning_knobs(base_knobs):
    cache = True
    print = _Knob("TRITON_PRINT_AUTOTUNING", False)


class language_knobs(base_knobs):
    fp32_default = _Knob("TRITON_F32_DEFAULT")
    default_fp_fusion = _Knob("TRITON_DEFAULT_FP_FUSION", True)


class cache_knobs(base_knobs):
    """tilec's cache has its own settings. Libraries keep their files in `dir`."""

    dir = _Knob("TRITON_CACHE_DIR", os.path.expanduser("~/.triton/cache"))
    manager_class = remote_manager_class = None


class compilation_knobs(base_knobs):
    always_compile = disable_line_info = front_end_debugging = False
    instrumentation_mode = ""
    listener = None


runtime = runtime_knobs()
autotuning = autotuning_knobs()
language = language_knobs()
cache = cache_knobs()
compilation = compilation_knobs()
build, nvidia, amd = base_knobs(), base_knobs(), base_knobs()


def refresh_knobs() -> None:
    runtime.debug = runtime._debug
