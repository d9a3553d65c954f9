"""What it takes for `tilec.triton` to be `triton`, beside the name."""

from __future__ import annotations

import sys
from importlib import import_module

from .imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KERNEL_OPERATOR = "torch._higher_order_ops.triton_kernel_wrap"


def _keep_compiles_in_process() -> None:
    """Inductor's workers send kernels back with no source, which a launch may need."""
    compiler = sys.modules["torch._inductor.async_compile"].AsyncCompile
    compiler.use_process_pool = classmethod(lambda cls: False)


def _answer_for_triton_ir() -> None:
    def identify(*args: Any) -> Any:
        return import_module("tilec.triton._torch").identify_mutated_tensors(*args)

    vars(sys.modules[_KERNEL_OPERATOR]).update(identify_mutated_tensors=identify)


def prepare() -> None:
    after_import(_KERNEL_OPERATOR, _answer_for_triton_ir)
    after_import("torch._inductor.async_compile", _keep_compiles_in_process)


def _is_tritons(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] == "triton"


def _find(module: str, name: str | None = None) -> object:
    try:
        found = import_module(module)
    except ImportError:
        return None
    return getattr(found, name, None) if name else found


def _remake(kernel: Any) -> Any:
    """A kernel of the installed Triton's, with its decorators, as tilec's."""
    triton, kind = import_module("triton"), type(kernel).__name__
    if not _is_tritons(type(kernel).__module__):
        return kernel
    if kind == "JITFunction":
        names = ("do_not_specialize", "do_not_specialize_on_alignment", "debug")
        return triton.jit(kernel.fn, **{name: getattr(kernel, name) for name in names})
    if kind == "Heuristics":
        return triton.heuristics(kernel.values)(_remake(kernel.fn))
    pruning = {"early_config_prune": kernel.early_config_prune, "perf_model": kernel.perf_model}
    return triton.autotune(
        kernel.configs,
        kernel.keys,
        {**pruning, "top_k": kernel.configs_top_k},
        kernel.reset_to_zero,
        kernel.restore_value,
        kernel.pre_hook if kernel.user_defined_pre_hook else None,
        kernel.post_hook if kernel.user_defined_post_hook else None,
    )(_remake(kernel.fn))


def _find_twin(value: Any) -> object:
    """What tilec has for a module, a class, a function or a kernel of the installed Triton's."""
    cls = type(value)
    if cls is type(sys):
        return _find(value.__name__) if _is_tritons(value.__name__) else None
    if issubclass(cls, type | type(_find)):
        return _find(value.__module__, value.__name__) if _is_tritons(value.__module__) else None
    if not _is_tritons(cls.__module__):
        return None
    if cls.__name__ == "DriverConfig":
        return _find("triton.runtime.driver")
    if _is_tritons(getattr(value, "__module__", None)) and hasattr(value, "__name__"):
        return _find(value.__module__, value.__name__)
    return _remake(value) if cls.__name__ in ("JITFunction", "Autotuner", "Heuristics") else None


def take_over() -> None:
    """Replaces an installed Triton that has been imported, as PyTorch does by itself.

    The globals of each module that are Triton's become tilec's.
    """
    original = sys.modules["triton"]
    for name in [name for name in sys.modules if _is_tritons(name)]:
        del sys.modules[name]
    replacement = import_module("triton")
    # Inductor has one, and tells its instances from dicts by their base.
    for subclass in original.Config.__subclasses__() if hasattr(original, "Config") else ():
        subclass.__bases__ = tuple(
            replacement.Config if base is original.Config else base for base in subclass.__bases__
        )
    # Each keeps its original alive, so that the address is not reused.
    twins: dict[int, tuple[object, object]] = {}
    for module in [each for each in sys.modules.values() if isinstance(each, type(sys))]:
        for name, value in list(vars(module).items()):
            if id(value) not in twins and (twin := _find_twin(value)) is not None:
                twins[id(value)] = value, twin
            if id(value) in twins:
                vars(module)[name] = twins[id(value)][1]
    for name in ("has_triton", "triton_backend", "triton_hash_with_backend"):
        if answer := getattr(sys.modules.get("torch.utils._triton"), name, None):
            answer.cache_clear()
