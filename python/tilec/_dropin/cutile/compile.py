"""`cuda.tile._compile`."""

from __future__ import annotations

from .bytecode import BytecodeVersion
from .cext import get_compute_capability


def format_sm_arch(major: int, minor: int) -> str:
    return f"sm_{major}{minor}"


def get_sm_arch(device_id: int = 0) -> str:
    return format_sm_arch(*get_compute_capability(device_id))


def _get_max_supported_bytecode_version(temp_dir: str, allow_dev: bool = False) -> BytecodeVersion:
    return max(BytecodeVersion)
