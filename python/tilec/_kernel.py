"""Defining and compiling kernels."""

from __future__ import annotations

import os
import sys

from . import _native, _source
from ._annotations import Parameter, read_parameters

__all__ = ["ByTarget", "cdiv", "compile", "compiler_timeout", "function", "kernel"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FunctionType
    from typing import Any, TypeAlias

    Hint: TypeAlias = "int | ByTarget | None"
else:
    FunctionType = type(read_parameters)

_HINT_VALUES: dict[str, Sequence[int]] = {
    "num_ctas": (1, 2, 4, 8, 16),
    "occupancy": range(1, 33),
    "opt_level": range(4),
    "num_worker_warps": (1, 2, 4, 8, 16, 32),
    "warp_roles": (False, True),
}


class ByTarget:
    """A hint that depends on the GPU: `ByTarget(sm_90=2, gfx942=1, default=4)`."""

    __class_getitem__: Any = classmethod(type(list[int]))

    def __init__(self, *, default: int | None = None, **value_by_target: int | None) -> None:
        for target in value_by_target:
            if not (target.startswith("gfx") or (target[:3] == "sm_" and target[3:].isdigit())):
                raise ValueError(f"{target!r} is not a GPU target, such as sm_90 or gfx942")
        self._values = {**value_by_target, "default": default}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByTarget) and self._values == other._values

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"ByTarget({', '.join(f'{key}={value}' for key, value in self._values.items())})"


def _check_hint(name: str, hint: Hint) -> None:
    if name not in _HINT_VALUES:
        raise TypeError(f"{name!r} is not a hint; there are {', '.join(_HINT_VALUES)}")
    allowed = _HINT_VALUES[name]
    for value in hint._values.values() if isinstance(hint, ByTarget) else [hint]:
        if value is not None and not (isinstance(value, int) and value in allowed):
            choices = f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else allowed
            raise ValueError(f"{name} must be one of {choices}, not {value!r}")


class kernel(_native.Dispatcher):
    """Makes a function a kernel, for `launch` and `compile`: `@kernel` or `@kernel(hints)`.

    The hints are cuTile's: `num_ctas`, `occupancy`, `opt_level` and `num_worker_warps`; and
    `warp_roles`. Each is an int, a `ByTarget`, or None to leave the choice to the compiler.
    """

    def __new__(cls, function: Callable[..., None] | None = None, /, **hints: Hint) -> Any:
        for name, hint in hints.items():
            _check_hint(name, hint)
        if function is None:
            return lambda function: cls(function, **hints)
        return super().__new__(cls)

    def __init__(self, function: Callable[..., None] | None = None, /, **hints: Hint) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"@ct.kernel takes a Python function, not {type(function).__name__!r}")
        self._set_up(function, read_parameters(function), hints)

    @classmethod
    def _make(cls, function: Any, parameters: list[Parameter], hints: dict[str, Hint]) -> kernel:
        """From annotations that have been read already."""
        made: kernel = cls.__new__(cls, function, **hints)
        made._set_up(function, parameters, hints)
        return made

    def _set_up(self, function: Any, parameters: list[Parameter], hints: dict[str, Hint]) -> None:
        super().__init__(function.__code__.co_name, parameters)
        self._pyfunc: FunctionType = function
        self._parameters = parameters
        self._hints = hints
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(function, name))
        _source.remember_file(function.__code__.co_filename)

    def replace_hints(self, **hints: Hint) -> kernel:
        """A new kernel of the same function, with these hints changed and the rest kept."""
        return kernel._make(self._pyfunc, self._parameters, {**self._hints, **hints})

    def _resolve_hint(self, name: str, target: str) -> int | None:
        hint = self._hints.get(name)
        if isinstance(hint, ByTarget):
            hint = hint._values.get(target, hint._values["default"])
        return None if hint is None else int(hint)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a kernel cannot be called; use ct.launch(stream, grid, kernel, args)")

    @property
    def _carrier(self) -> FunctionType:
        """What is pickled in the place of the function."""
        from ._pickling import make_carrier

        carrier: FunctionType = vars(self).setdefault("_made_carrier", make_carrier(self))
        return carrier

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pickling import reduce_kernel

        return reduce_kernel(self)

    def __copy__(self) -> kernel:
        """Like a function, a kernel is its own copy."""
        return self

    def __deepcopy__(self, memo: object) -> kernel:
        return self

    def __repr__(self) -> str:
        return f"<kernel {self._pyfunc.__qualname__}>"


def function(func: Any = None, /, *, host: bool = False, tile: bool = True) -> Any:
    """Marks a helper that kernels call. It changes nothing, since helpers need no decorator."""
    return func or function


def compile(
    kernel: kernel, signature: str | Sequence[object], target: str | None = None
) -> _native.CompiledKernel:
    """Compiles `kernel`, or finds it in the cache. No device is needed for a named `target`.

    `signature` is text such as `"float32[::1]@16, 128"`, or example arguments. The default
    target is where a launch on those arguments, or on host arrays, would run.
    """
    kernel = getattr(kernel, "_plain_kernel", kernel)  # Of a Triton function.
    if not isinstance(kernel, _native.Dispatcher):
        raise TypeError(
            "compile takes a function decorated with @ct.kernel or @triton.jit alone, "
            f"not {type(kernel).__name__!r}"
        )
    if not isinstance(target, str | None):
        raise TypeError(f"the target must be a name such as 'sm_90', not {target!r}")
    return kernel._compile(signature, target)


class compiler_timeout:
    """In a `with`, limits each run of the assembler, in any thread, to `timeout_sec` seconds."""

    def __init__(self, timeout_sec: float) -> None:
        if not timeout_sec > 0:
            raise ValueError(f"the timeout must be positive, not {timeout_sec!r}")
        self._seconds = timeout_sec
        self._outer: list[float] = []

    def __enter__(self) -> None:
        self._outer.append(_native.exchange_assembler_timeout(self._seconds))

    def __exit__(self, *exception: object) -> None:
        _native.exchange_assembler_timeout(self._outer.pop())


def cdiv(x: Any, y: Any, /) -> Any:
    """`x / y` rounded up, for integers, in host code and in kernels."""
    # A comparison would make torch.compile trace again, and a negation wraps an unsigned type.
    return x // y + (1 - (y - x % y) // y)


def _add_packaged_assemblers() -> None:
    """NVIDIA's wheels put ptxas in site-packages, which is not on PATH."""
    for folder in sys.path:
        if isinstance(folder, str) and folder.endswith("-packages"):
            for package in ("cu13", "cuda_nvcc"):
                _native.add_assembler_directory(os.fsencode(f"{folder}/nvidia/{package}/bin"))


_add_packaged_assemblers()
