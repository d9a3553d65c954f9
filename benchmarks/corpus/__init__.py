"""Kernels with products, in the styles and at the tiles of production code.

Each module has kernels, and a function for each case that makes a small launch of one at its real
tiles and hints. The sources use only cuTile's language, so its compiler takes them too.
"""

from . import (
    attention,
    attention_backward,
    convolution,
    decoding,
    dense,
    experts,
    linear_attention,
    patterns,
    quantized,
)
from .cases import CASES, Case

__all__ = [
    "CASES",
    "Case",
    "attention",
    "attention_backward",
    "convolution",
    "decoding",
    "dense",
    "experts",
    "linear_attention",
    "patterns",
    "quantized",
]
