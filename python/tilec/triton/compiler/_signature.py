"""Turns the signature of an ASTSource into tilec's."""

from __future__ import annotations

from ... import _native
from .._kernel import Reading
from ..language._types import pointer_type, str_to_ty, translate
from .compiler import ASTSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Path = tuple[int, ...]


def _is_aligned(source: ASTSource, path: Path) -> bool:
    return int(dict(source.attrs.get(path, ())).get("tt.divisibility", 1)) % 16 == 0


def _spell_constant(value: object) -> str:
    reader = _native.Dispatcher("", [Reading("", is_constant=True)], is_triton=True)
    return str(reader._describe([value])[0])


def _spell_descriptor(element: str, block: str) -> str:
    extents = [int(extent) for extent in block.split(",")]
    axes = ",".join([":"] * (len(extents) - 1) + ["::1"])
    array = f"{translate(str_to_ty(element).name)}[{axes}]{{align=16}}"
    return f"dataclass('TensorDescriptor', {array}, {tuple(extents)}, 'zero')"


def _spell(source: ASTSource, path: Path, given: Any) -> str:
    if path in source.constants:
        return _spell_constant(source.constants[path])
    if isinstance(given, tuple):
        items = (_spell(source, (*path, index), item) for index, item in enumerate(given))
        return f"({''.join(f'{item}, ' for item in items)})"
    if given in (None, "constexpr"):
        lacking = "type" if given is None else "value"
        raise ValueError(f"parameter {source.fn.arg_names[path[0]]!r} has no {lacking}")
    if given.startswith("tensordesc<"):
        return _spell_descriptor(*given.removeprefix("tensordesc<").removesuffix("]>").split("["))
    kind = str_to_ty(given)
    promise = "@16" * (_is_aligned(source, path) and not (kind.is_floating() or kind.is_bool()))
    if isinstance(kind, pointer_type):
        return f"*{translate(kind.element_ty.name)}{promise}{{small}}"
    return translate(kind.name) + promise


def spell_signature(source: ASTSource) -> str:
    types = map(source.signature.get, source.fn.arg_names)
    return ", ".join(_spell(source, (index,), given) for index, given in enumerate(types))


def read_parameters(source: ASTSource) -> list[Reading]:
    """A launch passes these types, and promises no more than the source does."""
    readings = []
    for index, name in enumerate(source.fn.arg_names):
        given, is_constant = source.signature.get(name), (index,) in source.constants
        is_plain = isinstance(given, str) and not given.startswith(("tensordesc", "constexpr"))
        kind = str_to_ty(str(given)) if is_plain and not is_constant else None
        readings.append(Reading(name, is_constant, kind, False, _is_aligned(source, (index,))))
    return readings
