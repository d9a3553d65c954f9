"""Reductions, sorting and their kin, which are in `triton.language` too."""

from __future__ import annotations

from ..runtime.jit import constexpr_function
from ._builtins import offer

__getattr__ = offer(__name__, "")


@constexpr_function
def _log2(i: int) -> int:
    return max(i.bit_length() - 1, 0)


@constexpr_function
def _is_power_of_two(i: int) -> bool:
    return i > 0 and i.bit_count() == 1
