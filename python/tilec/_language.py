"""Every name that is for use inside kernels; the package loads this on demand."""

from collections.abc import Callable
from typing import NoReturn

from . import _builtins, _enums, _native, _tile, _views
from ._errors import TileUnsupportedFeatureError


def _make_unsupported(name: str) -> Callable[..., NoReturn]:
    """A stand-in, so that a module that imports `name` loads, and its use gets a location."""

    def unsupported(*args: object, **kwargs: object) -> NoReturn:
        raise TileUnsupportedFeatureError(f"ct.{name} is not supported yet")

    unsupported.__name__ = unsupported.__qualname__ = name
    unsupported.__doc__ = "Part of cuTile that tilec does not support yet."
    return unsupported


NAMES: dict[str, object] = {
    **{n: _make_unsupported(n) for n in _native.list_unsupported_builtins() if "." not in n},
    **{n: v for n, v in vars(_builtins).items() if hasattr(v, "__wrapped__")},
    **{n: vars(module)[n] for module in (_enums, _tile, _views) for n in module.__all__},
}
