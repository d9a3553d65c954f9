"""Every name that is for use inside kernels; the package loads this on demand."""

from . import _builtins, _enums, _tile, _views

_MULTICAST = _builtins.multicast_array_from_torch_symmetric_memory

NAMES: dict[str, object] = {
    **{n: v for n, v in vars(_builtins).items() if hasattr(v, "__wrapped__")},
    **{n: vars(module)[n] for module in (_enums, _tile, _views) for n in module.__all__},
    _MULTICAST.__name__: _MULTICAST,
}
