"""Compiles cuTile kernels for CPUs, NVIDIA GPUs and AMD GPUs: `import tilec as ct`."""

# ruff: noqa: F403

# Importing is on the way to every program's first kernel, so the package loads nothing that
# Python has not already loaded: `typing` and `enum` alone would take as long as the compiler.
from __future__ import annotations

from . import _fork, _native  # noqa: F401 (it registers a hook)
from . import cache as cache
from . import simulator as simulator
from ._annotations import *
from ._dtypes import *
from ._errors import *
from ._kernel import *
from ._native import CompiledKernel as CompiledKernel
from ._native import launch as launch
from .simulator import simulate as simulate

__version__ = _native.version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import bundle as bundle
    from . import compilation as compilation
    from . import testing as testing
    from . import tune as tune
    from ._builtins import *
    from ._dropin import install as install
    from ._enums import *
    from ._precompile import precompile as precompile
    from ._sweep import use_ray as use_ray
    from ._tile import *
    from ._views import *
    from .tune import autotune as autotune
else:

    def __getattr__(name: str) -> object:
        """Loads a submodule, or the names that are for use inside kernels, at first use."""
        if name in _SUBMODULES:
            return __import__(f"{__name__}.{name}", fromlist=["*"])
        if name in _LAZY_NAMES:
            return getattr(__import__(f"{__name__}.{_LAZY_NAMES[name]}", fromlist=["*"]), name)
        if name == "__all__" or not name.startswith("_"):
            from ._language import NAMES

            globals().update(NAMES, __all__=[*_HOST_NAMES, *_SUBMODULES, *_LAZY_NAMES, *NAMES])
            if name in globals():
                return globals()[name]
        meant = _native.suggest_attribute("tilec", name) if name.isidentifier() else ""
        raise AttributeError(
            f"module 'tilec' has no attribute {name!r}{meant and '; write '}{meant}"
        )

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]

    _SUBMODULES = ("bundle", "compilation", "testing", "tune")
    _LAZY_NAMES = {
        "autotune": "tune",
        "install": "_dropin",
        "precompile": "_precompile",
        "use_ray": "_sweep",
    }
    _HOST_NAMES = {n for n in globals() if n[0] != "_"} - {"annotations", "TYPE_CHECKING"}
