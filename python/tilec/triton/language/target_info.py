"""In a kernel, these tell what it is being compiled for; elsewhere, where a launch would run."""

from __future__ import annotations

from .._devices import get_current_target
from ..backends.compiler import GPUTarget
from ..runtime.jit import constexpr_function


@constexpr_function
def current_target() -> GPUTarget:
    return GPUTarget.from_name(get_current_target())


@constexpr_function
def is_cuda() -> bool:
    return get_current_target().startswith("sm_")


@constexpr_function
def cuda_capability_geq(major: int, minor: int = 0) -> bool:
    return bool(is_cuda() and current_target().arch >= 10 * major + minor)


@constexpr_function
def is_hip() -> bool:
    return get_current_target().startswith("gfx")


@constexpr_function
def is_hip_cdna3() -> bool:
    return get_current_target() == "gfx942"


@constexpr_function
def is_hip_cdna4() -> bool:
    return get_current_target() == "gfx950"
