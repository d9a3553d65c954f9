"""`triton.compile`, and what it and a launch return."""

from __future__ import annotations

from ... import _native
from .._lazy import lazy_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from .._kernel import Kernel
    from ..backends.compiler import BaseBackend, GPUTarget
    from ..runtime.jit import JITFunction


class ASTSource:
    """A function, the types of its parameters by name, and the values of its constants.

    `constexprs` and `attrs` name a parameter by its position, as in `(2,)`, or an item of a tuple
    by a longer path. A constant may go by its name too.
    """

    def __init__(
        self,
        fn: JITFunction,
        signature: dict[str, Any],
        constexprs: dict[Any, object] | None = None,
        attrs: dict[tuple[int, ...], Any] | None = None,
    ) -> None:
        if not all(isinstance(name, str) for name in signature):
            raise TypeError("Signature keys must be strings: the names of the parameters")
        self.fn, self.name, self.signature, self.attrs = fn, fn.__name__, signature, attrs or {}
        self.constants: dict[Any, object] = {
            (fn.arg_names.index(key),) if isinstance(key, str) else key: value
            for key, value in (constexprs or {}).items()
        }


class _Stages:
    """The code at each stage, by the name of its kind. A stage is made when it is asked for."""

    def __init__(self, code: _native.CompiledKernel) -> None:
        self._code = code
        kinds = {"sm_": ("ptx", "cubin"), "gfx": ("amdgcn", "hsaco")}
        text, binary = kinds.get(code.target[:3], ("asm", "so"))
        self._attributes = {"tile": "tile_ir", "llir": "llvm_ir", text: "asm", binary: "binary"}

    def __getitem__(self, stage: str) -> Any:
        if stage not in self._attributes:
            raise KeyError(f"tilec has no {stage}; its stages are {', '.join(self)}")
        return getattr(self._code, self._attributes[stage])

    def __iter__(self) -> Iterator[str]:
        return iter(self._attributes)

    def keys(self) -> list[str]:
        return list(self)

    def get(self, stage: str, default: object = None) -> Any:
        return self[stage] if stage in self._attributes else default


class CompiledKernel:
    """A kernel's code for one class of arguments. `code` is what `ct.compile` would return.

    A launch on arguments of another class, such as tensors that overlap, compiles again.
    """

    module = function = packed_metadata = None

    def __init__(self, kernel: Kernel, code: _native.CompiledKernel) -> None:
        self._kernel, self.code = kernel, code
        self.hash = code.key
        # By position, those of `triton.compile`.
        self._constants: dict[int, object] = {}

    @lazy_attribute
    def src(self) -> ASTSource:
        from ._signature import make_source

        return make_source(self._kernel._jit, self.code.signature)

    @lazy_attribute
    def name(self) -> str:
        """The function's, or what its `repr=` makes of the types and the constants by name."""
        function = self._kernel._jit
        if function._repr is None:
            return str(function.__name__)
        named = ASTSource(function, self.src.signature)
        for path, value in self.src.constants.items():
            named.constants[function.arg_names[path[0]] if len(path) == 1 else path] = value
        return function.repr(named)

    @lazy_attribute
    def asm(self) -> _Stages:
        return _Stages(self.code)

    @property
    def kernel(self) -> bytes:
        return self.code.binary

    # Programs divide by the registers and the shared memory to find an occupancy, so neither is 0.
    @property
    def n_regs(self) -> int:
        return self.code.registers or 1

    @property
    def n_spills(self) -> int:
        return (self.code.spill_bytes or 0) // 4

    @lazy_attribute
    def metadata(self) -> Any:
        from collections import namedtuple

        from ..backends.compiler import BaseBackend, GPUTarget

        target = GPUTarget.from_name(self.code.target)
        fields = vars(BaseBackend(target).parse_options(self._kernel._hints))
        if target.backend != "cpu":
            fields["num_warps"] = self.code.threads // target.warp_size
        fields.update(name=self.name, hash=self.hash, target=target)
        fields.update(shared=max(self.code.shared_bytes, 1), global_scratch_size=0)
        return namedtuple("KernelMetadata", fields)(**fields)

    def _init_handles(self) -> None:
        """The code is loaded by its first launch."""

    def launch_metadata(self, grid: object, stream: object, *args: object) -> None:
        """Would be for the hooks around a launch, of which tilec calls none."""

    def _launch(self, stream: object, grid: Sequence[int], args: Sequence[object]) -> None:
        if self._constants:
            args = list(args)
            are_given = len(args) == len(self._kernel._readings)
            for position, value in self._constants.items():
                args[position : position + are_given] = [value]
        _native.launch(stream, grid, self._kernel, args)

    def run(self, x: int, y: int, z: int, stream: object, *rest: object) -> None:
        """As Inductor launches. Five values that are Triton's own come before the arguments."""
        self._launch(stream or (None if self.code.target == "cpu" else 0), (x, y, z), rest[5:])

    def __getitem__(self, grid: Sequence[int]) -> Callable[..., None]:
        return lambda *args, stream=None: self._launch(stream, grid, args)


def compile(
    src: ASTSource, target: GPUTarget | None = None, options: dict[str, Any] | None = None
) -> CompiledKernel:
    """Compiles for the types and constants of `src`, for `target` or else the current device."""
    from .._devices import get_current_target
    from .._kernel import OPTIONS, Kernel
    from ._signature import read_parameters, spell_signature

    if not isinstance(src, ASTSource):
        raise TypeError("tilec compiles an ASTSource; it reads none of Triton's IR")
    hints = {name: value for name, value in (options or {}).items() if name in OPTIONS}
    kernel = Kernel(src.fn, hints, read_parameters(src))
    name = target.name if target else get_current_target()
    if name == "cpu":
        name = _native.get_host_target()
    compiled = CompiledKernel(kernel, kernel._compile(spell_signature(src), name))
    compiled.src = src
    compiled._constants = {
        path[0]: src.constants[path] for path in sorted(src.constants) if len(path) == 1
    }
    return compiled


def make_backend(target: GPUTarget) -> BaseBackend:
    from ..backends.compiler import BaseBackend

    return BaseBackend(target)
