"""The names by which graphs refer to kernels.

PyTorch stores graphs on disk and runs them in later processes, at times without tracing them
again. So a name must there stand for the same kernel as it is now written, or for nothing.
"""

from __future__ import annotations

import uuid
import weakref
from typing import Any

from .._interop import find_class

_kernels: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_unique_names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_numbered_names: dict[Any, str] = {}
_kept: set[Any] = set()


def _spell(kernel: Any) -> str:
    return f"{kernel.__module__}.{kernel.__qualname__}"


def name(kernel: Any) -> str:
    """The global that holds `kernel`, or else a name that no other process will have."""
    if find_class(_spell(kernel)) is kernel:
        return _spell(kernel)
    unique = _unique_names.get(kernel)
    if unique is None:
        unique = f"{_spell(kernel)}#{uuid.uuid4().hex}"
        _kernels[unique] = kernel
        _unique_names[kernel] = unique
    return unique


def number(kernel: Any) -> str:
    """A name for this very object, in a graph that every process traces anew.

    A rerun of the program gives the same names, so Inductor's cache has the graph.
    """
    if kernel not in _numbered_names:
        _numbered_names[kernel] = f"{_spell(kernel)}#{len(_numbered_names)}"
        _kernels[_numbered_names[kernel]] = kernel
    return _numbered_names[kernel]


def find(name: str) -> Any:
    kernel = _kernels.get(name) if "#" in name else find_class(name)
    if kernel is None:
        raise LookupError(
            f"the graph launches the kernel {name}, which this process does not have. A stored "
            "graph finds only a kernel that is a global of an imported module"
        )
    return kernel


def keep(name: str) -> None:
    """Lets a graph outlive every other reference to its kernel."""
    if "#" in name:
        _kept.add(find(name))
