"""Targets, as Triton names them."""

from __future__ import annotations

import sys

from ..runtime.cache import triton_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import SimpleNamespace
    from typing import Any
else:
    SimpleNamespace = type(sys.implementation)


class GPUTarget:
    """`("cuda", 90, 32)`, `("hip", "gfx942", 64)` or `("cpu", "cpu", 1)`."""

    def __init__(self, backend: str, arch: Any, warp_size: int) -> None:
        self.backend, self.arch, self.warp_size = backend, arch, warp_size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GPUTarget) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.backend, self.arch))

    def __repr__(self) -> str:
        return (
            f"GPUTarget(backend={self.backend!r}, arch={self.arch!r}, warp_size={self.warp_size})"
        )

    @staticmethod
    def from_name(name: str) -> GPUTarget:
        if name.startswith("sm_"):
            return GPUTarget("cuda", int(name[3:].rstrip("af")), 32)
        if name.startswith("gfx"):
            return GPUTarget("hip", name, 64 if name.startswith("gfx9") else 32)
        return GPUTarget("cpu", name, 1)

    @property
    def name(self) -> str:
        """As tilec calls it."""
        names = {"cuda": f"sm_{self.arch}", "hip": str(self.arch).partition(":")[0], "cpu": "cpu"}
        if self.backend not in names:
            raise ValueError(f"the back ends are cuda, hip and cpu, not {self.backend!r}")
        return names[self.backend]


class BaseBackend:
    def __init__(self, target: GPUTarget) -> None:
        self.target = target

    def hash(self) -> str:
        return f"{triton_key()} {self.target.name}"

    def parse_options(self, options: dict[str, Any]) -> SimpleNamespace:
        defaults = {"num_warps": 4, "num_ctas": 1, "num_stages": 3, "debug": False}
        return SimpleNamespace(**{**defaults, "enable_fp_fusion": True, **options})
