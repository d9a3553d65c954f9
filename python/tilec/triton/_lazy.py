"""Names that are loaded or made at first use."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class lazy_attribute:
    """As `functools.cached_property`, which is slow to import."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def _import(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


def make_getattr(
    module: str, sources: dict[str, str], otherwise: Callable[[str], object] | None = None
) -> Callable[[str], Any]:
    """A module's `__getattr__`. It finds submodules, and the names that `sources` lists for each.

    `otherwise` gives any other name, or None.
    """

    def find(name: str) -> object:
        for source, names in sources.items():
            if name in names.split():
                return getattr(_import(module + source), name)
        if otherwise and (found := otherwise(name)) is not None:
            return found
        try:
            return _import(f"{module}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{module}.{name}":
                raise
        return None

    def get(name: str) -> Any:
        found = find(name) if name.isidentifier() and not name.startswith("__") else None
        if found is None:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        setattr(sys.modules[module], name, found)
        return found

    return get
