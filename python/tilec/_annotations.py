"""The annotations that say how a kernel's parameter is passed."""

from __future__ import annotations

from ._dtypes import DType, int32, int64
from ._errors import TileUnsupportedFeatureError

__all__ = ["ArrayAnnotation", "Constant", "ConstantAnnotation", "IndexedWithInt64", "ScalarInt64"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FunctionType
    from typing import Annotated, Any, TypeAlias, TypeVar


class ConstantAnnotation:
    """In `Annotated[...]`, makes a parameter a constant, as `Constant` does."""


class ArrayAnnotation:
    """In `Annotated[...]`, chooses the type of an array's extents and strides."""

    def __init__(
        self,
        *,
        index_dtype: DType = int32,
        static_shape_dims: tuple[int, ...] = (),
        static_stride_dims: tuple[int, ...] = (),
    ) -> None:
        if index_dtype not in (int32, int64):
            raise ValueError(f"index_dtype must be ct.int32 or ct.int64, not {index_dtype!r}")
        if static_shape_dims or static_stride_dims:
            raise TileUnsupportedFeatureError("static extents and strides are not supported yet")
        self.index_dtype = index_dtype


class ScalarAnnotation:
    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype


if TYPE_CHECKING:
    T = TypeVar("T")
    Constant: TypeAlias = Annotated[T, ConstantAnnotation()]
    IndexedWithInt64: TypeAlias = Annotated[T, ArrayAnnotation(index_dtype=int64)]
    ScalarInt64: TypeAlias = Annotated[T, ScalarAnnotation(int64)]
else:

    class _Alias:
        """Does the job of `typing.Annotated[T, ...]` without importing `typing`."""

        __class_getitem__ = classmethod(type(list[int]))

    class Constant(_Alias):
        """`n: Constant[int]` compiles the argument in; each new value compiles again."""

        __metadata__ = (ConstantAnnotation(),)

    class IndexedWithInt64(_Alias):
        """An array whose extents and strides are int64, not int32."""

        __metadata__ = (ArrayAnnotation(index_dtype=int64),)

    class ScalarInt64(_Alias):
        """An integer that is passed as int64, not int32."""

        __metadata__ = (ScalarAnnotation(int64),)


def _find_marks(annotation: Any, scope: dict[str, Any]) -> Iterator[object]:
    """The metadata at every level of `annotation`."""
    # Quotes under `from __future__ import annotations` make a string of a string.
    for _ in range(2):
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, scope)
            except (NameError, AttributeError, SyntaxError):
                return  # Free text, or a name that only a type checker imports.
    while annotation is not None:
        yield from getattr(annotation, "__metadata__", ())
        annotation = getattr(annotation, "__origin__", None)


class Parameter:
    """What its annotation says about one parameter of a kernel."""

    def __init__(self, name: str, function: FunctionType) -> None:
        self.name = name
        self.is_constant = False
        self.scalar_dtype: DType | None = None
        self.index_dtype: DType | None = None
        for mark in _find_marks(function.__annotations__.get(name), function.__globals__):
            if isinstance(mark, ConstantAnnotation):
                self.is_constant = True
            elif isinstance(mark, ScalarAnnotation):
                self.scalar_dtype = mark.dtype
            elif isinstance(mark, ArrayAnnotation):
                self.index_dtype = mark.index_dtype


def read_parameters(function: FunctionType) -> list[Parameter]:
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [Parameter(name, function) for name in names]
