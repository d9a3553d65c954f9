"""The items of a signature as objects. Each one's `str` is its text in a signature."""

from __future__ import annotations

import dataclasses
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias

from .._dtypes import DType, int32, int64
from .._errors import TileUnsupportedFeatureError
from .._interop import name_class, name_enum_member

ConstantValue: TypeAlias = bool | int | float | str | DType | Enum | None


def _quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _spell_attributes(attributes: list[str], groups: Sequence[str], overlap: bool) -> str:
    attributes = attributes + [f"alias={_quote(group)}" for group in groups] + ["overlap"] * overlap
    return "{" + ",".join(attributes) + "}" if attributes else ""


def _check_dtype(dtype: object) -> None:
    if not isinstance(dtype, DType):
        raise TypeError(f"expected a dtype such as ct.float32, not {dtype!r}")


def _read_groups(groups: Sequence[str]) -> tuple[str, ...]:
    if isinstance(groups, str) or not all(isinstance(group, str) for group in groups):
        raise TypeError(f"alias_groups must be a sequence of strings, not {groups!r}")
    return tuple(groups)


def _read_axes(name: str, given: Any, ndim: int, *, is_divisor: bool = False) -> tuple[Any, ...]:
    """A value for each axis, from a sequence or from one value for all."""
    values: tuple[Any, ...] = tuple(given) if isinstance(given, Sequence) else (given,) * ndim
    if len(values) != ndim:
        raise ValueError(f"{name} has {len(values)} items, but ndim is {ndim}")
    for value in values:
        if type(value) is not int and (is_divisor or value is not None):
            raise TypeError(f"{name} cannot hold {value!r}")
        if is_divisor and (value or 0) < 1:
            raise ValueError(f"{name} must be positive, not {value}")
    return values


@dataclass(frozen=True)
class ScalarConstraint:
    """A scalar that is passed at launch."""

    dtype: DType

    def __post_init__(self) -> None:
        _check_dtype(self.dtype)

    def __str__(self) -> str:
        return str(self.dtype)


@dataclass(frozen=True, init=False)
class ArrayConstraint:
    """An array, and what every launch promises of it. Extents and strides count elements."""

    dtype: DType
    ndim: int
    index_dtype: DType
    stride_lower_bound_incl: tuple[int | None, ...]
    alias_groups: tuple[str, ...]
    may_alias_internally: bool
    stride_constant: tuple[int | None, ...]
    shape_constant: tuple[int | None, ...]
    stride_divisible_by: tuple[int, ...]
    shape_divisible_by: tuple[int, ...]
    base_addr_divisible_by: int

    def __init__(
        self,
        dtype: DType,
        ndim: int,
        *,
        index_dtype: DType,
        stride_lower_bound_incl: Sequence[int | None] | int | None,
        alias_groups: Sequence[str],
        may_alias_internally: bool,
        stride_constant: Sequence[int | None] | None = None,
        shape_constant: Sequence[int | None] | None = None,
        stride_divisible_by: Sequence[int] | int = 1,
        shape_divisible_by: Sequence[int] | int = 1,
        base_addr_divisible_by: int = 1,
    ) -> None:
        _check_dtype(dtype)
        if index_dtype not in (int32, int64):
            raise ValueError(f"index_dtype must be ct.int32 or ct.int64, not {index_dtype!r}")
        if ndim < 0:
            raise ValueError(f"ndim cannot be {ndim}")
        _read_axes("base_addr_divisible_by", base_addr_divisible_by, 1, is_divisor=True)
        vars(self).update(
            dtype=dtype,
            ndim=ndim,
            index_dtype=index_dtype,
            stride_lower_bound_incl=_read_axes(
                "stride_lower_bound_incl", stride_lower_bound_incl, ndim
            ),
            alias_groups=_read_groups(alias_groups),
            may_alias_internally=bool(may_alias_internally),
            base_addr_divisible_by=base_addr_divisible_by,
        )
        self._set_quantities("stride", stride_constant, stride_divisible_by)
        self._set_quantities("shape", shape_constant, shape_divisible_by)

    def _set_quantities(self, what: str, constants: Any, divisors: Any) -> None:
        """A constant implies its divisor, which becomes 1 so that equal promises are equal."""
        constants = _read_axes(f"{what}_constant", constants, self.ndim)
        divisors = _read_axes(f"{what}_divisible_by", divisors, self.ndim, is_divisor=True)
        pairs = list(zip(constants, divisors, strict=True))
        for axis, (constant, divisor) in enumerate(pairs):
            if constant is not None and constant % divisor:
                raise ValueError(f"{what}_constant[{axis}] is not a multiple of {divisor}")
        vars(self)[f"{what}_constant"] = constants
        vars(self)[f"{what}_divisible_by"] = tuple(d if c is None else 1 for c, d in pairs)

    def _spell_axis(self, axis: int) -> str:
        def spell(constant: int | None, divisor: int) -> str:
            return str(constant) if constant is not None else f"%{divisor}" if divisor > 1 else ""

        extent = spell(self.shape_constant[axis], self.shape_divisible_by[axis])
        stride = spell(self.stride_constant[axis], self.stride_divisible_by[axis])
        if (bound := self.stride_lower_bound_incl[axis]) is not None:
            stride += f">={bound}"
        return f"{extent}::{stride}" if stride else f"{extent}:"

    def __str__(self) -> str:
        alignment = self.base_addr_divisible_by
        attributes = [f"align={alignment}"] * (alignment > 1)
        attributes += ["index=int64"] * (self.index_dtype is int64)
        # A stride of 1 may have been inferred from a launch, where it is no constant either.
        attributes += ["static"] * any(n not in (None, 1) for n in self.stride_constant)
        axes = ",".join(map(self._spell_axis, range(self.ndim)))
        rest = _spell_attributes(attributes, self.alias_groups, self.may_alias_internally)
        return f"{self.dtype}[{axes}]{rest}"


