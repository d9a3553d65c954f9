"""The cache of compiled kernels, as this process uses it."""

from __future__ import annotations

import os

from . import _native

__all__ = ["configure", "stats"]


def stats() -> dict[str, int]:
    """This process's `compiles` and `hits`, and the latter as `memory_hits` and `disk_hits`.

    A launch of code that its kernel has already loaded does not ask the cache, and counts nowhere.
    """
    return _native.get_stats()


def configure(*, mode: str | None = None, directory: str | os.PathLike[str] | None = None) -> None:
    """Overrides TILEC_CACHE (`off`, `memory` or `disk`) and TILEC_CACHE_DIR.

    Each call replaces the one before, so a setting that is left out follows the environment
    again. The entries in memory are dropped.
    """
    path = None if directory is None else os.fsencode(os.path.abspath(directory))
    _native.configure_cache(mode, path)
