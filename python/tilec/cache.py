"""The cache of compiled kernels, as this process uses it."""

from __future__ import annotations

import os

from . import _native

__all__ = ["configure", "stats"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def stats() -> dict[str, int]:
    """This process's `compiles` and `hits`, and the latter by tier, as `disk_hits` and so on.

    A launch of code that its kernel has already loaded does not ask the cache, and counts nowhere.
    """
    return _native.get_stats()


def configure(
    *,
    mode: str | None = None,
    directory: str | os.PathLike[str] | None = None,
    tmp_directory: str | os.PathLike[str] | None = None,
    max_size: int | str | None = None,
    max_files: int | None = None,
    policy: str | None = None,
    factor: float | None = None,
    memory_size: int | str | None = None,
    lock_timeout: float | None = None,
    layers: Sequence[str | os.PathLike[str]] | None = None,
    remote: str | None = None,
    remote_timeout: float | None = None,
    remote_read_only: bool | None = None,
) -> None:
    """Overrides TILEC_CACHE (`mode`), TILEC_CACHE_DIR, TILEC_CACHE_MAX_SIZE and so on.

    Each call replaces the one before, so a setting that is left out follows the environment
    again. `layers=[]` and `remote=""` mean none. The entries in memory are dropped. A value that
    cannot be understood raises ValueError, and changes nothing.
    """
    settings = {
        "mode": mode,
        "directory": None if directory is None else _make_absolute(directory),
        "tmp_directory": None if tmp_directory is None else _make_absolute(tmp_directory),
        "max_size": max_size,
        "max_files": max_files,
        "policy": policy,
        "factor": factor,
        "memory_size": memory_size,
        "lock_timeout": lock_timeout,
        "layers": None if layers is None else _join_paths(layers),
        "remote": remote,
        "remote_timeout": remote_timeout,
        "remote_read_only": remote_read_only,
    }
    _native.configure_cache(
        {name: os.fsencode(str(value)) for name, value in settings.items() if value is not None}
    )


def _make_absolute(path: str | os.PathLike[str]) -> str:
    """One that starts with `~` or a variable is expanded later, as in the environment."""
    text = os.fspath(path)
    return text if text[:1] in ("~", "$") else os.path.abspath(text)


def _join_paths(layers: Sequence[str | os.PathLike[str]]) -> str:
    if isinstance(layers, str):
        raise TypeError("layers is a list of paths, not a string")
    paths = [_make_absolute(layer) for layer in layers]
    for path in paths:
        if ":" in path:
            raise ValueError(f"a layer's path cannot hold a colon: {path!r}")
    return ":".join(paths)
