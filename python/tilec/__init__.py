"""Compiles cuTile kernels for CPUs, NVIDIA GPUs and AMD GPUs: `import tilec as ct`."""

# Importing is on the way to every program's first kernel, so the package loads nothing that
# Python has not already loaded: `typing` and `enum` alone would take as long as the compiler.
from __future__ import annotations

from . import cache, simulator
from ._annotations import (
    ArrayAnnotation,
    Constant,
    ConstantAnnotation,
    IndexedWithInt64,
    ScalarInt64,
)
from ._dtypes import (
    DType,
    bfloat16,
    bool_,
    float4_e2m1fn,
    float8_e4m3fn,
    float8_e5m2,
    float8_e5m3fnu,
    float8_e8m0fnu,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    tfloat32,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._errors import (
    TileArgumentError,
    TileCompilerExecutionError,
    TileCompilerTimeoutError,
    TileDeviceError,
    TileError,
    TileInternalError,
    TileRecursionError,
    TileSimulationError,
    TileStaticAssertionError,
    TileStaticEvalError,
    TileSyntaxError,
    TileTypeError,
    TileUnsupportedFeatureError,
    TileValueError,
)
from ._kernel import ByTarget, cdiv, compile, function, kernel
from ._native import CompiledKernel, launch
from ._native import version as __version__
from .simulator import simulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._builtins import *
    from ._enums import *
    from ._tile import *
else:

    def __getattr__(name: str) -> object:
        """Loads the names that are for use inside kernels when host code first asks for one."""
        if name == "__all__" or not name.startswith("_"):
            from ._language import NAMES

            globals().update(NAMES, __all__=[*_HOST_NAMES, *NAMES])
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module 'tilec' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]

    _HOST_NAMES = {n for n in globals() if n[0] != "_"} - {"annotations", "TYPE_CHECKING"}
