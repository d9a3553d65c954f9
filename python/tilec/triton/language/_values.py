"""The values of the language that the host can hold."""

from __future__ import annotations

import _operator

from ._types import Member

__all__ = ["TRITON_MAX_TENSOR_NUMEL", "PropagateNan", "constexpr", "tensor", "tensor_descriptor"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

TRITON_MAX_TENSOR_NUMEL = 1 << 20


class PropagateNan(Member):
    """Whether `minimum`, `maximum` and `clamp` pass a NaN on."""

    NONE: PropagateNan
    ALL: PropagateNan


PropagateNan.define("NONE ALL")


class constexpr:
    """A value that is known while compiling. As an annotation, it compiles an argument in."""

    __class_getitem__: Any = classmethod(type(list[int]))

    def __init__(self, value: Any) -> None:
        self.value: Any = value.value if isinstance(value, constexpr) else value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return _operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __iter__(self) -> Iterator[Any]:
        yield from self.value

    def __getitem__(self, index: object) -> Any:
        return self.value[unwrap(index)]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.value(*args, **kwargs)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"


def unwrap(value: Any) -> Any:
    """`value` with no `constexpr` around it or its items."""
    if isinstance(value, constexpr):
        return value.value
    return type(value)(map(unwrap, value)) if type(value) in (tuple, list) else value


def _lift(operation: Callable[..., object], step: int) -> Callable[..., constexpr]:
    return lambda *operands: constexpr(operation(*unwrap(operands)[::step]))


_ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and or xor"
for _name in f"{_ARITHMETIC} eq ne lt le gt ge neg pos invert".split():
    _operation = getattr(_operator, _name + "_" * (_name in ("and", "or")))
    setattr(constexpr, f"__{_name}__", _lift(_operation, 1))
    if _name in _ARITHMETIC.split():
        setattr(constexpr, f"__r{_name}__", _lift(_operation, -1))


class tensor:
    """A value of a kernel. Python that runs while compiling can only hand one back."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __bool__(self) -> bool:
        raise TypeError("a tensor has a value only when the kernel runs")

    def __repr__(self) -> str:
        return "<a tensor of the kernel>"


class tensor_descriptor:
    """For annotations: what `make_tensor_descriptor` gives, and a host's descriptor becomes."""
