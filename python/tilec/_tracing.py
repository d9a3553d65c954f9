"""What a kernel will do to arrays that do not exist yet, as when a framework traces a program."""

from __future__ import annotations

from collections.abc import Sequence

from . import _kernel, _native


class StandIn:
    """An array with no memory, which a kernel can be compiled for but never launched on.

    It is row-major unless `strides` are given, and aligned. It overlaps only the stand-ins that
    have the same `place`.
    """

    def __init__(
        self, dtype: str, shape: Sequence[int], strides: Sequence[int] = (), place: int = 0
    ) -> None:
        self.dtype = dtype
        self.shape = list(shape)
        self.strides = list(strides)
        self.place = place

    @property
    def _tilec_stand_in(self) -> tuple[str, int, list[int], list[int]]:
        """What bindings/Arrays.cpp reads: the dtype, address, shape, and strides in elements."""
        return self.dtype, (self.place + 1) << 48, self.shape, self.strides


def trace(kernel: _kernel.kernel, args: Sequence[object]) -> tuple[_native.Origin, list[bool]]:
    """What the frontend read, and for each array, in order, whether the kernel may write it.

    Raises what a launch would for wrong arguments, or for a mistake in the kernel.
    """
    return kernel._lower(args, "cpu")  # The target changes only the hints in the IR.
