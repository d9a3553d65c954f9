"""Whole signatures, the symbols that spell them, and cubins that have those symbols."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, TypeAlias

from .. import _kernel, _native
from .._errors import TileUnsupportedFeatureError
from .._interop import name_class
from ._constraints import ParameterConstraint, read_constraints

Allowed: TypeAlias = Iterable[type] | Callable[[str, str], type]


@dataclass(frozen=True)
class CallingConvention:
    """How a kernel takes its arguments. tilec passes them in the same way under every version."""

    version: int

    @staticmethod
    def cutile_python_v1() -> CallingConvention:
        return CallingConvention(1)

    @staticmethod
    def cutile_python_v2() -> CallingConvention:
        return CallingConvention(2)

    @staticmethod
    def cutile_python_v3() -> CallingConvention:
        return CallingConvention(3)

    @staticmethod
    def from_code(code: str, /) -> CallingConvention:
        if code not in ("t1", "t2", "t3"):
            raise ValueError(f"{code!r} is not the code of a calling convention")
        return CallingConvention(int(code[1]))

    @property
    def name(self) -> str:
        return f"cutile_python_v{self.version}"

    @property
    def code(self) -> str:
        return f"t{self.version}"


@dataclass(frozen=True, init=False)
class KernelSignature:
    """A constraint for each parameter. Its `str` is the text that `ct.compile` takes."""

    parameters: tuple[ParameterConstraint, ...]
    calling_convention: CallingConvention
    symbol: str | None

    def __init__(
        self,
        parameters: Iterable[object],
        calling_convention: CallingConvention,
        symbol: str | None = None,
    ) -> None:
        if not isinstance(calling_convention, CallingConvention):
            raise TypeError(f"expected a CallingConvention, not {calling_convention!r}")
        if symbol is not None and not re.fullmatch(r"[A-Za-z]\w*", symbol, re.ASCII):
            raise ValueError(f"{symbol!r} is not an ASCII letter, then letters, digits and '_'")
        vars(self).update(
            parameters=read_constraints(parameters),
            calling_convention=calling_convention,
            symbol=symbol,
        )

    def with_symbol(self, symbol: str | None) -> KernelSignature:
        return KernelSignature(self.parameters, self.calling_convention, symbol)

    def with_mangled_symbol(self, function_name: str) -> KernelSignature:
        return self.with_symbol(mangle_kernel_name(function_name, self))

    @staticmethod
    def from_kernel_args(
        kernel: _kernel.kernel,
        kernel_args: Sequence[object],
        calling_convention: CallingConvention,
        *,
        symbol: str | None = None,
    ) -> KernelSignature:
        """What a launch on `kernel_args` would compile for, chance alignments included."""
        parameters = _native.describe_signature(kernel._describe(kernel_args)[0])
        signature = KernelSignature(parameters, calling_convention, symbol)
        return signature if symbol else signature.with_mangled_symbol(kernel._pyfunc.__name__)

    def __str__(self) -> str:
        return ",".join(map(str, self.parameters))


def mangle_kernel_name(function_name: str, kernel_signature: KernelSignature) -> str:
    """The convention's code, then `name(signature)` with `_XX` for each byte that is no letter
    or digit."""
    text = f"{function_name}({kernel_signature})".encode()
    escaped = re.sub(rb"[^A-Za-z0-9]", lambda match: b"_%02X" % match[0][0], text)
    return f"{kernel_signature.calling_convention.code}_{escaped.decode()}"


def _find_allowed(name: str, allowed: Allowed, parameter: str) -> type:
    """The class that a signature calls `name`."""
    path = name.partition("#")[0]
    if callable(allowed):
        parts = path.split(".")
        # The longest start that has been imported is the module.
        ends = [end for end in range(1, len(parts)) if ".".join(parts[:end]) in sys.modules]
        end = max(ends, default=len(parts) - 1)
        return allowed(".".join(parts[:end]), ".".join(parts[end:]))
    for cls in allowed:
        if f"{cls.__module__}.{cls.__qualname__}" == path:
            return cls
    raise ValueError(f"the symbol names the class {path!r}, which is not among {parameter}")


def demangle_kernel_name(
    symbol: str, *, allowed_dataclasses: Allowed | None = None, allowed_enums: Allowed | None = None
) -> tuple[str, KernelSignature]:
    """The inverse of `mangle_kernel_name`.

    The keywords give the classes that the symbol may name: as a collection, or as a function of a
    module's name and a qualified name. By default it may name any that has been imported.
    """
    choices = {
        kind: allowed if allowed is None or callable(allowed) else tuple(allowed)
        for kind, allowed in (("dataclass", allowed_dataclasses), ("enum", allowed_enums))
    }

    def resolve(match: re.Match[str]) -> str:
        kind, allowed = match[1], choices.get(match[1])
        if allowed is None:
            return match[0]
        parameter = "allowed_enums" if kind == "enum" else "allowed_dataclasses"
        return f"{kind}('{name_class(_find_allowed(match[2], allowed, parameter))}'"

    code, _, escaped = symbol.partition("_")
    convention = CallingConvention.from_code(code)
    text = re.sub(rb"_(..)", lambda match: bytes([int(match[1], 16)]), escaped.encode()).decode()
    name, _, rest = text.partition("(")
    if not rest.endswith(")"):
        raise ValueError(f"{symbol!r} is not a mangled name")
    # Every string is matched, so that nothing inside one is taken for a class.
    items = re.sub(r"(?:(dataclass|enum)\()?'((?:\\.|[^'\\])*)'", resolve, rest[:-1])
    return name, KernelSignature(_native.describe_signature(items), convention, symbol)


def export_kernel(
    kernel: _kernel.kernel,
    signatures: Sequence[KernelSignature],
    output_file: IO[bytes] | str | bytes | os.PathLike[str],
    *,
    gpu_code: str | None = None,
    output_format: str,
    bytecode_version: str | None = None,
    debug_info: str = "line",
) -> None:
    """Writes a cubin for `gpu_code`, such as `"sm_90"`, with a kernel for each signature.

    It has a table of source lines unless `debug_info` is `"none"`. `"full"` adds nothing more.
    """
    if debug_info not in ("full", "line", "none"):
        raise ValueError(f"debug_info must be 'full', 'line' or 'none', not {debug_info!r}")
    if output_format not in ("cubin", "tileir_bytecode"):
        raise ValueError(f"{output_format!r} is not an output format")
    if output_format != "cubin":
        raise TileUnsupportedFeatureError("NVIDIA's Tile IR bytecode is not supported")
    if not signatures:
        raise ValueError("there is no signature to export")
    if not gpu_code or not gpu_code.startswith("sm_"):
        raise ValueError(f"a cubin needs a gpu_code such as 'sm_90', not {gpu_code!r}")

    name = kernel._pyfunc.__name__
    by_symbol = {each.symbol or mangle_kernel_name(name, each): each for each in signatures}
    if len(by_symbol) < len(signatures):
        raise ValueError("two signatures have the same symbol")
    compiled = [
        kernel._compile(str(each), gpu_code, symbol, line_info=debug_info != "none")
        for symbol, each in by_symbol.items()
    ]
    if compiled[0].registers is None:
        raise TileUnsupportedFeatureError(
            "a cubin needs ptxas, and none was found that is new enough"
        )
    cubin = compiled[0].binary
    if len(compiled) > 1:
        cubin = _native.link_cubin([each.llvm_ir for each in compiled], gpu_code)
    if isinstance(output_file, str | bytes | os.PathLike):
        with open(output_file, "wb") as file:
            file.write(cubin)
    else:
        output_file.write(cubin)
