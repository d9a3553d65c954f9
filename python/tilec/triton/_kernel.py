"""A Triton function with its launch options fixed, which the rest of tilec takes as a kernel."""

from __future__ import annotations

from .. import _kernel, _native
from . import knobs
from .language._types import pointer_type, translate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .compiler.compiler import CompiledKernel
    from .language._types import dtype
    from .runtime.jit import JITFunction, KernelParam

# The options that change the code.
OPTIONS = ("num_warps", "num_ctas", "debug", "enable_fp_fusion", "launch_pdl")

# The rest of Triton's options. They steer choices that tilec makes by itself.
IGNORED_OPTIONS = (
    "allow_flush_denorm",
    "arch",
    "enable_reflect_ftz",
    "extern_libs",
    "instrumentation_mode",
    "ir_override",
    "kpack",
    "launch_cooperative_grid",
    "matrix_instr_nonkdim",
    "max_num_imprecise_acc_default",
    "maxnreg",
    "num_stages",
    "ptx_options",
    "ptx_version",
    "sanitize_overflow",
    "schedule_hint",
    "waves_per_eu",
)


class Reading:
    """How bindings/TritonArguments.cpp reads one argument. `given` is its declared type."""

    def __init__(
        self,
        name: str,
        is_constant: bool = False,
        given: dtype | None = None,
        specializes_one: bool = False,
        specializes_alignment: bool = False,
    ) -> None:
        self.name = name
        self.is_constant = is_constant
        self.scalar_dtype = self.pointee = None
        if isinstance(given, pointer_type):
            self.pointee = translate(given.element_ty.name)
        elif given is not None:
            self.scalar_dtype = translate(given.name)
        self.specializes_one = specializes_one and given is None
        self.specializes_alignment = specializes_alignment

    @staticmethod
    def of(parameter: KernelParam) -> Reading:
        specializes = not parameter.do_not_specialize
        aligns = specializes and not parameter.do_not_specialize_on_alignment
        return Reading(parameter.name, parameter.is_constexpr, parameter._type, specializes, aligns)


class Kernel(_kernel.kernel):
    def __new__(cls, *args: Any) -> Any:
        return _native.Dispatcher.__new__(cls)

    def __init__(
        self, jit: JITFunction, hints: dict[str, Any], readings: Sequence[Reading] | None = None
    ) -> None:
        for name in hints.keys() - {*OPTIONS, *IGNORED_OPTIONS}:
            raise TypeError(f"{name!r} is not a launch option")
        for name, most in (("num_warps", 32), ("num_ctas", 16)):
            if (count := hints.get(name)) is not None and not (
                0 < count <= most and count & -count == count
            ):
                raise ValueError(f"{name} must be a power of 2 up to {most}, not {count}")
        self._readings = readings or [Reading.of(parameter) for parameter in jit.params]
        _native.Dispatcher.__init__(self, jit.fn.__code__.co_name, self._readings, is_triton=True)
        self._jit = jit
        self._pyfunc, self._tuned_names = jit.fn, jit._tuned_names
        self._hints = {name: hints[name] for name in OPTIONS if hints.get(name) is not None}
        self._wrappers: dict[tuple[str, str], CompiledKernel] = {}
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(jit, name))

    def replace_hints(self, **hints: Any) -> Kernel:
        return Kernel(self._jit, {**self._hints, **hints}, self._readings)

    def _resolve_hint(self, name: str, target: str) -> Any:
        # Configurations that differ only in these then have the same code, and one is timed.
        if name in ("num_warps", "num_ctas", "launch_pdl") and not target.startswith(
            ("sm_", "gfx")
        ):
            return None
        defaults = {"debug": self._jit.debug, "enable_fp_fusion": knobs.language.default_fp_fusion}
        value: Any = self._hints.get(name, defaults.get(name))
        return None if value is None else int(value)

    def _compile(
        self, signature: str | Sequence[object], *args: Any, **kwargs: Any
    ) -> _native.CompiledKernel:
        """Example arguments may leave out those that have defaults."""
        if isinstance(signature, tuple | list):
            rest = self._jit.params[len(signature) :]
            signature = [*signature, *(each.default for each in rest if each.has_default)]
        return super()._compile(signature, *args, **kwargs)

    def _wrap(self, code: _native.CompiledKernel) -> CompiledKernel:
        """What a launch that runs `code` returns."""
        from .compiler.compiler import CompiledKernel

        return self._wrappers.setdefault((code.key, code.signature), CompiledKernel(self, code))

    def _warm_up(self, grid: object, args: tuple[object, ...], warmup: Any) -> Any:
        """In place of a launch. The autotuner passes a function as `warmup`, to learn of that."""
        from ._devices import get_current_target
        from .runtime.jit import MockTensor

        if callable(warmup):
            return warmup(self, grid, args)
        is_mocked = any(isinstance(each, MockTensor) for each in args)
        return self._wrap(self._compile(args, get_current_target() if is_mocked else None))

    def __reduce__(self) -> Any:
        return Kernel, (self._jit, self._hints, self._readings)