class MulticastArrayConstraint:
    """cuTile's array in NVLink multicast memory, which tilec does not support."""

    array: ArrayConstraint

    def __init__(self, array: ArrayConstraint) -> None:
        raise TileUnsupportedFeatureError("multicast arrays are not supported")


@dataclass(frozen=True, init=False)
class ListConstraint:
    """Any number of arrays, each of which keeps the promises of `element`."""

    element: ArrayConstraint
    alias_groups: tuple[str, ...]
    elements_may_alias: bool

    def __init__(
        self, element: ArrayConstraint, *, alias_groups: Sequence[str], elements_may_alias: bool
    ) -> None:
        if not isinstance(element, ArrayConstraint):
            raise TypeError(f"a list holds only arrays, not {element!r}")
        vars(self).update(
            element=element,
            alias_groups=_read_groups(alias_groups),
            elements_may_alias=bool(elements_may_alias),
        )

    def __str__(self) -> str:
        rest = _spell_attributes([], self.alias_groups, self.elements_may_alias)
        return f"list[{self.element}]{rest}"


@dataclass(frozen=True, init=False)
class TupleConstraint:
    """A tuple, with a constraint for each item."""

    items: tuple[ParameterConstraint, ...]

    def __init__(self, items: Iterable[object]) -> None:
        vars(self).update(items=read_constraints(items))

    def __str__(self) -> str:
        return "(" + "".join(f"{item}," for item in self.items) + ")"


@dataclass(frozen=True, init=False)
class DataclassConstraint:
    """An instance of the frozen dataclass `cls`, with a constraint for each field."""

    cls: type
    fields: tuple[ParameterConstraint, ...]

    def __init__(self, cls: type, fields: Iterable[object]) -> None:
        vars(self).update(cls=cls, fields=read_constraints(fields))

    @staticmethod
    def create(cls: type, /, **fields: object) -> DataclassConstraint:
        """The same, with each field's constraint under its name."""
        names = [field.name for field in dataclasses.fields(cls)]
        if fields.keys() != set(names):
            raise TypeError(f"{cls.__qualname__} has the fields {names}, not {list(fields)}")
        return DataclassConstraint(cls, [fields[name] for name in names])

    def __str__(self) -> str:
        return f"dataclass({','.join([_quote(name_class(self.cls)), *map(str, self.fields)])})"


@dataclass(frozen=True, eq=False)
class ConstantConstraint:
    """A value that is compiled in. `1`, `1.0` and `True` all differ."""

    value: ConstantValue

    def __post_init__(self) -> None:
        if not isinstance(self.value, ConstantValue):
            raise TypeError(f"{self.value!r} is neither a constraint nor a constant")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConstantConstraint) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        value = self.value
        if names := name_enum_member(value):
            return f"enum({','.join(map(_quote, names))})"
        if isinstance(value, float) and math.isnan(value):
            bits = int.from_bytes(struct.pack("<d", value), "little")
            return f"{'-' * (bits >> 63)}nan({bits % (1 << 52):#x})"
        if isinstance(value, DType):
            return f"dtype({value})"
        if isinstance(value, Enum):
            return str(value.value)
        return _quote(value) if isinstance(value, str) else str(value)


ParameterConstraint: TypeAlias = (
    ScalarConstraint
    | ArrayConstraint
    | ListConstraint
    | TupleConstraint
    | DataclassConstraint
    | ConstantConstraint
)


def read_constraints(items: Iterable[Any]) -> tuple[ParameterConstraint, ...]:
    """A plain tuple or constant stands for its constraint."""

    def read(item: Any) -> ParameterConstraint:
        if isinstance(item, ParameterConstraint):
            return item
        return TupleConstraint(item) if isinstance(item, tuple) else ConstantConstraint(item)

    return tuple(map(read, items))
