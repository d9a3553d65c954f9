"""cuTile's private modules, as far as they hold more than NVIDIA's implementation."""

from __future__ import annotations

from importlib import import_module

import tilec

from ..packages import CUTILE_VERSION, PACKAGES

__version__ = CUTILE_VERSION


def prepare() -> None:
    """Makes tilec answer for its version and its private attributes as `cuda.tile` does."""
    tilec.__version__ = __version__
    find_own = vars(tilec)["__getattr__"]

    def find(name: str) -> object:
        if any(f"cuda.tile.{name}" in package.modules for package in PACKAGES):
            return import_module(f"cuda.tile.{name}")
        return find_own(name)

    vars(tilec)["__getattr__"] = find
