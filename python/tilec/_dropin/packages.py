"""The packages that tilec stands in for. Another language is another entry."""

from __future__ import annotations

CUTILE_VERSION = "1.9.0"


class Package:
    """A distribution, as pip names it, and the modules of tilec that its names import.

    `modules` maps a name to tilec's module, and with it the submodules that have no entry of
    their own. The first name is the package's. `prepare` is a module whose `prepare()` is called
    when that name is imported. If the package `is_replaceable`, that module's `take_over()` is
    called if the original has been imported already, which is otherwise an error.
    """

    def __init__(
        self,
        distribution: str,
        version: str,
        modules: dict[str, str],
        prepare: str | None = None,
        is_replaceable: bool = False,
    ) -> None:
        self.distribution = distribution
        self.version = version
        self.modules = modules
        self.prepare = prepare
        self.is_replaceable = is_replaceable
        self.name = next(iter(modules))


_CUTILE = "tilec._dropin.cutile"

PACKAGES = (
    Package(
        "cuda-tile",
        CUTILE_VERSION,
        {
            "cuda.tile": "tilec",
            "cuda.tile._by_target": "tilec._kernel",
            "cuda.tile._bytecode": f"{_CUTILE}.bytecode",
            "cuda.tile._bytecode.version": f"{_CUTILE}.bytecode",
            "cuda.tile._cext": f"{_CUTILE}.cext",
            "cuda.tile._compile": f"{_CUTILE}.compile",
            "cuda.tile._context": "tilec._kernel",
            "cuda.tile._datatype": f"{_CUTILE}.datatype",
            "cuda.tile._exception": f"{_CUTILE}.exception",
            "cuda.tile._execution": f"{_CUTILE}.cext",
            "cuda.tile._ir": f"{_CUTILE}.ir",
            "cuda.tile._ir.typing_support": f"{_CUTILE}.ir",
            "cuda.tile._memory_model": "tilec._enums",
            "cuda.tile._numeric_semantics": "tilec._enums",
            "cuda.tile._stub": f"{_CUTILE}.stub",
            "cuda.tile._version": _CUTILE,
            "cuda.tile.compilation._signature": "tilec.compilation",
            "cuda.tile.tune._tune": "tilec.tune",
        },
        prepare=_CUTILE,
    ),
    Package(
        "cuda-tile-experimental",
        "0.0.1",
        {
            "cuda.tile_experimental": f"{_CUTILE}.experimental",
            "cuda.tile_experimental._autotuner": f"{_CUTILE}.experimental",
        },
    ),
    Package(
        "triton",
        "3.6.0",
        {"triton": "tilec.triton"},
        prepare="tilec._dropin.triton",
        is_replaceable=True,
    ),
)
