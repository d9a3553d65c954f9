"""Turns the signature of an ASTSource into tilec's."""

from __future__ import annotations

from ... import _native
from .._host import find_class, name_dtype
from .._kernel import Reading
from ..language._types import BY_NAME, pointer_type, shorten, str_to_ty, translate
from .compiler import ASTSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..runtime.jit import JITFunction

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


def make_source(function: JITFunction, signature: str) -> ASTSource:
    """The inverse of `spell_signature`, but that the type of a tuple stays as tilec spells it."""
    from ...bundle import _read_values

    source = ASTSource(function, {})
    for parameter, text in zip(function.params, _native.split_signature(signature), strict=True):
        bare, path = text.partition("{")[0].removesuffix("@16"), (parameter.num,)
        if text.endswith("(1)") and text.removesuffix("(1)") in BY_NAME:
            given, source.constants[path] = "constexpr", 1
        elif bare.removeprefix("*") in BY_NAME:
            given = "*" * bare.startswith("*") + shorten(BY_NAME[bare.removeprefix("*")])
            source.attrs[path] = [["tt.divisibility", 16]] * ("@16" in text)
        elif text.startswith(("(", "dataclass(")) and not parameter.is_constexpr:
            given = text
        else:
            is_object = text.startswith("object(")
            value = find_class(text[8:-2]) if is_object else _read_values(text)[0]
            given, source.constants[path] = "constexpr", BY_NAME.get(name_dtype(value) or "", value)
        source.signature[parameter.name] = given
    return source
