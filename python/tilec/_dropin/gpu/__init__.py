"""A stand-in for a GPU: PyTorch's "cuda" tensors are on the host, and kernels run there."""

from __future__ import annotations

import os
import sys

from ... import _native
from ..imports import after_import


class NeedsGPU(RuntimeError):
    """The program asks for something that only a real GPU can do."""


class Model:
    """The GPU that the program is told of. `target` is `cpu` or a GPU's name."""

    def __init__(self, target: str, capability: str | None = None) -> None:
        self.target = target = target.lower()
        self.is_amd = target.startswith("gfx")
        if target != "cpu" and not target.startswith(("sm", "gfx")):
            raise ValueError(f"the device must be cpu or a GPU such as sm_90, not {target!r}")
        _native.check_target(target)
        if target == "cpu":
            self.capability = (9, 0)
        elif self.is_amd:
            # The last digit is the stepping, and features may follow a colon.
            digits = target.partition(":")[0][3:-1]
            self.capability = divmod(int(digits), 10)
        else:
            self.capability = divmod(int(target.strip("sm_af")), 10)
        if capability:
            major, _, minor = capability.partition(".")
            if not (major.isdecimal() and minor.isdecimal()):
                raise ValueError(f"a capability is written as in '9.0', not {capability!r}")
            self.capability = (int(major), int(minor))


current: Model | None = None


def is_called_by_program() -> bool:
    """Whether the caller's caller is to see a GPU. PyTorch and tilec must see the host."""
    module: str = sys._getframe(2).f_globals.get("__name__") or ""
    return module.partition(".")[0] not in ("torch", "tilec")


def _patch_torch() -> None:
    from . import autocast, operators, runtime, tensors

    for part in (runtime, autocast, operators, tensors):
        part.patch()


def stand_in(model: Model) -> None:
    global current
    previous, current = current, model
    if model.target != "cpu" or (previous and previous.target != "cpu"):
        simulation = None if model.target == "cpu" else _native.Simulation(model.target, 0, None)
        os.environ["TILEC_SIMULATE"] = model.target if simulation else "off"
        # The variable is read only once, by the first launch.
        _native.exchange_simulation(simulation)
    if previous is None:
        after_import("torch", _patch_torch)
