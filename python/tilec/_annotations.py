"""The annotations that say how a kernel's parameter is passed."""

from __future__ import annotations

from ._dtypes import DType, int32, int64
from ._interop import name_dtype

__all__ = [
    "ArrayAnnotation",
    "Constant",
    "ConstantAnnotation",
    "IndexedWithInt64",
    "ListAnnotation",
    "ScalarInt64",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FunctionType
    from typing import Annotated, Any, TypeAlias, TypeVar


class ConstantAnnotation:
    """In `Annotated[...]`, makes a parameter a constant, as `Constant` does."""


class ArrayAnnotation:
    """In `Annotated[...]`, chooses the type of an array's extents and strides.

    The extents of `static_shape_dims` and the strides of `static_stride_dims` are constants in the
    kernel, so each new value compiles again.
    """

    index_dtype: DType
    static_shape_dims: tuple[int, ...]
    static_stride_dims: tuple[int, ...]

    def __init__(
        self,
        *,
        index_dtype: DType = int32,
        static_shape_dims: tuple[int, ...] = (),
        static_stride_dims: tuple[int, ...] = (),
    ) -> None:
        if index_dtype not in (int32, int64):
            raise ValueError(f"index_dtype must be ct.int32 or ct.int64, not {index_dtype!r}")
        for axes in (static_shape_dims, static_stride_dims):
            if not all(type(axis) is int for axis in axes):
                raise TypeError(f"static axes must be ints, not {axes!r}")
        self.index_dtype = index_dtype
        self.static_shape_dims = tuple(static_shape_dims)
        self.static_stride_dims = tuple(static_stride_dims)


class ListAnnotation:
    """In `Annotated[list, ...]`, gives each array the `ArrayAnnotation` of `element`."""

    element: object

    def __init__(self, *, element: object) -> None:
        marks = (element, *_split_annotation(element, {})[0])
        arrays = [mark for mark in marks if isinstance(mark, ArrayAnnotation)]
        if not arrays:
            raise TypeError(f"element must be or have an ArrayAnnotation, not {element!r}")
        self.element = element
        self._array = arrays[0]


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


def _split_annotation(annotation: Any, scope: dict[str, Any]) -> tuple[list[object], Any]:
    """The metadata at every level of `annotation`, and the type that is left."""
    # Quotes under `from __future__ import annotations` make a string of a string.
    for _ in range(2):
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, scope)
            except (NameError, AttributeError, SyntaxError):
                return [], None  # Free text, or a name that only a type checker imports.
    marks: list[object] = []
    while hasattr(annotation, "__metadata__"):
        marks += annotation.__metadata__
        annotation = getattr(annotation, "__args__", (None,))[0]
    return marks, annotation


class Parameter:
    """What its annotation says about one parameter of a kernel, or an item of one."""

    def __init__(
        self, name: str, annotation: Any, scope: dict[str, Any], is_constant: bool
    ) -> None:
        self.name = name
        self.is_constant = is_constant
        self.scalar_dtype: str | None = None
        self.array = ArrayAnnotation()
        marks, inner = _split_annotation(annotation, scope)
        for mark in marks:
            if isinstance(mark, ConstantAnnotation):
                self.is_constant = True
            elif isinstance(mark, ScalarAnnotation):
                self.scalar_dtype = str(mark.dtype)
            elif isinstance(mark, ArrayAnnotation):
                self.array = mark
            elif isinstance(mark, ListAnnotation):
                self.array = mark._array

        if not self.is_constant:
            self.scalar_dtype = self.scalar_dtype or name_dtype(inner)
        origin, arguments = getattr(inner, "__origin__", None), getattr(inner, "__args__", ())
        self.is_variadic = arguments[1:] == (...,)
        self.items: list[Parameter] | None = None
        if origin is tuple and arguments:
            items = arguments[:1] if self.is_variadic else arguments
            self.items = [Parameter(name, item, scope, self.is_constant) for item in items]
        elif origin is list and arguments and not marks:
            self.array = Parameter(name, arguments[0], scope, False).array


def read_parameters(function: FunctionType) -> list[Parameter]:
    code, annotations = function.__code__, function.__annotations__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [Parameter(name, annotations.get(name), function.__globals__, False) for name in names]
