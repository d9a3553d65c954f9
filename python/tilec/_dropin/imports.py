"""Hooks into Python's import system."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from importlib.metadata import Distribution, DistributionFinder
    from types import ModuleType
    from typing import Any

    from .packages import Package


class _Alias:
    """A loader that gives a module a second name, so that it is loaded only under its first."""

    def __init__(self, target: str, prepare: str | None) -> None:
        self._target = target
        self._prepare = prepare

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        module = import_module(self._target)
        # Only a package can have submodules, which here may be names for other modules.
        vars(module).setdefault("__path__", [])
        # An import returns whatever is here in the end.
        sys.modules[placeholder.__name__] = module
        if self._prepare:
            import_module(self._prepare).prepare()


class _Redirector:
    """The first of the finders, so that it wins over a package that is installed."""

    def __init__(self, packages: Sequence[Package]) -> None:
        self._packages = packages
        self._targets = {name: to for each in packages for name, to in each.modules.items()}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        known = name
        while known and known not in self._targets:
            known = known.rpartition(".")[0]
        if not known:
            return None
        original = self._targets[known] + name.removeprefix(known)
        if (found := find_spec(original)) is None:
            return None
        prepare = next((each.prepare for each in self._packages if each.name == name), None)
        loader: Any = _Alias(original, prepare)
        spec = ModuleSpec(name, loader, origin=found.origin)
        spec.submodule_search_locations = found.submodule_search_locations
        return spec

    def find_distributions(self, context: DistributionFinder.Context) -> Iterable[Distribution]:
        from .metadata import find_distributions

        return find_distributions(self._packages, context)


class _Namespaces:
    """The last of the finders. It makes up `cuda` if no other package shares that namespace."""

    def __init__(self, packages: Sequence[Package]) -> None:
        self._names = {each.name.rpartition(".")[0] for each in packages}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, None, is_package=True) if name in self._names else None


def redirect(packages: Sequence[Package]) -> None:
    if any(isinstance(finder, _Redirector) for finder in sys.meta_path):
        return
    imported = [package for package in packages if package.name in sys.modules]
    for package in imported:
        if not package.is_replaceable:
            raise RuntimeError(
                f"{package.name} has been imported already; call tilec.install() before that, "
                "or run the program with `python -m tilec`"
            )
    sys.meta_path.insert(0, _Redirector(packages))
    sys.meta_path.append(_Namespaces(packages))
    for package in imported:
        import_module(str(package.prepare)).take_over()


class _Watcher:
    def __init__(self, name: str, action: Callable[[], object]) -> None:
        self._name = name
        self._action = action

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name and self in sys.meta_path:
                    sys.meta_path.remove(self)
                    self._action()

            vars(spec.loader)["exec_module"] = execute_and_act
        return spec


def after_import(name: str, action: Callable[[], object]) -> None:
    """Calls `action` as soon as the module has been imported, which may be never."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _Watcher(name, action))
