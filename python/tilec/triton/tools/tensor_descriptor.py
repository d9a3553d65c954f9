"""Tensor descriptors that are made on the host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arguments import split_descriptor
from .._host import name_dtype


@dataclass
class TensorDescriptor:
    """A view of the memory at `base`, which a kernel loads and stores in blocks.

    `padding` is what a load gives outside `shape`: `"zero"` or `"nan"`. No alignment is needed,
    but TMA is used only where the address and the outer strides are multiples of 16 bytes.
    """

    base: Any
    shape: Sequence[int]
    strides: Sequence[int]
    block_shape: Sequence[int]
    padding: str = "zero"

    def __post_init__(self) -> None:
        if any(extent <= 0 or extent & (extent - 1) for extent in split_descriptor(self)[3]):
            raise ValueError(f"the block's extents must be powers of 2, not {self.block_shape}")
        if self.padding not in ("zero", "nan"):
            raise ValueError(f"the padding is 'zero' or 'nan', not {self.padding!r}")
        if self.padding == "nan" and "float" not in str(name_dtype(self.base.dtype)):
            raise ValueError(f"a tensor of {self.base.dtype} cannot be padded with NaN")

    @staticmethod
    def from_tensor(
        tensor: Any, block_shape: Sequence[int], padding: str = "zero"
    ) -> TensorDescriptor:
        if hasattr(tensor, "stride"):
            strides = tensor.stride()
        else:
            strides = [stride // tensor.itemsize for stride in tensor.strides]
        return TensorDescriptor(tensor, tensor.shape, strides, block_shape, padding)
