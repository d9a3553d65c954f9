"""What can be passed in the place of a tensor."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class MockTensor:
    """For `warmup`: an aligned tensor that overlaps no other, and has no memory."""

    def __init__(self, dtype: object, shape: Sequence[int] | None = None) -> None:
        self.dtype, self.shape = dtype, [1] if shape is None else shape

    @staticmethod
    def wrap_dtype(argument: object) -> object:
        """A dtype of PyTorch's stands for a tensor."""
        cls = type(argument)
        return (
            MockTensor(argument)
            if (cls.__module__, cls.__name__) == ("torch", "dtype")
            else argument
        )

    def stride(self) -> tuple[int, ...]:
        strides = [1]
        for extent in self.shape[:0:-1]:
            strides.insert(0, strides[0] * extent)
        return tuple(strides)

    @staticmethod
    def data_ptr() -> int:
        return 0


class TensorWrapper:
    """The memory of `base`, as elements of `dtype`."""

    def __init__(self, base: Any, dtype: object) -> None:
        self.base, self.dtype = base, dtype

    def __getattr__(self, name: str) -> Any:
        if name in ("data", "data_ptr", "device", "element_size", "shape", "stride"):
            return getattr(self.base, name)
        if name in ("clone", "cpu", "new_empty", "to"):
            return lambda *args: TensorWrapper(getattr(self.base, name)(*args), self.dtype)
        raise AttributeError(f"'TensorWrapper' object has no attribute {name!r}")

    def copy_(self, other: TensorWrapper) -> None:
        self.base.copy_(other.base)

    def __repr__(self) -> str:
        return f"TensorWrapper[{self.dtype}]({self.base})"


def reinterpret(tensor: Any, dtype: object) -> Any:
    """`tensor`, for a kernel to take as elements of `dtype`."""
    if isinstance(tensor, TensorWrapper):
        return tensor.base if tensor.base.dtype == dtype else TensorWrapper(tensor.base, dtype)
    if not hasattr(tensor, "data_ptr"):
        raise TypeError(f"reinterpret takes a tensor, not {type(tensor).__name__!r}")
    return TensorWrapper(tensor, dtype)
