"""Attention in NumPy, over the last two axes."""

import numpy as np

from .cases import Array, wide


def scores(q: Array, k: Array, scale: float) -> Array:
    return scale * wide(q) @ wide(k).swapaxes(-1, -2)


def visible(queries: int, keys: int, window: int | None = None) -> Array:
    """The causal mask, in which the last query sees the last key."""
    distance = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    return (distance >= 0) & (distance < (window or keys))


def softmax(logits: Array, mask: Array = True) -> tuple[Array, Array]:
    """The weights, and the logarithm to base 2 of each row's sum of exponentials."""
    powers = np.where(mask, np.exp(logits), 0)
    total = powers.sum(-1)
    return powers / total[..., None], np.log2(total)


def attend(q: Array, k: Array, v: Array, scale: float, mask: Array = True) -> Array:
    return softmax(scores(q, k, scale), mask)[0] @ wide(v)
