"""Triton's current device and stream. A launch itself runs where its tensors are."""

from __future__ import annotations

import _thread
import sys

from .. import _native
from .._errors import TileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Compile(_thread._local):
    # Set while a kernel's compile has Python run a function.
    target: str | None = None


compiling = _Compile()


def find_started_torch() -> Any:
    """PyTorch, if it has begun to use a GPU."""
    torch = sys.modules.get("torch")
    return torch if getattr(getattr(torch, "cuda", None), "_initialized", False) else None


def find_stream(ordinal: int) -> object:
    """The stream for a launch on that GPU, or with -1 for one that has no tensors."""
    torch = find_started_torch()
    if ordinal < 0:
        return torch and torch.cuda.current_stream()
    return torch._C._cuda_getCurrentRawStream(ordinal) if torch else 0


def get_ordinal() -> int:
    return int(torch.cuda.current_device()) if (torch := find_started_torch()) else 0


def get_stand_in() -> Any:
    """The model of GPU that `tilec.install` has put on the host, or None."""
    return getattr(sys.modules.get("tilec._dropin.gpu"), "current", None)


_gpus: dict[int, str | None] = {}


def find_gpu() -> str | None:
    """The target of the current GPU, if there is a real one and no simulation."""
    if get_stand_in() or _native.get_host_target() != "cpu":
        return None
    if (ordinal := get_ordinal()) not in _gpus:
        _gpus[ordinal] = _open(True, ordinal) or _open(False, ordinal)
    return _gpus[ordinal]


def _open(is_cuda: bool, ordinal: int) -> str | None:
    try:
        return _native.get_gpu_target(is_cuda, ordinal)
    except TileError:
        return None


def get_current_target() -> str:
    return compiling.target or find_gpu() or _native.get_host_target()
