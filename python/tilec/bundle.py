"""Writes the kernels that a run launches to a bundle, and launches the kernels of one."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from . import _kernel, _native, _parallel
from ._errors import TileArgumentError
from .compilation import ConstantConstraint, DataclassConstraint, TupleConstraint

__all__ = ["Bundle", "Recording", "Variant", "load", "record"]

Config = dict[str, Any]
AnyPath = str | os.PathLike[str]


@dataclass
class _Code:
    """What some launches ran. `shapes` has their extents, rounded up to powers of two."""

    name: str
    kernel: _kernel.kernel
    config: Config
    origin: _native.Origin
    shapes: set[tuple[int, ...]] = field(default_factory=set)

    def compile(self, target: str) -> _native.CompiledVariant:
        compiled = self.kernel._compile_again(self.origin, target)
        hints = {name: self.kernel._resolve_hint(name, target) for name in self.kernel._hints}
        return _native.CompiledVariant(
            compiled,
            self.name,
            list(self.config),
            ", ".join(f"{name}={hints[name]}" for name in sorted(hints.keys() & self.config)),
            sorted(self.shapes),
        )


class Recording:
    """The kernels for a bundle. In a `with`, it gathers those that any thread launches."""

    def __init__(self) -> None:
        self._codes: dict[tuple[object, ...], _Code] = {}

    def __enter__(self) -> Recording:
        with _lock:
            _active.append(self)
            _native.observe_launches(_observe)
        return self

    def __exit__(self, *exception: object) -> None:
        with _lock:
            _active.remove(self)
            _native.observe_launches(_observe if _active else None)

    def add(
        self, kernel: _kernel.kernel, signature: str | Sequence[object], target: str | None = None
    ) -> None:
        """Adds a variant that no launch need have used. The arguments are `ct.compile`'s."""
        kernel = getattr(kernel, "_plain_kernel", kernel)
        self._note(kernel, None, _kernel.compile(kernel, signature, target)._origin)

    def write(
        self, path: AnyPath, *, targets: Iterable[str] | None = None, header: AnyPath | None = None
    ) -> None:
        """Compiles each variant for `targets`, or else for where it ran, and writes the bundle.

        `header` gets typed C launchers. A file is replaced in one step, if its bytes change.
        """
        codes = list(self._codes.values())
        if not codes:
            raise ValueError("no kernel has been launched or added")
        if isinstance(targets, str) or (targets is not None and not (targets := list(targets))):
            raise ValueError(f"targets is a list such as ['cpu', 'sm_90'], not {targets!r}")
        if header is not None and Path(header).resolve() == Path(path).resolve():
            raise ValueError("the header would replace the bundle")
        _check_names(codes)
        variants = _compile_all(codes, targets)
        if header is not None:
            text = _native.write_header(os.fsencode(Path(path).stem), variants)
            _native.update_file(_encode(header), text)
        _native.update_file(_encode(path), _native.write_bundle(variants))

    def _note(self, launched: Any, config: Config | None, origin: _native.Origin) -> _Code:
        """`config` is the winner if `launched` is tuned."""
        name, kernel = launched.__name__, launched if config is None else launched.kernel
        identity = name, kernel._pyfunc, repr(config), origin.signature, origin.key
        if identity not in self._codes:
            kernel = kernel if config is None else launched._with_hints(config)
            # A Triton kernel is launched with the constants that its autotuner chose.
            tuned = config or dict.fromkeys(getattr(kernel, "_tuned_names", ()))
            self._codes.setdefault(identity, _Code(name, kernel, dict(tuned), origin))
        return self._codes[identity]


_active: list[Recording] = []
_lock = threading.Lock()


def record() -> Recording:
    """`with record() as recording:` gathers the kernels that are launched, for `write`."""
    return Recording()


def _observe(kernel: Any, config: Config | None, origin: _native.Origin, shapes: list[int]) -> None:
    for recording in tuple(_active):
        recording._note(kernel, config, origin).shapes.add(tuple(shapes))


def _check_names(codes: list[_Code]) -> None:
    """A launch from a bundle names its kernel, so a name must mean one computation."""
    functions: dict[str, object] = {}
    keys: dict[tuple[object, ...], str] = {}
    for code in codes:
        name, kernel, origin = code.name, code.kernel, code.origin
        if functions.setdefault(name, kernel._pyfunc) is not kernel._pyfunc:
            raise TileArgumentError(
                f"two kernels are called {name!r}; set the __name__ of one before it is launched"
            )
        launch = name, origin.signature, origin.target, frozenset(kernel._hints.items())
        if keys.setdefault(launch, origin.key) != origin.key:
            raise TileArgumentError(
                f"kernel {name!r} ran with two values of a global that it reads; "
                "make that a ct.Constant parameter"
            )


def _compile_all(codes: list[_Code], targets: list[str] | None) -> list[_native.CompiledVariant]:
    # What ran on a target comes before what is only carried over to it, and so wins a tie.
    native: list[Callable[[], _native.CompiledVariant]] = []
    carried = native.copy()
    for code in codes:
        own = _native.get_bundle_targets([code.origin.target])
        for target in _native.get_bundle_targets(targets) if targets else own:
            (native if target in own else carried).append(functools.partial(code.compile, target))
    variants = []
    for outcome in _parallel.run_all(native + carried, None, lambda: None):
        if isinstance(outcome, Exception):
            raise outcome
        variants.append(outcome)
    return variants


def _encode(path: AnyPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} has a null byte")
    return encoded


class Variant(NamedTuple):
    """One compile of a bundle's kernel. `config` is tuning's winner, or is empty."""

    signature: str
    target: str
    config: Config


def _read_value(constraint: object) -> object:
    if isinstance(constraint, TupleConstraint):
        return tuple(map(_read_value, constraint.items))
    if isinstance(constraint, DataclassConstraint):
        return constraint.cls(*map(_read_value, constraint.fields))
    assert isinstance(constraint, ConstantConstraint)
    return constraint.value


@functools.lru_cache(1024)
def _read_values(text: str) -> tuple[object, ...]:
    return tuple(map(_read_value, _native.describe_signature(text)))


def _read_config(names: tuple[str, ...], text: str) -> Config:
    return dict(zip(names, _read_values(text), strict=True))


class Bundle(Mapping[str, _native.BundledKernel]):
    """The kernels of a bundle by name, for `ct.launch`. Each is read at its first use."""

    def __init__(self, opened: _native.OpenBundle) -> None:
        self._opened = opened
        self._kernels: dict[str, _native.BundledKernel] = {}

    def __getitem__(self, name: str) -> _native.BundledKernel:
        if name not in self._kernels:
            if not (isinstance(name, str) and self._opened.has(name)):
                raise KeyError(name)
            self._kernels[name] = _native.BundledKernel(self._opened, name)
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._opened.list_kernels())

    def __len__(self) -> int:
        return len(self._opened.list_kernels())

    def verify(self) -> None:
        """Tests every checksum now. Otherwise each is tested at its first use."""
        self._opened.verify()


def load(source: AnyPath | bytes | bytearray | memoryview) -> Bundle:
    """Opens a bundle from its path, or from a copy of its bytes."""
    if isinstance(source, bytes | bytearray | memoryview):
        return Bundle(_native.open_bundle(bytes(source), False))
    return Bundle(_native.open_bundle(_encode(source), True))
